//! The report as JUnit XML: a test suite for each method, and a test case for each case.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Failure, Report};
use crate::Outcome;

fn failed(kind: &str, message: &str, description: String) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_type(kind).set_message(message).set_description(description);
    status
}

fn skipped(message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(message);
    status
}

impl Report {
    /// The report as JUnit XML. It has a failure exactly when the run is not a success.
    pub fn to_junit(&self) -> String {
        let mut failures = BTreeMap::<&str, Vec<&Failure>>::new();
        self.failures.iter().for_each(|failure| failures.entry(&failure.case).or_default().push(failure));
        let mut suites = BTreeMap::new();
        let mut add = |suite: &'static str, name: &str, status| {
            let mut case = TestCase::new(name, status);
            case.set_classname(suite);
            suites.entry(suite).or_insert_with(|| TestSuite::new(suite)).add_test_case(case);
        };
        for (id, method, outcome) in &self.results {
            let status = match (outcome, failures.get(id.as_str())) {
                (_, Some(all)) => {
                    let blocks = all.iter().map(|failure| format!("{}\n{failure}", failure.violation.check));
                    failed(all[0].violation.check.name(), &all[0].violation.to_string(), blocks.collect())
                }
                (Outcome::Passed, _) => TestCaseStatus::success(),
                (Outcome::Failed, _) => skipped("known to fail"),
                (Outcome::NotConverged, _) => skipped("not converged"),
                (Outcome::Skipped, _) => skipped("unsupported"),
            };
            add(method.name(), id, status);
        }
        for line in &self.now_passing {
            add("run", line, failed("known-failures", "this known failure now passes", String::new()));
        }
        if self.failed == 0 && !self.judged_anything() {
            add("run", "judged", failed("nothing-judged", "no valid problem was judged", String::new()));
        }
        let mut report = quick_junit::Report::new(&self.name);
        report.add_test_suites(suites.into_values());
        // XML cannot hold these two at all, and the writer lets them through.
        report.to_string().expect("a string takes any output").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
    }
}
