//! What the images in `src/bin` share.

#![no_std]

pub mod board;
pub mod meter;
pub mod workload;
