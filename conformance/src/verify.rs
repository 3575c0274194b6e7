//! Judges a solution file against a problem file, as people have them: with weights left out, or
//! with totals that are normalised or partial. Each is first restated as a balanced problem.

use ot_std::format::{Number, ProblemFile};
use serde::Serialize;
use serde_json::Value;

use crate::judge::reference::Reference;
use crate::proof::numbers::{float, parse_fraction, rational, sum};
use crate::{
    Answer, Capabilities, Case, Check, Error, Method, Outcome, Problem, Request, Scheme, Status, Violation, vectors,
};

/// The judgement of a solution file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The method that it was judged as.
    pub method: Method,
    /// What came of it.
    pub outcome: Outcome,
    /// The failed checks.
    pub failures: Vec<Violation>,
    /// What is proven about the problem, with the keys of a vector's `expect`.
    pub expect: Value,
    /// What the solution gives that was not judged.
    pub warnings: Vec<String>,
}

/// Judges one answer from any solver. The method is the solution's, or else the problem's.
///
/// ```
/// use ot_conformance::{Answer, Capabilities, Outcome, ProblemFile, verify};
///
/// let problem = ProblemFile::from_json(r#"{"cost": [[1, 2], [4, 3]]}"#)?;
/// let solution = Answer::from_json(r#"{"status": "optimal", "entries": [[0, 1, 0.5], [1, 0, 0.5]]}"#)?;
/// assert_eq!(verify(problem, solution, &Capabilities::default())?.outcome, Outcome::Failed);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the problem's shapes disagree, it is too large, or no reference could be proven.
pub fn verify(mut file: ProblemFile, mut answer: Answer, capabilities: &Capabilities) -> Result<Verification, Error> {
    let mut warnings = Vec::new();
    if answer.status.is_none() {
        warnings.push("the solution has no `status`, and is judged as a claim to be optimal".into());
        answer.status = Some(Status::Optimal);
    }
    complete(&mut file, &answer)?;
    let (normalize, partial, uniform) = (file.normalize, file.partial, file.a.is_none());
    let mut request = Request::from_file(file, capabilities.precision)?;
    let has_mass = |side: &[f64]| {
        side.iter().all(|weight| weight.is_finite() && *weight >= 0.0) && side.iter().any(|&weight| weight > 0.0)
    };
    if (normalize || partial) && has_mass(&request.problem.a) && has_mass(&request.problem.b) {
        if normalize {
            scale_to_one(&mut request.problem)
        } else {
            add_dummy(&mut request, &mut answer)?
        }
        if answer.value_exact.take().is_some() {
            warnings.push("`value_exact` is not judged when totals are normalised or partial".into());
        }
    } else if let Some(text) = answer.value_exact.as_mut().filter(|_| uniform) {
        // Each weight was rounded from 1/n, which scales the optimum by their total.
        if let Some(fraction) = parse_fraction(text) {
            *text = (fraction * sum(&request.problem.a)).to_string();
        }
    }
    let (method, gave_up) = (request.method, answer.status == Some(Status::NotConverged));
    let case = Case::new(request, capabilities.precision);
    let mut verdict = case.judge(&answer, capabilities)?;
    let caveat = match case.reference()? {
        Reference::Solved(solved) if !solved.is_proven() => {
            Some("the problem is too large for big floats: its reference is checked in f64, not proven")
        }
        Reference::Borderline(..) => {
            Some("the problem is infeasible by a rounding error, so the value is judged loosely or not at all")
        }
        _ => None,
    };
    warnings.extend(caveat.map(String::from));
    if answer.status == Some(Status::Feasible) && !matches!(method, Method::NorthWest | Method::Minibatch) {
        warnings.push("the status `feasible` claims only a coupling, so a cost above the optimum is no fault".into());
    }
    // A single run may have been stopped on purpose, so giving up is never a fault here.
    if gave_up || answer.status == Some(Status::Feasible) {
        verdict.violations.retain(|violation| violation.check != Check::Convergence);
        if verdict.violations.is_empty() {
            verdict.outcome = if gave_up { Outcome::NotConverged } else { Outcome::Passed };
        }
    }
    Ok(Verification {
        method,
        outcome: verdict.outcome,
        failures: verdict.violations,
        expect: vectors::expectation(&case)?,
        warnings,
    })
}

