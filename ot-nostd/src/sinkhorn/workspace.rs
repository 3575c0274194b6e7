//! Storage of a fixed capacity for Sinkhorn, and the one-line solve that uses it.

use super::{Node, Options, Report, Sinkhorn, State};
use crate::cost::Cost;
use crate::error::Error;
use crate::marginals::Weights;
use crate::number::Float;
use crate::problem::Problem;

/// All the memory of a [`Sinkhorn`] for problems of up to `NODES` rows plus columns. A partial
/// problem needs two more.
///
/// A node takes 28 bytes in `f32` and 56 in `f64`. A new workspace is all zeros, so in a `static` it
/// takes no flash.
///
/// ```
/// use ot_nostd::sinkhorn::Workspace;
/// assert!(size_of::<Workspace<f32, { 64 + 64 }>>() <= 4096);
/// ```
#[derive(Clone, Debug)]
pub struct Workspace<T, const NODES: usize> {
    state: State<T>,
    nodes: [Node<T>; NODES],
}

impl<T: Float, const NODES: usize> Workspace<T, NODES> {
    /// A workspace with no solve under way.
    pub const fn new() -> Self {
        Self { state: State::IDLE, nodes: [Node::EMPTY; NODES] }
    }

    /// The solver. It goes on from where the last one that this workspace lent left off.
    pub fn sinkhorn(&mut self) -> Sinkhorn<'_, T> {
        Sinkhorn::from_parts(&mut self.state, &mut self.nodes)
    }
}

impl<T: Float, const NODES: usize> Default for Workspace<T, NODES> {
    fn default() -> Self {
        Self::new()
    }
}

/// Solves a problem of up to `NODES` rows plus columns, with a [`Workspace`] on the stack.
///
/// ```
/// let cost = [[0.0, 1.0], [1.0, 0.0]];
/// let report = ot_nostd::sinkhorn::solve::<f32, 4>(&[0.75, 0.25], &[0.5, 0.5], cost, 0.1)?;
/// assert!(report.exact_lower <= 0.25 && 0.25 <= report.transport_cost);
/// assert!(report.upper - report.lower < 1e-4);
/// # Ok::<(), ot_nostd::Error<f32>>(())
/// ```
///
/// # Errors
/// Those of [`Problem::new`] and [`Sinkhorn::solve`].
pub fn solve<'a, T: Float, const NODES: usize>(
    a: impl Into<Weights<'a, T>>,
    b: impl Into<Weights<'a, T>>,
    cost: impl Cost<T>,
    options: impl Into<Options<T>>,
) -> Result<Report<T>, Error<T>> {
    Workspace::<T, NODES>::new().sinkhorn().solve(&Problem::new(a, b, cost)?, options)
}
