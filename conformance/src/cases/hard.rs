//! Small problems on which other libraries are known to fail, and invalid input.

use ot_std::format::{ProblemFile, from_json};

use super::draw::{Draw, Shape, Weights, two_to};
use super::families::named;
use super::recipe::{self, Twist, reachable_tolerance};
use crate::{Case, Method, Precision, Problem, Request};

const HARD_CASES: &str = include_str!("hard-cases.json");

/// The hard cases of a method. In `f32` they are rounded, and their recorded answers no longer apply.
pub(super) fn hard(method: Method, precision: Precision) -> Vec<Case> {
    if precision == Precision::Integer {
        return Vec::new();
    }
    let files: Vec<ProblemFile> = from_json(HARD_CASES).expect("the file is part of the crate");
    let convert = |file: ProblemFile| {
        let text = |key: &str| file.extra[key].as_str().unwrap_or_default().to_owned();
        let (name, why, recorded) = (text("name"), text("why"), file.extra["expect"]["value"].as_f64());
        let mut request = Request::from_file(file, precision).ok().filter(|request| request.method == method)?;
        request.id = format!("{method}/{precision}/hard/{name}");
        let Problem { a, b, cost, .. } = &mut request.problem;
        a.iter_mut().chain(b).chain(cost).chain([&mut request.epsilon]).for_each(|x| *x = precision.round(*x));
        if request.is_entropic() {
            request.tolerance = Some(reachable_tolerance(&request, precision)).filter(|step| step.is_finite())?;
        }
        let mut case = Case::new(request, precision);
        (case.bug_class, case.why) = ("hard", why);
        if recorded.is_none() {
            case.origin = BY_DEFINITION;
        } else if precision == Precision::F64 {
            (case.closed_form, case.origin) = (recorded, "recorded with the case, from an independent solver");
        }
        Some(case)
    };
    files.into_iter().filter_map(convert).collect()
}

const BY_DEFINITION: &str = "the definition of valid input";

/// A fault, whether whole numbers can have it, and how to cause it. Returns whether it applies.
type Fault = (&'static str, bool, fn(&mut Request) -> bool);

fn set(place: &mut f64, value: f64) -> bool {
    *place = value;
    true
}

/// Makes a weight negative, and keeps the total.
fn hide_negative(side: &mut [f64]) -> bool {
    side[0] += 2.0 * side[2];
    side[2] = -side[2];
    true
}

/// Whether the method reads every cost, and has to find a coupling among the allowed ones.
fn reads_matrix(request: &Request) -> bool {
    matches!(request.method, Method::Exact | Method::Sinkhorn) && request.problem.points.is_none()
}

const FAULTS: [Fault; 17] = [
    ("negative-source", true, |request| hide_negative(&mut request.problem.a)),
    ("negative-target", true, |request| hide_negative(&mut request.problem.b)),
    ("nan-source", false, |request| set(&mut request.problem.a[1], f64::NAN)),
    ("nan-target", false, |request| set(&mut request.problem.b[3], f64::NAN)),
    ("infinite-weights", false, |request| {
        set(&mut request.problem.a[0], f64::INFINITY) && set(&mut request.problem.b[0], f64::INFINITY)
    }),
    ("zero-mass", true, |request| {
        request.problem.a.iter_mut().chain(&mut request.problem.b).all(|weight| set(weight, 0.0))
    }),
    ("more-supply", true, |request| request.problem.a.iter_mut().all(|weight| set(weight, 2.0 * *weight))),
    ("more-demand", true, |request| {
        request.problem.b[0] += 1.0;
        true
    }),
    ("totals-off-by-1e-4", false, |request| {
        request.problem.b[0] += 1.0 / 8192.0;
        true
    }),
    ("tiny-unequal-totals", false, |request| {
        let Problem { a, b, .. } = &mut request.problem;
        a.iter_mut().all(|weight| set(weight, *weight * two_to(-40)))
            && b.iter_mut().all(|weight| set(weight, *weight * two_to(-41)))
    }),
    ("empty", true, |request| {
        request.problem = request.problem.select(&[], &[]);
        true
    }),
    ("nan-cost", false, |request| reads_matrix(request) && set(&mut request.problem.cost[11], f64::NAN)),
    ("minus-infinity", false, |request| reads_matrix(request) && set(&mut request.problem.cost[5], f64::NEG_INFINITY)),
    ("nan-point", false, |request| {
        let Some(clouds) = &mut request.problem.points else { return false };
        clouds.x[0][0] = f64::NAN;
        request.problem.cost[..4].fill(f64::NAN);
        request.method != Method::Minibatch
    }),
    ("forbidden-row", true, |request| {
        request.problem.cost[..4].fill(f64::INFINITY);
        reads_matrix(request)
    }),
    ("forbidden-block", true, |request| {
        // Every row and column has an allowed cell, but two rows share one column.
        request.problem.a = [3.0, 3.0, 2.0].map(|part| part / 8.0 * request.problem.b.iter().sum::<f64>()).into();
        request.problem.b = vec![request.problem.a.iter().sum::<f64>() / 4.0; 4];
        [1, 2, 3, 5, 6, 7].into_iter().for_each(|cell| request.problem.cost[cell] = f64::INFINITY);
        reads_matrix(request)
    }),
    ("negative-epsilon", false, |request| request.is_entropic() && set(&mut request.epsilon, -1.0)),
];

/// A valid 3 × 4 problem with each fault in turn, as a matrix and as points.
pub(super) fn invalid(method: Method, precision: Precision) -> Vec<Case> {
    let mut cases = Vec::new();
    for family in ["plain", "points"].into_iter().skip(usize::from(method == Method::Divergence)) {
        for (name, _, cause) in FAULTS.into_iter().filter(|fault| fault.1 || precision != Precision::Integer) {
            let id = format!("{method}/{precision}/invalid/{name}-{family}");
            let mut draw = Draw::new(&id, precision, Shape(3, 4, Weights::Dyadic));
            let mut request = recipe::case(id, method, named(family), Twist::None, &mut draw).request().clone();
            if cause(&mut request) {
                let mut case = Case::new(request, precision);
                (case.bug_class, case.origin) = ("invalid", BY_DEFINITION);
                case.why = "Invalid input gets an answer, or a crash, in place of a refusal.".into();
                cases.push(case);
            }
        }
    }
    cases
}
