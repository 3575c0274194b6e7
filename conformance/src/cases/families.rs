//! The table of families: for each, its bug class, the fault that it looks for, and its methods.
//!
//! The order and the content of this table are part of suite 1. A later suite gets its own.

use super::draw::Draw;
use super::{closed, clouds, matrices};
use crate::{Method, Precision, Problem};

pub(super) enum Build {
    Drawn(fn(&mut Draw) -> Problem),
    /// With the name of the closed form.
    Known(fn(&mut Draw) -> (Problem, f64), &'static str),
}

pub(super) struct Family {
    pub name: &'static str,
    /// A letter for each method: Exact, North-west, Sinkhorn, Divergence, Minibatch. With an F, it
    /// needs fractions, and has no integer cases.
    uses: &'static str,
    pub build: Build,
    pub why: &'static str,
}

const fn drawn(name: &'static str, uses: &'static str, build: fn(&mut Draw) -> Problem, why: &'static str) -> Family {
    Family { name, uses, build: Build::Drawn(build), why }
}

const fn known(
    name: &'static str,
    uses: &'static str,
    build: fn(&mut Draw) -> (Problem, f64),
    form: &'static str,
) -> Family {
    Family {
        name,
        uses,
        build: Build::Known(build, form),
        why: "A shortcut for a special form is wrong, or is taken where it does not apply.",
    }
}

#[rustfmt::skip]
static FAMILIES: &[Family] = &[
    drawn("plain", "ENSM", matrices::plain, "Nothing is unusual: a failure here is a failure everywhere."),
    drawn("points", "ENSDM", clouds::plain, "The metric is misread, or a root is taken."),
    drawn("ties", "ENSM", matrices::ties, "Equal costs make a solver cycle, stop early, or leave a vertex."),
    drawn("nearly-constant", "E", matrices::nearly_constant, "Pivots that gain nothing are taken for the end."),
    drawn("near-ties", "E", matrices::near_ties, "A loose optimality test or a narrower type misses small differences."),
    drawn("tiny-costs", "ES", matrices::tiny_costs, "An absolute tolerance takes every cost for zero."),
    drawn("huge-costs", "ENS", matrices::huge_costs, "Sums overflow, or an artificial cost is too small."),
    drawn("one-huge-cost", "ES", matrices::one_huge_cost, "A tolerance that follows the largest cost drowns the others."),
    drawn("big-m", "E", matrices::big_m, "Huge costs that stand for infinity swamp the potentials."),
    drawn("mixed-scales", "E", matrices::mixed_scales, "Small costs are lost beside large ones."),
    drawn("negative-costs", "ENSM", matrices::negative_costs, "Costs are taken to be distances."),
    drawn("offset-costs", "ES", matrices::offset_costs, "A common offset underflows the kernel, or hides the differences."),
    drawn("forbidden", "ES", matrices::forbidden, "Infinity poisons the potentials, or 0 × inf gives NaN."),
    drawn("dear-detour", "E", matrices::dear_detour, "A finite stand-in for infinity is cheaper than the way around it."),
    drawn("tight-pattern", "ES", matrices::tight_pattern, "Forbidden cells split the problem, or force allowed cells to zero."),
    drawn("barely-feasible", "E", matrices::barely_feasible, "The one sliver that can cross is dropped or refused."),
    drawn("barely-infeasible", "E", matrices::barely_infeasible, "A small shortfall is taken for rounding."),
    drawn("zero-weights", "ENSM", matrices::zero_weights, "Dropping empty atoms shifts the indices, or their logarithm gives NaN."),
    drawn("idle-atoms", "ES", matrices::idle_atoms, "The costs of an empty atom leak into the answer."),
    drawn("tiny-mass", "ENF", matrices::tiny_mass, "An absolute tolerance takes every weight for zero."),
    drawn("huge-mass", "EN", matrices::huge_mass, "Products overflow, or the total is taken to be 1."),
    drawn("other-total", "ENSF", matrices::other_total, "The weights are normalised and the answer is not scaled back."),
    drawn("rounded-totals", "ENSF", matrices::rounded_totals, "Totals are compared with ==."),
    drawn("vanishing-weights", "ENSF", matrices::vanishing_weights, "Weights below the rounding of the total break feasibility."),
    drawn("sliver-atom", "E", matrices::sliver_atom, "A tiny weight is dropped, though its cost decides the answer."),
    drawn("sliver-shift", "EN", matrices::sliver_shift, "A tiny flow is dropped, though it is the whole answer."),
    drawn("sliver-bridge", "E", matrices::sliver_bridge, "A tiny flow between two far groups is dropped."),
    drawn("same-weights", "ENS", matrices::same_weights, "Mass that two equal indices share is left in place."),
    drawn("assignment", "E", matrices::assignment, "Equal weights make most pivots degenerate."),
    drawn("unequal-sizes", "ENSM", matrices::unequal_sizes, "Rows and columns are confused."),
    drawn("nearly-uniform", "ES", matrices::nearly_uniform, "Weights that are nearly equal are taken for equal ones."),
    drawn("nearly-symmetric", "E", matrices::nearly_symmetric, "A matrix that is nearly symmetric is taken for a symmetric one."),
    drawn("combined", "ES", matrices::combined, "Safeguards that each work alone do not work together."),
    drawn("line", "ESD", clouds::line, "Points are sorted without their weights."),
    drawn("many-dimensions", "ESD", clouds::many_dimensions, "The coordinates past a vector's width are dropped."),
    drawn("lattice", "ESD", clouds::lattice, "Distances tie, and points coincide."),
    drawn("duplicates", "ESD", clouds::duplicates, "Equal points are merged without their weights."),
    drawn("far-from-origin", "ESD", clouds::far_from_origin, "|x|² + |y|² - 2 x·y cancels."),
    drawn("tiny-cloud", "ESD", clouds::tiny, "A constant added under the root, or an absolute tolerance, outweighs the distances."),
    drawn("huge-cloud", "ED", clouds::huge, "Squared distances overflow a narrower type."),
    drawn("clusters", "E", clouds::clusters, "The distances inside a cluster are lost beside those between clusters."),
    drawn("nearly-identical", "ED", clouds::nearly_identical, "A small answer is lost in the rounding of large terms."),
    drawn("outlier", "E", clouds::outlier, "A tiny weight is dropped, though its distance decides the answer."),
    drawn("empty-points", "ESDM", clouds::zero_weights, "Empty atoms are dropped without their points."),
    drawn("points-total", "ESD", clouds::other_total, "The weights of a cloud are normalised and the answer is not scaled back."),
    drawn("same-bins", "ESD", clouds::same_bins, "Equal supports are taken for equal measures."),
    drawn("identical", "ESDM", clouds::identical, "The bias from a measure to itself is missing where it belongs, or left where it does not."),
    drawn("disguised-copy", "DF", clouds::disguised_copy, "The divergence is zero only when both arguments are the same array."),
    known("one-row", "ENSM", closed::one_row, "closed form: one row or column leaves one plan"),
    known("diracs", "ENSD", closed::diracs, "closed form: two Dirac masses"),
    known("quantiles", "E", closed::quantiles, "closed form: quantiles on a line"),
    known("monge", "EN", closed::monge, "closed form: the north-west corner of a Monge array"),
    known("separable", "ENM", closed::separable, "closed form: C = u_i + v_j"),
    known("planted", "E", closed::planted, "closed form: planted potentials and support"),
    known("total-variation", "E", closed::total_variation, "closed form: the 0/1 cost gives the total variation"),
    known("translation", "E", closed::translation, "closed form: a translated cloud"),
    known("tree-metric", "E", closed::tree_metric, "closed form: the excess below each edge of a tree"),
    known("bures", "E", closed::bures, "closed form: Bures' formula on a quadrature grid"),
    known("two-by-two", "S", closed::two_by_two, "closed form: the root of a quadratic"),
    known("product-plan", "S", closed::entropic_separable, "closed form: C = u_i + v_j gives the plan a⊗b/M"),
    known("gaussians", "S", closed::entropic_gaussians, "closed form: entropic Gaussians on a quadrature grid"),
];

/// The families that have cases for a method in a precision.
pub(super) fn of(method: Method, precision: Precision) -> Vec<&'static Family> {
    let whole = precision == Precision::Integer;
    let letter = match method {
        Method::Exact => 'E',
        Method::NorthWest => 'N',
        Method::Sinkhorn if !whole => 'S',
        Method::Divergence if !whole => 'D',
        Method::Minibatch if !whole => 'M',
        _ => return Vec::new(),
    };
    FAMILIES.iter().filter(|family| family.uses.contains(letter) && !(whole && family.uses.contains('F'))).collect()
}

/// The family of that name.
pub(super) fn named(name: &str) -> &'static Family {
    FAMILIES.iter().find(|family| family.name == name).expect("the name is in the table")
}
