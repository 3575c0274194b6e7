//! Adapters that misbehave, as shell scripts around `ot adapter`.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use tempfile::TempDir;

use crate::{OT, ot};

/// A child that shows it is alive by writing to a file.
const HEARTBEAT: &str = "(while :; do echo >> beats; sleep 0.02; done) & wait";

/// A folder with an adapter that is right, except that it runs `fault` on the case `plain/2`.
fn adapter(fault: &str) -> TempDir {
    let script = format!(
        r#"echo '{{"protocol": 1, "name": "sh", "methods": ["exact"]}}'
        while read -r line; do
          reply() {{ printf '%s\n' "$line" | '{OT}' adapter | tail -n 1; }}
          case $line in *'plain/2"'*) {fault};; *) reply;; esac
        done"#
    );
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("adapter.sh"), script).unwrap();
    folder
}

const THREE_CASES: &str = "conform --only */plain/1 --only */plain/2 --only */plain/3";

fn assert_heartbeat_stops(folder: &Path) {
    let beats = || {
        sleep(Duration::from_millis(300));
        fs::metadata(folder.join("beats")).unwrap().len()
    };
    assert!((0..20).any(|_| beats() == beats()), "the adapter's child is still running");
}

#[test]
fn each_misbehaviour_fails_its_case_alone() {
    let faults = [
        ("echo last words >&2; exit 3", "crash", "last words"),
        ("kill -SEGV $$", "crash", "SIGSEGV"),
        ("sleep 60 & exit", "crash", "ended without an answer"),
        ("echo iteration 1; reply", "protocol", "iteration 1"),
        (r#"echo '{"id": "other", "status": "optimal"}'"#, "protocol", "request's id"),
        (r"printf '\377\376\n'", "protocol", "not a reply"),
        (r"yes | tr -d '\n'", "protocol", "without ending a line"),
        ("yes ''", "protocol", "without ending a line"),
    ];
    for (fault, check, evidence) in faults {
        let (status, report) = ot(adapter(fault).path(), &format!("{THREE_CASES} --no-shrink -- sh adapter.sh"));
        assert_eq!((status, &report["passed"], &report["failed"]), (1, &2.into(), &1.into()), "{fault}: {report}");
        assert_eq!(report["failures"][0]["check"], check, "{fault}: {report}");
        assert!(report["failures"][0].to_string().contains(evidence), "{fault}: {report}");
    }
}

#[test]
fn whole_numbers_are_sent_as_floats_unless_the_solver_takes_integers() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("p.json"), r#"{"a": [2], "b": [2], "cost": [[-3]]}"#).unwrap();
    for (precision, numbers) in [("f32", r#""m":1,"a":[2.0],"b":[2.0],"cost":[[-3.0]]"#), ("integer", "[[-3]]")] {
        let first = format!(r#"{{"protocol": 1, "name": "sh", "methods": ["exact"], "precision": "{precision}"}}"#);
        fs::write(folder.path().join("adapter.sh"), format!("echo '{first}'; head -n 1 >&2")).unwrap();
        let (_, report) = ot(folder.path(), "conform --replay p.json -- sh adapter.sh");
        assert!(report["failures"][0]["stderr"].as_str().unwrap().contains(numbers), "{report}");
    }
}

#[test]
fn a_suspended_run_blames_no_adapter() {
    let folder = adapter("kill -STOP $PPID; sleep 3.2; kill -CONT $PPID; sleep 0.1; reply");
    let (status, report) = ot(folder.path(), "conform --only */plain/2 --timeout 1 --no-shrink -- sh adapter.sh");
    assert_eq!(status, 0, "{report}");
}

#[test]
fn a_hang_is_killed_with_its_children() {
    let folder = adapter(&format!("yes >&2 & {HEARTBEAT}"));
    let (_, report) = ot(folder.path(), "conform --only */plain/2 --timeout 0.3 --no-shrink -- sh adapter.sh");
    assert_eq!(report["failures"][0]["check"], "timeout", "{report}");
    assert_heartbeat_stops(folder.path());
}

#[test]
fn an_adapter_does_not_outlive_a_killed_run() {
    let folder = adapter(HEARTBEAT);
    let arguments = "conform --only */plain/2 --timeout 100 -- sh adapter.sh".split(' ');
    let mut run = Command::new(OT).args(arguments).current_dir(folder.path()).stdout(Stdio::null()).spawn().unwrap();
    while !folder.path().join("beats").exists() && run.try_wait().unwrap().is_none() {
        sleep(Duration::from_millis(10));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    assert_heartbeat_stops(folder.path());
}

#[test]
fn a_program_that_is_no_adapter_is_bad_usage() {
    let folder = TempDir::new().unwrap();
    for (command, cause) in [("./missing", "cannot start"), ("true", "did not describe"), ("echo hello", "hello")] {
        let (status, rejection) = ot(folder.path(), &format!("conform -- {command}"));
        assert!(status == 2 && rejection["message"].as_str().unwrap().contains(cause), "{rejection}");
    }
}

#[test]
fn a_failure_is_shrunk_saved_replayed_and_can_be_made_known() {
    let folder = adapter(r#"printf '{"id": "exact/f64/plain/2", "status": "optimal", "value": 7}\n'"#);
    let run = |options: &str| ot(folder.path(), &format!("{THREE_CASES} {options} -- sh adapter.sh"));
    let (status, report) = run("--failures saved --junit report.xml --write-known-failures known.txt");
    let failure = &report["failures"][0];
    assert_eq!((status, &failure["got"], &failure["smallest"]["problem"]["n"]), (1, &7.into(), &1.into()), "{report}");

    let replay = failure["replay"].as_str().unwrap();
    assert_eq!(replay, "ot conform --replay saved/exact-f64-plain-2.optimality.json -- sh adapter.sh");
    let (status, again) = ot(folder.path(), replay.strip_prefix("ot ").unwrap());
    assert_eq!((status, &again["failures"][0]["message"]), (1, &failure["smallest"]["message"]));
    assert_eq!(ot(folder.path(), "conform --replay saved/exact-f64-plain-2.optimality.json").0, 0);

    let junit = fs::read_to_string(folder.path().join("report.xml")).unwrap();
    assert_eq!((junit.matches("<testcase ").count(), junit.matches("<failure ").count()), (3, 1), "{junit}");
    assert_eq!(run("--known-failures known.txt").0, 0);
    let (status, mended) = ot(folder.path(), &format!("{THREE_CASES} --known-failures known.txt"));
    assert_eq!((status, &mended["now_passing"][0]), (1, &"exact/f64/plain/2 optimality".into()));
}

#[test]
fn the_protocol_changes_no_verdict_and_a_seed_fixes_the_report() {
    let folder = TempDir::new().unwrap();
    std::os::unix::fs::symlink(OT, folder.path().join("ot")).unwrap();
    let options = "conform --seed 5 --cases 60 --only */random/* --only */hard/* --only */invalid/*";
    let direct = ot(folder.path(), &format!("{options} --threads 1"));
    assert!(direct.0 == 0 && direct.1["passed"].as_u64().unwrap() > 150, "{direct:?}");
    assert_eq!(ot(folder.path(), &format!("{options} -- ./ot adapter")), direct);
}

/// The north-west corner rule in C, with its plan and its cost.
const FIRMWARE: &str = r#"
#include <stdio.h>
#include "ot_vectors.h"
static void put(char c) { putchar(c); }
int main(void) {
  puts("booting {");
  ot_vector_start(put);
  for (size_t k = 0; k < OT_VECTOR_COUNT - LOST; k++) {
    const ot_vector *v = &ot_vectors[k];
    ot_vector_number a = v->a[0], b = v->b[0];
    ot_vector_value value = 0;
    ot_vector_begin(put, v, "feasible");
    for (size_t i = 0, j = 0, count = v->n + v->m - 1; i + j < count;) {
      ot_vector_number mass = a < b ? a : b;
      ot_vector_entry(put, i + j, count, i, j, mass);
      value += (ot_vector_value)mass * v->cost[i * v->m + j];
      a -= mass, b -= mass;
      if (j + 1 == v->m || (a == 0 && i + 1 < v->n)) a = v->a[++i]; else b = v->b[++j];
    }
    ot_vector_scalar(put, "value", value);
    ot_vector_end(put);
  }
  return 0;
}"#;

#[test]
fn a_c_program_runs_the_vectors_and_its_output_is_judged() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    fs::write(folder.join("main.c"), FIRMWARE).unwrap();
    for (precision, lost) in [("f64", 0), ("f32", 0), ("integer", 0), ("integer", 1)] {
        let (_, written) = ot(
            folder,
            &format!("vectors --output . --format c --precision {precision} --lacks validation --only north-west/*"),
        );
        let build = format!("cc -std=c99 -pedantic -Wall -Werror -DLOST={lost} main.c && ./a.out > log.txt");
        assert!(Command::new("sh").args(["-c", &build]).current_dir(folder).status().unwrap().success());
        let (status, report) = ot(folder, "conform --answers log.txt");
        assert_eq!(
            (status, report["passed"].as_i64()),
            (lost, written["cases"].as_i64().map(|all| all - i64::from(lost))),
            "{report}"
        );
    }
}
