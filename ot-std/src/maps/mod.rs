//! Functions on points that come from transport: maps, and the critic of W₁.
//!
//! | to get | use |
//! |---|---|
//! | the image of a measure under a map | [`push_forward`] |
//! | the cheapest map that splits no source, or why there is none | [`monge`] |
//! | each source sent to the mean of its targets | [`BarycentricMap`] |
//! | each source sent to a target drawn from its row of the plan | [`StochasticMap`] |
//! | the 1-Lipschitz function that attains W₁ | [`Critic`] |
//! | how good a learned map or critic is | [`score_map`], [`score_critic`] |
//!
//! These are computed in plain floats. The certificate of the optimum stays with the solution
//! that they are built from.

mod critic;
mod from_plan;
mod monge;
mod push;
mod search;

pub use critic::{Critic, CriticScore, score_critic};
pub use from_plan::{BarycentricMap, StochasticMap};
pub use monge::{MongeMap, NoMap, monge};
pub use push::{MapScore, Measure, push_forward, score_map};
pub use search::{MASS_TOLERANCE, MAX_SEARCH_SOURCES};

use ot_nostd::{Metric, Side, Totals};

use crate::error::{Error, Result};
use crate::points::Points;
use crate::problem::Problem;

/// The clouds and the metric of a problem that must have them.
fn clouds<'p, 'a>(problem: &'p Problem<'a>) -> Result<(&'p Points<'a>, &'p Points<'a>, Metric)> {
    let cause = "this needs a cost between points, and the problem has only a table of costs";
    problem.cost().as_points().ok_or_else(|| Error::BadParameter(cause.into()))
}

/// Refuses a problem that leaves some mass where it is.
fn check_whole(problem: &Problem<'_>) -> Result<()> {
    if problem.totals() == Totals::Partial {
        return Err(Error::BadParameter("this needs a problem that moves all the mass, not a partial one".into()));
    }
    Ok(())
}

/// The indices of a side that have mass, and their masses.
fn support(problem: &Problem<'_>, side: Side) -> (Vec<usize>, Vec<f64>) {
    problem.masses(side).into_iter().enumerate().filter(|&(_, mass)| mass > 0.0).unzip()
}

/// The index and the value of the least `metric(point, cloud[k]) - discount(k)`. Ties go to the first.
fn least(point: &[f64], cloud: &Points<'_>, metric: Metric, discount: impl Fn(usize) -> f64) -> Result<(usize, f64)> {
    if point.len() != cloud.dimension() {
        let (found, expected) = (point.len(), cloud.dimension());
        return Err(Error::ShapeMismatch(format!(
            "the point has {found} coordinates, and the problem's have {expected}"
        )));
    }
    let reachable =
        cloud.iter().enumerate().filter_map(|(k, other)| Some((k, metric.between(point, other)? - discount(k))));
    let found = reachable.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| point.iter().all(|value| value.is_finite()));
    found.ok_or_else(|| Error::BadParameter(format!("the point {point:?} has no finite distance to the problem's")))
}
