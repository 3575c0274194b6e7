//! Criterion benchmarks of exact transport, for comparing one commit with another.

#![allow(missing_docs, reason = "criterion's macro defines a public function")]

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use ot_benches::gaussians;
use ot_std::{Cost, Metric, Weights};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn desktop(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("ot-std");
    group.sample_size(10);
    for count in [10, 100, 2000] {
        let [x, y] = gaussians(count);
        group.bench_function(BenchmarkId::new("gaussians", count), |bench| {
            bench.iter(|| ot_std::solve_points(&x, &y, Metric::SqEuclidean).unwrap());
        });
        let costs: Vec<f64> = ChaCha8Rng::seed_from_u64(0).random_iter().take(count * count).collect();
        group.bench_function(BenchmarkId::new("random matrix", count), |bench| {
            bench.iter(|| {
                ot_std::solve(Weights::Uniform, Weights::Uniform, Cost::matrix(count, count, &costs).unwrap()).unwrap()
            });
        });
    }
}

fn core(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("ot-nostd");
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let [a, b] = [(); 2].map(|()| std::array::from_fn::<i32, 64, _>(|_| rng.random_range(1..100)));
    let grid = ot_nostd::Grid::new((8, 8), (8, 8), Metric::SqEuclidean);
    let problem = ot_nostd::Problem::with_totals(&a, &b, grid, ot_nostd::Totals::Normalize).unwrap();
    let mut workspace = ot_nostd::Workspace::<i32, 128>::new();
    group.bench_function("simplex 64 × 64", |bench| {
        bench.iter(|| workspace.simplex().solve(black_box(&problem)).unwrap())
    });
    let [a, b] = [a, b].map(|counts| counts.map(i32::unsigned_abs));
    group.bench_function("histogram W1, 64 bins", |bench| {
        bench.iter(|| ot_nostd::histogram::w1(black_box(&a), &b).unwrap())
    });
}

criterion_group!(benches, desktop, core);
criterion_main!(benches);
