//! Measures the simplex in `i32`.

#![no_std]
#![no_main]

use ot_images::workload;

#[ot_images::board::entry]
fn main() -> ! {
    workload::simplex(workload::closure::<i32, 64>())
}
