//! The end of a solve in exact arithmetic, from the tree that floats found.
//!
//! Floats still screen the cells. With f and g rounded up, a violated cell has C - g below f as
//! real numbers, so its rounded C - g is at most f, and the scan offers it. Only the cells that are
//! offered, the tight and nearly tight ones, are priced in big numbers.

use super::cells::{Cells, Pick, SIDES, opposite};
use super::control::Control;
use super::dyadic::Dyadic;
use super::network::Network;
use super::rounds::{ADDED, Outcome, improve};

/// The network that proves: everything is exact.
pub(crate) type Proof = Network<Dyadic, Dyadic>;

/// Pivots to the optimum. If the outcome is `Settled`, the potentials are optimal on the nodes with mass.
pub(crate) fn optimize(proof: &mut Proof, cells: &Cells<'_>, control: &mut Control<'_>) -> (Outcome, Vec<Dyadic>) {
    control.stage = "exact arithmetic";
    let mut last = Vec::new();
    let outcome = improve(proof, cells, control, |potentials| {
        last = potentials;
        violated_cells(cells, &last)
    });
    (outcome, last)
}

/// The worst violated cells of each row and each column.
fn violated_cells(cells: &Cells<'_>, potentials: &[Dyadic]) -> Vec<(usize, usize)> {
    let above = cells.where_massive(|node| potentials[node].over_up(&Dyadic::ONE));
    let mut violated = Vec::new();
    for side in SIDES {
        let others = cells.real(opposite(side));
        let pick = |node: usize| Violations {
            limit: if cells.units[node] > 0 { above[node].next_up() } else { f64::NEG_INFINITY },
            own: &potentials[node],
            others: &potentials[others.clone()],
            worst: Vec::new(),
        };
        for (node, mut line) in cells.real(side).zip(cells.scan(side, &above, pick)) {
            // Past the range of floats, the screen cannot tell which cells to offer.
            if line.limit == f64::INFINITY {
                line.worst.clear();
                let costs = cells.massive(opposite(side)).map(|other| (other - others.start, cells.cost(node, other)));
                costs.filter(|cell| cell.1.is_finite()).for_each(|(index, cost)| line.offer(index, cost, 0.0));
            }
            violated.extend(line.worst.iter().map(|worst| (node, others.start + worst.1)));
        }
        if violated.is_empty() {
            break;
        }
    }
    violated
}

struct Violations<'a> {
    limit: f64,
    own: &'a Dyadic,
    others: &'a [Dyadic],
    /// The real C - potential and the index, in ascending order.
    worst: Vec<(Dyadic, usize)>,
}

impl Pick for Violations<'_> {
    fn limit(&self) -> f64 {
        self.limit
    }

    fn offer(&mut self, index: usize, cost: f64, _: f64) {
        let cell = (Dyadic::of(cost).sub(&self.others[index]), index);
        if cell.0 < *self.own {
            self.worst.insert(self.worst.partition_point(|kept| *kept < cell), cell);
            self.worst.truncate(ADDED);
        }
    }
}
