//! Exact optimal transport, with a certificate.
//!
//! Floats find a good spanning tree, coarse to fine and on a few candidate cells. Its flows are then
//! recomputed exactly, which gives a true coupling, and one scan of all the cells gives feasible
//! potentials. If those two bounds are not close, the simplex goes on in exact arithmetic. The
//! result has the same bits at any thread count and vector width.
//!
//! ```
//! use ot_std::{Problem, Weights, exact};
//!
//! let problem = Problem::new(Weights::Uniform, Weights::Uniform, &[[1.0, 3.0, 4.0], [0.0, 2.0, 3.0], [4.0, 2.0, 1.0]])?;
//! let solution = exact::solve(&problem, &exact::Options::default().rational(true))?;
//! assert_eq!(solution.rational.unwrap().value.to_string(), "4/3");
//! # Ok::<(), ot_std::Error>(())
//! ```

mod bound;
mod caps;
mod cells;
mod certificate;
mod coarsen;
mod control;
mod duals;
mod dyadic;
mod finish;
mod groups;
mod guide;
mod layout;
mod lopsided;
mod masses;
mod network;
mod rounds;
mod solution;
mod start;
#[cfg(test)]
mod tests;

use ot_nostd::{Entry, Side, Status};
use rayon::prelude::*;

pub(crate) use bound::lower_bound;
pub(crate) use dyadic::Dyadic;
pub use dyadic::Fraction;
pub(crate) use masses::Masses;
pub use solution::{Options, Rational, Solution};

use crate::error::Result;
use crate::problem::Problem;
use certificate::{Certificate, Coupling};
use control::Control;
use finish::Proof;
use layout::Layout;
use rounds::Outcome;
use start::Guide;

/// Finds a plan of least cost, on the threads of the ambient rayon pool.
///
/// # Errors
/// `infeasible`; `overflow` if the optimum is beyond `f64`; `nan-cost` from a closure.
pub fn solve(problem: &Problem<'_>, options: &Options<'_>) -> Result<Solution> {
    let layout = Layout::new(problem, options.memory_budget, true)?;
    let mut control = Control::new(options.max_iterations, options.monitor);
    let (guide, potentials) = guide::solve(&layout.cells, layout.survey, options.memory_budget, &mut control);

    let certificate = Certificate::new(&layout, exact_coupling(&layout, &guide), potentials.clone());
    if control.is_stopped() || !options.rational && certificate.is_narrow(&layout) {
        return certificate.into_solution(&layout, &control, false);
    }

    let mut proof = guide.to_exact(&layout.masses.numerators);
    proof.add(&layout.cells, guide.candidates());
    drop(guide);
    let (outcome, optimal) = finish::optimize(&mut proof, &layout.cells, &mut control);
    let coupling = coupling_of(&layout, &proof);
    match outcome {
        Outcome::Settled => {
            Certificate::optimal(&layout, coupling, optimal).into_solution(&layout, &control, options.rational)
        }
        Outcome::Blocked(high) => Err(coupling.infeasible(&layout, &high).into()),
        Outcome::Stopped => Certificate::new(&layout, coupling, potentials).into_solution(&layout, &control, false),
    }
}

/// Solves each problem as [`solve`] does, several at a time. The results are in the same order.
///
/// ```
/// use ot_std::{Cost, Metric, Problem, Weights, exact};
///
/// let targets = [[[1.0], [2.0]], [[5.0], [6.0]]];
/// let problem = |y| Problem::new(Weights::Uniform, Weights::Uniform, Cost::points(&[[0.0], [1.0]], y, Metric::Euclidean)?);
/// let problems = targets.iter().map(problem).collect::<Result<Vec<_>, _>>()?;
/// let solutions = exact::solve_many(&problems, &exact::Options::default());
/// assert_eq!(solutions[1].as_ref().unwrap().value, 5.0);
/// # Ok::<(), ot_std::Error>(())
/// ```
pub fn solve_many(problems: &[Problem<'_>], options: &Options<'_>) -> Vec<Result<Solution>> {
    problems.par_iter().map(|problem| solve(problem, options)).collect()
}

/// The north-west corner plan, with bounds on the optimum.
///
/// It is `Feasible`, or `NotConverged` with an infinite `upper` if it uses a forbidden cell.
///
/// ```
/// let problem = ot_std::Problem::new(&[1.0, 1.0], &[1.0, 1.0], &[[5.0, 1.0], [1.0, 5.0]])?;
/// let corner = ot_std::exact::north_west(&problem, &Default::default())?;
/// assert!(corner.value == 10.0 && corner.lower <= 2.0);
/// # Ok::<(), ot_std::Error>(())
/// ```
///
/// # Errors
/// `nan-cost` from a closure; `overflow` if the plan's cost is beyond `f64`.
pub fn north_west(problem: &Problem<'_>, options: &Options<'_>) -> Result<Solution> {
    let layout = Layout::new(problem, options.memory_budget, false)?;
    let coupling = coupling_of(&layout, &corner(&layout));
    let is_allowed = coupling.is_allowed();
    // The tree's own potentials are far off: take each column's least cost, and then each row's.
    let mut potentials = layout.cells.where_massive(|_| 0.0);
    for side in [Side::Target, Side::Source] {
        duals::c_transform(&layout.cells, side, &mut potentials, |node| layout.cells.units[node] > 0);
    }
    let control = Control::new(0, options.monitor);
    let solution =
        Certificate::new(&layout, coupling, potentials).into_solution(&layout, &control, options.rational)?;
    if is_allowed && !(solution.value.is_finite() && solution.upper.is_finite()) {
        return Err(ot_nostd::Error::Overflow.into());
    }
    Ok(Solution { status: if is_allowed { Status::Feasible } else { Status::NotConverged }, ..solution })
}

/// The cells of the north-west corner plan, with those whose mass rounds to zero. It reads no cost.
pub(crate) fn corner_entries(problem: &Problem<'_>) -> Result<Vec<Entry<f64>>> {
    let layout = Layout::new(problem, 0, false)?;
    let entry = |(source, target, flow): (usize, usize, &Dyadic)| {
        let mass = flow.over(&layout.masses.denominator);
        Some(Entry { row: layout.index(source)?, column: layout.index(target)?, mass })
    };
    Ok(corner(&layout).basis().filter(|cell| !cell.2.is_zero()).filter_map(entry).collect())
}

fn corner(layout: &Layout<'_>) -> Proof {
    Proof::new(&layout.cells, |node| layout.masses.numerators[node].clone(), |_| {})
}

/// The guide's plan for the exact masses. Where rounding had hidden a negative flow, a sliver of mass
/// takes another cell.
fn exact_coupling(layout: &Layout<'_>, guide: &Guide) -> Coupling {
    match &layout.unit {
        Some(unit) => {
            Coupling::new(layout, guide.basis().map(|(source, target, &flow)| (source, target, unit.times(flow))))
        }
        None => coupling_of(layout, &guide.to_exact(&layout.masses.numerators)),
    }
}

fn coupling_of(layout: &Layout<'_>, proof: &Proof) -> Coupling {
    Coupling::new(layout, proof.basis().map(|(source, target, flow)| (source, target, flow.clone())))
}
