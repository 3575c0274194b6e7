//! W₁ between two histograms.

use ot_nostd::Error;
use ot_nostd::histogram::{Distance, w1, w1_circular};

use crate::codes::{code, ot_error};
use crate::memory::{array, output};

/// A distance in bins, as an exact fraction.
#[repr(C)]
pub struct ot_distance {
    /// The distance times the denominator.
    pub numerator: u64,
    /// The product of the two totals.
    pub denominator: u64,
}

/// Whether a distance is above `numerator / denominator` bins. Exact.
#[unsafe(no_mangle)]
pub extern "C" fn ot_distance_exceeds(distance: ot_distance, numerator: u32, denominator: u32) -> bool {
    Distance { numerator: distance.numerator, denominator: distance.denominator }.exceeds(numerator, denominator)
}

unsafe fn compare<N>(
    solver: impl FnOnce(&[N], &[N]) -> Result<Distance, Error<u32>>,
    (a, b, bins): (*const N, *const N, usize),
    distance: *mut ot_distance,
) -> ot_error {
    code(|| {
        // SAFETY: the contract.
        let (a, b, distance) = unsafe { (array(a, bins)?, array(b, bins)?, output(distance)?) };
        let Distance { numerator, denominator } = solver(a, b)?;
        distance.write(ot_distance { numerator, denominator });
        Ok(())
    })
}

macro_rules! export {
    ($count:ty, $line:ident, $circle:ident) => {
        /// W1 between two histograms of `bins` counts each, on a line with one unit between bins.
        /// Each is scaled to 1, so the totals may differ.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $line(
            a: *const $count,
            b: *const $count,
            bins: usize,
            distance: *mut ot_distance,
        ) -> ot_error {
            // SAFETY: the contract.
            unsafe { compare(w1, (a, b, bins), distance) }
        }

        /// The same on a circle: the last bin is next to the first.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $circle(
            a: *const $count,
            b: *const $count,
            bins: usize,
            distance: *mut ot_distance,
        ) -> ot_error {
            // SAFETY: the contract.
            unsafe { compare(w1_circular, (a, b, bins), distance) }
        }
    };
}

export!(u8, ot_histogram_w1_u8, ot_histogram_w1_circular_u8);
export!(u16, ot_histogram_w1_u16, ot_histogram_w1_circular_u16);
export!(u32, ot_histogram_w1_u32, ot_histogram_w1_circular_u32);
