//! `land build-lock`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Subcommand;
use land_runner::clock::{WallClock, brief};

use super::Screen;
use super::invocation::{Invocation, Render};
use crate::error::{BuildLockError, Error};
use crate::ops::build_lock::{self, Lock, Locked, Locks, User};

const DEFAULT_NAME: &str = "build";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run a heavy command when it is its turn on this machine
    #[command(
        after_help = "Examples:\n  land build-lock -- cargo build\n  land build-lock --name e2e --slots 2 -- make e2e\n  land build-lock --status"
    )]
    BuildLock {
        /// Commands take turns with others of the same name [default: build]
        #[arg(long)]
        name: Option<String>,
        /// How many may run at once
        #[arg(long, value_name = "K", default_value = "1")]
        slots: NonZeroUsize,
        /// List holders and waiters
        #[arg(long, conflicts_with = "command")]
        status: bool,
        #[arg(long, hide = true)]
        inherit: Option<PathBuf>,
        /// The command and its arguments
        #[arg(value_name = "CMD", trailing_var_arg = true, required_unless_present = "status")]
        command: Vec<OsString>,
    },
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        let Self::BuildLock { name, slots, status, inherit, command } = self;
        if status {
            return invocation.finish(None, build_lock::status(name.as_deref()));
        }
        let agent = invocation.agent.clone().or_else(|| std::env::var("LAND_AGENT").ok());
        let (name, folder) = (name.as_deref().unwrap_or(DEFAULT_NAME), &invocation.folder);
        let request = Locked {
            name,
            slots: slots.get(),
            command: &command,
            folder,
            agent: agent.as_deref(),
            json: invocation.json,
        };
        let ended = match inherit {
            Some(ticket) => Err(build_lock::inherit(&ticket, &command, folder)),
            None => build_lock::run(&request, &tell_place),
        };
        match ended {
            Ok(status) => land_runner::os::end_like(status).into(),
            Err(error) => {
                let ours = invocation.fail(error.clone());
                // As a shell reports them.
                match error {
                    Error::BuildLock(BuildLockError::CommandNotExecutable { .. }) => 126.into(),
                    Error::BuildLock(BuildLockError::CommandNotFound { .. }) => 127.into(),
                    _ => ours,
                }
            }
        }
    }
}

fn who(User { pid, command, since }: &User) -> String {
    format!("{command} (pid {pid}, {})", brief(since.elapsed()))
}

fn tell_place(ahead: &Lock) {
    let (holders, place) = (ahead.holders.iter().map(who).collect::<Vec<_>>().join("; "), ahead.waiters.len() + 1);
    Screen::err()
        .line(format!("land: waiting for the lock {:?}, number {place} in line; held by {holders}", ahead.name));
}

impl Render for Locks {
    fn render(&self, out: &mut Screen) {
        if self.locks.is_empty() {
            out.line("nobody holds a build lock");
        }
        for Lock { name, holders, waiters } in &self.locks {
            out.line(name);
            holders.iter().for_each(|holder| out.line(format!("  holds  {}", who(holder))));
            waiters.iter().for_each(|waiter| out.line(format!("  waits  {}", who(waiter))));
        }
    }
}
