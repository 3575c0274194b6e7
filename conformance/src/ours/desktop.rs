//! `ot-std` as a solver under test. It is given points wherever a case has them.

use ot_std::{Cost, Points, Problem, exact, minibatch, regularized};

use crate::{Answer, Description, METHODS, Method, Precision, Request, Solver, Status};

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
        super::describe("ot-std", METHODS, Precision::F64)
    }

    fn solve(&mut self, request: &Request) -> Answer {
        solve(request).unwrap_or_else(|error| Answer::from(&error))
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
    let stopping = regularized::Options::default().tolerance(request.tolerance).max_iterations(request.max_iterations);
    Ok(match request.method {
        Method::Exact => Answer::from(&exact::solve(&problem, &exact::Options::default())?),
        Method::NorthWest => Answer::from(&exact::north_west(&problem, &exact::Options::default())?),
        Method::Sinkhorn => {
            let solution = regularized::sinkhorn(&problem, request.epsilon, &stopping)?;
            Answer::from(&solution).with_entries(&solution.plan(&problem))
        }
        Method::Divergence => {
            let (found, gradient) = regularized::divergence_gradient(&problem, request.epsilon, &stopping)?;
            let mut answer = Answer::from(&found);
            answer.grad_x = Some(gradient.x.iter().map(<[f64]>::to_vec).collect());
            answer
        }
        Method::Minibatch => {
            let options =
                minibatch::Options::default().scheme(request.scheme).batches(request.batches as u64).seed(request.seed);
            Answer::from(&minibatch::solve(&problem, request.batch_size, &options)?)
        }
        _ => Answer::new(Status::Unsupported),
    })
}
