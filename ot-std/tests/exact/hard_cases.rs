//! Small problems on which other libraries fail, with exact answers.

use dashu_ratio::RBig;
use ot_std::exact::{self, Options};
use ot_std::{Cost, Problem, Status};
use serde_json::Value;

use crate::proof::Statement;

fn numbers(list: &Value) -> Vec<f64> {
    let number = |value: &Value| value.as_f64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap());
    list.as_array().unwrap().iter().map(number).collect()
}

fn problem(case: &Value) -> ot_std::Result<Problem<'static>> {
    let rows: Vec<_> = case["cost"].as_array().unwrap().iter().map(numbers).collect();
    Problem::new(numbers(&case["a"]), numbers(&case["b"]), Cost::from_rows(&rows)?)
}

fn cases_with(expectation: &str) -> Vec<(Value, String)> {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../hard-cases.json")).unwrap();
    cases.iter().filter_map(|case| Some((case.clone(), case["expect"][expectation].as_str()?.to_owned()))).collect()
}

#[test]
fn exact_cases_are_certified_and_give_their_fractions() {
    let cases = cases_with("value_exact");
    assert_eq!(cases.len(), 26);
    for (case, fraction) in cases {
        let problem = problem(&case).unwrap();
        let solution = exact::solve(&problem, &Options::default()).unwrap();
        assert_eq!(solution.status, Status::Optimal, "{}", case["name"]);
        Statement::new(&problem).assert_true(&solution, &fraction.parse::<RBig>().unwrap());
        let rational = exact::solve(&problem, &Options::default().rational(true)).unwrap();
        assert_eq!(rational.value, case["expect"]["value"], "{}", case["name"]);
        assert_eq!(rational.rational.unwrap().value.to_string(), fraction, "{}", case["name"]);
    }
}

#[test]
fn invalid_cases_get_their_named_errors() {
    let cases = cases_with("error");
    assert_eq!(cases.len(), 8);
    for (case, name) in cases {
        let error = problem(&case).and_then(|problem| exact::solve(&problem, &Options::default())).unwrap_err();
        assert_eq!(error.kind().name(), name, "{}: {error}", case["name"]);
    }
}
