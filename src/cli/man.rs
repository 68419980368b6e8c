//! `land man-pages`, which `.ci/package` calls.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Subcommand};
use land_runner::error::IoContext;

use super::args::Cli;
use super::invocation::Invocation;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Write a man page for each command into a folder
    #[command(hide = true)]
    ManPages { folder: PathBuf },
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        let Self::ManPages { folder } = self;
        match clap_mangen::generate_to(Cli::command(), &folder).doing("write in", &folder) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => invocation.fail(error.into()),
        }
    }
}
