//! The checks of a minibatch mean.
//!
//! Partitions give a coupling, so their mean is surely at least the optimum. Independent batches
//! are judged by Bernstein's inequality on the enumerated distribution of one batch: a correct
//! solver fails a check with a probability below [`FALSE_ALARM`].

use super::Trial;
use super::findings::{Findings, Target};
use crate::proof::batches::Moments;
use crate::{Check, Scheme};

/// The probability that one statistical check accuses a correct solver.
const FALSE_ALARM: f64 = 1e-9;

/// How far the mean of `count` draws strays from its expectation with probability [`FALSE_ALARM`],
/// if each has this variance and lies within `reach` of it.
fn bernstein(variance: f64, reach: f64, count: f64) -> f64 {
    let log = (2.0 / FALSE_ALARM).ln();
    (2.0 * variance * log / count).sqrt() + 2.0 * reach * log / (3.0 * count)
}

impl Trial<'_> {
    /// The relative rounding of a plain sum over the batches.
    fn sum_rounding(&self) -> f64 {
        let tolerance = &self.solved.tolerance;
        tolerance.accuracy + (self.request.batches + self.request.batch_size) as f64 * tolerance.precision.roundoff()
    }

    /// How far the mean may stray, by chance and by rounding. A batch may pay any cost.
    pub(super) fn mean_slack(&self, moments: Option<&Moments>) -> f64 {
        let (problem, total) = (&self.request.problem, self.solved.tolerance.total);
        let (count, range) = (self.request.batches as f64, total * problem.spread());
        let chance = match (self.request.scheme, moments) {
            (Scheme::Partition, _) => 0.0,
            (_, Some(moments)) => bernstein(moments.variance, moments.reach, count),
            (_, None) => bernstein(range * range / 4.0, range, count),
        };
        chance + self.sum_rounding() * total * problem.largest_cost() + self.optimum().slack
    }

    pub(super) fn check_minibatch(&self, moments: Option<&Moments>, dearest: f64, findings: &mut Findings) {
        let problem = &self.request.problem;
        let slack = self.mean_slack(moments);
        let optimum = Target { slack, ..self.optimum() };
        for (name, cost) in self.costs() {
            findings.at_least(Check::MinibatchBias, name, optimum, cost);
            findings.at_most(Check::MinibatchMean, name, Target::new(dearest, slack), cost);
            if let Some(moments) = moments {
                let check = match self.request.batch_size {
                    _ if optimum.value == 0.0 && cost == 0.0 => Check::MinibatchSelf,
                    1 => Check::MinibatchSingle,
                    _ => Check::MinibatchMean,
                };
                findings.near(check, name, Target::new(moments.mean, slack), cost);
            }
        }
        let mut tolerance = self.solved.tolerance.clone();
        tolerance.accuracy = self.sum_rounding();
        tolerance.stray += tolerance.accuracy * tolerance.total;
        for plan in &self.plans {
            plan.check_cells(problem, tolerance.stray, findings);
            if self.request.scheme == Scheme::Partition {
                plan.check_marginals(problem, &tolerance, findings);
            }
            let own = Target::new(plan.cost, tolerance.stray * problem.largest_cost());
            for (name, cost) in self.costs() {
                findings.near(Check::PlanCost, &format!("{name}, against the plan's cost"), own, cost);
            }
        }
        if let (Some(moments), Some(error)) = (moments, self.answer.standard_error) {
            self.check_standard_error(moments, slack, error, findings);
        }
    }

    /// The sample variance is the mean of the squared deviations, to which Bernstein's inequality
    /// applies, less the square of the mean's own deviation, times count / (count - 1) or 1.
    fn check_standard_error(&self, moments: &Moments, mean_slack: f64, error: f64, findings: &mut Findings) {
        let count = self.request.batches as f64;
        if count < 2.0 {
            return;
        }
        let squares = moments.mean.powi(2) + moments.variance;
        let spread = bernstein(moments.fourth, moments.reach.powi(2), count) + 4.0 * self.sum_rounding() * squares;
        let least = ((moments.variance - spread - mean_slack.powi(2)).max(0.0) / count).sqrt();
        let most = ((moments.variance + spread) / (count - 1.0)).sqrt();
        let expected = (moments.variance / count).sqrt();
        let slack = (most - expected).max(expected - least);
        findings.near(Check::StandardError, "standard_error", Target::new(expected, slack), error);
    }
}
