//! The flags that every command has, and the groups of commands.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use super::invocation::Invocation;
use super::{agents, build_lock, coordination, man, promote, queue, setup, stats, views, worker, worktrees};

/// A local merge train for many coding agents in git worktrees
#[derive(Parser)]
#[command(name = "land", version, max_term_width = 100)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, help_heading = "Every command")]
    pub folders: Vec<OsString>,
    /// Print one JSON object on stdout
    #[arg(long, global = true, overrides_with = "json", help_heading = "Every command")]
    pub json: bool,
    /// Who is asking [default: $LAND_AGENT, else the worktree's name]
    #[arg(long, value_name = "NAME", global = true, help_heading = "Every command")]
    pub agent: Option<String>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Queue(queue::Command),
    #[command(flatten)]
    Promote(promote::Command),
    #[command(flatten)]
    Views(views::Command),
    #[command(flatten)]
    Stats(stats::Command),
    #[command(flatten)]
    Coordination(coordination::Command),
    #[command(flatten)]
    Worktrees(worktrees::Command),
    #[command(flatten)]
    BuildLock(build_lock::Command),
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Agents(agents::Command),
    #[command(flatten)]
    Worker(worker::Command),
    #[command(flatten)]
    Man(man::Command),
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        match self {
            Self::Queue(command) => command.run(invocation),
            Self::Promote(command) => command.run(invocation),
            Self::Views(command) => command.run(invocation),
            Self::Stats(command) => command.run(invocation),
            Self::Coordination(command) => command.run(invocation),
            Self::Worktrees(command) => command.run(invocation),
            Self::BuildLock(command) => command.run(invocation),
            Self::Setup(command) => command.run(invocation),
            Self::Agents(command) => command.run(invocation),
            Self::Worker(command) => command.run(invocation),
            Self::Man(command) => command.run(invocation),
        }
    }

    pub fn is_detached_runner(&self) -> bool {
        matches!(self, Self::Queue(queue::Command::Run { detached: true, .. }))
    }
}
