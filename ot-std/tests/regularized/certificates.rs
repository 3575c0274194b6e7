//! Every entropic interval, in both crates and both precisions, however early the run is stopped.

use ot_nostd::sinkhorn::{Options as CoreOptions, Report, Workspace};
use ot_nostd::{Float, Matrix};
use ot_std::regularized::{self, Options};
use ot_std::{Entry, Plan, Status, exact};
use rayon::prelude::*;

use crate::cases::{Case, check_coupling, seeds};
use crate::reference::Reference;

const STOPS: [u32; 8] = [0, 1, 2, 3, 7, 20, 60, 20_000];

/// The optimum of the case, and the exact one between two adjacent floats.
fn truths(case: &Case) -> (Reference, exact::Solution) {
    let start = regularized::sinkhorn(&case.problem(), case.epsilon, &Options::default().tolerance(1e-12));
    let start = start.unwrap_or_else(|error| panic!("{error}: {case:?}"));
    (Reference::new(case, &start.g), exact::solve(&case.problem(), &exact::Options::default().rational(true)).unwrap())
}

fn check_std(case: &Case, (reference, exact): &(Reference, exact::Solution)) {
    let problem = case.problem();
    for stop in STOPS {
        let found = regularized::sinkhorn(&problem, case.epsilon, &Options::default().max_iterations(stop.into()));
        let found = found.unwrap_or_else(|error| panic!("{error} after {stop}: {case:?}"));
        let context = || format!("after {stop}: {found:?}\n{reference:?}\n{case:?}");
        assert!(reference.is_within(found.lower, found.upper), "{}", context());
        assert!(found.exact_lower <= exact.lower && exact.upper <= found.transport_cost, "{}", context());
        assert!(found.lower <= found.value && found.value <= found.upper && found.iterations <= stop.into());
        // Convergence takes a small error and an interval that is not wide, and nothing else.
        let (width, value) = (found.upper - found.lower, reference.value.abs());
        if found.status == Status::Converged {
            let widest = 0.01 * (value + 101.0 * case.scale * case.mass()) + 1e-12 * case.epsilon * case.mass();
            assert!(found.marginal_error <= 1e-6 && width <= widest, "{}", context());
        } else {
            assert!(found.marginal_error > 1e-6 || width > 0.005 * value, "{}", context());
        }
        if found.upper.is_finite() {
            let (cost, size) = check_coupling(&problem, &found.plan(&problem), 1e-12);
            let size = size + case.scale * case.mass();
            assert!((found.transport_cost - cost).abs() <= 1e-7 * size, "the plan costs {cost}: {}", context());
        }
        if stop == 20_000 {
            assert_eq!(found.status, Status::Converged, "{}", context());
            let size = case.scale * case.mass() + reference.value.abs();
            let size = size + if case.is_barred { case.epsilon * case.mass() } else { 0.0 };
            assert!(found.upper - found.lower <= (30.0 * found.marginal_error + 1e-10) * size, "{}", context());
            assert!((found.transport_cost - reference.transport_cost).abs() <= 1e-3 * size, "{}", context());
        }
    }
}

/// Gives the last report.
fn check_core<T: Float + Into<f64>>(
    case: &Case,
    (reference, exact): &(Reference, exact::Solution),
    narrow: fn(f64) -> T,
    roundoff: f64,
) -> Report<T> {
    let convert = |numbers: &[f64]| numbers.iter().copied().map(narrow).collect::<Vec<T>>();
    let (a, b, cost) = (convert(&case.a), convert(&case.b), convert(&case.cost));
    let problem = ot_nostd::Problem::new(&a[..], &b[..], Matrix::new(a.len(), b.len(), &cost)).unwrap();
    let mut workspace = Workspace::<T, 16>::new();
    let reports = STOPS.map(|stop| {
        let mut solver = workspace.sinkhorn();
        let report = solver.solve(&problem, CoreOptions::new(narrow(case.epsilon)).max_iterations(stop));
        let report = report.unwrap_or_else(|error| panic!("{error} after {stop}: {case:?}"));
        let context = || format!("after {stop}: {report:?}\n{reference:?}\n{case:?}");
        assert!(reference.is_within(report.lower.into(), report.upper.into()), "{}", context());
        assert!(
            report.exact_lower.into() <= exact.lower && exact.upper <= report.transport_cost.into(),
            "{}",
            context()
        );
        assert!(report.lower <= report.value && report.value <= report.upper, "{}", context());
        if report.transport_cost.into().is_finite() {
            let plan = solver.plan(&problem).unwrap();
            let widen = |entry: Entry<T>| Entry { row: entry.row, column: entry.column, mass: entry.mass.into() };
            let plan = Plan::new(problem.shape(), plan.entries().map(widen).collect());
            let (cost, size) = check_coupling(&case.problem(), &plan, 200.0 * roundoff);
            assert!(cost <= report.transport_cost.into() + 200.0 * roundoff * size, "{}", context());
        }
        report
    });
    reports[STOPS.len() - 1]
}

