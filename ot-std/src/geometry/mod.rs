//! What the solvers share for points: a k-d order, costs on vector instructions, and bounding boxes.

mod boxes;
mod cloud;
mod order;

use fearless_simd::Level;
use ot_nostd::Metric;

pub(crate) use boxes::Boxes;
pub(crate) use cloud::{Cloud, length};
pub(crate) use order::sort_along_tree;

/// The cells below which a task takes less time than waking a thread for it.
const CELLS_PER_TASK: usize = 1 << 16;

/// Whether a pass over this many cells gains from threads.
pub(crate) fn is_worth_threads(cells: usize) -> bool {
    cells >= 2 * CELLS_PER_TASK
}

/// The fewest rows or columns of this length that make a task.
pub(crate) fn lines_per_task(length: usize) -> usize {
    CELLS_PER_TASK.div_ceil(length.max(1))
}

/// Whether [`Cloud::costs`] and [`Boxes`] know this metric.
pub(crate) fn has_kernel(metric: Metric) -> bool {
    matches!(metric, Metric::SqEuclidean | Metric::Euclidean | Metric::Cityblock | Metric::Chebyshev)
}

/// The vector instructions to dispatch to. Results do not depend on them.
pub(crate) fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = *FORCED_LEVEL.read().unwrap() {
        return level;
    }
    Level::new()
}

#[cfg(test)]
static FORCED_LEVEL: std::sync::RwLock<Option<Level>> = std::sync::RwLock::new(None);

/// The results of `work` under each vector width of this machine and each of several thread counts.
#[cfg(test)]
pub(crate) fn under_every_width_and_thread_count<R: Send>(work: impl Fn() -> R + Sync) -> Vec<R> {
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _guard = ONE_AT_A_TIME.lock();
    let mut levels = vec![Level::new(), Level::baseline(), Level::new()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx2().map(Level::Avx2));
    let results = levels.into_iter().zip([1, 2, 3, 7]).map(|(level, threads)| {
        *FORCED_LEVEL.write().unwrap() = Some(level);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&work)
    });
    let results = results.collect();
    *FORCED_LEVEL.write().unwrap() = None;
    results
}
