//! The checks of a Sinkhorn divergence, from its three proven terms.

use dashu_ratio::RBig;

use super::findings::{Findings, Target};
use super::reference::Term;
use super::{Trial, conventions};
use crate::proof::numbers::float;
use crate::{Capabilities, Check, Metric};

/// S = OT_ε(μ,ν) - ½ OT_ε(μ,μ) - ½ OT_ε(ν,ν), for any figure of the terms.
pub(super) fn combine([cross, source, target]: [f64; 3]) -> f64 {
    cross - (source + target) / 2.0
}

/// Two numbers that the divergence lies between.
pub(crate) fn enclosure([cross, source, target]: &[Term; 3]) -> (RBig, RBig) {
    let (cross, source, target) = (&cross.optimum, &source.optimum, &target.optimum);
    let half = |x: &RBig, y: &RBig| (x + y) / RBig::from(2);
    (&cross.lower - half(&source.upper, &target.upper), &cross.upper - half(&source.lower, &target.lower))
}

/// The divergence, and how far an answer may be from it.
pub(crate) fn target(terms: &[Term; 3], capabilities: &Capabilities) -> Target {
    let [cross, source, target] = terms.each_ref().map(|term| term.slack(capabilities).objective);
    let (least, most) = enclosure(terms);
    Target::new(float(&((least + most) / RBig::from(2))), cross + (source + target) / 2.0)
}

impl Trial<'_> {
    pub(super) fn check_divergence(&self, terms: &[Term; 3], findings: &mut Findings) {
        let (Some(value), Some(clouds)) = (self.answer.value, &self.request.problem.points) else { return };
        let target = target(terms, self.capabilities);
        // Every metric here is zero only between equal points, so OT is zero only if μ = ν.
        let (check, target) = if self.solved.optimum.value.is_zero() {
            (Check::SelfDivergence, Target { value: 0.0, ..target })
        } else {
            (Check::Divergence, target)
        };
        if !findings.near(check, "value", target, value) {
            findings.explain(check, conventions::divergence(terms, target, value));
        }
        // Chebyshev's kernel is not positive definite, so its divergence can be negative.
        if clouds.metric != Metric::Chebyshev {
            findings.at_least(Check::DivergenceSign, "value", Target { value: 0.0, ..target }, value);
        }
        if let Some(gradient) = &self.answer.grad_x {
            self.check_gradient(terms, gradient, findings);
        }
    }

    /// ∂S/∂x_i = Σ_j P_ij ∂c(x_i, y_j) - Σ_k P'_ik ∂c(x_i, x_k), with P' the plan of μ against itself.
    /// The error of the plans moves it by at most their L1 tolerance times the steepest slope.
    fn check_gradient(&self, terms: &[Term; 3], gradient: &[Vec<f64>], findings: &mut Findings) {
        let Some(clouds) = &self.request.problem.points else { return };
        let dimension = clouds.x[0].len();
        if gradient.len() != clouds.x.len() || gradient.iter().any(|row| row.len() != dimension) {
            findings.fail(Check::Protocol, format!("`grad_x` does not have {} rows of {dimension}", clouds.x.len()));
            return;
        }
        let plan_slack = terms[0].slack(self.capabilities).plan + terms[1].slack(self.capabilities).plan;
        for (i, x) in clouds.x.iter().enumerate() {
            let cross = clouds.y.iter().enumerate().map(|(j, y)| (y, terms[0].optimum.mass(i, j)));
            let others = clouds.x.iter().enumerate().filter(|(k, _)| *k != i);
            let pulls: Vec<_> = cross.chain(others.map(|(k, y)| (y, -terms[1].optimum.mass(i, k)))).collect();
            // An empty atom is no part of the problem, so its gradient may be left undefined.
            let is_defined = |slope: &(usize, &f64)| self.request.problem.a[i] > 0.0 || !slope.1.is_nan();
            for (axis, &got) in gradient[i].iter().enumerate().filter(is_defined) {
                let slopes: Option<Vec<f64>> = pulls.iter().map(|(y, _)| slope(clouds.metric, x, y, axis)).collect();
                // At a kink there is no gradient to be wrong about.
                let Some(slopes) = slopes else { continue };
                let expected = slopes.iter().zip(&pulls).map(|(slope, pull)| slope * pull.1).sum();
                let steepest = slopes.iter().map(|slope| slope.abs()).fold(0.0, f64::max);
                // A solver may form Σ P x and Σ P y apart, and subtract.
                let cancelled = slope_rounding(clouds.metric, x[axis]) * self.solved.tolerance.stray;
                let target = Target::new(expected, plan_slack * steepest + cancelled);
                if !target.admits(got) {
                    findings.near(Check::Gradient, &format!("grad_x[{i}][{axis}]"), target, got);
                    return;
                }
            }
        }
    }
}

/// The size of what cancels when a slope is expanded about the origin.
fn slope_rounding(metric: Metric, coordinate: f64) -> f64 {
    if metric == Metric::SqEuclidean { 4.0 * coordinate.abs() } else { 1.0 }
}

/// ∂c(x, y)/∂x along one axis, where it exists.
fn slope(metric: Metric, x: &[f64], y: &[f64], axis: usize) -> Option<f64> {
    let gap = x[axis] - y[axis];
    let cost = metric.cost(x, y, crate::Precision::F64);
    let longest = x.iter().zip(y).filter(|(x, y)| (*x - *y).abs() == cost).count();
    match metric {
        Metric::SqEuclidean => Some(2.0 * gap),
        Metric::Euclidean => (cost > 0.0).then(|| gap / cost),
        Metric::Cityblock => (gap != 0.0).then(|| gap.signum()),
        Metric::Chebyshev if gap.abs() < cost => Some(0.0),
        Metric::Chebyshev => (cost > 0.0 && longest == 1).then(|| gap.signum()),
    }
}
