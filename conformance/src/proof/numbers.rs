//! Floats as the exact numbers that they stand for. Nothing here rounds, except [`float`].

use dashu_int::UBig;
use dashu_ratio::RBig;

use crate::Problem;

/// An integer times a power of two. Sums and products are exact, and need no common divisors.
pub(crate) type Dyadic = dashu_float::Repr<2>;

/// The exact value of a finite float.
pub(crate) fn dyadic(x: f64) -> Dyadic {
    Dyadic::try_from(x + 0.0).expect("the float is a number")
}

/// The same number as a fraction.
pub(crate) fn fraction(x: Dyadic) -> RBig {
    if x.significand().is_zero() {
        return RBig::ZERO;
    }
    RBig::try_from(x).expect("the number is finite")
}

/// The exact value of a finite float.
pub(crate) fn rational(x: f64) -> RBig {
    fraction(dyadic(x))
}

/// The nearest float.
pub(crate) fn float(x: &RBig) -> f64 {
    x.to_f64().value()
}

/// Reads `p/q` or `p`.
pub(crate) fn parse_fraction(text: &str) -> Option<RBig> {
    let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
    let denominator = denominator.parse::<UBig>().ok().filter(|denominator| !denominator.is_zero())?;
    Some(RBig::from_parts(numerator.parse().ok()?, denominator))
}

/// The exact sum of finite floats.
pub(crate) fn sum(terms: &[f64]) -> RBig {
    fraction(terms.iter().fold(Dyadic::zero(), |sum, &term| sum + dyadic(term)))
}

/// The exact sum of products of finite floats.
pub(crate) fn dot(pairs: impl IntoIterator<Item = (f64, f64)>) -> RBig {
    let products = pairs.into_iter().map(|(x, y)| dyadic(x) * dyadic(y));
    fraction(products.fold(Dyadic::zero(), |sum, product| sum + product))
}

/// The sum of fractions.
pub(crate) fn total(terms: impl IntoIterator<Item = RBig>) -> RBig {
    terms.into_iter().fold(RBig::ZERO, |sum, term| sum + term)
}

/// The marginals of a valid problem: a, and b × Σa / Σb.
#[derive(Clone, Debug)]
pub(crate) struct Masses {
    pub a: Vec<RBig>,
    pub b: Vec<RBig>,
    pub total: RBig,
}

/// A cell and its exact mass.
pub(crate) type Flow = (usize, usize, RBig);

impl Masses {
    pub(crate) fn of(problem: &Problem) -> Self {
        let total = sum(&problem.a);
        let rescale = &total / sum(&problem.b);
        let a = problem.a.iter().map(|&weight| rational(weight)).collect();
        let b = problem.b.iter().map(|&weight| rational(weight) * &rescale).collect();
        Self { a, b, total }
    }

    /// Whether the flows are a coupling: none negative, and both marginals met exactly.
    pub(crate) fn are_coupled_by(&self, flows: &[Flow]) -> bool {
        let (mut a, mut b) = (self.a.clone(), self.b.clone());
        for (i, j, mass) in flows {
            if *i >= a.len() || *j >= b.len() || *mass < RBig::ZERO {
                return false;
            }
            a[*i] -= mass;
            b[*j] -= mass;
        }
        a.iter().chain(&b).all(RBig::is_zero)
    }

    /// The positive flows of the north-west corner rule.
    pub(crate) fn north_west(&self) -> Vec<Flow> {
        let (mut a, mut b) = (self.a.clone(), self.b.clone());
        let (mut flows, mut i, mut j) = (Vec::new(), 0, 0);
        while i < a.len() && j < b.len() {
            let mass = (&a[i]).min(&b[j]).clone();
            a[i] -= &mass;
            b[j] -= &mass;
            if !mass.is_zero() {
                flows.push((i, j, mass));
            }
            if a[i].is_zero() { i += 1 } else { j += 1 }
        }
        flows
    }
}

/// The cost of flows, or `None` if one of them is on a forbidden cell.
pub(crate) fn cost_of(problem: &Problem, flows: &[Flow]) -> Option<RBig> {
    flows.iter().try_fold(RBig::ZERO, |sum, (i, j, mass)| {
        let cost = problem.at(*i, *j);
        cost.is_finite().then(|| sum + mass * rational(cost))
    })
}
