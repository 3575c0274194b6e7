//! The entropic optimum in 256-bit floats, by Newton's method on the dual.
//!
//! The potentials that it is given only start it: it goes on until its own marginal error is below 1e-30.

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;
use dashu_ratio::RBig;
use ot_std::Totals;

use crate::cases::Case;

pub type Big = FBig<HalfEven>;

pub fn big(x: f64) -> Big {
    Big::try_from(x).unwrap().with_precision(256).value()
}

fn float(x: &Big) -> f64 {
    x.to_f64().value()
}

fn sum(terms: impl IntoIterator<Item = Big>) -> Big {
    terms.into_iter().fold(big(0.0), |sum, term| sum + term)
}

#[derive(Debug)]
pub struct Reference {
    /// A dual value, so at most the optimum, and that plus far more than it can fall short.
    low: Big,
    high: Big,
    pub value: f64,
    pub transport_cost: f64,
}

/// The points with mass, as shares, and their costs over ε. A partial problem has its dummy as a row, so it is
/// transposed if the sources are the heavier side.
pub struct Dual {
    a: Vec<Big>,
    b: Vec<Big>,
    cost: Vec<Vec<Option<Big>>>,
    is_transposed: bool,
    /// Where each column came from.
    columns: Vec<usize>,
    epsilon: Big,
    total: Big,
}

/// The dual over ε, the plan, and what the columns lack.
struct Point {
    value: Big,
    plan: Vec<Vec<Big>>,
    lack: Vec<Big>,
}

impl Dual {
    pub fn new(a: &[f64], b: &[f64], cost: &[f64], totals: Totals, epsilon: f64) -> Self {
        let exact = |weights: &[f64]| weights.iter().map(|&w| RBig::try_from(w).unwrap()).collect::<Vec<_>>();
        let total = |weights: &[RBig]| weights.iter().fold(RBig::ZERO, |sum, weight| sum + weight);
        let round = |x: RBig| -> Big { x.to_float(256).value() };
        let is_transposed = totals == Totals::Partial && total(&exact(a)) > total(&exact(b));
        let (mut near, far) = if is_transposed { (exact(b), exact(a)) } else { (exact(a), exact(b)) };
        let real_rows = near.len();
        if totals == Totals::Partial {
            near.push(total(&far) - total(&near));
        }
        let with_mass = |weights: &[RBig]| (0..weights.len()).filter(|&at| !weights[at].is_zero()).collect::<Vec<_>>();
        let shares =
            |weights: &[RBig]| with_mass(weights).iter().map(|&at| round(&weights[at] / total(weights))).collect();
        let (columns, epsilon) = (with_mass(&far), big(epsilon));
        let cell = |i: usize, j: usize| {
            let cost =
                if i == real_rows { 0.0 } else { cost[if is_transposed { j * b.len() + i } else { i * b.len() + j }] };
            cost.is_finite().then(|| big(cost) / &epsilon)
        };
        let cost = with_mass(&near).iter().map(|&i| columns.iter().map(|&j| cell(i, j)).collect()).collect();
        let total = if totals == Totals::Normalize { big(1.0) } else { round(total(&near)) };
        Self { a: shares(&near), b: shares(&far), cost, is_transposed, columns, epsilon, total }
    }

    fn scaled(&self, g: &[f64]) -> Vec<Big> {
        self.columns.iter().map(|&j| big(g[j]) / &self.epsilon).collect()
    }

    /// Two numbers around the dual at one side's potentials and the best reply to them.
    pub fn around(&self, f: &[f64], g: &[f64]) -> (Big, Big) {
        let g = self.scaled(if self.is_transposed { f } else { g });
        let value = self.at(&g).value;
        let (rounding, unit) = (self.rounding(&g, &value), &self.total * &self.epsilon);
        ((&value - &rounding) * &unit, (value + rounding) * unit)
    }

    /// Above the rounding error of a dual value, which matters where an interval is a point.
    fn rounding(&self, g: &[Big], value: &Big) -> Big {
        let size = |x: &Big| x.clone().max(-x);
        (sum(self.b.iter().zip(g).map(|(b, g)| b * size(g))) + size(value) + big(1.0)) * big(1e-70)
    }

