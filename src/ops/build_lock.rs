//! Machine-wide turns for heavy commands. It needs no repository.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::time::Duration;

use land_runner::clock::Timestamp;
use land_runner::error::IoContext;
use land_runner::gate::{LOCK_TOKENS_VARIABLE, LOCK_WAIT_VARIABLE};
use land_runner::lock::{self, FairLock, LiveTicket, Loan, LockRequest, Ticket};
use land_runner::text::{quote, shorten};
use land_runner::{os, process};
use schemars::JsonSchema;
use serde::Serialize;

use super::Reply;
use crate::error::{BuildLockError, Error, Result};
use crate::program::own_program;

const LONGEST_NAME: usize = 100;

pub struct Locked<'a> {
    pub name: &'a str,
    pub slots: usize,
    pub command: &'a [OsString],
    pub folder: &'a Path,
    pub agent: Option<&'a str>,
    /// A command that cannot start is reported as JSON.
    pub json: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Locks {
    pub locks: Vec<Lock>,
}

#[derive(Serialize, JsonSchema)]
pub struct Lock {
    pub name: String,
    pub holders: Vec<User>,
    /// In the order of their turns.
    pub waiters: Vec<User>,
}

#[derive(Serialize, JsonSchema)]
pub struct User {
    pub pid: u32,
    pub command: String,
    /// When it joined the line.
    pub since: Timestamp,
}

impl Reply for Locks {}

fn locks_dir() -> PathBuf {
    os::cache_dir().join("locks")
}

fn lock_named(name: &str) -> Result<FairLock> {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.:@+".contains(c)) && !name.starts_with('.');
    if name.is_empty() || name.len() > LONGEST_NAME || !is_plain {
        return Err(BuildLockError::BadName { name: name.to_string(), limit: LONGEST_NAME }.into());
    }
    Ok(FairLock::new(locks_dir().join(name)))
}

/// Splits the tickets into those who hold the lock and those who wait.
fn describe(name: &str, tickets: &[LiveTicket]) -> Lock {
    let mut lock = Lock { name: name.into(), holders: Vec::new(), waiters: Vec::new() };
    for (position, LiveTicket { request, command, .. }) in tickets.iter().enumerate() {
        let pid = command.as_ref().unwrap_or(&request.process).pid;
        let user = User { pid, command: request.label.clone(), since: Timestamp(request.since_millis) };
        if command.is_some() || position < request.seats { lock.holders.push(user) } else { lock.waiters.push(user) }
    }
    lock
}

/// The named lock, or every lock that is in use.
pub fn status(name: Option<&str>) -> Result<Locks> {
    let mut names: Vec<String> = match name {
        Some(name) => vec![name.into()],
        None => std::fs::read_dir(locks_dir())
            .into_iter()
            .flatten()
            .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
            .collect(),
    };
    name.map(lock_named).transpose()?;
    names.sort();
    let locks = names.iter().filter_map(|name| Some(describe(name, &lock_named(name).ok()?.tickets())));
    Ok(Locks { locks: locks.filter(|lock| !lock.holders.is_empty() || !lock.waiters.is_empty()).collect() })
}

fn inherited_tickets() -> Vec<PathBuf> {
    std::env::var_os(LOCK_TOKENS_VARIABLE).iter().flat_map(std::env::split_paths).collect()
}

/// For a command that waits for gates. Under a build lock it would deadlock with a gate that asks for
/// the same lock, so gates may borrow that lock for as long as the result is kept.
pub fn lend_to_gates() -> Vec<Loan> {
    inherited_tickets().iter().filter_map(|ticket| Loan::of(ticket)).collect()
}

