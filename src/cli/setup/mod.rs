//! `land install`, `uninstall`, `doctor` and `hook`.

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

/// The exit status for a hook's wrong arguments, where the usual 2 would mean "deny".
pub fn forgive_hook(_words: &[std::ffi::OsString], _error: &clap::Error) -> Option<ExitCode> {
    None
}
