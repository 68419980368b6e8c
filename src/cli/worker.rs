//! `land gate-worker`.

use std::io::{IsTerminal, stdin, stdout};
use std::process::ExitCode;

use clap::Subcommand;
use land_runner::gate;
use land_runner::process::Stop;

use super::invocation::Invocation;
use crate::error::{Error, UsageError};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run one gate for a runner on another machine; gate.launcher starts this
    #[command(
        after_help = "Examples, in .land.toml:\n  [gate]\n  launcher = [\"ssh\", \"buildbox\"]   # runs: ssh buildbox land gate-worker\n  launcher = [\"srun\", \"-c\", \"16\"]  # runs: srun -c 16 land gate-worker"
    )]
    GateWorker,
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        if stdin().is_terminal() {
            return invocation.fail(Error::from(UsageError::WorkerOnTerminal));
        }
        let stop = Stop::on_signals();
        match gate::work(stdin(), stdout(), &|| stop.is_requested()) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error @ land_runner::Error::NoRunnerSpoke) => invocation.fail(error.into()),
            // The runner has been told, and would only hear it twice.
            Err(_) => ExitCode::FAILURE,
        }
    }
}
