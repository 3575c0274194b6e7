//! The fixed cases as data: JSON with their answers, and a C header for firmware, whose printed
//! answers a [`Transcript`] reads back.

mod c;
mod transcript;

use dashu_ratio::RBig;
use ot_std::format::{Number, VERSION};
use serde_json::{Value, json};

pub use c::to_c;
pub use transcript::Transcript;

use crate::judge::divergence;
use crate::judge::reference::{Detail, Reference, Solved};
use crate::proof::numbers::{cost_of, float, rational};
use crate::{Capabilities, Case, Error, cases};

/// The JSON Schema of what [`to_json`] writes.
pub const SCHEMA: &str = include_str!("schema.json");

/// The cases with their proven answers, as a JSON object with a line for each.
///
/// ```
/// use ot_conformance::{Method, Precision, cases, vectors};
///
/// let json = vectors::to_json(&cases::fixed(Method::Exact, Precision::Integer)[..3])?;
/// assert!(json.contains(r#""id":"exact/integer/plain/1""#));
/// # Ok::<(), ot_conformance::Error>(())
/// ```
///
/// # Errors
/// If an answer could not be proven.
pub fn to_json<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Result<String, Error> {
    let line = |case: &Case| {
        let mut file = case.request().to_file();
        let notes = [
            ("precision", case.precision().name()),
            ("bug_class", case.bug_class()),
            ("why", case.why()),
            ("origin", case.origin()),
        ];
        file.extra.extend(notes.map(|(key, text)| (key.into(), text.into())));
        file.extra.insert("expect".into(), expectation(case)?);
        Ok(file.to_json())
    };
    let lines: Vec<String> = cases.into_iter().map(line).collect::<Result<_, Error>>()?;
    Ok(format!("{{\"version\":{VERSION},\"suite\":{},\"cases\":[\n{}\n]}}\n", cases::SUITE, lines.join(",\n")))
}

/// What the judge has proven about a case, as the `expect` of a vector.
pub(crate) fn expectation(case: &Case) -> Result<Value, Error> {
    let solved = match case.reference()? {
        Reference::Invalid(defect) | Reference::Infeasible(defect) => return Ok(json!({"error": defect.kind})),
        Reference::Borderline(..) => return Ok(json!({"may_reject": true})),
        Reference::Solved(solved) => solved,
    };
    let mut expect = figures(case, solved);
    expect["easy"] = solved.easy.into();
    expect["may_reject"] = solved.may_reject.into();
    Ok(expect)
}

fn figures(case: &Case, solved: &Solved) -> Value {
    let capabilities = Capabilities::new(case.precision());
    let optimum = &solved.optimum.value;
    let exactly = |value: &RBig| {
        let mut figures = between(value, value, solved.tolerance.cost());
        figures["value_exact"] = format!("{}/{}", value.numerator(), value.denominator()).into();
        figures
    };
    let mut figures = match &solved.detail {
        Detail::Exact => return exactly(optimum),
        Detail::NorthWest(flows) => cost_of(&case.request().problem, flows).as_ref().map_or(json!({}), exactly),
        Detail::Entropic(term) => {
            let mut figures = between(&term.optimum.lower, &term.optimum.upper, term.slack(&capabilities).objective);
            figures["transport_cost"] = json!(Number(term.optimum.transport_cost));
            figures["entropy"] = json!(Number(term.entropy()));
            figures
        }
        Detail::Divergence(terms) => {
            let (least, most) = divergence::enclosure(terms);
            between(&least, &most, divergence::target(terms, &capabilities).slack)
        }
        Detail::Minibatch { moments: Some(moments), .. } => {
            json!({"mean": Number(moments.mean), "variance": Number(moments.variance)})
        }
        Detail::Minibatch { moments: None, .. } => json!({}),
    };
    figures["optimum"] = json!(Number(float(optimum)));
    figures
}

/// A value, with floats on either side of its bounds.
fn between(least: &RBig, most: &RBig, tolerance: f64) -> Value {
    let (mut lower, mut upper) = (float(least), float(most));
    if lower.is_finite() && rational(lower) > *least {
        lower = lower.next_down();
    }
    if upper.is_finite() && rational(upper) < *most {
        upper = upper.next_up();
    }
    let value = float(&((least + most) / RBig::from(2)));
    json!({"value": Number(value), "lower": Number(lower), "upper": Number(upper), "tolerance": Number(tolerance)})
}
