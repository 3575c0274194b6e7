//! The divergence against big floats, and its gradient against finite differences.

use ot_std::Weights::Uniform;
use ot_std::regularized::{self, Options};
use ot_std::{Cost, ErrorKind, Metric, Points, Problem, Status};

use crate::cases::{Case, cloud, seeds, weights};
use crate::reference::Reference;

const METRICS: [Metric; 4] = [Metric::SqEuclidean, Metric::Euclidean, Metric::Cityblock, Metric::Chebyshev];

#[test]
fn the_interval_holds_the_big_float_value_at_every_stop_in_both_crates() {
    for seed in seeds(16) {
        let (metric, epsilon) = (METRICS[seed as usize % 4], [1e-3, 0.1, 3.0, 1e9][seed as usize / 4 % 4]);
        let (x, y) = (cloud(seed, 4, 2, 1.0, 0.0), cloud(seed + 99, 3, 2, 1.0, 0.5));
        let (a, b) = ([3.0, 0.0, 2.0, 5.0], [1.0, 7.0, 2.0]);
        let term = |a: &[f64], b: &[f64], x: &Points<'_>, y: &Points<'_>| {
            let cost = x.iter().flat_map(|x| y.iter().map(move |y| metric.between(x, y).unwrap())).collect();
            let case = Case { a: a.to_vec(), b: b.to_vec(), cost, epsilon, scale: 1.0, is_barred: false };
            Reference::new(&case, &regularized::sinkhorn(&case.problem(), epsilon, &Options::default()).unwrap().g)
                .value
        };
        let real = term(&a, &b, &x, &y) - 0.5 * (term(&a, &a, &x, &x) + term(&b, &b, &y, &y));
        let problem = Problem::new(&a, &b, Cost::points(&x, &y, metric).unwrap()).unwrap();
        let points = |x, y| ot_nostd::Points::new(Points::as_slice(x), Points::as_slice(y), 2, metric);
        let core = ot_nostd::Problem::new(&a, &b, points(&x, &y)).unwrap();
        for stop in [0, 1, 4, 100_000] {
            let found =
                regularized::divergence(&problem, epsilon, &Options::default().max_iterations(stop.into())).unwrap();
            let mut workspace = ot_nostd::sinkhorn::Workspace::<f64, 8>::new();
            let options = ot_nostd::sinkhorn::Options::new(epsilon).max_iterations(stop);
            let small = workspace.sinkhorn().divergence(&core, points(&x, &x), points(&y, &y), options).unwrap();
            for (status, lower, upper) in
                [(found.status, found.lower, found.upper), (small.status, small.lower, small.upper)]
            {
                // The reference is rounded three times.
                assert!(lower <= real + 1e-13 && real - 1e-13 <= upper, "{seed} {stop}: {found:?} {small:?} {real}");
                assert!(
                    stop < 100_000 || status == Status::Converged && upper - lower < 3e-4,
                    "{seed}: {found:?} {small:?}"
                );
            }
        }
    }
}

#[test]
fn a_shuffled_copy_with_split_atoms_is_at_no_distance() {
    let x = cloud(1, 300, 2, 1.0, 0.0);
    let copy = x.select((0..600).map(|at| at * 7 % 300));
    for epsilon in [0.01, 1.0] {
        let found = ot_std::divergence(&x, &copy, Metric::SqEuclidean, epsilon).unwrap();
        assert!(found.lower <= 0.0 && 0.0 <= found.upper && found.upper < 1e-5 && found.value < 1e-8, "{found:?}");
    }
}