    fn at(&self, g: &[Big]) -> Point {
        let (mut value, mut plan) = (sum(self.b.iter().zip(g).map(|(b, g)| b * g)), Vec::new());
        for (a, costs) in self.a.iter().zip(&self.cost) {
            let gains: Vec<_> = costs.iter().zip(g).map(|(cost, g)| cost.as_ref().map(|cost| g - cost)).collect();
            let peak = gains.iter().flatten().max().unwrap();
            let power = |gain: &Option<Big>| {
                gain.as_ref().map(|gain| gain - peak).filter(|z| *z > big(-900.0)).map(|z| z.exp())
            };
            let row: Vec<Big> =
                gains.iter().zip(&self.b).map(|(gain, b)| power(gain).map_or(big(0.0), |e| e * b)).collect();
            let total = sum(row.iter().cloned());
            value -= a * (peak + total.ln());
            plan.push(row.iter().map(|cell| cell * a / &total).collect::<Vec<_>>());
        }
        let lack = self.b.iter().enumerate().map(|(j, b)| b - sum(plan.iter().map(|row| row[j].clone()))).collect();
        Point { value, plan, lack }
    }

    fn newton(&self, at: &Point, damping: f64) -> Vec<Big> {
        let m = self.b.len();
        let entry = |j: usize, k: usize| {
            let shared = sum(at.plan.iter().zip(&self.a).map(|(row, a)| &row[j] * &row[k] / a));
            if j == k {
                &self.b[j] * big(damping) + sum(at.plan.iter().map(|row| row[j].clone())) - shared
            } else {
                -shared
            }
        };
        let mut matrix: Vec<Vec<Big>> =
            (0..m).map(|j| (0..m).map(|k| entry(j, k)).chain([at.lack[j].clone()]).collect()).collect();
        for pivot in 0..m {
            let pivot_row = matrix[pivot].clone();
            for (_, row) in matrix.iter_mut().enumerate().filter(|row| row.0 != pivot) {
                let factor = &row[pivot] / &pivot_row[pivot];
                row.iter_mut().zip(&pivot_row).for_each(|(cell, above)| *cell -= &factor * above);
            }
        }
        (0..m).map(|j| &matrix[j][m] / &matrix[j][j]).collect()
    }
}

impl Reference {
    pub fn new(case: &Case, g: &[f64]) -> Self {
        let scaled = Dual::new(&case.a, &case.b, &case.cost, Totals::Equal, case.epsilon);
        let error = |point: &Point| point.lack.iter().map(|lack| float(lack).abs()).sum::<f64>();
        let mut g = scaled.scaled(g);
        let (mut point, mut damping) = (scaled.at(&g), 1e-9);
        for steps in 0.. {
            if error(&point) < 1e-30 {
                break;
            }
            assert!(steps < 1000, "the reference has not converged on {case:?}");
            let step = scaled.newton(&point, damping);
            // Where cells are forced to zero the optimum is at infinity: longer steps get there sooner.
            let mut improved = None;
            for length in [1.0, 4.0, 16.0] {
                let moved: Vec<Big> = g.iter().zip(&step).map(|(g, step)| g + step * big(length)).collect();
                let trial = scaled.at(&moved);
                if trial.value < improved.as_ref().map_or(&point, |(_, best): &(_, Point)| best).value {
                    break;
                }
                let is_quick = error(&trial) < 0.01 * error(&point);
                improved = Some((moved, trial));
                if is_quick {
                    break;
                }
            }
            damping = (damping * if improved.is_some() { 1e-3f64 } else { 30.0 }).max(1e-40);
            (g, point) = improved.unwrap_or((g, point));
        }
        let unit = &scaled.total * &scaled.epsilon;
        let terms = point.plan.iter().flatten().zip(scaled.cost.iter().flatten());
        let transport_cost = sum(terms.filter_map(|(mass, cost)| Some(mass * cost.as_ref()?))) * &unit;
        let low = (&point.value - scaled.rounding(&g, &point.value)) * &unit;
        let high = &low + &scaled.total * (big(case.scale) * big(1e-22) + &scaled.epsilon * big(1e-28));
        Self { value: float(&low), transport_cost: float(&transport_cost), low, high }
    }

    pub fn is_within(&self, lower: f64, upper: f64) -> bool {
        (lower == f64::NEG_INFINITY || big(lower) <= self.high) && (upper == f64::INFINITY || big(upper) >= self.low)
    }
}
