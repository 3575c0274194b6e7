//! Cuturi's Sinkhorn distance: the least cost within a KL ball around a⊗b, by a search on ε.
//!
//! **Lower.** For every ε the distance is at least OT_ε - ε × radius, and at least OT. **Upper.** The cost of
//! a coupling whose KL, which is (objective - cost)/ε, is provably within the radius.

use ot_nostd::engine::{Directed, Interval, Sum, log_bounds};
use ot_nostd::sinkhorn::Reason;

use super::certificate::{Certificate, Purpose, Repair};
use super::options::{Control, LARGEST, Options};
use super::schedule::Start;
use super::sinkhorn::{self, entropy_of, information, scaled_entropy};
use super::solution::{Cells, Gibbs, Solution, status};
use super::solver::Solver;
use super::table::{Row, Table};
use crate::error::{Error, Result};
use crate::exact;
use crate::problem::Problem;

/// The most values of ε that are tried. Bisection alone would have ended by then.
const PROBES: usize = 100;
/// Until the radius is bracketed, ε moves by this factor.
const STRIDE: f64 = 4.0;
/// Each probe is solved to this part of the goal, so that its own gap leaves room for the search's.
const SHARPER: f64 = 0.01;
/// The least tolerance of a probe.
const FINEST: f64 = 1e-16;

/// Minimises <P,C> over the couplings with KL(P/M ‖ a⊗b/M²) <= `radius`, where M is the total mass.
///
/// A radius of 0 gives a⊗b/M, and a large one the exact optimum. The run ends when the certificate is within
/// the gap or, without one, within the tolerance, both relative to the value.
///
/// ```
/// use ot_std::{Problem, regularized};
///
/// let problem = Problem::new(&[0.5, 0.5], &[0.5, 0.5], &[[0.0, 1.0], [1.0, 0.0]])?;
/// let radius = 0.9 * 1.8f64.ln() + 0.1 * 0.2f64.ln(); // that of a plan with a tenth off the diagonal
/// let solution = regularized::kl_ball(&problem, radius, &Default::default())?;
/// assert!((solution.value - 0.1).abs() < 1e-6);
/// # Ok::<(), ot_std::Error>(())
/// ```
///
/// # Errors
/// As for [`sinkhorn`](super::sinkhorn); `bad-parameter` also if the forbidden cells leave no coupling within
/// the radius; `cancelled` if they leave none that was found before the monitor stopped the run.
pub fn kl_ball(problem: &Problem<'_>, radius: f64, options: &Options<'_>) -> Result<Solution> {
    if radius.is_nan() || radius < 0.0 {
        return Err(Error::BadParameter(format!("the KL radius must be zero or more, not {radius:?}")));
    }
    options.validate(problem.shape().1)?;
    let table = Table::new(problem, options.memory_budget)?;
    let vertex = exact::solve(
        problem,
        &exact::Options::default().memory_budget(options.memory_budget).monitor(options.monitor),
    )?;
    let (exact_lower, goal) = (vertex.lower, options.gap.unwrap_or(options.tolerance));
    if vertex.upper.is_finite() && information_above(&table, &vertex) <= radius {
        return Ok(of_vertex(vertex));
    }
    let (product, product_cost) = independent(&table);
    let too_small =
        || Error::BadParameter(format!("the forbidden cells leave no plan within a KL radius of {radius:?}"));
    if radius == 0.0 {
        let Interval { lower, upper } = product_cost;
        return match upper.is_finite() {
            true => Ok(Solution { lower, exact_lower, ..product }),
            false if table.is_complete() => Err(ot_nostd::Error::Overflow.into()),
            false => Err(too_small()),
        };
    }

    let mut control = Control::new(options, "kl ball");
    let mut epsilon = Start::cold(&table, LARGEST)?.distance.clamp(1e-290, 1e290);
    let (mut warm, mut bracket) = (None, Bracket::default());
    let (mut best, mut lower, mut upper) = (None, exact_lower, product_cost.upper);
    let is_narrow = |lower: f64, upper: f64| upper.is_finite() && upper - lower <= goal * lower.abs().max(upper.abs());
    let mut tolerance = SHARPER * goal.min(1.0);
    let dearest = Interval::point(table.survey.largest).times(table.total).upper;
    for _ in 0..PROBES {
        let (iterate, obstacle) =
            Solver::new(&table, epsilon, false, warm, options.memory_budget).reach(tolerance, &mut control)?;
        let certificate = Certificate::new(&table, &iterate, epsilon, Purpose::Plan(tolerance))?;
        let Certificate { objective, cost, .. } = certificate;
        let penalised = Interval::point(objective.lower.add_down(-epsilon.mul_up(radius)));
        lower = lower.max(penalised.times(table.total).lower);
        let information = objective.upper.add_up(-cost.lower).div_up(epsilon);
        if information <= radius && cost.times(table.total).upper < upper {
            (upper, best) = (cost.times(table.total).upper, Some((certificate, epsilon)));
        }
        if lower > dearest {
            return Err(too_small());
        } else if is_narrow(lower, upper) || control.obstacle().is_some() {
            break;
        }
        let allowed = goal * cost.upper.abs();
        if objective.width() > 0.1 * allowed && obstacle.is_none() && tolerance > FINEST {
            // A blurred probe could put the radius on the wrong side of this ε for good.
            (tolerance, warm) = (FINEST.max(SHARPER * tolerance), Some(iterate.g));
            continue;
        }
        // Aiming a little inside the ball makes the probes that are near enough also feasible.
        let target = radius - (0.25 * allowed / epsilon).min(0.5 * radius);
        let Some(next) = bracket.next(epsilon, libm::log(information.max(1e-300) / target)) else { break };
        (epsilon, warm) = (next, Some(iterate.g));
    }

    let reason = (!is_narrow(lower, upper)).then(|| control.obstacle().unwrap_or(Reason::Rounding));
    let solution = match best {
        Some((certificate, epsilon)) => sinkhorn::solution(&table, &certificate, epsilon, reason, 0)?,
        None if upper.is_finite() => product,
        None if reason == Some(Reason::Cancelled) => return Err(Error::Cancelled),
        // No plan inside the ball is known. This one is a coupling, but bounds nothing.
        None => of_vertex(vertex),
    };
    let (value, iterations) = (solution.transport_cost.min(upper).max(lower), control.iterations);
    Ok(Solution { status: status(reason), reason, value, lower, upper, exact_lower, iterations, ..solution })
}

