//! Criterion benchmarks of the approximate solvers, for comparing one commit with another.

#![allow(missing_docs, reason = "criterion's macro defines a public function")]

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use ot_benches::gaussians;
use ot_std::Weights::Uniform;
use ot_std::regularized::{self, Options};
use ot_std::{Cost, Metric, Problem, minibatch};

fn desktop(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("ot-std approximations");
    group.sample_size(10);
    let options = Options::default();
    for count in [10, 100, 2000] {
        let [x, y] = gaussians(count);
        let problem = Problem::new(Uniform, Uniform, Cost::points(&x, &y, Metric::SqEuclidean).unwrap()).unwrap();
        let mut time = |name: &str, solve: &dyn Fn() -> f64| {
            group.bench_function(BenchmarkId::new(name, count), |bench| bench.iter(solve));
        };
        for epsilon in [1.0, 0.2, 0.05] {
            time(&format!("sinkhorn {epsilon}"), &|| regularized::sinkhorn(&problem, epsilon, &options).unwrap().value);
        }
        time("sinkhorn 0.2, no kernel stored", &|| {
            regularized::sinkhorn(&problem, 0.2, &options.memory_budget(0)).unwrap().value
        });
        time("divergence and gradient", &|| regularized::divergence_gradient(&problem, 0.2, &options).unwrap().0.value);
        time("quadratic", &|| regularized::quadratic(&problem, count as f64, &options).unwrap().value);
        time("kl ball", &|| regularized::kl_ball(&problem, 1.0, &options).unwrap().value);
        time("minibatch", &|| minibatch::solve(&problem, count / 10, &Default::default()).unwrap().value);
    }
}

fn core(criterion: &mut Criterion) {
    use ot_nostd::sinkhorn::Workspace;
    use ot_nostd::{Float, Points, Problem, Weights::Uniform};

    fn time<T: Float>(criterion: &mut Criterion, name: &str, narrow: fn(f64) -> T) {
        let [x, y] = gaussians(64).map(|points| points.into_iter().flatten().map(narrow).collect::<Vec<T>>());
        let problem = Problem::new(Uniform, Uniform, Points::new(&x, &y, 2, Metric::SqEuclidean)).unwrap();
        let mut workspace = Workspace::<T, 128>::new();
        criterion.bench_function(&format!("ot-nostd/sinkhorn 64 × 64, {name}"), |bench| {
            bench.iter(|| workspace.sinkhorn().solve(black_box(&problem), narrow(1.0)).unwrap())
        });
    }
    time(criterion, "f32", |x| x as f32);
    time(criterion, "f64", |x| x);
}

criterion_group!(benches, desktop, core);
criterion_main!(benches);
