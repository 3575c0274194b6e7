//! The `ot` command: arguments, files, reports and pictures. It holds no mathematics.

mod apps;
mod chart;
mod console;
mod digits;
mod failure;
mod input;
mod interrupt;
mod oracle;
mod output;
mod table;
mod transport;

use std::process::ExitCode;

use clap::Parser;

use crate::console::Console;
use crate::failure::{Failure, Outcome};

/// Optimal transport with a certificate, and a judge for other solvers
#[derive(Debug, Parser)]
#[command(
    name = "ot",
    version,
    max_term_width = 110,
    after_help = "\
Example:
  ot solve --x x.csv --y y.csv

Exit status: 0 solved or passed; 1 not converged, or a check failed; 2 bad input or usage."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Print one JSON object instead of the report
    #[arg(long, global = true, help_heading = "General")]
    json: bool,

    /// How many threads to use; results do not depend on it [default: every core]
    #[arg(long, global = true, help_heading = "General", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Debug, clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is one value in a run")]
enum Command {
    #[command(flatten)]
    Transport(transport::Command),
    #[command(flatten)]
    Oracle(oracle::Command),
    #[command(flatten)]
    Apps(apps::Command),
}

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return usage(&error),
    };
    let console = Console::new(arguments.json);
    match run(arguments, &console) {
        Ok(outcome) => outcome.into(),
        Err(failure) => console.reject(&failure),
    }
}

fn run(arguments: Arguments, console: &Console) -> Result<Outcome, Failure> {
    interrupt::install()?;
    rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.threads.map_or(0, usize::from))
        .build_global()
        .map_err(|error| Failure::io(format!("cannot start threads; try --threads 1: {error}")))?;
    match arguments.command {
        Command::Transport(command) => command.run(console),
        Command::Oracle(command) => command.run(console),
        Command::Apps(command) => command.run(console),
    }
}

/// Prints help, the version or a usage error. A script that asked for JSON gets the error as JSON.
fn usage(error: &clap::Error) -> ExitCode {
    let mut ours = std::env::args_os().take_while(|word| word != "--");
    if error.use_stderr() && ours.any(|word| word == "--json") {
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default();
        let words: Vec<_> = cause.trim_start_matches("error:").split_whitespace().collect();
        return Console::new(true).reject(&Failure::usage(words.join(" ")));
    }
    error.exit()
}
