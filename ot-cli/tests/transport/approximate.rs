//! Sinkhorn, quadratic regularisation, minibatches, the divergence, and the comparison of them all.

use serde_json::{Value, json};

use crate::{Folder, hard_cases, number, warehouses};

/// The optimum of the example, on which POT and SciPy agree.
const OPTIMUM: f64 = 10.729945632883403;
/// Two points a side, a unit apart: the entropic plan has 1 / (1 + e^(1/ε)) off its diagonal.
const PAIR: &str = r#"{"x": [[0], [1]], "y": [[0], [1]]}"#;

#[track_caller]
fn assert_holds(answer: &Value, truth: f64, width: f64) {
    // The true values here are themselves rounded.
    let (lower, upper, slack) = (number(&answer["lower"]), number(&answer["upper"]), 1e-9 * truth.abs());
    assert!(lower <= truth + slack && truth - slack <= upper && upper - lower <= width, "{truth}: {answer}");
}

#[test]
fn a_problem_with_epsilon_is_entropic() {
    let cases: Vec<_> = hard_cases().into_iter().filter(|case| case.get("epsilon").is_some()).collect();
    assert!(cases.len() >= 11);
    for case in cases {
        let answer = Folder::new().with("case.json", case.to_string()).json("solve case.json", 0);
        assert_eq!((&answer["method"], &answer["status"]), (&json!("sinkhorn"), &json!("converged")));
        assert_holds(&answer, number(&case["expect"]["value"]), 1e-4);
        assert!((number(&answer["transport_cost"]) - number(&case["expect"]["transport_cost"])).abs() < 1e-5);
    }
}

