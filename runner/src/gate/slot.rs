//! Scratch worktrees, kept between runs so that builds stay warm.
//!
//! A slot's folder holds the worktree and, beside it where no gate looks, our notes on it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::tree::{Checkout, remove_folder, whole_tree};
use crate::error::{Error, IoContext, Result};
use crate::folder::entries_of;
use crate::git::{Git, Repo, SCRATCH_PREFIX};
use crate::lock::{Place, Ticket};
use crate::model::CommitId;
use crate::process::{Group, end_abandoned_group, wait_until};
use crate::project::open_lock_file;

/// The slots of one kind of work.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Pool {
    Gate,
    /// Starts from nothing each time, which must not cost the train its warm caches.
    Clean,
    Regenerate,
}

pub(crate) struct Slot<'a> {
    repo: &'a Repo,
    /// `LAND_SLOT`.
    pub number: usize,
    folder: PathBuf,
    pub work_tree: PathBuf,
    lock: File,
}

/// Notes in a slot's folder.
pub(super) mod note {
    /// Locked while it is in use.
    pub const LOCK: &str = "lock";
    /// The ticket under which it is in use, or last was.
    pub const OWNER: &str = "owner";
    /// The process group that runs in it.
    pub const GROUP: &str = "group";
    /// Our git is at work in it. If this is found, that git died, and its locks are ours to clear.
    pub const PREPARING: &str = "preparing";
    /// What the last set-up saw.
    pub const SETUP: &str = "setup";
    /// Its last run was green.
    pub const TRUSTED: &str = "trusted";
    /// The files that `worktree.copy` brought.
    pub const COPIES: &str = "copies";
    /// On a worker, the folder in which those files arrive.
    pub const INBOX: &str = "inbox";
    pub const LOCK_WAIT: &str = "lock-wait";
}

fn slots_dir(repo: &Repo) -> PathBuf {
    repo.scratch_dir().join("slots")
}

fn has_live_owner(folder: &Path) -> bool {
    fs::read_to_string(folder.join(note::OWNER)).is_ok_and(|ticket| Place::at(ticket.as_ref()).is_some())
}

/// Ends the gates whose owners are dead or revoked.
pub(super) fn end_abandoned_gates(repo: &Repo) {
    for folder in entries_of(&slots_dir(repo)) {
        // Read first: a new owner signs before it starts a group of its own.
        let group = fs::read(folder.join(note::GROUP));
        if group.is_ok() && !has_live_owner(&folder) && fs::read(folder.join(note::GROUP)).ok() == group.ok() {
            end_abandoned_group(&folder.join(note::GROUP));
        }
    }
}

impl<'a> Slot<'a> {
    /// Takes the lowest number that no other live ticket has.
    pub(crate) fn acquire(repo: &'a Repo, pool: Pool, ticket: &Ticket) -> Result<Self> {
        end_abandoned_gates(repo);
        let number = ticket.take_seat_number()?;
        let pool = format!("{pool:?}").to_lowercase();
        // A stopped runner keeps its folder locked, and may write there when it wakes: take the next.
        let mut spare = 0;
        loop {
            let name = format!("{pool}-{number}-{spare}");
            let folder = slots_dir(repo).join(&name);
            let lock = open_lock_file(&folder.join(note::LOCK))?;
            if wait_until(Duration::from_millis(250), || !matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)))
            {
                end_abandoned_group(&folder.join(note::GROUP));
                let slot =
                    Self { repo, number, work_tree: folder.join(format!("{SCRATCH_PREFIX}{name}")), folder, lock };
                slot.set_note(note::OWNER, &ticket.path().to_string_lossy())?;
                return Ok(slot);
            }
            spare += 1;
        }
    }

    pub(super) fn note_path(&self, note: &str) -> PathBuf {
        self.folder.join(note)
    }

    pub(super) fn note(&self, note: &str) -> Option<String> {
        fs::read_to_string(self.note_path(note)).ok()
    }

    pub(super) fn set_note(&self, note: &str, text: &str) -> Result<()> {
        fs::write(self.note_path(note), text).doing("write", self.note_path(note))
    }

    pub(super) fn clear_note(&self, note: &str) {
        let _ = fs::remove_file(self.note_path(note));
    }

    /// A process group for one command in this slot.
    pub(crate) fn group(&self) -> Result<Group> {
        Group::start(Some(&self.lock))?.recorded_at(&self.note_path(note::GROUP))
    }

    /// Git's folder for this worktree, if the two still point at each other.
    fn git_dir(&self) -> Option<PathBuf> {
        let git_dir = Checkout::at(self.work_tree.clone())?.git_dir;
        let work_tree = self.work_tree.canonicalize().ok()?;
        self.repo.linked_git_dirs().contains(&(git_dir.clone(), work_tree)).then_some(git_dir)
    }

    pub(super) fn checkout(&self) -> Result<Checkout> {
        let damaged =
            || Error::internal("slot_damaged", format!("{} is no longer a worktree", self.work_tree.display()));
        Ok(Checkout { git_dir: self.git_dir().ok_or_else(damaged)?, work_tree: self.work_tree.clone() })
    }

    pub(crate) fn git(&self) -> Result<Git> {
        Ok(self.checkout()?.git())
    }

    /// Leaves exactly the commit's files and whatever it ignores. A damaged slot is rebuilt.
    pub(crate) fn check_out(&self, commit: &CommitId) -> Result<()> {
        let was_cut_off = self.note(note::PREPARING).is_some();
        self.set_note(note::PREPARING, "")?;
        if was_cut_off || self.reset_to(commit).is_err() {
            self.wipe()?;
            self.create(commit)?;
            self.reset_to(commit)?;
        }
        self.clear_note(note::PREPARING);
        Ok(())
    }

    fn reset_to(&self, commit: &CommitId) -> Result<()> {
        self.checkout()?.reset(self.repo, commit)
    }

    fn create(&self, commit: &CommitId) -> Result<()> {
        let add = || {
            let options = ["worktree", "add", "--quiet", "--force", "--force", "--detach", "--no-checkout"];
            whole_tree(self.repo.git()).args(options).arg(&self.work_tree).arg(commit.as_str()).run().map(drop)
        };
        // Git trips over a worktree that another git is halfway through making.
        add().or_else(|_| {
            std::thread::sleep(Duration::from_millis(fastrand::u64(50..250)));
            self.wipe()?;
            add()
        })
    }

    /// Removes the worktree, its registration and what we knew of it.
    pub(crate) fn wipe(&self) -> Result<()> {
        self.clear_note(note::SETUP);
        let name = self.work_tree.file_name().unwrap_or_default();
        let real = self.folder.canonicalize().doing("find", &self.folder)?.join(name);
        for (git_dir, root) in self.repo.linked_git_dirs() {
            let is_half_made = git_dir.file_name() == Some(name) && !root.join(".git").exists();
            if root == real || is_half_made {
                remove_folder(&git_dir)?;
            }
        }
        remove_folder(&self.work_tree)
    }
}
