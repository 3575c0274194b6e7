//! Agreement between clusters and known classes. The best matching is itself a transport problem.

use std::hash::Hash;

use foldhash::HashMap;
use ot_std::{Cost, ErrorKind, Problem, Totals, exact};

use crate::error::{Error, Result};

/// The share of the items that are right, when clusters are matched one to one with classes in the best way.
///
/// ```
/// assert_eq!(ot_apps::cluster::accuracy(&[0, 0, 1, 1], &["b", "b", "a", "b"])?, 0.75);
/// # Ok::<(), ot_apps::Error>(())
/// ```
///
/// # Errors
/// `shape-mismatch` if the lengths differ; `empty` without items.
pub fn accuracy<C: Eq + Hash>(assignments: &[usize], classes: &[C]) -> Result<f64> {
    if assignments.len() != classes.len() {
        let cause = format!("there are {} assignments and {} classes", assignments.len(), classes.len());
        return Err(Error::new(ErrorKind::ShapeMismatch, cause));
    }
    let ((rows, height), (columns, width)) = (numbered(assignments), numbered(classes));
    let mut shared = HashMap::<_, f64>::default();
    rows.into_iter().zip(columns).for_each(|cell| *shared.entry(cell).or_default() += 1.0);
    let loss = Cost::from_fn(height, width, |row, column| shared.get(&(row, column)).map_or(0.0, |count| -count));
    let problem = Problem::with_totals(vec![1.0; height], vec![1.0; width], loss, Totals::Partial)?;
    Ok(exact::solve(&problem, &exact::Options::default())?.value.abs() / classes.len() as f64)
}

/// A number from 0 for each distinct name, and how many there are.
fn numbered<T: Eq + Hash>(names: &[T]) -> (Vec<usize>, usize) {
    let mut numbers = HashMap::default();
    let mut number = |name| {
        let next = numbers.len();
        *numbers.entry(name).or_insert(next)
    };
    (names.iter().map(&mut number).collect(), numbers.len())
}
