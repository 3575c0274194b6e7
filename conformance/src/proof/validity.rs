//! Whether a request is valid, decided from the definitions in exact arithmetic. Feasibility is
//! not decided here: it takes an optimum.

use dashu_base::Abs;
use dashu_ratio::RBig;

use super::numbers::{float, sum};
use crate::precision::WHOLE_LIMIT;
use crate::{Method, Request};

/// Totals within one part in this many are equal, and b is rescaled.
const TOTALS_AGREE: u32 = 1_000_000;

/// What is wrong with a request.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Defect {
    /// The name of the error, such as `negative-weight`.
    pub kind: &'static str,
    pub detail: String,
}

/// The first defect of a request, if it has one.
pub(crate) fn defect(request: &Request) -> Option<Defect> {
    let found = |kind, detail: String| Some(Defect { kind, detail });
    let problem = &request.problem;
    if problem.cost.len() != problem.n() * problem.m() {
        return found("shape-mismatch", "the costs are not n × m".into());
    }
    if problem.cost.is_empty() {
        return found("empty", "a side has no atoms".into());
    }
    for (name, side) in [("a", &problem.a), ("b", &problem.b)] {
        if let Some(k) = side.iter().position(|weight| !weight.is_finite()) {
            return found("non-finite-weight", format!("{name}[{k}] is {}", side[k]));
        }
        if let Some(k) = side.iter().position(|&weight| weight < 0.0) {
            return found("negative-weight", format!("{name}[{k}] is {:?}", side[k]));
        }
    }
    let (supply, demand) = (sum(&problem.a), sum(&problem.b));
    if supply.is_zero() || demand.is_zero() {
        return found("zero-mass", "a side has no mass".into());
    }
    if (&supply - &demand).abs() * RBig::from(TOTALS_AGREE) > supply {
        return Some(mismatch(&supply, &demand));
    }
    let unusable = |cost: f64| cost.is_nan() || cost == f64::NEG_INFINITY;
    if let Some((i, j, cost)) = problem.cells().find(|cell| unusable(cell.2)) {
        return found("nan-cost", format!("cost[{i}][{j}] is {cost}"));
    }
    if problem.points.is_some() && problem.has_forbidden_cells() {
        return found("overflow", "the cost between two points is infinite".into());
    }
    if request.is_entropic() && !(request.epsilon > 0.0 && request.epsilon.is_finite()) {
        return found("bad-parameter", format!("epsilon is {:?}", request.epsilon));
    }
    if request.method == Method::Minibatch && (request.batch_size == 0 || request.batches == 0) {
        return found("bad-parameter", "there are no batches, or no points in them".into());
    }
    None
}

/// The defect of whole-number weights whose totals differ, however little.
pub(crate) fn unequal_counts(request: &Request) -> Option<Defect> {
    let problem = &request.problem;
    let (supply, demand) = (sum(&problem.a), sum(&problem.b));
    let counts = problem.weights().all(|weight| weight.fract() == 0.0);
    let small = float(&supply).max(float(&demand)) < WHOLE_LIMIT;
    (counts && small && supply != demand).then(|| mismatch(&supply, &demand))
}

fn mismatch(supply: &RBig, demand: &RBig) -> Defect {
    let detail = format!("the totals are {:?} and {:?}", float(supply), float(demand));
    Defect { kind: "mass-mismatch", detail }
}
