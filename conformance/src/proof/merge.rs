//! A problem without its empty atoms, and with atoms of equal costs merged.
//!
//! Merging changes neither the exact nor the entropic optimum, and the entropic plan shares each
//! merged cell in proportion to the weights. So a large case made by splitting atoms costs as
//! little to prove as the small one that it came from.

use std::collections::HashMap;

use dashu_ratio::RBig;

use super::numbers::{Masses, float};
use crate::Problem;

pub(super) struct Merged {
    /// The costs between classes, with their weights rounded and scaled to a total of 1.
    pub problem: Problem,
    /// The exact weights of the classes.
    pub masses: Masses,
    /// For each source, its class and its share of the class.
    pub rows: Vec<(usize, f64)>,
    /// The same for each target.
    pub columns: Vec<(usize, f64)>,
}

impl Merged {
    pub(super) fn of(problem: &Problem, masses: &Masses) -> Self {
        let used = |side: &[f64]| (0..side.len()).filter(|&k| side[k] > 0.0).collect::<Vec<_>>();
        let (sources, targets) = (used(&problem.a), used(&problem.b));
        let row = |i| targets.iter().map(|&j| problem.at(i, j).to_bits()).collect();
        let column = |j| sources.iter().map(|&i| problem.at(i, j).to_bits()).collect();
        let (rows, columns) = (Classes::of(&masses.a, row), Classes::of(&masses.b, column));
        let shares = |side: &[RBig]| side.iter().map(|mass| float(&(mass / &masses.total))).collect();
        let cost = |i: usize, j: usize| problem.at(rows.first[i], columns.first[j]);
        Self {
            problem: Problem::from_fn(shares(&rows.masses), shares(&columns.masses), cost),
            masses: Masses { a: rows.masses, b: columns.masses, total: masses.total.clone() },
            rows: rows.members,
            columns: columns.members,
        }
    }
}

struct Classes {
    first: Vec<usize>,
    masses: Vec<RBig>,
    members: Vec<(usize, f64)>,
}

impl Classes {
    fn of(weights: &[RBig], costs: impl Fn(usize) -> Vec<u64>) -> Self {
        let (mut first, mut masses) = (Vec::new(), Vec::new());
        let mut seen = HashMap::new();
        // An empty atom joins class 0 with no share of it.
        let mut classes = vec![0; weights.len()];
        for (k, weight) in weights.iter().enumerate().filter(|(_, weight)| !weight.is_zero()) {
            classes[k] = *seen.entry(costs(k)).or_insert_with(|| {
                first.push(k);
                masses.push(RBig::ZERO);
                first.len() - 1
            });
            masses[classes[k]] += weight;
        }
        let member = |(class, weight): (usize, &RBig)| (class, float(&(weight / &masses[class])));
        let members = classes.into_iter().zip(weights).map(member).collect();
        Self { first, masses, members }
    }
}
