//! The entropic dual in g: Σ α f(g) + Σ β g, whose plain step is Sinkhorn's.

use super::ascent::{Dual, Iterate};
use super::kernel::{Kernel, Pass};
use super::newton::Curvature;
use super::schedule::column_minima;
use super::table::{Row, Table};
use crate::error::Result;

/// A pass may neglect this part of the tolerance, within `ACCURACY`.
const NEGLECT: f64 = 0.085;
const ACCURACY: (f64, f64) = (1e-17, 1e-4);
/// The curvature leaves out cells whose mass is below this part of the damping.
const FAINT: f64 = 1e-3;

#[derive(Debug)]
pub(super) struct Entropic<'a> {
    table: &'a Table<'a>,
    pub(super) kernel: Kernel<'a>,
    /// The weight τ of a KL penalty that stands in for the columns' constraint.
    relaxation: Option<f64>,
}

impl<'a> Entropic<'a> {
    pub(super) fn new(table: &'a Table<'a>, memory: usize, relaxation: Option<f64>) -> Self {
        Self { table, kernel: Kernel::new(table, memory), relaxation }
    }

    /// The logarithm of what each column should receive over its share, and the columns' part of the dual.
    ///
    /// Under a penalty a column wants β exp(-(g + ε ln β)/τ), up to the factor that makes the total 1.
    fn demand(&self, g: &[f64], epsilon: f64) -> (Vec<f64>, f64) {
        let columns = &self.table.columns;
        let Some(tau) = self.relaxation else { return (vec![0.0; g.len()], columns.mean(g.iter().copied())) };
        let prices: Vec<f64> = g.iter().zip(&columns.weights).map(|(g, &w)| g + epsilon * libm::log(w)).collect();
        let (least, total) = (prices.iter().fold(f64::INFINITY, |a, &b| a.min(b)), columns.weights.iter().sum::<f64>());
        let exponents = prices.iter().map(|price| (least - price) / tau);
        let less_one = columns.mean(exponents.clone().map(libm::expm1)) / total;
        let log_mean = match less_one > -0.5 {
            true => libm::log1p(less_one),
            false => libm::log(columns.mean(exponents.clone().map(libm::exp)) / total),
        };
        (exponents.map(|exponent| exponent - log_mean - libm::log(total)).collect(), least - tau * log_mean)
    }
}

impl<'a> Dual<'a> for Entropic<'a> {
    fn table(&self) -> &'a Table<'a> {
        self.table
    }

    fn unit(&self, epsilon: f64) -> f64 {
        epsilon
    }

    fn evaluate(&mut self, g: Vec<f64>, epsilon: f64, tolerance: f64) -> Iterate {
        let (table, accuracy) = (self.table, (NEGLECT * tolerance).clamp(ACCURACY.0, ACCURACY.1));
        let Pass { f, ratios, neglected } = self.kernel.pass(&g, epsilon, accuracy);
        let (wanted, columns_part) = self.demand(&g, epsilon);
        let reach = self.relaxation.map_or(epsilon, |tau| epsilon * (tau / (tau + epsilon)));
        // A column that receives next to nothing may get more from cells that were left out.
        let least = if neglected > 0.0 { accuracy } else { accuracy * ACCURACY.0 };
        let mut step: Vec<f64> =
            ratios.iter().zip(&wanted).map(|(r, w)| reach * (w - libm::log(r.max(least)))).collect();
        if self.relaxation.is_some() {
            step.iter_mut().zip(&ratios).filter(|pair| *pair.1 < least).for_each(|(step, _)| *step = step.max(0.0));
        } else if ratios.iter().any(|&ratio| ratio < least) {
            // It can at least rise until one of its cells has no slack.
            for ((step, g), top) in step.iter_mut().zip(&g).zip(column_minima(table, Some(&f)).1) {
                *step = if top > *g { step.max(top - g) } else { *step };
            }
        }
        let gap = |at: usize| if wanted[at] == 0.0 { 1.0 } else { libm::exp(wanted[at]) } - ratios[at];
        let gradient = (0..g.len()).map(|at| table.columns.weights[at] * gap(at)).collect();
        let value = table.rows.mean(f.iter().copied()) + columns_part;
        Iterate { step, neglected, ..Iterate::new(table, f, g, gradient, value, epsilon) }
    }

    fn stiffness(&self) -> Vec<f64> {
        self.table.columns.weights.clone()
    }

    fn curvature(&self, at: &Iterate, epsilon: f64, damping: f64) -> Curvature {
        let (table, mut row, mut cells) = (self.table, Row::default(), Vec::new());
        let (wanted, weights) = (self.demand(&at.g, epsilon).0, &table.columns.weights);
        let softness = self.relaxation.map_or(0.0, |tau| epsilon / tau);
        let mut curvature =
            Curvature::new(wanted.iter().zip(weights).map(|(&w, b)| softness * b * libm::exp(w)).collect());
        let (boxes, faint) = (table.boxes(&at.g), FAINT * damping.min(1.0));
        let reach = -epsilon * libm::log(faint);
        for (index, (&f, &share)) in at.f.iter().zip(&table.rows.weights).enumerate() {
            table.read(index, boxes.as_ref(), f + reach, &mut row);
            cells.clear();
            for (column, cost) in table.cells(&row) {
                let slack = (cost - at.g[column]) - f;
                if slack < reach {
                    let mass = (libm::exp(-slack / epsilon) * weights[column]).min(1.0) * share;
                    cells.push((column as u32, mass));
                }
            }
            curvature.add_row(&cells);
        }
        curvature
    }

    fn refuse_if_unbounded(&self) -> Result<()> {
        if self.relaxation.is_some() { Ok(()) } else { self.table.refuse_if_infeasible() }
    }
}
