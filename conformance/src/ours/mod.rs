//! This project's own solvers, behind the same trait as anyone's. Both declare proven certificates,
//! so their intervals are judged with no tolerance.

mod core;
mod desktop;

pub use self::core::Core;
pub use desktop::Std;

use crate::{Capabilities, Certificate, Description, Method, Precision, Status};

fn describe(library: &str, methods: &[Method], precision: Precision) -> Description {
    let capabilities = Capabilities { certificate: Certificate::Proven, ..Capabilities::new(precision) };
    Description::new(format!("{library} {}", env!("CARGO_PKG_VERSION")), methods, &capabilities)
}

/// A solver's status as the protocol spells it.
fn status(status: ot_nostd::Status) -> Status {
    match status {
        ot_nostd::Status::Optimal => Status::Optimal,
        ot_nostd::Status::Converged => Status::Converged,
        ot_nostd::Status::Feasible => Status::Feasible,
        _ => Status::NotConverged,
    }
}

/// The solvers' metric of the same name.
fn metric(metric: crate::Metric) -> ot_nostd::Metric {
    let same = ot_nostd::Metric::ALL.iter().find(|own| own.name() == metric.name());
    *same.expect("the solvers have every metric of the suite")
}
