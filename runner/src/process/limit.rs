//! Children that are quick as a rule, but start the user's programs, which can hang.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use super::capture::Output;
use super::group::{GRACE, Group, TICK};
use crate::error::{Error, IoContext, Result};

/// The time for one git command, where the policy sets none.
const DEFAULT_TIME: Duration = Duration::from_secs(10 * 60);
/// A command is left alone for this long, since a checkout that is cut short costs its slot the caches.
const UNDISTURBED: Duration = Duration::from_secs(2);

/// When to give up on a command.
#[derive(Clone, Copy)]
pub struct Limit<'a> {
    pub time: Duration,
    should_stop: &'a dyn Fn() -> bool,
}

impl Default for Limit<'_> {
    fn default() -> Self {
        Self { time: DEFAULT_TIME, should_stop: &|| false }
    }
}

impl<'a> Limit<'a> {
    /// For a git command that may run a merge driver or a filter. `timeout` is usually `gate.timeout`.
    pub fn for_git(timeout: Option<Duration>, should_stop: &'a dyn Fn() -> bool) -> Self {
        Self { time: timeout.unwrap_or(DEFAULT_TIME).max(UNDISTURBED), should_stop }
    }

    /// Runs a command in a group of its own, and ends the group. It gives `None` if the time ran out.
    pub(crate) fn capture(self, command: &mut Command, input: Option<Vec<u8>>) -> Result<Option<Output>> {
        let group = Group::start(None)?;
        let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = group.spawn(command).doing("start", command.get_program())?;
        // Nobody joins these threads: a process that has left the group could keep the pipes open for ever.
        if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
            std::thread::spawn(move || drop(stdin.write_all(&input)));
        }
        let (sender, ended) = channel();
        std::thread::spawn(move || drop(sender.send(child.wait_with_output())));

        let mut counted = Duration::ZERO;
        let mut last_tick = Instant::now();
        let cut_short = loop {
            if let Ok(output) = ended.recv_timeout(TICK) {
                return Ok(Some(output.doing("wait for", command.get_program())?.into()));
            }
            // A long gap means that we were stopped or asleep, which is not the command's doing.
            counted += last_tick.elapsed().min(Duration::from_secs(1));
            last_tick = Instant::now();
            if counted >= UNDISTURBED && (self.should_stop)() {
                break Err(Error::Interrupted);
            }
            if counted >= self.time {
                break Ok(None);
            }
        };
        group.terminate();
        let _ = ended.recv_timeout(GRACE);
        cut_short
    }
}
