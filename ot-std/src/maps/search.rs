//! Branch and bound over maps, heaviest source first. No branch that holds a cheaper map is cut.
//!
//! For any g, a map that fills the targets costs Σ b g + Σ a_i (C_ij - g_j). So the sources that are
//! not yet placed add at least their least a_i (C_ij - g_j), which is tight for the potentials of an
//! optimal plan. They also add at least their least a_i C_ij, which settles ties.

use crate::cost::Cost;
use crate::error::{Error, Result};

/// A target is filled if it gets its mass within this relative error. In floats, 0.1 + 0.2 is not
/// 0.3; this forgives the rounding of thousands of terms, and no whole unit in 10¹¹.
pub const MASS_TOLERANCE: f64 = 1e-12;

/// The most sources for which [`monge`](super::monge) searches. The search is exponential.
pub const MAX_SEARCH_SOURCES: usize = 64;

/// The cells that one search may try, which takes about a second.
const MAX_STEPS: u64 = 100_000_000;

pub(super) fn fills(mass: f64, demand: f64) -> bool {
    (mass - demand).abs() <= MASS_TOLERANCE * demand
}

/// A cost, plain and less the targets' potentials.
#[derive(Clone, Copy, Default)]
struct Paid {
    plain: f64,
    reduced: f64,
}

impl Paid {
    fn plus(self, other: Self) -> Self {
        Self { plain: self.plain + other.plain, reduced: self.reduced + other.reduced }
    }
}

struct Source {
    index: usize,
    mass: f64,
    /// The allowed targets, by ascending reduced cost.
    cells: Vec<(usize, Paid)>,
    /// The least that the later sources pay.
    rest: Paid,
}

struct Search<'a> {
    sources: &'a [Source],
    b: &'a [f64],
    /// Σ b g, less what the tolerance on masses and rounding can shift it by.
    offset: f64,
    received: Vec<f64>,
    path: Vec<Option<usize>>,
    best: Option<(f64, Vec<Option<usize>>)>,
    steps: u64,
}

/// The target of each source that has mass under a cheapest map, if there is a map.
pub(super) fn cheapest(cost: &Cost<'_>, a: &[f64], b: &[f64], g: &[f64]) -> Result<Option<Vec<Option<usize>>>> {
    let with_mass = |masses: &[f64]| -> Vec<usize> { (0..masses.len()).filter(|&index| masses[index] > 0.0).collect() };
    let (mut order, targets) = (with_mass(a), with_mass(b));
    let refuse = |cause: String| {
        Error::TooLarge(format!("the optimal plan splits mass, so the best map must be searched for, {cause}"))
    };
    if order.len() > MAX_SEARCH_SOURCES {
        return Err(refuse(format!("and {} sources are past the limit of {MAX_SEARCH_SOURCES}", order.len())));
    }
    order.sort_by(|&i, &k| a[k].total_cmp(&a[i]));
    let (mut sources, mut rest) = (Vec::new(), Paid::default());
    for &index in order.iter().rev() {
        let mass = a[index];
        let allowed = targets.iter().map(|&target| (target, cost.get(index, target))).filter(|cell| cell.1.is_finite());
        let paid =
            |(target, cost): (usize, f64)| (target, Paid { plain: mass * cost, reduced: mass * (cost - g[target]) });
        let mut cells: Vec<_> = allowed.map(paid).collect();
        cells.sort_by(|a, b| a.1.reduced.total_cmp(&b.1.reduced));
        let Some(&(_, first)) = cells.first() else { return Ok(None) };
        let plain = cells.iter().map(|cell| cell.1.plain).fold(f64::INFINITY, f64::min);
        sources.push(Source { index, mass, cells, rest });
        rest = rest.plus(Paid { plain, ..first });
    }
    sources.reverse();
    // Each target's mass may be off by the tolerance; as much again covers the rounding of 64 terms.
    let discounted = |&target: &usize| b[target] * (g[target] - 2.0 * MASS_TOLERANCE * g[target].abs());
    let offset = targets.iter().map(discounted).sum();
    let (received, path) = (vec![0.0; b.len()], vec![None; a.len()]);
    let mut search = Search { sources: &sources, b, offset, received, path, best: None, steps: 0 };
    search.place(0, Paid::default());
    if search.steps > MAX_STEPS {
        return Err(refuse(format!("and {MAX_STEPS} steps did not settle it")));
    }
    Ok(search.best.map(|best| best.1))
}

impl Search<'_> {
    fn place(&mut self, depth: usize, paid: Paid) {
        let Some(source) = self.sources.get(depth) else {
            self.steps += self.b.len() as u64;
            if self.received.iter().zip(self.b).all(|(&mass, &demand)| fills(mass, demand)) {
                self.best = Some((paid.plain, self.path.clone()));
            }
            return;
        };
        let lightest = self.sources[self.sources.len() - 1].mass;
        for &(target, cell) in &source.cells {
            self.steps += 1;
            if self.steps > MAX_STEPS {
                return;
            }
            let (paid, before, demand) = (paid.plus(cell), self.received[target], self.b[target]);
            let least = paid.plus(source.rest);
            let is_beaten = |best: f64| least.plain >= best || least.reduced + self.offset > best;
            let mass = before + source.mass;
            let can_be_filled = fills(mass, demand) || mass + lightest <= demand || fills(mass + lightest, demand);
            if can_be_filled && !self.best.as_ref().is_some_and(|best| is_beaten(best.0)) {
                (self.received[target], self.path[source.index]) = (mass, Some(target));
                self.place(depth + 1, paid);
                self.received[target] = before;
            }
        }
    }
}
