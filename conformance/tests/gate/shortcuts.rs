//! Solvers that are right except where a shortcut or a safeguard of theirs applies. They return a
//! value alone, unless the fault is in something else.

use std::cell::RefCell;

use ot_conformance::Check::*;
use ot_conformance::{Answer, Method, Metric, Precision, Problem, Request, Scheme, Solver, Status, ours};

use crate::faulty::{Faulty, assert_caught};
use crate::textbook::{changed, distance, edited, exact, map_value, value_only};

/// The value of our own solver, after a change to the matrix problem.
fn after(request: &Request, change: impl FnOnce(&mut Problem)) -> Answer {
    value_only(changed(request, exact, |request| change(&mut request.problem)))
}

/// The same with each cost changed.
fn with_costs(request: &Request, change: impl Fn(f64) -> f64) -> Answer {
    after(request, |problem| problem.cost.iter_mut().for_each(|cost| *cost = change(*cost)))
}

/// The same with each weight changed, and b scaled to the new total of a.
fn with_weights(request: &Request, change: impl Fn(f64) -> f64) -> Answer {
    after(request, |Problem { a, b, .. }| {
        a.iter_mut().chain(b.iter_mut()).for_each(|weight| *weight = change(*weight));
        let ratio = a.iter().sum::<f64>() / b.iter().sum::<f64>();
        b.iter_mut().for_each(|weight| *weight *= ratio);
    })
}

/// Our own answer to any method, points included.
fn ours(request: &Request) -> Answer {
    edited(ours::Std.solve(request), |answer| (answer.lower, answer.upper, answer.exact_lower) = (None, None, None))
}

fn off_if(request: &Request, condition: bool, error: f64) -> Answer {
    map_value(ours(request), |value| if condition { value * (1.0 + error) } else { value })
}

/// NumPy's `allclose`, without its absolute part.
fn all_close(x: &[f64], y: &[f64]) -> bool {
    x.len() == y.len() && x.iter().zip(y).all(|(x, y)| (x - y).abs() <= 1e-5 * y.abs())
}

fn uniform_if_nearly(request: &Request) -> Answer {
    after(request, |Problem { a, b, .. }| {
        let (total, n) = (a.iter().sum::<f64>(), a.len());
        if all_close(a, &vec![total / n as f64; n]) && all_close(b, a) {
            (*a, *b) = (vec![total / n as f64; n], vec![total / n as f64; n]);
        }
    })
}

fn symmetric_if_nearly(request: &Request) -> Answer {
    after(request, |problem| {
        let n = problem.n();
        let mirror = |cell: usize| problem.cost[cell % n * n + cell / n];
        if n == problem.m() && all_close(&problem.cost, &(0..n * n).map(mirror).collect::<Vec<_>>()) {
            problem.cost =
                (0..n * n).map(|cell| if cell / n > cell % n { mirror(cell) } else { problem.cost[cell] }).collect();
        }
    })
}

/// Solves on the cheapest cells of each row and column, and on all only if that is infeasible.
fn among_nearest(request: &Request, count: usize) -> Answer {
    let problem = &request.problem;
    let limit = |mut costs: Vec<f64>| {
        costs.sort_by(f64::total_cmp);
        costs[count.min(costs.len()) - 1]
    };
    let rows: Vec<f64> = problem.cost.chunks(problem.m()).map(|row| limit(row.to_vec())).collect();
    let columns: Vec<f64> =
        (0..problem.m()).map(|j| limit((0..problem.n()).map(|i| problem.at(i, j)).collect())).collect();
    let kept = |i: usize, j: usize| {
        Some(problem.at(i, j)).filter(|&cost| cost <= rows[i].max(columns[j])).unwrap_or(f64::INFINITY)
    };
    let sparse = after(request, |own| *own = Problem::from_fn(own.a.clone(), own.b.clone(), kept));
    if sparse.value.is_some() { sparse } else { value_only(exact(request)) }
}

fn largest(request: &Request, size: fn(f64) -> f64) -> f64 {
    request.problem.cost.iter().filter(|cost| cost.is_finite()).map(|&cost| size(cost)).fold(f64::MIN, f64::max)
}

