//! Quadratic regularisation, the KL ball and relaxed transport.

use dashu_ratio::RBig;
use ot_std::Weights::Uniform;
use ot_std::regularized::{self, Options};
use ot_std::{Cost, ErrorKind, Metric, Problem, Status, Totals, exact};
use rand::RngExt;
use rayon::prelude::*;

use crate::cases::{Case, check_coupling, cloud, rng, seeds, weights};

/// A plan max(0, f + g - C)/γ in whole numbers is optimal for its own marginals, and its objective is exact.
#[test]
fn quadratic_intervals_hold_a_planted_optimum_at_every_stop() {
    seeds(150).into_par_iter().for_each(|seed| {
        let rng = &mut rng(seed);
        let (n, m, gamma) = (rng.random_range(1..20), rng.random_range(1..20), 2f64.powi(rng.random_range(-12..8)));
        let (bar, scale) = ([3.0, 1e15, f64::INFINITY][seed as usize % 3], [1.0, 2f64.powi(-300)][seed as usize % 2]);
        let potentials: Vec<f64> = (0..n + m).map(|_| f64::from(rng.random_range(-50..50))).collect();
        let (mut a, mut b, mut cost, mut optimum) = (vec![0.0; n], vec![0.0; m], Vec::new(), RBig::ZERO);
        for cell in 0..n * m {
            let mass = if cell == 0 || rng.random_bool(0.3) { f64::from(rng.random_range(1..9)) } else { 0.0 };
            let slack = if mass > 0.0 { -gamma * mass } else { [0.0, 1.0, bar][rng.random_range(0..3)] };
            cost.push((potentials[cell / m] + potentials[n + cell % m] + slack) * scale);
            a[cell / m] += mass;
            b[cell % m] += mass;
            if mass > 0.0 {
                optimum += RBig::try_from(mass * (cost[cell] + 0.5 * gamma * scale * mass)).unwrap();
            }
        }
        let problem = Problem::new(&a, &b, Cost::matrix(n, m, &cost).unwrap()).unwrap();
        let exact = exact::solve(&problem, &exact::Options::default().rational(true)).unwrap();
        for stop in [0, 1, 5, 5000] {
            let found =
                regularized::quadratic(&problem, gamma * scale, &Options::default().max_iterations(stop)).unwrap();
            let [lower, upper] = [found.lower, found.upper].map(|bound| RBig::try_from(bound).unwrap());
            assert!(lower <= optimum && optimum <= upper, "seed {seed}, after {stop}: {found:?}");
            assert!(found.exact_lower <= exact.lower && exact.upper <= found.transport_cost);
            let size = check_coupling(&problem, &found.plan(&problem), 1e-14).1 + scale * a.iter().sum::<f64>();
            let is_narrow = found.status == Status::Converged && found.upper - found.lower <= 1e-4 * size;
            assert!(stop < 5000 || is_narrow, "seed {seed}: {found:?}");
        }
    });
}

#[test]
fn quadratic_converges_on_hard_scales_and_its_plan_is_sparse() {
    seeds(100).into_par_iter().for_each(|seed| {
        let case = Case::random(seed, 12, false);
        let found = regularized::quadratic(
            &case.problem(),
            case.epsilon / case.mass(),
            &Options::default().max_iterations(9000),
        );
        let found = found.unwrap_or_else(|error| panic!("{error}: {case:?}"));
        assert!(found.lower <= found.upper && found.status == Status::Converged, "{found:?}\n{case:?}");
    });
    let (x, y) = (cloud(1, 400, 2, 1.0, 0.0), cloud(2, 300, 2, 1.0, 1.0));
    let problem = Problem::new(Uniform, Uniform, Cost::points(&x, &y, Metric::SqEuclidean).unwrap()).unwrap();
    let found = regularized::quadratic(&problem, 100.0, &Options::default()).unwrap();
    assert!(found.status == Status::Converged && found.upper - found.lower < 1e-5);
    assert!(found.plan(&problem).entries().len() < 10 * 400);
}

