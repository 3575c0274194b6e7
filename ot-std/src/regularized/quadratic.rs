//! Quadratic regularisation, whose plan max(0, f + g - C)/γ is sparse.
//!
//! **Lower.** For any f and g, Σ a f + Σ b g - Σ (f + g - C)⁺² / 2γ is at most the minimum. **Upper.** The
//! objective of the exact coupling that a flow makes of the iterate. In shares of the total M, γ becomes γ M.

use ot_nostd::engine::{Directed, Interval, Sum};
use ot_nostd::{Entry, Side};

use super::ascent::{Dual, Iterate};
use super::newton::Curvature;
use super::options::{Control, Options, Quality, check_strength};
use super::repair::{Coupling, real};
use super::schedule::{Start, column_minima, descend};
use super::sinkhorn::scaled_entropy;
use super::solution::{Cells, Solution, complete, status};
use super::table::{Row, Table};
use super::vector::{ROUNDOFF, gain_of};
use crate::error::{Error, Result};
use crate::plan::{Leftover, Plan};
use crate::problem::Problem;

/// The most cells of a plan that is stored: 1.5 GiB.
const MOST_ENTRIES: usize = 1 << 26;
/// The most cells that an exact step of the columns gathers: 128 MiB.
const MOST_STEP_CELLS: usize = 1 << 23;

/// Minimises <P,C> + (γ/2) ‖P‖² over the couplings P. A partial problem is solved with its dummy point.
///
/// ```
/// use ot_std::{Problem, regularized};
///
/// let problem = Problem::new(&[0.5, 0.5], &[0.5, 0.5], &[[0.0, 1.0], [1.0, 0.0]])?;
/// let solution = regularized::quadratic(&problem, 1.0, &Default::default())?;
/// assert!(solution.lower <= 0.25 && 0.25 <= solution.upper);
/// assert_eq!(solution.plan(&problem).entries().len(), 2);
/// # Ok::<(), ot_std::Error>(())
/// ```
///
/// # Errors
/// As for [`sinkhorn`](super::sinkhorn), and `too-large` if the plan has more than 2²⁶ cells with mass.
pub fn quadratic(problem: &Problem<'_>, gamma: f64, options: &Options<'_>) -> Result<Solution> {
    check_strength("gamma", gamma)?;
    options.validate(problem.shape().1)?;
    let table = Table::new(problem, options.memory_budget)?;
    let strength = gamma * table.mass();
    let mut dual = Quadratic { table: &table, f: vec![f64::INFINITY; table.rows.len()] };
    check_strength("gamma times the mean mass of a point", dual.unit(strength).min(strength * 1e300))?;
    let mut warm = options.warm_start.map(|g| table.columns.gather(g));
    let mut control = Control::new(options, "quadratic");
    let (solution, reason) = control.pursue(|control, tolerance| {
        let start = warm.take().map_or_else(|| Start::cold(&table, dual.unit(strength)), |g| Ok(Start::at(g, 0.0)))?;
        let (iterate, reason) = descend(&mut dual, start, strength, tolerance, control)?;
        let (solution, scale) = certify(&table, &iterate, gamma)?;
        warm = Some(iterate.g);
        let Solution { value, lower, upper, marginal_error: error, .. } = solution;
        let size = lower.abs().min(upper.abs()).max(scale);
        let quality = Quality { error, value, size, blur: 0.0, width: upper - lower, reason };
        Ok((solution, quality))
    })?;
    Ok(Solution { status: status(reason), reason, iterations: control.iterations, ..solution })
}

struct Quadratic<'a> {
    table: &'a Table<'a>,
    /// That of the last pass.
    f: Vec<f64>,
}

/// The level f at which Σ (f - value)⁺ is `volume`, and only the values below it. Michelot's method: the level
/// that any set of cells would give is at least the true one. Values are measured from the least.
fn fill(cells: &mut Vec<(u32, f64)>, volume: f64) -> (f64, f64) {
    let least = cells.iter().fold(f64::INFINITY, |least, cell| cell.1.min(least));
    cells.iter_mut().for_each(|cell| cell.1 -= least);
    let mut level = volume;
    loop {
        let count = cells.len();
        cells.retain(|cell| cell.1 <= level);
        let next = (volume + cells.iter().map(|cell| cell.1).sum::<f64>()) / cells.len() as f64;
        if cells.len() == count && next >= level || cells.is_empty() {
            return (least, level);
        }
        level = level.min(next);
    }
}