/// The search for the zero of a falling function of ln ε, by false position with the Illinois rule.
#[derive(Debug, Default)]
struct Bracket {
    /// ε and the function, where it is positive and where it is not.
    ends: [Option<(f64, f64)>; 2],
    last: usize,
}

impl Bracket {
    /// The next ε to try, if there is room for one.
    fn next(&mut self, epsilon: f64, miss: f64) -> Option<f64> {
        let end = usize::from(miss <= 0.0);
        if let Some(other) = self.ends[1 - end].as_mut().filter(|_| self.last == end) {
            other.1 *= 0.5;
        }
        (self.ends[end], self.last) = (Some((epsilon, miss.min(700.0))), end);
        let next = match self.ends {
            [Some((low, above)), Some((high, below))] => low * libm::pow(high / low, above / (above - below)),
            [Some(_), None] => epsilon * STRIDE.max(libm::exp(0.5 * miss).min(1e6)),
            _ => epsilon / STRIDE,
        };
        (next != epsilon && (1e-300..=1e300).contains(&next)).then_some(next)
    }
}

/// At least the KL of an exact plan, whose masses are those of a coupling to within a float.
fn information_above(table: &Table<'_>, vertex: &exact::Solution) -> f64 {
    let mut sum = Sum::ZERO;
    for mass in
        vertex.plan.entries().iter().map(|entry| entry.mass).chain(vertex.leftovers.iter().map(|left| left.mass))
    {
        let share = super::repair::real(mass).over(table.total);
        sum.add(Interval::point(log_bounds(share).upper).times(share).upper);
    }
    for axis in [&table.rows, &table.columns] {
        // A share that may be zero adds less than 1e-320.
        let term = |at| log_bounds(axis.share(at)).negated().upper.min(745.0).mul_up(axis.share(at).upper);
        (0..axis.len()).for_each(|at| sum.add(term(at)));
    }
    sum.interval().upper
}

fn of_vertex(vertex: exact::Solution) -> Solution {
    let reason = (vertex.status == ot_nostd::Status::NotConverged).then_some(Reason::Cancelled);
    Solution {
        status: status(reason),
        reason,
        value: vertex.value,
        lower: vertex.lower,
        upper: vertex.upper,
        transport_cost: vertex.upper,
        exact_lower: vertex.lower,
        entropy: entropy_of(vertex.plan.entries().iter().map(|entry| entry.mass)),
        marginal_error: 0.0,
        iterations: 0,
        regularization: 0.0,
        f: vertex.f,
        g: vertex.g,
        leftovers: vertex.leftovers,
        cells: Cells::Stored(vertex.plan),
    }
}

/// The plan a⊗b/M, and an interval that holds its cost: infinite if a cell is forbidden.
fn independent(table: &Table<'_>) -> (Solution, Interval<f64>) {
    let (mut row, mut total, mut cells) = (Row::default(), Sum::ZERO, 0);
    for index in 0..table.rows.len() {
        table.read(index, None, 0.0, &mut row);
        let mut mean = Sum::ZERO;
        for (column, cost) in table.cells(&row) {
            mean.add_interval(Interval::point(cost).times(table.columns.share(column)));
            cells += 1;
        }
        total.add_interval(mean.interval().times(table.rows.share(index)));
    }
    let is_allowed = cells == table.rows.len() * table.columns.len();
    let cost = if is_allowed { total.interval().times(table.total) } else { Interval::point(f64::INFINITY) };
    let (f, g) = (vec![0.0; table.rows.len()], vec![0.0; table.columns.len()]);
    let gibbs = Gibbs::new(table, &f, &g, f64::INFINITY, &Repair::RankOne(f.clone(), g.clone()));
    let (leftovers, (rows, columns)) = (gibbs.leftovers(), table.problem.shape());
    let of_dummy = entropy_of(leftovers.iter().map(|leftover| leftover.mass));
    let solution = Solution {
        status: status(None),
        reason: None,
        value: cost.middle(),
        lower: cost.lower,
        upper: cost.upper,
        transport_cost: cost.upper,
        exact_lower: f64::NEG_INFINITY,
        entropy: scaled_entropy(information(table, 0.0), table.mass()) - of_dummy,
        marginal_error: 0.0,
        iterations: 0,
        regularization: f64::INFINITY,
        f: vec![0.0; rows],
        g: vec![0.0; columns],
        leftovers,
        cells: Cells::Gibbs(gibbs),
    };
    (solution, cost)
}
