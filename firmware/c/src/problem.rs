//! A problem as C describes it, and as the core sees it.

use core::ffi::c_void;

use ot_nostd::{Cost, Grid, Matrix, Metric, Number, Points, Problem, Totals, Weights};

use crate::codes::{
    OT_ERROR_BAD_PARAMETER, OT_ERROR_NULL_POINTER, OT_ERROR_SHAPE_MISMATCH, OT_ERROR_TOO_LARGE, Outcome, Refusal,
};
use crate::memory::{array, input};

/// The most rows plus columns of a problem.
pub const OT_MAX_NODES: usize = 32767;
const _: () = assert!(OT_MAX_NODES == ot_nostd::MAX_NODES);

/// Where the costs come from.
pub type ot_cost_kind = i32;
/// From `matrix`.
pub const OT_COST_MATRIX: ot_cost_kind = 0;
/// From `x`, `y`, `dimension` and `metric`.
pub const OT_COST_POINTS: ot_cost_kind = 1;
/// From `source_width`, `target_width` and `metric`: two images, row after row, one unit between cells.
pub const OT_COST_GRID: ot_cost_kind = 2;
/// From `function` and `context`.
pub const OT_COST_FUNCTION: ot_cost_kind = 3;

/// The cost between two points, whose coordinates differ by d.
pub type ot_metric = i32;
/// The sum of d * d.
pub const OT_METRIC_SQEUCLIDEAN: ot_metric = 0;
/// The square root of that. Floats only.
pub const OT_METRIC_EUCLIDEAN: ot_metric = 1;
/// The sum of |d|.
pub const OT_METRIC_CITYBLOCK: ot_metric = 2;
/// The largest |d|.
pub const OT_METRIC_CHEBYSHEV: ot_metric = 3;
/// One less the cosine of the angle between the points. Floats only.
pub const OT_METRIC_COSINE: ot_metric = 4;
/// The share of the coordinates that differ; for integers, their number.
pub const OT_METRIC_HAMMING: ot_metric = 5;

/// What to do about the totals of the two sides.
pub type ot_totals = i32;
/// They must agree: exactly for whole numbers, and otherwise within 1e-6.
pub const OT_TOTALS_EQUAL: ot_totals = 0;
/// Scale both sides to 1, to compare shapes.
pub const OT_TOTALS_NORMALIZE: ot_totals = 1;
/// Move the smaller total. The rest stays where it is, at no cost.
pub const OT_TOTALS_PARTIAL: ot_totals = 2;

/// In `uniform`: each source weighs exactly 1/n, and `a` is not read.
pub const OT_UNIFORM_A: u32 = 1;
/// In `uniform`: each target weighs exactly 1/m, and `b` is not read.
pub const OT_UNIFORM_B: u32 = 2;

/// The cost of each cell: finite, or `INFINITY` or `INT32_MAX` to forbid it. Only the fields that
/// `kind` names are read.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ot_cost<T> {
    /// One of `OT_COST_*`.
    pub kind: ot_cost_kind,
    /// One of `OT_METRIC_*`.
    pub metric: ot_metric,
    /// The costs, row after row.
    pub matrix: *const T,
    /// The numbers in `matrix`, which must be n * m.
    pub matrix_length: usize,
    /// The sources, one point after another.
    pub x: *const T,
    /// The numbers in `x`, which must be n * dimension.
    pub x_length: usize,
    /// The targets, one point after another.
    pub y: *const T,
    /// The numbers in `y`, which must be m * dimension.
    pub y_length: usize,
    /// The coordinates of a point.
    pub dimension: usize,
    /// The cells in a row of the source image. It must divide n.
    pub source_width: usize,
    /// The cells in a row of the target image. It must divide m.
    pub target_width: usize,
    /// Gives the cost of a cell, the same each time. It must return normally.
    pub function: Option<unsafe extern "C" fn(context: *mut c_void, row: usize, column: usize) -> T>,
    /// Passed to `function`.
    pub context: *mut c_void,
}

