//! Runs a solver over the suite. The report depends only on the options and on the solver's
//! answers, never on time or on threads.

mod junit;
mod known;
mod report;
mod shrink;
mod text;

use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;
use wildmatch::WildMatch;

pub use known::KnownFailures;
pub use report::{Failure, Report, Smallest};

use crate::judge::relation::{self, Figures};
use crate::{
    Answer, Capabilities, Case, Check, Description, Error, METHODS, Method, Outcome, Solver, Status, Stopping, Verdict,
    Violation, cases,
};

/// Cases that are made and proven in parallel before the solver is asked about them.
const CHUNK: usize = 128;

/// Runs the whole suite, and panics with the report unless the solver passes.
///
/// ```
/// ot_conformance::assert_conforms(ot_conformance::ours::Core::<i32>::new());
/// ```
#[track_caller]
pub fn assert_conforms(solver: impl Solver) {
    Gate::new().run(solver).assert_success();
}

/// The options of a run.
///
/// ```
/// use ot_conformance::{Gate, ours};
///
/// let report = Gate::new().seed(7).cases(50).only("exact/*/random/*").run(ours::Std);
/// assert!(report.is_success() && report.passed > 0);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Gate {
    seed: u64,
    cases: usize,
    only: Vec<WildMatch>,
    known: KnownFailures,
    shrink: bool,
}

impl Default for Gate {
    fn default() -> Self {
        Self { seed: 0, cases: Self::DEFAULT_CASES, only: Vec::new(), known: KnownFailures::default(), shrink: true }
    }
}

/// A case that is yet to be made.
enum Planned<'a> {
    Given(&'a Case),
    Random(Method, usize),
}

impl Gate {
    /// The random cases of a default run.
    pub const DEFAULT_CASES: usize = 600;

    /// The fixed cases, and [`Self::DEFAULT_CASES`] random ones from seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// The seed of the random cases.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of random cases, shared among the solver's methods.
    pub fn cases(self, cases: usize) -> Self {
        Self { cases, ..self }
    }

    /// Runs only the cases whose id matches one of the globs given, in which `*` also matches `/`.
    pub fn only(mut self, glob: &str) -> Self {
        self.only.push(WildMatch::new(glob));
        self
    }

    /// Failures that do not fail the run.
    pub fn known_failures(self, known: KnownFailures) -> Self {
        Self { known, ..self }
    }

    /// Whether failures are shrunk to small problems, as they are by default.
    pub fn shrink(self, shrink: bool) -> Self {
        Self { shrink, ..self }
    }

    /// Pins the version of the suite, so that an upgrade adds no case and no check.
    ///
    /// # Errors
    /// If this release does not have that version.
    pub fn suite(self, version: u32) -> Result<Self, Error> {
        if version != cases::SUITE {
            return Err(Error::Input(format!("there is no suite {version}: this release has suite {}", cases::SUITE)));
        }
        Ok(self)
    }

    fn selects(&self, id: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|glob| glob.matches(id))
    }

    /// The fixed cases of a method that this gate would send to a solver with these promises.
    pub fn fixed_cases(&self, method: Method, capabilities: &Capabilities) -> Vec<&'static Case> {
        let all = cases::fixed(method, capabilities.precision).iter();
        all.filter(|case| self.selects(case.id()) && case.suits(capabilities)).collect()
    }

    /// Judges a solver.
    pub fn run(&self, solver: impl Solver) -> Report {
        self.run_with_progress(solver, |_, _| {})
    }

    /// The same, telling `progress` how many cases are done, and of how many.
    pub fn run_with_progress(&self, solver: impl Solver, progress: impl FnMut(usize, usize)) -> Report {
        let description = solver.describe();
        let offered = METHODS.iter().filter_map(|method| description.methods.get_key_value(method));
        let (mut plan, mut turns) = (Vec::new(), Vec::new());
        for (&method, capabilities) in offered {
            let fixed = cases::fixed(method, capabilities.precision);
            plan.extend(fixed.iter().filter(|case| self.selects(case.id())).map(Planned::Given));
            if !fixed.is_empty() {
                turns.extend(std::iter::repeat_n((method, capabilities.precision), share(method)));
            }
        }
        for (&(method, precision), number) in turns.iter().cycle().zip(1..=self.cases) {
            if self.selects(&cases::random_id(method, precision, self.seed, number)) {
                plan.push(Planned::Random(method, number));
            }
        }
        self.execute(solver, &description, &plan, progress)
    }

    /// Judges a solver on these cases alone: your own, or a saved failure.
    pub fn run_on<'a>(&self, solver: impl Solver, cases: impl IntoIterator<Item = &'a Case>) -> Report {
        let plan: Vec<_> = cases.into_iter().filter(|case| self.selects(case.id())).map(Planned::Given).collect();
        let description = solver.describe();
        self.execute(solver, &description, &plan, |_, _| {})
    }

    fn execute(
        &self,
        mut solver: impl Solver,
        description: &Description,
        plan: &[Planned<'_>],
        mut progress: impl FnMut(usize, usize),
    ) -> Report {
        let mut report = Report::new(description, self.seed, self.cases);
        let mut failed = Vec::new();
        for (chunk, start) in plan.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
            let prepared: Vec<_> = chunk.par_iter().map(|planned| self.prepare(planned, description)).collect();
            for (case, done) in prepared.into_iter().zip(start..) {
                progress(done, plan.len());
                let Some(case) = case else {
                    report.excluded += 1;
                    continue;
                };
                let examined = examine(&mut solver, &case, &description.methods[&case.request().method]);
                if report.record(&case, examined, &self.known) {
                    failed.push(case);
                }
            }
        }
        report.finish(&self.known, self.only.is_empty());
        drop_chance_explanations(&mut report.failures);
        if self.shrink {
            shrink::failures(&mut solver, description, &failed, &mut report.failures);
        }
        report
    }

    /// The case with its proof made, if the solver has to answer it.
    fn prepare<'a>(&self, planned: &Planned<'a>, description: &Description) -> Option<Cow<'a, Case>> {
        let case = match *planned {
            Planned::Given(case) => Cow::Borrowed(case),
            Planned::Random(method, number) => {
                Cow::Owned(cases::random(method, &description.methods[&method], self.seed, number)?)
            }
        };
        let suits = case.suits(description.methods.get(&case.request().method)?);
        // A proof that fails is reported when the case is judged.
        suits.then(|| _ = case.reference()).map(|()| case)
    }
}