/// Takes from the answer the parameters that the problem leaves open.
fn complete(file: &mut ProblemFile, answer: &Answer) -> Result<(), Error> {
    let refuse = |cause: &str| Err(Error::Input(cause.into()));
    file.epsilon = file.epsilon.or(answer.epsilon);
    file.method = Some(answer.method.unwrap_or_else(|| Request::method_of(file)));
    let stated = answer.extra.get("tolerance").and_then(|value| serde_json::from_value(value.clone()).ok());
    // A run that was asked for a narrow interval promises no marginal error but its own.
    let reached = file.gap.and(answer.marginal_error);
    file.tolerance = reached.or(file.tolerance).or(stated.map(|Number(tolerance)| tolerance));
    file.batches = file.batches.or(answer.batches.and_then(|batches| batches.try_into().ok()));
    if file.scheme.is_none() && answer.standard_error.is_some() {
        file.scheme = Some(Scheme::Independent.name().into());
    }
    let is_independent = file.scheme.as_deref() == Some(Scheme::Independent.name());
    match file.method {
        Some(Method::Quadratic) => refuse("the judge has no checks for quadratic regularisation"),
        Some(Method::Sinkhorn) if file.kl_radius.is_some() => refuse("the judge has no checks for a KL radius"),
        Some(Method::Minibatch) if is_independent && file.batch_size.is_none() => {
            refuse("the problem needs `batch_size` for independent batches to be judged")
        }
        _ => Ok(()),
    }
}

fn scale_to_one(problem: &mut Problem) {
    for side in [&mut problem.a, &mut problem.b] {
        let total = sum(side);
        side.iter_mut().for_each(|weight| *weight = float(&(rational(*weight) / &total)));
    }
}

/// Adds an atom of zero cost that takes what is left over, to the problem and to the answer.
fn add_dummy(request: &mut Request, answer: &mut Answer) -> Result<(), Error> {
    if request.method != Method::Exact {
        return Err(Error::Input("the judge takes partial problems for exact transport only".into()));
    }
    let old = &request.problem;
    let (n, m, surplus) = (old.n(), old.m(), float(&(sum(&old.a) - sum(&old.b))));
    if surplus == 0.0 {
        return Ok(());
    }
    let (mut a, mut b) = (old.a.clone(), old.b.clone());
    let (heavy, light) = if surplus > 0.0 { (&old.a, &mut b) } else { (&old.b, &mut a) };
    light.push(surplus.abs());

    if let Some(rows) = answer.plan.take() {
        let cells = rows.iter().zip(0..).flat_map(|(row, i)| row.iter().zip(0..).map(move |(&mass, j)| (i, j, mass)));
        answer.entries.get_or_insert_with(|| cells.collect());
    }
    if let Some(entries) = answer.entries.as_mut().filter(|all| all.iter().all(|entry| entry.0 < n && entry.1 < m)) {
        let mut left = heavy.clone();
        entries.iter().for_each(|&(i, j, mass)| left[if surplus > 0.0 { i } else { j }] -= mass);
        entries
            .extend(left.into_iter().zip(0..).map(|(mass, k)| if surplus > 0.0 { (k, m, mass) } else { (n, k, mass) }));
    }
    if let (Some(f), Some(g)) = (&mut answer.f, &mut answer.g) {
        let (full, short) = if surplus > 0.0 { (f, g) } else { (g, f) };
        short.push(-full.iter().copied().fold(f64::NEG_INFINITY, f64::max));
    }
    request.problem = Problem::from_fn(a, b, |i, j| if i < n && j < m { old.at(i, j) } else { 0.0 });
    Ok(())
}
