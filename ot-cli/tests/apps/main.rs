//! `ot cluster`, `ot impute` and `ot vocab`, run as a user runs them.

mod cluster;
mod impute;
mod vocab;

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// An empty folder in which `ot` runs.
struct Folder(TempDir);

impl Folder {
    fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write(name, content);
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn files(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }

    fn output(&self, arguments: &str) -> Output {
        Command::new(env!("CARGO_BIN_EXE_ot")).args(arguments.split(' ')).current_dir(&self.0).output().unwrap()
    }

    /// What a run prints, which must end with this status.
    fn run(&self, arguments: &str, status: i32) -> String {
        let output = self.output(arguments);
        assert_eq!(output.status.code(), Some(status), "ot {arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"), 0)).unwrap()
    }

    /// The run must be rejected with this error and these words, and leave no new file.
    #[track_caller]
    fn rejects(&self, arguments: &str, error: &str, words: &str) {
        let files = self.files();
        let rejection: Value = serde_json::from_str(&self.run(&format!("{arguments} --json"), 2)).unwrap();
        assert!(rejection["error"] == error && rejection["message"].as_str().unwrap().contains(words), "{rejection}");
        assert_eq!(self.files(), files);
    }
}
