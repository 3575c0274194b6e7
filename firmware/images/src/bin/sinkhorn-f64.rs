//! Measures Sinkhorn in `f64`, on 16 × 16 cells.

#![no_std]
#![no_main]

#[ot_images::board::entry]
fn main() -> ! {
    ot_images::workload::sinkhorn::<f64, 16, 32>()
}
