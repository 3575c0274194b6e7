//! Judges one answer against a proven reference.
//!
//! The status decides what is claimed. Each figure that the answer gives is then held to a check of
//! its own, with a tolerance from [`tolerance`], so giving more never hides what was right.

mod conventions;
pub(crate) mod divergence;
mod entropic;
mod exact;
mod findings;
mod minibatch;
mod plan;
mod reach;
pub(crate) mod reference;
pub(crate) mod relation;
mod tolerance;

use serde::Serialize;

use crate::{Answer, Capabilities, Check, Method, Request, Status, Stopping, Violation};
use findings::Findings;
use plan::Plan;
use reference::{Detail, Reference, Solved};

/// What came of one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// Every check held.
    Passed,
    /// A check failed.
    Failed,
    /// The solver honestly gave up on a case that is not easy.
    NotConverged,
    /// The solver does not offer what was asked.
    Skipped,
}

/// The judgement of one answer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// [`Outcome::Failed`] exactly when there are violations.
    pub outcome: Outcome,
    /// The failed checks, each at most once.
    pub violations: Vec<Violation>,
}

impl Verdict {
    /// The violation of one check, if it failed.
    pub fn violation(&self, check: Check) -> Option<&Violation> {
        self.violations.iter().find(|violation| violation.check == check)
    }
}

impl From<Violation> for Verdict {
    fn from(violation: Violation) -> Self {
        Self { outcome: Outcome::Failed, violations: vec![violation] }
    }
}

/// An answer to a feasible problem, with all that its checks need.
struct Trial<'a> {
    request: &'a Request,
    solved: &'a Solved,
    capabilities: &'a Capabilities,
    answer: &'a Answer,
    /// The sparse plan and the dense one, as far as they are given.
    plans: Vec<Plan>,
}

pub(crate) fn judge(request: &Request, reference: &Reference, capabilities: &Capabilities, answer: &Answer) -> Verdict {
    let mut findings = Findings::default();
    let is_blind = request.is_entropic() && capabilities.stopping == Stopping::None;
    let outcome = match (answer.status, reference) {
        (None, _) => findings.fail(Check::Protocol, "the answer has no `status`"),
        (Some(Status::Error), _) => findings.fail(Check::Crash, format!("it broke: {}", reason(answer))),
        (Some(Status::Unsupported), _) => Outcome::Skipped,
        // A solver whose status claims nothing has no other way to give up.
        (Some(Status::Rejected), Reference::Solved(solved)) if is_blind && !solved.easy => Outcome::NotConverged,
        (Some(Status::Rejected), Reference::Solved(solved)) if !solved.may_reject => {
            findings.fail(Check::AcceptsValid, format!("it rejected a valid problem: {}", reason(answer)))
        }
        (Some(Status::Rejected), _) => Outcome::Passed,
        (Some(Status::NotConverged), Reference::Borderline(..)) => Outcome::NotConverged,
        // An iteration cannot tell an infeasible problem from a slow one.
        (Some(Status::NotConverged), Reference::Infeasible(_)) => Outcome::NotConverged,
        (_, Reference::Infeasible(_)) if is_blind => Outcome::NotConverged,
        (Some(status), Reference::Invalid(defect) | Reference::Infeasible(defect)) => {
            let (kind, detail) = (defect.kind, &defect.detail);
            findings.fail(Check::RejectsInvalid, format!("expected rejected ({kind}: {detail}), got {status}"))
        }
        (Some(status), Reference::Borderline(tolerance, nearby)) => {
            let plans = Plan::read(&request.problem, answer, &mut findings);
            for plan in &plans {
                plan.check_cells(&request.problem, tolerance.stray, &mut findings);
                plan.check_marginals(&request.problem, tolerance, &mut findings);
            }
            if let Some(optimum) = nearby.filter(|_| status != Status::Feasible) {
                for (name, cost) in costs(answer, &plans) {
                    findings.near(Check::Optimality, name, optimum, cost);
                }
            }
            Outcome::Passed
        }
        (Some(status), Reference::Solved(solved)) => {
            // The numbers of a run that gave up may be anything, so their faults are set aside.
            let mut unread = Findings::default();
            let sink = if status == Status::NotConverged { &mut unread } else { &mut findings };
            let plans = Plan::read(&request.problem, answer, sink);
            Trial { request, solved, capabilities, answer, plans }.run(status, &mut findings)
        }
    };
    findings.verdict(outcome)
}

