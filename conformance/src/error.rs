//! Why the suite could not do its work. A solver's mistakes are never errors: they are reported.

/// A reason why nothing could be judged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or an option is at fault.
    #[error("{0}")]
    Input(String),
    /// The adapter could not be started, or did not describe itself.
    #[error("{0}")]
    Adapter(String),
    /// The judge could not prove a reference answer, and so accuses nobody.
    #[error("no reference answer could be proven: {0}")]
    Unproven(String),
}
