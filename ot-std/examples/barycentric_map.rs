//! Calibrates one sensor against another from unpaired readings, and corrects new readings.

use ot_std::maps::{self, BarycentricMap};
use ot_std::{Cost, Metric, Problem, Weights, exact};

fn main() -> ot_std::Result<()> {
    let readings = |count: u32, gain: f64, offset: f64| -> Vec<[f64; 1]> {
        (0..count).map(|k| [offset + gain * (f64::from(k) + 0.5) / f64::from(count)]).collect()
    };
    let (drifted, reference) = (readings(100, 1.0, 0.0), readings(250, 2.0, 3.0));
    let problem =
        Problem::new(Weights::Uniform, Weights::Uniform, Cost::points(&drifted, &reference, Metric::SqEuclidean)?)?;
    let solution = exact::solve(&problem, &Default::default())?;
    let map = BarycentricMap::new(&problem, &solution.plan)?;
    for reading in [0.123, 0.777] {
        println!("{reading} -> {:.3} (the truth is {:.3})", map.apply(&[reading])?[0], 3.0 + 2.0 * reading);
    }

    let learned = maps::score_map(&problem, |x| [3.2 + 1.5 * x[0]])?;
    println!("the optimum is {:.4}", solution.value);
    println!("a learned map costs {:.4}, and misses the target by {:.4}", learned.transport_cost, learned.mismatch);
    Ok(())
}
