//! `land hook`.

use std::process::ExitCode;

use clap::ValueEnum;

use crate::cli::invocation::Invocation;
use crate::hook;

#[derive(Clone, Copy, ValueEnum)]
pub enum Hook {
    PrePush,
    PreCommit,
    PostCheckout,
}

impl Hook {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        match self {
            Self::PrePush => hook::git::pre_push(&invocation.folder),
            _ => ExitCode::SUCCESS,
        }
    }
}

/// The exit status for a hook's wrong arguments, where the usual 2 would mean "deny".
pub fn forgive_hook(_words: &[std::ffi::OsString], _error: &clap::Error) -> Option<ExitCode> {
    None
}
