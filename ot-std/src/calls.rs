//! The common cases, each in one line.

use ot_nostd::Metric;

use crate::cost::Cost;
use crate::error::Result;
use crate::exact::{self, Options, Solution};
use crate::points::Points;
use crate::problem::{Problem, Weights};

/// Exact transport from weights `a` to weights `b`.
///
/// ```
/// let solution = ot_std::solve(&[0.5, 0.5], &[0.25, 0.75], &[[0.0, 1.0], [f64::INFINITY, 2.0]])?;
/// assert!(solution.lower <= 1.25 && 1.25 <= solution.upper);
/// # Ok::<(), ot_std::Error>(())
/// ```
///
/// # Errors
/// Those of [`Problem::new`] and [`exact::solve`].
pub fn solve<'a>(a: impl Into<Weights<'a>>, b: impl Into<Weights<'a>>, cost: impl Into<Cost<'a>>) -> Result<Solution> {
    exact::solve(&Problem::new(a, b, cost)?, &Options::default())
}

/// Exact transport between two clouds of equally heavy points.
///
/// ```
/// use ot_std::Metric;
/// let solution = ot_std::solve_points(&[[0.0, 0.0], [1.0, 0.0]], &[[0.0, 1.0], [1.0, 1.0]], Metric::SqEuclidean)?;
/// assert_eq!(solution.value, 1.0);
/// # Ok::<(), ot_std::Error>(())
/// ```
///
/// # Errors
/// Those of [`Cost::points`] and [`solve`].
pub fn solve_points<'a>(x: impl Into<Points<'a>>, y: impl Into<Points<'a>>, metric: Metric) -> Result<Solution> {
    solve(Weights::Uniform, Weights::Uniform, Cost::points(x, y, metric)?)
}
