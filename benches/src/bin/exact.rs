//! Solves each workload folder exactly, and prints a line of JSON for it.

use ot_benches::{Result, Workload, best_time, peak_megabytes};
use ot_std::exact;

fn main() -> Result<()> {
    for folder in std::env::args_os().skip(1) {
        let workload = Workload::load(folder.as_ref())?;
        let (seconds, solution) = best_time(|| exact::solve(&workload.problem()?, &exact::Options::default()));
        let solution = solution?;
        let line = serde_json::json!({
            "seconds": seconds,
            "megabytes": peak_megabytes(),
            "status": solution.status,
            "value": solution.value,
            "gap": solution.upper - solution.lower,
            "pivots": solution.iterations,
            "rounds": solution.rounds,
        });
        println!("{line}");
    }
    Ok(())
}
