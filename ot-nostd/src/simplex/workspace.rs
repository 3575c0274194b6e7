//! Storage of a fixed capacity for the simplex, and the one-line solve that uses it.

use super::{Note, Simplex, State};
use crate::answer::{Entry, Report};
use crate::cost::Cost;
use crate::directed::Directed;
use crate::error::Error;
use crate::marginals::Weights;
use crate::number::Number;
use crate::problem::Problem;
use crate::tree::{Link, Thread};

/// All the memory of a [`Simplex`] for problems of up to `NODES` rows plus columns. A partial
/// problem needs two more.
///
/// A node takes 28 bytes with 32-bit numbers and 48 with 64-bit ones. A new workspace is all zeros,
/// so in a `static` it takes no flash.
///
/// ```
/// use ot_nostd::{Problem, Workspace};
///
/// let problem = Problem::new(&[3, 1], &[2, 2], [[1, 4], [2, 1]])?;
/// let mut workspace = const { Workspace::<i32, 4>::new() };
/// assert_eq!(workspace.simplex().solve(&problem)?.value, 7);
/// # Ok::<(), ot_nostd::Error<i32>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Workspace<T: Number, const NODES: usize> {
    state: State<T>,
    links: [Link<T::Flow, u16>; NODES],
    threads: [Thread<T, u16>; NODES],
    notes: [Note<T>; NODES],
}

impl<T: Number, const NODES: usize> Workspace<T, NODES> {
    /// A workspace with no solve under way.
    pub const fn new() -> Self {
        Self {
            state: State::IDLE,
            links: [Link::new(T::Flow::ZERO, 0); NODES],
            threads: [Thread::new(T::ZERO, 0); NODES],
            notes: [Note::EMPTY; NODES],
        }
    }

    /// The solver. It goes on from where the last one that this workspace lent left off.
    pub fn simplex(&mut self) -> Simplex<'_, T> {
        Simplex::from_parts(&mut self.state, &mut self.links, &mut self.threads, &mut self.notes)
    }
}

impl<T: Number, const NODES: usize> Default for Workspace<T, NODES> {
    fn default() -> Self {
        Self::new()
    }
}

/// A report with its plan.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution<T: Number, const NODES: usize> {
    /// The status, the value and the certificate.
    pub report: Report<T>,
    /// The cells of positive mass.
    pub plan: heapless::Vec<Entry<T>, NODES>,
}

/// Solves a problem of up to `NODES` rows plus columns, with a [`Workspace`] on the stack.
///
/// ```
/// let solution = ot_nostd::solve::<i32, 4>(&[3, 1], &[2, 2], [[1, 4], [2, 1]])?;
/// assert_eq!((solution.report.lower, solution.report.upper), (7, 7));
/// assert_eq!(solution.plan.len(), 3);
/// # Ok::<(), ot_nostd::Error<i32>>(())
/// ```
///
/// # Errors
/// Those of [`Problem::new`] and [`Simplex::solve`].
pub fn solve<'a, T: Number, const NODES: usize>(
    a: impl Into<Weights<'a, T>>,
    b: impl Into<Weights<'a, T>>,
    cost: impl Cost<T>,
) -> Result<Solution<T, NODES>, Error<T>> {
    let mut workspace = Workspace::<T, NODES>::new();
    let mut simplex = workspace.simplex();
    let report = simplex.solve(&Problem::new(a, b, cost)?)?;
    let mut plan = heapless::Vec::new();
    for entry in simplex.plan() {
        plan.push(entry).map_err(|_| Error::Capacity { needed: NODES + 1, available: NODES })?;
    }
    Ok(Solution { report, plan })
}
