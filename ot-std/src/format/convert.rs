//! From a problem file to a validated problem, and from the solvers' results to a solution file.

use ot_nostd::{Metric, Side, Totals};

use super::{ProblemFile, SolutionFile, Status};
use crate::cost::Cost;
use crate::error::{Error, Result};
use crate::exact;
use crate::plan::Plan;
use crate::points::Points;
use crate::problem::Problem;

impl ProblemFile {
    /// The validated problem. Its cost is the matrix if there is one, and else the metric between
    /// the points.
    ///
    /// ```
    /// use ot_std::{exact, format::ProblemFile};
    ///
    /// let problem = ProblemFile::from_json(r#"{"x": [[0, 0]], "y": [[3, 4]]}"#)?.to_problem()?;
    /// assert_eq!(exact::solve(&problem, &Default::default())?.value, 25.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Problem::new`]; `shape-mismatch` for ragged rows, or a wrong `n` or `m`;
    /// `bad-parameter` for an unknown metric, no cost, or both `normalize` and `partial`.
    pub fn to_problem(&self) -> Result<Problem<'static>> {
        match &self.cost {
            Some(rows) => self.with_cost(Cost::from_rows(rows)?),
            None if self.x.is_some() || self.y.is_some() => self.to_point_problem(),
            None => Err(bad_parameter("the problem needs `cost`, or `x` and `y`")),
        }
    }

    /// The validated problem between the points, whether or not there is a matrix too.
    ///
    /// # Errors
    /// As for [`to_problem`](Self::to_problem).
    pub fn to_point_problem(&self) -> Result<Problem<'static>> {
        let (Some(x), Some(y)) = (&self.x, &self.y) else {
            return Err(bad_parameter("the problem needs both sets of points, `x` and `y`"));
        };
        let metric = self.metric.as_deref().map_or(Ok(Metric::default()), str::parse)?;
        self.with_cost(Cost::points(Points::from_rows(x)?, Points::from_rows(y)?, metric)?)
    }

    fn with_cost(&self, cost: Cost<'static>) -> Result<Problem<'static>> {
        let totals = match (self.normalize, self.partial) {
            (false, false) => Totals::Equal,
            (true, false) => Totals::Normalize,
            (false, true) => Totals::Partial,
            (true, true) => return Err(bad_parameter("choose one of `normalize` and `partial`")),
        };
        let problem = Problem::with_totals(self.a.clone(), self.b.clone(), cost, totals)?;
        let (n, m) = problem.shape();
        for (key, stated, found) in [("n", self.n, n), ("m", self.m, m)] {
            if let Some(stated) = stated.filter(|&stated| stated != found) {
                return Err(Error::ShapeMismatch(format!("`{key}` is {stated}, but the costs are {n} × {m}")));
            }
        }
        Ok(problem)
    }
}

fn bad_parameter(cause: &str) -> Error {
    Error::BadParameter(cause.to_owned())
}

impl From<ot_nostd::Status> for Status {
    fn from(status: ot_nostd::Status) -> Self {
        match status {
            ot_nostd::Status::Optimal => Self::Optimal,
            ot_nostd::Status::Converged => Self::Converged,
            ot_nostd::Status::Feasible => Self::Feasible,
            _ => Self::NotConverged,
        }
    }
}

/// A rejection.
impl From<&Error> for SolutionFile {
    fn from(error: &Error) -> Self {
        Self::rejected(error.kind().name(), error.to_string())
    }
}

/// Everything but `version`, `id` and `method`.
impl From<&exact::Solution> for SolutionFile {
    fn from(solution: &exact::Solution) -> Self {
        let leftovers = |side: Side| {
            let here = solution.leftovers.iter().filter(|leftover| leftover.side == side);
            let pairs: Vec<_> = here.map(|leftover| (leftover.index, leftover.mass)).collect();
            (!pairs.is_empty()).then_some(pairs)
        };
        Self {
            value: Some(solution.value),
            lower: Some(solution.lower),
            upper: Some(solution.upper),
            value_exact: solution.rational.as_ref().map(|rational| rational.value.to_string()),
            transport_cost: Some(solution.value),
            iterations: Some(solution.iterations),
            leftover_a: leftovers(Side::Source),
            leftover_b: leftovers(Side::Target),
            entries: Some(entries(&solution.plan)),
            f: Some(solution.f.clone()),
            g: Some(solution.g.clone()),
            ..Self::new(solution.status.into())
        }
    }
}

fn entries(plan: &Plan) -> Vec<(usize, usize, f64)> {
    plan.into_iter().map(|entry| (entry.row, entry.column, entry.mass)).collect()
}
