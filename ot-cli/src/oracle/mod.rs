//! The oracle commands.

use crate::console::Console;
use crate::failure::{Failure, Outcome};

#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _console: &Console) -> Result<Outcome, Failure> {
        match self {}
    }
}
