//! `land`: all that talks to a person or an agent. The guarantees live in `land-runner`.

mod caller;
mod cli;
mod coordination;
mod error;
mod holder;
mod hook;
mod install;
mod json;
mod mcp;
mod ops;
mod outcome;
mod problem;
mod program;
mod serve;
mod terminal;
mod workspace;

fn main() -> std::process::ExitCode {
    land_runner::process::supervise_if_asked().unwrap_or_else(cli::main)
}
