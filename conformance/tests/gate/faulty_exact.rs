//! Exact solvers with one fault each. Most return only a value, which is the hardest to catch.

use ot_conformance::Check::*;
use ot_conformance::{Answer, Method, Metric, Precision, Problem, Request, Status};

use crate::faulty::{Faulty, assert_caught};
use crate::textbook::{changed, distance, edited, exact, map_value, value_only};

pub const ALL: &[&[Faulty]] = &[VALUES, PLANS, RELATIONS, LARGE, SINGLE, INTEGER, NORTH_WEST];

/// The true cost of the plan that is optimal for other costs.
fn misled(request: &Request, change: impl Fn(f64) -> f64) -> Answer {
    let answer =
        changed(request, exact, |request| request.problem.cost.iter_mut().for_each(|cost| *cost = change(*cost)));
    let cost = |&(i, j, mass): &(usize, usize, f64)| mass * request.problem.at(i, j);
    edited(answer, |answer| (answer.value, answer.f) = (Some(answer.entries.iter().flatten().map(cost).sum()), None))
}

fn to_grid(cost: f64, step: f64) -> f64 {
    if (cost / step).abs() < 1e15 { (cost / step).round() * step } else { cost }
}

fn largest(request: &Request) -> f64 {
    request
        .problem
        .cost
        .iter()
        .filter(|cost| cost.is_finite())
        .fold(f64::MIN_POSITIVE, |most, cost| cost.abs().max(most))
}

/// The cost of the flows above a threshold, relative to the total.
fn dropping(request: &Request, threshold: f64) -> Answer {
    let (answer, total) = (exact(request), request.problem.a.iter().sum::<f64>());
    let kept = answer.entries.iter().flatten().filter(|entry| entry.2 >= threshold * total);
    let value = kept.map(|&(i, j, mass)| mass * request.problem.at(i, j)).sum();
    map_value(answer, |_| value)
}

fn with_distance(request: &Request, cost: fn(Metric, &[f64], &[f64]) -> f64) -> Answer {
    let Problem { a, b, points: Some(clouds), .. } = &request.problem else { return exact(request) };
    let problem = Problem::from_fn(a.clone(), b.clone(), |i, j| cost(clouds.metric, &clouds.x[i], &clouds.y[j]));
    value_only(changed(request, exact, |request| request.problem = problem))
}

fn corner(request: &Request) -> Answer {
    changed(request, exact, |request| request.method = Method::NorthWest)
}

/// The value, a little off where the problem meets a condition.
fn off_if(request: &Request, condition: bool) -> Answer {
    map_value(exact(request), |value| if condition { value * (1.0 + 1e-9) } else { value })
}

