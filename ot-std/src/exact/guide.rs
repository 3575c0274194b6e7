//! The solve in floats, coarse to fine. It proves nothing about the plan: it finds a good tree fast.

use super::cells::{Cells, Costs, SIDES};
use super::coarsen::{coarsen, merge_duplicates};
use super::control::Control;
use super::duals;
use super::rounds::improve;
use super::start::{self, Guide};
use crate::cost::{Kind, Survey};

/// Up to this many cells, it is quickest to make them all candidates.
pub(crate) const FEW_CELLS: usize = 2500;

/// What stays the same from scale to scale.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setting {
    pub(crate) survey: Survey,
    pub(crate) memory: usize,
}

/// The tree for the finest scale, and the feasible potentials of its last pricing, if there was one.
pub(crate) fn solve(cells: &Cells<'_>, setting: Setting, control: &mut Control<'_>) -> (Guide, Option<Vec<f64>>) {
    let mut guide = match merge_duplicates(cells) {
        Some((distinct, groups)) => {
            let mut coarse = solve_scale(&distinct, setting, control);
            start::refine(cells, &distinct, &groups, &mut coarse, true)
        }
        None => begin(cells, matches!(cells.costs, Costs::Clouds(_)), setting, control),
    };
    (control.rounds, control.stage) = (0, "pivoting");
    let mut feasible = None;
    improve(&mut guide, cells, control, |mut potentials| {
        let violated = duals::price(cells, &mut potentials, setting.survey.whole);
        feasible = Some(potentials);
        violated
    });
    (guide, feasible)
}

fn solve_scale(cells: &Cells<'_>, setting: Setting, control: &mut Control<'_>) -> Guide {
    let mut guide = begin(cells, true, setting, control);
    control.stage = "coarse scales";
    improve(&mut guide, cells, control, |mut potentials| duals::price(cells, &mut potentials, false));
    guide
}

fn begin(cells: &Cells<'_>, ordered: bool, setting: Setting, control: &mut Control<'_>) -> Guide {
    let [rows, columns] = SIDES.map(|side| cells.massive(side).count());
    match &cells.costs {
        // On a line the k-d order is sorted, and every metric is convex: the corner is optimal.
        Costs::Clouds(clouds) if clouds.points[0].dimension() == 1 && cells.dummy().is_none() => {
            return start::north_west(cells);
        }
        Costs::Table(cost) if matches!(cost.kind, Kind::Sparse(_)) => return start::cold(cells),
        _ if rows * columns <= FEW_CELLS || rows.min(columns) == 1 => return start::with_all_cells(cells),
        _ => {}
    }
    // In a coarse problem a forbidden cell is only dear, and no sum of costs overflows.
    let Survey { least, largest, .. } = setting.survey;
    let cap = (largest + (largest - least).max(largest.abs()).max(f64::MIN_POSITIVE)).min(1e280);
    match coarsen(cells, ordered, cap, setting.memory).filter(|_| least > -1e280) {
        Some((coarse, groups)) => {
            let mut guide = solve_scale(&coarse, setting, control);
            start::refine(cells, &coarse, &groups, &mut guide, false)
        }
        None => start::cold(cells),
    }
}