fn dimension(request: &Request) -> usize {
    request.problem.points.as_ref().map_or(0, |clouds| clouds.x[0].len())
}

fn has_metric(request: &Request, metric: Metric) -> bool {
    request.problem.points.as_ref().is_some_and(|clouds| clouds.metric == metric)
}

/// Keeps its last answer, and gives it again while the weights stay the same.
fn cached(request: &Request) -> Answer {
    thread_local!(static LAST: RefCell<(Vec<f64>, Answer)> = RefCell::default());
    let key = [&request.problem.a[..], &request.problem.b].concat();
    LAST.with_borrow_mut(|last| {
        if last.0 != key {
            *last = (key, value_only(exact(request)));
        }
        last.1.clone()
    })
}

const EXACT: &[Faulty] = &[
    ("takes nearly equal weights for equal ones", Optimality, uniform_if_nearly),
    ("takes a nearly symmetric matrix for a symmetric one", Optimality, symmetric_if_nearly),
    ("takes nearly equal measures for equal ones", Optimality, |r| {
        after(r, |problem| {
            if all_close(&problem.a, &problem.b) {
                problem.b.clone_from(&problem.a)
            }
        })
    }),
    ("puts the weights on a grid of 2⁻⁵⁰", Optimality, |r| {
        let step = r.problem.a.iter().sum::<f64>() * 2_f64.powi(-50);
        with_weights(r, |weight| (weight / step).round() * step)
    }),
    ("gives empty atoms a weight of 1e-20", Optimality, |r| {
        with_weights(r, |weight| if weight == 0.0 { 1e-20 } else { weight })
    }),
    ("flushes costs below 1e-200", Optimality, |r| with_costs(r, |cost| if cost.abs() < 1e-200 { 0.0 } else { cost })),
    ("takes costs above 1e300 for forbidden", AcceptsValid, |r| {
        with_costs(r, |cost| if cost > 1e300 { f64::INFINITY } else { cost })
    }),
    ("a stand-in for infinity that assumes a positive cost", Optimality, |r| {
        let most = largest(r, |cost| cost);
        with_costs(r, |cost| if cost.is_infinite() && most < 0.0 { 1e6 * most } else { cost })
    }),
    ("forgets the shift of negative costs when the total is not 1", Optimality, |r| {
        let least = r.problem.cost.iter().copied().fold(0.0, f64::min);
        let total = r.problem.a.iter().sum::<f64>();
        map_value(exact(r), |value| value + if (total - 1.0).abs() > 1e-3 { least * (1.0 - total) } else { 0.0 })
    }),
    ("rescales huge costs by their largest, not their largest magnitude", Optimality, |r| {
        off_if(r, largest(r, |cost| cost) < -1e6, 1e-3)
    }),
    ("drops empty atoms, but not their forbidden cells", Optimality, |r| {
        let problem = &r.problem;
        let used =
            (0..problem.cost.len()).filter(|cell| problem.a[cell / problem.m()] * problem.b[cell % problem.m()] > 0.0);
        off_if(r, problem.a.contains(&0.0) && used.into_iter().any(|cell| problem.cost[cell].is_infinite()), 1e-3)
    }),
    ("takes -0 for a negative weight", AcceptsValid, |r| {
        if r.problem.a.iter().any(|weight| weight.is_sign_negative()) {
            Answer::new(Status::Rejected)
        } else {
            exact(r)
        }
    }),
    ("compares the totals with an absolute tolerance", RejectsInvalid, |r| {
        let gap = r.problem.a.iter().sum::<f64>() - r.problem.b.iter().sum::<f64>();
        if gap.abs() < 1e-9 { with_weights(r, |weight| weight) } else { exact(r) }
    }),
    ("gives up on every forbidden cell", Convergence, |r| {
        if r.problem.cost.contains(&f64::INFINITY) { Answer::new(Status::NotConverged) } else { exact(r) }
    }),
    ("keeps an answer for equal weights", Optimality, cached),
    ("wrong in a whole number of vectors of 8 coordinates", Optimality, |r| {
        off_if(r, dimension(r) > 0 && dimension(r).is_multiple_of(8), 1e-6)
    }),
    ("wrong past 128 coordinates", Optimality, |r| off_if(r, dimension(r) > 128, 1e-6)),
    ("wrong for Chebyshev's metric in many dimensions", Optimality, |r| {
        off_if(r, has_metric(r, Metric::Chebyshev) && dimension(r) > 4, 1e-6)
    }),
    ("merges points that are within 1e-9", Optimality, |r| {
        let Some(clouds) = &r.problem.points else { return exact(r) };
        let first =
            |i: usize| clouds.x.iter().position(|x| distance(Metric::Chebyshev, x, &clouds.x[i]) < 1e-9).unwrap();
        after(r, |own| *own = Problem::from_fn(own.a.clone(), own.b.clone(), |i, j| r.problem.at(first(i), j)))
    }),
];