impl<'a> Dual<'a> for Quadratic<'a> {
    fn table(&self) -> &'a Table<'a> {
        self.table
    }

    fn unit(&self, strength: f64) -> f64 {
        strength / self.table.rows.len().max(self.table.columns.len()) as f64
    }

    fn evaluate(&mut self, g: Vec<f64>, strength: f64, _: f64) -> Iterate {
        let (table, unit) = (self.table, self.unit(strength));
        let boxes = table.boxes(&g);
        let parts = table.map(|rows, row| {
            let (mut f, mut received, mut squares, mut cells) = (vec![], vec![0.0; g.len()], 0.0, vec![]);
            for index in rows {
                let mut ceiling = self.f[index] + unit;
                let (least, level) = loop {
                    table.read(index, boxes.as_ref(), ceiling, row);
                    cells.clear();
                    let values = table.cells(row).map(|(column, cost)| (column as u32, cost - g[column]));
                    values.filter(|cell| cell.1 <= ceiling).for_each(|cell| cells.push(cell));
                    let (least, level) = fill(&mut cells, strength * table.rows.weights[index]);
                    if least + level <= ceiling || ceiling == f64::INFINITY {
                        break (least, level);
                    }
                    ceiling = (least + level).next_up().min(f64::INFINITY);
                };
                for &(column, value) in &cells {
                    let mass = (level - value) / strength;
                    received[column as usize] += mass;
                    squares += mass * mass;
                }
                f.push(least + level);
            }
            (f, received, squares)
        });
        let mut gradient = table.columns.weights.clone();
        parts.iter().for_each(|part| gradient.iter_mut().zip(&part.1).for_each(|(lack, mass)| *lack -= mass));
        let f: Vec<f64> = parts.iter().flat_map(|part| &part.0).copied().collect();
        let penalty = 0.5 * strength * parts.iter().map(|part| part.2).sum::<f64>();
        let value = table.rows.mean(f.iter().copied()) + table.columns.mean(g.iter().copied()) - penalty;
        self.f.clone_from(&f);
        Iterate::new(table, f, g, gradient, value, unit)
    }

    /// Gives each column its mass, for the present f.
    fn find_step(&self, at: &mut Iterate, strength: f64) {
        let (table, mut row, weights) = (self.table, Row::default(), &self.table.columns.weights);
        // A column's level is at most where its best cell alone would give it what it lacks.
        let mut ceilings = at.g.clone();
        if at.gradient.iter().zip(weights).any(|(lack, weight)| lack == weight) {
            ceilings.iter_mut().zip(column_minima(table, Some(&at.f)).1).for_each(|(g, least)| *g = g.max(least));
        }
        ceilings.iter_mut().zip(&at.gradient).for_each(|(g, lack)| *g += strength * lack.max(0.0));
        let (boxes, mut columns, mut count) = (table.boxes(&ceilings), vec![Vec::new(); weights.len()], 0);
        for (index, &f) in at.f.iter().enumerate() {
            table.read(index, boxes.as_ref(), f.next_up(), &mut row);
            for (column, cost) in table.cells(&row).filter(|&(column, cost)| cost - f <= ceilings[column]) {
                columns[column].push((0, cost - f));
                count += 1;
            }
            if count > MOST_STEP_CELLS {
                // As if every cell were in use, which can only shorten the step.
                at.step = at.gradient.iter().map(|lack| strength * lack / at.f.len() as f64).collect();
                return;
            }
        }
        let step = |(column, cells): (usize, &mut Vec<_>)| match fill(cells, strength * weights[column]) {
            (least, level) if least.is_finite() => (least - at.g[column]) + level,
            _ => 0.0,
        };
        at.step = columns.iter_mut().enumerate().map(step).collect();
    }

    fn stiffness(&self) -> Vec<f64> {
        vec![1.0 / self.table.columns.len() as f64; self.table.columns.len()]
    }

    fn curvature(&self, at: &Iterate, strength: f64, _: f64) -> Curvature {
        let (table, mut row, mut cells) = (self.table, Row::default(), Vec::new());
        let (boxes, slope) = (table.boxes(&at.g), self.unit(strength) / strength);
        let mut curvature = Curvature::new(vec![0.0; at.g.len()]);
        for (index, &f) in at.f.iter().enumerate() {
            table.read(index, boxes.as_ref(), f.next_up(), &mut row);
            cells.clear();
            let used = table.cells(&row).filter(|&(column, cost)| cost - at.g[column] <= f);
            used.for_each(|(column, _)| cells.push((column as u32, slope)));
            curvature.add_row(&cells);
        }
        curvature
    }
}

/// What the potentials prove from below, and the iterate's sums.
struct Below {
    dual: f64,
    exact: f64,
    /// About Σ P|C|.
    scale: f64,
    /// What the iterate gives each row and each column, over its share.
    ratios: [Vec<f64>; 2],
}

