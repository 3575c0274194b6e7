//! What the core promises besides the certificate: named errors, bounded work, warm starts, memory.

use std::cell::Cell;
use std::sync::Mutex;

use ot_nostd::{
    Cost, Error, ErrorKind, FnCost, Grid, Matrix, Metric, Points, Problem, Side, Status, Totals, Weights, Workspace,
};
use rand::{RngExt, SeedableRng};

use crate::generate::{Rng, Sample};

fn refusal<T: Sample>(a: &[T], b: &[T], cost: impl Cost<T>) -> Error<T> {
    ot_nostd::solve::<T, 6>(a, b, cost).unwrap_err()
}

#[test]
fn errors_name_what_is_at_fault() {
    let (half, costs) = ([0.5, 0.5], [[1.0, 2.0], [3.0, 4.0]]);
    assert_eq!(refusal(&half, &[1.5, -0.5], costs), Error::NegativeWeight(Side::Target, 1));
    assert_eq!(refusal(&[f64::NAN, 1.0], &half, costs), Error::NonFiniteWeight(Side::Source, 0));
    assert_eq!(refusal(&[0.0, 0.0], &half, costs), Error::ZeroMass(Side::Source));
    assert_eq!(refusal(&[f64::MAX; 2], &half, costs), Error::TotalOverflow(Side::Source));
    assert_eq!(refusal(&half, &[0.5, 0.500002], costs).kind(), ErrorKind::MassMismatch);
    assert_eq!(refusal(&[1e9, 1.0], &[1e9, 0.0], costs), Error::MassMismatch { a: 1e9 + 1.0, b: 1e9 });
    assert_eq!(refusal(&half, &[1.0], costs).kind(), ErrorKind::ShapeMismatch);
    assert_eq!(refusal(&half, &half, Matrix::new(2, 2, &[1.0])).kind(), ErrorKind::ShapeMismatch);
    assert_eq!(refusal(&half, &half, [[1.0, 2.0], [f64::NEG_INFINITY, 4.0]]), Error::NanCost(1, 0));
    assert_eq!(refusal(&half, &half, FnCost::new(2, 2, |i, j| [1.0, f64::NAN][i & j])), Error::NanCost(1, 1));
    assert_eq!(refusal(&[4.0], &[4.0], [[f64::MAX]]), Error::Overflow);
    assert_eq!(
        refusal(&[1.0], &[1.0], Points::new(&[1e200], &[0.0], 1, Metric::SqEuclidean)),
        Error::CostOverflow(0, 0)
    );
    assert_eq!(refusal(&[1], &[1], Points::new(&[i32::MAX], &[0], 1, Metric::Cityblock)), Error::CostOverflow(0, 0));
    for y in [[-1.0], [1.0]] {
        assert_eq!(refusal(&[1.0], &[1.0], Points::new(&[1e-200], &y, 1, Metric::Cosine)), Error::NanCost(0, 0));
    }
    assert_eq!(refusal(&[1], &[1], Grid::new((1, 1), (1, 1), Metric::Euclidean)).kind(), ErrorKind::BadParameter);
    assert_eq!(refusal(&[1; 4], &[1; 4], [[0; 4]; 4]), Error::Capacity { needed: 8, available: 6 });
    assert_eq!(refusal(&[1, 4], &[3, 2], [[1, 1], [i32::MAX, 1]]), Error::Infeasible { row: 1, shortfall: 2 });
}

#[test]
fn a_step_needs_a_start_on_the_same_shape() {
    let mut workspace = Workspace::<i32, 8>::new();
    let (small, large) = (Problem::new(&[1], &[1], [[1]]).unwrap(), Problem::new(&[2], &[1, 1], [[1, 1]]).unwrap());
    assert_eq!(workspace.simplex().step(&small, 1).unwrap_err().kind(), ErrorKind::BadParameter);
    workspace.simplex().start(&small).unwrap();
    assert_eq!(workspace.simplex().step(&large, 1).unwrap_err().kind(), ErrorKind::BadParameter);
}

#[test]
fn a_step_refuses_weights_that_changed_after_the_start() {
    let (mut workspace, cost) = (Workspace::<f32, 4>::new(), [[1.0, 4.0], [2.0, 1.0]]);
    let problem = |a, totals| Problem::with_totals(Weights::Given(a), &[2.0, 2.0], cost, totals).unwrap();
    workspace.simplex().start(&problem(&[3.0, 1.0], Totals::Equal)).unwrap();
    for changed in [problem(&[1.0, 3.0], Totals::Equal), problem(&[3.0, 1.0], Totals::Normalize)] {
        assert_eq!(workspace.simplex().step(&changed, 99).unwrap_err().kind(), ErrorKind::BadParameter);
    }
    assert_eq!(workspace.simplex().step(&problem(&[3.0, 1.0], Totals::Equal), 99).unwrap().value, 7.0);
}