const LARGE: &[Faulty] = &[
    ("looks only at the 64 cheapest cells of each row and column", Optimality, |r| among_nearest(r, 64)),
    ("wrong when both sides are whole tiles of 32", Optimality, |r| {
        off_if(r, r.problem.n().is_multiple_of(32) && r.problem.m().is_multiple_of(32), 1e-6)
    }),
    ("wrong at 32 × 32", Optimality, |r| off_if(r, r.problem.n() == 32 && r.problem.m() == 32, 1e-6)),
    ("wrong when the targets just fill an i8", Optimality, |r| off_if(r, r.problem.m() == 127, 1e-6)),
    ("wrong for many points on a line", Optimality, |r| off_if(r, dimension(r) == 1 && r.problem.n() > 64, 1e-6)),
    ("wrong for many points in many dimensions", Optimality, |r| {
        off_if(r, dimension(r) > 4 && r.problem.n() > 64, 1e-6)
    }),
];

const SINKHORN: &[Faulty] = &[
    ("takes 1e9 for infinity", Objective, |r| with_costs(r, |cost| if cost.is_infinite() { 1e9 } else { cost })),
    ("takes nearly equal weights for equal ones", Objective, uniform_if_nearly),
    ("adds 1e-8 to the weights before their logarithm", Objective, |r| with_weights(r, |weight| weight + 1e-8)),
    ("rounds the costs to f32", Objective, |r| {
        with_costs(r, |cost| if cost.abs() < 1e30 && cost.abs() > 1e-30 { f64::from(cost as f32) } else { cost })
    }),
    ("clamps the exponent at -700", Objective, |r| {
        with_costs(r, |cost| if cost.is_finite() { cost.min(700.0 * r.epsilon) } else { cost })
    }),
    ("truncates the kernel at 1e-8 of its largest entry", Objective, |r| {
        let least = r.problem.cost.iter().copied().fold(f64::INFINITY, f64::min);
        let sparse = with_costs(r, |cost| if cost - least > 18.0 * r.epsilon { f64::INFINITY } else { cost });
        if sparse.status == Some(Status::Converged) { sparse } else { ours(r) }
    }),
    ("stops ε-scaling at 1e-4 of the largest cost", Objective, |r| {
        let floor = 1e-4 * largest(r, f64::abs).min(1.0);
        value_only(changed(r, ours, |r| r.epsilon = r.epsilon.max(floor)))
    }),
    ("takes ε above 100 for infinity", TransportCost, |r| {
        let is_ordinary = largest(r, f64::abs) < 10.0;
        let mut answer = changed(r, ours, |r| {
            if is_ordinary && r.epsilon > 100.0 {
                r.epsilon = 1e15
            }
        });
        (answer.value, answer.entries, answer.f, answer.entropy) = (None, None, None, None);
        answer
    }),
    ("KL against a⊗b, whatever the total", Objective, |r| {
        let total = r.problem.a.iter().sum::<f64>();
        map_value(ours(r), |value| value - r.epsilon * total * total.ln())
    }),
    ("adds 1e-12 under the root", Objective, |r| {
        with_costs(r, |cost| if has_metric(r, Metric::Euclidean) && cost > 0.0 { cost.hypot(1e-6) } else { cost })
    }),
    ("an interval that ignores its own early stop", Interval, |r| {
        edited(crate::textbook::sinkhorn(r), |answer| {
            answer.upper = answer.value.filter(|_| answer.status == Some(Status::Converged))
        })
    }),
    ("the objective as a lower bound on exact transport", Interval, |r| {
        edited(ours(r), |answer| answer.exact_lower = answer.value)
    }),
];

