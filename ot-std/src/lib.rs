//! Certified optimal transport.

pub mod format;
