//! `ot conform`, `ot verify`, `ot adapter` and `ot vectors`, run as a user runs them.

#[cfg(unix)]
mod adapters;
mod files;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

const OT: &str = env!("CARGO_BIN_EXE_ot");

/// The exit status and the object of a run in `folder` with `--json`.
#[track_caller]
fn ot(folder: &Path, arguments: &str) -> (i32, Value) {
    let output = Command::new(OT).arg("--json").args(arguments.split(' ')).current_dir(folder).output().unwrap();
    let object = serde_json::from_slice(&output.stdout).unwrap_or_else(|error| panic!("{error}: {output:?}"));
    (output.status.code().unwrap(), object)
}
