//! `land mcp`.

use std::process::ExitCode;

use clap::Subcommand;

use super::invocation::Invocation;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Serve the agents' tools over MCP on stdin and stdout
    #[command(after_help = "An agent's client starts this; land install sets that up.\n\n\
                            Examples:\n  land mcp\n  land -C ~/src/app --agent reviewer mcp")]
    Mcp,
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        let (folder, agent) = (invocation.folder.clone(), invocation.agent.clone());
        match crate::mcp::serve(folder.clone(), agent.clone()) {
            Ok(()) => ExitCode::SUCCESS,
            // Stdout belongs to the protocol, even under `--json`.
            Err(error) => Invocation { folder, agent, json: false }.fail(error),
        }
    }
}
