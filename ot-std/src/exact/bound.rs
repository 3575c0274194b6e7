//! A lower bound on the optimum from any guess at the targets' potentials.

use ot_nostd::Side;

use super::duals::{c_transform, from_guess};
use super::dyadic::Dyadic;
use super::layout::Layout;
use crate::error::Result;
use crate::problem::Problem;

/// The dual value after a c-transform each way. A target without a guess has minus infinity.
pub(crate) fn lower_bound(problem: &Problem<'_>, g: &[f64]) -> Result<f64> {
    let layout = Layout::new(problem, 0, true)?;
    let (cells, masses) = (&layout.cells, &layout.masses);
    let guess = |node| layout.index(node).filter(|_| node >= cells.rows).map_or(0.0, |column| g[column]);
    let mut potentials = from_guess(cells, guess);
    c_transform(cells, Side::Target, &mut potentials, |node| cells.units[node] > 0);
    let terms = masses.numerators.iter().zip(&potentials).filter(|(mass, _)| !mass.is_zero());
    let dual: Option<Dyadic> = terms.map(|(mass, &p)| p.is_finite().then(|| mass.mul(&Dyadic::of(p)))).sum();
    let floor = masses.total.mul(&Dyadic::of(layout.survey.least.min(0.0)));
    Ok(dual.filter(|dual| *dual > floor).unwrap_or(floor).over_down(&masses.denominator))
}
