//! The oracle commands.

#[derive(Debug, clap::Subcommand)]
pub enum Command {}
