//! `land gate-worker`.

use std::io::{IsTerminal, stdin, stdout};
use std::process::ExitCode;

use clap::Subcommand;
use land_runner::process::Stop;
use land_runner::{Error, gate};

use super::invocation::Invocation;

const HINT: &str = r#"set gate.launcher in .land.toml, such as ["ssh", "buildbox"], then run: land doctor"#;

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
            let message = "gate-worker talks to a runner over stdin and stdout, which must not be a terminal";
            return invocation.fail(Error::usage("usage", message, HINT));
        }
        let stop = Stop::on_signals();
        match gate::work(stdin(), stdout(), &|| stop.is_requested()) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) if error.code == "no_runner" => invocation.fail(error.with_hint(HINT)),
            // The runner has been told, and would only hear it twice.
            Err(_) => ExitCode::FAILURE,
        }
    }
}
