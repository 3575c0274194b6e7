//! Crates that cannot be opened go to two depots: what that costs, and when it cannot be done.

use ot_std::{Problem, exact, maps};

fn main() -> ot_std::Result<()> {
    let crates = [4.0, 3.0, 3.0];
    let cost = [[1.0, 5.0], [2.0, 3.0], [4.0, 1.0]];
    for depots in [[6.0, 4.0], [5.0, 5.0]] {
        let problem = Problem::new(&crates, &depots, &cost)?;
        let split = exact::solve(&problem, &Default::default())?.value;
        match maps::monge(&problem)? {
            Ok(map) => println!("{depots:?}: {split} in parts; {} whole, to depots {:?}", map.value, map.targets),
            Err(reason) => println!("{depots:?}: {split} in parts; {reason}"),
        }
    }
    Ok(())
}
