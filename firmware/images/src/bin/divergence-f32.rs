//! Measures the Sinkhorn divergence in `f32`, on 16 × 16 cells.

#![no_std]
#![no_main]

#[ot_images::board::entry]
fn main() -> ! {
    ot_images::workload::divergence::<f32, 16, 32>()
}
