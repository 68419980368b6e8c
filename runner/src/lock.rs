//! A first-in, first-out lock with any number of seats, made of files that the kernel locks.
//!
//! Each party keeps a locked ticket file, and holds a seat once fewer live tickets stand before it
//! than there are seats. There is no shared mutex, so a stopped process can block no more than its
//! own place in line, and a dead one blocks nothing.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::clock::{Timestamp, WallClock};
use crate::error::{IoContext, Result};
use crate::platform::{ProcessId, is_locked};
use crate::process::wait_until;
use crate::project::open_lock_file;
use crate::text::unique_name;

/// How often a waiter looks up when the kernel has nothing to tell it.
const IDLE_TICK: Duration = Duration::from_millis(250);
/// No kernel lock announces the end of a command whose wrapper was killed.
const ORPHAN_TICK: Duration = Duration::from_millis(15);

/// Who stands in line.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Party {
    pub process: ProcessId,
    pub label: String,
    pub seats: usize,
    pub since_millis: i64,
    /// Tickets of a runner carry its epoch, so that its successor can revoke them.
    pub epoch: Option<i64>,
}

impl Party {
    pub fn new(label: impl Into<String>, seats: usize) -> Self {
        let since_millis = Timestamp::now().0;
        Self { process: ProcessId::current(), label: label.into(), seats, since_millis, epoch: None }
    }
}

/// A live ticket, as others see it.
#[derive(Debug, Clone)]
pub struct Place {
    pub path: PathBuf,
    pub party: Party,
    /// The command that keeps the place even if its party dies.
    pub heir: Option<ProcessId>,
    locked: bool,
}

impl Place {
    /// `None` if the ticket is gone or dead. A dead one is cleared away.
    pub fn at(path: &Path) -> Option<Self> {
        // The lock is probed first: an heir signs while the lock is held, so none is missed.
        let locked = is_locked(path);
        let text = fs::read_to_string(path).ok()?;
        let mut lines = text.lines();
        let party = serde_json::from_str(lines.next().unwrap_or_default()).ok();
        let heir: Option<ProcessId> = lines.next().and_then(|line| serde_json::from_str(line).ok());
        if !locked && !heir.as_ref().is_some_and(ProcessId::is_alive) {
            let _ = fs::remove_file(path);
            return None;
        }
        Some(Self { path: path.to_owned(), party: party?, heir, locked })
    }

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
    pub fn of(ticket: &Path) -> Option<Self> {
        let path = ticket.exists().then(|| loan_file(ticket))?;
        let file = open_lock_file(&path).ok()?;
        wait_until(IDLE_TICK, || file.try_lock().is_ok()).then_some(Self { path, _file: file })
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

#[derive(Debug, Clone)]
pub struct Line {
    folder: PathBuf,
}

impl Line {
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

    /// Everyone in line, holders first.
    pub fn places(&self) -> Vec<Place> {
        self.ticket_names().iter().filter_map(|name| Place::at(&self.folder.join(name))).collect()
    }

    pub fn join(&self, party: &Party) -> Result<Ticket> {
        fs::create_dir_all(&self.folder).doing("create", &self.folder)?;
        let unique = unique_name();
        let mut path = self.folder.join(format!("new-{unique}"));
        let mut file = File::create_new(&path).doing("create", &path)?;
        file.lock().and_then(|()| writeln!(file, "{}", serde_json::json!(party))).doing("write", &path)?;
        loop {
            let number = self.ticket_names().last().and_then(|name| number_of(name)).map_or(0, |last| last + 1);
            let name = format!("{number:020}-{unique}");
            let numbered = self.folder.join(&name);
            fs::rename(&path, &numbered).doing("write", &numbered)?;
            path = numbered;
            // A ticket behind ours may have looked before ours existed, so only the last place is safe.
            if self.ticket_names().last().is_none_or(|last| *last == name) {
                return Ok(Ticket { line: self.clone(), path, seats: party.seats, _file: file });
            }
        }
    }

    /// Throws out the tickets of runners before `epoch`.
    pub(crate) fn revoke_before(&self, epoch: i64) {
        for place in self.places().iter().filter(|place| place.party.epoch.is_some_and(|theirs| theirs < epoch)) {
            let _ = fs::remove_file(&place.path);
        }
    }
}

fn number_of(name: &str) -> Option<u64> {
    name.split_once('-')?.0.parse().ok()
}

/// A place in line, given up when dropped.
#[derive(Debug)]
pub struct Ticket {
    line: Line,
    path: PathBuf,
    seats: usize,
    _file: File,
}

impl Ticket {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_revoked(&self) -> bool {
        !self.path.exists()
    }

    /// The lowest number that no other live ticket of this line has taken.
    pub fn take_seat_number(&self) -> Result<usize> {
        let mut number = 0;
        loop {
            // A link is made or not in one step, and is stale once its ticket is gone.
            let seat = self.line.folder.join(format!("seat.{number}"));
            match std::os::unix::fs::symlink(&self.path, &seat) {
                Ok(()) => return Ok(number),
                Err(cause) if cause.kind() != std::io::ErrorKind::AlreadyExists => {
                    return Err(cause).doing("create", &seat);
                }
                Err(_) => {}
            }
            let sweeping = open_lock_file(&self.line.folder.join("seats.lock"))?;
            // If a stopped process has this lock, sharing a number is better than waiting for ever.
            wait_until(IDLE_TICK * 4, || sweeping.try_lock().is_ok());
            match seat.read_link() {
                Ok(holder) if Place::at(&holder).is_some() => number += 1,
                Ok(_) => fs::remove_file(&seat).doing("remove", &seat)?,
                Err(_) => {}
            }
        }
    }

    /// Waits for a seat. `keep_waiting` sees who is ahead, and may give up; the result is then `false`.
    pub fn wait(&self, mut keep_waiting: impl FnMut(&[Place]) -> bool) -> bool {
        let (freed, wake) = mpsc::channel();
        let mut watched = HashSet::new();
        loop {
            let mut ahead = self.line.places();
            ahead.retain(|place| place.path < self.path);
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
            for place in nearest.iter().filter(|place| place.locked && watched.insert(place.path.clone())) {
                let (path, freed) = (place.path.clone(), freed.clone());
                std::thread::spawn(move || {
                    let _ = File::open(path).and_then(|file| file.lock_shared());
                    let _ = freed.send(());
                });
            }
            let orphans: Vec<&ProcessId> =
                nearest.iter().filter(|place| !place.locked).filter_map(|place| place.heir.as_ref()).collect();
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

/// Makes the calling process the heir of a ticket. `false` if its party died first.
pub fn inherit(ticket: &Path) -> bool {
    let signature = format!("{}\n", serde_json::json!(ProcessId::current()));
    File::options().append(true).open(ticket).and_then(|mut file| file.write_all(signature.as_bytes())).is_ok()
        && is_locked(ticket)
}
