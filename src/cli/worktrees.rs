//! `land worktree` and `land sync`.

use std::process::ExitCode;

use clap::Subcommand;

use super::invocation::Invocation;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _invocation: &Invocation) -> ExitCode {
        match self {}
    }
}
