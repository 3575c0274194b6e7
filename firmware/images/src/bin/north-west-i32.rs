//! Measures the north-west corner rule in `i32`.

#![no_std]
#![no_main]

#[ot_images::board::entry]
fn main() -> ! {
    ot_images::workload::north_west::<i32>()
}
