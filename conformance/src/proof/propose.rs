//! Asks `ot-std` for a candidate optimum. Nothing that it says is believed until it is checked.

use dashu_ratio::RBig;
use ot_std::Cost;
use ot_std::exact::{self, Fraction, Options};

use super::numbers::Flow;
use crate::Problem;

/// A plan and potentials that may prove an optimum.
pub(super) struct Candidate {
    pub flows: Vec<Flow>,
    pub f: Vec<RBig>,
    pub g: Vec<RBig>,
}

pub(super) fn exact(problem: &Problem) -> Result<Candidate, String> {
    let solve = || {
        let cost = Cost::matrix(problem.n(), problem.m(), &problem.cost)?;
        exact::solve(&ot_std::Problem::new(&problem.a, &problem.b, cost)?, &Options::default().rational(true))
    };
    let rational = solve().map_err(|error| error.to_string())?.rational.ok_or("the solve was stopped")?;
    let number = |fraction: &Fraction| fraction.as_rbig().clone();
    Ok(Candidate {
        flows: rational.plan.iter().map(|entry| (entry.row, entry.column, number(&entry.mass))).collect(),
        f: rational.f.iter().map(number).collect(),
        g: rational.g.iter().map(number).collect(),
    })
}
