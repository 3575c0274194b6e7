//! Applications of optimal transport.
