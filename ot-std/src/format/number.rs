//! How the files spell numbers, which JSON alone cannot do for infinities and NaN.

use std::fmt;

use serde::de::{self, Deserializer, Unexpected, Visitor};
use serde::{Deserialize, Serialize, Serializer};

/// 2⁵³. Up to here a float holds every whole number, so readers in any language agree on it.
const WHOLE_LIMIT: f64 = 9_007_199_254_740_992.0;

/// A float as the files spell it: a whole number without a point, so that integer solvers can read
/// it, and `"inf"`, `"-inf"` or `"nan"` if it is not finite.
///
/// ```
/// use ot_std::format::Number;
///
/// let row = [2.0, 0.1, f64::INFINITY].map(Number);
/// assert_eq!(serde_json::to_string(&row)?, r#"[2,0.1,"inf"]"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = self.0;
        // Comparing bits keeps the sign of -0.0.
        if value.abs() <= WHOLE_LIMIT && (value as i64 as f64).to_bits() == value.to_bits() {
            serializer.serialize_i64(value as i64)
        } else if value.is_finite() {
            serializer.serialize_f64(value)
        } else if value.is_nan() {
            serializer.serialize_str("nan")
        } else {
            serializer.serialize_str(if value > 0.0 { "inf" } else { "-inf" })
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberVisitor).map(Self)
    }
}

struct NumberVisitor;

impl Visitor<'_> for NumberVisitor {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a number, "inf", "-inf" or "nan""#)
    }

    fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    /// Takes the spellings of R and JavaScript too: `"Inf"`, `"Infinity"`, `"NaN"`.
    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        match text.parse::<f64>() {
            Ok(value) if !text.bytes().any(|byte| byte.is_ascii_digit()) => Ok(value),
            _ => Err(E::invalid_value(Unexpected::Str(text), &self)),
        }
    }
}

/// A count or an index. NumPy and MATLAB write these as `3.0`, and people as `1e4`.
pub(super) struct Count(u64);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CountVisitor).map(Self)
    }
}

struct CountVisitor;

impl Visitor<'_> for CountVisitor {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number that is not negative")
    }

    fn visit_u64<E>(self, value: u64) -> Result<u64, E> {
        Ok(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<u64, E> {
        u64::try_from(value).map_err(|_| E::invalid_value(Unexpected::Signed(value), &self))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<u64, E> {
        if (0.0..=WHOLE_LIMIT).contains(&value) && value.fract() == 0.0 {
            Ok(value as u64)
        } else {
            Err(E::invalid_value(Unexpected::Float(value), &self))
        }
    }
}

/// A field's type, whose floats go through [`Number`] and whose counts through [`Count`].
pub(super) trait Spelled: Sized {
    type Read: de::DeserializeOwned;
    fn from_read(read: Self::Read) -> Self;
    fn written(&self) -> impl Serialize;
}

impl Spelled for f64 {
    type Read = Number;
    fn from_read(read: Number) -> Self {
        read.0
    }
    fn written(&self) -> impl Serialize {
        Number(*self)
    }
}

impl Spelled for u64 {
    type Read = Count;
    fn from_read(read: Count) -> Self {
        read.0
    }
    fn written(&self) -> impl Serialize {
        *self
    }
}

impl Spelled for usize {
    type Read = Count;
    /// A count that saturates is out of range for whatever it counts, and is refused there.
    fn from_read(read: Count) -> Self {
        Self::try_from(read.0).unwrap_or(Self::MAX)
    }
    fn written(&self) -> impl Serialize {
        *self
    }
}

impl Spelled for (usize, f64) {
    type Read = (Count, Number);
    fn from_read((index, mass): Self::Read) -> Self {
        (usize::from_read(index), mass.0)
    }
    fn written(&self) -> impl Serialize {
        (self.0, Number(self.1))
    }
}

impl Spelled for (usize, usize, f64) {
    type Read = (Count, Count, Number);
    fn from_read((i, j, mass): Self::Read) -> Self {
        (usize::from_read(i), usize::from_read(j), mass.0)
    }
    fn written(&self) -> impl Serialize {
        (self.0, self.1, Number(self.2))
    }
}

impl<T: Spelled> Spelled for Vec<T> {
    type Read = Vec<T::Read>;
    fn from_read(read: Self::Read) -> Self {
        read.into_iter().map(T::from_read).collect()
    }
    fn written(&self) -> impl Serialize {
        List(self)
    }
}

struct List<'a, T>(&'a [T]);

impl<T: Spelled> Serialize for List<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(T::written))
    }
}

/// For `#[serde(with = "number")]` on an optional field.
pub(super) fn serialize<T: Spelled, S: Serializer>(field: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
    field.as_ref().map(T::written).serialize(serializer)
}

/// For `#[serde(with = "number")]` on an optional field.
pub(super) fn deserialize<'de, T: Spelled, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    Ok(Option::<T::Read>::deserialize(deserializer)?.map(T::from_read))
}
