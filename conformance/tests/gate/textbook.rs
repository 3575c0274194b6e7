//! Plain solvers, written from the textbook. The faulty solvers are edits of them.

use ot_conformance::{Answer, Metric, Precision, Problem, Request, Scheme, Solver, Status, ours};
use rand::distr::{Distribution, weighted::WeightedIndex};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

pub fn rounded(x: f64, precision: Precision) -> f64 {
    if precision == Precision::F32 { f64::from(x as f32) } else { x }
}

/// An exact answer with a value, a plan and potentials, and no certificate.
pub fn exact(request: &Request) -> Answer {
    let mut request = request.clone();
    request.problem.points = None;
    let mut answer = ours::Std.solve(&request);
    (answer.lower, answer.upper) = (None, None);
    answer
}

/// The answer to the request after a change to it.
pub fn changed(request: &Request, solve: impl Fn(&Request) -> Answer, change: impl FnOnce(&mut Request)) -> Answer {
    let mut request = request.clone();
    change(&mut request);
    solve(&request)
}

pub fn edited(mut answer: Answer, edit: impl FnOnce(&mut Answer)) -> Answer {
    if answer.status != Some(Status::Rejected) {
        edit(&mut answer);
    }
    answer
}

pub fn value_only(answer: Answer) -> Answer {
    let mut bare = Answer::default();
    (bare.status, bare.value) = (answer.status, answer.value);
    bare
}

pub fn map_value(answer: Answer, change: impl FnOnce(f64) -> f64) -> Answer {
    edited(value_only(answer), |answer| answer.value = answer.value.map(change))
}

/// Log-domain Sinkhorn from zero, with every operation rounded to the precision. It returns the
/// last iterate, unrepaired.
pub fn sinkhorn_in(request: &Request, precision: Precision) -> Answer {
    let r = |x: f64| rounded(x, precision);
    let (problem, epsilon) = (&request.problem, request.epsilon);
    let (a, b, n, m) = (&problem.a, &problem.b, problem.n(), problem.m());
    let total: f64 = a.iter().sum();
    let soft_min = |weights: &[f64], gain: &dyn Fn(usize) -> f64| {
        let terms = weights.iter().enumerate().filter(|term| *term.1 > 0.0);
        let logs: Vec<f64> = terms.map(|(k, weight)| r(r(gain(k)) / epsilon + r((weight / total).ln()))).collect();
        let most = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let sum = logs.iter().fold(0.0, |sum, log| r(sum + r(r(log - most).exp())));
        if most.is_finite() { r(-epsilon * r(most + r(sum.ln()))) } else { 0.0 }
    };
    let (mut f, mut g, mut plan, mut error) = (vec![0.0; n], vec![0.0; m], Vec::new(), f64::INFINITY);
    for _ in 0..request.max_iterations {
        f = (0..n).map(|i| soft_min(b, &|j| g[j] - problem.at(i, j))).collect();
        g = (0..m).map(|j| soft_min(a, &|i| f[i] - problem.at(i, j))).collect();
        let mass = |i: usize, j: usize| match a[i] * b[j] / total {
            0.0 => 0.0,
            product => r(r(product) * r(r(r(r(f[i] + g[j]) - problem.at(i, j)) / epsilon).exp())),
        };
        plan = (0..n).map(|i| (0..m).map(|j| mass(i, j)).collect::<Vec<_>>()).collect();
        error = plan
            .iter()
            .zip(a)
            .map(|(row, weight)| (row.iter().fold(0.0, |sum, mass| r(sum + mass)) - weight).abs())
            .sum();
        if error <= request.tolerance * total {
            break;
        }
    }
    let held = (0..n * m).map(|cell| (plan[cell / m][cell % m], problem.cost[cell])).filter(|cell| cell.0 > 0.0);
    let sum = |terms: &mut dyn Iterator<Item = f64>| Some(terms.fold(0.0, |sum, term| r(sum + r(term))));
    let mut answer =
        Answer::new(if error <= request.tolerance * total { Status::Converged } else { Status::NotConverged });
    answer.value = sum(&mut a.iter().zip(&f).chain(b.iter().zip(&g)).map(|(weight, potential)| weight * potential));
    answer.transport_cost = sum(&mut held.clone().map(|(mass, cost)| mass * cost));
    answer.entropy = sum(&mut held.map(|(mass, _)| -mass * mass.ln()));
    (answer.marginal_error, answer.plan, answer.f, answer.g) = (Some(error / total), Some(plan), Some(f), Some(g));
    answer
}

pub fn sinkhorn(request: &Request) -> Answer {
    sinkhorn_in(request, Precision::F64)
}