/// Waits for a turn and runs the command. `on_wait` is given those ahead whenever their number changes.
pub fn run(request: &Locked<'_>, on_wait: &dyn Fn(&Lock)) -> Result<ExitStatus> {
    let mut tokens = inherited_tickets();
    let Some(ticket) = take_turn(request, &tokens, on_wait)? else {
        return Err(become_command(request.command, request.folder));
    };
    tokens.push(ticket.path().to_owned());
    let mut command = Command::new(own_program()?);
    command
        .arg("build-lock")
        .args(request.json.then_some("--json"))
        .arg("--inherit")
        .arg(ticket.path())
        .arg("--")
        .args(request.command)
        .current_dir(request.folder);
    command.env(LOCK_TOKENS_VARIABLE, std::env::join_paths(tokens).unwrap_or_default());
    let mut child = process::spawn(&mut command).doing("start a command in", request.folder)?;
    Ok(os::wait_relaying_signals(&mut child).doing("wait for", "the command")?)
}

/// `None` if the caller runs under this lock already.
///
/// Gates that borrow the lock take turns under a lock of their own, and the next holder waits for those.
fn take_turn(request: &Locked<'_>, tokens: &[PathBuf], on_wait: &dyn Fn(&Lock)) -> Result<Option<Ticket>> {
    let lock = lock_named(request.name)?;
    let borrowers = FairLock::new(locks_dir().join(request.name).join("borrowers"));
    let gate_clock = std::env::var_os(LOCK_WAIT_VARIABLE).and_then(|path| File::open(path).ok());
    let may_borrow = |ticket: &LiveTicket| gate_clock.is_some() && ticket.is_on_loan();
    // A tool in between may have cleared the environment, so ancestry counts as well as the token.
    let is_ours = |ticket: &LiveTicket| {
        ticket.command.as_ref().is_some_and(|command| tokens.contains(&ticket.path) || command.is_our_ancestor())
    };
    let words: Vec<String> = request.command.iter().map(|word| quote(&word.to_string_lossy())).collect();
    let by = request.agent.map_or_else(|| format!("in {}", request.folder.display()), |agent| format!("by {agent}"));
    let lock_request = LockRequest::new(format!("{}, {by}", shorten(&words.join(" "), 120)), request.slots);
    let last_count = Cell::new(0);
    let wait_behind = |ahead: &[LiveTicket]| {
        let _ = gate_clock.as_ref().map(File::try_lock_shared);
        if last_count.replace(ahead.len()) != ahead.len() {
            on_wait(&describe(request.name, ahead));
        }
    };
    loop {
        let tickets = lock.tickets();
        if tickets.iter().any(|ticket| is_ours(ticket) && !may_borrow(ticket))
            || borrowers.tickets().iter().any(is_ours)
        {
            return Ok(None);
        }
        let is_borrowing = tickets.iter().any(may_borrow);
        let ticket = if is_borrowing { &borrowers } else { &lock }.join(&lock_request)?;
        let is_seated = ticket.wait(|ahead| {
            wait_behind(ahead);
            is_borrowing || !ahead.iter().any(may_borrow)
        });
        if ticket.is_revoked() {
            return Err(BuildLockError::FilesDeleted.into());
        } else if is_seated && !is_borrowing {
            process::wait_until(Duration::MAX, || {
                let busy = borrowers.tickets();
                let is_full = busy.len() >= request.slots;
                if is_full {
                    wait_behind(&busy);
                }
                !is_full
            });
            return Ok(Some(ticket));
        } else if is_seated && lock.tickets().iter().any(may_borrow) {
            return Ok(Some(ticket));
        }
    }
}

/// The second half of `run`: signs the ticket with this process's id, which the command then takes over.
/// So the lock outlives a killed wrapper, and no descriptor is there for a daemon to keep.
pub fn inherit(ticket: &Path, command: &[OsString], folder: &Path) -> Error {
    if !lock::inherit(ticket) {
        return BuildLockError::Lost.into();
    }
    become_command(command, folder)
}

/// Returns only if the command cannot start.
fn become_command(command: &[OsString], folder: &Path) -> Error {
    let program = command.first().cloned().unwrap_or_default();
    let cause = os::exec(Command::new(&program).args(command.iter().skip(1)).current_dir(folder));
    let program = program.into();
    match cause.kind() {
        std::io::ErrorKind::NotFound => BuildLockError::CommandNotFound { program, cause: Arc::new(cause) }.into(),
        _ => BuildLockError::CommandNotExecutable { program, cause: Arc::new(cause) }.into(),
    }
}
