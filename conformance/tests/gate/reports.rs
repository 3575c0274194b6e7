//! What a run reports: conventions, shrunk problems, known failures, and what it sends.

use std::rc::Rc;

use ot_conformance::{Answer, Check, Feature, Gate, Method, Precision, Report, Request, Status, from_fn};

use crate::textbook::{changed, combined, edited, exact, map_value, sinkhorn, three_terms, value_only};

fn run(gate: Gate, method: Method, solve: impl FnMut(&Request) -> Answer) -> Report {
    gate.cases(0).run(from_fn(method, Precision::F64, solve))
}

#[test]
fn a_wrong_value_is_matched_to_its_convention() {
    type Solve = fn(&Request) -> Answer;
    let solvers: [(Method, &str, Solve); 10] = [
        (Method::Exact, "digits; print 17", |r| map_value(exact(r), |value| format!("{value:.5e}").parse().unwrap())),
        (Method::Exact, "single precision", |r| map_value(exact(r), |value| f64::from(value as f32))),
        (Method::Exact, "W for W²", |r| map_value(exact(r), f64::sqrt)),
        (Method::Exact, "half the cost", |r| map_value(exact(r), |value| value / 2.0)),
        (Method::Sinkhorn, "for the objective", |r| edited(sinkhorn(r), |answer| answer.value = answer.transport_cost)),
        (Method::Sinkhorn, "for the transport cost", |r| {
            edited(sinkhorn(r), |answer| answer.transport_cost = answer.value)
        }),
        (Method::Sinkhorn, "1/ε", |r| value_only(changed(r, sinkhorn, |r| r.epsilon = r.epsilon.recip()))),
        (Method::Sinkhorn, "half the cost", |r| {
            value_only(changed(r, sinkhorn, |r| r.problem.cost.iter_mut().for_each(|cost| *cost /= 2.0)))
        }),
        (Method::Sinkhorn, "- ε H(P)", |r| {
            edited(sinkhorn(r), |answer| {
                answer.value = Some(answer.transport_cost.unwrap() - r.epsilon * answer.entropy.unwrap())
            })
        }),
        (Method::Divergence, "without the KL terms", |r| {
            combined(&three_terms(r, Precision::F64), |term| term.transport_cost, [1.0, -0.5, -0.5])
        }),
    ];
    for (method, convention, solve) in solvers {
        let report = run(Gate::new().only("*/points/3"), method, solve);
        let smallest = report.failures.iter().filter_map(|failure| failure.smallest.as_ref());
        assert!(
            smallest.filter(|smallest| smallest.message.contains(convention)).count() > 0,
            "{convention}: {report}"
        );
    }
}

#[test]
fn a_convention_is_named_only_if_it_explains_many_failures() {
    let names_one = |is_halved: fn(&Request) -> bool| {
        let solve = |r: &Request| map_value(exact(r), |value| value * if is_halved(r) { 0.5 } else { 0.37 });
        run(Gate::new().only("*/sizes/*"), Method::Exact, solve).to_string().contains("half the cost")
    };
    assert!(names_one(|r| r.problem.n() % 2 == 0));
    assert!(!names_one(|r| r.problem.n() == 4));
}

#[test]
fn a_failure_shrinks_to_the_size_that_causes_it() {
    let off_past_20 = |r: &Request| map_value(exact(r), |value| value + f64::from(r.problem.n() > 20));
    let report = run(Gate::new().only("*/plain/10"), Method::Exact, off_past_20);
    let problem = &report.failures[0].smallest.as_ref().unwrap().case.request().problem;
    assert_eq!((problem.n(), problem.m()), (21, 1));
    assert!(problem.cost.iter().all(|&cost| cost == 0.0));
}

#[test]
fn a_promise_that_could_be_dropped_is_named() {
    let clamped = |r: &Request| map_value(exact(r), |value| value.max(0.0));
    let text = |glob| run(Gate::new().only(glob), Method::Exact, clamped).to_string();
    assert!(text("*/negative-costs/*").contains("lacks negative-costs"));
    let doubled = run(Gate::new().only("*/plain/1"), Method::Exact, |r| map_value(exact(r), |value| 2.0 * value));
    assert!(doubled.failed == 1 && !doubled.to_string().contains("lacks"));
}

#[test]
fn a_solvers_text_stays_text_in_xml() {
    let rude = |_: &Request| Answer::rejected("</failure>&", "\0\u{1b}\u{ffff}");
    let xml = run(Gate::new().only("*/plain/1"), Method::Exact, rude).to_junit();
    assert!(xml.contains("&lt;/failure&gt;&amp;") && !xml.contains(['\0', '\u{1b}', '\u{ffff}']), "{xml}");
}

#[test]
fn known_failures_excuse_only_their_case_and_check() {
    let with = |known: &str| {
        let gate = Gate::new().only("*/plain/1").only("*/plain/2").known_failures(known.parse().unwrap());
        run(gate, Method::Exact, |r| map_value(exact(r), |value| value + f64::from(r.problem.n() == 2)))
    };
    assert!(with("exact/f64/plain/1 optimality # why\r\n").is_success());
    assert!(with("# why\r*/plain/*").is_success());
    assert!(with("exact/f64/plain/1 marginals").fails(Check::Optimality));
    let stale = with("exact/f64/plain/1\nexact/f64/plain/2 optimality");
    assert_eq!((stale.failed, stale.known, stale.is_success()), (0, 1, false));
    assert_eq!(stale.now_passing, ["exact/f64/plain/2 optimality"]);
    assert!(with(&with("").to_known_failures()).is_success());
    assert!("exact/f64/plain/1 optimalty".parse::<ot_conformance::KnownFailures>().is_err());
}

#[test]
fn refusing_invalid_input_is_not_enough_to_pass() {
    let solve = |r: &Request| edited(exact(r), |answer| *answer = Answer::new(Status::Unsupported));
    let report = run(Gate::new().only("*/invalid/*").only("*/plain/*"), Method::Exact, solve);
    assert!(report.failed == 0 && report.passed > 0 && !report.is_success());
    assert!(report.to_junit().contains("<failure"));
}

#[test]
fn nothing_is_sent_outside_the_promises() {
    // Neither `Send` nor `Fn`.
    let (mut sent, features) = (
        0,
        Rc::new([
            Feature::ForbiddenCells,
            Feature::NegativeCosts,
            Feature::ZeroWeights,
            Feature::AnyTotal,
            Feature::AnyWeights,
        ]),
    );
    let solver = ot_conformance::exact(|a: &[f32], b: &[f32], cost: &[f32]| {
        sent += usize::from(features.len() == 5);
        assert!(
            [a, b].iter().all(|side| side.len() <= 8 && side.iter().all(|&weight| weight == 1.0 / side.len() as f32))
        );
        assert!(cost.iter().all(|cost| (0.0..f32::INFINITY).contains(cost)));
        let cost = ot_std::Cost::from_fn(a.len(), b.len(), |i, j| cost[i * b.len() + j].into());
        ot_std::solve(ot_std::Weights::Uniform, ot_std::Weights::Uniform, cost).unwrap().value
    });
    let solver = features.iter().fold(solver.max_size(8), |solver, &feature| solver.lacks(feature));
    Gate::new().cases(100).run(solver).assert_success();
    assert!(sent > 200, "{sent}");
}
