//! All small integer problems, against the least cost of all their integer plans.

use ot_nostd::{ErrorKind, Matrix, Problem, Totals, Workspace};

/// Every list of `length` choices.
fn lists(choices: &[i32], length: usize) -> Vec<Vec<i32>> {
    let longer = |list: &Vec<i32>| choices.iter().map(|&choice| [list, &[choice][..]].concat()).collect::<Vec<_>>();
    (0..length).fold(vec![vec![]], |lists, _| lists.iter().flat_map(longer).collect())
}

/// Every integer plan that moves the smaller total, row after row.
fn plans(a: &[i32], b: &[i32]) -> Vec<Vec<i32>> {
    let moved = a.iter().sum::<i32>().min(b.iter().sum());
    let fits = |plan: &Vec<i32>| {
        plan.iter().sum::<i32>() == moved
            && plan.chunks(b.len()).zip(a).all(|(row, &a)| row.iter().sum::<i32>() <= a)
            && b.iter().enumerate().all(|(j, &limit)| plan.iter().skip(j).step_by(b.len()).sum::<i32>() <= limit)
    };
    let most = *a.iter().max().unwrap();
    lists(&(0..=most).collect::<Vec<_>>(), a.len() * b.len()).into_iter().filter(fits).collect()
}

fn check_all(rows: usize, columns: usize, weights: &[i32], costs: &[i32], partial: bool) {
    let (matrices, mut workspace) = (lists(costs, rows * columns), Workspace::<i32, 8>::new());
    for a in lists(weights, rows) {
        for b in lists(weights, columns) {
            let (supply, demand) = (a.iter().sum::<i32>(), b.iter().sum::<i32>());
            if supply == 0 || demand == 0 || supply != demand && !partial {
                continue;
            }
            let (plans, totals) = (plans(&a, &b), if supply == demand { Totals::Equal } else { Totals::Partial });
            for matrix in &matrices {
                let cost_of = |plan: &Vec<i32>| {
                    let used = plan.iter().zip(matrix).filter(|cell| *cell.0 > 0);
                    used.map(|(mass, &cost)| (cost != i32::MAX).then(|| i64::from(mass * cost))).sum::<Option<i64>>()
                };
                let expected = plans.iter().filter_map(cost_of).min().map(|least| (least, least));
                let problem = Problem::with_totals(&a[..], &b[..], Matrix::new(rows, columns, matrix), totals).unwrap();
                let found = workspace.simplex().solve(&problem).map(|report| (report.lower, report.upper));
                assert_eq!(
                    found.map_err(|error| error.kind()),
                    expected.ok_or(ErrorKind::Infeasible),
                    "{a:?} {b:?} {matrix:?}"
                );
            }
        }
    }
}

#[test]
fn up_to_six_cells_with_any_totals() {
    for (rows, columns) in [(1, 1), (1, 3), (3, 1), (2, 2), (2, 3), (3, 2)] {
        check_all(rows, columns, &[0, 1, 2], &[-1, 0, 2, i32::MAX], true);
    }
}

#[test]
fn three_by_three() {
    check_all(3, 3, &[1, 2], &[0, 1, i32::MAX], false);
}
