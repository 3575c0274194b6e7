//! Reference answers, each proven here.
//!
//! Candidates may come from anywhere: `ot-std` proposes exact optima, and a float iteration
//! proposes entropic potentials. Only two short checks are trusted, and they use no solver's
//! arithmetic: [`optimum`] in rationals, and [`regularized`] in big floats rounded outward.

pub(crate) mod batches;
mod enclosure;
pub(crate) mod estimate;
mod merge;
mod newton;
pub(crate) mod numbers;
pub(crate) mod optimum;
mod propose;
pub(crate) mod regularized;
mod repair;
pub(crate) mod validity;
