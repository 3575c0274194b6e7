//! Shrinks a failing problem: fewer atoms, then shorter numbers.
//!
//! A step is kept only if the result is simpler, is within the solver's promises, is as valid as
//! the original, and fails the same check against its own proven reference. The budget counts
//! work and not time, so the result is the same on every run.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use super::{Failure, Smallest, examine};
use crate::problem::indices;
use crate::{Capabilities, Case, Check, Description, Method, Precision, Problem, Request, Scheme, Solver, Violation};

/// The work for one failure, in calls to an exact solver on a small problem.
const BUDGET: usize = 1200;
/// The work for all failures together, after the first of each check.
const SHARED_BUDGET: usize = 2500;
/// The most numbers that are simplified one at a time.
const NUMBER_LIMIT: usize = 64;

/// Shrinks the most telling failure of each method and check, and then others while work is left.
pub(super) fn failures(
    solver: &mut impl Solver,
    description: &Description,
    cases: &[Cow<'_, Case>],
    failures: &mut [Failure],
) {
    let by_id: BTreeMap<&str, &Case> = cases.iter().map(|case| (case.id(), case.as_ref())).collect();
    let mut order = indices(failures.len());
    order.sort_by_key(|&k| {
        (!failures[k].violation.is_explained(), by_id[failures[k].case.as_str()].request().problem.cost.len())
    });
    let (mut seen, mut shared) = (Vec::new(), SHARED_BUDGET);
    for k in order {
        let failure = &mut failures[k];
        let kind = (failure.method, failure.violation.check);
        let is_first = !seen.contains(&kind);
        // A crash or a hang takes long to repeat.
        if !is_first && (shared == 0 || matches!(kind.1, Check::Crash | Check::Timeout | Check::Protocol)) {
            continue;
        }
        let mut shrinker = Shrinker {
            solver,
            capabilities: &description.methods[&failure.method],
            case: by_id[failure.case.as_str()].clone(),
            violation: failure.violation.clone(),
            budget: BUDGET,
        };
        shrinker.run();
        if is_first {
            seen.push(kind)
        } else {
            shared = shared.saturating_sub((BUDGET - shrinker.budget).max(20))
        }
        // Among a few round numbers, one matches a convention by chance.
        if !failure.violation.is_explained() {
            shrinker.violation.drop_explanation();
        }
        failure.smallest = Some(Smallest { case: shrinker.case, message: shrinker.violation.message });
    }
}

struct Shrinker<'a, S> {
    solver: &'a mut S,
    capabilities: &'a Capabilities,
    case: Case,
    violation: Violation,
    budget: usize,
}

/// One way to make a problem simpler.
enum Step {
    Remove(Range<usize>, Range<usize>),
    DropPoints,
    DropAxis(usize),
    UniformWeights,
    /// Rounds the weights to this many parts of their total.
    RoundWeights(f64),
    /// Rounds every cost or coordinate, or just one, to this many digits.
    Round(Option<usize>, usize),
    Set(usize, f64),
    RoundEpsilon,
}

impl<S: Solver> Shrinker<'_, S> {
    fn run(&mut self) {
        // The first pass only removes atoms, so that no work is spent on numbers that will go.
        while steps(&self.case.request().problem, false).iter().any(|step| self.attempt(step)) {}
        while steps(&self.case.request().problem, true).iter().filter(|step| self.attempt(step)).count() > 0 {}
    }

    fn attempt(&mut self, step: &Step) -> bool {
        let (request, precision) = (self.case.request(), self.case.precision());
        if self.budget == 0 {
            return false;
        }
        let Some(smaller) = step.apply(request, precision) else { return false };
        if complexity(&smaller, precision) >= complexity(request, precision) {
            return false;
        }
        let needs_points = request.method == Method::Divergence || self.case.relation == Some(Check::Triangle);
        let batch_fits = smaller.batch_size <= smaller.problem.n().min(smaller.problem.m());
        let case = self.case.asking(smaller);
        if needs_points && case.request().problem.points.is_none() || !batch_fits || !case.suits(self.capabilities) {
            return false;
        }
        self.budget = self.budget.saturating_sub(work(case.request()));
        if case.is_solvable() != self.case.is_solvable() {
            return false;
        }
        let examined = examine(self.solver, &case, self.capabilities);
        // A restart takes as long as many calls, and a hang as long as very many.
        for (check, work) in [(Check::Crash, 10), (Check::Protocol, 10), (Check::Timeout, BUDGET / 4)] {
            self.budget = self.budget.saturating_sub(examined.violation(check).map_or(0, |_| work));
        }
        match examined.violation(self.violation.check) {
            // A convention that explains the failure must not be lost.
            Some(violation) if violation.is_explained() || !self.violation.is_explained() => {
                (self.case, self.violation) = (case, violation.clone());
                true
            }
            _ => false,
        }
    }
}

/// The work of one call and its proof.
fn work(request: &Request) -> usize {
    let method = match request.method {
        Method::Sinkhorn => 4,
        Method::Divergence => 10,
        Method::Minibatch if request.scheme == Scheme::Independent => 60,
        _ => 1,
    };
    method + request.problem.cost.len() / 4000
}

/// The costs, or the coordinates if there are points.
fn numbers(problem: &Problem) -> Vec<f64> {
    match &problem.points {
        Some(clouds) => [clouds.x.concat(), clouds.y.concat()].concat(),
        None => problem.cost.clone(),
    }
}

