//! Ctrl-C and termination: whatever has registered is cleaned up, then the process exits.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::failure::Failure;

/// What shells report for a process that SIGINT ended.
const EXIT_STATUS: i32 = 130;

type Cleanups = BTreeMap<u64, Box<dyn FnOnce() + Send>>;

static CLEANUPS: Mutex<Cleanups> = Mutex::new(BTreeMap::new());
static NEXT_KEY: AtomicU64 = AtomicU64::new(0);

fn cleanups() -> MutexGuard<'static, Cleanups> {
    CLEANUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn install() -> Result<(), Failure> {
    ctrlc::set_handler(|| {
        // The lock is held to the end, so no other thread starts or finishes a guarded step.
        let mut registered = cleanups();
        while let Some((_, cleanup)) = registered.pop_last() {
            cleanup();
        }
        let erase_progress = if io::stderr().is_terminal() { "\r\x1b[2K" } else { "" };
        let _ = writeln!(io::stderr(), "{erase_progress}interrupted");
        std::process::exit(EXIT_STATUS);
    })
    .map_err(|error| Failure::io(format!("cannot watch for Ctrl-C: {error}")))
}

/// Keeps a cleanup registered until it is dropped.
#[derive(Debug)]
#[must_use]
pub struct Guard(u64);

/// Runs `cleanup` if the process is interrupted while the guard lives.
pub fn on_interrupt(cleanup: impl FnOnce() + Send + 'static) -> Guard {
    let key = NEXT_KEY.fetch_add(1, Ordering::Relaxed);
    cleanups().insert(key, Box::new(cleanup));
    Guard(key)
}

impl Drop for Guard {
    fn drop(&mut self) {
        cleanups().remove(&self.0);
    }
}
