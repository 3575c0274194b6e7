//! Monge's problem: send each source whole to one target, so that each target gets its mass.
//!
//! A map that is returned is the cheapest, and a [`NoMap`] is proven, both for masses that need only
//! agree within [`MASS_TOLERANCE`]. Whatever cannot be decided is an error.

use ot_nostd::Side;

use super::search::{self, MASS_TOLERANCE, fills};
use super::{check_whole, support};
use crate::error::{Error, Result};
use crate::exact;
use crate::plan::Plan;
use crate::problem::Problem;

/// A cheapest map.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MongeMap {
    /// The target of each source. A source with no mass goes to its cheapest target.
    pub targets: Vec<usize>,
    /// Σ a_i C(i, target of i). It is above the optimum over plans if those gain by splitting mass.
    pub value: f64,
}

/// Why no map exists. Indices count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoMap {
    /// More targets than sources have mass.
    #[error("no map exists: more targets than sources have mass")]
    TooFewSources,
    /// This source is heavier than every target.
    #[error("no map exists: source {0} is heavier than every target")]
    HeavySource(usize),
    /// No set of whole sources has the mass of this target.
    #[error("no map exists: no set of whole sources has the mass of target {0}")]
    UnfillableTarget(usize),
    /// Every way to share out the sources misses a target's mass or uses a forbidden cell.
    #[error("no map exists: every way to share out the sources misses a mass or uses a forbidden cell")]
    NoPartition,
}

/// Finds the cheapest map that splits no source, or proves that there is none.
///
/// If the sources are equally heavy, or an optimal plan is itself a map, this takes one exact solve
/// at any size. The other cases are NP-hard, and are searched by branch and bound.
///
/// ```
/// use ot_std::{Problem, maps};
///
/// let cost = [[1.0, 2.0], [1.0, 3.0], [1.0, 9.0]];
/// let map = maps::monge(&Problem::new(&[0.1, 0.2, 0.7], &[0.3, 0.7], &cost)?)?;
/// assert_eq!(map.unwrap().targets, [0, 0, 1]);
/// let none = maps::monge(&Problem::new(&[0.1, 0.2, 0.7], &[0.5, 0.5], &cost)?)?;
/// assert_eq!(none, Err(maps::NoMap::HeavySource(2)));
/// # Ok::<(), ot_std::Error>(())
/// ```
///
/// # Errors
/// `too-large` if a search is needed and has more than
/// [`MAX_SEARCH_SOURCES`](super::MAX_SEARCH_SOURCES) sources, or is not over in 10⁸ steps;
/// `bad-parameter` for a partial problem; those of [`exact::solve`] but `infeasible`.
pub fn monge(problem: &Problem<'_>) -> Result<Result<MongeMap, NoMap>> {
    check_whole(problem)?;
    problem.survey()?;
    let (a, b) = (problem.masses(Side::Source), problem.masses(Side::Target));
    let ((sources, masses), (targets, demands)) = (support(problem, Side::Source), support(problem, Side::Target));
    let lightest = masses.iter().copied().fold(f64::INFINITY, f64::min);
    let largest = demands.iter().copied().fold(0.0, f64::max);
    let found = if targets.len() > sources.len() {
        Err(NoMap::TooFewSources)
    } else if let Some(source) = a.iter().position(|&mass| mass > largest && !fills(mass, largest)) {
        Err(NoMap::HeavySource(source))
    } else if let Some(&target) = targets.iter().find(|&&target| b[target] < lightest && !fills(lightest, b[target])) {
        Err(NoMap::UnfillableTarget(target))
    } else if masses.iter().all(|&mass| mass == lightest) {
        by_counts(problem, &a, &b, lightest)?
    } else {
        by_plan_or_search(problem, &a, &b)?
    };
    let chosen = match found {
        Ok(chosen) => chosen,
        Err(reason) => return Ok(Err(reason)),
    };
    let cost = |source, target| problem.cost().get(source, target);
    let cheapest = |source| (0..b.len()).min_by(|&j, &k| cost(source, j).total_cmp(&cost(source, k))).unwrap_or(0);
    let targets: Vec<usize> = (0..a.len()).map(|source| chosen[source].unwrap_or_else(|| cheapest(source))).collect();
    let value: f64 = sources.iter().map(|&source| a[source] * cost(source, targets[source])).sum();
    if !value.is_finite() {
        return Err(ot_nostd::Error::Overflow.into());
    }
    Ok(Ok(MongeMap { targets, value }))
}

/// The target of each source that has mass.
type Choice = Result<Vec<Option<usize>>, NoMap>;

/// With equal sources each target takes a whole number of them, and a vertex of that problem is a map.
fn by_counts(problem: &Problem<'_>, a: &[f64], b: &[f64], unit: f64) -> Result<Choice> {
    let count = |masses: &[f64]| -> Vec<f64> { masses.iter().map(|mass| (mass / unit).round()).collect() };
    let (ones, counts) = (count(a), count(b));
    if let Some(target) = (0..b.len()).find(|&target| !fills(counts[target] * unit, b[target])) {
        return Ok(Err(NoMap::UnfillableTarget(target)));
    }
    match exact::solve(&Problem::new(ones, counts, problem.cost().clone())?, &exact::Options::default()) {
        Ok(solution) => Ok(Ok(main_targets(&solution.plan))),
        Err(Error::Infeasible(_)) => Ok(Err(NoMap::NoPartition)),
        Err(error) => Err(error),
    }
}

fn by_plan_or_search(problem: &Problem<'_>, a: &[f64], b: &[f64]) -> Result<Choice> {
    let g = match exact::solve(problem, &exact::Options::default()) {
        Ok(solution) if is_map(problem, &solution, a, b) => return Ok(Ok(main_targets(&solution.plan))),
        Ok(solution) => solution.g,
        Err(Error::Infeasible(proof)) if proof.is_at_rounding_level() => vec![0.0; b.len()],
        Err(Error::Infeasible(_)) => return Ok(Err(NoMap::NoPartition)),
        Err(error) => return Err(error),
    };
    Ok(search::cheapest(problem.cost(), a, b, &g)?.ok_or(NoMap::NoPartition))
}

/// Whether a plan splits no source, but for slivers that bear on neither the masses nor the cost.
fn is_map(problem: &Problem<'_>, solution: &exact::Solution, a: &[f64], b: &[f64]) -> bool {
    let (mut received, mut value, mut size, mut cells) = (vec![0.0; b.len()], 0.0, 0.0, 0);
    for (source, target) in main_targets(&solution.plan).into_iter().enumerate() {
        let Some(target) = target else { continue };
        let paid = a[source] * problem.cost().get(source, target);
        received[target] += a[source];
        (value, size, cells) = (value + paid, size + paid.abs(), cells + 1);
    }
    let is_filled = received.iter().zip(b).all(|(&mass, &demand)| fills(mass, demand));
    cells == solution.plan.entries().len() || is_filled && (value - solution.value).abs() <= MASS_TOLERANCE * size
}

/// The column with the most mass in each row.
fn main_targets(plan: &Plan) -> Vec<Option<usize>> {
    let main = |row| plan.row(row).iter().max_by(|a, b| a.mass.total_cmp(&b.mass)).map(|entry| entry.column);
    (0..plan.shape().0).map(main).collect()
}
