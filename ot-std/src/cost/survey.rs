//! Checks all the costs, and notes what the solvers want to know of them.

use fearless_simd::{dispatch, f64x8, prelude::*};
use ot_nostd::{Metric, Side};
use rayon::prelude::*;

use super::{Cost, Kind};
use crate::error::Result;
use crate::geometry;
use crate::points::Points;

/// Facts that hold of every cost. For points they come from the bounding boxes, and are not tight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Survey {
    /// At most any cost.
    pub(crate) least: f64,
    /// At least any allowed cost.
    pub(crate) largest: f64,
    pub(crate) has_forbidden: bool,
    /// Whether all allowed costs are known to be whole numbers.
    pub(crate) whole: bool,
    valid: bool,
}

impl Survey {
    const NOTHING: Self =
        Self { least: f64::INFINITY, largest: f64::NEG_INFINITY, has_forbidden: false, whole: true, valid: true };

    /// What holds of the costs times a positive factor.
    pub(crate) fn times(self, factor: f64) -> Self {
        Self { least: self.least * factor, largest: self.largest * factor, whole: false, ..self }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            largest: self.largest.max(other.largest),
            has_forbidden: self.has_forbidden | other.has_forbidden,
            whole: self.whole & other.whole,
            valid: self.valid & other.valid,
        }
    }

    fn of_one(cost: f64) -> Self {
        let has_forbidden = cost == f64::INFINITY;
        let largest = if has_forbidden { f64::NEG_INFINITY } else { cost };
        Self { least: cost, largest, has_forbidden, whole: is_whole(cost), valid: cost > f64::NEG_INFINITY }
    }

    fn of_many(costs: &[f64]) -> Self {
        dispatch!(geometry::level(), simd => Self::of_vectors(simd, costs))
    }

    #[inline(always)]
    fn of_vectors<S: Simd>(simd: S, costs: &[f64]) -> Self {
        let (top, bottom) = (f64x8::splat(simd, f64::INFINITY), f64x8::splat(simd, f64::NEG_INFINITY));
        let (mut least, mut largest) = (top, bottom);
        let (mut valid, mut whole, mut forbidden) = (top.simd_eq(top), top.simd_eq(top), top.simd_eq(bottom));
        let (vectors, rest) = costs.as_chunks::<8>();
        for vector in vectors {
            let cost = f64x8::load_array_ref(simd, vector);
            least = least.min(cost);
            largest = largest.max(cost.simd_lt(top).select(cost, bottom));
            valid &= cost.simd_gt(bottom);
            whole &= cost.simd_eq(cost.round_ties_even());
            forbidden |= cost.simd_eq(top);
        }
        let survey = Self {
            least: least.reduce_min() + 0.0,
            largest: largest.reduce_max() + 0.0,
            has_forbidden: forbidden.any_true(),
            whole: whole.all_true(),
            valid: valid.all_true(),
        };
        rest.iter().fold(survey, |survey, &cost| survey.merge(Self::of_one(cost + 0.0)))
    }

    /// Rounding is monotone, so no cell costs more than the largest gap on each axis would.
    fn of_points(x: &Points<'_>, y: &Points<'_>, metric: Metric) -> Option<Self> {
        match metric {
            Metric::Cosine => return Self::of_cosines(x, y),
            Metric::Hamming => return Some(Self { least: 0.0, largest: 1.0, whole: false, ..Self::NOTHING }),
            _ => {}
        }
        let ((x_low, x_high), (y_low, y_high)) = (x.bounding_box(), y.bounding_box());
        let gaps: Vec<f64> = (0..x.dimension()).map(|k| (x_high[k] - y_low[k]).max(y_high[k] - x_low[k])).collect();
        let largest = metric.between(&gaps, &vec![0.0; gaps.len()]).filter(|_| geometry::has_kernel(metric))?;
        let whole = metric != Metric::Euclidean && x.as_slice().iter().chain(y.as_slice()).all(|&c| is_whole(c));
        Some(Self { least: 0.0, largest, has_forbidden: false, whole, valid: true })
    }

    /// With these lengths nothing overflows, and underflows are far below a roundoff. The dot product
    /// then errs by d roundoffs of the lengths' product, and that product by d + 3 of itself.
    fn of_cosines(x: &Points<'_>, y: &Points<'_>) -> Option<Self> {
        let is_ordinary = x.iter().chain(y.iter()).all(|point| (1e-100..1e100).contains(&geometry::length(point)));
        let largest = 2.0 + 4.0 * (x.dimension() + 2) as f64 * f64::EPSILON;
        is_ordinary.then_some(Self { least: 0.0, largest, whole: false, ..Self::NOTHING })
    }
}

fn is_whole(number: f64) -> bool {
    number == number.round_ties_even()
}

impl Cost<'_> {
    /// Reads every cost, unless bounding boxes answer for them.
    pub(crate) fn survey(&self) -> Result<Survey> {
        let (rows, columns) = self.shape();
        let survey = match &self.kind {
            Kind::Dense { data, .. } if !geometry::is_worth_threads(data.len()) => Survey::of_many(data),
            Kind::Dense { data, .. } => {
                data.par_chunks(1 << 16).map(Survey::of_many).reduce(|| Survey::NOTHING, Survey::merge)
            }
            Kind::Sparse(sparse) => {
                let costs: Vec<f64> = (0..rows).flat_map(|row| sparse.row(row)).map(|cell| cell.1).collect();
                let mut survey = Survey::of_many(&costs);
                survey.has_forbidden |= costs.len() < rows.saturating_mul(columns);
                survey
            }
            Kind::Points { x, y, metric } => {
                check_coordinates(x, y)?;
                Survey::of_points(x, y, *metric).unwrap_or_else(|| self.survey_rows())
            }
            Kind::Closure(_) => self.survey_rows(),
        };
        if survey.valid { Ok(survey) } else { Err(self.first_fault().into()) }
    }

    fn survey_rows(&self) -> Survey {
        let (rows, columns) = self.shape();
        let each_row = |buffer: &mut Vec<f64>, row| Survey::of_many(self.row(row, 0, buffer));
        let rows = (0..rows).into_par_iter().with_min_len(geometry::lines_per_task(columns));
        rows.map_init(|| vec![0.0; columns], each_row).reduce(|| Survey::NOTHING, Survey::merge)
    }

    fn first_fault(&self) -> ot_nostd::Error<f64> {
        let (rows, columns) = self.shape();
        let is_fault = |cost: f64| cost.is_nan() || cost == f64::NEG_INFINITY;
        let in_row = |row| match &self.kind {
            Kind::Sparse(sparse) => sparse.row(row).iter().find(|cell| is_fault(cell.1)).map(|cell| cell.0),
            _ => (0..columns).find(|&column| is_fault(self.get(row, column))),
        };
        let (row, column) = (0..rows).find_map(|row| Some((row, in_row(row)?))).unwrap_or_default();
        match self.as_points() {
            Some((x, y, metric)) if metric.between(x.point(row), y.point(column)).is_none() => {
                ot_nostd::Error::CostOverflow(row, column)
            }
            _ => ot_nostd::Error::NanCost(row, column),
        }
    }
}

fn check_coordinates(x: &Points<'_>, y: &Points<'_>) -> Result<()> {
    for (side, points) in [(Side::Source, x), (Side::Target, y)] {
        if let Some(index) = points.iter().position(|point| !point.iter().all(|c| c.is_finite())) {
            return Err(ot_nostd::Error::NonFinitePoint(side, index).into());
        }
    }
    Ok(())
}