/// With two points a side, a plan with t off the diagonal has KL = t ln 2t + (1 - t) ln 2(1 - t).
#[test]
fn the_kl_ball_has_its_closed_form_and_its_limits() {
    let problem = Problem::new(&[2.0, 2.0], &[2.0, 2.0], &[[1.0, 2.0], [2.0, 1.0]]).unwrap();
    for t in [0.5f64, 0.4999, 0.3, 1e-3, 1e-9] {
        let radius = t * (2.0 * t).ln() + (1.0 - t) * (2.0 * (1.0 - t)).ln();
        for stop in [0, 3, 100_000] {
            let found = regularized::kl_ball(&problem, radius, &Options::default().max_iterations(stop)).unwrap();
            // The radius is rounded, and the distance is steep in it near zero.
            let (real, slack) = (4.0 * (1.0 + t), 1e-11);
            assert!(found.lower <= real + slack && real - slack <= found.upper, "{t}: {found:?}");
            assert!(
                stop < 100_000 || found.status == Status::Converged && (found.value - real).abs() < 1e-5,
                "{t}: {found:?}"
            );
            check_coupling(&problem, &found.plan(&problem), 1e-12);
        }
    }
    assert_eq!(regularized::kl_ball(&problem, 0.7, &Options::default()).unwrap().value, 4.0);
    // Every plan is optimal, and the vertex is outside the ball.
    let flat = Problem::new(Uniform, Uniform, &[[0.0, 0.0, 1.0], [0.0, 0.0, 1.0], [2.0, 2.0, 1.0]]).unwrap();
    let found = regularized::kl_ball(&flat, 0.9, &Options::default()).unwrap();
    assert!(found.status == Status::Converged && (found.value - 1.0 / 3.0).abs() < 1e-6, "{found:?}");
    let barred = Problem::new(Uniform, Uniform, &[[0.0, f64::INFINITY], [1.0, 0.0]]).unwrap();
    assert_eq!(regularized::kl_ball(&barred, 0.1, &Options::default()).unwrap_err().kind(), ErrorKind::BadParameter);
}

#[test]
fn the_kl_ball_plan_is_on_the_sphere() {
    let (x, y, a, b) = (cloud(3, 40, 2, 1.0, 0.0), cloud(4, 30, 2, 1.0, 1.0), weights(5, 40), weights(6, 30));
    let problem = Problem::new(&a, &b, Cost::points(&x, &y, Metric::SqEuclidean).unwrap()).unwrap();
    for radius in [1e-4, 0.5, 2.5] {
        let found = regularized::kl_ball(&problem, radius, &Options::default()).unwrap();
        let plan = found.plan(&problem);
        let kl: f64 = plan.entries().iter().map(|e| e.mass * (e.mass / (a[e.row] * b[e.column])).ln()).sum();
        assert!(
            found.status == Status::Converged && kl <= radius && kl > 0.99 * radius,
            "{radius}: {kl} {:?}",
            found.reason
        );
        assert!((check_coupling(&problem, &plan, 1e-12).0 - found.value).abs() < 1e-9);
    }
}

#[test]
fn relaxed_transport_is_the_fixed_point_of_the_plain_scaling() {
    for (seed, epsilon, tau) in [(1, 0.1, 0.1), (2, 0.1, 1.0), (3, 1.0, 0.01), (4, 0.05, 2.0)] {
        let (rng, a, b) = (&mut rng(seed), weights(seed, 9), weights(seed + 9, 70));
        // The last column has no cell, and no coupling exists.
        let listed = (0..9 * 69).filter(|at| at % 69 == at / 69 || at * 7919 % 5 == 0);
        let cells: Vec<_> = listed.map(|at| (at / 69, at % 69, rng.random_range(0.0..2.0f64))).collect();
        let (mut u, mut v) = (vec![1.0; 9], vec![1.0; 70]);
        for _ in 0..5000 {
            let (mut rows, mut columns) = (vec![0.0; 9], vec![0.0; 70]);
            cells.iter().for_each(|&(i, j, cost)| rows[i] += (-cost / epsilon).exp() * v[j]);
            u = a.iter().zip(rows).map(|(a, sum)| a / sum).collect();
            cells.iter().for_each(|&(i, j, cost)| columns[j] += (-cost / epsilon).exp() * u[i]);
            v = b.iter().zip(columns).map(|(b, sum)| (b / sum).powf(tau / (tau + epsilon))).collect();
        }
        let problem =
            Problem::with_totals(&a, &b, Cost::sparse(9, 70, cells.clone()).unwrap(), Totals::Normalize).unwrap();
        let found = regularized::relaxed(&problem, epsilon, tau, &Options::default().tolerance(1e-10)).unwrap();
        assert_eq!(found.status, Status::Converged, "{seed}");
        let miss =
            |&(i, j, cost): &(usize, usize, f64)| (found.plan.mass(i, j) - u[i] * (-cost / epsilon).exp() * v[j]).abs();
        assert!(cells.iter().map(miss).sum::<f64>() < 1e-8, "{seed}");
    }
    let stranded = Problem::new(Uniform, Uniform, Cost::sparse(2, 2, [(0, 0, 1.0)]).unwrap()).unwrap();
    assert_eq!(
        regularized::relaxed(&stranded, 0.1, 0.1, &Options::default()).unwrap_err().kind(),
        ErrorKind::Infeasible
    );
}