/// Copies of a few points make clouds large enough to be coarsened and pruned, with the optimum of the few.
#[test]
fn dropping_faint_cells_keeps_the_interval_around_the_big_float_value() {
    for seed in seeds(8) {
        let (metric, epsilon) = (METRICS[seed as usize % 4], [0.1, 0.3][seed as usize / 4 % 2]);
        let (x, y) = (cloud(seed, 6, 2, 1.5, 1e6), cloud(seed + 100, 5, 2, 1.0, 1e6 + 1.0));
        let term = |x: &Points<'_>, y: &Points<'_>| {
            let cost = x.iter().flat_map(|x| y.iter().map(|y| metric.between(x, y).unwrap())).collect();
            let (a, b) = (vec![y.len() as f64; x.len()], vec![x.len() as f64; y.len()]);
            let case = Case { a, b, cost, epsilon, scale: 1.0, is_barred: false };
            let start = regularized::sinkhorn(&case.problem(), epsilon, &Options::default()).unwrap();
            Reference::new(&case, &start.g).value / case.mass()
        };
        let expected = term(&x, &y) - 0.5 * (term(&x, &x) + term(&y, &y));
        let [x, y] = [x, y].map(|points| Points::new(points.as_slice().repeat(128), 2).unwrap());
        let problem = Problem::new(Uniform, Uniform, Cost::points(&x, &y, metric).unwrap()).unwrap();
        for options in [Options::default().max_iterations(3), Options::default().gap(1e-2), Options::default()] {
            let found = regularized::divergence(&problem, epsilon, &options).unwrap();
            assert!(found.lower <= expected && expected <= found.upper, "{expected} {found:?}");
        }
    }
}

#[test]
fn a_gap_is_met_without_storing_the_kernel() {
    // Under the squared cost, a cloud and its translate are at the squared shift.
    let (x, y) = (cloud(2, 3000, 2, 1.0, 0.0), cloud(2, 3000, 2, 1.0, 2.0));
    let problem = Problem::new(Uniform, Uniform, Cost::points(&x, &y, Metric::SqEuclidean).unwrap()).unwrap();
    let found = regularized::divergence(&problem, 0.2, &Options::default().gap(1e-3).memory_budget(1 << 20)).unwrap();
    assert!(found.status == Status::Converged && found.upper - found.lower <= 4e-3, "{found:?}");
    assert!(found.lower <= 4.0 && 4.0 <= found.upper, "{found:?}");
}

#[test]
fn the_gradient_matches_finite_differences() {
    const STEP: f64 = 1e-5;
    let options = Options::default().tolerance(1e-11);
    for (metric, dimension) in METRICS.into_iter().zip([9, 2, 3, 2]) {
        let (x, y) = (cloud(3, 19, dimension, 1.0, 0.0), cloud(4, 21, dimension, 1.0, 1.0));
        let [a, b] =
            [weights(5, 19), weights(6, 21)].map(|weights| weights.iter().map(|w| 3.0 * w).collect::<Vec<_>>());
        let inputs = [x.as_slice().to_vec(), y.as_slice().to_vec(), a, b];
        let solve = |[x, y, a, b]: &[Vec<f64>; 4]| {
            let cost = Cost::points(Points::new(x, dimension).unwrap(), Points::new(y, dimension).unwrap(), metric);
            regularized::divergence_gradient(&Problem::new(a, b, cost.unwrap()).unwrap(), 0.7, &options).unwrap()
        };
        let gradient = solve(&inputs).1;
        for (which, slopes) in
            [gradient.x.as_slice(), gradient.y.as_slice(), &gradient.a, &gradient.b].iter().enumerate()
        {
            // One entry goes up and another down, which keeps the total of the weights.
            let moved = |step: f64| {
                let mut inputs = inputs.clone();
                inputs[which][3] += step;
                inputs[which][18] -= step;
                solve(&inputs).0.value
            };
            let (found, expected) = (slopes[3] - slopes[18], (moved(STEP) - moved(-STEP)) / (2.0 * STEP));
            assert!((found - expected).abs() < 1e-6, "{metric}, input {which}: {found} for {expected}");
        }
    }
}

#[test]
fn a_matrix_has_no_divergence() {
    let problem = Problem::new(Uniform, Uniform, &[[1.0]]).unwrap();
    assert_eq!(
        regularized::divergence(&problem, 1.0, &Options::default()).unwrap_err().kind(),
        ErrorKind::BadParameter
    );
}
