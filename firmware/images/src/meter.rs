//! Counts the instructions of calls into the core, and marks those calls for the host's checker.
//!
//! Invariant: all the code of a solver runs under a function named `measured`, and no other code
//! goes as deep into the stack. From the first the host finds the solver's flash and a bound on its
//! stack; from the second, the stack that it did use.

use core::hint::black_box;

use semihosting::io::{Write, stderr};

use crate::board::Clock;

/// More than the stack that the rest of a probe needs, printing included.
const CLEARANCE: usize = 1024;

/// The instruction counts of one probe.
pub struct Meter {
    clock: Clock,
    total: u64,
    longest_step: u64,
    /// The highest address from which a measured call has started.
    stack_base: usize,
}

#[inline(never)]
fn measured(work: impl FnOnce()) {
    work();
}

impl Meter {
    /// Takes the board's timer.
    pub fn take() -> Self {
        Self { clock: Clock::take(), total: 0, longest_step: 0, stack_base: 0 }
    }

    /// Measures a call that has no work budget.
    #[inline(always)]
    pub fn call<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let mut result = None;
        self.below_clearance(|| result = Some(work()));
        black_box(result).unwrap()
    }

    /// Measures a call that has a work budget.
    #[inline(always)]
    pub fn step<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let before = self.total;
        let result = self.call(work);
        self.longest_step = self.longest_step.max(self.total - before);
        result
    }

    #[inline(never)]
    fn below_clearance(&mut self, work: impl FnOnce()) {
        let clearance = core::mem::MaybeUninit::<[u8; CLEARANCE]>::uninit();
        self.stack_base = self.stack_base.max(black_box(&clearance).as_ptr().addr());
        let work = black_box(work);
        self.total += self.clock.time(|| measured(work));
        black_box(&clearance);
    }

    /// Writes the figures as four little-endian words, and waits while the host reads the stack.
    pub fn finish(self, workspace: usize) -> ! {
        let (total, step) = (Clock::instructions(self.total), Clock::instructions(self.longest_step));
        let figures = [workspace as u64, total, step, self.stack_base as u64].map(u64::to_le_bytes);
        assert!(stderr().and_then(|mut console| console.write(figures.as_flattened())).is_ok());
        loop {
            core::hint::spin_loop();
        }
    }
}