/// Two measures and a cost. Fields left at zero mean equal totals and a cost matrix.
#[repr(C)]
pub struct ot_problem<T> {
    /// The number of sources, or rows.
    pub n: usize,
    /// The number of targets, or columns.
    pub m: usize,
    /// The n weights of the sources.
    pub a: *const T,
    /// The m weights of the targets.
    pub b: *const T,
    /// Zero, or `OT_UNIFORM_A`, `OT_UNIFORM_B` or both.
    pub uniform: u32,
    /// One of `OT_TOTALS_*`.
    pub totals: ot_totals,
    /// The cost.
    pub cost: ot_cost<T>,
}

/// A cost whose pointers and lengths have been checked.
#[derive(Clone, Copy)]
pub(crate) struct Checked<'a, T> {
    shape: (usize, usize),
    source: Source<'a, T>,
}

#[derive(Clone, Copy)]
enum Source<'a, T> {
    Matrix(Matrix<'a, T>),
    Points(Points<'a, T>),
    Grid(Grid),
    Function(unsafe extern "C" fn(*mut c_void, usize, usize) -> T, *mut c_void),
}

// Without `validate`, which reads a whole matrix: a problem is built anew for every step.
impl<T: Number> Cost<T> for Checked<'_, T> {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn cost(&self, row: usize, column: usize) -> Option<T> {
        match self.source {
            Source::Matrix(matrix) => matrix.cost(row, column),
            Source::Points(points) => points.cost(row, column),
            Source::Grid(grid) => grid.cost(row, column),
            // SAFETY: by the contract, the function takes its context and any cell of the shape.
            Source::Function(function, context) => Some(unsafe { function(context, row, column) }),
        }
    }
}

impl<T: Number> Checked<'_, T> {
    /// Checks the stored costs, once, as a solve starts.
    pub(crate) fn validate_data(&self) -> Outcome {
        Ok(match self.source {
            Source::Matrix(matrix) => matrix.validate(),
            Source::Points(points) => points.validate(),
            Source::Grid(grid) => grid.validate(),
            Source::Function(..) => Ok(()),
        }?)
    }
}

const BAD_PARAMETER: Refusal = Refusal(OT_ERROR_BAD_PARAMETER);

/// An array that must hold `count` × `each` numbers.
unsafe fn table<'a, T>(pointer: *const T, length: usize, count: usize, each: usize) -> Outcome<&'a [T]> {
    // SAFETY: the contract.
    let numbers = unsafe { array(pointer, length) }?;
    if count.checked_mul(each) == Some(length) { Ok(numbers) } else { Err(Refusal(OT_ERROR_SHAPE_MISMATCH)) }
}

/// The height and width of an image.
fn image(cells: usize, width: usize) -> Outcome<(usize, usize)> {
    let height = cells.checked_div(width).ok_or(BAD_PARAMETER)?;
    if height * width == cells { Ok((height, width)) } else { Err(Refusal(OT_ERROR_SHAPE_MISMATCH)) }
}

impl<T: Number> ot_cost<T> {
    fn metric(&self) -> Outcome<Metric> {
        Ok(match self.metric {
            OT_METRIC_SQEUCLIDEAN => Metric::SqEuclidean,
            OT_METRIC_EUCLIDEAN => Metric::Euclidean,
            OT_METRIC_CITYBLOCK => Metric::Cityblock,
            OT_METRIC_CHEBYSHEV => Metric::Chebyshev,
            OT_METRIC_COSINE => Metric::Cosine,
            OT_METRIC_HAMMING => Metric::Hamming,
            _ => return Err(BAD_PARAMETER),
        })
    }

