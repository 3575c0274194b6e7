//! Measures two guessed critics against the one that attains W₁, between a ring and a wider ring.

use ot_std::maps::{self, Critic};
use ot_std::{Cost, Metric, Problem, Weights, exact};

fn main() -> ot_std::Result<()> {
    let ring = |radius: f64| -> Vec<[f64; 2]> {
        let angles = (0..60).map(|k| f64::from(6 * k).to_radians());
        angles.map(|angle| [radius * angle.cos(), radius * angle.sin()]).collect()
    };
    let (real, generated) = (ring(1.0), ring(3.0));
    let problem =
        Problem::new(Weights::Uniform, Weights::Uniform, Cost::points(&real, &generated, Metric::Euclidean)?)?;
    let solution = exact::solve(&problem, &Default::default())?;
    let critic = Critic::new(&problem, &solution.g)?;

    println!("W1 = {:.4}", solution.value);
    for (name, score) in [
        ("optimal", maps::score_critic(&problem, |z| critic.apply(z).unwrap_or(f64::NAN))?),
        ("too weak", maps::score_critic(&problem, |z| -z[0].abs())?),
        ("too steep", maps::score_critic(&problem, |z| -z[0] * z[0] - z[1] * z[1])?),
    ] {
        println!("{name:>9}: gap {:.4}, steepest slope {:.4}", score.gap, score.lipschitz);
    }
    Ok(())
}