fn reason(answer: &Answer) -> String {
    let parts: Vec<&str> = answer.error.iter().chain(&answer.message).map(String::as_str).collect();
    if parts.is_empty() { "no reason given".into() } else { parts.join(": ") }
}

impl Trial<'_> {
    fn run(&self, status: Status, findings: &mut Findings) -> Outcome {
        self.check_interval(findings);
        if self.request.method == Method::Sinkhorn {
            self.check_reported_error(findings);
        }
        if status == Status::NotConverged {
            return self.give_up("got not-converged", findings);
        }
        if !self.check_shape(findings) {
            return Outcome::Failed;
        }
        let claims = match self.request.method {
            Method::Exact => status != Status::Feasible,
            _ => status != Status::Feasible && self.capabilities.stopping != Stopping::None,
        };
        let mut accuracy = Findings::default();
        match &self.solved.detail {
            Detail::Exact => {
                self.check_coupling(findings);
                self.check_optimality(&mut accuracy);
            }
            Detail::NorthWest(flows) => {
                self.check_north_west(flows, findings);
                if status == Status::Optimal {
                    self.check_optimality(findings);
                }
            }
            Detail::Entropic(term) => self.check_entropic(term, findings, &mut accuracy),
            Detail::Divergence(terms) => self.check_divergence(terms, &mut accuracy),
            Detail::Minibatch { moments, dearest } => self.check_minibatch(moments.as_ref(), *dearest, findings),
        }
        if !claims && let Some(first) = accuracy.first() {
            return self.give_up(&first.to_string(), findings);
        }
        findings.absorb(accuracy);
        Outcome::Passed
    }

    fn give_up(&self, evidence: &str, findings: &mut Findings) -> Outcome {
        if self.solved.easy {
            return findings.fail(Check::Convergence, format!("an easy case was not solved: {evidence}"));
        }
        Outcome::NotConverged
    }

    /// Whether the answer has something to judge, and its figures are numbers.
    fn check_shape(&self, findings: &mut Findings) -> bool {
        let (answer, problem) = (self.answer, &self.request.problem);
        let mut faults = Findings::default();
        let has_plan = answer.entries.is_some() || answer.plan.is_some();
        if self.request.method == Method::Divergence && answer.value.is_none() {
            faults.fail(Check::Protocol, "the answer has no `value`");
        } else if answer.value.is_none() && answer.transport_cost.is_none() && !has_plan {
            faults.fail(Check::Protocol, "the answer has no `value`, `transport_cost` or plan");
        }
        for (name, figure) in [("value", answer.value), ("transport_cost", answer.transport_cost)] {
            if let Some(figure) = figure.filter(|figure| !figure.is_finite()) {
                faults.fail(Check::Finite, format!("`{name}` is {figure}"));
            }
        }
        for (name, side, atoms) in [("f", &answer.f, problem.n()), ("g", &answer.g, problem.m())] {
            if let Some(side) = side.as_ref().filter(|side| side.len() != atoms) {
                faults.fail(Check::Protocol, format!("`{name}` has {} numbers for {atoms} atoms", side.len()));
            }
        }
        let sound = faults.first().is_none();
        findings.absorb(faults);
        sound
    }

    fn costs(&self) -> Vec<(&'static str, f64)> {
        costs(self.answer, &self.plans)
    }
}

/// Each cost of an unregularised answer, with its name.
fn costs(answer: &Answer, plans: &[Plan]) -> Vec<(&'static str, f64)> {
    let stated = [("value", answer.value), ("transport_cost", answer.transport_cost)];
    let stated = stated.into_iter().filter_map(|(name, figure)| Some((name, figure?)));
    stated.chain(plans.iter().map(|plan| ("the plan's cost", plan.cost))).collect()
}
