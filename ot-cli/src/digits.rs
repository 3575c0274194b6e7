//! Floats as decimal text for people. A bound is rounded outward, so it stays true as printed.

/// The most significant digits that every f64 holds.
pub const FULL: usize = 15;
/// More than the 767 significant digits of the longest f64, so formatting to this many is exact.
const EXACT: usize = 770;

/// The nearest decimal of at most `digits` significant digits, like C's `%g`.
pub fn nearest(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return special(value);
    }
    let (mantissa, exponent) = decompose(value, digits);
    compose(value < 0.0, &mantissa, exponent)
}

/// Six significant digits, or all those of the whole part, which zeros would misstate.
pub fn brief(value: f64) -> String {
    if (1e6..1e15).contains(&value.abs()) { format!("{value:.0}") } else { nearest(value, 6) }
}

/// `[lower, upper]`, with each end rounded away from the other.
pub fn interval(lower: f64, upper: f64, digits: usize) -> String {
    format!("[{}, {}]", down(lower, digits), up(upper, digits))
}

/// The greatest decimal of `digits` significant digits that is not above `value`.
pub fn down(value: f64, digits: usize) -> String {
    directed(value, digits, value < 0.0)
}

/// The least decimal of `digits` significant digits that is not below `value`.
pub fn up(value: f64, digits: usize) -> String {
    directed(value, digits, value > 0.0)
}

/// A time with three significant digits.
pub fn seconds(time: std::time::Duration) -> String {
    match time.as_secs_f64() {
        time if time < 0.1 => format!("{time:.3} s"),
        time => format!("{} s", nearest(time, 3)),
    }
}

fn directed(value: f64, digits: usize, away_from_zero: bool) -> String {
    if value == 0.0 || !value.is_finite() {
        return special(value);
    }
    let (mantissa, exponent) = decompose(value, EXACT);
    let (kept, rest) = mantissa.split_at(digits);
    let step = away_from_zero && rest.bytes().any(|digit| digit != b'0');
    let rounded = kept.parse::<u64>().expect("at most 19 digits") + u64::from(step);
    let rounded = rounded.to_string();
    compose(value < 0.0, &rounded, exponent + i32::from(rounded.len() > digits))
}

fn special(value: f64) -> String {
    (value + 0.0).to_string().to_lowercase()
}

/// The leading digits of |value|, and the power of ten of the first.
fn decompose(value: f64, digits: usize) -> (String, i32) {
    let text = format!("{:.*e}", digits - 1, value.abs());
    let (mantissa, exponent) = text.split_once('e').expect("the format has an exponent");
    (mantissa.replace('.', ""), exponent.parse().expect("a whole number"))
}

fn compose(negative: bool, mantissa: &str, exponent: i32) -> String {
    let sign = if negative { "-" } else { "" };
    let digits = mantissa.trim_end_matches('0');
    let pointed = |whole: usize| match digits.split_at_checked(whole) {
        Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
        _ => format!("{digits:0<whole$}"),
    };
    let places = exponent.unsigned_abs() as usize;
    match exponent {
        0..15 => format!("{sign}{}", pointed(places + 1)),
        -4..0 => format!("{sign}0.{}{digits}", "0".repeat(places - 1)),
        _ => format!("{sign}{}e{exponent}", pointed(1)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearest_keeps_the_digits_that_matter() {
        assert_eq!(nearest(10.729945632883403, FULL), "10.7299456328834");
        assert_eq!(nearest(196200.0, FULL), "196200");
        assert_eq!(nearest(-0.00012345, 3), "-0.000123");
        assert_eq!(nearest(9.996e14, 3), "1e15");
        assert_eq!(nearest(-0.0, 3), "0");
        assert_eq!(nearest(f64::NEG_INFINITY, 3), "-inf");
    }

    #[test]
    fn bounds_round_outward() {
        // The float 0.1 lies above a tenth, and the float 0.3 below three tenths.
        assert_eq!(interval(0.1, 0.1, FULL), "[0.1, 0.100000000000001]");
        assert_eq!(interval(0.3, 0.3, FULL), "[0.299999999999999, 0.3]");
        assert_eq!(interval(-0.3, -0.3, FULL), "[-0.3, -0.299999999999999]");
        assert_eq!(interval(2.75, 2.75, FULL), "[2.75, 2.75]");
        assert_eq!(interval(999.5, 999.5, 3), "[999, 1000]");
        assert_eq!(interval(5e-324, f64::MAX, 3), "[4.94e-324, 1.8e308]");
        assert_eq!(interval(0.0, f64::INFINITY, 3), "[0, inf]");
    }
}
