//! The files that a solve writes: the whole solution as JSON, or the plan as CSV.

use std::io::{self, Write};
use std::path::PathBuf;

use ot_std::Side;
use ot_std::format::{SolutionFile, VERSION};

use super::answer::Answer;
use super::read::Input;
use crate::failure::Failure;
use crate::output::{self, as_text};

/// Stands for the target of supply that is not moved.
pub const UNUSED: &str = "(unused)";
/// Stands for the source of demand that is not met.
pub const UNMET: &str = "(unmet)";

/// An output file, whose extension gives its format.
#[derive(Clone, Debug)]
pub struct Output {
    pub path: PathBuf,
    is_csv: bool,
}

impl Output {
    pub fn parse(path: PathBuf) -> Result<Self, &'static str> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "csv" || extension == "json" => {
                Ok(Self { path, is_csv: extension == "csv" })
            }
            _ => Err("the name must end in .json, for the whole solution, or in .csv, for the plan"),
        }
    }

    pub fn write(&self, input: &Input, answer: &Answer) -> Result<(), Failure> {
        output::write(&self.path, |out| {
            if self.is_csv { plan_as_csv(out, input, answer) } else { as_json(out, input, answer) }
        })
    }
}

/// What `--json` prints: the solution without its plan and potentials.
pub fn summary(input: &Input, answer: Answer) -> SolutionFile {
    let mut file = answer.file;
    (file.entries, file.plan, file.f, file.g) = (None, None, None, None);
    file.version = Some(VERSION);
    file.read = Some(input.origin.read.clone());
    file
}

fn as_json(out: &mut dyn Write, input: &Input, answer: &Answer) -> io::Result<()> {
    let mut file = answer.file.clone();
    file.version = Some(VERSION);
    file.sources = input.origin[Side::Source].names.clone();
    file.targets = input.origin[Side::Target].names.clone();
    serde_json::to_writer(&mut *out, &file)?;
    writeln!(out)
}

fn plan_as_csv(out: &mut dyn Write, input: &Input, answer: &Answer) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(["from", "to", "quantity", "unit_cost", "cost"])?;
    let mut route = |from: &str, to: &str, quantity: f64, unit_cost: f64| {
        let [quantity, unit_cost, cost] = [quantity, unit_cost, quantity * unit_cost].map(ot_std::format::Number);
        writer.serialize((as_text(from), as_text(to), quantity, unit_cost, cost))
    };
    let name = |side, index| input.origin.name(side, index);
    answer.for_each_entry(|entry| {
        let unit_cost = input.problem.cost().get(entry.row, entry.column);
        route(&name(Side::Source, entry.row), &name(Side::Target, entry.column), entry.mass, unit_cost)
    })?;
    for &(source, mass) in answer.file.leftover_a.iter().flatten() {
        route(&name(Side::Source, source), UNUSED, mass, 0.0)?;
    }
    for &(target, mass) in answer.file.leftover_b.iter().flatten() {
        route(UNMET, &name(Side::Target, target), mass, 0.0)?;
    }
    writer.flush()
}
