//! Output files, pictures, closed pipes and Ctrl-C.

use serde_json::{Value, json};

use crate::{Folder, Run, number, warehouses};

const PROBLEM: &str = r#"{"a": [3, 1], "b": [2, 2], "cost": [[1, 4], ["inf", 2]]}"#;

#[test]
fn the_solution_file_has_the_plan_and_potentials_that_prove_it() {
    let folder = Folder::new().with("p.json", PROBLEM);
    let printed = folder.json("solve p.json --output s.json --output s.csv", 0);
    assert!(["entries", "plan", "f", "g"].iter().all(|key| printed.get(key).is_none()));
    let file: Value = serde_json::from_str(&folder.read("s.json")).unwrap();
    assert_eq!((&file["version"], &file["method"], &file["value"]), (&json!(1), &json!("exact"), &json!(8)));
    assert_eq!(file["entries"], json!([[0, 0, 2], [0, 1, 1], [1, 1, 1]]));
    let [f, g] = ["f", "g"].map(|key| [0, 1].map(|at| number(&file[key][at])));
    assert!((3.0 * f[0] + f[1] + 2.0 * g[0] + 2.0 * g[1] - 8.0).abs() < 1e-12);
    assert_eq!(folder.read("s.csv"), "from,to,quantity,unit_cost,cost\n0,0,2,1,2\n0,1,1,4,4\n1,1,1,2,2\n");
    assert_eq!(folder.names(), ["p.json", "s.csv", "s.json"]);
}

#[test]
fn a_failure_leaves_every_file_as_it_was() {
    let folder = Folder::new().with("p.json", PROBLEM).with("bad.json", "{}").with("s.json", "old");
    folder.assert_rejects("solve bad.json --output s.json", "bad-parameter", &[]);
    folder.assert_rejects("solve p.json --output ./p.json", "io", &["also an input"]);
    folder.assert_rejects("solve p.json --output s.json --plot absent/p.svg", "io", &["absent"]);
    assert_eq!((folder.read("s.json"), folder.read("p.json")), ("old".to_owned(), PROBLEM.to_owned()));
    assert_eq!(folder.names(), ["bad.json", "p.json", "s.json"]);
}

#[test]
fn files_do_not_depend_on_the_thread_count() {
    let folder = warehouses(500);
    for threads in [1, 3] {
        folder.json(&format!("solve --x x.csv --y y.csv --threads {threads} -o {threads}.json"), 0);
    }
    assert_eq!(folder.read("1.json"), folder.read("3.json"));
}

#[test]
fn a_matching_has_a_line_per_pair_and_a_heat_map_a_number_per_route() {
    let folder = warehouses(50).with("p.json", r#"{"a": [720, 555], "b": [317, 958], "cost": [[1, 4], ["inf", 2]]}"#);
    folder.json("solve --x x.csv --y y.csv --plot m.svg", 0);
    let matching = folder.read("m.svg");
    // One of each is in the legend.
    assert_eq!(matching.matches("<circle").count(), 102);
    assert_eq!(
        matching.lines().filter(|line| line.starts_with("<polyline") && line.contains("opacity=\"0.6\"")).count(),
        50
    );
    assert!(matching.contains("\neast\n") && matching.contains("\nnorth\n"));

    folder.json("solve p.json --plot h.svg", 0);
    let map = folder.read("h.svg");
    assert!(["317", "403", "555"].iter().all(|amount| map.contains(&format!("\n{amount}\n"))));
}

#[test]
fn images_are_drawn_with_an_arrow_from_each_cell_that_has_mass() {
    let folder = Folder::new().with("a.csv", "1,0,1\n0,1,0\n").with("b.csv", "0\n3\n0\n");
    folder.json("solve --grid a.csv b.csv --plot g.svg", 0);
    assert_eq!(folder.read("g.svg").matches("<circle").count(), 3);
}

#[test]
fn extreme_coordinates_can_be_drawn() {
    for (x, y) in [
        ("1e-150,0\n", "2e-150,0\n"),
        ("1e150,-1e150\n", "0,0\n"),
        ("7,7\n", "7,7\n"),
        ("1e16,1\n", "10000000000000002,1\n"),
    ] {
        let folder = Folder::new().with("x.csv", x).with("y.csv", y);
        folder.json("solve --x x.csv --y y.csv --plot m.svg", 0);
        let picture = folder.read("m.svg");
        assert!(picture.len() < 20_000 && !picture.contains("NaN") && picture.ends_with("</svg>\n"));
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new().with("p.json", PROBLEM);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::from(folder.command("solve p.json -o s.csv").stdout(writer).output().unwrap());
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    assert!(folder.read("s.csv").starts_with("from,to"));
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_run_and_leaves_no_file() {
    use std::io::Write;
    use std::process::Stdio;

    let folder = Folder::new();
    let mut child = folder.command("solve - -o s.json").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds: once this returns the command is reading, and so watches for signals.
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(&vec![b' '; 4 << 20]).unwrap();
    let kill = format!("kill -INT {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.status, run.stderr.as_str()), (130, "interrupted\n"));
    assert!(folder.names().is_empty());
}
