//! The solvers' options. One on the command line overrides the same key in a JSON problem.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ot_std::format::{Method, ProblemFile};
use ot_std::{Monitor, Progress};

use crate::console::Console;
use crate::digits;
use crate::failure::Failure;

/// When an iterative method stops.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Stopping")]
pub struct Stopping {
    /// Stop at this marginal error (L1, over the total mass) [default: 1e-6]
    #[arg(long, allow_negative_numbers = true, conflicts_with = "gap")]
    tolerance: Option<f64>,
    /// Stop instead when the certificate is this narrow, relative to the value
    #[arg(long, allow_negative_numbers = true)]
    gap: Option<f64>,
    /// Give up after this many iterations or pivots, with an interval that is still true
    #[arg(long, value_name = "N")]
    max_iterations: Option<u64>,
    /// Give up after about this long, likewise
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, Box<dyn std::error::Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Stopping {
    pub fn apply(&self, parameters: &mut ProblemFile) {
        if self.tolerance.is_some() || self.gap.is_some() {
            (parameters.tolerance, parameters.gap) = (self.tolerance, self.gap);
        }
        parameters.max_iterations = self.max_iterations.or(parameters.max_iterations);
    }

    /// Runs a solver under a progress display and the time limit, and times it.
    pub fn watch<T>(&self, console: &Console, label: &str, solve: impl FnOnce(Monitor<'_>) -> T) -> (T, Duration) {
        let (bar, start) = (console.progress(label, None), Instant::now());
        let watch = |progress: &Progress| {
            if !bar.is_hidden() {
                let done = progress.fraction.map(|fraction| format!(", {:.0}%", 100.0 * fraction));
                let error =
                    progress.marginal_error.map(|error| format!(", marginal error {}", digits::nearest(error, 2)));
                let (done, error) = (done.unwrap_or_default(), error.unwrap_or_default());
                bar.set_message(format!("{}: {}{done}{error}", progress.stage, progress.iterations));
            }
            match self.time_limit {
                Some(limit) if start.elapsed() >= limit => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            }
        };
        (solve(Monitor::new(&watch)), start.elapsed())
    }

    /// Whether a run of this length was cut short by the time limit.
    pub fn is_out_of_time(&self, time: Duration) -> bool {
        self.time_limit.is_some_and(|limit| time >= limit)
    }
}

/// How minibatches are drawn.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Minibatch")]
pub struct Drawing {
    /// How many batches to average; partitions round it up to whole epochs [default: 100]
    #[arg(long, value_name = "N")]
    batches: Option<usize>,
    /// Shuffled partitions give a coupling and a sure upper bound; independent draws give a standard error
    /// [default: partition]
    #[arg(long, value_parser = ["partition", "independent"])]
    scheme: Option<String>,
    /// The seed of the random numbers [default: 0]
    #[arg(long)]
    seed: Option<u64>,
}

impl Drawing {
    pub fn apply(&self, parameters: &mut ProblemFile) {
        parameters.batches = self.batches.or(parameters.batches);
        parameters.scheme = self.scheme.clone().or(parameters.scheme.take());
        parameters.seed = self.seed.or(parameters.seed);
    }
}

/// The method of `ot solve`, and its options.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Method")]
pub struct Parameters {
    /// How to solve [default: exact, unless one of the next four options implies another]
    #[arg(long, value_parser = method_parser())]
    method: Option<Method>,
    /// The strength of entropic regularisation, in the units of the costs (sinkhorn)
    #[arg(long, allow_negative_numbers = true, conflicts_with_all = ["kl_radius", "gamma", "batch_size"])]
    epsilon: Option<f64>,
    /// Instead of --epsilon, keep the plan this close to independence: Cuturi's distance (sinkhorn)
    #[arg(long, allow_negative_numbers = true, value_name = "ALPHA", conflicts_with_all = ["gamma", "batch_size"])]
    kl_radius: Option<f64>,
    /// The strength of quadratic regularisation (quadratic)
    #[arg(long, allow_negative_numbers = true, conflicts_with = "batch_size")]
    gamma: Option<f64>,
    /// The points of each side in a batch (minibatch) [default: 128]
    #[arg(long, value_name = "B")]
    batch_size: Option<usize>,
    /// Give the value as a fraction too (exact, north-west)
    #[arg(long)]
    pub rational: bool,
    #[command(flatten)]
    pub stopping: Stopping,
    #[command(flatten)]
    drawing: Drawing,
}

fn method_parser() -> impl TypedValueParser<Value = Method> {
    let methods = [Method::Exact, Method::NorthWest, Method::Sinkhorn, Method::Quadratic, Method::Minibatch];
    PossibleValuesParser::new(methods.map(Method::name)).try_map(|name| serde_json::from_value::<Method>(name.into()))
}

impl Parameters {
    /// Lays these options over a file's, and returns the method.
    pub fn apply(&self, parameters: &mut ProblemFile, console: &Console) -> Result<Method, Failure> {
        let own = implied(self.epsilon.or(self.kl_radius), self.gamma, self.batch_size);
        let files = implied(parameters.epsilon.or(parameters.kl_radius), parameters.gamma, parameters.batch_size);
        let method = match (self.method.or(own.first().copied()).or(parameters.method), files.as_slice()) {
            (Some(method), _) | (None, &[method]) => method,
            (None, []) => Method::Exact,
            (None, _) => {
                return Err(Failure::usage("the problem has parameters of several methods; choose one with --method"));
            }
        };
        if self.epsilon.is_some() || self.kl_radius.is_some() {
            (parameters.epsilon, parameters.kl_radius) = (self.epsilon, self.kl_radius);
        }
        parameters.gamma = self.gamma.or(parameters.gamma);
        parameters.batch_size = self.batch_size.or(parameters.batch_size);
        self.stopping.apply(parameters);
        self.drawing.apply(parameters);
        for option in self.idle_options(method) {
            console.warn(format!("{option} has no effect on the method {method}"));
        }
        Ok(method)
    }

    fn idle_options(&self, method: Method) -> impl Iterator<Item = &'static str> {
        use Method::{Exact, Minibatch, NorthWest, Quadratic, Sinkhorn};
        let options: [(_, _, &[Method]); 11] = [
            ("--epsilon", self.epsilon.is_some(), &[Sinkhorn]),
            ("--kl-radius", self.kl_radius.is_some(), &[Sinkhorn]),
            ("--gamma", self.gamma.is_some(), &[Quadratic]),
            ("--batch-size", self.batch_size.is_some(), &[Minibatch]),
            ("--rational", self.rational, &[Exact, NorthWest]),
            ("--tolerance", self.stopping.tolerance.is_some(), &[Sinkhorn, Quadratic]),
            ("--gap", self.stopping.gap.is_some(), &[Sinkhorn, Quadratic]),
            ("--max-iterations", self.stopping.max_iterations.is_some(), &[Exact, Sinkhorn, Quadratic]),
            ("--batches", self.drawing.batches.is_some(), &[Minibatch]),
            ("--scheme", self.drawing.scheme.is_some(), &[Minibatch]),
            ("--seed", self.drawing.seed.is_some(), &[Minibatch]),
        ];
        let idle = options.into_iter().filter(move |(_, given, methods)| *given && !methods.contains(&method));
        idle.map(|(option, ..)| option)
    }
}

/// The methods whose own parameter is given.
fn implied(entropic: Option<f64>, gamma: Option<f64>, batch_size: Option<usize>) -> Vec<Method> {
    let methods =
        [entropic.map(|_| Method::Sinkhorn), gamma.map(|_| Method::Quadratic), batch_size.map(|_| Method::Minibatch)];
    methods.into_iter().flatten().collect()
}
