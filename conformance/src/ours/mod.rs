//! This project's own solvers, behind the same trait as anyone's. Both declare proven certificates,
//! so their intervals are judged with no tolerance.

mod core;
mod desktop;

pub use self::core::Core;
pub use desktop::Std;

use ot_nostd::Entry;

use crate::{Answer, Capabilities, Certificate, Description, Element, Method, Precision};

fn describe(library: &str, methods: &[Method], precision: Precision) -> Description {
    let capabilities = Capabilities { certificate: Certificate::Proven, ..Capabilities::new(precision) };
    Description::new(format!("{library} {}", env!("CARGO_PKG_VERSION")), methods, &capabilities)
}

/// An answer with a value and the interval around it.
fn bounded(status: ot_nostd::Status, figures: [f64; 3]) -> Answer {
    let mut answer = Answer::new(status.into());
    [answer.value, answer.lower, answer.upper] = figures.map(Some);
    answer
}

fn entries<T: Element>(plan: impl Iterator<Item = Entry<T>>) -> Option<Vec<(usize, usize, f64)>> {
    Some(plan.map(|entry| (entry.row, entry.column, entry.mass.to_f64())).collect())
}

/// The solvers' metric of the same name.
fn metric(metric: crate::Metric) -> ot_nostd::Metric {
    let same = ot_nostd::Metric::ALL.iter().find(|own| own.name() == metric.name());
    *same.expect("the solvers have every metric of the suite")
}
