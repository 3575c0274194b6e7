//! One Sinkhorn pass: from g, the f that gives every row its mass, and what each column then receives.
//!
//! A pass that *absorbs* computes exp((f + g - C)/ε) afresh, and stores the blocks that are not
//! negligible if they fit the budget. Later passes only scale that kernel, until g has drifted too far.
//! Where the accuracy allows, the kernel is *rough*: from a shorter exp, and stored in single precision.
//!
//! Invariant: what is left out or rounded off is at most `neglected` of any row's or column's mass. No certificate rests on
//! this: the iterate is measured anew.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use rayon::prelude::*;

use super::table::{Row, Table};
use super::vector::{self, Block, Compact, Fused, ROUGH_ERROR, Stored};
use crate::cost::Survey;
use crate::geometry::Boxes;

/// How far g may drift, in ε and from one end to the other, from a kernel that leaves blocks out.
const DRIFT: f64 = 10.0;
/// The same for a whole kernel, whose entries only have to stay above underflow.
const WHOLE_DRIFT: f64 = 30.0;
/// How far, in ε, a row's potential may rise above the last one before the row is read again.
const RISE: f64 = 0.5;
/// The relative error of a rough kernel, and the least share for which its entries stay in the range of `f32`.
const ROUGH_ACCURACY: f64 = ROUGH_ERROR + f32::EPSILON as f64 / 2.0;
const ROUGH_SHARE: f64 = 1e-15;

/// The stored blocks. Only one of the two is in use.
#[derive(Debug, Default)]
struct Entries {
    fine: Vec<Block>,
    rough: Vec<Compact>,
}

/// The stored rows of one task.
#[derive(Debug, Default)]
struct Strip {
    rows: Range<usize>,
    /// For each row: its potential and Σ β K when it was absorbed, and where its blocks end.
    heads: Vec<(f64, f64, usize)>,
    blocks: Vec<u32>,
    entries: Entries,
    /// Whether a block was left out as negligible, and whether one did not fit.
    is_cut: bool,
    overflowed: bool,
    /// The results of the last pass: f, and Σ α K / (Σ β K) for each column.
    f: Vec<f64>,
    sums: Vec<Block>,
}

#[derive(Debug)]
pub(super) struct Kernel<'a> {
    table: &'a Table<'a>,
    weights: Vec<Block>,
    memory: usize,
    strips: Vec<Strip>,
    /// The g that was absorbed, with its ε and the accuracy asked for. Empty if nothing is stored.
    base: Vec<f64>,
    settings: (f64, f64),
    /// Whether the last kernel did not fit.
    is_streaming: bool,
    /// Whether it came from the rough exp.
    is_rough: bool,
}

/// What a pass finds.
#[derive(Debug)]
pub(super) struct Pass {
    pub(super) f: Vec<f64>,
    /// What each column receives, over its share.
    pub(super) ratios: Vec<f64>,
    pub(super) neglected: f64,
}

/// What the tasks of an absorbing pass share.
struct Absorption<'a> {
    table: &'a Table<'a>,
    weights: &'a [Block],
    g: Vec<Block>,
    boxes: Option<Boxes<'a>>,
    epsilon: f64,
    /// Entries below exp(-cut) are negligible.
    cut: f64,
    /// The blocks that a row may store, on average.
    room: usize,
    is_rough: bool,
}

impl<'a> Kernel<'a> {
    pub(super) fn new(table: &'a Table<'a>, memory: usize) -> Self {
        let strip = |rows: Range<usize>| Strip { f: vec![f64::INFINITY; rows.len()], rows, ..Strip::default() };
        Self {
            table,
            weights: Block::pack(&table.columns.weights, 0.0),
            memory,
            strips: table.tasks().into_iter().map(strip).collect(),
            base: Vec::new(),
            settings: (0.0, 0.0),
            is_streaming: false,
            is_rough: false,
        }
    }

    /// Says about what the next pass will find for f, so that it can prune from its start.
    pub(super) fn expect(&mut self, f: &[f64]) {
        self.strips.iter_mut().for_each(|strip| strip.f.copy_from_slice(&f[strip.rows.clone()]));
    }

    /// Frees the stored kernel.
    pub(super) fn release(&mut self) {
        self.base.clear();
        for strip in &mut self.strips {
            (strip.blocks, strip.entries, strip.sums) = Default::default();
        }
    }

