//! Their flags and help.

use std::process::ExitCode;

use clap::Subcommand;
use clap_complete::Shell;

use super::{events, help, serve, show, watch};
use crate::cli::invocation::Invocation;
use crate::ops::status::status;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show the train, the queue, and what needs a person
    #[command(after_help = "Examples:\n  land status\n  land status --watch\n  land status --all --json")]
    Status {
        /// Every entry, not only open and recent ones
        #[arg(long)]
        all: bool,
        /// Keep it up to date until Ctrl-C
        #[arg(short, long)]
        watch: bool,
        /// Only this target, by its main branch [default: all]
        #[arg(long, value_name = "BRANCH")]
        target: Option<String>,
    },
    /// Show one entry's story and evidence
    #[command(
        after_help = "Examples:\n  land show 7\n  land show fix-auth --log\n  land show 7 --follow\n  land show 7 --why"
    )]
    Show(show::Flags),
    /// List, follow or verify the record of every change
    #[command(after_help = "Examples:\n  land events --last 20\n  land events --entry fix-auth\n  \
                            land events --kind landed,rejected --after 120 --follow --json\n  land events --verify")]
    Events(events::Flags),
    /// Serve the dashboard and the JSON API on loopback
    #[command(after_help = "Examples:\n  land serve --open\n  land serve --port 0 --json\n  land serve --openapi")]
    Serve(serve::Flags),
    /// Print a completion script for a shell
    #[command(after_help = "Examples:\n  land completions bash > ~/.local/share/bash-completion/completions/land\n  \
                            land completions zsh > ~/.zfunc/_land\n  \
                            land completions fish > ~/.config/fish/completions/land.fish")]
    Completions { shell: Shell },
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        match self {
            Self::Status { all, watch: true, target } => {
                invocation.stream(|caller| watch::watch(invocation, &caller.naming_target(target.as_deref())?, all))
            }
            Self::Status { all, watch: false, target } => invocation
                .perform_at(target.as_deref(), |caller| Ok(super::status::Board { status: status(caller, all)?, all })),
            Self::Show(flags) => flags.run(invocation),
            Self::Events(flags) => flags.run(invocation),
            Self::Serve(flags) => flags.run(invocation),
            Self::Completions { shell } => invocation.finish(None, Ok(help::completions(shell))),
        }
    }
}

impl Invocation {
    /// Like `perform`, for a command that prints as it goes and has nothing to add at a good end.
    pub(super) fn stream(&self, work: impl FnOnce(&crate::ops::Caller) -> crate::error::Result<()>) -> ExitCode {
        self.open().and_then(|caller| work(&caller)).map_or_else(|error| self.fail(error), |()| ExitCode::SUCCESS)
    }
}
