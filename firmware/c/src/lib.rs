//! The C interface of `ot-nostd`. `include/ot.h` is generated from it, comments included.
//!
//! Invariant: a pointer is used only through [`memory`], which refuses it if it is null or
//! misaligned. What cannot be checked is the caller's promise, stated at the top of the header and
//! called *the contract* here. There is no mutable static, so every function is reentrant.

#![no_std]
// The types have their C names, and every function has the same contract.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

pub mod codes;
pub mod histogram;
mod memory;
pub mod problem;
pub mod simplex;
pub mod sinkhorn;

#[cfg(panic = "abort")]
use panic_never as _;
