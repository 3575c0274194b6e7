//! Maps and critics, against closed forms and brute force.

use ot_std::maps::{self, BarycentricMap, Critic, NoMap, StochasticMap};
use ot_std::{Cost, ErrorKind, Metric, Plan, Points, Problem, Totals, Weights, exact};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn cloud(rng: &mut ChaCha8Rng, count: usize) -> Vec<[f64; 2]> {
    (0..count).map(|_| [rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0)]).collect()
}

fn uniform<'a>(x: impl Into<Points<'a>>, y: impl Into<Points<'a>>, metric: Metric) -> Problem<'a> {
    Problem::new(Weights::Uniform, Weights::Uniform, Cost::points(x, y, metric).unwrap()).unwrap()
}

fn solve(problem: &Problem<'_>) -> exact::Solution {
    exact::solve(problem, &Default::default()).unwrap()
}

#[test]
fn push_forward_adds_the_mass_of_equal_images() {
    let image = maps::push_forward(&[[-1.0], [1.0], [2.0]], &[1.0, 2.0, 4.0], |x| [x[0] * 0.0, x[0].abs()]).unwrap();
    assert_eq!((image.points.as_slice(), image.weights), (&[0.0, 1.0, 0.0, 2.0][..], vec![3.0, 4.0]));

    let kind = |weights: &[f64], map: fn(&[f64]) -> Vec<f64>| {
        maps::push_forward(&[[0.0], [1.0]], weights, map).unwrap_err().kind()
    };
    assert_eq!(kind(&[1.0, -1.0], <[f64]>::to_vec), ErrorKind::NegativeWeight);
    assert_eq!(kind(&[1.0], <[f64]>::to_vec), ErrorKind::ShapeMismatch);
    assert_eq!(kind(&[1.0, 1.0], |x| vec![1.0 / x[0]]), ErrorKind::NanCost);
    assert_eq!(kind(&[1.0, 1.0], |x| vec![0.0; x[0] as usize + 1]), ErrorKind::ShapeMismatch);
}

/// The least cost over all m^n maps, in whole numbers.
fn best_map(a: &[f64], b: &[f64], cost: &[Vec<f64>]) -> Option<f64> {
    let value = |mut code: usize| {
        let (mut received, mut total) = (vec![0.0; b.len()], 0.0);
        for (mass, costs) in a.iter().zip(cost) {
            received[code % b.len()] += mass;
            total += if *mass > 0.0 { mass * costs[code % b.len()] } else { 0.0 };
            code /= b.len();
        }
        (received == b && total.is_finite()).then_some(total)
    };
    (0..b.len().pow(a.len() as u32)).filter_map(value).min_by(f64::total_cmp)
}

#[test]
fn monge_agrees_with_brute_force_in_units_and_in_tenths() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let (mut dearer, mut none) = (0, 0);
    for case in 0..1500 {
        let (n, m, heaviest) = (rng.random_range(1..=6), rng.random_range(1..=3), [1, 3, 6][case % 3]);
        let mut a: Vec<f64> = (0..n).map(|_| f64::from(rng.random_range(0..=heaviest))).collect();
        a[0] = a[0].max(1.0);
        let mut b = vec![0.0; m];
        (0..a.iter().sum::<f64>() as usize).for_each(|_| b[rng.random_range(0..m)] += 1.0);
        let mut draw = |_| match rng.random_range(-4..12) {
            11 => f64::INFINITY,
            10 => 1e9,
            cost => f64::from(cost),
        };
        let cost: Vec<Vec<f64>> = (0..n).map(|_| (0..m).map(&mut draw).collect()).collect();
        let expected = best_map(&a, &b, &cost);
        none += usize::from(expected.is_none());
        for divisor in [1.0, 10.0] {
            let scaled = |masses: &[f64]| masses.iter().map(|mass| mass / divisor).collect::<Vec<_>>();
            let problem = Problem::new(scaled(&a), scaled(&b), Cost::from_rows(&cost).unwrap()).unwrap();
            let found = maps::monge(&problem).unwrap().ok();
            assert_eq!(found.is_some(), expected.is_some(), "{a:?} {b:?} {cost:?}");
            let (Some(map), Some(expected)) = (found, expected) else { continue };
            let (mut received, mut total) = (vec![0.0; m], 0.0);
            for source in (0..n).filter(|&source| a[source] > 0.0) {
                received[map.targets[source]] += a[source];
                total += a[source] * cost[source][map.targets[source]];
            }
            assert_eq!((&received, total), (&b, expected), "{a:?} {cost:?}");
            assert!((map.value * divisor - expected).abs() <= 1e-12 * expected.abs().max(100.0));
            dearer += usize::from(divisor == 1.0 && expected > solve(&problem).upper);
        }
    }
    assert!(dearer > 50 && none > 50, "the cases must need the search: {dearer}, {none}");
}

