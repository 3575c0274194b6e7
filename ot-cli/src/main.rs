//! The `ot` command.

mod apps;
mod oracle;
mod transport;

fn main() {}
