//! Turns an iterate into an exact coupling that avoids the forbidden cells, and the huge ones if it can.
//!
//! Each cell's mass is rounded down to a grid on which the sums of its row and of its column are exact.
//! What each point then lacks is an exact fraction, and a maximum flow supplies it: through the cells of
//! small slack, then by taking mass out of cells, and only then through ever larger slacks.

use ot_nostd::Side;
use ot_nostd::engine::{Directed, Interval, Sum};

use super::flow::Network;
use super::table::{LEAST_SHARE, Row, Table};
use super::vector::ROUNDOFF;
use crate::error::Result;
use crate::exact::Dyadic;
use crate::problem::Problem;

/// About this many cells of each row are open from the start, and as many more are opened in a round.
const OPENED: usize = 16;

/// The mass of a cell between points of these shares, rounded down to the grid of both.
///
/// The grid of a share is 2⁻⁵⁰ of the power of two below it, so sums up to four times the share are exact.
#[inline]
pub(super) fn quantize(mass: f64, row_share: f64, column_share: f64) -> f64 {
    let power = f64::from_bits(row_share.max(column_share).to_bits() & f64::INFINITY.to_bits());
    let grid = power / (1u64 << 50) as f64;
    if row_share.min(column_share) > LEAST_SHARE { (mass / grid) as i64 as f64 * grid } else { 0.0 }
}

/// At least the cost of a coupling near a plan that almost is one. `mass` gives its cells, a dummy's too.
pub(crate) fn repaired_cost(problem: &Problem<'_>, mass: impl Fn(u32, u32) -> f64) -> Result<f64> {
    let table = Table::new(problem, 0)?;
    let (rows, columns, total) = (&table.rows.origin, &table.columns.origin, table.mass());
    let cell = |row: usize, column: usize, cost| (mass(rows[row], columns[column]) / total, cost - table.survey.least);
    Ok(Coupling::new(&table, 0.0, cell)?.survey(|_, _, _, _, _| ()).times(table.total).upper)
}

/// A coupling: the quantized iterate, but for some cells.
#[derive(Debug)]
pub(super) struct Coupling<'a, F> {
    table: &'a Table<'a>,
    iterate: F,
    /// Row, column and the share of the mass, sorted. The real share is within one float of it.
    pub(super) changes: Vec<(usize, usize, f64)>,
}

/// Holds the real share of a changed cell.
pub(super) fn real(mass: f64) -> Interval<f64> {
    Interval { lower: mass.next_down().max(0.0), upper: if mass == 0.0 { 0.0 } else { mass.next_up() } }
}

impl<'a, F: Fn(usize, usize, f64) -> (f64, f64)> Coupling<'a, F> {
    /// `iterate(row, column, cost)` gives a cell's share of the mass and its slack. Slacks up to `near` are small.
    pub(super) fn new(table: &'a Table<'a>, near: f64, iterate: F) -> Result<Self> {
        let mut coupling = Self { table, iterate, changes: Vec::new() };
        let mut network = coupling.network(near).ok_or(ot_nostd::Error::Overflow)?;
        while !network.route() {
            if !coupling.widen(&mut network, near) {
                table.refuse_if_infeasible()?;
                return Err(ot_nostd::Error::Overflow.into());
            }
        }
        for cell in network.cells.iter().filter(|cell| cell.is_changed) {
            let least = if cell.mass.is_zero() { 0.0 } else { f64::from_bits(1) };
            let [row, column] = cell.ends.map(|node| node as usize);
            coupling.changes.push((row, column - table.rows.len(), cell.mass.over(&table.masses.total).max(least)));
        }
        coupling.changes.sort_unstable_by_key(|&(row, column, _)| (row, column));
        Ok(coupling)
    }

    /// The quantized mass and the slack.
    #[inline]
    fn cell(&self, row: usize, column: usize, cost: f64) -> (f64, f64) {
        let (mass, slack) = (self.iterate)(row, column, cost);
        let (rows, columns) = (&self.table.rows, &self.table.columns);
        (if mass > 0.0 { quantize(mass, rows.shares[row], columns.shares[column]) } else { 0.0 }, slack)
    }

    fn exact(&self, share: f64) -> Dyadic {
        Dyadic::of(share).mul(&self.table.masses.total)
    }