/// A method's turns among the random cases. Exact transport has the most ways to go wrong.
fn share(method: Method) -> usize {
    match method {
        Method::Exact => 12,
        Method::Sinkhorn => 4,
        _ => 1,
    }
}

/// Any wrong solver matches a convention now and then. One that follows it does so in most of its failures.
fn drop_chance_explanations(failures: &mut [Failure]) {
    const LEAST_PART: usize = 8;
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for failure in failures {
        groups.entry((failure.method, failure.violation.check)).or_default().push(&mut failure.violation);
    }
    for group in groups.values_mut() {
        if LEAST_PART * group.iter().filter(|violation| violation.is_explained()).count() < group.len() {
            group.iter_mut().for_each(|violation| violation.drop_explanation());
        }
    }
}

/// The verdict on one case, and what the solver wrote to its standard error.
struct Examined {
    verdict: Result<Verdict, Error>,
    stderr: String,
}

/// Asks the solver about a case and about the problems that it is related to.
fn examine(solver: &mut impl Solver, case: &Case, capabilities: &Capabilities) -> Examined {
    let mut stderr = String::new();
    let mut ask = |case: &Case| {
        let attempt = solver.attempt(case.request());
        stderr += &attempt.stderr;
        attempt.answer
    };
    let mut judge = || {
        case.reference()?;
        let answer = match ask(case) {
            Ok(answer) => answer,
            Err(violation) => return Ok(violation.into()),
        };
        let mut verdict = case.judge(&answer, capabilities)?;
        let Some((check, own)) = case.relation.zip(figures(case, &answer, capabilities)) else { return Ok(verdict) };
        let mut others = Vec::new();
        for request in relation::companions(check, case.request(), case.precision()) {
            let other = Case::new(request, case.precision());
            // A fault that shows on the related problem alone is left to the cases aimed at it.
            let answer = other.suits(capabilities).then(|| ask(&other).ok()).flatten();
            let Some(figures) = answer.and_then(|answer| figures(&other, &answer, capabilities)) else {
                return Ok(verdict);
            };
            others.push(figures);
        }
        if let Some(violation) = relation::compare(check, case.request(), &own, &others).violations.pop() {
            verdict.outcome = Outcome::Failed;
            verdict.violations.push(violation);
        }
        Ok(verdict)
    };
    Examined { verdict: judge(), stderr }
}

/// The figures of an answer that claims to be accurate.
fn figures(case: &Case, answer: &Answer, capabilities: &Capabilities) -> Option<Figures> {
    let (request, solved) = (case.request(), case.reference().ok()?.solved()?);
    let claims = match answer.status? {
        Status::Optimal | Status::Converged => {
            !request.is_entropic() || solved.easy || capabilities.stopping != Stopping::None
        }
        Status::Feasible => matches!(request.method, Method::NorthWest | Method::Minibatch),
        _ => false,
    };
    claims.then(|| Figures::of(request, solved, capabilities, answer))
}

impl Examined {
    fn violation(&self, check: Check) -> Option<&Violation> {
        self.verdict.as_ref().ok()?.violation(check)
    }
}