fn bound_below(table: &Table<'_>, f: &[f64], g: &[f64], strength: Interval<f64>) -> Result<Below> {
    let (mut row, mut linear, mut transform, mut squares, mut entries) =
        (Row::default(), Sum::ZERO, Sum::ZERO, Sum::ZERO, 0);
    let (mut ratios, mut scale, boxes) = ([vec![0.0; f.len()], vec![0.0; g.len()]], 0.0, table.boxes(g));
    for (index, &potential) in f.iter().enumerate() {
        table.read(index, boxes.as_ref(), potential, &mut row);
        let mut peak = 0.0;
        for (column, cost) in table.cells(&row) {
            // It is within two roundoffs, so its sign is right.
            let gain = gain_of(cost, potential, g[column]);
            if gain > 0.0 {
                let most = gain.mul_up(1.0 + 4.0 * ROUNDOFF);
                let mass = most.div_up(strength.lower);
                squares.add(most.mul_up(mass));
                scale += mass * cost.abs();
                ratios[0][index] += mass / table.rows.weights[index];
                ratios[1][column] += mass / table.columns.weights[column];
                (peak, entries) = (most.max(peak), entries + 1);
            }
        }
        if entries > MOST_ENTRIES {
            return Err(Error::TooLarge(format!("the plan has more than {MOST_ENTRIES} cells: lower gamma")));
        }
        linear.add_interval(Interval::point(potential).times(table.rows.share(index)));
        transform.add(peak.mul_up(table.rows.share(index).upper));
    }
    g.iter().enumerate().for_each(|(at, &g)| linear.add_interval(Interval::point(g).times(table.columns.share(at))));
    let less = |amount: f64| linear.interval().lower.add_down(-amount);
    Ok(Below {
        dual: less(squares.interval().upper.mul_up(0.5)),
        exact: less(transform.interval().upper),
        scale,
        ratios,
    })
}

/// Also gives the iterate's Σ P|C|.
fn certify(table: &Table<'_>, iterate: &Iterate, gamma: f64) -> Result<(Solution, f64)> {
    let (Iterate { f, g, .. }, strength) = (iterate, Interval::point(gamma).times(table.total));
    let Below { dual, exact, scale, ratios } = bound_below(table, f, g, strength)?;
    let errors = |side| table.axis(side).mean(ratios[side as usize].iter().map(|ratio| (ratio - 1.0).abs()));
    let coupling = Coupling::new(table, 0.0, |row, column, cost| match gain_of(cost, f[row], g[column]) {
        gain if gain > 0.0 => (gain / strength.upper / ratios[0][row].max(ratios[1][column]).max(1.0), -gain),
        gain => (0.0, -gain),
    })?;

    let (mass, (rows, columns)) = (table.mass(), table.problem.shape());
    let (mut entries, mut leftovers, mut squares, mut entropy) = (Vec::new(), Vec::new(), Sum::ZERO, 0.0);
    let cost = coupling.survey(|row, column, _, share, _| {
        squares.add(real(share).upper.mul_up(real(share).upper));
        match (table.rows.origin[row] as usize, table.columns.origin[column] as usize) {
            (row, index) if row == rows => leftovers.push(Leftover { side: Side::Target, index, mass: mass * share }),
            (index, column) if column == columns => {
                leftovers.push(Leftover { side: Side::Source, index, mass: mass * share })
            }
            (row, column) => {
                entries.push(Entry { row, column, mass: mass * share });
                entropy += share * scaled_entropy(-libm::log(share), mass);
            }
        }
    });
    let penalty = squares.interval().upper.mul_up(strength.upper).mul_up(0.5);
    let Interval { lower, upper } =
        Interval { lower: dual.max(exact), upper: cost.upper.add_up(penalty) }.times(table.total);
    if lower == f64::MAX || upper == f64::MIN {
        return Err(ot_nostd::Error::Overflow.into());
    }
    let exact = Interval { lower: exact, upper: cost.upper }.times(table.total);
    let solution = Solution {
        status: status(None),
        reason: None,
        value: upper,
        lower,
        upper,
        transport_cost: exact.upper,
        exact_lower: exact.lower,
        entropy,
        marginal_error: errors(Side::Source) + errors(Side::Target),
        iterations: 0,
        regularization: gamma,
        f: complete(table, Side::Source, f, g, 0.0)[..rows].to_vec(),
        g: complete(table, Side::Target, g, f, 0.0)[..columns].to_vec(),
        leftovers,
        cells: Cells::Stored(Plan::new((rows, columns), entries)),
    };
    Ok((solution, mass * scale))
}
