use ot_apps::impute::{self, Options};
use ot_std::{ErrorKind, Points};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

const NAN: f64 = f64::NAN;
const UNITS: [f64; 5] = [1e-200, 0.001, 1.0, -5000.0, 1e200];

/// Five noisy readings of one quantity, in very different units, and a copy with 30% of them missing.
fn readings(rows: usize) -> (Vec<[f64; 5]>, Vec<[f64; 5]>) {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let row = |_| {
        let quantity: f64 = rng.sample(StandardNormal);
        UNITS.map(|unit| unit * (10.0 + quantity + 0.3 * rng.sample::<f64, _>(StandardNormal)))
    };
    let truth: Vec<_> = (0..rows).map(row).collect();
    let holed = truth.iter().map(|row| row.map(|value| if rng.random_bool(0.3) { NAN } else { value })).collect();
    (truth, holed)
}

#[test]
fn gaps_are_filled_far_better_than_by_the_mean_and_known_cells_keep_their_bits() {
    let (truth, holed) = readings(150);
    let filled = impute::fill(&holed, &Options::default().epochs(150)).unwrap();
    for (column, unit) in UNITS.into_iter().enumerate() {
        let (mut ours, mut means) = (0.0, 0.0);
        for ((truth, holed), filled) in truth.iter().zip(&holed).zip(filled.iter()) {
            if holed[column].is_nan() {
                ours += ((filled[column] - truth[column]) / unit).powi(2);
                means += (10.0 - truth[column] / unit).powi(2);
            } else {
                assert_eq!(filled[column].to_bits(), truth[column].to_bits());
            }
        }
        // The best possible ratio is about 0.36, from the noise.
        assert!((ours / means).sqrt() < 0.6, "column {column}: {}", (ours / means).sqrt());
    }
}

#[test]
fn gaps_move_toward_a_curve_where_a_linear_fit_would_give_the_mean() {
    let mut rows: Vec<[f64; 2]> = (0..=100).map(|k| f64::from(k) / 50.0 - 1.0).map(|x| [x, x * x]).collect();
    (rows[5][1], rows[50][1]) = (NAN, NAN);
    // The mean of x² is a third, between the two missing values. Entropy blurs the curve, and leaves
    // each value short of it by more as ε grows.
    let misses = |share: f64| {
        let filled = impute::fill(&rows, &Options::default().relative_epsilon(share)).unwrap();
        [(5, 0.81), (50, 0.0)].map(|(row, truth)| (filled.point(row)[1] - truth) / (1.0 / 3.0 - truth))
    };
    let (sharp, blurred) = (misses(0.005), misses(0.1));
    assert!((0..2).all(|gap| sharp[gap].abs() < 0.5 && sharp[gap] < blurred[gap]), "{sharp:?} {blurred:?}");
}

#[test]
fn the_seed_decides_the_result_and_threads_do_not() {
    let (_, holed) = readings(100);
    let options = Options::default().epochs(10).batch_size(8);
    let run = |threads, seed| crate::on_threads(threads, || impute::fill(&holed, &options.seed(seed)).unwrap());
    assert_eq!(run(1, 0), run(4, 0));
    assert_ne!(run(1, 0), run(1, 1));
}

#[test]
fn tables_with_little_to_learn_from_get_the_plain_answer() {
    let fill = |rows: &[[f64; 2]]| impute::fill(rows, &Options::default().epochs(20)).unwrap().as_slice().to_vec();
    assert_eq!(fill(&[[1.0, 2.0]]), [1.0, 2.0]);
    assert_eq!(fill(&[[1.0, NAN], [NAN, 2.0]]), [1.0, 2.0, 1.0, 2.0]);
    assert_eq!(fill(&[[0.1, 1.0], [0.1, 2.0], [NAN, 3.0], [0.1, 4.0]])[4], 0.1);
    assert_eq!(fill(&[[1.0, 2.0], [NAN, NAN], [2.0, 4.0]])[2..4], [1.5, 3.0]);
    assert!(fill(&[[f64::MAX, 1.0], [f64::MIN, 2.0], [NAN, 3.0]])[4].is_finite());
}

#[test]
fn the_holdout_sees_when_the_mean_is_better() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let noise: Vec<[f64; 4]> = (0..120).map(|_| [(); 4].map(|()| rng.sample(StandardNormal))).collect();
    let test = impute::holdout(&noise, 0.25, &Options::default().epochs(100)).unwrap().unwrap();
    assert!(test.cells == 120 && (test.baseline_rmse - 1.0).abs() < 0.2 && test.rmse > test.baseline_rmse, "{test:?}");
    assert_eq!(impute::holdout(&[[1.0, 2.0]], 0.9, &Options::default()), Ok(None));
}

#[test]
fn bad_input_is_named() {
    let plain = Options::default();
    let error = impute::fill(&[[1.0, NAN], [2.0, NAN]], &plain).unwrap_err();
    assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Empty, "column 1 has no values"));
    assert_eq!(impute::fill(Points::new(vec![], 3).unwrap(), &plain).unwrap_err().kind(), ErrorKind::Empty);
    assert_eq!(impute::fill(&[[f64::INFINITY]], &plain).unwrap_err().kind(), ErrorKind::NanCost);
    for options in [plain.epochs(0), plain.batch_size(0), plain.relative_epsilon(NAN), plain.learning_rate(-1.0)] {
        assert_eq!(impute::fill(&[[1.0]], &options).unwrap_err().kind(), ErrorKind::BadParameter);
    }
    assert_eq!(impute::holdout(&[[1.0]], 1.0, &plain).unwrap_err().kind(), ErrorKind::BadParameter);
}
