//! Watches a sensor with two channels, and says when its readings no longer look like the baseline.
//!
//! Each channel's histogram is compared in one call. That misses a change in how the channels move
//! together, so their joint histogram goes to the simplex, which gets a slice of work on each tick.
//! Windows may hold any number of readings up to `u16::MAX`, and the baseline up to half as many.

use ot_nostd::{Cost, Error, ErrorKind, FnCost, Problem, Totals, Workspace, histogram};

/// The bins of one channel, and the side of the joint grid. Readings have 8 bits.
const BINS: usize = 64;
const SIDE: usize = 8;
const CELLS: usize = SIDE * SIDE;
/// The alarms: readings have moved by more than 3 bins, or 1/2 of a cell, on average.
const CHANNEL_LIMIT: u32 = 3;
const JOINT_LIMIT: (i64, i64) = (1, 2);
/// The cells that the simplex may price on one tick.
const BUDGET: usize = 64;

#[derive(Clone, Copy)]
struct Counts {
    channels: [[u16; BINS]; 2],
    joint: [i32; CELLS],
}

impl Counts {
    const EMPTY: Self = Self { channels: [[0; BINS]; 2], joint: [0; CELLS] };
}

/// All the monitor's memory. It starts as zeros, so it suits a `static`.
pub struct Monitor {
    baseline: Counts,
    window: Counts,
    /// The joint histogram that the simplex is working on, while new readings fill the window.
    closed: [i32; CELLS],
    is_deciding: bool,
    workspace: Workspace<i32, { 2 * CELLS }>,
}

/// Compares the shapes of two joint histograms. A closure links less code than a `Grid`.
fn problem<'a>(a: &'a [i32], b: &'a [i32]) -> Result<Problem<'a, i32, impl Cost<i32>>, Error<i32>> {
    let steps = |from: usize, to: usize| ((from / SIDE).abs_diff(to / SIDE) + (from % SIDE).abs_diff(to % SIDE)) as i32;
    Problem::with_totals(a, b, FnCost::new(CELLS, CELLS, steps), Totals::Normalize)
}

impl Monitor {
    pub const fn new() -> Self {
        let (baseline, window) = (Counts::EMPTY, Counts::EMPTY);
        Self { baseline, window, closed: [0; CELLS], is_deciding: false, workspace: Workspace::new() }
    }

    /// Adds a reading to the window.
    pub fn record(&mut self, reading: [u8; 2]) {
        let [first, second] = reading.map(usize::from);
        for (counts, value) in self.window.channels.iter_mut().zip([first, second]) {
            counts[value * BINS / 256] += 1;
        }
        self.window.joint[first * SIDE / 256 * SIDE + second * SIDE / 256] += 1;
    }

    /// Takes the window as the baseline.
    pub fn calibrate(&mut self) {
        (self.baseline, self.window, self.is_deciding) = (self.window, Counts::EMPTY, false);
    }

    /// Ends the window, and says which channels have drifted. The joint verdict comes from [`Self::tick`].
    pub fn close_window(&mut self) -> Result<[bool; 2], ErrorKind> {
        let window = core::mem::replace(&mut self.window, Counts::EMPTY);
        let has_drifted = |channel: usize| {
            let distance = histogram::w1(&self.baseline.channels[channel], &window.channels[channel]);
            distance.map(|distance| distance.exceeds(CHANNEL_LIMIT, 1)).map_err(|error| error.kind())
        };
        let alarms = [has_drifted(0)?, has_drifted(1)?];

        // One window is much like the last, so its plan is a good start.
        self.closed = window.joint;
        let started = problem(&self.baseline.joint, &self.closed)
            .and_then(|problem| self.workspace.simplex().warm_start(&problem));
        self.is_deciding = started.is_ok();
        started.map(|()| alarms).map_err(|error| error.kind())
    }

    /// Does a bounded slice of work. Gives the joint alarm once, as soon as the certificate lies on
    /// one side of the limit, which is usually long before the optimum is known.
    pub fn tick(&mut self) -> Result<Option<bool>, ErrorKind> {
        if !self.is_deciding {
            return Ok(None);
        }
        let step = problem(&self.baseline.joint, &self.closed)
            .and_then(|problem| self.workspace.simplex().step(&problem, BUDGET));
        self.is_deciding = false;
        let report = step.map_err(|error| error.kind())?;
        // The bounds are whole numbers, so rounding the limit down changes neither comparison.
        let limit = i64::from(report.denominator) * JOINT_LIMIT.0 / JOINT_LIMIT.1;
        self.is_deciding = report.lower <= limit && limit < report.upper;
        Ok((!self.is_deciding).then_some(report.lower > limit))
    }
}
