//! `land install`, `uninstall`, `doctor` and `hook`.

mod doctor;
mod hook;
mod install;

use std::process::ExitCode;

use clap::Subcommand;

use self::hook::Hook;
pub use self::hook::forgive_hook;
use self::install::Targets;
use super::invocation::Invocation;
use super::progress::while_gating;
use crate::ops::doctor::doctor;
use crate::ops::install::{Wiring, install, uninstall};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Wire git and agents' clients to land [default: git, and the clients in use here]
    #[command(
        after_help = "Examples:\n  land install\n  land install codex --dry-run\n  land install claude --worktrees"
    )]
    Install {
        #[command(flatten)]
        targets: Targets,
        /// Have Claude Code make and remove its worktrees through land
        #[arg(long)]
        worktrees: bool,
    },
    /// Undo land install, and restore what was there [default: all]
    #[command(after_help = "Examples:\n  land uninstall git\n  land uninstall --dry-run")]
    Uninstall {
        #[command(flatten)]
        targets: Targets,
    },
    /// Check the whole set-up, and say how to fix what is wrong
    #[command(after_help = "Examples:\n  land doctor\n  land doctor --gate")]
    Doctor {
        /// Also run the whole gate on staging
        #[arg(long)]
        gate: bool,
    },
    /// What the installed hooks call; reads its caller's input on stdin
    #[command(after_help = "Examples:\n  land hook claude < event.json\n  land hook pre-commit")]
    Hook {
        hook: Hook,
        /// Git's arguments to the hook, which are ignored
        #[arg(hide = true)]
        arguments: Vec<std::ffi::OsString>,
    },
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        match self {
            Self::Install { targets, worktrees } => {
                invocation.perform(|caller| install(caller, Wiring { worktrees, ..targets.into() }))
            }
            Self::Uninstall { targets } => invocation.finish(None, uninstall(&invocation.folder, targets.into())),
            Self::Doctor { gate } => {
                let examine = |should_stop: &dyn Fn() -> bool| doctor(&invocation.folder, gate, should_stop);
                invocation.finish(None, while_gating("checking", examine))
            }
            Self::Hook { hook, .. } => hook.run(invocation),
        }
    }
}
