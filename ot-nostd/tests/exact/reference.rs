//! Optimal transport in rationals by successive shortest paths, which shares nothing with the simplex.

use dashu_ratio::RBig;
use ot_nostd::Totals;

pub fn total(numbers: &[RBig]) -> RBig {
    numbers.iter().fold(RBig::ZERO, |sum, number| sum + number)
}

/// The masses of the problem that is to be solved. `None` stands for uniform weights.
pub fn masses(weights: [Option<Vec<RBig>>; 2], shape: (usize, usize), totals: Totals) -> [Vec<RBig>; 2] {
    let [a, b] = weights;
    let [a, b] = [(a, shape.0), (b, shape.1)].map(|(given, n)| given.unwrap_or(vec![RBig::ONE / RBig::from(n); n]));
    let scaled = |weights: &[RBig], to: RBig| weights.iter().map(|weight| weight * &to / total(weights)).collect();
    match totals {
        Totals::Equal => [a.clone(), scaled(&b, total(&a))],
        Totals::Normalize => [scaled(&a, RBig::ONE), scaled(&b, RBig::ONE)],
        _ => [a, b],
    }
}

/// The least cost of moving the smaller total, or else the mass that cannot be moved.
pub fn optimum(a: &[RBig], b: &[RBig], cost: impl Fn(usize, usize) -> Option<RBig>) -> Result<RBig, RBig> {
    let (rows, columns) = (a.len(), b.len());
    let allowed = |(i, j)| Some((i, rows + j, cost(i, j)?));
    let cells: Vec<_> = (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j))).filter_map(allowed).collect();
    let (mut left, mut flows, mut value) = ([a, b].concat(), vec![RBig::ZERO; cells.len()], RBig::ZERO);
    loop {
        // The distance of each node from the open sources, and the cell by which it is reached.
        let mut best: Vec<Option<(RBig, Option<usize>)>> = (0..rows + columns)
            .map(|node| (node < rows && !left[node].is_zero()).then_some((RBig::ZERO, None)))
            .collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, (source, target, cost)) in cells.iter().enumerate() {
                let back = (!flows[index].is_zero()).then(|| (*target, *source, -cost));
                for (from, to, step) in [(*source, *target, cost.clone())].into_iter().chain(back) {
                    let Some(distance) = best[from].as_ref().map(|known| &known.0 + step) else { continue };
                    if best[to].as_ref().is_none_or(|known| distance < known.0) {
                        (best[to], changed) = (Some((distance, Some(index))), true);
                    }
                }
            }
        }
        let open = (rows..rows + columns).filter(|&node| !left[node].is_zero());
        let Some((distance, end)) = open.filter_map(|node| Some((best[node].clone()?.0, node))).min() else {
            let shortfall = total(&left[..rows]).min(total(&left[rows..]));
            return if shortfall.is_zero() { Ok(value) } else { Err(shortfall) };
        };
        let (mut path, mut node) = (Vec::new(), end);
        while let Some((_, Some(index))) = best[node] {
            path.push((index, node >= rows));
            node = cells[index].0 + cells[index].1 - node;
        }
        let undone = path.iter().filter(|step| !step.1).map(|step| &flows[step.0]);
        let amount = undone.chain([&left[node], &left[end]]).min().unwrap().clone();
        for (index, forward) in path {
            flows[index] += if forward { amount.clone() } else { -&amount };
        }
        left[node] -= &amount;
        left[end] -= &amount;
        value += amount * distance;
    }
}
