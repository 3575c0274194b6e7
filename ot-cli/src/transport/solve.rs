//! `ot solve`.

use std::convert::Infallible;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use ot_std::format::Method;

use super::answer::{Answer, Request};
use super::parameters::Parameters;
use super::plot::{self, HeatMap};
use super::read::{Input, Source};
use super::report::{self, Report};
use super::write::{self, Output};
use crate::console::{Console, counted};
use crate::failure::{Failure, Outcome};
use crate::{digits, output};

#[derive(Debug, clap::Args)]
pub struct Solve {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    parameters: Parameters,
    /// Write the whole solution to F.json, or the plan to F.csv; may be repeated
    #[arg(long, short, value_name = "FILE", help_heading = "Output")]
    #[arg(value_parser = PathBufValueParser::new().try_map(Output::parse))]
    output: Vec<Output>,
    /// Draw the matching between two clouds, or else the plan as a heat map
    #[arg(long, value_name = "F.svg", help_heading = "Output", value_parser = crate::chart::path_parser())]
    plot: Option<PathBuf>,
}

impl Solve {
    pub fn run(self, console: &Console) -> Result<Outcome, Failure> {
        let written: Vec<_> = self.output.iter().map(|output| &output.path).chain(&self.plot).collect();
        written.iter().try_for_each(|path| output::check(path, &self.source.paths()))?;
        let mut input = self.source.read(console, false)?;
        let method = self.parameters.apply(&mut input.parameters, console)?;
        let request = Request {
            problem: &input.problem,
            method,
            parameters: &input.parameters,
            rational: self.parameters.rational,
        };
        let stopping = &self.parameters.stopping;
        let (answer, time) = stopping.watch(console, method.name(), |monitor| request.solve(monitor));
        let mut answer = answer.map_err(|error| input.origin.explain(&error))?;
        if !answer.is_solved() && stopping.is_out_of_time(time) {
            answer.file.message = Some("the time limit was reached; raise --time-limit".to_owned());
        }

        self.output.iter().try_for_each(|output| output.write(&input, &answer))?;
        if let Some(path) = &self.plot {
            output::write_text(path, &picture(&input, &answer))?;
        }
        let outcome = Outcome::yes_if(answer.is_solved());
        if console.json() {
            console.print_json(&write::summary(&input, answer))?;
            return Ok(outcome);
        }
        let mut report = Report::new(&input);
        report.add_answer(&answer, time);
        let routes = report::routes(&input, &answer);
        if let (None, Some(entries)) = (&routes, &answer.file.entries) {
            let advice = if self.output.is_empty() { "; --output plan.csv writes them" } else { "" };
            report.add("plan", format!("{}{advice}", counted(entries.len(), "route")));
        }
        written.iter().for_each(|path| report.add("wrote", path.display()));
        console.print(format!("{report}\n{}", routes.unwrap_or_default()))?;
        Ok(outcome)
    }
}

fn picture(input: &Input, answer: &Answer) -> String {
    let cost = answer.file.transport_cost.or(answer.file.value).unwrap_or(f64::NAN);
    let name = if answer.method == Method::Exact && answer.is_solved() { "optimal" } else { answer.method.name() };
    let title = format!("The {name} plan, of cost {}", digits::nearest(cost, 6));
    let mut entries = Vec::new();
    let Ok(()) = answer.for_each_entry(|entry| {
        entries.push(entry);
        Ok::<_, Infallible>(())
    });
    match input.problem.cost().as_points() {
        Some((x, y, _)) if x.dimension() > 1 => plot::matching(&title, &input.origin, x, y, &entries),
        _ => {
            let mut map = HeatMap::new(input.problem.shape());
            entries.into_iter().for_each(|entry| map.add(entry));
            map.svg(&title, &input.origin)
        }
    }
}
