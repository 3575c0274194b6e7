//! Measures the simplex in `f64`.

#![no_std]
#![no_main]

use ot_images::workload;

#[ot_images::board::entry]
fn main() -> ! {
    workload::simplex(workload::closure::<f64, 64>())
}
