//! The push-forward of a measure: two dice, and their sum.

use ot_std::{Weights, maps};

fn main() -> ot_std::Result<()> {
    let throws: Vec<[f64; 2]> = (0..36).map(|k| [f64::from(k / 6 + 1), f64::from(k % 6 + 1)]).collect();
    let sums = maps::push_forward(&throws, Weights::Uniform, |dice| [dice[0] + dice[1]])?;
    for (sum, probability) in sums.points.iter().zip(&sums.weights) {
        println!("{:>2}: {probability:.4}", sum[0]);
    }
    Ok(())
}
