//! A first-in, first-out lock with any number of seats, made of files that the kernel locks.
//!
//! Each process that asks keeps a locked ticket file, and has a seat once fewer live tickets are before
//! its own than there are seats. There is no shared mutex, so a stopped process can block no more than
//! its own ticket does, and a dead one blocks nothing.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::clock::{Timestamp, WallClock};
use crate::error::{IoContext, Result};
use crate::model::TargetId;
use crate::os::{self, ProcessId, is_locked};
use crate::process::wait_until;
use crate::text::unique_name;

/// How often a waiter looks up when the kernel has nothing to tell it.
const IDLE_TICK: Duration = Duration::from_millis(250);
/// No kernel lock announces the end of a command whose wrapper was killed.
const ORPHAN_TICK: Duration = Duration::from_millis(15);

/// Who asks for a lock, and how many may hold it at once.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LockRequest {
    pub process: ProcessId,
    pub label: String,
    pub seats: usize,
    pub since_millis: i64,
    /// Tickets of a runner carry its epoch, so that its successor can revoke them.
    pub epoch: Option<i64>,
    /// Each target counts its own epochs.
    #[serde(default)]
    pub target: TargetId,
}

impl LockRequest {
    /// A request of this process, made now.
    pub fn new(label: impl Into<String>, seats: usize) -> Self {
        let since_millis = Timestamp::now().0;
        Self {
            process: ProcessId::current(),
            label: label.into(),
            seats,
            since_millis,
            epoch: None,
            target: TargetId::DEFAULT,
        }
    }
}

/// A live ticket, as others see it.
#[derive(Debug, Clone)]
pub struct LiveTicket {
    pub path: PathBuf,
    pub request: LockRequest,
    /// The command that runs under the lock. It keeps the ticket alive even if the process that asked dies.
    pub command: Option<ProcessId>,
    locked: bool,
}

impl LiveTicket {
    /// Reads a ticket's file. `None` if the ticket is gone or dead. A dead one is cleared away.
    pub fn at(path: &Path) -> Option<Self> {
        // The lock is probed first: a command writes its id while the lock is held, so none is missed.
        let locked = is_locked(path);
        let text = fs::read_to_string(path).ok()?;
        let mut lines = text.lines();
        let request = serde_json::from_str(lines.next().unwrap_or_default()).ok();
        let command: Option<ProcessId> = lines.next().and_then(|line| serde_json::from_str(line).ok());
        if !locked && !command.as_ref().is_some_and(ProcessId::is_alive) {
            let _ = fs::remove_file(path);
            return None;
        }
        Some(Self { path: path.to_owned(), request: request?, command, locked })
    }

    /// Whether its owner has lent its seat; see [`Loan`].
    pub fn is_on_loan(&self) -> bool {
        is_locked(&loan_file(&self.path))
    }
}

fn loan_file(ticket: &Path) -> PathBuf {
    ticket.with_file_name(format!("lent.{}", ticket.file_name().unwrap_or_default().display()))
}

/// Says, while it lives, that the holder of a ticket only waits for somebody who may need its seat.
pub struct Loan {
    path: PathBuf,
    _file: File,
}

impl Loan {
    /// Lends the seat of this ticket. `None` if the ticket is gone, or is lent already.
    pub fn of(ticket: &Path) -> Option<Self> {
        if !ticket.exists() {
            return None;
        }
        let path = loan_file(ticket);
        let file = open_lock_file(&path).ok()?;
        if !wait_until(IDLE_TICK, || file.try_lock().is_ok()) {
            return None;
        }
        Some(Self { path, _file: file })
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// A lock that is granted in the order in which it was asked for.
#[derive(Debug, Clone)]
pub struct FairLock {
    folder: PathBuf,
}

impl FairLock {
    /// The lock whose tickets are in `folder`.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    fn ticket_names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<String> = names.filter(|name| number_of(name).is_some()).collect();
        names.sort();
        names
    }

    /// The live tickets in their order, so those that hold the lock come first.
    pub fn tickets(&self) -> Vec<LiveTicket> {
        self.ticket_names().iter().filter_map(|name| LiveTicket::at(&self.folder.join(name))).collect()
    }

    /// Takes a ticket behind all others. [`Ticket::wait`] waits for its turn.
    pub fn join(&self, request: &LockRequest) -> Result<Ticket> {
        fs::create_dir_all(&self.folder).doing("create", &self.folder)?;
        let unique = unique_name();
        let mut path = self.folder.join(format!("new-{unique}"));
        let mut file = File::create_new(&path).doing("create", &path)?;
        file.lock().and_then(|()| writeln!(file, "{}", serde_json::json!(request))).doing("write", &path)?;
        loop {
            let number = self.ticket_names().last().and_then(|name| number_of(name)).map_or(0, |last| last + 1);
            let name = format!("{number:020}-{unique}");
            let numbered = self.folder.join(&name);
            fs::rename(&path, &numbered).doing("write", &numbered)?;
            path = numbered;
            // A ticket behind ours may have looked before ours existed, so ours has to be the last.
            if self.ticket_names().last().is_none_or(|last| *last == name) {
                return Ok(Ticket { lock: self.clone(), path, seats: request.seats, _file: file });
            }
        }
    }

    /// Throws out the tickets of the target's runners before `epoch`.
    pub(crate) fn revoke_before(&self, target: TargetId, epoch: i64) {
        let is_earlier =
            |theirs: &LockRequest| theirs.target == target && theirs.epoch.is_some_and(|theirs| theirs < epoch);
        for ticket in self.tickets().iter().filter(|ticket| is_earlier(&ticket.request)) {
            let _ = fs::remove_file(&ticket.path);
        }
    }
}

fn number_of(name: &str) -> Option<u64> {
    name.split_once('-')?.0.parse().ok()
}

/// This process's own ticket for a lock. Dropping it gives up the lock, or the wait for it.
#[derive(Debug)]
pub struct Ticket {
    lock: FairLock,
    path: PathBuf,
    seats: usize,
    _file: File,
}

impl Ticket {
    /// The ticket's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether someone has deleted the ticket.
    pub fn is_revoked(&self) -> bool {
        !self.path.exists()
    }

