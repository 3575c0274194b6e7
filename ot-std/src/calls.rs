//! The common cases, each in one line.

use ot_nostd::Metric;

use crate::cost::Cost;
use crate::error::Result;
use crate::exact::{self, Options, Solution};
use crate::points::Points;
use crate::problem::{Problem, Weights};
use crate::regularized;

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

/// Entropic transport from weights `a` to weights `b`.
///
/// ```
/// let solution = ot_std::sinkhorn(&[0.75, 0.25], &[0.5, 0.5], &[[0.0, 1.0], [1.0, 0.0]], 0.1)?;
/// assert!(solution.exact_lower <= 0.25 && 0.25 <= solution.transport_cost);
/// # Ok::<(), ot_std::Error>(())
/// ```
///
/// # Errors
/// Those of [`Problem::new`] and [`regularized::sinkhorn()`].
pub fn sinkhorn<'a>(
    a: impl Into<Weights<'a>>,
    b: impl Into<Weights<'a>>,
    cost: impl Into<Cost<'a>>,
    epsilon: f64,
) -> Result<regularized::Solution> {
    regularized::sinkhorn(&Problem::new(a, b, cost)?, epsilon, &regularized::Options::default())
}

/// The Sinkhorn divergence between two clouds of equally heavy points.
///
/// ```
/// let divergence = ot_std::divergence(&[[0.0], [1.0]], &[[3.0], [4.0]], ot_std::Metric::SqEuclidean, 0.5)?;
/// assert!(divergence.lower <= 9.0 && 9.0 <= divergence.upper);
/// # Ok::<(), ot_std::Error>(())
/// ```
///
/// # Errors
/// Those of [`Cost::points`], [`Problem::new`] and [`regularized::divergence()`].
pub fn divergence<'a>(
    x: impl Into<Points<'a>>,
    y: impl Into<Points<'a>>,
    metric: Metric,
    epsilon: f64,
) -> Result<regularized::Divergence> {
    let problem = Problem::new(Weights::Uniform, Weights::Uniform, Cost::points(x, y, metric)?)?;
    regularized::divergence(&problem, epsilon, &regularized::Options::default())
}
