//! Measures an epoch of minibatch transport in `f32`.

#![no_std]
#![no_main]

#[ot_images::board::entry]
fn main() -> ! {
    ot_images::workload::minibatch::<f32>()
}