    /// The lowest number that no other live ticket of this lock has taken.
    pub fn take_seat_number(&self) -> Result<usize> {
        let mut number = 0;
        loop {
            // A link is made or not in one step, and is stale once its ticket is gone.
            let seat = self.lock.folder.join(format!("seat.{number}"));
            match os::symlink(&self.path, &seat) {
                Ok(()) => return Ok(number),
                Err(cause) if cause.kind() != std::io::ErrorKind::AlreadyExists => {
                    return Err(cause).doing("create", &seat);
                }
                Err(_) => {}
            }
            let sweeping = open_lock_file(&self.lock.folder.join("seats.lock"))?;
            // If a stopped process has this lock, sharing a number is better than waiting for ever.
            wait_until(IDLE_TICK * 4, || sweeping.try_lock().is_ok());
            match seat.read_link() {
                Ok(holder) if LiveTicket::at(&holder).is_some() => number += 1,
                Ok(_) => fs::remove_file(&seat).doing("remove", &seat)?,
                Err(_) => {}
            }
        }
    }

    /// Waits for a seat. `keep_waiting` sees who is ahead, and may give up; the result is then `false`.
    pub fn wait(&self, mut keep_waiting: impl FnMut(&[LiveTicket]) -> bool) -> bool {
        let (freed, wake) = mpsc::channel();
        let mut watched = HashSet::new();
        loop {
            let mut ahead = self.lock.tickets();
            ahead.retain(|ticket| ticket.path < self.path);
            if self.is_revoked() {
                return false;
            }
            let Some(nearest) = ahead.len().checked_sub(self.seats).map(|first| &ahead[first..]) else {
                return true;
            };
            if !keep_waiting(&ahead) {
                return false;
            }
            // Our turn cannot come before one of the nearest has left.
            for ticket in nearest.iter().filter(|ticket| ticket.locked && watched.insert(ticket.path.clone())) {
                let path = ticket.path.clone();
                let freed = freed.clone();
                std::thread::spawn(move || {
                    let _ = File::open(path).and_then(|file| file.lock_shared());
                    let _ = freed.send(());
                });
            }
            let orphans: Vec<&ProcessId> =
                nearest.iter().filter(|ticket| !ticket.locked).filter_map(|ticket| ticket.command.as_ref()).collect();
            let tick = if orphans.is_empty() { IDLE_TICK } else { ORPHAN_TICK };
            for _ in 0..IDLE_TICK.as_millis() / tick.as_millis() {
                if wake.recv_timeout(tick).is_ok() || !orphans.iter().all(|orphan| orphan.is_alive()) {
                    break;
                }
            }
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Records this process as the command that runs under a ticket. `false` if the process that asked has died.
pub fn inherit(ticket: &Path) -> bool {
    let signature = format!("{}\n", serde_json::json!(ProcessId::current()));
    File::options().append(true).open(ticket).and_then(|mut file| file.write_all(signature.as_bytes())).is_ok()
        && is_locked(ticket)
}

/// Opens a file that exists only to be locked, creating it and its folder.
pub fn open_lock_file(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).doing("create", folder)?;
    }
    File::options().read(true).write(true).create(true).truncate(false).open(path).doing("open", path)
}
