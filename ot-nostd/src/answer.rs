//! What every solver returns: a status, a value with its certificate, and the cells of a plan.

use core::fmt;

use crate::directed::Directed;
use crate::number::Number;

/// What a solver claims of its answer. The certificate is true under every status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Status {
    /// The certificate is a point for integers, and for floats no wider than 1e-9 (`f64`) or 1e-4
    /// (`f32`) times Σ P|C|.
    Optimal,
    /// An iterative method has met its tolerance.
    Converged,
    /// The plan is a coupling, with no claim to be the best.
    Feasible,
    /// The solver stopped early, or could not show that its plan is a coupling.
    NotConverged,
}

impl Status {
    /// The name in JSON, such as `"not-converged"`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Optimal => "optimal",
            Self::Converged => "converged",
            Self::Feasible => "feasible",
            Self::NotConverged => "not-converged",
        }
    }

    /// The status of a finished exact solve with this certificate, where `scale` is Σ P|C|.
    pub(crate) fn of_gap<T: Number>(lower: T::Value, upper: T::Value, scale: T::Value) -> Self {
        let allowed = T::GAP_TOLERANCE.widen().mul_down(scale);
        if !upper.is_bounded() {
            Self::NotConverged
        } else if lower == upper || !T::EXACT && upper.add_up(lower.negated()) <= allowed {
            Self::Optimal
        } else {
            Self::Feasible
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The mass that a plan moves through one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Entry<T> {
    /// The source, from 0.
    pub row: usize,
    /// The target, from 0.
    pub column: usize,
    /// The mass.
    pub mass: T,
}

/// The state of an exact solve: `lower <= optimum <= upper`, rounding errors included.
///
/// A bound that is not known is infinite; for integers, `MIN` or `MAX`. Integer values are to be
/// divided by `denominator`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Report<T: Number> {
    /// What the solver claims.
    pub status: Status,
    /// Whether the solver has finished, so that more budget would change nothing.
    pub done: bool,
    /// The cost of the present plan.
    pub value: T::Value,
    /// At most the optimum.
    pub lower: T::Value,
    /// At least the optimum.
    pub upper: T::Value,
    /// See [`Problem::denominator`](crate::Problem::denominator).
    pub denominator: T,
    /// The pivots since the start.
    pub iterations: u32,
}