    /// The deficits, with each point's heaviest cell open, and a sample of the rest. `None` if a point holds
    /// so much more than its share that its sum may not be exact.
    fn network(&self, near: f64) -> Option<Network> {
        let (table, mut row) = (self.table, Row::default());
        let (rows, columns) = (table.rows.len(), table.columns.len());
        let (mut sums, mut heaviest) = (vec![0.0; rows + columns], vec![(0, 0, 0.0); rows + columns]);
        let (mut opened, mut candidates) = (Vec::new(), Vec::new());
        for index in 0..rows {
            table.read(index, None, 0.0, &mut row);
            candidates.clear();
            for (column, cost) in table.cells(&row) {
                let (mass, slack) = self.cell(index, column, cost);
                if mass > 0.0 || slack <= near {
                    candidates.push((index, column, mass));
                    for node in [index, rows + column] {
                        sums[node] += mass;
                        if mass > heaviest[node].2 {
                            heaviest[node] = (index, column, mass);
                        }
                    }
                }
            }
            // Cells evenly spaced in the row's mass: the heavy ones, and a sample of the light ones.
            let (spacing, mut passed) = (sums[index] / OPENED as f64, 0.0);
            let mut due = spacing * (index as f64 * std::f64::consts::GOLDEN_RATIO).fract();
            for &cell in &candidates {
                passed += cell.2;
                if passed > due || candidates.len() <= OPENED {
                    opened.push(cell);
                    due += spacing * (((passed - due) / spacing).floor() + 1.0);
                }
            }
        }
        let supply = |node: usize| {
            let (side, at) = if node < rows { (Side::Source, node) } else { (Side::Target, node - rows) };
            let first = if node < rows { 0 } else { table.masses.rows };
            let axis = table.axis(side);
            (sums[node] <= 3.0 * axis.shares[at]).then(|| {
                let lack = table.masses.numerators[first + axis.origin[at] as usize].sub(&self.exact(sums[node]));
                if node < rows { lack } else { lack.negated() }
            })
        };
        let mut network = Network::new(rows, (0..rows + columns).map(supply).collect::<Option<_>>()?);
        opened.extend(heaviest.into_iter().filter(|cell| cell.2 > 0.0));
        // Paths try cells in this order, and a change matters least where there is most.
        opened.sort_unstable_by(|a, b| b.2.total_cmp(&a.2).then((a.0, a.1).cmp(&(b.0, b.1))));
        opened.dedup();
        opened.into_iter().for_each(|(row, column, mass)| network.open(row, column, self.exact(mass)));
        Some(network)
    }

    /// Opens cells that let mass out of the nodes that it can reach, and says whether there were any.
    fn widen(&self, network: &mut Network, near: f64) -> bool {
        let (table, mut row) = (self.table, Row::default());
        let (mut is_open, mut found, mut of_row) = (vec![usize::MAX; table.columns.len()], Vec::new(), Vec::new());
        let mut of_columns = vec![None::<(f64, usize, usize, f64)>; table.columns.len()];
        for index in 0..table.rows.len() {
            table.read(index, None, 0.0, &mut row);
            network.open_columns(index).for_each(|column| is_open[column] = index);
            let is_inside = network.is_reached(index);
            for (column, cost) in table.cells(&row) {
                if is_open[column] != index && is_inside != network.is_reached(table.rows.len() + column) {
                    let (mass, slack) = self.cell(index, column, cost);
                    let rank = if mass > 0.0 { -mass } else { slack.clamp(0.0, f64::MAX) };
                    if is_inside || mass > 0.0 {
                        of_row.push((rank, index, column, mass));
                        if of_columns[column].is_none_or(|best| rank < best.0) {
                            of_columns[column] = Some((rank, index, column, mass));
                        }
                    }
                }
            }
            // The number doubles with what the row already has, so that few rounds are needed.
            let count = OPENED.max(network.open_columns(index).count());
            if of_row.len() > count {
                of_row.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0).then(a.2.cmp(&b.2)));
            }
            found.extend(of_row.drain(..).take(count));
        }
        found.extend(of_columns.into_iter().flatten());
        found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        found.dedup();
        let limit = found.first().map_or(near, |best| near.max(4.0 * best.0));
        for &(_, row, column, mass) in found.iter().take_while(|cell| cell.0 <= limit) {
            network.open(row, column, self.exact(mass));
        }
        !found.is_empty()
    }

    /// Calls `visit(row, column, cost, share, is_changed)` for each cell with mass, and gives an interval that
    /// holds the cost, in shares.
    pub(super) fn survey(&self, mut visit: impl FnMut(usize, usize, f64, f64, bool)) -> Interval<f64> {
        let (table, mut row, mut changes) = (self.table, Row::default(), self.changes.iter().peekable());
        let mut total = Sum::ZERO;
        for index in 0..table.rows.len() {
            table.read(index, None, 0.0, &mut row);
            let (mut sum, mut size, mut count) = (0.0, 0.0, 0.0);
            for (column, cost) in table.cells(&row) {
                let change = changes.next_if(|change| (change.0, change.1) == (index, column));
                let mass = change.map_or_else(|| self.cell(index, column, cost).0, |change| change.2);
                if mass > 0.0 {
                    visit(index, column, cost, mass, change.is_some());
                    if change.is_some() {
                        total.add_interval(Interval::point(cost).times(real(mass)));
                    } else {
                        (sum, size, count) = (sum + mass * cost, size + (mass * cost).abs(), count + 1.0);
                    }
                }
            }
            // A sum of k rounded products errs by k roundoffs of their size, and by what underflows.
            let error = (1.01 * count * ROUNDOFF).mul_up(size).add_up(count * f64::from_bits(1));
            total.add_interval(Interval::point(sum).plus(Interval { lower: -error, upper: error }));
        }
        total.interval()
    }
}
