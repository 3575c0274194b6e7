//! The formulas that define the cost between two points.
//!
//! Invariant: terms are taken in index order and never fused, so a cost has the same bits on every
//! target. The float that the formula gives *is* the cost; certificates speak of that number.

use core::fmt;
use core::str::FromStr;

use crate::error::Error;
use crate::number::Number;

/// The cost between two points `x` and `y`, with `d = x - y`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Metric {
    /// Σ d².
    #[default]
    SqEuclidean,
    /// √(Σ d²). Floats only.
    Euclidean,
    /// Σ |d|.
    Cityblock,
    /// max |d|.
    Chebyshev,
    /// 1 - Σ xy / (√(Σ x²) × √(Σ y²)), or 0 if that is negative. Floats only; NaN where a length is 0.
    Cosine,
    /// The share of the coordinates that differ; for integers, their number.
    Hamming,
}

impl Metric {
    /// Every metric.
    pub const ALL: &'static [Self] =
        &[Self::SqEuclidean, Self::Euclidean, Self::Cityblock, Self::Chebyshev, Self::Cosine, Self::Hamming];

    /// The name in JSON and on the command line, which is also SciPy's.
    pub const fn name(self) -> &'static str {
        match self {
            Self::SqEuclidean => "sqeuclidean",
            Self::Euclidean => "euclidean",
            Self::Cityblock => "cityblock",
            Self::Chebyshev => "chebyshev",
            Self::Cosine => "cosine",
            Self::Hamming => "hamming",
        }
    }

    /// The cost between two points, or `None` if it is beyond the number type.
    ///
    /// ```
    /// assert_eq!(ot_nostd::Metric::Euclidean.between(&[0.0, 0.0], &[3.0, 4.0]), Some(5.0));
    /// ```
    #[inline]
    pub fn between<T: Number>(self, x: &[T], y: &[T]) -> Option<T> {
        if self == Self::Cosine {
            return cosine(x, y);
        }
        let mut total = T::ZERO;
        for (x, y) in x.iter().zip(y) {
            let gap = if T::EXACT && x < y { y.minus(x) } else { x.minus(y) };
            total = match self {
                Self::Cityblock => total.plus(&gap?.magnitude())?,
                Self::Chebyshev => total.larger(gap?.magnitude()),
                Self::Hamming if x == y => total,
                Self::Hamming => total.plus(&T::ONE)?,
                _ => total.plus(&gap?.times(gap?)?)?,
            };
        }
        let cost = match self {
            Self::Euclidean => total.root()?,
            Self::Hamming if !T::EXACT => total.ratio(T::from_count(x.len())?)?,
            _ => total,
        };
        (cost < T::TOP).then_some(cost)
    }

    /// Refuses a metric that the number type cannot express.
    pub(crate) fn validate<T: Number>(self) -> Result<(), Error<T>> {
        if T::EXACT && matches!(self, Self::Euclidean | Self::Cosine) {
            return Err(Error::BadParameter("this metric needs floats"));
        }
        Ok(())
    }
}

fn cosine<T: Number>(x: &[T], y: &[T]) -> Option<T> {
    let dot = |x: &[T], y: &[T]| x.iter().zip(y).try_fold(T::ZERO, |sum, (x, y)| sum.plus(&x.times(*y)?));
    let lengths = dot(x, x)?.root()?.times(dot(y, y)?.root()?)?;
    // A length that underflows counts as the origin's, whatever the dot product.
    let along = if lengths == T::ZERO { T::ZERO } else { dot(x, y)? };
    let cost = T::ONE.minus(&along.ratio(lengths)?)?;
    (lengths != T::TOP).then_some(cost.larger(T::ZERO))
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Metric {
    type Err = Error<f64>;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.iter().find(|metric| metric.name() == name);
        known.copied().ok_or(Error::BadParameter(
            "the metric must be sqeuclidean, euclidean, cityblock, chebyshev, cosine or hamming",
        ))
    }
}