const WIDE_SINKHORN: &[Faulty] = &[
    ("wrong for empty atoms in the vector path", Objective, |r| {
        off_if(r, r.problem.n() > 16 && r.problem.a.contains(&0.0), 1e-4)
    }),
    ("wrong for forbidden cells in the vector path", Objective, |r| {
        off_if(r, r.problem.n() > 16 && r.problem.cost.contains(&f64::INFINITY), 1e-4)
    }),
    ("wrong for one whole vector", Objective, |r| off_if(r, r.problem.n() == 16, 1e-4)),
];

fn gradient_times(request: &Request, factor: impl Fn(usize, usize) -> f64) -> Answer {
    edited(ours(request), |answer| {
        for (i, row) in answer.grad_x.iter_mut().flatten().enumerate() {
            row.iter_mut().enumerate().for_each(|(axis, slope)| *slope *= factor(i, axis));
        }
    })
}

const DIVERGENCE: &[Faulty] = &[
    ("off by one part in a million", Divergence, |r| off_if(r, true, 1e-6)),
    ("wrong past 32 coordinates", Divergence, |r| off_if(r, dimension(r) > 32, 1e-3)),
    ("wrong for the cityblock metric", Divergence, |r| off_if(r, has_metric(r, Metric::Cityblock), 1e-4)),
    ("returns 0 for anything below 1e-9", Divergence, |r| {
        map_value(ours(r), |value| if value < 1e-9 { 0.0 } else { value })
    }),
    ("a gradient that is 0.1% long", Gradient, |r| gradient_times(r, |_, _| 1.001)),
    ("a gradient without its last row", Gradient, |r| gradient_times(r, |i, _| f64::from(i < 4))),
    ("a gradient of the Euclidean cost that is halved", Gradient, |r| {
        gradient_times(r, |_, _| if has_metric(r, Metric::Euclidean) { 0.5 } else { 1.0 })
    }),
];

const MINIBATCH: &[Faulty] = &[
    ("divides by one batch too few", MinibatchMean, |r| {
        off_if(r, r.scheme == Scheme::Independent, 1.0 / r.batches as f64)
    }),
    ("partitions that ignore the weights", MinibatchMean, |r| {
        let (n, m) = (r.problem.n(), r.problem.m());
        after(r, |problem| {
            if r.scheme == Scheme::Partition {
                (problem.a, problem.b) = (vec![1.0 / n as f64; n], vec![1.0 / m as f64; m])
            }
        })
    }),
    ("partitions that weigh a short last batch as a whole one", MinibatchMean, |r| {
        off_if(r, r.scheme == Scheme::Partition && !r.problem.n().is_multiple_of(r.batch_size), 1e-3)
    }),
    ("draws empty atoms too", MinibatchSingle, |r| {
        with_weights(r, |weight| if weight == 0.0 && r.scheme == Scheme::Independent { 0.25 } else { weight })
    }),
];

#[test]
fn shortcuts_in_exact_transport_are_caught() {
    assert_caught(Method::Exact, Precision::F64, 12, EXACT);
}

#[test]
fn shortcuts_for_large_problems_are_caught() {
    assert_caught(Method::Exact, Precision::F64, 200, LARGE);
}

#[test]
fn shortcuts_in_sinkhorn_are_caught() {
    assert_caught(Method::Sinkhorn, Precision::F64, 9, SINKHORN);
    assert_caught(Method::Sinkhorn, Precision::F64, 18, WIDE_SINKHORN);
}

#[test]
fn shortcuts_in_the_divergence_are_caught() {
    assert_caught(Method::Divergence, Precision::F64, 6, DIVERGENCE);
}

#[test]
fn shortcuts_in_minibatches_are_caught() {
    assert_caught(Method::Minibatch, Precision::F64, 6, MINIBATCH);
}
