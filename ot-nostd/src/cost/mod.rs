//! Costs: a matrix, points under a metric, a grid, or a closure.

mod matrix;
mod metric;
mod points;

use core::fmt;

pub use matrix::Matrix;
pub use metric::Metric;
pub use points::{Grid, Points};

use crate::error::Error;

/// The cost of moving a unit of mass from each source (row) to each target (column).
///
/// A cost is finite, of either sign, or [`Number::FORBIDDEN`](crate::Number::FORBIDDEN). It must be
/// the same each time that it is read. The solvers check each cost as they read it.
pub trait Cost<T> {
    /// The number of rows and of columns.
    fn shape(&self) -> (usize, usize);

    /// The cost of a cell inside the shape, or `None` if it is beyond the number type.
    fn cost(&self, row: usize, column: usize) -> Option<T>;

    /// Checks stored data, once, when the problem is built.
    fn validate(&self) -> Result<(), Error<T>> {
        Ok(())
    }
}

impl<T, C: Cost<T> + ?Sized> Cost<T> for &C {
    fn shape(&self) -> (usize, usize) {
        (**self).shape()
    }

    #[inline]
    fn cost(&self, row: usize, column: usize) -> Option<T> {
        (**self).cost(row, column)
    }

    fn validate(&self) -> Result<(), Error<T>> {
        (**self).validate()
    }
}

/// Costs computed by a pure closure, so that none is stored.
///
/// ```
/// use ot_nostd::{Cost, FnCost};
/// let cost = FnCost::new(64, 64, |i, j| i.abs_diff(j) as i32);
/// assert_eq!(cost.cost(3, 10), Some(7));
/// ```
#[derive(Clone, Copy)]
pub struct FnCost<F> {
    shape: (usize, usize),
    cost: F,
}

impl<F> FnCost<F> {
    /// `cost(row, column)` over `rows` × `columns` cells.
    pub const fn new<T>(rows: usize, columns: usize, cost: F) -> Self
    where
        F: Fn(usize, usize) -> T,
    {
        Self { shape: (rows, columns), cost }
    }
}

impl<T, F: Fn(usize, usize) -> T> Cost<T> for FnCost<F> {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    #[inline]
    fn cost(&self, row: usize, column: usize) -> Option<T> {
        Some((self.cost)(row, column))
    }
}

impl<F> fmt::Debug for FnCost<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FnCost").field("shape", &self.shape).finish_non_exhaustive()
    }
}
