//! Sinkhorn, divergence and minibatch solvers with one fault each.

use ot_conformance::Check::*;
use ot_conformance::{Answer, Method, Precision, Request, Status};

use crate::faulty::{Faulty, assert_caught};
use crate::textbook::{
    self, changed, combined, divergence_with, edited, map_value, minibatch, minibatch_with, three_terms, value_only,
};

pub const ALL: &[&[Faulty]] = &[SINKHORN, TILES, SINGLE, DIVERGENCE, MINIBATCH];

/// Few iterations keep these tests quick, and are enough for every easy case.
fn capped(request: &Request) -> Request {
    let mut request = request.clone();
    request.max_iterations = request.max_iterations.min(200);
    request
}

fn sinkhorn(request: &Request) -> Answer {
    textbook::sinkhorn(&capped(request))
}

fn claiming(answer: Answer) -> Answer {
    edited(answer, |answer| answer.status = Some(Status::Converged))
}

fn times(figure: &mut Option<f64>, factor: f64) {
    *figure = figure.map(|figure| figure * factor);
}

const SINKHORN: &[Faulty] = &[
    ("off by one part in a million", Objective, |r| map_value(sinkhorn(r), |value| value * (1.0 + 1e-6))),
    ("always says converged, with a value alone", Objective, |r| value_only(claiming(sinkhorn(r)))),
    ("always says converged, with its error", Convergence, |r| claiming(sinkhorn(r))),
    ("the trap: an early iterate's cost", NotBelowOptimum, |r| {
        claiming(changed(r, sinkhorn, |r| r.max_iterations = 2))
    }),
    ("stops at ten times the tolerance", Marginals, |r| changed(r, sinkhorn, |r| r.tolerance *= 10.0)),
    ("reports no marginal error", MarginalError, |r| edited(sinkhorn(r), |answer| answer.marginal_error = Some(0.0))),
    ("stops ε-scaling 0.1% early", GibbsForm, |r| changed(r, sinkhorn, |r| r.epsilon *= 1.001)),
    ("the same, with a transport cost alone", TransportCost, |r| {
        edited(changed(r, sinkhorn, |r| r.epsilon *= 1.001), |answer| {
            (answer.value, answer.plan, answer.f) = (None, None, None)
        })
    }),
    ("never lets ε fall below 1", EntropicBias, |r| changed(r, sinkhorn, |r| r.epsilon = r.epsilon.max(1.0))),
    ("takes 1/ε", EpsilonMonotone, |r| changed(r, sinkhorn, |r| r.epsilon = r.epsilon.recip())),
    ("entropy in bits", Entropy, |r| {
        edited(sinkhorn(r), |answer| times(&mut answer.entropy, std::f64::consts::LOG2_E))
    }),
    ("potentials divided by ε", GibbsPotentials, |r| {
        edited(sinkhorn(r), |answer| answer.f.iter_mut().flatten().for_each(|f| *f /= r.epsilon))
    }),
    ("the dual value as an upper bound", Interval, |r| edited(sinkhorn(r), |answer| answer.upper = answer.value)),
    ("zero from a measure to itself", SelfTransport, |r| {
        let same = r.problem.points.as_ref().is_some_and(|clouds| clouds.x == clouds.y);
        map_value(sinkhorn(r), |value| if same { 0.0 } else { value })
    }),
];

const TILES: &[Faulty] = &[("drops the rows past the last whole tile of 32", Objective, |r| {
    let whole = if r.problem.n() < 32 { r.problem.n() } else { r.problem.n() / 32 * 32 };
    let answer = sinkhorn(r);
    let lost: f64 = answer.f.iter().flatten().zip(&r.problem.a).skip(whole).map(|(f, a)| f * a).sum();
    map_value(answer, |value| value - lost)
})];

const SINGLE: &[Faulty] = &[("off by one percent", Objective, |r| {
    map_value(textbook::sinkhorn_in(&capped(r), Precision::F32), |value| 1.01 * value)
})];

fn mixed(request: &Request, figure: fn(&Answer) -> Option<f64>, coefficients: [f64; 3]) -> Answer {
    combined(&three_terms(&capped(request), Precision::F64), figure, coefficients)
}

const DIVERGENCE: &[Faulty] = &[
    ("no KL terms", Divergence, |r| mixed(r, |term| term.transport_cost, [1.0, -0.5, -0.5])),
    ("self terms not halved", DivergenceSign, |r| mixed(r, |term| term.value, [1.0, -1.0, -1.0])),
    ("one self term for both", Symmetry, |r| mixed(r, |term| term.value, [1.0, -1.0, 0.0])),
    ("zero only for equal arrays", SelfDivergence, |r| {
        let same = r.problem.points.as_ref().is_some_and(|clouds| clouds.x == clouds.y);
        mixed(r, |term| term.value, [if same { 1.0 } else { 1.0 + 1e-5 }, -0.5, -0.5])
    }),
    ("half of the self term's gradient", Gradient, |r| divergence_with(&capped(r), Precision::F64, 0.5)),
];

const MINIBATCH: &[Faulty] = &[
    ("divides by the batch size twice", MinibatchBias, |r| {
        map_value(minibatch(r), |value| value / r.batch_size as f64)
    }),
    ("ignores the weights", MinibatchSingle, |r| changed(r, minibatch, |r| r.problem.a.fill(1.0))),
    ("one point too many in a batch", MinibatchMean, |r| {
        changed(r, minibatch, |r| r.batch_size += usize::from(r.batch_size > 1))
    }),
    ("the same draws for both sides", MinibatchSelf, |r| minibatch_with(r, true)),
    ("sums a batch in place of its mean", MinibatchShrinks, |r| {
        map_value(minibatch(r), |value| value * r.batch_size as f64)
    }),
    ("the standard deviation for the standard error", StandardError, |r| {
        edited(minibatch(r), |answer| times(&mut answer.standard_error, (r.batches as f64).sqrt()))
    }),
];

#[test]
fn faults_in_sinkhorn_are_caught() {
    assert_caught(Method::Sinkhorn, Precision::F64, 6, SINKHORN);
    assert_caught(Method::Sinkhorn, Precision::F64, 33, TILES);
    assert_caught(Method::Sinkhorn, Precision::F32, 6, SINGLE);
}

#[test]
fn faults_in_the_divergence_are_caught() {
    assert_caught(Method::Divergence, Precision::F64, 6, DIVERGENCE);
}

#[test]
fn faults_in_minibatches_are_caught() {
    assert_caught(Method::Minibatch, Precision::F64, 4, MINIBATCH);
}
