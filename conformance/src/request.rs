//! What a solver is asked, and its spelling as a line of the protocol.

use ot_std::format::ProblemFile;

use crate::problem::Clouds;
use crate::{Error, Method, Metric, Precision, Problem, Scheme};

/// The most cells that the judge holds in memory: 1 GiB of costs.
const CELL_LIMIT: usize = 1 << 27;

/// A problem, a method and that method's parameters. Other methods' parameters mean nothing.
///
/// ```
/// use ot_conformance::{Method, Problem, Request};
///
/// let problem = Problem::from_fn(vec![1.0], vec![0.5, 0.5], |_, j| 1.0 + 2.0 * j as f64);
/// let request = Request::new("dirac/1", Method::Exact, problem);
/// assert_eq!(
///     request.to_file().to_json(),
///     r#"{"id":"dirac/1","method":"exact","n":1,"m":2,"a":[1],"b":[0.5,0.5],"cost":[[1,3]]}"#
/// );
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// The name of the case.
    pub id: String,
    /// What is asked for.
    pub method: Method,
    /// The weights, costs and points.
    pub problem: Problem,
    /// Sinkhorn and divergence: the strength of the regularisation.
    pub epsilon: f64,
    /// Sinkhorn and divergence: the marginal error at which to stop.
    pub tolerance: f64,
    /// Sinkhorn and divergence: the most iterations that may be taken.
    pub max_iterations: u64,
    /// Minibatch: the points of each side in a batch.
    pub batch_size: usize,
    /// Minibatch: the number of batches.
    pub batches: usize,
    /// Minibatch: how the batches are drawn.
    pub scheme: Scheme,
    /// Minibatch: the seed of the draws.
    pub seed: u64,
}

impl Request {
    /// A request with ε = 1, a tolerance of 1e-6, 2,000 iterations and one batch of one point.
    pub fn new(id: impl Into<String>, method: Method, problem: Problem) -> Self {
        Self {
            id: id.into(),
            method,
            problem,
            epsilon: 1.0,
            tolerance: 1e-6,
            max_iterations: 2000,
            batch_size: 1,
            batches: 1,
            scheme: Scheme::Partition,
            seed: 0,
        }
    }

    pub(crate) fn is_entropic(&self) -> bool {
        matches!(self.method, Method::Sinkhorn | Method::Divergence)
    }

    /// The same request about another problem.
    pub(crate) fn about(&self, problem: Problem) -> Self {
        Self { id: self.id.clone(), problem, ..*self }
    }

    /// The request as the protocol sends it, which is also a problem file.
    pub fn to_file(&self) -> ProblemFile {
        let problem = &self.problem;
        let (n, m) = (problem.n(), problem.m());
        let mut file = ProblemFile::default();
        file.id = Some(self.id.clone());
        file.method = Some(self.method);
        (file.n, file.m) = (Some(n), Some(m));
        (file.a, file.b) = (Some(problem.a.clone()), Some(problem.b.clone()));
        file.cost = Some((0..n).map(|i| problem.cost[i * m..][..m].to_vec()).collect());
        if let Some(Clouds { x, y, metric }) = problem.points.clone() {
            (file.x, file.y, file.metric) = (Some(x), Some(y), Some(metric.name().into()));
        }
        if self.is_entropic() {
            file.epsilon = Some(self.epsilon);
            file.tolerance = Some(self.tolerance);
            file.max_iterations = Some(self.max_iterations);
        }
        if self.method == Method::Minibatch {
            (file.batch_size, file.batches) = (Some(self.batch_size), Some(self.batches));
            (file.scheme, file.seed) = (Some(self.scheme.name().into()), Some(self.seed));
        }
        file
    }

    pub(crate) fn method_of(file: &ProblemFile) -> Method {
        let implied = [
            file.epsilon.or(file.kl_radius).map(|_| Method::Sinkhorn),
            file.gamma.map(|_| Method::Quadratic),
            file.batch_size.map(|_| Method::Minibatch),
        ];
        file.method.or(implied.into_iter().flatten().next()).unwrap_or(Method::Exact)
    }

