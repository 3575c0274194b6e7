//! The known-failures file: a line for each case and check that is allowed to fail.

use std::str::FromStr;

use wildmatch::WildMatch;

use crate::{Check, Error};

/// Failures that are known, and do not fail a run.
///
/// Each line is a case id and a check, both globs; without a check it covers them all. `#` starts
/// a comment. A line without a wildcard in its case that no longer fails is stale, and fails the run.
///
/// ```
/// let known: ot_conformance::KnownFailures = "
///     exact/f64/hard/one-big-cost-1e15  optimality  # the pivot tolerance follows the largest cost
///     */invalid/*
/// ".parse()?;
/// # Ok::<(), ot_conformance::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct KnownFailures {
    pub(super) entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// The line as it was written, without its comment.
    pub text: String,
    pub case: WildMatch,
    pub is_literal: bool,
    check: WildMatch,
}

impl Entry {
    pub(super) fn covers(&self, case: &str, check: Check) -> bool {
        self.case.matches(case) && self.check.matches(check.name())
    }
}

impl FromStr for KnownFailures {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut entries = Vec::new();
        for (line, number) in text.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
            let words: Vec<&str> = line.split('#').next().unwrap_or_default().split_whitespace().collect();
            let bad = |cause: String| Error::Input(format!("line {number}: {cause}"));
            let (case, name) = match words[..] {
                [] => continue,
                [case] => (case, "*"),
                [case, check] => (case, check),
                _ => return Err(bad("expected a case and a check; start a comment with #".into())),
            };
            let check = WildMatch::new(name);
            if !Check::ALL.iter().any(|known| check.matches(known.name())) {
                return Err(bad(format!("there is no check {name:?}")));
            }
            let is_literal = !case.contains(['*', '?']);
            entries.push(Entry { text: words.join(" "), case: WildMatch::new(case), is_literal, check });
        }
        Ok(Self { entries })
    }
}
