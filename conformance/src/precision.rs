//! The number type that a solver declares. It decides which cases are sent and how much rounding
//! is forgiven.

use std::fmt;

use serde::{Deserialize, Serialize};

/// 2⁵³: up to here a float holds every whole number.
pub(crate) const WHOLE_LIMIT: f64 = 9_007_199_254_740_992.0;

/// The numbers that a solver computes with. Every number of a case is exact in its precision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Precision {
    /// Double precision.
    #[default]
    F64,
    /// Single precision.
    F32,
    /// Whole numbers. Each input fits an `i32`, and answers must be exact.
    Integer,
}

impl Precision {
    /// Every precision.
    pub const ALL: &[Self] = &[Self::F64, Self::F32, Self::Integer];

    /// The word in the protocol, such as `f32`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::F64 => "f64",
            Self::F32 => "f32",
            Self::Integer => "integer",
        }
    }

    /// The nearest number of this precision.
    pub(crate) fn round(self, x: f64) -> f64 {
        match self {
            Self::F64 => x,
            Self::F32 => f64::from(x as f32),
            // Adding zero turns -0 into 0, which JSON spells without a point.
            Self::Integer => x.round() + 0.0,
        }
    }

    /// The largest relative error of one operation.
    pub(crate) fn roundoff(self) -> f64 {
        self.pick(f64::EPSILON / 2.0, f64::from(f32::EPSILON) / 2.0, 0.0)
    }

    /// The largest number that every solver of this precision can hold.
    pub(crate) fn largest(self) -> f64 {
        self.pick(f64::MAX, f64::from(f32::MAX), f64::from(i32::MAX))
    }

    /// The smallest normal number. Hardware may flush anything smaller to zero.
    pub(crate) fn smallest(self) -> f64 {
        self.pick(f64::MIN_POSITIVE, f64::from(f32::MIN_POSITIVE), 0.0)
    }

    /// One of three values, by precision.
    pub(crate) fn pick<T>(self, double: T, single: T, integer: T) -> T {
        match self {
            Self::F64 => double,
            Self::F32 => single,
            Self::Integer => integer,
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
