//! What differs between the emulated boards: start-up, and the timer that counts instructions.

pub use chip::{Clock, entry};

/// Exits with 101. A message would link text and tables, and all the constants of a probe are
/// counted as its solver's.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    semihosting::process::exit(101)
}

#[cfg(target_arch = "arm")]
mod chip {
    use cortex_m::peripheral::{Peripherals, SYST, syst::SystClkSource};
    pub use cortex_m_rt::entry;

    /// The processor clock of the MPS2 and of the micro:bit. Instructions run at 1,000 MHz.
    const MEGAHERTZ: u64 = if cfg!(target_abi = "eabihf") { 25 } else { 16 };
    /// SysTick counts down through 24 bits.
    const RELOAD: u32 = 0x00ff_ffff;

    /// SysTick, which ticks every 40 or 62.5 instructions.
    pub struct Clock(SYST);

    impl Clock {
        /// Takes the timer, which only one caller may do.
        pub fn take() -> Self {
            let mut timer = Peripherals::take().unwrap().SYST;
            timer.set_clock_source(SystClkSource::Core);
            timer.set_reload(RELOAD);
            timer.enable_counter();
            Self(timer)
        }

        /// Runs `work`, and counts the ticks that it takes, which must be fewer than 2²⁴.
        #[inline(always)]
        pub fn time(&mut self, work: impl FnOnce()) -> u64 {
            self.0.clear_current();
            work();
            let ticks = SYST::get_current().wrapping_neg() & RELOAD;
            assert!(!self.0.has_wrapped());
            ticks.into()
        }

        /// The instructions in so many ticks.
        pub fn instructions(ticks: u64) -> u64 {
            ticks * 1000 / MEGAHERTZ
        }
    }
}

#[cfg(target_arch = "riscv32")]
mod chip {
    use riscv::register::minstret;
    pub use riscv_rt::entry;

    /// The counter of retired instructions.
    pub struct Clock(());

    impl Clock {
        /// The counter always runs.
        pub fn take() -> Self {
            Self(())
        }

        /// Runs `work`, and counts the ticks that it takes.
        #[inline(always)]
        pub fn time(&mut self, work: impl FnOnce()) -> u64 {
            let start = minstret::read64();
            work();
            minstret::read64() - start
        }

        /// The instructions in so many ticks.
        pub fn instructions(ticks: u64) -> u64 {
            ticks
        }
    }
}
