//! Measures Sinkhorn in `f32`, on 64 × 64 cells.

#![no_std]
#![no_main]

#[ot_images::board::entry]
fn main() -> ! {
    ot_images::workload::sinkhorn::<f32, 64, 128>()
}
