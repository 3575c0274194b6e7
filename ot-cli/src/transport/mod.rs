//! The transport commands.

#[derive(Debug, clap::Subcommand)]
pub enum Command {}
