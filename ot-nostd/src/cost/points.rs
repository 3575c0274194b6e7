//! Costs that are computed from positions: point clouds and grids.

use super::{Cost, Metric};
use crate::error::{Error, Side};
use crate::number::Number;

/// Two clouds of points and a metric. Each cloud is a slice with one point after another.
///
/// ```
/// use ot_nostd::{Cost, Metric, Points};
/// let cost = Points::new(&[0, 0, 1, 1], &[3, 4], 2, Metric::SqEuclidean);
/// assert_eq!((cost.shape(), cost.cost(0, 0)), ((2, 1), Some(25)));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Points<'a, T> {
    x: &'a [T],
    y: &'a [T],
    dimension: usize,
    metric: Metric,
}

impl<'a, T> Points<'a, T> {
    /// Sources `x` and targets `y`, with `dimension` coordinates each.
    pub const fn new(x: &'a [T], y: &'a [T], dimension: usize, metric: Metric) -> Self {
        Self { x, y, dimension, metric }
    }

    #[inline]
    fn point(&self, cloud: &'a [T], index: usize) -> Option<&'a [T]> {
        cloud.get(index.wrapping_mul(self.dimension)..)?.get(..self.dimension)
    }

    fn count(&self, cloud: &[T]) -> usize {
        cloud.len().checked_div(self.dimension).unwrap_or(0)
    }
}

impl<T: Number> Cost<T> for Points<'_, T> {
    fn shape(&self) -> (usize, usize) {
        (self.count(self.x), self.count(self.y))
    }

    #[inline]
    fn cost(&self, row: usize, column: usize) -> Option<T> {
        self.metric.between(self.point(self.x, row)?, self.point(self.y, column)?)
    }

    fn validate(&self) -> Result<(), Error<T>> {
        self.metric.validate()?;
        for (side, cloud) in [(Side::Source, self.x), (Side::Target, self.y)] {
            let (expected, found) = (self.count(cloud) * self.dimension, cloud.len());
            if expected != found {
                return Err(Error::ShapeMismatch { expected, found });
            }
            if let Some(at) = cloud.iter().position(|coordinate| !T::EXACT && !coordinate.is_bounded()) {
                return Err(Error::NonFinitePoint(side, at.checked_div(self.dimension).unwrap_or(0)));
            }
        }
        Ok(())
    }
}

/// The cells of two images, row after row. A cell lies at (row, column), one unit from the next.
///
/// ```
/// use ot_nostd::{Cost, Grid, Metric};
/// let cost = Grid::new((8, 8), (8, 8), Metric::Cityblock);
/// assert_eq!(cost.cost(0, 63), Some(14));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    source: Image,
    target: Image,
    metric: Metric,
}

impl Grid {
    /// From an image of `source` = (height, width) to one of `target`.
    pub const fn new(source: (usize, usize), target: (usize, usize), metric: Metric) -> Self {
        Self { source: Image::new(source), target: Image::new(target), metric }
    }
}

#[derive(Clone, Copy, Debug)]
struct Image {
    cells: usize,
    width: usize,
    /// ⌈2^`SHIFT` / width⌉ for a small image, since a small chip divides in software; otherwise zero.
    reciprocal: u32,
}

impl Image {
    /// The reciprocal is too large by under 1, so index × reciprocal / 2^`SHIFT` exceeds index / width
    /// by under 1 / width while cells × width <= 2^`SHIFT`. The product is below height × 2^`SHIFT`.
    const SHIFT: u32 = 21;

    const fn new((height, width): (usize, usize)) -> Self {
        let cells = height.saturating_mul(width);
        let is_small =
            height < 1 << (u32::BITS - Self::SHIFT) && cells.saturating_mul(width) as u64 <= 1 << Self::SHIFT;
        let reciprocal = match ((1_u32 << Self::SHIFT) - 1).checked_div(width as u32) {
            Some(quotient) if is_small => quotient + 1,
            _ => 0,
        };
        Self { cells, width, reciprocal }
    }

    #[inline(always)]
    fn position<T: Number>(&self, index: usize) -> Option<[T; 2]> {
        let row = match self.reciprocal {
            0 => index.checked_div(self.width)?,
            reciprocal => ((index as u32).wrapping_mul(reciprocal) >> Self::SHIFT) as usize,
        };
        Some([T::from_count(row)?, T::from_count(index.wrapping_sub(row.wrapping_mul(self.width)))?])
    }
}

impl<T: Number> Cost<T> for Grid {
    fn shape(&self) -> (usize, usize) {
        (self.source.cells, self.target.cells)
    }

    #[inline]
    fn cost(&self, row: usize, column: usize) -> Option<T> {
        self.metric.between(&self.source.position(row)?, &self.target.position(column)?)
    }

    fn validate(&self) -> Result<(), Error<T>> {
        self.metric.validate()
    }
}
