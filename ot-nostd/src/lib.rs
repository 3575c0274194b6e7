//! Certified optimal transport without std, heap or panics.
#![no_std]
