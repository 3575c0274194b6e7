//! Turns a family's problem into a case of one method, by choosing that method's parameters.

use super::closed;
use super::draw::{Draw, Shape, Weights};
use super::families::{Build, Family};
use crate::{Case, Method, Precision, Problem, Request, Scheme};

/// Independent batches in a case: enough to show a bias of 0.15 standard deviations of one batch.
const BATCHES: usize = 2000;
/// A cost this many times the typical one is taken to be avoided.
const AVOIDED: f64 = 1e3;
/// The marginal error that can be reached, in roundings of an exponent. The textbook iteration
/// reaches about 2.
const REACHABLE: f64 = 32.0;

/// What is unusual about the parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Twist {
    None,
    SmallEpsilon,
    LargeEpsilon,
    /// Too few iterations to converge.
    Starved,
    LooseTolerance,
    /// A small problem whose atoms are repeated up to the size asked for.
    Repeated,
    /// Independent batches of this size, from so few distinct atoms that they can be enumerated.
    Independent(usize),
}

impl Twist {
    /// The bug class and its reason, where the twist and not the family is the point.
    pub(super) fn purpose(self) -> Option<(&'static str, &'static str)> {
        Some(match self {
            Self::None => return None,
            Self::SmallEpsilon => {
                ("small-epsilon", "The kernel underflows, or a slow iteration is taken for a finished one.")
            }
            Self::LargeEpsilon => ("large-epsilon", "The plan does not tend to a⊗b/M, or ε multiplies the rounding."),
            Self::Starved => ("starved", "A run that hits its iteration limit is reported as converged."),
            Self::LooseTolerance => ("loose-tolerance", "The interval of an early stop misses the true value."),
            Self::Repeated => ("tiles", "The atoms past a tile or a vector's width are dropped."),
            Self::Independent(_) => ("independent", "Batches ignore the weights, or are drawn without replacement."),
        })
    }
}

pub(super) fn case(id: String, method: Method, family: &Family, twist: Twist, draw: &mut Draw) -> Case {
    // Libraries differ on whether a batch weighs 1 or M, so minibatch cases have a total of 1.
    if method == Method::Minibatch && draw.style == Weights::Counts {
        draw.style = Weights::Decimal;
    }
    let asked = Shape(draw.n, draw.m, draw.style);
    match twist {
        Twist::Repeated => draw.reshape(Shape(4, 5, Weights::Dyadic)),
        Twist::Independent(size) => {
            let atoms = if size <= 3 { 3 } else { 2 };
            draw.reshape(Shape(atoms, atoms, draw.style));
        }
        _ => {}
    }
    let (mut problem, known) = match family.build {
        Build::Drawn(build) => (build(draw), None),
        Build::Known(build, form) => {
            let (problem, value) = build(draw);
            (problem, Some((value, form)))
        }
    };
    if matches!(twist, Twist::Repeated | Twist::Independent(_)) && asked.0 > problem.n() {
        draw.reshape(asked);
        problem = draw.repeated(&problem);
    }

    let mut request = Request::new(id, method, problem);
    if request.is_entropic() {
        regularize(&mut request, twist, known.is_some(), draw);
    } else if method == Method::Minibatch {
        request.seed = draw.below(1 << 31) as u64;
        (request.scheme, request.batch_size, request.batches) = match twist {
            Twist::Independent(size) => (Scheme::Independent, size, BATCHES),
            _ => (Scheme::Partition, 1 + draw.below(request.problem.n().min(request.problem.m())), 1 + draw.below(12)),
        };
    }
    let mut case = Case::new(request, draw.precision);
    let (bug_class, why) = twist.purpose().unwrap_or((family.name, family.why));
    (case.bug_class, case.why) = (bug_class, why.into());
    if let Some((value, form)) = known {
        (case.closed_form, case.origin) = (Some(value), form);
    }
    case
}

/// The median of how far the costs are above the least, and the largest cost that is not avoided.
fn scales(problem: &Problem) -> (f64, f64) {
    let used = problem.cells().filter(|&(i, j, cost)| cost.is_finite() && problem.a[i] > 0.0 && problem.b[j] > 0.0);
    let mut costs: Vec<f64> = used.map(|cell| cell.2).collect();
    costs.sort_by(f64::total_cmp);
    let least = costs.first().copied().unwrap_or(0.0);
    let above = &costs[costs.partition_point(|&cost| cost == least)..];
    let fallback = if least == 0.0 { 1.0 } else { least.abs() };
    let typical = above.get(above.len().saturating_sub(1) / 2).map_or(fallback, |median| median - least);
    let met = costs.iter().filter(|&&cost| cost - least <= AVOIDED * typical);
    (typical, met.map(|cost| cost.abs()).fold(0.0, f64::max))
}

/// A marginal error that the precision can reach, and 1e-9 at the least.
pub(super) fn reachable_tolerance(request: &Request, precision: Precision) -> f64 {
    let problem = &request.problem;
    let roundings = scales(problem).1 / request.epsilon + 16.0 + (problem.n() + problem.m()) as f64 / 8.0;
    let floor = REACHABLE * precision.roundoff() * roundings;
    let steps = [1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 5e-5, 1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3];
    precision.round(steps.into_iter().find(|&step| step >= floor).unwrap_or(f64::INFINITY))
}

fn regularize(request: &mut Request, twist: Twist, is_closed_form: bool, draw: &mut Draw) {
    let ratios: &[f64] = match twist {
        Twist::SmallEpsilon => &[3e-2, 1e-2, 3e-3, 1e-3, 1e-4, 1e-6],
        Twist::LargeEpsilon => &[10.0, 1e2, 1e4, 1e8, 1e12],
        Twist::Starved => &[0.1, 0.03],
        Twist::Repeated => &[1.0, 0.5],
        _ => &[2.0, 1.0, 0.5, 0.3, 0.2, 0.1],
    };
    let drawn = draw.pick(ratios) * scales(&request.problem).0;
    request.epsilon = if is_closed_form { closed::EPSILON } else { draw.precision.round(drawn) };
    while reachable_tolerance(request, draw.precision).is_infinite() {
        request.epsilon *= 2.0;
    }
    request.tolerance = reachable_tolerance(request, draw.precision);
    match twist {
        Twist::Starved => request.max_iterations = draw.pick(&[1, 2, 3, 10]),
        Twist::LooseTolerance => request.tolerance = request.tolerance.max(draw.power((-14, -6), (-9, -6), (0, 0))),
        _ => {}
    }
}