#[test]
fn options_override_the_file() {
    let folder = Folder::new().with("p.json", r#"{"cost": [[0, 1], [1, 0]], "epsilon": 5}"#);
    assert_eq!(folder.value("solve p.json --method exact"), 0.0);
    let cost = number(&folder.json("solve p.json --epsilon 1", 0)["transport_cost"]);
    assert!((cost - 1.0 / (1.0 + 1f64.exp())).abs() < 1e-5);
    // With γ = 1 all the mass stays on the diagonal, which costs (γ/2) × 2 × 0.5².
    assert_holds(&folder.json("solve p.json --gamma 1", 0), 0.25, 1e-5);
    let run = folder.run("solve p.json --method exact --epsilon 1");
    assert!(run.status == 0 && run.stderr.contains("--epsilon has no effect"));
}

#[test]
fn a_kl_radius_finds_its_epsilon() {
    let radius = 0.9 * 1.8f64.ln() + 0.1 * 0.2f64.ln();
    let answer = Folder::new().with("p.json", PAIR).json(&format!("solve p.json --kl-radius {radius}"), 0);
    assert_holds(&answer, 0.1, 1e-6);
    assert!((number(&answer["epsilon"]) - 1.0 / 9f64.ln()).abs() < 1e-4);
}

#[test]
fn missing_and_bad_parameters_are_refused() {
    let folder = Folder::new().with("p.json", PAIR).with("c.csv", "0,1\n1,0\n");
    for (arguments, phrase) in [
        ("solve p.json --method sinkhorn", "--epsilon"),
        ("solve p.json --method quadratic", "--gamma"),
        ("solve p.json --epsilon -1", "epsilon"),
        ("solve p.json --epsilon nan", "epsilon"),
        ("solve p.json --epsilon 1 --tolerance -1", "tolerance"),
        ("solve p.json --batch-size 0", "batch size"),
        ("divergence p.json", "--epsilon"),
        ("divergence --cost c.csv --epsilon 1", "points"),
        ("compare p.json --epsilon 1,0", "epsilon"),
        ("compare p.json --batch-size 0", "batch size"),
    ] {
        folder.assert_rejects(arguments, "bad-parameter", &[phrase]);
    }
}

#[test]
fn an_unconverged_run_exits_1_keeps_its_interval_and_says_what_to_change() {
    let folder = warehouses(2000);
    let answer = folder.json("solve --x x.csv --y y.csv --epsilon 0.05 --max-iterations 3", 1);
    // The objective by NumPy, to a marginal error of 1e-11.
    assert_holds(&answer, 10.95620003, f64::MAX);
    assert!((number(&answer["exact_lower"])..=number(&answer["transport_cost"])).contains(&OPTIMUM));
    assert!(answer["message"].as_str().unwrap().contains("--max-iterations"));
    let run = folder.run("divergence --x x.csv --y y.csv --epsilon 0.05 --max-iterations 3");
    assert!(run.status == 1 && run.stdout.contains("not-converged") && run.stdout.contains("--epsilon"), "{run:?}");
}

#[test]
fn the_divergence_of_a_shift_is_its_squared_length() {
    let folder =
        Folder::new().with("p.json", r#"{"x": [[0], [1]], "y": [[3], [4]], "cost": [[0, 0], [0, 0]], "epsilon": 0.5}"#);
    assert_holds(&folder.json("divergence p.json", 0), 9.0, 1e-4);
    assert_holds(&folder.json("divergence p.json --epsilon 2 --gap 1e-8", 0), 9.0, 1e-7);
}

#[test]
fn a_dense_plan_is_written_as_rows_or_routes() {
    let folder = Folder::new().with("p.json", PAIR);
    folder.json("solve p.json --epsilon 1 --tolerance 1e-10 -o s.json -o s.csv --plot s.svg", 0);
    let off = 0.5 / (1.0 + 1f64.exp());
    let file: Value = serde_json::from_str(&folder.read("s.json")).unwrap();
    let routes = folder.read("s.csv");
    assert_eq!(routes.lines().count(), 5);
    for (at, line) in routes.lines().skip(1).enumerate() {
        let (written, expected) = (number(&file["plan"][at / 2][at % 2]), if at % 3 == 0 { 0.5 - off } else { off });
        assert!((written - expected).abs() < 1e-9);
        assert!(line.starts_with(&format!("{},{},{written},", at / 2, at % 2)), "{line}");
    }
    assert!(folder.read("s.svg").contains("\n0.1345\n"));
}

#[test]
fn a_dense_plan_past_the_limit_is_refused_before_the_solve() {
    let line: String = (0..10_001).map(|point| format!("{point}\n")).collect();
    let folder = Folder::new().with("x.csv", line);
    folder.assert_rejects("solve --x x.csv --y x.csv --epsilon 1 -o plan.csv", "too-large", &["10001 × 10001"]);
}

#[test]
fn minibatches_are_seeded_and_partitions_bound_the_optimum() {
    let folder = warehouses(2000);
    let run = |options: &str| folder.json(&format!("solve --x x.csv --y y.csv --batch-size 32 {options}"), 0);
    let partition = run("--seed 1");
    assert_holds(&partition, OPTIMUM, f64::MAX);
    assert!(number(&partition["value"]) > OPTIMUM && partition["status"] == "feasible");
    assert_eq!(partition, run("--seed 1 --threads 1"));
    assert_ne!(partition["value"], run("--seed 2")["value"]);
    // The mean by POT is 11.31 ± 0.04.
    let independent = run("--scheme independent --batches 400");
    assert!((number(&independent["value"]) - 11.31).abs() < 4.0 * (number(&independent["standard_error"]) + 0.04));
    assert_eq!(independent["batches"], 400);
}

#[test]
fn compare_shows_each_approximation_closing_in() {
    let folder = warehouses(200);
    let comparison = folder.json("compare --x x.csv --y y.csv --gamma 1000,10 --plot c.svg", 0);
    let runs = comparison["runs"].as_array().unwrap();
    assert_eq!(runs[0]["value"], folder.json("solve --x x.csv --y y.csv", 0)["value"]);
    for (method, key, count) in [("sinkhorn", "epsilon", 4), ("quadratic", "gamma", 2), ("minibatch", "batch_size", 4)]
    {
        let of_method = runs.iter().filter(|run| run["method"] == method && run[key].is_number());
        let differences: Vec<_> = of_method.map(|run| number(&run["difference"])).collect();
        assert!(
            differences.len() == count && differences.is_sorted_by(|a, b| a > b) && differences[count - 1] > 0.0,
            "{method}"
        );
    }
    let picture = folder.read("c.svg");
    assert!(["exact optimum", "divergence", "batch size B"].iter().all(|label| picture.contains(label)));
    let report = folder.run("compare --x x.csv --y y.csv --epsilon 0.01 --batch-size 4 --max-iterations 2");
    assert!(report.status == 1 && report.stdout.contains("sinkhorn ε = 0.01: the limit"), "{report:?}");
}

#[test]
fn compare_goes_on_when_a_minibatch_has_no_plan() {
    let folder = Folder::new().with("c.csv", "1,inf,inf\ninf,2,inf\ninf,inf,3\n");
    let comparison = folder.json("compare --cost c.csv", 0);
    let statuses: Vec<_> =
        comparison["runs"].as_array().unwrap().iter().map(|run| run["status"].as_str().unwrap()).collect();
    assert_eq!(statuses, ["optimal", "converged", "converged", "converged", "converged", "rejected", "rejected"]);
}
