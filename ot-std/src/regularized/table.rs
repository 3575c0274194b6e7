//! A problem as the iterative solvers see it: the points with mass, and each row's costs in blocks.
//!
//! Invariant: masses are shares of the total, each the rounding of an exact positive fraction. A partial
//! problem has its dummy as one more point. A cell that a row does not list is forbidden or pruned.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use fearless_simd::{Level, dispatch, prelude::*};
use ot_nostd::engine::Interval;
use ot_nostd::{Metric, Side};
use rayon::prelude::*;

use super::vector::{BLOCK, Block};
use crate::cost::{Cost, Kind, Survey};
use crate::error::Result;
use crate::exact::Masses;
use crate::geometry::{self, Boxes, Cloud};
use crate::points::Points;
use crate::problem::Problem;

/// The iterations treat a smaller share as this one, which keeps exp(-σ/ε) far from overflow.
pub(super) const LEAST_SHARE: f64 = 1e-270;
/// Up to this dimension, costs are quicker to compute than to load, and boxes prune well.
const LOW_DIMENSION: usize = 6;
/// The fewest columns for which ordering and pruning pay.
const PRUNABLE: usize = 256;
/// A task has at least this many rows, since it sums into columns of its own.
const ROWS_PER_TASK: usize = 64;
/// The most columns that all the tasks together sum into: 8 MiB.
const TASK_COLUMNS: usize = 1 << 20;

/// The points of one side that have mass.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    /// The index of each in the problem. A dummy's is the number of real points.
    pub(super) origin: Vec<u32>,
    pub(super) shares: Vec<f64>,
    /// The shares, raised to `LEAST_SHARE`.
    pub(super) weights: Vec<f64>,
    /// The number of points in the problem, with the dummy.
    pub(super) padded: usize,
}

impl Axis {
    fn new(origin: Vec<u32>, padded: usize, share: impl Fn(usize) -> f64) -> Self {
        let shares: Vec<f64> = origin.iter().map(|&index| share(index as usize)).collect();
        Self { weights: shares.iter().map(|share| share.max(LEAST_SHARE)).collect(), origin, shares, padded }
    }

    pub(super) fn len(&self) -> usize {
        self.origin.len()
    }

    /// Holds the real share.
    pub(super) fn share(&self, index: usize) -> Interval<f64> {
        Interval { lower: self.shares[index].next_down().max(0.0), upper: self.shares[index].next_up() }
    }

    /// Σ weight × value.
    pub(super) fn mean(&self, values: impl IntoIterator<Item = f64>) -> f64 {
        self.weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
    }

    /// The values in the problem's order, with zeros for the points without mass.
    pub(super) fn scatter(&self, values: &[f64]) -> Vec<f64> {
        let mut scattered = vec![0.0; self.padded];
        self.origin.iter().zip(values).for_each(|(&index, &value)| scattered[index as usize] = value);
        scattered
    }

    /// The reverse. A dummy that `values` lacks gets zero.
    pub(super) fn gather(&self, values: &[f64]) -> Vec<f64> {
        self.origin.iter().map(|&index| values.get(index as usize).copied().unwrap_or(0.0)).collect()
    }
}

/// Both clouds, in the order of the axes.
#[derive(Debug)]
pub(super) struct Clouds {
    pub(super) x: Points<'static>,
    pub(super) y: Points<'static>,
    pub(super) lanes: Cloud,
    pub(super) metric: Metric,
}

/// Some blocks of one row.
#[derive(Debug, Default)]
pub(super) struct Row {
    pub(super) blocks: Vec<u32>,
    /// For each listed block, first its costs and then whatever the caller makes of them. It may be longer.
    pub(super) values: Vec<Block>,
}

#[derive(Debug)]
pub(super) struct Table<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) rows: Axis,
    pub(super) columns: Axis,
    /// The exact masses, and their total M.
    pub(super) masses: Masses,
    pub(super) total: Interval<f64>,
    /// It covers the dummy's zero cost.
    pub(super) survey: Survey,
    pub(super) level: Level,
    /// Present if the costs are computed from them.
    pub(super) clouds: Option<Clouds>,
    /// A copy of costs that are slow to read.
    stored: Option<Cost<'static>>,
    /// For each of the problem's columns, its place on the axis.
    places: Vec<Option<u32>>,
    /// Whether it is known that a plan exists.
    is_feasible: AtomicBool,
}

