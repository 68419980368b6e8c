//! The child that `gate.launcher` names.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use super::link::Noise;
use crate::config::{CommandLine, Policy};
use crate::error::{Error, LauncherError, Result};
use crate::gate::environment::isolated_command;
use crate::git::Repo;
use crate::os::{ChildState, poll_child};
use crate::process::{Group, describe, wait_until};

/// Between TERM and KILL: a scheduler's client needs a moment to withdraw its job.
const GRACE: Duration = Duration::from_secs(3);
const LAST_WORDS: Duration = Duration::from_millis(200);
/// Unlike other launchers, `srun` carries its whole environment along unless it is told otherwise.
const SLURM_EXPORT: (&str, &str) = ("SLURM_EXPORT_ENV", "PATH,HOME,USER,LOGNAME,LANG");

pub(super) struct Launcher {
    group: Group,
    child: Child,
    state: ChildState,
    listener: JoinHandle<()>,
}

impl Launcher {
    pub(super) fn start(
        (repo, policy): (&Repo, &Policy),
        group: Group,
        noise: &Noise,
    ) -> Result<(Self, ChildStdout, ChildStdin)> {
        let words = policy.gate.launcher.iter().cloned().chain(["land".into(), "gate-worker".into()]);
        let root = repo.policy_worktree(&policy.target.main)?.filter(|root| root.is_dir());
        let folder = root.as_deref().unwrap_or(repo.common_dir());
        let mut command = isolated_command(repo, &CommandLine::Argv(words.collect()), folder);
        if std::env::var_os(SLURM_EXPORT.0).is_none() {
            command.env(SLURM_EXPORT.0, SLURM_EXPORT.1);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = group.spawn(&mut command).map_err(|cause| {
            Error::from(LauncherError::CannotStart { program: command.get_program().into(), cause: Arc::new(cause) })
        })?;
        let ((stdout, stdin), stderr) = (child.stdout.take().zip(child.stdin.take()).zip(child.stderr.take()))
            .ok_or_else(|| Error::from(LauncherError::NoPipes))?;
        let noise = noise.clone();
        let listener = std::thread::spawn(move || {
            let mut stderr = BufReader::new(stderr);
            let mut line = Vec::new();
            while (&mut stderr).take(4096).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
                noise.add(&std::mem::take(&mut line));
            }
        });
        Ok((Self { group, child, state: ChildState::Running, listener }, stdout, stdin))
    }

    fn look(&mut self) -> ChildState {
        if !matches!(self.state, ChildState::Ended(_))
            && let Some(state) = poll_child(&self.child)
        {
            self.state = state;
        }
        self.state
    }

    pub(super) fn is_running(&mut self) -> bool {
        matches!(self.look(), ChildState::Running)
    }

    /// Completes "the launcher …", if it has failed.
    pub(super) fn failure(&mut self) -> Option<String> {
        match self.look() {
            ChildState::Running => None,
            ChildState::Prompting => Some("asks a question on the terminal, which nobody can answer".into()),
            ChildState::Ended(status) if status.success() => None,
            ChildState::Ended(status) => Some(describe(status)),
        }
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        self.group.terminate();
        if !wait_until(GRACE, || matches!(self.look(), ChildState::Ended(_))) {
            // It is not reaped yet, so its id is still its own.
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
        wait_until(LAST_WORDS, || self.listener.is_finished());
    }
}
