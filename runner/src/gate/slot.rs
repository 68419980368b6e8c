//! Scratch checkouts, kept between runs so that builds stay warm.
//!
//! A slot's folder holds the worktree and, beside it where no gate looks, our notes on it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::environment::isolated_command;
use super::expiry::remove_linked_slots;
use super::tree::remove_folder;
use super::{git_folder, lfs};
use crate::config::CommandLine;
use crate::error::{Error, GateError, IoContext, Result};
use crate::folder::entries_of;
use crate::git::{Checkout, Repo, SCRATCH_PREFIX};
use crate::lock::open_lock_file;
use crate::lock::{LiveTicket, Ticket};
use crate::model::{CommitId, TargetId, TreeId};
use crate::process::{Group, Limit, end_abandoned_group, wait_until};

/// The slots of one kind of work.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Pool {
    Gate,
    /// Starts from nothing each time, which must not cost the train its warm caches.
    Clean,
    Regenerate,
    Fix,
}

pub(crate) struct Slot<'a> {
    repo: &'a Repo,
    /// `LAND_SLOT`.
    pub number: usize,
    name: String,
    folder: PathBuf,
    pub work_tree: PathBuf,
    lock: File,
    /// The commit that a candidate builds on, if its changes are judged here.
    base: Option<CommitId>,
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
    /// The files that it installed.
    pub const INVENTORY: &str = "inventory";
    /// A folder with the git hooks that it left.
    pub const SETUP_HOOKS: &str = "setup-hooks";
    /// Its last run was green.
    pub const TRUSTED: &str = "trusted";
    /// The files that `worktree.copy` brought.
    pub const COPIES: &str = "copies";
    /// On a worker, the folder in which those files arrive.
    pub const INBOX: &str = "inbox";
    pub const LOCK_WAIT: &str = "lock-wait";
}

pub(super) fn slots_dir(repo: &Repo) -> PathBuf {
    repo.scratch_dir().join("slots")
}

pub(super) fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn work_tree_in(folder: &Path) -> PathBuf {
    folder.join(format!("{SCRATCH_PREFIX}{}", name_of(folder)))
}

pub(super) fn git_dirs_of_slots(repo: &Repo) -> Vec<PathBuf> {
    entries_of(&slots_dir(repo)).iter().map(|folder| work_tree_in(folder).join(".git")).collect()
}

fn has_live_owner(folder: &Path) -> bool {
    fs::read_to_string(folder.join(note::OWNER)).is_ok_and(|ticket| LiveTicket::at(ticket.as_ref()).is_some())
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
        Self::acquire_for(repo, TargetId::DEFAULT, pool, ticket)
    }

    /// Like `acquire`. Each target has its own folder for a number, so that one does not undo another's warm build.
    pub(crate) fn acquire_for(repo: &'a Repo, target: TargetId, pool: Pool, ticket: &Ticket) -> Result<Self> {
        end_abandoned_gates(repo);
        remove_linked_slots(repo);
        let number = ticket.take_seat_number()?;
        let pool = match target {
            TargetId::DEFAULT => format!("{pool:?}").to_lowercase(),
            other => format!("{pool:?}-{other}").to_lowercase(),
        };
        // A stopped runner keeps its folder locked, and may write there when it wakes: take the next.
        let mut spare = 0;
        loop {
            let name = format!("{pool}-{number}-{spare}");
            let folder = slots_dir(repo).join(&name);
            let lock = open_lock_file(&folder.join(note::LOCK))?;
            if wait_until(Duration::from_millis(250), || !matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)))
            {
                end_abandoned_group(&folder.join(note::GROUP));
                let slot = Self { repo, number, name, work_tree: work_tree_in(&folder), folder, lock, base: None };
                slot.set_note(note::OWNER, &ticket.path().to_string_lossy())?;
                return Ok(slot);
            }
            spare += 1;
        }
    }

    /// From now on a submodule that differs from `base` has to be there.
    pub(super) fn judging_changes_since(self, base: &CommitId) -> Self {
        Self { base: Some(base.clone()), ..self }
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

    /// One of the project's commands, to run in this slot as it would in CI.
    pub(crate) fn command(&self, line: &CommandLine) -> Command {
        let mut command = isolated_command(self.repo, line, &self.work_tree);
        // Should it remove `.git`, git must not go on to a repository above the cache, such as the user's home.
        let mut ceilings = self.folder.clone().into_os_string();
        if let Some(inherited) = std::env::var_os("GIT_CEILING_DIRECTORIES") {
            ceilings.push(":");
            ceilings.push(inherited);
        }
        command.env("CI", "true").env("GIT_CEILING_DIRECTORIES", ceilings);
        command
    }

    /// A process group for one command in this slot.
    pub(crate) fn group(&self) -> Result<Group> {
        Group::in_slot(&self.lock, &self.note_path(note::GROUP))
    }

    /// The slot's checkout. The objects that git writes in it are gone after the next checkout; see `write_tree`.
    pub(crate) fn checkout(&self) -> Result<Checkout> {
        let damaged = || Error::from(GateError::SlotLostGit { slot: self.work_tree.to_path_buf() });
        Checkout::at(self.work_tree.clone()).filter(Checkout::is_ours).ok_or_else(damaged)
    }

    /// Writes the slot's index as a tree, and gives the user's repository all that the tree holds.
    pub(crate) fn write_tree(&self) -> Result<TreeId> {
        let checkout = self.checkout()?;
        let tree = checkout.write_tree_into(self.repo)?;
        if checkout.git_dir.join("lfs").is_dir() {
            lfs::hand_over(&checkout, self.repo.common_dir())?;
        }
        Ok(tree)
    }

    /// Leaves exactly the commit's files and whatever it ignores. A damaged slot is rebuilt.
    pub(super) fn check_out(&self, commit: &CommitId, limit: Limit<'_>) -> Result<()> {
        git_folder::pin(self.repo, &self.name, commit)?;
        let was_cut_off = self.note(note::PREPARING).is_some();
        self.set_note(note::PREPARING, "")?;
        let is_reused = !was_cut_off
            && match self.reuse(commit, limit) {
                Err(error) if error.is_cut_short() => return Err(error),
                reused => reused.is_ok(),
            };
        if !is_reused {
            self.wipe()?;
            git_folder::create(&self.work_tree.join(".git"), commit)?;
            self.own_checkout()?.reset(self.repo, commit, self.base.as_ref(), limit)?;
        }
        self.clear_note(note::PREPARING);
        Ok(())
    }

    fn reuse(&self, commit: &CommitId, limit: Limit<'_>) -> Result<()> {
        let checkout = self.own_checkout()?;
        if self.checkout()?.git_dir != checkout.git_dir {
            return Err(GateError::SlotLeadsElsewhere.into());
        }
        checkout.restore_git_folder()?;
        checkout.reset(self.repo, commit, self.base.as_ref(), limit)
    }

    /// The checkout as it should be, with no link on the way to its git folder.
    fn own_checkout(&self) -> Result<Checkout> {
        let folder = self.folder.canonicalize().doing("find", &self.folder)?;
        Ok(Checkout { git_dir: work_tree_in(&folder).join(".git"), work_tree: self.work_tree.clone() })
    }

    /// Removes the worktree and what we knew of it.
    pub(super) fn wipe(&self) -> Result<()> {
        self.clear_note(note::SETUP);
        remove_folder(&self.work_tree)
    }
}
