//! `ot-std` as a solver under test. It is given points wherever a case has them.

use ot_std::{Cost, Plan, Points, Problem, exact};

use crate::{Answer, Description, Method, Precision, Request, Solver, Status};

/// The solvers of `ot-std`.
///
/// ```
/// use ot_conformance::{Gate, ours};
///
/// Gate::new().only("*/hard/*").run(ours::Std).assert_success();
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Std;

impl Solver for Std {
    fn describe(&self) -> Description {
        super::describe("ot-std", &[Method::Exact, Method::NorthWest], Precision::F64)
    }

    fn solve(&mut self, request: &Request) -> Answer {
        solve(request).unwrap_or_else(|error| Answer::rejected(error.kind().name(), error.to_string()))
    }
}

fn solve(request: &Request) -> ot_std::Result<Answer> {
    let given = &request.problem;
    let cost = match &given.points {
        Some(clouds) => {
            Cost::points(Points::from_rows(&clouds.x)?, Points::from_rows(&clouds.y)?, super::metric(clouds.metric))?
        }
        None => Cost::matrix(given.n(), given.m(), &given.cost)?,
    };
    let problem = Problem::new(&given.a, &given.b, cost)?;
    Ok(match request.method {
        Method::Exact => from_exact(exact::solve(&problem, &exact::Options::default())?),
        Method::NorthWest => from_exact(exact::north_west(&problem, &exact::Options::default())?),
        _ => Answer::new(Status::Unsupported),
    })
}

fn entries(plan: &Plan) -> Option<Vec<(usize, usize, f64)>> {
    Some(plan.entries().iter().map(|entry| (entry.row, entry.column, entry.mass)).collect())
}

fn from_exact(solution: exact::Solution) -> Answer {
    let mut answer = Answer::new(super::status(solution.status));
    (answer.value, answer.lower, answer.upper) = (Some(solution.value), Some(solution.lower), Some(solution.upper));
    (answer.entries, answer.f, answer.g) = (entries(&solution.plan), Some(solution.f), Some(solution.g));
    answer
}