    /// A pass that neglects at most `accuracy` of any mass.
    pub(super) fn pass(&mut self, g: &[f64], epsilon: f64, accuracy: f64) -> Pass {
        let drifts: Vec<f64> = g.iter().zip(&self.base).map(|(g, base)| (g - base) / epsilon).collect();
        let (least, most) = drifts.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(a, b), &d| (a.min(d), b.max(d)));
        let is_same = !drifts.is_empty() && self.settings.0 == epsilon && self.settings.1 <= accuracy;
        let mut scales = vec![1.0; g.len()];
        if is_same && most - least <= if self.is_cut() { DRIFT } else { WHOLE_DRIFT } {
            scales.iter_mut().zip(&drifts).for_each(|(scale, drift)| *scale = libm::exp(drift - most));
            let weights: Vec<f64> = scales.iter().zip(&self.table.columns.weights).map(|(s, w)| s * w).collect();
            let scaling = Scaling { table: self.table, weights: Block::pack(&weights, 0.0), epsilon, shift: most };
            for_each(&mut self.strips, |strip| {
                let (entries, level) = (std::mem::take(&mut strip.entries), scaling.table.level);
                match self.is_rough {
                    true => dispatch!(level, simd => scaling.apply(simd, &entries.rough, strip)),
                    false => dispatch!(level, simd => scaling.apply(simd, &entries.fine, strip)),
                }
                strip.entries = entries;
            });
        } else {
            self.absorb(g, epsilon, accuracy);
        }
        let mut ratios = Block::total(self.strips.iter().map(|strip| &strip.sums[..]), g.len());
        ratios.iter_mut().zip(scales).for_each(|(ratio, scale)| *ratio *= scale);
        let f = self.strips.iter().flat_map(|strip| &strip.f).copied().collect();
        Pass { f, ratios, neglected: if self.is_cut() || self.is_rough { self.settings.1 } else { 0.0 } }
    }

    fn is_cut(&self) -> bool {
        self.strips.iter().any(|strip| strip.is_cut)
    }

    fn absorb(&mut self, g: &[f64], epsilon: f64, accuracy: f64) {
        // A smaller ε has a sparser kernel, which may fit again.
        self.is_streaming &= self.settings.0 == epsilon;
        // An error in exp is one of ε times as much in the potentials, which must stay far below the costs.
        let Survey { least, largest, .. } = self.table.survey;
        self.is_rough = accuracy >= ROUGH_ACCURACY && self.strips.len() > 1 && epsilon < largest - least;
        self.is_rough &= self.table.columns.weights.iter().all(|&weight| weight >= ROUGH_SHARE);
        let bytes = size_of::<u32>() + if self.is_rough { size_of::<Compact>() } else { size_of::<Block>() };
        let room = self.memory / bytes / self.table.rows.len();
        // A kernel with room for so few of its blocks is not worth the drift's margin.
        let is_hopeless = self.table.clouds.is_some() && room < self.table.blocks() / 32;
        let stores = !self.is_streaming && !is_hopeless;
        let absorption = Absorption {
            is_rough: self.is_rough,
            table: self.table,
            weights: &self.weights,
            g: Block::pack(g, f64::NEG_INFINITY),
            boxes: self.table.boxes(g),
            epsilon,
            cut: if stores { DRIFT } else { 0.0 } - libm::log(accuracy),
            room: if stores { room } else { 0 },
        };
        for_each(&mut self.strips, |strip| absorption.fill(strip));
        self.settings = (epsilon, accuracy);
        self.is_streaming = self.strips.iter().any(|strip| strip.overflowed);
        self.base.clear();
        if self.is_streaming {
            self.strips.iter_mut().for_each(|strip| (strip.blocks, strip.entries) = Default::default());
        } else {
            self.base.extend_from_slice(g);
        }
    }
}

fn for_each(strips: &mut [Strip], work: impl Fn(&mut Strip) + Sync + Send) {
    match strips {
        [strip] => work(strip),
        _ => strips.par_iter_mut().for_each(work),
    }
}

/// Empties a store, and gives it this capacity or frees it.
fn reset<T>(store: &mut Vec<T>, capacity: Option<usize>) {
    store.clear();
    match capacity {
        Some(capacity) => store.reserve_exact(capacity),
        None => store.shrink_to_fit(),
    }
}

