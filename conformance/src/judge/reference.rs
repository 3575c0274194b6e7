//! All that is proven about a request before any answer is seen: whether it is valid, its optimum,
//! its tolerances, and whether it is easy.

use super::findings::Target;
use super::tolerance::Tolerance;
use crate::proof::batches::Moments;
use crate::proof::numbers::{Flow, float, sum};
use crate::proof::optimum::{Optimum, Proven, prove};
use crate::proof::regularized::Regularized;
use crate::proof::validity::{Defect, defect, unequal_counts};
use crate::{Error, Method, Precision, Problem, Request, Scheme, Stopping};

/// In an easy case, nonzero costs and weights are within this factor of 1.
const EASY_RANGE: f64 = 1e6;
/// In an easy entropic case no |C|/ε is larger, so that the kernel is far from underflow even in
/// `f32`; nor is ε/|C|, so that the KL term does not cancel.
const EASY_SHARPNESS: f64 = 30.0;
/// In an easy entropic case the textbook iteration needs this many times fewer iterations than
/// are allowed, for a tolerance this many times tighter.
const EASY_MARGIN: f64 = 20.0;
/// Room for the sums that a solver may form: potentials along paths, and totals of products.
const HEADROOM: f64 = 16.0;

/// In an easy case the largest cost is at most this many times what the optimum pays for a unit of
/// mass, so that the rounding of the potentials is far below the tolerance.
fn easy_contrast(precision: Precision) -> f64 {
    precision.pick(1e5, 1e3, 1e9)
}

#[derive(Clone, Debug)]
pub(crate) enum Reference {
    /// It must be rejected.
    Invalid(Defect),
    /// It must be rejected or given up.
    Infeasible(Defect),
    /// It is infeasible only by rounding, so a plan within tolerance is right too. For exact
    /// transport, with the optimum of the feasible problems that are as near as that.
    Borderline(Tolerance, Option<Target>),
    Solved(Box<Solved>),
}

/// A feasible problem.
#[derive(Clone, Debug)]
pub(crate) struct Solved {
    pub optimum: Optimum,
    pub tolerance: Tolerance,
    pub detail: Detail,
    /// Whether giving up is a failure.
    pub easy: bool,
    /// Whether `overflow`, or `infeasible` at rounding level, is a fair answer.
    pub may_reject: bool,
}

/// What the method adds to the exact optimum.
#[derive(Clone, Debug)]
pub(crate) enum Detail {
    Exact,
    NorthWest(Vec<Flow>),
    Entropic(Box<Term>),
    /// μ against ν, μ against μ, and ν against ν.
    Divergence(Box<[Term; 3]>),
    Minibatch {
        /// The moments of one batch, if they are independent and few enough to enumerate.
        moments: Option<Moments>,
        /// The most that the mean can be.
        dearest: f64,
    },
}

/// One entropic problem.
#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub request: Request,
    pub optimum: Regularized,
    pub tolerance: Tolerance,
}

impl Reference {
    pub(crate) fn prove(request: &Request, precision: Precision) -> Result<Self, Error> {
        let problem = &request.problem;
        if let Some(defect) = defect(request) {
            return Ok(Self::Invalid(defect));
        }
        let weights = Tolerance::of_weights(problem, precision);
        let miscounted = unequal_counts(request);
        // A float solver cannot be expected to see that its weights are counts.
        if let Some(defect) = miscounted.clone().filter(|_| precision == Precision::Integer) {
            return Ok(Self::Invalid(defect));
        }
        match prove(problem)? {
            Proven::Optimal(optimum) => {
                let mut solved = Solved::new(request, optimum, precision)?;
                solved.may_reject |= miscounted.is_some();
                Ok(Self::Solved(Box::new(solved)))
            }
            Proven::Infeasible(shortfall) => {
                let mut forgiven = weights.clone();
                if request.is_entropic() {
                    forgiven.stray += weights.stopping_error(problem, request.tolerance, Stopping::Max);
                }
                if shortfall <= forgiven.stray {
                    forgiven.stray += shortfall;
                    let nearby =
                        if request.method == Method::Exact { nearby_optimum(problem, &forgiven) } else { None };
                    return Ok(Self::Borderline(forgiven, nearby));
                }
                let detail = format!("the allowed cells cannot carry a mass of {shortfall:?}");
                Ok(Self::Infeasible(Defect { kind: "infeasible", detail }))
            }
        }
    }

    /// The feasible problem, if it is one.
    pub(crate) fn solved(&self) -> Option<&Solved> {
        match self {
            Self::Solved(solved) => Some(solved),
            _ => None,
        }
    }
}

/// No way round a forbidden cell costs more than K = 2 (n + m) max |C|. So with K in its place the
/// optimum of a feasible problem stays, and moving the marginals by δ changes it by at most 2 δ K.
fn nearby_optimum(problem: &Problem, tolerance: &Tolerance) -> Option<Target> {
    let largest = problem.largest_cost();
    let stand_in = Some(2.0 * (problem.n() + problem.m()) as f64 * largest).filter(|cost| cost.is_finite())?;
    let Proven::Optimal(optimum) = prove(&problem.with_costs(|cost| cost.min(stand_in))).ok()? else { return None };
    let slack = tolerance.cost_paying(tolerance.total * largest) + 2.0 * tolerance.stray * stand_in;
    Some(Target::new(float(&optimum.value), slack))
}

