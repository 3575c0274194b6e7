//! The checks of exact and north-west answers, and of any answer's interval.

use super::findings::{Findings, Target};
use super::reference::Detail;
use super::{Trial, conventions, divergence};
use crate::proof::numbers::{Flow, cost_of, dot, float, parse_fraction, rational, sum};
use crate::{Certificate, Check, Feature, Status};

impl Trial<'_> {
    /// The exact optimum, and how far a cost may be from it.
    pub(super) fn optimum(&self) -> Target {
        Target::new(float(&self.solved.optimum.value), self.solved.tolerance.cost())
    }

    /// The bounds hold the truth. They are compared as exact numbers.
    pub(super) fn check_interval(&self, findings: &mut Findings) {
        let optimum = &self.solved.optimum.value;
        let (least, most, slack) = match &self.solved.detail {
            Detail::Entropic(term) => {
                let slack = term.slack(self.capabilities).bound;
                (term.optimum.lower.clone(), term.optimum.upper.clone(), slack)
            }
            Detail::Divergence(terms) => {
                let (least, most) = divergence::enclosure(terms);
                (least, most, terms.iter().map(|term| term.slack(self.capabilities).bound).sum())
            }
            _ => (optimum.clone(), optimum.clone(), self.optimum().slack),
        };
        let slack = if self.capabilities.certificate == Certificate::Proven { 0.0 } else { slack };
        let answer = self.answer;
        // A bound is checked from above, so an upper one is negated.
        let bounds = [
            ("lower", answer.lower, 1.0, most),
            ("upper", answer.upper, -1.0, -least),
            ("exact_lower", answer.exact_lower, 1.0, optimum.clone()),
            // Beside `exact_lower`, it is the other end of an interval for exact transport.
            ("transport_cost", answer.exact_lower.and(answer.transport_cost), -1.0, -optimum),
        ];
        for (name, bound, sign, limit) in bounds {
            // A run that gave up may have nothing but NaN to show, which claims nothing.
            let is_claim = |bound: &f64| !(bound.is_nan() && answer.status == Some(Status::NotConverged));
            let Some(bound) = bound.filter(is_claim) else { continue };
            let loosened = sign * bound - slack;
            if loosened != f64::NEG_INFINITY && (!loosened.is_finite() || rational(loosened) > limit) {
                let truth = sign * float(&limit);
                let by = if loosened.is_finite() { float(&(rational(sign * bound) - limit)) } else { loosened };
                findings
                    .fail(Check::Interval, format!("`{name}` is {bound:?}, past the true value {truth:?} by {by:.1e}"));
            }
        }
    }

    /// What holds for any coupling, optimal or not.
    pub(super) fn check_coupling(&self, findings: &mut Findings) {
        let (problem, tolerance) = (&self.request.problem, &self.solved.tolerance);
        for plan in &self.plans {
            plan.check_cells(problem, tolerance.stray, findings);
            plan.check_marginals(problem, tolerance, findings);
            for (name, cost) in self.costs() {
                let target = Target::new(plan.cost, tolerance.cost_paying(plan.paid));
                findings.near(Check::PlanCost, &format!("{name}, against the plan's cost"), target, cost);
            }
        }
        for (name, cost) in self.costs() {
            findings.at_least(Check::NotBelowOptimum, name, self.optimum(), cost);
        }
    }

    fn check_vertex(&self, findings: &mut Findings) {
        for plan in &self.plans {
            plan.check_vertex(&self.request.problem, self.solved.tolerance.stray, findings);
        }
    }

    /// What a claim of optimality adds.
    pub(super) fn check_optimality(&self, findings: &mut Findings) {
        let mut optimum = self.optimum();
        optimum.slack += self.admitted_gap();
        for (name, cost) in self.costs() {
            if !findings.has(Check::Optimality) && !findings.near(Check::Optimality, name, optimum, cost) {
                findings.explain(Check::Optimality, conventions::exact(self, cost));
            }
        }
        if self.capabilities.has(Feature::Vertex) {
            self.check_vertex(findings);
        }
        if let Some(text) = &self.answer.value_exact {
            self.check_fraction(text, optimum, findings);
        }
        if let (Some(f), Some(g)) = (&self.answer.f, &self.answer.g) {
            self.check_potentials(f, g, optimum, findings);
        }
    }

    /// The width of the answer's own interval, if that is as narrow as `optimal` promises and holds
    /// its value. A solver that states its small gap is not wrong by it.
    pub(super) fn admitted_gap(&self) -> f64 {
        let tolerance = &self.solved.tolerance;
        let promised = tolerance.precision.pick(1e-9, 1e-4, 0.0) * tolerance.paid;
        let (Some(lower), Some(upper)) = (self.answer.lower, self.answer.upper) else { return 0.0 };
        let inside = self.answer.value.is_none_or(|value| lower <= value && value <= upper);
        if inside { (upper - lower).min(promised).max(0.0) } else { 0.0 }
    }

    fn check_fraction(&self, text: &str, optimum: Target, findings: &mut Findings) {
        let problem = &self.request.problem;
        let Some(fraction) = parse_fraction(text) else {
            findings.fail(Check::Protocol, format!("`value_exact` is {text:?}, not p/q"));
            return;
        };
        let truth = &self.solved.optimum.value;
        // With unequal totals the fraction depends on which side was rescaled.
        let is_unique = sum(&problem.a) == sum(&problem.b) || self.capabilities.certificate == Certificate::Proven;
        if fraction != *truth && (is_unique || !optimum.admits(float(&fraction))) {
            findings.fail(Check::Fraction, format!("`value_exact`: expected {truth}, got {text}"));
        }
    }

    /// A potential is a sum along a path, so each may be off by η times its own size and the reach.
    fn check_potentials(&self, f: &[f64], g: &[f64], optimum: Target, findings: &mut Findings) {
        let (problem, tolerance) = (&self.request.problem, &self.solved.tolerance);
        let accuracy = tolerance.accuracy;
        let floor = accuracy * tolerance.reach + tolerance.precision.smallest();
        let fit = |(i, j, cost): (usize, usize, f64)| {
            let slack = accuracy * f[i].abs() + accuracy * g[j].abs() + accuracy * cost.abs() + floor;
            (Target::new(cost, if slack.is_finite() { slack } else { 0.0 }), f[i] + g[j])
        };
        let mut allowed = problem.cells().filter(|cell| cell.2.is_finite());
        let exceeds = |(bound, sum): (Target, f64)| sum.is_nan() || sum > bound.value + bound.slack;
        if let Some(cell @ (i, j, _)) = allowed.find(|&cell| exceeds(fit(cell))) {
            let (bound, sum) = fit(cell);
            findings.at_most(Check::DualFeasibility, &format!("f[{i}] + g[{j}], against its cell's cost"), bound, sum);
        }
        let terms = problem.weights().zip(f.iter().chain(g).copied()).filter(|term| term.0 > 0.0);
        if let Some((_, potential)) = terms.clone().find(|term| !term.1.is_finite()) {
            findings.fail(Check::Finite, format!("an atom with mass has the potential {potential}"));
            return;
        }
        let size: f64 = terms.clone().map(|(weight, potential)| accuracy * weight * potential.abs()).sum();
        let largest = terms.clone().map(|term| term.1.abs()).fold(0.0, f64::max);
        let slack = optimum.slack + size + floor * tolerance.total + tolerance.stray * largest;
        findings.near(
            Check::ComplementarySlackness,
            "Σ a f + Σ b g",
            Target::new(optimum.value, slack),
            float(&dot(terms)),
        );
    }

    /// The rule leaves no choice, so its plan and its cost are known.
    pub(super) fn check_north_west(&self, flows: &[Flow], findings: &mut Findings) {
        let (problem, tolerance) = (&self.request.problem, &self.solved.tolerance);
        self.check_vertex(findings);
        let Some(cost) = cost_of(problem, flows) else {
            findings.fail(Check::ForbiddenMass, "the rule uses a forbidden cell, so the status must be not-converged");
            return;
        };
        let target = Target::new(float(&cost), north_west_slack(self, flows));
        for (name, cost) in self.costs() {
            findings.near(Check::NorthWestRule, name, target, cost);
            findings.at_least(Check::NotBelowOptimum, name, Target { slack: target.slack, ..self.optimum() }, cost);
        }
        for plan in &self.plans {
            plan.check_cells(problem, tolerance.stray, findings);
            plan.check_marginals(problem, tolerance, findings);
            for (i, j, mass) in flows {
                let place = plan.cells.binary_search_by_key(&(*i, *j), |cell| (cell.0, cell.1));
                let got = place.map_or(0.0, |place| plan.cells[place].2);
                let target = Target::new(float(mass), tolerance.mass(float(mass)));
                if !target.admits(got) {
                    findings.near(Check::NorthWestRule, &format!("cell ({i}, {j})"), target, got);
                }
            }
        }
    }
}

/// The rule does not look at costs, so it may leave stray mass on any cell.
fn north_west_slack(trial: &Trial<'_>, flows: &[Flow]) -> f64 {
    let (problem, tolerance) = (&trial.request.problem, &trial.solved.tolerance);
    let paid = flows.iter().map(|(i, j, mass)| float(mass) * problem.at(*i, *j).abs()).sum();
    tolerance.cost_paying(paid) + tolerance.stray * problem.largest_cost()
}
