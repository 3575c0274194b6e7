//! Maximises a regularised dual over g, with f always chosen to give the rows their mass.
//!
//! Accelerated plain steps come first. Where they crawl, damped Newton steps take over. Invariant: a step
//! that is not the plain one is kept only if the dual does not fall, so neither can lead astray.

use ot_nostd::sinkhorn::Reason;

use super::anderson::Anderson;
use super::newton::Curvature;
use super::options::{Control, LARGEST};
use super::table::Table;
use super::vector::ROUNDOFF;
use crate::error::Result;

/// Newton steps begin if this many iterations do not cut the error by `BRISK`, and at their pace `WORTH` times as
/// many would not reach the tolerance. That is about what a step costs on a large problem.
const WINDOW: u64 = 20;
const BRISK: f64 = 0.2;
const WORTH: f64 = 5.0;
/// The damping of a Newton step stays in this range. Below it the curvature is rounding noise.
const DAMPING: (f64, f64) = (1e-15, 1e6);
/// An error within this many times its rounding floor has stalled after `WINDOW` idle iterations, and any
/// other after `PATIENCE`.
const NOISE: f64 = 8.0;
const PATIENCE: u64 = 300;
/// A run that is still going after this many iterations checks that a plan exists.
const SUSPICION: u64 = 100;

/// Potentials, and what a pass over the cells says of them. Masses are shares of the total.
#[derive(Clone, Debug)]
pub(super) struct Iterate {
    pub(super) f: Vec<f64>,
    pub(super) g: Vec<f64>,
    /// What each column should receive, less what it does.
    pub(super) gradient: Vec<f64>,
    /// The plain step, which never lowers the dual. Empty until it is needed, if it takes a pass of its own.
    pub(super) step: Vec<f64>,
    pub(super) value: f64,
    /// The L1 norm of the gradient.
    pub(super) error: f64,
    /// About the rounding error of `value`, and the least `error` that rounding allows.
    pub(super) noise: f64,
    pub(super) floor: f64,
    /// The share of a row or column that the pass may have overlooked.
    pub(super) neglected: f64,
}

impl Iterate {
    /// Fills in the error and the rounding levels. A change of `unit` in a potential changes a mass by itself.
    pub(super) fn new(table: &Table<'_>, f: Vec<f64>, g: Vec<f64>, gradient: Vec<f64>, value: f64, unit: f64) -> Self {
        let size = table.rows.mean(f.iter().map(|f| f.abs())) + table.columns.mean(g.iter().map(|g| g.abs())) + unit;
        let error = gradient.iter().map(|value| value.abs()).sum();
        let (noise, floor) = (16.0 * ROUNDOFF * size, ROUNDOFF * size / unit);
        Self { f, g, gradient, step: Vec::new(), value, error, noise, floor, neglected: 0.0 }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.error.is_finite() && self.f.iter().chain(&self.g).all(|potential| potential.abs() <= LARGEST)
    }

    /// Whether the dual is higher or, where its noise hides that, the error is not much larger.
    fn improves_on(&self, other: &Self, unit: f64) -> bool {
        let noise = other.noise + unit * other.neglected * other.error;
        let rise = self.value - other.value;
        self.is_sound() && (rise > noise || rise >= -noise && self.error < 1.5 * other.error)
    }
}

/// A concave function of g, for a strength of regularisation.
pub(super) trait Dual<'a> {
    fn table(&self) -> &'a Table<'a>;
    /// The change in a potential that changes a mass by about itself.
    fn unit(&self, strength: f64) -> f64;
    /// A pass over the cells, accurate enough to judge an error of `tolerance`.
    fn evaluate(&mut self, g: Vec<f64>, strength: f64, tolerance: f64) -> Iterate;
    /// Fills in the plain step, if the pass has not.
    fn find_step(&self, _at: &mut Iterate, _strength: f64) {}
    /// What each column's damping is proportional to: about the curvature that it has at the optimum.
    fn stiffness(&self) -> Vec<f64>;
    /// Minus the Hessian, times the unit. Parts below `damping` times a share do not matter.
    fn curvature(&self, at: &Iterate, strength: f64, damping: f64) -> Curvature;
    /// Gives the error of a problem that has no solution.
    fn refuse_if_unbounded(&self) -> Result<()> {
        self.table().refuse_if_infeasible()
    }
}

/// Climbs from `best` until the error is within the tolerance, or says why not.
pub(super) fn climb<'a>(
    dual: &mut impl Dual<'a>,
    best: &mut Iterate,
    strength: f64,
    tolerance: f64,
    control: &mut Control<'_>,
) -> Result<Option<Reason>> {
    let (weights, unit) = (&dual.table().columns.weights, dual.unit(strength));
    let mut anderson = Anderson::new(weights);
    // Once there is a damping, Newton steps alternate with plain ones.
    let mut damping = best.step.is_empty().then_some(best.error.clamp(DAMPING.0, 1.0));
    let (mut curvature, mut is_plain_due) = (None, false);
    let (mut record, mut height, mut idle, mut earlier) = (best.error, best.value, 0, best.error);
    for age in 1.. {
        if best.error <= tolerance {
            break;
        } else if let Some(reason) = control.obstacle() {
            return Ok(Some(reason));
        } else if idle >= if record <= NOISE * best.floor { WINDOW } else { PATIENCE } {
            return Ok(Some(Reason::Rounding));
        } else if age == SUSPICION {
            dual.refuse_if_unbounded()?;
        }
        let newton = damping.filter(|_| !is_plain_due);
        let g = match newton {
            Some(damping) => {
                let curvature = curvature.get_or_insert_with(|| dual.curvature(best, strength, damping));
                let step =
                    curvature.solve(&dual.stiffness().iter().map(|w| w * damping).collect::<Vec<_>>(), &best.gradient);
                // A constant changes nothing but the precision that is left.
                let drift = dual.table().columns.mean(step.iter().copied());
                best.g.iter().zip(step).map(|(g, step)| g + unit * (step - drift)).collect()
            }
            None => {
                dual.find_step(best, strength);
                anderson.propose(&best.g, &best.step, unit)
            }
        };
        let trial = g.iter().all(|g| g.abs() <= LARGEST).then(|| dual.evaluate(g, strength, tolerance));
        let is_plain = newton.is_none() && anderson.was_plain();
        let trial = trial.filter(|trial| if is_plain { trial.is_sound() } else { trial.improves_on(best, unit) });
        if let Some(old) = newton {
            damping = Some((old * if trial.is_some() { 0.25 } else { 8.0 }).clamp(DAMPING.0, DAMPING.1));
        }
        is_plain_due = newton.is_some() && trial.is_some();
        if trial.is_none() || damping.is_some() {
            anderson.reset();
        }
        if let Some(trial) = trial {
            (*best, curvature) = (trial, None);
        }
        control.count(best.error);

        idle += 1;
        if best.error < 0.9 * record || best.value > height + 4.0 * best.noise && record > NOISE * best.floor {
            (record, height, idle) = (record.min(best.error), best.value, 0);
        }
        if age % WINDOW == 0 {
            let pace = record / earlier;
            if damping.is_none() && pace > BRISK && record * libm::pow(pace, WORTH) > tolerance {
                damping = Some(best.error.clamp(DAMPING.0, 1.0));
            }
            earlier = record;
        }
    }
    Ok(None)
}
