//! When the iterative solvers stop, and what they may spend.

use ot_nostd::sinkhorn::Reason;

use crate::error::{Error, Result};
use crate::monitor::{Monitor, Progress};

/// The largest potential, and the largest regularisation, that leave sums of them room below overflow.
pub(super) const LARGEST: f64 = 1e304;

/// How to solve. The default runs to a marginal error of 1e-6.
///
/// ```
/// let options = ot_std::regularized::Options::default().gap(1e-3).max_iterations(500);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Options<'a> {
    pub(super) tolerance: f64,
    pub(super) gap: Option<f64>,
    pub(super) max_iterations: u64,
    pub(super) memory_budget: usize,
    pub(super) monitor: Monitor<'a>,
    pub(super) warm_start: Option<&'a [f64]>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            tolerance: 1e-6,
            gap: None,
            max_iterations: 100_000,
            memory_budget: 128 << 20,
            monitor: Monitor::default(),
            warm_start: None,
        }
    }
}

impl<'a> Options<'a> {
    /// The marginal error to reach: the L1 error of both marginals, divided by the total mass. A run goes on
    /// past it while its interval is out of proportion to it.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Stop instead when `upper - lower` is at most this times |`value`|.
    pub fn gap(self, gap: f64) -> Self {
        Self { gap: Some(gap), ..self }
    }

    /// Stop after this many passes over the cells, with a true but wider certificate. Those at a larger
    /// regularisation or on a coarser problem count too. The default is 100,000.
    pub fn max_iterations(self, max_iterations: u64) -> Self {
        Self { max_iterations, ..self }
    }

    /// The most bytes to spend on storing the kernel, and as many again on costs that are slow to
    /// compute. Past it they are recomputed in each pass. The default is 128 MiB.
    pub fn memory_budget(self, memory_budget: usize) -> Self {
        Self { memory_budget, ..self }
    }

    /// Report progress, and allow cancellation.
    pub fn monitor(self, monitor: Monitor<'a>) -> Self {
        Self { monitor, ..self }
    }

    /// Start from these potentials of the targets: the `g` of a solution of a similar problem.
    pub fn warm_start(self, g: &'a [f64]) -> Self {
        Self { warm_start: Some(g), ..self }
    }

    pub(super) fn validate(&self, columns: usize) -> Result<()> {
        for (name, value) in [("tolerance", self.tolerance), ("gap", self.gap.unwrap_or(0.0))] {
            if value.is_nan() || value < 0.0 {
                return Err(Error::BadParameter(format!("the {name} must be zero or more, not {value:?}")));
            }
        }
        match self.warm_start {
            Some(g) if g.len() != columns => {
                Err(Error::ShapeMismatch(format!("the warm start has {} potentials for {columns} targets", g.len())))
            }
            Some(g) if let Some(at) = g.iter().position(|g| !g.is_finite()) => {
                Err(Error::BadParameter(format!("the potential g[{at}] of the warm start is not finite")))
            }
            _ => Ok(()),
        }
    }
}

/// Refuses a regularisation that is not positive, or is at the ends of the range of `f64`.
pub(super) fn check_strength(name: &str, value: f64) -> Result<()> {
    if (f64::MIN_POSITIVE..=LARGEST).contains(&value) {
        Ok(())
    } else if value > 0.0 && value.is_finite() {
        Err(Error::BadParameter(format!("{name} must be between 2.3e-308 and {LARGEST:?}, not {value:?}")))
    } else {
        Err(Error::BadParameter(format!("{name} must be positive and finite, not {value:?}")))
    }
}

/// Counts the iterations of a run, and knows when it must end.
#[derive(Debug)]
pub(super) struct Control<'a> {
    pub(super) options: Options<'a>,
    pub(super) iterations: u64,
    pub(super) stage: &'static str,
    cancelled: bool,
}

impl<'a> Control<'a> {
    pub(super) fn new(options: &Options<'a>, stage: &'static str) -> Self {
        Self { options: *options, iterations: 0, stage, cancelled: false }
    }

    /// Counts an iteration, and tells the monitor.
    pub(super) fn count(&mut self, marginal_error: f64) {
        self.iterations += 1;
        let progress = Progress { marginal_error: Some(marginal_error), ..Progress::new(self.stage, self.iterations) };
        self.cancelled |= self.options.monitor.report(&progress).is_break();
    }

    /// Why no more iterations may be made, if that is so.
    pub(super) fn obstacle(&self) -> Option<Reason> {
        if self.cancelled {
            Some(Reason::Cancelled)
        } else {
            (self.iterations >= self.options.max_iterations).then_some(Reason::IterationLimit)
        }
    }

    /// Calls `attempt` with ever lower tolerances, until its result meets the goal or nothing helps.
    ///
    /// A small marginal error does not always mean a narrow interval: a sliver of mass can meet a huge cost. So a
    /// run goes on while its interval is not `NARROW`, and has not converged if it stays beyond `WIDE`.
    pub(super) fn pursue<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self, f64) -> Result<(T, Quality)>,
    ) -> Result<(T, Option<Reason>)> {
        /// The measured error includes the margins that keep the iterate below its marginals.
        const HEADROOM: f64 = 0.85;
        /// An error that a first attempt must reach, however wide a gap is allowed.
        const COARSEST: f64 = 0.01;
        /// Widths, in units of the tolerance times the size. A tolerance counts as at least `FINEST`.
        const NARROW: f64 = 100.0;
        const WIDE: f64 = 1e4;
        const FINEST: f64 = 1e-12;
        let Options { tolerance: goal, gap, .. } = self.options;
        let mut tolerance = gap.map_or(HEADROOM * goal, |gap| COARSEST.min(0.5 * gap));
        let mut passable: Option<(T, f64)> = None;
        loop {
            let (result, Quality { error, value, size, blur, width, reason }) = attempt(self, tolerance)?;
            let is_last = reason.is_some() || tolerance < f64::EPSILON;
            let width_of = |units: f64| units * goal.max(FINEST) * size + blur;
            let (found, allowed) = match gap {
                Some(gap) => (width, gap * value.abs()),
                None if error <= goal => (width, width_of(NARROW)),
                None => (error, goal),
            };
            if found <= allowed && width.is_finite() {
                return Ok((result, None));
            }
            let is_passable = gap.is_none() && error <= goal && width <= width_of(WIDE) && width.is_finite();
            match passable.take() {
                Some((before, narrowest)) if !is_passable || width > 0.5 * narrowest => return Ok((before, None)),
                _ if is_last => return Ok((result, reason.or(Some(Reason::Rounding)).filter(|_| !is_passable))),
                _ => passable = is_passable.then_some((result, width)),
            }
            let (wanted, most) = (0.5 * allowed / found, if gap.is_none() && error <= goal { 0.01 } else { 0.5 });
            tolerance = tolerance.min(error) * if wanted > 1e-4 { wanted.min(most) } else { 1e-4 };
        }
    }
}

/// How good the result of an attempt is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quality {
    pub(super) error: f64,
    pub(super) value: f64,
    /// What the width should be small against: about the larger of the minimum and the iterate's Σ P|C|.
    pub(super) size: f64,
    /// A width that rounding may leave even where that size is zero.
    pub(super) blur: f64,
    /// That of the certificate.
    pub(super) width: f64,
    /// Why the iterations stopped short of their tolerance.
    pub(super) reason: Option<Reason>,
}
