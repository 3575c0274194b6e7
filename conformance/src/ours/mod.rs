//! This project's own solvers, behind the same trait as anyone's. Both declare proven certificates,
//! so their intervals are judged with no tolerance.

mod core;
mod desktop;

pub use self::core::Core;
pub use desktop::Std;

use crate::{Capabilities, Certificate, Description, Method, Precision};

fn describe(library: &str, methods: &[Method], precision: Precision) -> Description {
    let capabilities = Capabilities { certificate: Certificate::Proven, ..Capabilities::new(precision) };
    Description::new(format!("{library} {}", env!("CARGO_PKG_VERSION")), methods, &capabilities)
}

/// The solvers' metric of the same name.
fn metric(metric: crate::Metric) -> ot_nostd::Metric {
    let same = ot_nostd::Metric::ALL.iter().find(|own| own.name() == metric.name());
    *same.expect("the solvers have every metric of the suite")
}