#[test]
fn double_precision_intervals_hold_at_every_stop() {
    let check = |seed| {
        let case = Case::random(seed, 5, false);
        let truths = truths(&case);
        check_std(&case, &truths);
        let report = check_core(&case, &truths, |x| x, f64::EPSILON / 2.0);
        let size = case.scale * case.mass() + truths.0.value.abs();
        if report.status == Status::Converged && !case.is_barred {
            assert!(report.upper - report.lower <= 1e-5 * size, "{report:?}\n{case:?}");
        }
        [report.status == Status::Converged, case.is_barred, case.is_barred && report.upper.is_finite()].map(u32::from)
    };
    let counts = seeds(400).into_par_iter().map(check).reduce(|| [0; 3], |a, b| [0, 1, 2].map(|at| a[at] + b[at]));
    println!("converged, barred, barred with an upper bound: {counts:?}");
    assert!(u64::from(counts[0]) * 10 >= seeds(400).end * 9 && counts[2] * 2 >= counts[1], "{counts:?}");
}

#[test]
fn single_precision_intervals_hold_at_every_stop() {
    seeds(400).into_par_iter().for_each(|seed| {
        let case = Case::random(seed + (1 << 32), 5, true);
        let truths = truths(&case);
        let report = check_core(&case, &truths, |x| x as f32, f64::from(f32::EPSILON) / 2.0);
        let largest = case.cost.iter().fold(0.0, |largest: f64, cost| largest.max(cost.abs()));
        if !case.is_barred && case.epsilon >= 0.02 * largest {
            assert_eq!(report.status, Status::Converged, "{report:?}\n{case:?}");
            assert!(f64::from(report.upper - report.lower) <= 1e-3 * largest * case.mass(), "{report:?}\n{case:?}");
        }
    });
}

#[test]
fn larger_problems_converge_to_narrow_intervals_around_the_exact_bounds() {
    seeds(150).into_par_iter().for_each(|seed| {
        let case = Case::random(seed + (2 << 32), 40, false);
        let problem = case.problem();
        let found = regularized::sinkhorn(&problem, case.epsilon, &Options::default().max_iterations(5000)).unwrap();
        let exact = exact::solve(&problem, &Default::default()).unwrap();
        let context =
            format!("seed {seed}, ε {:e}: {:?}", case.epsilon / case.scale, (found.reason, found.lower, found.upper));
        assert_eq!(found.status, Status::Converged, "{context}");
        assert!(found.exact_lower <= exact.upper && exact.lower <= found.transport_cost, "{context}");
        // The entropic optimum is within ε M ln min(n, m) of the exact one.
        assert!(found.lower <= exact.upper + case.epsilon * case.mass() * 40f64.ln(), "{context}");
        let size = found.value.abs() + case.mass() * (case.scale + if case.is_barred { case.epsilon } else { 0.0 });
        assert!(found.upper - found.lower <= (30.0 * found.marginal_error + 1e-10) * size, "{context}");
        check_coupling(&problem, &found.plan(&problem), 1e-12);
    });
}

/// Splitting each atom in equal parts changes no optimum, and takes a small proven case across blocks and tasks.
#[test]
fn split_atoms_keep_the_interval_around_the_same_optimum() {
    seeds(12).into_par_iter().for_each(|seed| {
        let case = Case::random(seed + (3 << 32), 5, false);
        let (reference, parts) = (truths(&case).0, [128, 64]);
        let split = |weights: &[f64], parts: usize| -> Vec<f64> {
            (0..weights.len() * parts).map(|at| weights[at % weights.len()] / parts as f64).collect()
        };
        let (a, b, (n, m)) = (split(&case.a, parts[0]), split(&case.b, parts[1]), (case.a.len(), case.b.len()));
        let cost = ot_std::Cost::from_fn(a.len(), b.len(), |i, j| case.cost[i % n * m + j % m]);
        let problem = ot_std::Problem::new(&a, &b, cost).unwrap();
        for (stop, memory) in [(2, 0), (5000, 1 << 27)] {
            let options = Options::default().max_iterations(stop).memory_budget(memory);
            let found = regularized::sinkhorn(&problem, case.epsilon, &options).unwrap();
            assert!(
                reference.is_within(found.lower, found.upper),
                "{:?}\n{reference:?}\n{case:?}",
                (found.lower, found.upper)
            );
            assert!(stop == 2 || found.status == Status::Converged, "{case:?}");
        }
    });
}
