//! Calls the solver of a method, and gives every result one shape.

use ot_std::format::{Method, ProblemFile, SolutionFile, Status};
use ot_std::{Entry, Error, Monitor, Problem, exact};

#[derive(Debug)]
pub struct Answer {
    pub method: Method,
    /// All but a dense plan.
    pub file: SolutionFile,
}

/// What to solve, and how.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub problem: &'a Problem<'static>,
    pub method: Method,
    pub parameters: &'a ProblemFile,
    pub rational: bool,
}

impl Request<'_> {
    pub fn solve(&self, monitor: Monitor<'_>) -> Result<Answer, Error> {
        let mut file = match self.method {
            Method::Exact | Method::NorthWest => self.exact(monitor)?,
            method => return Err(Error::BadParameter(format!("this command has no method {method}"))),
        };
        file.method = Some(self.method);
        Ok(Answer { method: self.method, file })
    }

    fn exact(&self, monitor: Monitor<'_>) -> Result<SolutionFile, Error> {
        let mut options = exact::Options::default().rational(self.rational).monitor(monitor);
        if let Some(pivots) = self.parameters.max_iterations {
            options = options.max_iterations(pivots);
        }
        let (solution, advice) = match self.method {
            Method::NorthWest => (
                exact::north_west(self.problem, &options)?,
                "the north-west corner rule uses a forbidden cell here; use --method exact",
            ),
            _ => (exact::solve(self.problem, &options)?, "the limit on pivots was reached; raise --max-iterations"),
        };
        let mut file = SolutionFile::from(&solution);
        file.message = (file.status == Some(Status::NotConverged)).then(|| advice.to_owned());
        Ok(file)
    }
}

impl Answer {
    pub fn is_solved(&self) -> bool {
        self.file.status != Some(Status::NotConverged)
    }

    /// Visits the cells of the plan that hold mass, row after row.
    pub fn for_each_entry<E>(&self, mut visit: impl FnMut(Entry<f64>) -> Result<(), E>) -> Result<(), E> {
        self.file.entries.iter().flatten().try_for_each(|&(row, column, mass)| visit(Entry { row, column, mass }))
    }
}