#[test]
fn a_float_plan_is_a_coupling_of_its_value_after_every_step() {
    let cost = |i: usize, j: usize| ((i * 37 + j * j * 11 + i * j) % 101) as f32;
    let b = std::array::from_fn::<f32, 9, _>(|j| 0.3 + j as f32);
    let problem = Problem::with_totals(Weights::Uniform, &b, FnCost::new(8, 9, cost), Totals::Normalize).unwrap();
    let mut workspace = Workspace::<f32, 17>::new();
    let mut simplex = workspace.simplex();
    simplex.start(&problem).unwrap();
    while let report = simplex.step(&problem, 9).unwrap()
        && !report.done
    {
        let paid: f32 = simplex.plan().map(|entry| entry.mass * cost(entry.row, entry.column)).sum();
        let first: f32 = simplex.plan().filter(|entry| entry.row == 0).map(|entry| entry.mass).sum();
        assert!((paid - report.value).abs() < 1e-4 && (first - 0.125).abs() < 1e-6, "{paid} {first} {report:?}");
    }
}

fn check_budget<T: Sample>(overhead: usize) {
    let reads = Cell::new(0);
    let cost = FnCost::new(20, 30, |i, j| {
        reads.set(reads.get() + 1);
        T::near(((i * 37 + j * j * 11 + i * j) % 101) as f64)
    });
    let problem = Problem::new(Weights::Uniform, Weights::Uniform, cost).unwrap();
    let mut workspace = Workspace::<T, 50>::new();
    let at_once = workspace.simplex().solve(&problem).unwrap();
    for budget in [1, 7, 100, 1000] {
        workspace.simplex().start(&problem).unwrap();
        let report = loop {
            reads.set(0);
            let report = workspace.simplex().step(&problem, budget).unwrap();
            assert!(reads.get() <= budget + overhead * 50);
            if report.done {
                break report;
            }
        };
        assert_eq!(report, at_once);
    }
}

#[test]
fn a_step_keeps_to_its_budget_and_slices_change_nothing() {
    check_budget::<i32>(2);
    check_budget::<f32>(4);
}

#[test]
fn a_warm_start_saves_pivots() {
    let mut rng = Rng::seed_from_u64(1);
    let [mut a, b] = [(); 2].map(|()| std::array::from_fn::<i32, 64, _>(|_| rng.random_range(50..150)));
    let mut workspace = Workspace::<i32, 128>::new();
    let mut pivots = |a: &[i32; 64]| {
        let problem =
            Problem::with_totals(a, &b, Grid::new((8, 8), (8, 8), Metric::SqEuclidean), Totals::Normalize).unwrap();
        workspace.simplex().warm_start(&problem).unwrap();
        let report = workspace.simplex().step(&problem, usize::MAX).unwrap();
        assert_eq!(report.status, Status::Optimal);
        report.iterations
    };
    let cold = pivots(&a);
    assert_eq!(pivots(&a), 0);
    a[10] += 3;
    assert!(4 * pivots(&a) < cold);
}

#[test]
fn a_workspace_is_small_and_fits_in_a_static() {
    static SHARED: Mutex<Workspace<f32, 128>> = Mutex::new(Workspace::new());
    assert!(size_of::<Workspace<f32, 128>>() <= 4096 && size_of::<Workspace<i32, 128>>() <= 4096);
    let problem = Problem::new(&[1.0], &[0.5, 0.5], [[1.0, 3.0]]).unwrap();
    assert_eq!(SHARED.lock().unwrap().simplex().solve(&problem).unwrap().value, 2.0);
}

#[test]
fn costs_near_the_end_of_the_range_do_not_stall_floats() {
    let cost = FnCost::new(6, 6, |i, j| if i + j == 5 { 1.0 } else { f32::MAX });
    let report = ot_nostd::solve::<f32, 12>(&[1.0; 6], &[1.0; 6], cost).unwrap().report;
    assert_eq!((report.value, report.upper), (6.0, 6.0));
}

#[test]
fn metrics_follow_their_formulas() {
    let costs = Metric::ALL.iter().map(|metric| metric.between(&[3.0, 0.0, 0.0], &[0.0, 4.0, 0.0]).unwrap());
    assert_eq!(costs.collect::<Vec<_>>(), [25.0, 5.0, 7.0, 4.0, 1.0, 2.0 / 3.0]);
    assert_eq!(Metric::Hamming.between(&[i32::MIN, 1], &[i32::MAX, 1]), Some(1));
    assert!(Metric::ALL.iter().all(|metric| metric.name().parse() == Ok(*metric)));
}