/// Atoms, then coordinates, then the characters that the numbers take.
fn complexity(request: &Request, precision: Precision) -> (usize, usize, usize) {
    let problem = &request.problem;
    let axes = problem.dimension();
    let length = |x: f64| {
        let text = if precision == Precision::F32 { format!("{:e}", x as f32) } else { format!("{x:e}") };
        2 * text.len() + usize::from(x != 0.0) + usize::from(x != 0.0 && x != 1.0)
    };
    let shown = numbers(problem).into_iter().take(NUMBER_LIMIT * NUMBER_LIMIT);
    (problem.n() + problem.m(), axes, shown.chain(problem.weights()).chain([request.epsilon]).map(length).sum())
}

fn steps(problem: &Problem, with_numbers: bool) -> Vec<Step> {
    let (n, m) = (problem.n(), problem.m());
    let mut steps = Vec::new();
    for width in std::iter::successors(Some(n.max(m) / 2), |width| Some(width / 2)).take_while(|&width| width > 0) {
        // In a large problem only the first runs of each width are tried: if they all have to
        // stay, the size itself is the cause.
        for start in (0..n.max(m)).step_by(width).take(if n + m > NUMBER_LIMIT { 2 } else { NUMBER_LIMIT }) {
            let run = || start..start + width;
            steps.extend([Step::Remove(run(), run()), Step::Remove(run(), 0..0), Step::Remove(0..0, run())]);
        }
    }
    if n * m <= NUMBER_LIMIT {
        steps.extend(problem.cells().filter(|cell| cell.0 != cell.1).map(|(i, j, _)| Step::Remove(i..i + 1, j..j + 1)));
    }
    if with_numbers {
        let axes = problem.dimension();
        steps.extend((0..axes).rev().map(Step::DropAxis).chain([Step::DropPoints, Step::UniformWeights]));
        steps.extend([4.0, 8.0, 16.0, 64.0].map(Step::RoundWeights));
        steps.extend([1, 2, 3].map(|digits| Step::Round(None, digits)).into_iter().chain([Step::RoundEpsilon]));
        let count = Some(numbers(problem).len()).filter(|&count| count <= NUMBER_LIMIT).unwrap_or(0);
        steps.extend((0..count).flat_map(|k| [Step::Set(k, 0.0), Step::Set(k, 1.0), Step::Round(Some(k), 1)]));
    }
    steps
}

fn to_digits(x: f64, digits: usize) -> f64 {
    format!("{x:.*e}", digits - 1).parse().unwrap_or(x)
}

/// Equal weights: 1/n, or the smallest whole numbers that balance.
fn make_uniform(problem: &mut Problem, precision: Precision) {
    let (n, m) = (problem.n(), problem.m());
    let weight = |own: usize, other: usize| match precision {
        Precision::Integer if own == other => 1.0,
        Precision::Integer => other as f64,
        _ => precision.round(1.0 / own as f64),
    };
    (problem.a, problem.b) = (vec![weight(n, m); n], vec![weight(m, n); m]);
}

/// Gives the heaviest atom what `side` lacks of the total of `before`.
fn restore_total(side: &mut [f64], before: &[f64], precision: Precision) {
    let missing = before.iter().sum::<f64>() - side.iter().sum::<f64>();
    if let Some(heaviest) = side.iter_mut().max_by(|x, y| x.total_cmp(y)) {
        *heaviest = precision.round(*heaviest + missing);
    }
}

impl Step {
    fn apply(&self, request: &Request, precision: Precision) -> Option<Request> {
        let old = &request.problem;
        let change_number = |place: Option<usize>, change: &dyn Fn(f64) -> f64| {
            let mut places = 0..;
            old.map(precision, |x| if place.is_none() || places.next() == place { change(x) } else { x })
        };
        let mut new = request.clone();
        let problem = &mut new.problem;
        match self {
            Self::Remove(rows, columns) => {
                let keep = |count, gone: &Range<usize>| (0..count).filter(|k| !gone.contains(k)).collect::<Vec<_>>();
                *problem = old.select(&keep(old.n(), rows), &keep(old.m(), columns));
                problem.cost.first()?;
                if [&old.a, &old.b].iter().all(|side| side.iter().all(|weight| *weight == side[0])) {
                    make_uniform(problem, precision);
                } else {
                    restore_total(&mut problem.a, &old.a, precision);
                    restore_total(&mut problem.b, &old.b, precision);
                }
            }
            Self::DropPoints => problem.points = None,
            Self::DropAxis(axis) => {
                let mut clouds = problem.points.take().filter(|clouds| clouds.x[0].len() > 1.max(*axis))?;
                clouds.x.iter_mut().chain(&mut clouds.y).for_each(|point| _ = point.remove(*axis));
                *problem = Problem::between(old.a.clone(), old.b.clone(), clouds, precision);
            }
            Self::UniformWeights => make_uniform(problem, precision),
            Self::RoundWeights(parts) => {
                let (total, unit) = (old.a.iter().sum::<f64>(), precision.pick(1.0 / parts, 1.0 / parts, 1.0));
                for side in [&mut problem.a, &mut problem.b] {
                    side.iter_mut().for_each(|weight| *weight = (*weight / total * parts).round() * unit);
                    restore_total(side, &[parts * unit], precision);
                }
            }
            Self::Round(place, digits) => *problem = change_number(*place, &|x| to_digits(x, *digits)),
            Self::Set(place, value) => *problem = change_number(Some(*place), &|_| *value),
            Self::RoundEpsilon => new.epsilon = precision.round(to_digits(request.epsilon, 1)),
        }
        Some(new)
    }
}
