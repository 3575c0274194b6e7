//! Seeded problems, weighted toward what breaks solvers.

use ot_std::{Cost, Plan, Problem, Side, Totals};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

#[derive(Clone, Debug)]
pub struct Case {
    pub a: Vec<f64>,
    pub b: Vec<f64>,
    pub cost: Vec<f64>,
    pub epsilon: f64,
    /// The size of the ordinary costs.
    pub scale: f64,
    /// Whether some cost is huge or forbidden.
    pub is_barred: bool,
}

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// The seeds of a property test. `OT_SEEDS` multiplies their number, for a long run.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("OT_SEEDS").map_or(1, |factor| factor.parse().unwrap())
}

impl Case {
    /// With `single`, every number is an `f32`. The weights are the sums of a plan, so a coupling exists.
    pub fn random(seed: u64, most: usize, single: bool) -> Self {
        let rng = &mut rng(seed);
        let mut pick = |choices: &[f64]| choices[rng.random_range(0..choices.len())];
        let far = if single { 1e-12 } else { 1e-140 };
        let scale = pick(&[1.0, 1.0, 1.0, 1e3, far, 1.0 / far]);
        let epsilon = scale * pick(&[1e-6, 1e-4, 1e-3, 1e-2, 0.03, 0.1, 0.1, 1.0, 30.0, 1e4, 1e8, 1e12]);
        let offset = pick(&[0.0, 0.0, 0.0, -0.5, -3.0, 100.0]);
        let total = pick(&[1.0, 1.0, 1.0, 1024.0, 2f64.powi(-40), 2f64.powi(if single { 20 } else { 300 })]);
        let bar = pick(&[0.0, 0.0, 0.0, 1e15 * scale, if single { 1e38 } else { 1e300 }, f64::INFINITY, f64::INFINITY]);
        let (density, ties, sliver) =
            (pick(&[1.0, 0.6, 0.3]), pick(&[0.0, 0.0, 1.0]) > 0.0, pick(&[0.0, 0.0, 1.0]) > 0.0);

        let (rows, columns) = (rng.random_range(1..=most), rng.random_range(1..=most));
        let (mut a, mut b, mut cost) = (vec![0.0; rows], vec![0.0; columns], Vec::new());
        for cell in 0..rows * columns {
            let is_used = cell == 0 || rng.random_bool(density);
            let part = if sliver && rng.random_bool(0.2) { 2f64.powi(if single { -8 } else { -30 }) } else { 1.0 };
            let mass =
                if is_used { f64::from(rng.random_range(1..=if ties { 1 } else { 16 })) * part * total } else { 0.0 };
            a[cell / columns] += mass;
            b[cell % columns] += mass;
            let plain = if ties { f64::from(rng.random_range(0..4)) / 3.0 } else { rng.random::<f64>() };
            cost.push(if !is_used && bar > 0.0 && rng.random_bool(0.7) { bar } else { (plain + offset) * scale });
        }
        let is_barred = bar > 0.0 && cost.contains(&bar);
        if !is_barred && rng.random_bool(0.3) {
            // Totals that agree only to rounding, and a weight far below the others' last bit.
            a.iter_mut().chain(&mut b).for_each(|weight| *weight /= 7.3);
            if let Some(weight) = a.iter_mut().chain(&mut b).find(|weight| **weight == 0.0) {
                *weight = total * if single { 1e-20 } else { 1e-200 };
            }
        }
        let mut case = Self { a, b, cost, epsilon, scale, is_barred };
        if single {
            let numbers = case.a.iter_mut().chain(&mut case.b).chain(&mut case.cost).chain([&mut case.epsilon]);
            numbers.for_each(|number| *number = f64::from(*number as f32));
        }
        case
    }

    pub fn problem(&self) -> Problem<'_> {
        Problem::new(&self.a, &self.b, Cost::matrix(self.a.len(), self.b.len(), &self.cost).unwrap()).unwrap()
    }

    pub fn mass(&self) -> f64 {
        self.a.iter().sum()
    }
}

/// Panics unless the plan is a coupling, to `tolerance` of the total, and gives its cost and Σ P|C|.
pub fn check_coupling(problem: &Problem<'_>, plan: &Plan, tolerance: f64) -> (f64, f64) {
    assert_ne!(problem.totals(), Totals::Partial);
    let total: f64 = problem.masses(Side::Source).iter().sum();
    for (sums, side) in [(plan.row_sums(), Side::Source), (plan.column_sums(), Side::Target)] {
        let error: f64 = sums.iter().zip(problem.masses(side)).map(|(sum, mass)| (sum - mass).abs()).sum();
        assert!(error <= tolerance * total, "the marginals are off by {:e} in {problem:?}", error / total);
    }
    plan.entries().iter().fold((0.0, 0.0), |(sum, size), entry| {
        let term = entry.mass * problem.cost().get(entry.row, entry.column);
        assert!(entry.mass > 0.0 && term.is_finite(), "{entry:?}");
        (sum + term, size + term.abs())
    })
}

/// Normal points, scaled and then shifted on the first axis.
pub fn cloud(seed: u64, count: usize, dimension: usize, spread: f64, shift: f64) -> ot_std::Points<'static> {
    let rng = &mut rng(seed);
    let coordinate = |at: usize| {
        spread * rng.sample::<f64, _>(StandardNormal) + if at.is_multiple_of(dimension) { shift } else { 0.0 }
    };
    ot_std::Points::new((0..count * dimension).map(coordinate).collect::<Vec<_>>(), dimension).unwrap()
}

/// Positive weights that sum to about 1.
pub fn weights(seed: u64, count: usize) -> Vec<f64> {
    let rng = &mut rng(seed);
    let weights: Vec<f64> = (0..count).map(|_| rng.random_range(0.1..1.0)).collect();
    weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect()
}

/// The example problem, if the crate is inside its repository.
pub fn warehouses() -> [ot_std::Points<'static>; 2] {
    ["x", "y"].map(|name| {
        let path = format!("{}/../examples/warehouses/{name}.csv", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(path).unwrap();
        let numbers = text.lines().skip(1).flat_map(|line| line.split(',')).map(|cell| cell.trim().parse().unwrap());
        ot_std::Points::new(numbers.collect::<Vec<f64>>(), 2).unwrap()
    })
}

/// The exact optimum of the example problem, on which POT and SciPy agree.
pub const WAREHOUSES: f64 = 10.729945632883403;