const VALUES: &[Faulty] = &[
    ("off by one part in 1e10", Optimality, |r| map_value(exact(r), |value| value * (1.0 + 1e-10))),
    ("low by one part in 1e10", NotBelowOptimum, |r| map_value(exact(r), |value| value - 1e-10 * value.abs())),
    ("an absolute pivot tolerance of 1e-14", Optimality, |r| value_only(misled(r, |cost| to_grid(cost, 1e-14)))),
    ("a pivot tolerance of 1e-15 of the largest cost", Optimality, |r| {
        let step = 1e-15 * largest(r);
        value_only(misled(r, |cost| to_grid(cost, step)))
    }),
    ("compares costs to 32 bits", Optimality, |r| {
        value_only(misled(r, |cost| f64::from_bits(cost.to_bits() & !0xf_ffff)))
    }),
    ("drops flows below 1e-15 of the total", Optimality, |r| dropping(r, 1e-15)),
    ("takes 1e30 for infinity", Optimality, |r| {
        value_only(changed(r, exact, |r| r.problem.cost.iter_mut().filter(|c| c.is_infinite()).for_each(|c| *c = 1e30)))
    }),
    ("takes twice the largest cost for infinity", ForbiddenMass, |r| {
        let stand_in = 2.0 * largest(r);
        changed(r, exact, |r| r.problem.cost.iter_mut().for_each(|cost| *cost = cost.min(stand_in)))
    }),
    ("clamps the value at zero", Optimality, |r| map_value(exact(r), |value| value.max(0.0))),
    ("forgets the total mass", Optimality, |r| map_value(exact(r), |value| value / r.problem.a.iter().sum::<f64>())),
    ("expands the squared distance", Optimality, |r| {
        with_distance(r, |metric, x, y| match metric {
            Metric::SqEuclidean => x.iter().zip(y).map(|(x, y)| x * x + y * y - 2.0 * x * y).sum(),
            _ => distance(metric, x, y),
        })
    }),
    ("drops the coordinates past 16", Optimality, |r| {
        with_distance(r, |metric, x, y| distance(metric, &x[..x.len().min(16)], y))
    }),
    ("adds 1e-20 under the root", Optimality, |r| {
        with_distance(r, |metric, x, y| match metric {
            Metric::Euclidean => (distance(Metric::SqEuclidean, x, y) + 1e-20).sqrt(),
            _ => distance(metric, x, y),
        })
    }),
    ("stops at the corner if its first two costs tie", Optimality, |r| {
        let ties = r.problem.cost.len() > 4 && r.problem.cost[0] == r.problem.cost[1];
        edited(value_only(if ties { corner(r) } else { exact(r) }), |answer| answer.status = Some(Status::Optimal))
    }),
    ("multiplies 0 by infinity", Finite, |r| {
        map_value(exact(r), |value| value + r.problem.cost.iter().map(|cost| 0.0 * cost).sum::<f64>())
    }),
    ("always gives up", Convergence, |_| Answer::new(Status::NotConverged)),
    ("never claims more than a coupling", Convergence, corner),
    ("always rejects", AcceptsValid, |_| Answer::new(Status::Rejected)),
    ("compares the totals with ==", AcceptsValid, |r| {
        let equal = r.problem.a.iter().sum::<f64>() == r.problem.b.iter().sum::<f64>();
        if equal { exact(r) } else { Answer::new(Status::Rejected) }
    }),
    ("takes NaN for a forbidden cell", RejectsInvalid, |r| {
        changed(r, exact, |r| r.problem.cost.iter_mut().for_each(|cost| *cost = cost.min(f64::INFINITY)))
    }),
    ("panics on a weight of zero", Crash, |r| {
        assert!(!r.problem.a.contains(&0.0));
        exact(r)
    }),
    ("gives no figure", Protocol, |_| Answer::new(Status::Optimal)),
];

fn entries(answer: &mut Answer) -> &mut Vec<(usize, usize, f64)> {
    answer.entries.as_mut().unwrap()
}

/// Moves mass around the cycle through the first two rows and columns.
fn around(answer: &mut Answer, mass: f64) {
    if answer.f.as_ref().unwrap().len() > 1 && answer.g.as_ref().unwrap().len() > 1 {
        entries(answer).extend([(0, 0, mass), (0, 1, -mass), (1, 1, mass), (1, 0, -mass)]);
    }
}

const PLANS: &[Faulty] = &[
    ("a marginal off by 1e-10", Marginals, |r| edited(exact(r), |answer| entries(answer)[0].2 *= 1.0 + 1e-10)),
    ("a mass of -1e-13", NonNegative, |r| edited(exact(r), |answer| around(answer, 1e-13))),
    ("counts entries from 1", Protocol, |r| {
        edited(exact(r), |answer| entries(answer).iter_mut().for_each(|entry| entry.0 += 1))
    }),
    ("the right value with the corner's plan", PlanCost, |r| {
        edited(exact(r), |answer| answer.entries = corner(r).entries)
    }),
    ("a mixture of two optima", Vertex, crate::correct::mixture),
    ("no potentials for empty atoms", DualFeasibility, |r| {
        edited(exact(r), |answer| {
            answer.f.iter_mut().flatten().zip(&r.problem.a).filter(|f| *f.1 == 0.0).for_each(|f| *f.0 = 1.0)
        })
    }),
    ("potentials that are feasible and slack", ComplementarySlackness, |r| {
        edited(exact(r), |answer| answer.g.as_mut().unwrap()[0] -= 1e-8)
    }),
    ("a lower bound just above the optimum", Interval, |r| {
        edited(exact(r), |answer| answer.lower = answer.value.map(|value| value * (1.0 + 1e-10)))
    }),
    ("a fraction from the rounded value", Fraction, |r| {
        edited(exact(r), |answer| {
            answer.value_exact = answer.value.map(|value| format!("{:.0}/{}", value * 2_f64.powi(60), 1_u64 << 60))
        })
    }),
];

