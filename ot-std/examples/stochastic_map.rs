//! Routes orders to three servers at random, so that each gets its share at the least mean distance.

use ot_std::maps::StochasticMap;
use ot_std::{Cost, Metric, Problem, exact};
use rand::{RngExt, SeedableRng};

fn main() -> ot_std::Result<()> {
    let (towns, servers) = ([[0.0, 0.0], [4.0, 0.0]], [[0.0, 1.0], [2.0, 1.0], [4.0, 1.0]]);
    let problem = Problem::new(&[0.5, 0.5], &[0.2, 0.5, 0.3], Cost::points(&towns, &servers, Metric::Euclidean)?)?;
    let map = StochasticMap::new(&problem, &exact::solve(&problem, &Default::default())?.plan)?;

    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let mut load = [0; 3];
    for _ in 0..10_000 {
        let order = [4.0 * rng.random::<f64>(), 0.0];
        load[map.draw_at(&order, rng.random())?] += 1;
    }
    println!("10,000 orders from new places, for shares of 0.2, 0.5 and 0.3: {load:?}");
    Ok(())
}
