//! The checks of a Sinkhorn answer. Plans are compared in L1, never cell by cell in logarithms.

use super::findings::{Findings, Target};
use super::plan::entropy;
use super::reference::{Detail, Term};
use super::tolerance::Entropic;
use super::{Trial, conventions};
use crate::{Capabilities, Check, Potentials, Status};

impl Term {
    pub(crate) fn slack(&self, capabilities: &Capabilities) -> Entropic {
        self.tolerance.entropic(&self.request, &self.optimum, capabilities.stopping)
    }

    /// The optimal plan, row after row.
    fn masses(&self) -> impl Iterator<Item = f64> {
        self.request.problem.cells().map(|(i, j, _)| self.optimum.mass(i, j))
    }

    pub(crate) fn entropy(&self) -> f64 {
        entropy(self.masses())
    }

    /// The L1 distance from the optimal plan to these masses.
    fn distance(&self, masses: impl Iterator<Item = f64>) -> f64 {
        self.masses().zip(masses).map(|(optimal, mass)| (optimal - mass).abs()).sum()
    }
}

impl Trial<'_> {
    /// `findings` takes what is wrong under any status, and `accuracy` what is wrong only if
    /// convergence is claimed.
    pub(super) fn check_entropic(&self, term: &Term, findings: &mut Findings, accuracy: &mut Findings) {
        let (problem, answer) = (&self.request.problem, self.answer);
        let slack = term.slack(self.capabilities);
        let misplaced = Target::new(0.0, slack.misplaced);
        if let Some(reported) = answer.marginal_error {
            let bound = Target::new(0.0, slack.misplaced / term.tolerance.total.min(1.0));
            accuracy.at_most(Check::Convergence, "the `marginal_error` of a converged answer", bound, reported);
        }
        for plan in &self.plans {
            plan.check_cells(problem, term.tolerance.stray, findings);
            let sink = if answer.status == Some(Status::Feasible) { &mut *findings } else { &mut *accuracy };
            sink.at_most(Check::Marginals, "the L1 error of the marginals", misplaced, plan.marginal_error(problem));
            let distance = term.distance(plan.dense(problem).into_iter());
            accuracy.at_most(
                Check::GibbsForm,
                "the L1 distance from the optimal plan",
                Target::new(0.0, slack.plan),
                distance,
            );
            if let Some(cost) = answer.transport_cost {
                let own = Target::new(plan.cost, slack.transport_cost + term.tolerance.accuracy * plan.paid);
                accuracy.near(Check::PlanCost, "transport_cost, against the plan's cost", own, cost);
            }
        }
        if let Some(value) = answer.value {
            self.check_objective(term, Target::new(term.optimum.objective(), slack.objective), value, accuracy);
        }
        let of_plans = self.plans.iter().map(|plan| ("the plan's cost", plan.cost));
        for (name, cost) in answer.transport_cost.map(|cost| ("transport_cost", cost)).into_iter().chain(of_plans) {
            self.check_transport_cost(term, slack.transport_cost, name, cost, accuracy);
        }
        if let Some(got) = answer.entropy {
            accuracy.near(Check::Entropy, "entropy", Target::new(term.entropy(), slack.entropy), got);
        }
        if let (Some(f), Some(g)) = (&answer.f, &answer.g) {
            self.check_gibbs_potentials(term, slack.plan, f, g, accuracy);
        }
    }

    fn check_objective(&self, term: &Term, target: Target, value: f64, findings: &mut Findings) {
        if findings.near(Check::Objective, "value", target, value) {
            return;
        }
        findings.explain(Check::Objective, conventions::entropic(term, target, value, true));
        let problem = &self.request.problem;
        let onto_itself = problem.a == problem.b && problem.points.as_ref().is_some_and(|clouds| clouds.x == clouds.y);
        if onto_itself && value <= 0.0 {
            findings.fail(Check::SelfTransport, format!("value: expected {:?}, got {value:?}", target.value));
        }
    }

    fn check_transport_cost(&self, term: &Term, slack: f64, name: &str, cost: f64, findings: &mut Findings) {
        let target = Target::new(term.optimum.transport_cost, slack);
        if !findings.has(Check::TransportCost) && !findings.near(Check::TransportCost, name, target, cost) {
            findings.explain(Check::TransportCost, conventions::entropic(term, target, cost, false));
        }
        let (problem, exact) = (&self.request.problem, self.optimum().value);
        let bias = self.request.epsilon * term.tolerance.total * (problem.n().min(problem.m()) as f64).ln();
        findings.at_least(Check::NotBelowOptimum, name, Target::new(exact, slack), cost);
        findings.at_most(Check::EntropicBias, name, Target::new(exact + bias, slack), cost);
    }

    /// Empty atoms are left out: their potentials may be anything, infinite too.
    fn check_gibbs_potentials(&self, term: &Term, slack: f64, f: &[f64], g: &[f64], findings: &mut Findings) {
        let problem = &self.request.problem;
        let distance = |potentials| {
            term.distance(problem.cells().map(|(i, j, cost)| {
                let exponent = (f[i] + g[j] - cost) / self.request.epsilon;
                let product = problem.a[i].ln() + problem.b[j].ln() - term.tolerance.total.ln();
                match potentials {
                    _ if cost.is_infinite() || product.is_infinite() => 0.0,
                    Potentials::Relative => (exponent + product).exp(),
                    Potentials::Absolute => exponent.exp(),
                }
            }))
        };
        let (target, check) = (Target::new(0.0, slack), Check::GibbsPotentials);
        let declared = self.capabilities.potentials;
        findings.at_most(check, "the L1 distance from their plan to the optimal plan", target, distance(declared));
        let (other, name) = match declared {
            Potentials::Relative => (Potentials::Absolute, "absolute"),
            Potentials::Absolute => (Potentials::Relative, "relative"),
        };
        if findings.has(check) && target.admits(distance(other)) {
            findings.explain(check, Some(format!("they are {name} potentials, which the first line can declare")));
        }
    }

    /// A plan may be better than its reported error, after a repair, but never worse.
    pub(super) fn check_reported_error(&self, findings: &mut Findings) {
        let (Detail::Entropic(term), Some(reported)) = (&self.solved.detail, self.answer.marginal_error) else {
            return;
        };
        let problem = &self.request.problem;
        let admitted = term.tolerance.stopping_error(problem, reported, self.capabilities.stopping);
        let bound = Target::new(admitted, term.slack(self.capabilities).rounding);
        for plan in &self.plans {
            let what = format!("the L1 error of the marginals, reported as {reported:?}");
            findings.at_most(Check::MarginalError, &what, bound, plan.marginal_error(problem));
        }
    }
}
