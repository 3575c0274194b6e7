//! Measures W₁ between two histograms.

#![no_std]
#![no_main]

#[ot_images::board::entry]
fn main() -> ! {
    ot_images::workload::histogram(ot_nostd::histogram::w1)
}
