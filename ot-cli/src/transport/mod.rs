//! `ot solve`, `ot divergence` and `ot compare`.

mod answer;
mod origin;
mod parameters;
mod plot;
mod read;
mod report;
mod solve;
mod write;

use crate::console::Console;
use crate::failure::{Failure, Outcome};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Solve a transport problem, and bound its optimum
    #[command(after_help = "\
Examples:
  ot solve --x x.csv --y y.csv --plot matching.svg
  ot solve --table routes.csv --partial --output plan.csv
  ot solve --cost cost.npy --a a.npy --b b.npy --epsilon 0.1 --json
  ot solve problem.json --rational")]
    Solve(solve::Solve),
}

impl Command {
    pub fn run(self, console: &Console) -> Result<Outcome, Failure> {
        match self {
            Self::Solve(command) => command.run(console),
        }
    }
}
