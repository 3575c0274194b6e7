//! The apps commands.

#[derive(Debug, clap::Subcommand)]
pub enum Command {}
