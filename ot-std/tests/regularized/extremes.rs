//! The entropic intervals on numbers from all over the range of the type, under every rule for the totals.
//!
//! No optimum is computed. A lower bound must be proved by the big-float dual at the potentials that came with
//! it, or by the exact optimum; an upper bound must be above the best dual that any run led to.

use ot_nostd::sinkhorn::{Options as CoreOptions, Workspace};
use ot_nostd::{Float, Matrix};
use ot_std::regularized::{self, Options};
use ot_std::{Cost, ErrorKind, Problem, Status, Totals, exact};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::cases::{rng, seeds};
use crate::reference::{Big, Dual, big};

#[derive(Debug)]
struct Wild {
    a: Vec<f64>,
    b: Vec<f64>,
    cost: Vec<f64>,
    totals: Totals,
    epsilon: f64,
    /// The size of the ordinary costs, and whether all those that a plan needs are ordinary.
    scale: f64,
    is_even: bool,
}

impl Wild {
    /// Numbers range over 10^±`range`. `narrow` rounds to the type.
    fn random(seed: u64, range: f64, narrow: fn(f64) -> f64) -> Self {
        let rng = &mut rng(seed);
        let mut pick = |choices: &[f64]| *choices.choose(rng).unwrap();
        let far = pick(&[0.0, 0.0, -1.0, -0.97, -0.5, 0.5, 0.95, 1.0]) * range;
        let total = pick(&[0.0, 0.0, -range, range, -far]).clamp(-range - far.min(0.0), range - far.max(0.0));
        let epsilon = (far + pick(&[-6.0, -5.0, -3.0, -2.0, -1.0, 0.0, 2.0, 5.0, 8.0, 12.0])).min(range);
        let (mass_decades, cost_decades) = (pick(&[0.0, 0.0, 5.0, 20.0, range]), pick(&[0.0, 0.0, 0.0, 8.0, range]));
        let (offset, shift) = (pick(&[0.0, 0.0, -0.5, -2.0]), pick(&[0.0, 0.0, 0.0, 0.0, 1e3, 1e20]));
        let bar = pick(&[f64::NAN, f64::NAN, f64::INFINITY, 10f64.powf(range), 10f64.powf((far + 12.0).min(range))]);
        let (density, is_tied) = (pick(&[1.0, 0.6, 0.3]), pick(&[0.0, 1.0]) > 0.0);
        let totals = *[Totals::Equal, Totals::Equal, Totals::Normalize, Totals::Partial].choose(rng).unwrap();

        let (rows, columns, limit) = (rng.random_range(1..=6), rng.random_range(1..=6), 10f64.powf(range));
        let (mut a, mut b, mut cost) = (vec![0.0; rows], vec![0.0; columns], Vec::new());
        let shifts: Vec<f64> = (0..rows + columns).map(|_| shift * f64::from(rng.random_range(-1..=1))).collect();
        let power_of_two = |decades: f64| 2f64.powi((decades * std::f64::consts::LOG2_10) as i32);
        for cell in 0..rows * columns {
            let is_used = cell == 0 || rng.random_bool(density);
            let decades = if cell > 0 && rng.random_bool(0.4) { mass_decades * rng.random::<f64>() } else { 0.0 };
            let mass = f64::from(rng.random_range(1..=if is_tied { 1 } else { 16 })) * power_of_two(total - decades);
            a[cell / columns] += if is_used { mass / 64.0 } else { 0.0 };
            b[cell % columns] += if is_used { mass / 64.0 } else { 0.0 };
            let plain = offset + if is_tied { f64::from(rng.random_range(0..3)) / 2.0 } else { rng.random() };
            let size = 10f64.powf(if rng.random_bool(0.3) { cost_decades * rng.random_range(-1.0..1.0) } else { 0.0 });
            let plain = (plain * size + shifts[cell / columns] + shifts[rows + cell % columns]) * 10f64.powf(far);
            cost.push(if !is_used && !bar.is_nan() && rng.random_bool(0.7) { bar } else { plain.clamp(-limit, limit) });
        }
        if totals != Totals::Equal {
            let factor = *[1.0, 0.25, 1.0 + 1e-7, 3.0].choose(rng).unwrap();
            b.iter_mut().for_each(|weight| *weight *= factor);
        }
        let is_barred = bar.is_finite() && cost.contains(&bar) && (mass_decades > 0.0 || totals != Totals::Equal);
        let is_even = cost_decades == 0.0 && shift == 0.0 && !is_barred;
        let [a, b, cost] = [a, b, cost].map(|numbers| numbers.into_iter().map(narrow).collect());
        Self { a, b, cost, totals, epsilon: narrow(10f64.powf(epsilon)), scale: 10f64.powf(far), is_even }
    }

    fn problem(&self) -> ot_std::Result<Problem<'_>> {
        Problem::with_totals(&self.a, &self.b, Cost::matrix(self.a.len(), self.b.len(), &self.cost)?, self.totals)
    }
}

/// What a run claims, with its potentials.
#[derive(Debug)]
struct Claim {
    lower: f64,
    upper: f64,
    exact_lower: f64,
    transport_cost: f64,
    f: Vec<f64>,
    g: Vec<f64>,
}

