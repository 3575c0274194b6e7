//! Input past the limits is refused before it is held in memory.

use crate::Folder;

#[test]
fn deep_nesting_is_refused() {
    let folder = Folder::new().with("p.json", format!("{{\"note\": {}", "[".repeat(1_000_000)));
    folder.assert_rejects("solve p.json", "bad-file", &["recursion limit"]);
}

#[test]
fn one_long_row_does_not_size_the_whole_table() {
    let text = format!("{}1\n", "1,".repeat(19_999)).repeat(40) + &"1\n".repeat(19_000);
    Folder::new().with("c.csv", text).assert_rejects("solve --cost c.csv", "shape-mismatch", &["line 41"]);
}

/// The files here are holes, which take no room on these systems' disks.
#[cfg(target_os = "linux")]
#[test]
fn large_files_are_refused_under_a_memory_limit() {
    let folder = Folder::new();
    for (size, phrase) in [(5 << 30, "limit of 4 GiB"), (3 << 30, "does not fit in the memory")] {
        std::fs::File::create(folder.path("c.csv")).unwrap().set_len(size).unwrap();
        let script = r#"ulimit -v 1000000 && exec "$0" solve --cost "$1" --threads 1"#;
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_ot")]).arg(folder.path("c.csv"));
        let run = crate::Run::from(shell.output().unwrap());
        assert!(run.status == 2 && run.stderr.contains("too-large") && run.stderr.contains(phrase), "{run:?}");
    }
}
