//! Successive shortest paths in plain floats: an exact solver that owes nothing to ours, and rounds
//! as other people's do.

use ot_conformance::{Answer, Precision, Request, Status};

use crate::textbook::rounded;

/// The value and the plan, with every operation rounded to the precision.
pub fn shortest_paths(request: &Request, precision: Precision) -> Answer {
    let r = |x: f64| rounded(x, precision);
    let problem = &request.problem;
    let (n, m) = (problem.n(), problem.m());
    // Nodes are the rows and then the columns. A cell's reduced cost is C + height[row] - height[column].
    let mut left = [&problem.a[..], &problem.b].concat();
    let (mut plan, mut height) = (vec![vec![0.0; m]; n], vec![0.0; n + m]);
    for j in 0..m {
        let least = (0..n).filter(|&i| left[i] > 0.0).map(|i| problem.at(i, j)).fold(f64::INFINITY, f64::min);
        height[n + j] = if least.is_finite() { least } else { 0.0 };
    }
    // The heaviest sources go last, so that they are the ones to keep what rounding leaves over.
    let mut sources: Vec<usize> = (0..n).collect();
    sources.sort_by(|&i, &k| left[i].total_cmp(&left[k]));
    for source in sources {
        while left[source] > 0.0 {
            let (mut distance, mut before) = (vec![f64::INFINITY; n + m], vec![source; n + m]);
            let mut open: Vec<usize> =
                problem.a.iter().chain(&problem.b).zip(0..).filter(|atom| *atom.0 > 0.0).map(|atom| atom.1).collect();
            distance[source] = 0.0;
            let target = loop {
                let nearest = (0..open.len()).min_by(|&k, &l| distance[open[k]].total_cmp(&distance[open[l]]));
                let Some(node) = nearest.map(|k| open.swap_remove(k)).filter(|&node| distance[node].is_finite()) else {
                    break None;
                };
                if node >= n && left[node] > 0.0 {
                    break Some(node);
                }
                for &next in &open {
                    let step = match (node < n, next < n) {
                        (true, false) => r(r(problem.at(node, next - n) + height[node]) - height[next]).max(0.0),
                        (false, true) if plan[next][node - n] > 0.0 => 0.0,
                        _ => continue,
                    };
                    if r(distance[node] + step) < distance[next] {
                        (distance[next], before[next]) = (r(distance[node] + step), node);
                    }
                }
            };
            let Some(target) = target else { break };
            for node in 0..n + m {
                height[node] = r(height[node] - r(distance[target] - distance[node]).max(0.0));
            }
            let path: Vec<usize> = std::iter::successors(Some(target), |&k| (k != source).then(|| before[k])).collect();
            let backward = path.windows(2).filter(|step| step[0] < n).map(|step| plan[step[0]][step[1] - n]);
            let mass = backward.fold(left[source].min(left[target]), f64::min);
            for step in path.windows(2) {
                let cell = &mut plan[step[0].min(step[1])][step[0].max(step[1]) - n];
                *cell = r(*cell + if step[0] < n { -mass } else { mass });
            }
            (left[source], left[target]) = (r(left[source] - mass), r(left[target] - mass));
        }
    }
    let held = plan.iter().flatten().zip(&problem.cost).filter(|cell| *cell.0 > 0.0);
    let mut answer = Answer::new(Status::Optimal);
    answer.value = Some(held.fold(0.0, |sum, (mass, cost)| r(sum + r(mass * cost))));
    answer.plan = Some(plan);
    answer
}