    /// The coordinates of the sources and of the targets.
    pub(crate) unsafe fn clouds<'a>(&self, n: usize, m: usize) -> Outcome<(&'a [T], &'a [T])> {
        if self.dimension == 0 {
            return Err(BAD_PARAMETER);
        }
        // SAFETY: the contract.
        unsafe {
            Ok((table(self.x, self.x_length, n, self.dimension)?, table(self.y, self.y_length, m, self.dimension)?))
        }
    }

    pub(crate) unsafe fn checked<'a>(&self, n: usize, m: usize) -> Outcome<Checked<'a, T>> {
        let source = match self.kind {
            OT_COST_MATRIX => {
                // SAFETY: the contract.
                Source::Matrix(Matrix::new(n, m, unsafe { table(self.matrix, self.matrix_length, n, m) }?))
            }
            OT_COST_POINTS => {
                // SAFETY: the contract.
                let (x, y) = unsafe { self.clouds(n, m) }?;
                Source::Points(Points::new(x, y, self.dimension, self.metric()?))
            }
            OT_COST_GRID => {
                Source::Grid(Grid::new(image(n, self.source_width)?, image(m, self.target_width)?, self.metric()?))
            }
            OT_COST_FUNCTION => Source::Function(self.function.ok_or(Refusal(OT_ERROR_NULL_POINTER))?, self.context),
            _ => return Err(BAD_PARAMETER),
        };
        Ok(Checked { shape: (n, m), source })
    }

    /// The costs among the sources and among the targets, where positions imply them.
    pub(crate) fn within(&self) -> Option<[Self; 2]> {
        matches!(self.kind, OT_COST_POINTS | OT_COST_GRID).then_some([
            Self { y: self.x, y_length: self.x_length, target_width: self.source_width, ..*self },
            Self { x: self.y, x_length: self.y_length, source_width: self.target_width, ..*self },
        ])
    }
}

impl<T: Number> ot_problem<T> {
    /// The weights of the two sides, and what to do about their totals.
    pub(crate) unsafe fn measures<'a>(&self) -> Outcome<(Weights<'a, T>, Weights<'a, T>, Totals)> {
        let totals = match self.totals {
            _ if self.uniform > OT_UNIFORM_A | OT_UNIFORM_B => return Err(BAD_PARAMETER),
            OT_TOTALS_EQUAL => Totals::Equal,
            OT_TOTALS_NORMALIZE => Totals::Normalize,
            OT_TOTALS_PARTIAL => Totals::Partial,
            _ => return Err(BAD_PARAMETER),
        };
        let weights = |flag, pointer, count| match self.uniform & flag {
            // SAFETY: the contract.
            0 => unsafe { array(pointer, count) }.map(Weights::Given),
            _ => Ok(Weights::Uniform),
        };
        Ok((weights(OT_UNIFORM_A, self.a, self.n)?, weights(OT_UNIFORM_B, self.b, self.m)?, totals))
    }
}

/// The caller's problem, with its weights validated in O(n+m).
pub(crate) unsafe fn read<'a, T: Number>(problem: *const ot_problem<T>) -> Outcome<Problem<'a, T, Checked<'a, T>>> {
    // SAFETY: the contract.
    unsafe {
        let problem = input(problem)?;
        if problem.n.saturating_add(problem.m) > OT_MAX_NODES {
            return Err(Refusal(OT_ERROR_TOO_LARGE));
        }
        let (a, b, totals) = problem.measures()?;
        Ok(Problem::with_totals(a, b, problem.cost.checked(problem.n, problem.m)?, totals)?)
    }
}

/// The same with its stored costs validated too, and the nodes that it may need, dummies included.
pub(crate) unsafe fn read_new<'a, T: Number>(
    problem: *const ot_problem<T>,
) -> Outcome<(Problem<'a, T, Checked<'a, T>>, usize)> {
    // SAFETY: the contract.
    let problem = unsafe { read(problem) }?;
    problem.cost().validate_data()?;
    let (n, m) = problem.shape();
    Ok((problem, n + m + 2))
}
