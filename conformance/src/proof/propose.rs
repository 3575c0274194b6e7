//! Asks `ot-std` for candidate optima. Nothing that it says is believed until it is checked.

use dashu_ratio::RBig;
use ot_std::exact::{self, Fraction, Options};
use ot_std::{Cost, regularized};

use super::numbers::Flow;
use crate::Problem;

/// A plan and potentials that may prove an optimum.
pub(super) struct Candidate {
    pub flows: Vec<Flow>,
    pub f: Vec<RBig>,
    pub g: Vec<RBig>,
}

/// The marginal error of proposed entropic potentials, far below any that is asked of a solver.
const MARGINAL_ERROR: f64 = 1e-11;

fn restated(problem: &Problem) -> ot_std::Result<ot_std::Problem<'_>> {
    ot_std::Problem::new(&problem.a, &problem.b, Cost::matrix(problem.n(), problem.m(), &problem.cost)?)
}

/// The entropic potentials of the targets.
pub(super) fn entropic(problem: &Problem, epsilon: f64) -> ot_std::Result<Vec<f64>> {
    let options = regularized::Options::default().tolerance(MARGINAL_ERROR);
    Ok(regularized::sinkhorn(&restated(problem)?, epsilon, &options)?.g)
}

pub(super) fn exact(problem: &Problem) -> Result<Candidate, String> {
    let solve = || exact::solve(&restated(problem)?, &Options::default().rational(true));
    let rational = solve().map_err(|error| error.to_string())?.rational.ok_or("the solve was stopped")?;
    let number = |fraction: &Fraction| fraction.as_rbig().clone();
    Ok(Candidate {
        flows: rational.plan.iter().map(|entry| (entry.row, entry.column, number(&entry.mass))).collect(),
        f: rational.f.iter().map(number).collect(),
        g: rational.g.iter().map(number).collect(),
    })
}
