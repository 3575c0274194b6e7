//! Names the convention under which a wrong number would be right. This only adds to a message.

use std::ops::RangeInclusive;

use super::Trial;
use super::divergence::combine;
use super::findings::Target;
use super::plan::entropy;
use super::reference::Term;
use crate::proof::estimate::estimate;
use crate::proof::numbers::float;
use crate::proof::optimum::{Proven, prove};
use crate::{Metric, Problem};

/// A match must be this many times closer to the number than the right answer is, and than zero is,
/// or it could be chance.
const CLOSER: f64 = 20.0;
/// The most cells of a problem that is solved again under other metrics.
const CELL_LIMIT: usize = 400;
/// The digits that formats print by default. With fewer, a match could be chance.
const PRINTED_DIGITS: RangeInclusive<usize> = 5..=12;
/// The relative error of a few dozen roundings in single precision.
const SINGLE_ERROR: f64 = 4e-6;

/// The first candidate that matches `got`. They are computed only as far as needed.
fn first_match(target: Target, got: f64, candidates: impl IntoIterator<Item = (f64, &'static str)>) -> Option<String> {
    let relative = target.slack / target.value.abs().max(target.slack);
    let chance = (got - target.value).abs().min(got.abs()) / CLOSER;
    let slack = target.slack.max(relative * got.abs());
    let mut candidates = candidates.into_iter();
    candidates
        .find(|(value, _)| (value - got).abs() <= slack && (value - got).abs() < chance)
        .map(|(_, name)| name.into())
}

/// What any method may do to its value at the end.
fn rescaled(value: f64, total: f64) -> [(f64, &'static str); 5] {
    [
        (value / 2.0, "half the cost"),
        (value.sqrt(), "the square root, W for W²"),
        (value * value, "the square, W² for W"),
        (value / total, "the value per unit of mass"),
        (value * 2.0, "twice the cost"),
    ]
}

/// A right number that was cut short on its way, in the solver or when it was printed.
fn few_digits(target: Target, got: f64) -> Option<String> {
    let digits = format!("{got:e}").split('e').next()?.matches(char::is_numeric).count();
    let shortened: f64 = format!("{:.*e}", digits.checked_sub(1)?, target.value).parse().ok()?;
    if shortened == got && PRINTED_DIGITS.contains(&digits) {
        return Some(format!("the value to {digits} digits; print 17"));
    }
    let is_single = f64::from(got as f32) == got && digits >= *PRINTED_DIGITS.end();
    (is_single && (got - target.value).abs() <= SINGLE_ERROR * got.abs())
        .then(|| "the value in single precision, which can be declared as f32".into())
}

pub(super) fn exact(trial: &Trial<'_>, got: f64) -> Option<String> {
    let (problem, target) = (&trial.request.problem, trial.optimum());
    let rescaled = || first_match(target, got, rescaled(target.value, trial.solved.tolerance.total));
    few_digits(target, got).or_else(rescaled).or_else(|| {
        let clouds = problem.points.as_ref().filter(|_| problem.cost.len() <= CELL_LIMIT)?;
        let under = |&metric: &Metric| {
            let mut clouds = clouds.clone();
            clouds.metric = metric;
            let other = Problem::between(problem.a.clone(), problem.b.clone(), clouds, crate::Precision::F64);
            let Ok(Proven::Optimal(optimum)) = prove(&other) else { return None };
            Some((float(&optimum.value), metric.name()))
        };
        first_match(target, got, Metric::ALL.iter().filter_map(under)).map(|name| format!("the {name} metric"))
    })
}

/// Other readings of ε, each with the factor that it puts on the value.
fn other_epsilons(term: &Term) -> [(f64, f64, &'static str); 6] {
    let (problem, epsilon) = (&term.request.problem, term.request.epsilon);
    let mean = problem.finite_costs().sum::<f64>() / problem.finite_costs().count() as f64;
    [
        (1.0 / epsilon, 1.0, "λ = 1/ε in place of ε"),
        (2.0 * epsilon, 0.5, "half the cost, C/2"),
        (2.0 * epsilon, 1.0, "twice ε, or half the cost inside the kernel"),
        (epsilon * epsilon, 1.0, "ε read as a blur radius, whose square is the strength"),
        (epsilon * problem.largest_cost(), 1.0, "ε relative to the largest cost"),
        (epsilon * mean.abs(), 1.0, "ε relative to the mean cost"),
    ]
}

fn at_epsilon(term: &Term, epsilon: f64) -> Option<(f64, f64)> {
    estimate(&term.request.problem, epsilon, term.tolerance.reach)
}

/// For the objective if `is_objective`, and for the transport cost if not.
pub(super) fn entropic(term: &Term, target: Target, got: f64, is_objective: bool) -> Option<String> {
    let (epsilon, total) = (term.request.epsilon, term.tolerance.total);
    let (cost, objective) = (term.optimum.transport_cost, term.optimum.objective());
    let with_entropy = cost - epsilon * term.entropy();
    let marginals = entropy(term.request.problem.weights());
    let named = [
        (cost, "the transport cost ⟨P,C⟩ for the objective, without ε KL; give it as `transport_cost`"),
        (objective, "the objective for the transport cost, with ε KL; give it as `value`"),
        (with_entropy, "⟨P,C⟩ - ε H(P), with the entropy in place of KL"),
        (with_entropy - epsilon * total, "⟨P,C⟩ + ε Σ P (log P - 1), with that in place of KL"),
        (with_entropy + epsilon * marginals, "KL against a⊗b in place of a⊗b/M"),
    ];
    let solved_again = other_epsilons(term).into_iter().filter_map(|(epsilon, factor, name)| {
        let (objective, cost) = at_epsilon(term, epsilon)?;
        Some((factor * if is_objective { objective } else { cost }, name))
    });
    let candidates = named.into_iter().chain(rescaled(target.value, total)).chain(solved_again);
    few_digits(target, got).or_else(|| first_match(target, got, candidates))
}

pub(super) fn divergence(terms: &[Term; 3], target: Target, got: f64) -> Option<String> {
    let costs = terms.each_ref().map(|term| term.optimum.transport_cost);
    let [cross, source, other] = terms.each_ref().map(|term| term.optimum.objective());
    let named = [
        (combine(costs), "a divergence of transport costs, without the KL terms"),
        (cross, "OT_ε(μ,ν) alone, without the self terms"),
        (costs[0], "the transport cost alone"),
        (cross - source - other, "self terms that are not halved"),
        (cross - source, "the self term of μ in place of both"),
    ];
    let solved_again = other_epsilons(&terms[0]).into_iter().filter_map(|(epsilon, factor, name)| {
        let [cross, source, other] = terms.each_ref().map(|term| at_epsilon(term, epsilon));
        Some((factor * combine([cross?.0, source?.0, other?.0]), name))
    });
    let rescaled = rescaled(target.value, terms[0].tolerance.total);
    few_digits(target, got).or_else(|| first_match(target, got, named.into_iter().chain(rescaled).chain(solved_again)))
}