const RELATIONS: &[Faulty] = &[
    ("depends on the order", Permutation, |r| off_if(r, r.problem.cost[0] > r.problem.cost[r.problem.cost.len() - 1])),
    ("wrong when there are more rows", Symmetry, |r| off_if(r, r.problem.n() > r.problem.m())),
    ("adds 1e-9", CostScaling, |r| map_value(exact(r), |value| value + 1e-9)),
    ("wrong when the total is above 1", MassScaling, |r| off_if(r, r.problem.a.iter().sum::<f64>() > 1.5)),
    ("wrong when a cost is above 2", CostShift, |r| off_if(r, largest(r) > 2.0)),
    ("wrong for an odd number of rows", SplitAtom, |r| off_if(r, r.problem.n() % 2 == 1)),
    ("wrong when the first atom is empty", EmptyBin, |r| off_if(r, r.problem.a[0] == 0.0)),
    ("squares the value", Triangle, |r| map_value(exact(r), |value| value * value)),
];

const LARGE: &[Faulty] = &[
    ("does not price the rows past 256", Optimality, |r| {
        let tail = (256 * r.problem.m()).min(r.problem.cost.len());
        value_only(changed(r, exact, |r| r.problem.cost[tail..].fill(1.0)))
    }),
    ("wrong past 1,024 targets, for points only", Optimality, |r| {
        off_if(r, r.problem.m() > 1024 && r.problem.points.is_some())
    }),
];

const SINGLE: &[Faulty] = &[
    ("off by one part in 30,000", Optimality, |r| map_value(exact(r), |value| value * (1.0 + 3e-5))),
    ("drops flows below f32's epsilon", Optimality, |r| dropping(r, f64::from(f32::EPSILON))),
    ("an absolute pivot tolerance of 1e-7", Optimality, |r| value_only(misled(r, |cost| to_grid(cost, 1e-7)))),
];

const INTEGER: &[Faulty] = &[
    ("sums in an i32 that wraps", Optimality, |r| map_value(exact(r), |value| f64::from(value as i64 as i32))),
    ("compares costs as f32", Optimality, |r| value_only(misled(r, |cost| f64::from(cost as f32)))),
];

const NORTH_WEST: &[Faulty] = &[
    ("returns the optimum", NorthWestRule, |r| changed(r, exact, |r| r.method = Method::Exact)),
    ("calls the corner optimal", Optimality, |r| edited(exact(r), |answer| answer.status = Some(Status::Optimal))),
];

#[test]
fn faults_in_values_are_caught() {
    assert_caught(Method::Exact, Precision::F64, 12, VALUES);
}

#[test]
fn faults_in_plans_and_certificates_are_caught() {
    assert_caught(Method::Exact, Precision::F64, 8, PLANS);
}

#[test]
fn broken_relations_are_caught() {
    assert_caught(Method::Exact, Precision::F64, 5, RELATIONS);
}

#[test]
fn faults_at_large_sizes_are_caught() {
    assert_caught(Method::Exact, Precision::F64, usize::MAX, LARGE);
}

#[test]
fn faults_in_other_precisions_and_the_corner_rule_are_caught() {
    assert_caught(Method::Exact, Precision::F32, 12, SINGLE);
    assert_caught(Method::Exact, Precision::Integer, 12, INTEGER);
    assert_caught(Method::NorthWest, Precision::F64, 8, NORTH_WEST);
}
