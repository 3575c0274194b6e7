//! A drift monitor on a simulated sensor, whose two channels normally rise and fall together.
//!
//! In `firmware`: `cargo run --release --target thumbv6m-none-eabi --bin drift`

#![no_std]
#![no_main]

mod monitor;

use monitor::Monitor;
use ot_nostd::ErrorKind;
use semihosting::println;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    /// The first channel reads 32 too high: 8 of its bins, and one cell of the joint grid.
    Offset,
    /// The second channel is mirrored. Alone, it looks as it always did.
    Inverted,
}

struct Sensor {
    /// The state of a xorshift generator.
    noise: u32,
}

impl Sensor {
    fn read(&mut self, fault: Fault) -> [u8; 2] {
        self.noise ^= self.noise << 13;
        self.noise ^= self.noise >> 17;
        self.noise ^= self.noise << 5;
        let [first, second, third, fourth] = self.noise.to_le_bytes();
        // Both channels lie from 49 to 206, evenly about the middle of the range.
        let signal = 49 + first / 4 + second / 4;
        let reading = [signal + third / 8, signal + fourth / 8];
        match fault {
            Fault::None => reading,
            Fault::Offset => [reading[0] + 32, reading[1]],
            Fault::Inverted => [reading[0], 255 - reading[1]],
        }
    }
}

/// Runs the windows, and says whether each raised the alarms that its fault calls for.
fn watch() -> Result<bool, ErrorKind> {
    let (mut sensor, mut monitor) = (Sensor { noise: 1 }, const { Monitor::new() });
    (0..4000).for_each(|_| monitor.record(sensor.read(Fault::None)));
    monitor.calibrate();

    let mut is_right = true;
    let faults = [Fault::None, Fault::None, Fault::Offset, Fault::None, Fault::Inverted, Fault::Inverted];
    for (readings, fault) in (500..).step_by(37).zip(faults) {
        (0..readings).for_each(|_| monitor.record(sensor.read(fault)));
        let channels = monitor.close_window()?;
        let mut ticks = 0;
        let joint = loop {
            ticks += 1;
            if let Some(alarm) = monitor.tick()? {
                break alarm;
            }
        };
        println!(
            "{readings} readings, fault {fault:?}: channel alarms {channels:?}, joint alarm {joint} on tick {ticks}"
        );
        is_right &= channels == [fault == Fault::Offset, false] && joint == (fault != Fault::None);
    }
    Ok(is_right)
}

#[ot_images::board::entry]
fn main() -> ! {
    let outcome = watch().inspect_err(|error| println!("refused: {error}"));
    semihosting::process::exit(i32::from(outcome != Ok(true)))
}
