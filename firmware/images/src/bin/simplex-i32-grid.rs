//! Measures the simplex in `i32`, with its costs from a `Grid`.

#![no_std]
#![no_main]

use ot_images::workload;

#[ot_images::board::entry]
fn main() -> ! {
    workload::simplex::<i32>(workload::grid())
}