/// Partitions give a coupling, which costs no more than the dearest one. Where equal weights fit
/// into one batch, that batch is the whole problem.
fn dearest_mean(request: &Request, optimum: &Optimum) -> Result<f64, Error> {
    let problem = &request.problem;
    let is_one_batch = problem.n() <= request.batch_size && problem.weights().all(|weight| weight == problem.a[0]);
    if request.scheme == Scheme::Partition && is_one_batch {
        return Ok(float(&optimum.value));
    }
    if request.scheme == Scheme::Partition
        && let Proven::Optimal(worst) = prove(&problem.with_costs(|cost| if cost.is_finite() { -cost } else { cost }))?
    {
        return Ok(-float(&worst.value));
    }
    Ok(float(&optimum.masses.total) * problem.finite_costs().fold(f64::MIN, f64::max))
}

impl Solved {
    /// Whether every entropic term was small enough for a proof.
    pub(crate) fn is_proven(&self) -> bool {
        match &self.detail {
            Detail::Entropic(term) => term.optimum.is_proven,
            Detail::Divergence(terms) => terms.iter().all(|term| term.optimum.is_proven),
            _ => true,
        }
    }

    fn new(request: &Request, optimum: Optimum, precision: Precision) -> Result<Self, Error> {
        let problem = &request.problem;
        let tolerance = Tolerance::new(problem, &optimum.flows, precision);
        let detail = match request.method {
            Method::Exact => Detail::Exact,
            Method::NorthWest => Detail::NorthWest(optimum.masses.north_west()),
            Method::Sinkhorn => Detail::Entropic(Box::new(Term::new(request.clone(), &optimum, &tolerance)?)),
            Method::Divergence => Detail::Divergence(Box::new([
                Term::new(request.clone(), &optimum, &tolerance)?,
                Term::onto_itself(request, problem, precision)?,
                Term::onto_itself(request, &problem.transposed(), precision)?,
            ])),
            Method::Minibatch => Detail::Minibatch {
                moments: match request.scheme {
                    Scheme::Independent => Moments::of(problem, &optimum.masses, request.batch_size)?,
                    _ => None,
                },
                dearest: dearest_mean(request, &optimum)?,
            },
            other => return Err(Error::Input(format!("the judge has no checks for the method {other}"))),
        };
        let tame = |x: f64| x == 0.0 || (1.0 / EASY_RANGE..=EASY_RANGE).contains(&x.abs());
        let may_forbid = request.method == Method::Exact && tolerance.robust;
        let easy = problem.weights().chain(problem.finite_costs()).all(tame)
            && (may_forbid || !problem.has_forbidden_cells())
            && match &detail {
                Detail::Entropic(term) => term.is_easy(),
                Detail::Divergence(terms) => terms.iter().all(Term::is_easy),
                _ => problem.largest_cost() * tolerance.total <= easy_contrast(precision) * tolerance.paid,
            };
        let atoms = (problem.n() + problem.m()) as f64;
        let sums = problem.largest_cost().max(1.0) * tolerance.total.max(atoms) * HEADROOM;
        let may_reject = tolerance.fragile || sums > precision.largest();
        Ok(Self { optimum, tolerance, detail, easy, may_reject })
    }
}

impl Term {
    fn new(request: Request, exact: &Optimum, tolerance: &Tolerance) -> Result<Self, Error> {
        let optimum = Regularized::prove(&request.problem, &exact.masses, request.epsilon, tolerance.reach)?;
        Ok(Self { request, optimum, tolerance: tolerance.clone() })
    }

    /// The sources of `problem` against themselves.
    fn onto_itself(request: &Request, problem: &Problem, precision: Precision) -> Result<Self, Error> {
        let missing = || Error::Input("the divergence needs points with finite costs".into());
        let problem = problem.onto_itself(precision).ok_or_else(missing)?;
        let Proven::Optimal(exact) = prove(&problem)? else { return Err(missing()) };
        let tolerance = Tolerance::new(&problem, &exact.flows, precision);
        Self::new(request.about(problem), &exact, &tolerance)
    }

    fn is_easy(&self) -> bool {
        let Request { problem, epsilon, tolerance, max_iterations, .. } = &self.request;
        let sweeps = self.optimum.textbook_errors.iter().position(|error| *error <= tolerance / EASY_MARGIN);
        let sharpness = problem.largest_cost() / epsilon;
        sweeps.is_some_and(|sweeps| (sweeps + 1) as f64 * EASY_MARGIN <= *max_iterations as f64)
            && (1.0 / EASY_SHARPNESS..=EASY_SHARPNESS).contains(&sharpness)
            // With another total, a tolerance that is not relative to it may be out of reach.
            && (0.5..=2.0).contains(&self.tolerance.total)
            // An iteration that does not rescale b stalls at the difference of the totals.
            && float(&(sum(&problem.a) - sum(&problem.b))).abs() <= tolerance / 2.0
    }
}
