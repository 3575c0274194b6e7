//! The JSON files for problems and solutions, which are also the lines of the adapter protocol.
//!
//! [`ProblemFile`] and [`SolutionFile`] are plain data. They check types and nothing else, so they
//! can hold a ragged matrix or a negative weight. Every float that is written is read back with the
//! same bits (every NaN as one NaN).
//!
//! ```
//! use ot_std::format::ProblemFile;
//!
//! let file = ProblemFile::from_json(r#"{"a": [0.5, 0.5], "cost": [[0, 1], [Infinity, 2]]}"#)?;
//! assert_eq!(file.to_json(), r#"{"a":[0.5,0.5],"cost":[[0,1],["inf",2]]}"#);
//! # Ok::<(), ot_std::format::ParseError>(())
//! ```

mod convert;
mod json;
mod matrix;
mod names;
mod number;
mod problem;
mod solution;
#[cfg(test)]
mod tests;

pub use json::{ParseError, from_json};
pub use names::{Method, Status};
pub use number::Number;
pub use problem::ProblemFile;
pub use solution::SolutionFile;

/// The version of the formats. A file without a `version` key is version 1.
pub const VERSION: u64 = 1;
