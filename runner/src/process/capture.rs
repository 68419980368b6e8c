//! Short-lived children whose output we read whole.

use std::io::{ErrorKind, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crate::error::{IoContext, Result, SetupError};
use crate::os;

/// How a child ended, and all that it printed.
#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Self { status: output.status, stdout: output.stdout, stderr }
    }
}

impl Output {
    /// Standard output without its last newline.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).trim_end_matches('\n').to_owned()
    }

    /// The records of `-z` output.
    pub fn records(&self) -> Vec<String> {
        let records = self.stdout.split(|&byte| byte == 0).filter(|record| !record.is_empty());
        records.map(|record| String::from_utf8_lossy(record).into_owned()).collect()
    }

    /// What a failed child said, or else how it ended.
    pub fn complaint(&self) -> String {
        match self.stderr.trim() {
            "" => describe(self.status),
            words => crate::text::shorten(words, 4000),
        }
    }
}

/// Every child starts here, so that `LAND_LOG=debug` shows them all.
pub fn spawn(command: &mut Command) -> std::io::Result<Child> {
    tracing::debug!(program = ?command.get_program(), args = ?command.get_args().collect::<Vec<_>>(), "spawn");
    command.spawn()
}

/// Runs a command to its end. `started` sees its PID before it is given any input.
pub fn capture(command: &mut Command, input: Option<&[u8]>, started: impl FnOnce(u32)) -> Result<Output> {
    let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = match spawn(command) {
        Err(cause) if matches!(cause.kind(), ErrorKind::InvalidInput | ErrorKind::ArgumentListTooLong) => {
            return Err(SetupError::BadArgument.into());
        }
        spawned => spawned.doing("start", command.get_program())?,
    };
    started(child.id());
    let output = std::thread::scope(|scope| {
        if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
            // A child that stops reading says why through its exit status.
            scope.spawn(move || drop(stdin.write_all(input)));
        }
        child.wait_with_output()
    })
    .doing("wait for", command.get_program())?;
    Ok(output.into())
}

/// Says how a child ended: `exited with status 1`, `was killed by SIGKILL`.
pub fn describe(status: ExitStatus) -> String {
    match (status.code(), os::fatal_signal(status)) {
        (Some(127), _) => "exited with status 127 (command not found)".into(),
        (Some(126), _) => "exited with status 126 (not executable)".into(),
        (Some(code), _) => format!("exited with status {code}"),
        (None, Some(signal)) => format!("was killed by {signal}"),
        (None, None) => "was killed by a signal".into(),
    }
}

/// Polls until `done`, and says whether that came within `limit`.
pub fn wait_until(limit: Duration, mut done: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !done() {
        if started.elapsed() >= limit {
            return false;
        }
        std::thread::sleep((started.elapsed() / 4).clamp(Duration::from_millis(1), Duration::from_millis(20)));
    }
    true
}