fn judge(case: &Wild, exact: &exact::Solution, claims: &[Claim]) {
    let dual = Dual::new(&case.a, &case.b, &case.cost, case.totals, case.epsilon);
    let duals: Vec<(Big, Big)> = claims.iter().map(|claim| dual.around(&claim.f, &claim.g)).collect();
    let best = duals.iter().map(|dual| &dual.0).max().unwrap();
    for (claim, (_, above)) in claims.iter().zip(&duals) {
        let is_proved = claim.lower <= exact.lower || big(claim.lower) <= *above;
        let is_above = claim.upper == f64::INFINITY || big(claim.upper) >= *best && claim.upper >= exact.upper;
        let holds_exact = claim.exact_lower <= exact.lower && exact.upper <= claim.transport_cost;
        assert!(is_proved && is_above && holds_exact, "{claim:?}\n{exact:?}\n{case:?}");
    }
}

fn core_claims<T: Float + Into<f64>>(case: &Wild, narrow: fn(f64) -> T) -> Vec<Claim> {
    let [a, b, cost] = [&case.a, &case.b, &case.cost].map(|list| list.iter().copied().map(narrow).collect::<Vec<T>>());
    let cost = Matrix::new(a.len(), b.len(), &cost);
    let Ok(problem) = ot_nostd::Problem::with_totals(&a[..], &b[..], cost, case.totals) else { return Vec::new() };
    let claim = |stop| {
        let (mut workspace, mut f, mut g) = (Workspace::<T, 14>::new(), a.clone(), b.clone());
        let mut solver = workspace.sinkhorn();
        let report = match solver.solve(&problem, CoreOptions::new(narrow(case.epsilon)).max_iterations(stop)) {
            Err(error) if error.kind() == ErrorKind::Overflow && !case.is_even => return None,
            report => report.unwrap_or_else(|error| panic!("{error} after {stop}: {case:?}")),
        };
        assert!(report.lower <= report.value && report.value <= report.upper, "{report:?}\n{case:?}");
        solver.potentials(&mut f, &mut g).unwrap();
        let [lower, upper, exact_lower, transport_cost] =
            [report.lower, report.upper, report.exact_lower, report.transport_cost].map(Into::into);
        let [f, g] = [f, g].map(|list| list.into_iter().map(Into::into).collect());
        Some(Claim { lower, upper, exact_lower, transport_cost, f, g })
    };
    [0, 2, 9, 2000].into_iter().filter_map(claim).collect()
}

fn desktop_claims(case: &Wild, problem: &Problem<'_>) -> Vec<Claim> {
    let claim = |stop| {
        let found = match regularized::sinkhorn(problem, case.epsilon, &Options::default().max_iterations(stop)) {
            Err(error) if error.kind() == ErrorKind::Overflow && !case.is_even => return None,
            found => found.unwrap_or_else(|error| panic!("{error} after {stop}: {case:?}")),
        };
        assert!(found.lower <= found.value && found.value <= found.upper, "{found:?}\n{case:?}");
        let plan = found.plan(problem);
        let moved = plan.entries().iter().map(|entry| entry.mass).chain(found.leftovers.iter().map(|left| left.mass));
        let totals = [&case.a, &case.b].map(|weights| weights.iter().sum::<f64>());
        let mass = match case.totals {
            Totals::Normalize => 1.0,
            Totals::Partial => totals[0].max(totals[1]),
            _ => totals[0],
        };
        assert!((moved.sum::<f64>() / mass - 1.0).abs() < 1e-12 && !found.entropy.is_nan(), "{found:?}\n{case:?}");
        if stop == 5000 && case.is_even {
            let size = found.value.abs() + case.scale * mass;
            assert_eq!(found.status, Status::Converged, "{found:?}\n{case:?}");
            assert!(found.upper - found.lower <= (30.0 * found.marginal_error + 1e-10) * size, "{found:?}\n{case:?}");
            let cost: f64 =
                plan.entries().iter().map(|cell| cell.mass * problem.cost().get(cell.row, cell.column)).sum();
            assert!((found.transport_cost - cost).abs() <= 1e-7 * size, "the plan costs {cost}: {found:?}\n{case:?}");
        }
        let regularized::Solution { lower, upper, exact_lower, transport_cost, f, g, .. } = found;
        Some(Claim { lower, upper, exact_lower, transport_cost, f, g })
    };
    [0, 2, 9, 5000].into_iter().filter_map(claim).collect()
}

/// Says whether the case had an optimum to judge by.
fn check<T: Float + Into<f64>>(case: &Wild, narrow: fn(f64) -> T) -> bool {
    let Ok(problem) = case.problem() else { return false };
    match exact::solve(&problem, &exact::Options::default().rational(true)) {
        Ok(exact) => {
            let mut claims = desktop_claims(case, &problem);
            claims.extend(core_claims(case, narrow));
            if !claims.is_empty() {
                judge(case, &exact, &claims);
            }
            !claims.is_empty()
        }
        Err(error) => {
            if error.kind() == ErrorKind::Infeasible {
                let found = regularized::sinkhorn(&problem, case.epsilon, &Options::default());
                assert!(found.as_ref().is_err_and(|found| found.kind() == error.kind()), "{found:?}\n{case:?}");
            }
            false
        }
    }
}

fn run(check: impl Fn(u64) -> bool + Sync) {
    let judged = seeds(300).into_par_iter().filter(|&seed| check(seed)).count() as u64;
    assert!(4 * judged > 3 * seeds(300).end, "only {judged} cases had an optimum");
}

#[test]
fn double_precision_bounds_hold_from_1e_minus_300_to_1e300() {
    run(|seed| check(&Wild::random(seed, 300.0, |x| x), |x| x));
}

#[test]
fn single_precision_bounds_hold_from_1e_minus_30_to_1e30() {
    run(|seed| check(&Wild::random(seed, 30.0, |x| f64::from(x as f32)), |x| x as f32));
}
