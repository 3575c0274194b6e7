//! A request together with what is proven about it. The proof is made when first needed, and kept.

use std::sync::OnceLock;

use ot_std::format::ProblemFile;

use crate::judge::reference::Reference;
use crate::judge::relation::RELATIONS;
use crate::judge::{self, Verdict};
use crate::{Answer, Capabilities, Check, Description, Error, Feature, Precision, Request};

/// The origin of an answer that has no closed form.
pub(crate) const BY_DUALITY: &str = "proven by duality";

/// One question to a solver.
///
/// ```
/// use ot_conformance::{Answer, Capabilities, Case, Check, Method, Precision, Problem, Request, Status};
///
/// let problem = Problem::from_fn(vec![1.0], vec![0.5, 0.5], |_, j| 1.0 + 2.0 * j as f64);
/// let case = Case::new(Request::new("dirac", Method::Exact, problem), Precision::F64);
/// let mut answer = Answer::new(Status::Optimal);
/// answer.value = Some(2.001);
/// let verdict = case.judge(&answer, &Capabilities::default())?;
/// assert!(verdict.violation(Check::Optimality).is_some());
/// # Ok::<(), ot_conformance::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Case {
    request: Request,
    precision: Precision,
    pub(crate) bug_class: &'static str,
    pub(crate) why: String,
    pub(crate) origin: &'static str,
    /// The value by the closed form that `origin` names.
    pub(crate) closed_form: Option<f64>,
    /// The relation by which the gate compares this case with related problems.
    pub(crate) relation: Option<Check>,
    reference: OnceLock<Result<Reference, Error>>,
}

impl Case {
    /// A case of your own, whose answers are forgiven the rounding of `precision`.
    pub fn new(request: Request, precision: Precision) -> Self {
        Self {
            request,
            precision,
            bug_class: "custom",
            why: String::new(),
            origin: BY_DUALITY,
            closed_form: None,
            relation: None,
            reference: OnceLock::new(),
        }
    }

    /// A problem file or a saved failure, as a case for a solver.
    ///
    /// # Errors
    /// Those of [`Request::from_file`], or if the solver does not offer the file's method.
    pub fn from_file(file: ProblemFile, solver: &Description) -> Result<Self, Error> {
        let method = Request::method_of(&file);
        let missing = || Error::Input(format!("the solver does not offer the method {method}"));
        let precision = solver.methods.get(&method).ok_or_else(missing)?.precision;
        let check = file.extra.get("note").and_then(|note| note.get("check")?.as_str());
        let relation = RELATIONS.into_iter().find(|relation| Some(relation.name()) == check);
        Ok(Self { relation, ..Self::new(Request::from_file(file, precision)?, precision) })
    }

    /// This case with another request.
    pub(crate) fn asking(&self, request: Request) -> Self {
        Self {
            bug_class: self.bug_class,
            why: self.why.clone(),
            relation: self.relation,
            ..Self::new(request, self.precision)
        }
    }

    /// Its name, such as `exact/f64/ties/3`. Within one version of the suite, a name always means
    /// the same numbers.
    pub fn id(&self) -> &str {
        &self.request.id
    }

    /// What the solver is asked.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// The precision in which its numbers are exact.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The kind of fault that it looks for, such as `near-ties`.
    pub fn bug_class(&self) -> &str {
        self.bug_class
    }

    /// How that fault comes about, in a sentence.
    pub fn why(&self) -> &str {
        &self.why
    }

    /// Where its answer comes from. The judge proves that answer in any case.
    pub fn origin(&self) -> &str {
        self.origin
    }

    /// Whether a solver with these promises has to answer it.
    pub fn suits(&self, capabilities: &Capabilities) -> bool {
        self.precision == capabilities.precision
            && capabilities.cover(&self.request)
            && (capabilities.has(Feature::Validation) || self.is_solvable())
    }

    /// Whether it is proven valid and feasible.
    pub(crate) fn is_solvable(&self) -> bool {
        self.reference().is_ok_and(|reference| reference.solved().is_some())
    }

    /// Holds an answer to every check that its figures allow.
    ///
    /// # Errors
    /// If no reference answer could be proven.
    pub fn judge(&self, answer: &Answer, capabilities: &Capabilities) -> Result<Verdict, Error> {
        Ok(judge::judge(&self.request, self.reference()?, capabilities, answer))
    }

    pub(crate) fn reference(&self) -> Result<&Reference, Error> {
        // The proof runs outside the lock. It may wait on rayon, which could hand this thread a job
        // that asks for the same case.
        let known = self.reference.get().unwrap_or_else(|| {
            let proven = Reference::prove(&self.request, self.precision);
            self.reference.get_or_init(|| proven)
        });
        known.as_ref().map_err(Error::clone)
    }
}
