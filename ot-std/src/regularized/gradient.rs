//! The gradient of the Sinkhorn divergence.
//!
//! By the envelope theorem, that of OT_ε is Σ P ∂C in the points and the potentials in the weights.

use fearless_simd::{dispatch, f64x8, prelude::*};
use ot_nostd::{Metric, Side};

use super::ascent::Iterate;
use super::solution::complete;
use super::table::{Axis, Row, Table};
use super::vector::{self, BLOCK, Block};
use crate::geometry::Cloud;
use crate::points::Points;

/// Cells whose density is below e to minus this add nothing.
const REACH: f64 = 40.0;

/// The gradient of a [`Divergence`](super::Divergence). Its error is of the order of the marginal error.
///
/// Where a cost has a kink, as the Euclidean one has between equal points, this is a subgradient.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gradient {
    /// In the coordinates of the sources, laid out like them.
    pub x: Points<'static>,
    /// In the coordinates of the targets.
    pub y: Points<'static>,
    /// In the masses of the sources, for changes that keep their total. Its mean under those masses is zero.
    pub a: Vec<f64>,
    /// The same for the targets.
    pub b: Vec<f64>,
}

/// From the terms μ to ν, μ to μ and ν to ν.
pub(super) fn of_divergence(tables: &[Table<'_>; 3], iterates: &[Iterate], epsilon: f64) -> Gradient {
    let [across, sources, targets] = [0, 1, 2].map(|term| of_term(&tables[term], &iterates[term], epsilon));
    let less_half = |whole: &[f64], first: &[f64], second: &[f64], scale: f64| -> Vec<f64> {
        (0..whole.len()).map(|at| scale * (whole[at] - 0.5 * (first[at] + second[at]))).collect()
    };
    let in_points = |whole: &Points<'_>, own: &Gradient| {
        Points::owned(
            less_half(whole.as_slice(), own.x.as_slice(), own.y.as_slice(), tables[0].mass()),
            whole.dimension(),
        )
    };
    let in_weights = |whole: &[f64], own: &Gradient, axis: &Axis| {
        let gradient = less_half(whole, &own.a, &own.b, 1.0);
        let mean = axis.mean(axis.gather(&gradient));
        gradient.iter().map(|value| value - mean).collect()
    };
    Gradient {
        x: in_points(&across.x, &sources),
        y: in_points(&across.y, &targets),
        a: in_weights(&across.a, &sources, &tables[0].rows),
        b: in_weights(&across.b, &targets, &tables[0].columns),
    }
}

/// What the rows of one term share.
struct Term<'a> {
    cloud: &'a Cloud,
    metric: Metric,
    g: Vec<Block>,
    shares: Vec<Block>,
    epsilon: f64,
}

/// The gradient of one OT_ε, in shares.
fn of_term(table: &Table<'_>, iterate: &Iterate, epsilon: f64) -> Gradient {
    let (x, y, metric) = table.problem.cost().as_points().expect("a divergence has points");
    let (dimension, rows, columns) = (x.dimension(), &table.rows, &table.columns);
    let cloud = Cloud::new(&y.select(columns.origin.iter().map(|&at| at as usize)));
    let (g, shares) = (Block::pack(&iterate.g, f64::NEG_INFINITY), Block::pack(&columns.shares, 0.0));
    let (term, boxes) = (Term { cloud: &cloud, metric, g, shares, epsilon }, table.boxes(&iterate.g));
    let parts = table.map(|indices, row| {
        let mut of_rows = vec![0.0; indices.len() * dimension];
        let mut of_columns = vec![Block::splat(0.0); table.blocks() * dimension];
        for (index, pull) in indices.zip(of_rows.chunks_mut(dimension.max(1))) {
            let (f, point) = (iterate.f[index], x.point(rows.origin[index] as usize));
            table.read(index, boxes.as_ref(), f + REACH * epsilon, row);
            dispatch!(table.level, simd => term.add_row(simd, row, (point, f, rows.shares[index]), pull, &mut of_columns));
        }
        (of_rows, of_columns)
    });
    let (mut in_x, mut in_y) = (vec![0.0; x.as_slice().len()], vec![0.0; y.as_slice().len()]);
    for (pull, &index) in parts.iter().flat_map(|part| part.0.chunks(dimension.max(1))).zip(&rows.origin) {
        in_x[index as usize * dimension..][..dimension].copy_from_slice(pull);
    }
    let pulls = Block::total(parts.iter().map(|part| &part.1[..]), table.blocks() * dimension * BLOCK);
    for (at, &index) in columns.origin.iter().enumerate() {
        for axis in 0..dimension {
            in_y[index as usize * dimension + axis] = pulls[(at / BLOCK * dimension + axis) * BLOCK + at % BLOCK];
        }
    }
    Gradient {
        x: Points::owned(in_x, dimension),
        y: Points::owned(in_y, dimension),
        a: complete(table, Side::Source, &iterate.f, &iterate.g, epsilon),
        b: complete(table, Side::Target, &iterate.g, &iterate.f, epsilon),
    }
}

impl Term<'_> {
    /// Sets `pull` to Σ P ∂C/∂x, and adds P ∂C/∂y to the columns, which are laid out by block and then by axis.
    #[inline(always)]
    fn add_row<S: Simd>(
        &self,
        simd: S,
        row: &Row,
        source: (&[f64], f64, f64),
        pull: &mut [f64],
        columns: &mut [Block],
    ) {
        let ((point, f, share), zero) = (source, f64x8::splat(simd, 0.0));
        let mut sums = vec![Block::splat(0.0); point.len()];
        for (&block, costs) in row.blocks.iter().zip(&row.values) {
            let block = block as usize;
            for half in 0..2 {
                let cost = costs.get(simd, half);
                let exponent = ((self.g[block].get(simd, half) - cost) + f) / self.epsilon;
                let density = vector::exp(simd, exponent.min(vector::MOST_EXPONENT));
                let mut mass = (density * self.shares[block].get(simd, half)).min(1.0) * share;
                if self.metric == Metric::Euclidean {
                    mass = cost.simd_gt(zero).select(mass / cost, zero);
                }
                for (axis, lanes) in self.cloud.block(block).iter().enumerate() {
                    let gap = f64x8::load_array_ref(simd, &lanes[half]) - point[axis];
                    let push = match self.metric {
                        Metric::SqEuclidean => mass * (gap + gap),
                        Metric::Euclidean => mass * gap,
                        Metric::Cityblock => gap.simd_eq(zero).select(zero, mass.copysign(gap)),
                        _ => {
                            // The first of the widest axes takes it all.
                            let is_widest = gap.abs().simd_eq(cost) & cost.simd_gt(zero);
                            let push = is_widest.select(mass.copysign(gap), zero);
                            mass = is_widest.select(zero, mass);
                            push
                        }
                    };
                    sums[axis].add(simd, 0, push);
                    columns[block * point.len() + axis].add(simd, half, push);
                }
            }
        }
        for (pull, sum) in pull.iter_mut().zip(&sums) {
            *pull = -vector::sum(sum.get(simd, 0));
        }
    }
}
