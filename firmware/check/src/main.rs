//! The host's side of `firmware/run`: it starts the images that have been built, and checks them.

mod batch;
mod budgets;
mod chip;
mod conformance;
mod listing;
mod probe;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["budgets"] => budgets::enforce(""),
        ["budgets", filter] => budgets::enforce(filter),
        ["stack"] => budgets::bound_every_stack(),
        ["cases"] => conformance::check(false),
        ["cases", "--all"] => conformance::check(true),
        _ => bail!("usage: ot-check budgets [PROBE] | stack | cases [--all]"),
    }
}
