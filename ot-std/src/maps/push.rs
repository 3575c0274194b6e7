//! The push-forward T#μ, which gives each point the mass of all that T sends there. The total is kept.

use std::collections::HashMap;

use ot_nostd::Side;

use super::{check_whole, clouds, support};
use crate::cost::Cost;
use crate::error::{Error, Result};
use crate::exact;
use crate::points::Points;
use crate::problem::{Problem, Weights};

/// Distinct points with weights.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measure {
    /// Where the mass lies.
    pub points: Points<'static>,
    /// The mass at each point.
    pub weights: Vec<f64>,
}

/// The image of a measure under `map`, which may change the dimension. Images that coincide become
/// one point, in the order in which they first occur.
///
/// ```
/// let image = ot_std::maps::push_forward(&[[-1.0], [0.0], [1.0]], &[1.0, 2.0, 3.0], |x| [x[0] * x[0]])?;
/// assert_eq!((image.points.as_slice(), image.weights), (&[1.0, 0.0][..], vec![4.0, 2.0]));
/// # Ok::<(), ot_std::Error>(())
/// ```
///
/// # Errors
/// Those of bad weights; `shape-mismatch` if the images differ in length; `nan-cost` if one is not finite.
pub fn push_forward<'a, Y: AsRef<[f64]>>(
    points: impl Into<Points<'a>>,
    weights: impl Into<Weights<'a>>,
    mut map: impl FnMut(&[f64]) -> Y,
) -> Result<Measure> {
    let (points, weights) = (points.into(), weights.into());
    let (count, free) = (points.len(), |_, _| 0.0);
    let masses = Problem::new(&weights, &weights, Cost::from_fn(count, count, free))?.masses(Side::Source);
    let images = Points::from_rows(&points.iter().map(&mut map).collect::<Vec<_>>())?;
    merge(&images, &masses)
}

fn merge(images: &Points<'_>, masses: &[f64]) -> Result<Measure> {
    if images.is_empty() {
        return Err(Error::ShapeMismatch("the map gives points with no coordinates".into()));
    }
    let (mut places, mut firsts, mut weights) = (HashMap::new(), Vec::new(), Vec::new());
    for (index, (image, mass)) in images.iter().zip(masses).enumerate() {
        if !image.iter().all(|value| value.is_finite()) {
            return Err(ot_nostd::Error::NonFinitePoint(Side::Source, index).into());
        }
        // Adding zero turns -0 into +0, which is the same place.
        let key: Vec<u64> = image.iter().map(|value| (value + 0.0).to_bits()).collect();
        let place = *places.entry(key).or_insert_with(|| {
            firsts.push(index);
            weights.push(0.0);
            firsts.len() - 1
        });
        weights[place] += mass;
    }
    Ok(Measure { points: images.select(firsts), weights })
}

/// How near a map T is to an optimal one, which has `mismatch` 0 and `transport_cost` equal to the optimum.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MapScore {
    /// Σ a c(x, T(x)). A map that stops short of the target can cost less than the optimum.
    pub transport_cost: f64,
    /// The exact cost of transport from T#a to b.
    pub mismatch: f64,
}

/// Measures any map, such as a learned one, on a problem between points.
///
/// ```
/// use ot_std::{Cost, Metric, Problem, Weights, maps};
///
/// let cost = Cost::points(&[[0.0], [1.0]], &[[3.0], [4.0]], Metric::SqEuclidean)?;
/// let problem = Problem::new(Weights::Uniform, Weights::Uniform, cost)?;
/// let score = maps::score_map(&problem, |x| [x[0] + 2.0])?;
/// assert_eq!((score.transport_cost, score.mismatch), (4.0, 1.0));
/// # Ok::<(), ot_std::Error>(())
/// ```
///
/// # Errors
/// `bad-parameter` if the problem has no points or is partial; those of [`push_forward`].
pub fn score_map<Y: AsRef<[f64]>>(problem: &Problem<'_>, map: impl FnMut(&[f64]) -> Y) -> Result<MapScore> {
    check_whole(problem)?;
    let (x, y, metric) = clouds(problem)?;
    let images = Points::from_rows(&x.iter().map(map).collect::<Vec<_>>())?;
    let onward = Cost::points(&images, y, metric)?;
    let (a, b) = (problem.weights(Side::Source), problem.weights(Side::Target));
    let rest = Problem::with_totals(a, b, onward, problem.totals())?;
    let (sources, masses) = support(problem, Side::Source);
    let paid = |(&source, mass): (&usize, &f64)| Some(mass * metric.between(x.point(source), images.point(source))?);
    let transport_cost = sources.iter().zip(&masses).map(paid).sum::<Option<f64>>().filter(|cost| cost.is_finite());
    let transport_cost = transport_cost.ok_or(ot_nostd::Error::Overflow)?;
    Ok(MapScore { transport_cost, mismatch: exact::solve(&rest, &exact::Options::default())?.value })
}