impl Absorption<'_> {
    fn fill(&self, strip: &mut Strip) {
        let (table, mut row) = (self.table, Row::default());
        strip.heads.clear();
        strip.blocks.clear();
        strip.sums.clear();
        strip.sums.resize(table.blocks(), Block::splat(0.0));
        (strip.is_cut, strip.overflowed) = (false, self.room == 0);
        let most = if table.is_sparse() { 0 } else { self.room.min(table.blocks()) * strip.rows.len() };
        reset(&mut strip.entries.rough, self.is_rough.then_some(most));
        reset(&mut strip.entries.fine, (!self.is_rough).then_some(most));
        for (at, index) in strip.rows.clone().enumerate() {
            // Leaving cells out can only raise f, so a second reading is never too short.
            let mut ceiling = strip.f[at] + RISE * self.epsilon;
            let (f, sum) = loop {
                table.read(index, self.boxes.as_ref(), ceiling + self.cut * self.epsilon, &mut row);
                let (f, sum) = match self.is_rough {
                    true => dispatch!(table.level, simd => self.exponentiate::<_, true>(simd, &mut row)),
                    false => dispatch!(table.level, simd => self.exponentiate::<_, false>(simd, &mut row)),
                };
                let is_pruned = self.boxes.is_some() && row.blocks.len() < table.blocks();
                if !is_pruned || f <= ceiling || ceiling == f64::INFINITY {
                    strip.is_cut |= is_pruned;
                    break (f, sum);
                }
                ceiling = if f.is_finite() && ceiling < f { f.next_up() } else { f64::INFINITY };
            };
            dispatch!(table.level, simd => self.deposit(simd, &row, table.rows.weights[index], sum, strip));
            strip.f[at] = f;
            strip.heads.push((f, sum, strip.blocks.len()));
        }
    }

    /// Turns the costs into exp((g - C - peak)/ε), and gives f and their weighted sum.
    #[inline(always)]
    fn exponentiate<S: Simd, const ROUGH: bool>(&self, simd: S, row: &mut Row) -> (f64, f64) {
        let (g, weights) = (&self.g[..], self.weights);
        let mut peaks = [f64x8::splat(simd, f64::NEG_INFINITY); 2];
        for (&block, values) in row.blocks.iter().zip(&mut row.values) {
            let g = &g[block as usize];
            for (half, peak) in peaks.iter_mut().enumerate() {
                let value = g.get(simd, half) - values.get(simd, half);
                *peak = peak.max(value);
                values.set(half, value);
            }
        }
        let (peak, inverse) = (peaks[0].max(peaks[1]).reduce_max() + 0.0, 1.0 / self.epsilon);
        let mut sums = [f64x8::splat(simd, 0.0); 2];
        for (&block, values) in row.blocks.iter().zip(&mut row.values) {
            let weights = &weights[block as usize];
            for (half, sum) in sums.iter_mut().enumerate() {
                let exponent = (values.get(simd, half) - peak) * inverse;
                let power = if ROUGH { vector::rough_exp(simd, exponent) } else { vector::exp(simd, exponent) };
                *sum = power.fused(weights.get(simd, half), *sum);
                values.set(half, power);
            }
        }
        let sum = vector::sum(sums[0] + sums[1]);
        (-peak - self.epsilon * libm::log(sum), sum)
    }

    /// Adds the row to the columns, and stores it.
    #[inline(always)]
    fn deposit<S: Simd>(&self, simd: S, row: &Row, weight: f64, sum: f64, strip: &mut Strip) {
        let (factor, negligible) = (weight / sum, sum * libm::exp(-self.cut));
        // The smallest entries, or their products, would be subnormal and slow.
        let least = (negligible * 1e-15).max(if self.is_rough { f32::MIN_POSITIVE.into() } else { 0.0 });
        let (room, sums) = (self.room.saturating_mul(strip.rows.len()), &mut strip.sums[..]);
        for (&block, values) in row.blocks.iter().zip(&row.values) {
            let (low, high) = (values.get(simd, 0), values.get(simd, 1));
            sums[block as usize].add_product(simd, 0, low, factor);
            sums[block as usize].add_product(simd, 1, high, factor);
            if strip.overflowed {
                continue;
            } else if !low.max(high).simd_gt(negligible).any_true() {
                strip.is_cut = true;
            } else if strip.blocks.len() < room {
                let zero = f64x8::splat(simd, 0.0);
                let kept = [low.simd_gt(least).select(low, zero), high.simd_gt(least).select(high, zero)];
                strip.blocks.push(block);
                match self.is_rough {
                    true => strip.entries.rough.push(Compact::store(kept)),
                    false => strip.entries.fine.push(Block::store(kept)),
                }
            } else {
                strip.overflowed = true;
            }
        }
    }
}

/// What the tasks of a pass over the stored kernel share.
struct Scaling<'a> {
    table: &'a Table<'a>,
    /// β exp((g - base)/ε - shift).
    weights: Vec<Block>,
    epsilon: f64,
    shift: f64,
}

impl Scaling<'_> {
    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, entries: &[impl Stored], strip: &mut Strip) {
        strip.sums.fill(Block::splat(0.0));
        let (mut first, totals, weights) = (0, &mut strip.sums[..], &self.weights[..]);
        for (at, &(base, base_sum, end)) in strip.heads.iter().enumerate() {
            let (blocks, entries) = (&strip.blocks[first..end], &entries[first..end]);
            let mut sums = [f64x8::splat(simd, 0.0); 2];
            for (&block, entries) in blocks.iter().zip(entries) {
                let ([low, high], weights) = (entries.load(simd), &weights[block as usize]);
                sums = [low.fused(weights.get(simd, 0), sums[0]), high.fused(weights.get(simd, 1), sums[1])];
            }
            let sum = vector::sum(sums[0] + sums[1]);
            let factor = self.table.rows.weights[strip.rows.start + at] / sum;
            for (&block, entries) in blocks.iter().zip(entries) {
                let ([low, high], totals) = (entries.load(simd), &mut totals[block as usize]);
                totals.add_product(simd, 0, low, factor);
                totals.add_product(simd, 1, high, factor);
            }
            (strip.f[at], first) = (base - self.epsilon * (libm::log(sum / base_sum) + self.shift), end);
        }
    }
}