pub fn distance(metric: Metric, x: &[f64], y: &[f64]) -> f64 {
    let gaps = x.iter().zip(y).map(|(x, y)| (x - y).abs());
    match metric {
        Metric::SqEuclidean => gaps.map(|gap| gap * gap).sum(),
        Metric::Euclidean => gaps.map(|gap| gap * gap).sum::<f64>().sqrt(),
        Metric::Cityblock => gaps.sum(),
        _ => gaps.fold(0.0, f64::max),
    }
}

/// The answers for μ against ν, μ against μ, and ν against ν.
pub fn three_terms(request: &Request, precision: Precision) -> [Answer; 3] {
    let (Problem { a, b, .. }, clouds) = (&request.problem, request.problem.points.as_ref().unwrap());
    let (source, target) = ((a, &clouds.x), (b, &clouds.y));
    [(source, target), (source, source), (target, target)].map(|((a, x), (b, y))| {
        let cost = |i: usize, j: usize| rounded(distance(clouds.metric, &x[i], &y[j]), precision);
        changed(
            request,
            |term| sinkhorn_in(term, precision),
            |term| term.problem = Problem::from_fn(a.clone(), b.clone(), cost),
        )
    })
}

/// A divergence made of the three terms' figures with these coefficients.
pub fn combined(terms: &[Answer; 3], figure: fn(&Answer) -> Option<f64>, coefficients: [f64; 3]) -> Answer {
    let converged = terms.iter().all(|term| term.status == Some(Status::Converged));
    let mut answer = Answer::new(if converged { Status::Converged } else { Status::NotConverged });
    answer.value = terms.iter().zip(coefficients).map(|(term, coefficient)| Some(coefficient * figure(term)?)).sum();
    answer
}

/// The divergence, and for the squared distance its gradient, with `own` times the self term's part.
pub fn divergence_with(request: &Request, precision: Precision, own: f64) -> Answer {
    let terms = three_terms(request, precision);
    let mut answer = combined(&terms, |term| term.value, [1.0, -0.5, -0.5]);
    let clouds = request.problem.points.as_ref().unwrap();
    let pull = |term: &Answer, others: &[Vec<f64>], i: usize, axis: usize| -> f64 {
        term.plan.as_ref().unwrap()[i]
            .iter()
            .zip(others)
            .map(|(mass, y)| 2.0 * mass * (clouds.x[i][axis] - y[axis]))
            .sum()
    };
    let slope = |i, axis| pull(&terms[0], &clouds.y, i, axis) - own * pull(&terms[1], &clouds.x, i, axis);
    let rows = clouds.x.iter().enumerate().map(|(i, x)| (0..x.len()).map(|axis| slope(i, axis)).collect());
    answer.grad_x = (clouds.metric == Metric::SqEuclidean).then(|| rows.collect());
    answer
}

pub fn divergence(request: &Request) -> Answer {
    divergence_with(request, Precision::F64, 1.0)
}

/// Independent batches, each solved exactly. With `shared`, both sides take the same draws.
pub fn minibatch_with(request: &Request, shared: bool) -> Answer {
    if request.scheme != Scheme::Independent {
        return Answer::new(Status::Unsupported);
    }
    let (problem, size) = (&request.problem, request.batch_size);
    let mut rng = ChaCha8Rng::seed_from_u64(request.seed);
    let mut solved = std::collections::HashMap::new();
    let mut batch = || {
        let [mut rows, mut columns] = [&problem.a, &problem.b]
            .map(|side| WeightedIndex::new(side).unwrap().sample_iter(&mut rng).take(size).collect::<Vec<usize>>());
        if shared && problem.a == problem.b {
            columns.clone_from(&rows);
        }
        rows.sort_unstable();
        columns.sort_unstable();
        *solved.entry((rows, columns)).or_insert_with_key(|(rows, columns)| {
            let cost = ot_nostd::FnCost::new(size, size, |i, j| problem.at(rows[i], columns[j]));
            ot_nostd::solve::<f64, 32>(ot_nostd::Weights::Uniform, ot_nostd::Weights::Uniform, cost)
                .unwrap()
                .report
                .value
        })
    };
    let (costs, count) = ((0..request.batches).map(|_| batch()).collect::<Vec<f64>>(), request.batches as f64);
    let mean = costs.iter().sum::<f64>() / count;
    let variance = costs.iter().map(|cost| (cost - mean).powi(2)).sum::<f64>() / (count - 1.0);
    let mut answer = Answer::new(Status::Feasible);
    (answer.value, answer.standard_error) = (Some(mean), Some((variance / count).sqrt()));
    answer
}

pub fn minibatch(request: &Request) -> Answer {
    minibatch_with(request, false)
}