impl<'a> Table<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, memory: usize) -> Result<Self> {
        Self::with_columns(problem, memory, |_| true)
    }

    /// Leaves out the columns that `keep` refuses, so that the others' shares sum to less than 1.
    pub(super) fn with_columns(problem: &'a Problem<'a>, memory: usize, keep: impl Fn(usize) -> bool) -> Result<Self> {
        let (mut survey, masses) = (problem.survey()?, Masses::new(problem).0);
        let (sources, targets) = masses.numerators.split_at(masses.rows);
        let mut rows: Vec<u32> = (0..sources.len() as u32).filter(|&at| !sources[at as usize].is_zero()).collect();
        let is_kept = |&at: &u32| !targets[at as usize].is_zero() && keep(at as usize);
        let mut columns: Vec<u32> = (0..targets.len() as u32).filter(is_kept).collect();
        let has_dummy = (sources.len(), targets.len()) != problem.shape();
        if has_dummy {
            (survey.least, survey.largest) = (survey.least.min(0.0), survey.largest.max(0.0));
        }

        let cost = problem.cost();
        let computed = cost.as_points().filter(|&(x, _, metric)| {
            geometry::has_kernel(metric) && !has_dummy && (x.dimension() <= LOW_DIMENSION || !cost.fits(memory))
        });
        let clouds = computed.map(|(x, y, metric)| {
            if columns.len() >= PRUNABLE {
                geometry::sort_along_tree(x, &mut rows);
                geometry::sort_along_tree(y, &mut columns);
            }
            let select = |points: &Points<'_>, order: &[u32]| points.select(order.iter().map(|&at| at as usize));
            let y = select(y, &columns);
            Clouds { x: select(x, &rows), lanes: Cloud::new(&y), y, metric }
        });
        let is_quick =
            clouds.is_some() || matches!(cost.kind, Kind::Sparse(_) | Kind::Dense { column_major: false, .. });
        let stored = (!is_quick && cost.fits(memory)).then(|| cost.stored());

        let mut places = vec![None; targets.len()];
        columns.iter().zip(0..).for_each(|(&column, place)| places[column as usize] = Some(place));
        let rows = Axis::new(rows, sources.len(), |index| sources[index].over(&masses.total));
        let columns = Axis::new(columns, targets.len(), |index| targets[index].over(&masses.total));
        let total = masses.total.over(&masses.denominator);
        let total = Interval { lower: total.next_down().max(0.0), upper: total.next_up() };
        let (level, is_feasible) = (geometry::level(), AtomicBool::new(!survey.has_forbidden));
        Ok(Self { problem, rows, columns, masses, total, survey, level, clouds, stored, places, is_feasible })
    }

    fn costs(&self) -> &Cost<'a> {
        self.stored.as_ref().unwrap_or(self.problem.cost())
    }

    pub(super) fn axis(&self, side: Side) -> &Axis {
        if side == Side::Source { &self.rows } else { &self.columns }
    }

    /// M, rounded to nearest.
    pub(super) fn mass(&self) -> f64 {
        self.masses.total.over(&self.masses.denominator)
    }

    pub(super) fn blocks(&self) -> usize {
        self.columns.len().div_ceil(BLOCK)
    }

    /// Whether a row may leave out blocks even where nothing is pruned.
    pub(super) fn is_sparse(&self) -> bool {
        matches!(self.costs().kind, Kind::Sparse(_))
    }

    /// Whether every cell between two points with mass is allowed.
    pub(super) fn is_complete(&self) -> bool {
        let (mut row, has_empty) =
            (Row::default(), self.rows.len() + self.columns.len() < self.masses.numerators.len());
        let is_whole = |index| {
            self.read(index, None, 0.0, &mut row);
            self.cells(&row).count() == self.columns.len()
        };
        !self.survey.has_forbidden || has_empty && (0..self.rows.len()).all(is_whole)
    }

    /// The cost between two points of the problem, either of which may be the dummy.
    pub(super) fn cost(&self, row: usize, column: usize) -> f64 {
        let (rows, columns) = self.costs().shape();
        if row < rows && column < columns { self.costs().get(row, column) } else { 0.0 }
    }

    /// What [`read`](Self::read) prunes with, where that pays.
    pub(super) fn boxes(&self, g: &[f64]) -> Option<Boxes<'_>> {
        self.clouds.as_ref().filter(|_| self.can_prune()).map(|clouds| Boxes::new(&clouds.lanes, clouds.metric, g))
    }

    /// Whether there are clouds in k-d order, for which boxes are sound and pay.
    pub(super) fn can_prune(&self) -> bool {
        let is_low = self.clouds.as_ref().is_some_and(|clouds| clouds.x.dimension() <= LOW_DIMENSION);
        let is_large = self.columns.len() >= PRUNABLE && self.rows.len() >= ROWS_PER_TASK;
        is_low && is_large && self.survey.largest <= Boxes::MAX_COST
    }

    /// The rows, split by the shape alone, so that sums do not depend on the number of threads.
    pub(super) fn tasks(&self) -> Vec<Range<usize>> {
        let (rows, columns) = (self.rows.len(), self.columns.len());
        let most = (TASK_COLUMNS / columns).clamp(4, 64);
        let length =
            geometry::lines_per_task(columns).max(ROWS_PER_TASK.min(rows.div_ceil(4))).max(rows.div_ceil(most));
        (0..rows).step_by(length).map(|first| first..rows.min(first + length)).collect()
    }

    /// Runs `work` on each task's rows, and gives the results in order.
    pub(super) fn map<R: Send>(&self, work: impl Fn(Range<usize>, &mut Row) -> R + Sync) -> Vec<R> {
        match &self.tasks()[..] {
            [rows] => vec![work(rows.clone(), &mut Row::default())],
            tasks => tasks.par_iter().map_init(Row::default, |row, rows| work(rows.clone(), row)).collect(),
        }
    }

    /// The costs of a row. With boxes, blocks may be left out in which all of C - g is at least `limit`.
    /// The lanes past the last column hold a cost of no meaning, which is not NaN.
    pub(super) fn read(&self, index: usize, boxes: Option<&Boxes<'_>>, limit: f64, row: &mut Row) {
        row.values.resize(self.blocks(), Block::splat(f64::INFINITY));
        row.blocks.clear();
        if let Some(clouds) = &self.clouds {
            return dispatch!(self.level, simd => read_points(simd, clouds, index, boxes, limit, row));
        }
        let (origin, (rows, columns)) = (self.rows.origin[index] as usize, self.costs().shape());
        match &self.costs().kind {
            Kind::Sparse(sparse) if origin < rows => {
                let dummy = (self.places.len() > columns).then_some((columns, 0.0));
                for (column, cost) in sparse.row(origin).iter().copied().chain(dummy) {
                    let Some(place) = self.places[column] else { continue };
                    if row.blocks.last() != Some(&(place / BLOCK as u32)) {
                        row.values[row.blocks.len()] = Block::splat(f64::INFINITY);
                        row.blocks.push(place / BLOCK as u32);
                    }
                    let lanes = row.values[row.blocks.len() - 1].lanes_mut();
                    let end = if place as usize + 1 == self.columns.len() { BLOCK } else { place as usize % BLOCK + 1 };
                    lanes[place as usize % BLOCK..end].fill(cost);
                }
                return;
            }
            Kind::Dense { data, column_major: false }
                if origin < rows && self.columns.len() == columns && self.places.len() == columns =>
            {
                let (whole, rest) = data[origin * columns..][..columns].as_chunks::<BLOCK>();
                row.values.iter_mut().zip(whole).for_each(|(block, costs)| block.lanes_mut().copy_from_slice(costs));
                if let Some(last) = row.values.get_mut(whole.len()) {
                    *last = Block::splat(rest[0]);
                    last.lanes_mut()[..rest.len()].copy_from_slice(rest);
                }
            }
            _ => {
                for (block, columns) in row.values.iter_mut().zip(self.columns.origin.chunks(BLOCK)) {
                    let mut cost = 0.0;
                    for (lane, slot) in block.lanes_mut().iter_mut().enumerate() {
                        cost = columns.get(lane).map_or(cost, |&column| self.cost(origin, column as usize));
                        *slot = cost;
                    }
                }
            }
        }
        row.blocks.extend(0..self.blocks() as u32);
    }

    /// The allowed cells of a row that has been read: column and cost, by ascending column.
    pub(super) fn cells<'r>(&self, row: &'r Row) -> impl Iterator<Item = (usize, f64)> + use<'r> {
        let columns = self.columns.len();
        let blocks = row.blocks.iter().zip(&row.values);
        blocks
            .flat_map(move |(&block, costs)| (block as usize * BLOCK..columns).zip(costs.lanes().iter().copied()))
            .filter(|cell| cell.1 < f64::INFINITY)
    }

    /// The error of a problem that has no plan, or nothing if it has one.
    pub(super) fn refuse_if_infeasible(&self) -> Result<()> {
        if !self.is_feasible.load(Ordering::Relaxed)
            && let Err(error @ crate::Error::Infeasible(_)) = crate::exact::solve(self.problem, &Default::default())
        {
            return Err(error);
        }
        self.is_feasible.store(true, Ordering::Relaxed);
        Ok(())
    }
}

#[inline(always)]
fn read_points<S: Simd>(simd: S, clouds: &Clouds, index: usize, boxes: Option<&Boxes<'_>>, limit: f64, row: &mut Row) {
    let point = clouds.x.point(index);
    match boxes.filter(|_| limit < f64::INFINITY) {
        Some(boxes) => boxes.list_blocks(simd, point, limit, &mut row.blocks),
        None => row.blocks.extend(0..clouds.lanes.blocks() as u32),
    }
    for (&block, costs) in row.blocks.iter().zip(&mut row.values) {
        // The commonest metric gets a loop without the others' branches.
        let [low, high] = match clouds.metric {
            Metric::SqEuclidean => clouds.lanes.costs(simd, Metric::SqEuclidean, point, block as usize),
            metric => clouds.lanes.costs(simd, metric, point, block as usize),
        };
        costs.set(0, low);
        costs.set(1, high);
    }
}