#[test]
fn monge_needs_no_search_for_equal_sources_and_refuses_a_large_one() {
    let line = |count: usize| (0..count).map(|k| [k as f64]).collect::<Vec<_>>();
    let (x, y, seven) = (line(600), line(3), line(7));
    let cost = || Cost::points(&x, &y, Metric::SqEuclidean).unwrap();
    let map = maps::monge(&Problem::new(Weights::Uniform, &[0.1, 0.2, 0.7], cost()).unwrap()).unwrap().unwrap();
    assert_eq!(map.targets, [vec![0; 60], vec![1; 120], vec![2; 420]].concat());
    assert_eq!(maps::monge(&uniform(&x, &seven, Metric::Euclidean)), Ok(Err(NoMap::UnfillableTarget(0))));
    assert_eq!(maps::monge(&uniform(&y, &x, Metric::Euclidean)), Ok(Err(NoMap::TooFewSources)));

    let a: Vec<f64> = (0..600).map(|k| f64::from(2 + 2 * (k % 2))).collect();
    let hard = Problem::new(&a, &[601.0, 599.0, 600.0], cost()).unwrap();
    assert_eq!(maps::monge(&hard).unwrap_err().kind(), ErrorKind::TooLarge);
    // Even sources cannot fill odd targets, but the search does not know that, and must give up.
    let hard = Problem::new(&a[..60], &[61.0, 59.0, 60.0], Cost::from_fn(60, 3, |_, _| 1.0)).unwrap();
    assert_eq!(maps::monge(&hard).unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn the_barycentric_map_of_a_translation_translates_new_points() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let (x, fresh) = (cloud(&mut rng, 80), cloud(&mut rng, 30));
    let y: Vec<_> = x.iter().rev().map(|p| [p[0] + 3.0, p[1] - 1.0]).collect();
    let problem = uniform(&x, &y, Metric::SqEuclidean);
    let map = BarycentricMap::new(&problem, &solve(&problem).plan).unwrap();
    for (point, image) in fresh.iter().zip(map.apply_many(&fresh).unwrap().iter()) {
        assert!((image[0] - point[0] - 3.0).abs() < 1e-14 && (image[1] - point[1] + 1.0).abs() < 1e-14);
    }
    let score = maps::score_map(&problem, |point| map.apply(point).unwrap()).unwrap();
    assert!((score.transport_cost - 10.0).abs() < 1e-12 && score.mismatch == 0.0);
    assert_eq!(map.apply(&[1.0]).unwrap_err().kind(), ErrorKind::ShapeMismatch);
    assert_eq!(map.apply(&[1.0, f64::NAN]).unwrap_err().kind(), ErrorKind::BadParameter);
    assert_eq!(BarycentricMap::new(&problem, &Plan::new((1, 1), vec![])).unwrap_err().kind(), ErrorKind::ShapeMismatch);
}

#[test]
fn a_source_without_mass_follows_its_neighbour() {
    let cost = Cost::points(&[[0.0], [1.0], [10.0]], &[[2.0], [6.0], [20.0]], Metric::SqEuclidean).unwrap();
    let problem = Problem::new(&[4.0, 0.0, 1.0], &[3.0, 1.0, 1.0], cost).unwrap();
    let plan = solve(&problem).plan;
    assert_eq!(BarycentricMap::new(&problem, &plan).unwrap().images().as_slice(), [3.0, 4.0, 20.0]);
    let map = StochasticMap::new(&problem, &plan).unwrap();
    assert_eq!((map.draw(1, 0.5), map.draw_at(&[1.0], 0.5), map.draw_at(&[1.0], 0.8)), (None, Ok(0), Ok(1)));
}

#[test]
fn the_stochastic_map_gives_each_target_its_mass() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let (x, y) = (cloud(&mut rng, 7), cloud(&mut rng, 10));
    let problem = uniform(&x, &y, Metric::SqEuclidean);
    let map = StochasticMap::new(&problem, &solve(&problem).plan).unwrap();
    // Every mass is a multiple of 1/70, so ten evenly spaced draws for each source are exact.
    let mut hits = [0; 10];
    for (source, tenth) in (0..7).flat_map(|source| (0..10).map(move |tenth| (source, tenth))) {
        hits[map.draw(source, (f64::from(tenth) + 0.5) / 10.0).unwrap()] += 1;
    }
    assert_eq!(hits, [7; 10]);
}

#[test]
fn the_critic_is_1_lipschitz_everywhere_and_attains_w1() {
    let mut rng = ChaCha8Rng::seed_from_u64(4);
    for metric in [Metric::Euclidean, Metric::Cityblock, Metric::Chebyshev] {
        let (x, y, probes) = (cloud(&mut rng, 40), cloud(&mut rng, 25), cloud(&mut rng, 60));
        let mut weights = |count| (0..count).map(|_| f64::from(rng.random_range(0..4))).collect::<Vec<_>>();
        let cost = Cost::points(&x, &y, metric).unwrap();
        let problem = Problem::with_totals(weights(40), weights(25), cost, Totals::Normalize).unwrap();
        let solution = solve(&problem);
        let critic = Critic::new(&problem, &solution.g).unwrap();
        let value = |z: &[f64]| critic.apply(z).unwrap();
        let score = maps::score_critic(&problem, value).unwrap();
        assert!((score.gap - solution.value).abs() < 1e-12 && (score.lipschitz - 1.0).abs() < 1e-12, "{score:?}");
        for (p, q) in probes.iter().flat_map(|p| probes.iter().map(move |q| (p, q))) {
            assert!(value(p) - value(q) <= metric.between(p, q).unwrap() + 1e-14);
        }
    }
    let squared = uniform(&[[0.0]], &[[1.0]], Metric::SqEuclidean);
    assert_eq!(Critic::new(&squared, &[0.0]).unwrap_err().kind(), ErrorKind::BadParameter);
}
