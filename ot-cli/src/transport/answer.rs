//! Calls the solver of a method, and gives every result one shape.

use std::time::Duration;

use ot_std::format::{Method, ProblemFile, SolutionFile, Status};
use ot_std::regularized::{self, Reason};
use ot_std::{Entry, Error, Monitor, Problem, exact, minibatch};

use super::parameters::Stopping;
use crate::console::{Console, counted};

/// Large enough for a small bias, and small enough to solve in a fraction of a millisecond.
const DEFAULT_BATCH_SIZE: usize = 128;

#[derive(Debug)]
pub struct Answer {
    pub method: Method,
    /// All but a dense plan.
    pub file: SolutionFile,
    /// What makes the rows of a dense plan.
    dense: Option<regularized::Solution>,
    pub time: Duration,
}

/// What to solve, and how.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub problem: &'a Problem<'static>,
    pub method: Method,
    pub parameters: &'a ProblemFile,
    pub rational: bool,
}

type Solved = Result<(SolutionFile, Option<regularized::Solution>), Error>;

impl Request<'_> {
    /// Solves, under a progress display. An answer that has not converged says what to change.
    pub fn solve(&self, console: &Console, stopping: &Stopping) -> Result<Answer, Error> {
        let (solved, time) = stopping.watch(console, self.method.name(), |monitor| self.call(monitor));
        let (mut file, dense) = solved?;
        file.method = Some(self.method);
        if file.status == Some(Status::NotConverged) {
            file.message = Some(self.advice(&file, stopping.is_out_of_time(time)));
        }
        Ok(Answer { method: self.method, file, dense, time })
    }

    fn call(&self, monitor: Monitor<'_>) -> Solved {
        let Self { problem, parameters, .. } = *self;
        let exact = parameters.exact_options().rational(self.rational).monitor(monitor);
        let iterative = parameters.regularized_options().monitor(monitor);
        let needed = |value: Option<f64>, option: &str| {
            value.ok_or_else(|| Error::BadParameter(format!("the method {} needs {option}", self.method)))
        };
        let file = match (self.method, parameters.kl_radius) {
            (Method::Exact, _) => (&exact::solve(problem, &exact)?).into(),
            (Method::NorthWest, _) => (&exact::north_west(problem, &exact)?).into(),
            (Method::Sinkhorn, None) => {
                let epsilon = needed(parameters.epsilon, "--epsilon or --kl-radius")?;
                let solution = regularized::sinkhorn(problem, epsilon, &iterative)?;
                return Ok(((&solution).into(), Some(solution)));
            }
            (Method::Sinkhorn, Some(_)) if parameters.epsilon.is_some() => {
                return Err(Error::BadParameter("choose one of `epsilon` and `kl_radius`".to_owned()));
            }
            (Method::Sinkhorn, Some(radius)) => {
                let solution = regularized::kl_ball(problem, radius, &iterative)?;
                let mut file = SolutionFile::from(&solution);
                file.epsilon = Some(solution.regularization);
                return Ok((file, Some(solution)));
            }
            (Method::Divergence, _) => {
                (&regularized::divergence(problem, needed(parameters.epsilon, "--epsilon")?, &iterative)?).into()
            }
            (Method::Quadratic, _) => {
                let solution = regularized::quadratic(problem, needed(parameters.gamma, "--gamma")?, &iterative)?;
                SolutionFile::from(&solution).with_entries(&solution.plan(problem))
            }
            (Method::Minibatch, _) => {
                let size = parameters.batch_size.unwrap_or(DEFAULT_BATCH_SIZE);
                (&minibatch::solve(problem, size, &parameters.minibatch_options()?.monitor(monitor))?).into()
            }
            (method, _) => return Err(Error::BadParameter(format!("this command has no method {method}"))),
        };
        Ok((file, None))
    }

    fn advice(&self, file: &SolutionFile, is_out_of_time: bool) -> String {
        let strength = match (self.method, self.parameters.kl_radius) {
            (Method::Quadratic, _) => " or --gamma",
            (Method::Sinkhorn, Some(_)) => "",
            _ => " or --epsilon",
        };
        let goal = if self.parameters.gap.is_some() { "--gap" } else { "--tolerance" };
        match self.method {
            Method::NorthWest => "the north-west corner rule uses a forbidden cell here; use --method exact".to_owned(),
            _ if is_out_of_time => "the time limit was reached; raise --time-limit".to_owned(),
            Method::Exact => "the limit on pivots was reached; raise --max-iterations".to_owned(),
            _ if file.reason.as_deref() == Some(Reason::Rounding.name()) => {
                format!("rounding errors allow no better; raise {goal}{strength}")
            }
            _ => format!("the limit on iterations was reached; raise --max-iterations, or else {goal}{strength}"),
        }
    }
}

impl Answer {
    pub fn is_solved(&self) -> bool {
        self.file.status != Some(Status::NotConverged)
    }

    /// Whether nearly every cell holds mass, so that the plan is made on demand.
    pub fn is_dense(&self) -> bool {
        self.dense.is_some()
    }

    /// The cells of one row of the plan that hold mass.
    pub fn row(&self, problem: &Problem<'_>, row: usize) -> Vec<Entry<f64>> {
        if let Some(solution) = &self.dense {
            return solution.plan_row(problem, row);
        }
        let entries = self.file.entries.as_deref().unwrap_or_default();
        let from_row = &entries[entries.partition_point(|entry| entry.0 < row)..];
        let in_row = from_row.iter().take_while(|entry| entry.0 == row);
        in_row.map(|&(row, column, mass)| Entry { row, column, mass }).collect()
    }

    /// The iterations, pivots or batches, in words.
    pub fn work(&self) -> Option<String> {
        match (self.method, self.file.batches, self.file.iterations) {
            (_, Some(1), _) => Some("1 batch".to_owned()),
            (_, Some(batches), _) => Some(format!("{batches} batches")),
            (Method::NorthWest, ..) | (_, _, None) => None,
            (Method::Exact, _, Some(pivots)) => Some(counted(pivots as usize, "pivot")),
            (_, _, Some(iterations)) => Some(counted(iterations as usize, "iteration")),
        }
    }
}
