//! The mean and the standard deviation of a column, at any magnitude that floats hold.

/// What takes a column to mean 0 and variance 1. A constant column goes to 0, and comes back exactly.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    /// The greatest magnitude. The other fields are in this unit, so that no square leaves the floats.
    unit: f64,
    mean: f64,
    deviation: f64,
}

impl Scale {
    /// Changes nothing.
    pub const IDENTITY: Self = Self { unit: 1.0, mean: 0.0, deviation: 1.0 };

    /// The scale of at least one finite value.
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let largest = values.clone().map(f64::abs).fold(0.0, f64::max);
        let unit = if largest > 0.0 { largest } else { 1.0 };
        let (scaled, count) = (values.clone().map(move |value| value / unit), values.count() as f64);
        let mean = scaled.clone().sum::<f64>() / count;
        let variance = scaled.map(|value| (value - mean) * (value - mean)).sum::<f64>() / count;
        Self { unit, mean, deviation: variance.sqrt() }
    }

    pub fn standardize(self, value: f64) -> f64 {
        if self.deviation > 0.0 { (value / self.unit - self.mean) / self.deviation } else { 0.0 }
    }

    pub fn restore(self, standard: f64) -> f64 {
        (self.mean + standard * self.deviation) * self.unit
    }
}