    /// Reads a request or a problem file. Without a `method` it is the one whose parameter is
    /// given, such as `epsilon`, or else exact. Omitted weights are 1/n, and omitted costs those of
    /// the points, both rounded to `precision`.
    ///
    /// # Errors
    /// If the shapes disagree, or there are more than 2²⁷ cells. Bad numbers are no error here:
    /// the judge expects the solver to refuse them.
    pub fn from_file(file: ProblemFile, precision: Precision) -> Result<Self, Error> {
        let id = file.id.clone().unwrap_or_else(|| "problem".into());
        let mut request = Self::new(id, Self::method_of(&file), Problem::default());
        if request.is_entropic() {
            request.epsilon = file.epsilon.ok_or_else(|| bad("this method needs `epsilon`"))?;
        }
        request.tolerance = file.tolerance.unwrap_or(request.tolerance);
        request.max_iterations = file.max_iterations.unwrap_or(request.max_iterations);
        request.batch_size = file.batch_size.unwrap_or(request.batch_size);
        request.batches = file.batches.unwrap_or(request.batches);
        request.seed = file.seed.unwrap_or(request.seed);
        if let Some(name) = &file.scheme {
            request.scheme = name.parse().map_err(|error: ot_std::Error| bad(error.to_string()))?;
        }
        request.problem = read_problem(file, precision)?;
        if request.method == Method::Divergence && request.problem.points.is_none() {
            return Err(bad("the judge needs `x` and `y` for a divergence, and one of its four metrics"));
        }
        Ok(request)
    }
}

fn bad(message: impl Into<String>) -> Error {
    Error::Input(message.into())
}

fn read_problem(file: ProblemFile, precision: Precision) -> Result<Problem, Error> {
    let (n, m) = match (&file.x, &file.y, &file.cost) {
        (Some(x), Some(y), _) => {
            let dimension = x.iter().chain(y).next().map_or(0, Vec::len);
            if x.iter().chain(y).any(|point| point.len() != dimension) {
                return Err(bad("the points do not all have the same number of coordinates"));
            }
            (x.len(), y.len())
        }
        (None, None, Some(rows)) => (rows.len(), rows.first().or(file.b.as_ref()).map_or(0, Vec::len)),
        _ => return Err(bad("a problem needs `cost`, or both `x` and `y`")),
    };
    if n.saturating_mul(m) > CELL_LIMIT {
        return Err(bad(format!("{n} × {m} cells are more than the judge's {CELL_LIMIT}")));
    }
    let uniform = |count: usize| vec![precision.round(1.0 / count as f64); count];
    let (a, b) = (file.a.unwrap_or_else(|| uniform(n)), file.b.unwrap_or_else(|| uniform(m)));
    if (a.len(), b.len()) != (n, m) {
        return Err(bad(format!("there are {} and {} weights for {n} × {m} costs", a.len(), b.len())));
    }
    let name = file.metric.as_deref().unwrap_or("sqeuclidean");
    match (file.cost, file.x.zip(file.y), Metric::named(name)) {
        (Some(rows), points, metric) if rows.len() == n && rows.iter().all(|row| row.len() == m) => {
            let points = points.zip(metric).map(|((x, y), metric)| Clouds { x, y, metric });
            Ok(Problem { a, b, cost: rows.concat(), points })
        }
        (None, Some((x, y)), Some(metric)) => Ok(Problem::between(a, b, Clouds { x, y, metric }, precision)),
        // The judge has no formula of its own for the solvers' other metrics, and takes their costs as data.
        (None, Some((x, y)), None) => {
            let metric = ot_nostd::Metric::ALL.iter().find(|metric| metric.name() == name);
            let metric = metric.ok_or_else(|| bad(format!("there is no metric {name:?}")))?;
            Ok(Problem::from_fn(a, b, |i, j| {
                metric.between(&x[i], &y[j]).map_or(f64::NAN, |cost| precision.round(cost))
            }))
        }
        _ => Err(bad(format!("`cost` does not have {n} rows of {m}"))),
    }
}
