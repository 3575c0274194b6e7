//! Draws the batches of either scheme, from one seeded stream and before any thread sees them.

use ot_nostd::Side;
use ot_nostd::engine::{Cursor, Portions};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const SIDES: [Side; 2] = [Side::Source, Side::Target];

/// The points of the padded problem in a batch, with their masses, for the sources and for the targets.
/// The two totals are exactly equal.
pub(super) type Batch = [(Vec<u32>, Vec<f64>); 2];

#[derive(Debug)]
pub(super) struct Drawer<'a> {
    pub(super) portions: Portions<'a, f64>,
    size: usize,
    rng: ChaCha8Rng,
    /// For each side, the running sums of the portions.
    cumulative: [Vec<f64>; 2],
}

impl<'a> Drawer<'a> {
    pub(super) fn new(portions: Portions<'a, f64>, (rows, columns): (usize, usize), size: usize, seed: u64) -> Self {
        let cumulative = [(Side::Source, rows), (Side::Target, columns)].map(|(side, count)| {
            let add = |sum: &mut f64, index| {
                *sum += portions.of(side, index);
                Some(*sum)
            };
            (0..count).scan(0.0, add).collect()
        });
        Self { portions, size, rng: ChaCha8Rng::seed_from_u64(seed), cumulative }
    }

    /// The portion that an epoch moves.
    pub(super) fn moved(&self) -> f64 {
        self.cumulative.iter().filter_map(|sums| sums.last().copied()).fold(f64::INFINITY, f64::min)
    }

    /// The batches of an epoch. Their masses are portions.
    pub(super) fn epoch(&mut self) -> Vec<Batch> {
        let orders = self.cumulative.each_ref().map(|sums| {
            let mut order: Vec<u32> = (0..sums.len() as u32).collect();
            order.shuffle(&mut self.rng);
            order
        });
        let mut cursors = [0, 1].map(|side| Cursor::new(SIDES[side], &orders[side]));
        let next = || {
            let mass = cursors[0].ahead(&self.portions, self.size).min(cursors[1].ahead(&self.portions, self.size));
            let take = |cursor: &mut Cursor<'_, f64>| {
                let mut part = (Vec::new(), Vec::new());
                cursor.take(&self.portions, mass, |index, mass| part.extend([(index, mass)]));
                part
            };
            (mass > 0.0).then(|| cursors.each_mut().map(take))
        };
        std::iter::from_fn(next).collect()
    }

    /// A batch drawn with replacement. Its masses count how often each point was drawn, in the unit that
    /// is also returned, a power of two that keeps their total at most 1.
    pub(super) fn sample(&mut self) -> (Batch, f64) {
        let unit = 1.0 / self.size.next_power_of_two() as f64;
        let batch = self.cumulative.each_ref().map(|sums| {
            let total = sums[sums.len() - 1];
            let mut draw = |_| {
                let at = self.rng.random::<f64>() * total;
                sums.partition_point(|&sum| sum <= at && sum < total) as u32
            };
            let mut points: Vec<u32> = (0..self.size).map(&mut draw).collect();
            points.sort_unstable();
            points.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as f64 * unit)).unzip()
        });
        (batch, unit)
    }
}
