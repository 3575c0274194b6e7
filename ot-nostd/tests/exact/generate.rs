//! Seeded problems in each number type, and the exact values of their numbers.

use dashu_ratio::RBig;
use ot_nostd::{Error, Matrix, Number, Problem, Totals, Weights};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::reference;

pub type Rng = rand_chacha::ChaCha8Rng;

pub trait Exact: Copy {
    /// `None` for an infinity, and for an integer's `MIN` and `MAX`.
    fn exact(self) -> Option<RBig>;
}

pub trait Sample: Number<Value: Exact> + Exact {
    const IS_INTEGER: bool;
    /// About the square root of the largest number.
    const HUGE: f64;
    const PRECISION: f64;
    fn near(number: f64) -> Self;
}

macro_rules! sample {
    ($type:ident, $is_integer:expr, $huge:expr, $precision:expr) => {
        impl Sample for $type {
            const IS_INTEGER: bool = $is_integer;
            const HUGE: f64 = $huge;
            const PRECISION: f64 = $precision;
            fn near(number: f64) -> Self {
                number as Self
            }
        }
    };
}
sample!(f32, false, 1.5e19, 1e-6);
sample!(f64, false, 1e154, 1e-14);
sample!(i32, true, 4e4, 0.0);
sample!(i64, true, 3e9, 0.0);

macro_rules! exact {
    ($($float:ident),*; $($integer:ident),*) => {
        $(impl Exact for $float {
            fn exact(self) -> Option<RBig> {
                assert!(!self.is_nan());
                RBig::try_from(self).ok()
            }
        })*
        $(impl Exact for $integer {
            fn exact(self) -> Option<RBig> {
                (self != Self::MIN && self != Self::MAX).then(|| self.into())
            }
        })*
    };
}
exact!(f32, f64; i32, i64, i128);

#[derive(Clone, Debug)]
pub struct Case<T> {
    pub shape: (usize, usize),
    pub weights: [Option<Vec<T>>; 2],
    pub costs: Vec<T>,
    pub totals: Totals,
    /// Whether the numbers are all of one scale and no cell is forbidden, so that floats must succeed.
    pub is_tame: bool,
}

impl<T: Sample> Case<T> {
    pub fn new(rng: &mut Rng, shape: (usize, usize)) -> Self {
        let is_tame = rng.random_bool(0.4);
        let totals = *[Totals::Equal, Totals::Equal, Totals::Normalize, Totals::Partial].choose(rng).unwrap();
        let mut weights = [shape.0, shape.1].map(|count| Self::weights(rng, count, is_tame));
        if totals == Totals::Equal {
            let [a, b] = weights.each_ref().map(|side| side.iter().sum::<f64>());
            weights[0].iter_mut().for_each(|weight| *weight *= if T::IS_INTEGER { b } else { 0.7 / a });
            weights[1].iter_mut().for_each(|weight| *weight *= if T::IS_INTEGER { a } else { 0.7 / b });
        }
        let is_given = [rng.random_bool(0.85), rng.random_bool(0.85)];
        let is_given = if totals == Totals::Equal { [is_given[0]; 2] } else { is_given };
        let weights = [0, 1].map(|side| is_given[side].then(|| weights[side].iter().map(|&w| T::near(w)).collect()));
        Self { shape, weights, costs: Self::costs(rng, shape.0 * shape.1, is_tame), totals, is_tame }
    }

    fn weights(rng: &mut Rng, count: usize, is_tame: bool) -> Vec<f64> {
        let style = rng.random_range(0..if T::IS_INTEGER { 3 } else { 6 - usize::from(is_tame) });
        let mut weight = || match style {
            0 => 1.0,
            1 => f64::from(rng.random_range(0..3)),
            2 => f64::from(rng.random_range(0..100)),
            3 => f64::from(rng.random_range(1..10)) / 10.0,
            4 => rng.random(),
            _ => *[T::HUGE.powi(-2), T::PRECISION / 100.0, 0.25, 0.3].choose(rng).unwrap(),
        };
        let mut weights: Vec<f64> = (0..count).map(|_| weight()).collect();
        weights[rng.random_range(0..count)] = 1.0;
        weights
    }

    pub fn costs(rng: &mut Rng, count: usize, is_tame: bool) -> Vec<T> {
        let (style, unit) =
            (rng.random_range(0..if is_tame { 2 } else { 7 }), if T::IS_INTEGER { 1000.0 } else { 1.0 });
        let forbidden = if is_tame { 0.0 } else { *[0.0, 0.2, 0.5].choose(rng).unwrap() };
        let mut cost = || match style {
            _ if rng.random_bool(forbidden) => T::FORBIDDEN,
            0 => T::near(unit * (1.0 + rng.random::<f64>())),
            1 => T::near(f64::from(rng.random_range(1..4))),
            2 => T::near(unit * (rng.random::<f64>() - 0.5)),
            3 if rng.random_bool(0.3) => T::near(T::HUGE * T::HUGE),
            4 => T::near(rng.random::<f64>() / T::HUGE / T::HUGE),
            5 => T::near(T::HUGE.powf(rng.random_range(-2.0..2.0)) * if rng.random() { 1.0 } else { -1.0 }),
            _ => T::near(0.1 * f64::from(rng.random_range(0..30))),
        };
        (0..count).map(|_| cost()).collect()
    }

    pub fn side(&self, side: usize) -> Weights<'_, T> {
        self.weights[side].as_deref().map_or(Weights::Uniform, Weights::Given)
    }

    pub fn problem(&self) -> Result<Problem<'_, T, Matrix<'_, T>>, Error<T>> {
        Problem::with_totals(
            self.side(0),
            self.side(1),
            Matrix::new(self.shape.0, self.shape.1, &self.costs),
            self.totals,
        )
    }

    pub fn masses(&self) -> [Vec<RBig>; 2] {
        let exact = |side: &Vec<T>| side.iter().map(|weight| weight.exact().unwrap()).collect();
        reference::masses(self.weights.each_ref().map(|side| side.as_ref().map(exact)), self.shape, self.totals)
    }

    pub fn cost(&self, row: usize, column: usize) -> Option<RBig> {
        self.costs[row * self.shape.1 + column].exact()
    }
}
