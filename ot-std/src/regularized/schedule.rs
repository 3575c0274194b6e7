//! Lowers the regularisation by stages, from the spread of the costs to the strength that is asked for.

use fearless_simd::{dispatch, f64x8, prelude::*};
use ot_nostd::engine::Elementary;
use ot_nostd::sinkhorn::Reason;

use super::ascent::{Dual, Iterate, climb};
use super::options::{Control, LARGEST};
use super::table::{Row, Table};
use super::vector::Block;
use crate::error::Result;

/// The strength falls by this factor from one stage to the next.
const COOLING: f64 = 0.25;
/// With less than this factor to go, a stage needs only `ROUGH` for its error. With more, a sliver of mass
/// that an early stage ignores would have too far to go in a late one.
const SHORT_DESCENT: f64 = 300.0;
const ROUGH: f64 = 0.02;
/// The rows from which the spread of the costs is estimated.
const SAMPLE: usize = 32;

/// For each column, the least C - f. If `f` is `None`, it is each row's least cost. Also gives that f,
/// and the largest C - f.
pub(super) fn column_minima(table: &Table<'_>, f: Option<&[f64]>) -> (Vec<f64>, Vec<f64>, f64) {
    let parts = table.map(|rows, row| {
        let (mut minima, mut offsets, mut largest) = (vec![Block::splat(f64::INFINITY); table.blocks()], vec![], 0f64);
        for index in rows {
            table.read(index, None, 0.0, row);
            let (offset, most) = dispatch!(table.level, simd => lower(simd, row, f.map(|f| f[index]), &mut minima));
            largest = largest.max(most - offset);
            offsets.push(offset);
        }
        (minima, offsets, largest)
    });
    let mut g = vec![f64::INFINITY; table.columns.len()];
    for (minima, _, _) in &parts {
        g.iter_mut().zip(minima.iter().flat_map(Block::lanes)).for_each(|(g, least)| *g = g.min(*least) + 0.0);
    }
    let largest = parts.iter().fold(0.0, |largest, part| part.2.max(largest));
    (parts.into_iter().flat_map(|part| part.1).collect(), g, largest)
}

#[inline(always)]
fn lower<S: Simd>(simd: S, row: &Row, f: Option<f64>, minima: &mut [Block]) -> (f64, f64) {
    let (mut least, mut most) = (f64x8::splat(simd, f64::INFINITY), f64x8::splat(simd, f64::NEG_INFINITY));
    for costs in &row.values[..row.blocks.len()] {
        least = least.min(costs.get(simd, 0).min(costs.get(simd, 1)));
        most = most.max(costs.get(simd, 0).max(costs.get(simd, 1)));
    }
    let f = f.unwrap_or(least.reduce_min() + 0.0);
    if f.is_finite() {
        for (&block, costs) in row.blocks.iter().zip(&row.values) {
            let minima = &mut minima[block as usize];
            for half in 0..2 {
                minima.set(half, minima.get(simd, half).min(costs.get(simd, half) - f));
            }
        }
    }
    (f, most.reduce_max())
}

/// Where a run starts.
#[derive(Debug)]
pub(super) struct Start {
    pub(super) g: Vec<f64>,
    /// About how far the potentials have to move.
    pub(super) distance: f64,
    /// At least the spread of any row's costs; infinite if that is not known or a cell is forbidden.
    pub(super) range: f64,
}

impl Start {
    pub(super) fn at(g: Vec<f64>, distance: f64) -> Self {
        Self { g, distance, range: f64::INFINITY }
    }

    /// From the rows' and then the columns' least costs. `unit` is that of the final strength.
    pub(super) fn cold(table: &Table<'_>, unit: f64) -> Result<Self> {
        let (f, g, range) = column_minima(table, None);
        if !f.iter().chain(&g).all(|potential| potential.abs() <= LARGEST) {
            table.refuse_if_infeasible()?;
            return Err(ot_nostd::Error::Overflow.into());
        }
        let (mut row, mut slacks) = (Row::default(), Vec::new());
        let stride = table.columns.len().div_ceil(SAMPLE) | 1;
        for index in (0..f.len()).step_by(f.len().div_ceil(SAMPLE)) {
            table.read(index, None, 0.0, &mut row);
            let cells = table.cells(&row).step_by(if table.is_sparse() { 1 } else { stride });
            slacks.extend(cells.map(|(column, cost)| cost - f[index] - g[column]).filter(|&slack| slack > 0.0));
        }
        // A slack beyond reach is as good as forbidden: potentials that could cross it have no bits left.
        let least = slacks.iter().fold(f64::INFINITY, |least, &slack| slack.min(least));
        slacks.retain(|&slack| slack <= f64::REACH * unit.max(least.min(f64::REACH * unit)));
        let distance = slacks.iter().map(|slack| slack / slacks.len() as f64).sum::<f64>().min(LARGEST);
        Ok(Self { g, distance, range: if table.is_sparse() { f64::INFINITY } else { range } })
    }
}

/// Moves g so that the heaviest column's is zero. What a large strength left there would cost a small one its
/// precision.
fn recentre(table: &Table<'_>, g: &mut [f64]) {
    let weights = &table.columns.weights;
    let shift = g[(0..g.len()).fold(0, |best, at| if weights[at] > weights[best] { at } else { best })];
    g.iter_mut().for_each(|g| *g -= shift);
}

/// The first pass at a strength, which is made whether or not iterations are left.
pub(super) fn enter<'a>(
    dual: &mut impl Dual<'a>,
    g: Vec<f64>,
    strength: f64,
    tolerance: f64,
    control: &mut Control<'_>,
) -> Result<Iterate> {
    let iterate = dual.evaluate(g, strength, tolerance);
    if !iterate.is_sound() {
        dual.refuse_if_unbounded()?;
        return Err(ot_nostd::Error::Overflow.into());
    } else if control.obstacle().is_none() {
        control.count(iterate.error);
    }
    Ok(iterate)
}

/// Runs through the stages, and gives an iterate at `strength`, however early the run is stopped.
pub(super) fn descend<'a>(
    dual: &mut impl Dual<'a>,
    start: Start,
    strength: f64,
    tolerance: f64,
    control: &mut Control<'_>,
) -> Result<(Iterate, Option<Reason>)> {
    let Start { mut g, distance, .. } = start;
    let mut ratio = (COOLING * distance / dual.unit(strength)).min(LARGEST / strength);
    let is_long = ratio > SHORT_DESCENT;
    let mut previous: Option<Vec<f64>> = None;
    // A last stage of less than this factor saves less than its absorption costs.
    while ratio > 2.0 && control.obstacle().is_none() {
        let tolerance = if is_long { tolerance } else { tolerance.max(ROUGH) };
        recentre(dual.table(), &mut g);
        let mut iterate = enter(dual, g, ratio * strength, tolerance, control)?;
        let reason = climb(dual, &mut iterate, ratio * strength, tolerance, control)?;
        g = iterate.g;
        recentre(dual.table(), &mut g);
        let next = if ratio * COOLING > 2.0 { ratio * COOLING } else { 1.0 };
        // Near zero the optimal potentials are linear in the strength.
        if let Some(before) = previous.replace(g.clone()).filter(|_| is_long && reason.is_none()) {
            let part = (ratio - next) / (ratio / COOLING - ratio);
            g.iter_mut().zip(before).for_each(|(g, before)| *g += part * (*g - before));
        }
        ratio = next;
    }
    recentre(dual.table(), &mut g);
    let mut iterate = enter(dual, g, strength, tolerance, control)?;
    let reason = climb(dual, &mut iterate, strength, tolerance, control)?;
    Ok((iterate, reason))
}
