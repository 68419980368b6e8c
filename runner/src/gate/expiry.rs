//! Frees the disk of slots that nobody has used for long, such as those of a deleted repository, or of all
//! idle ones when it is nearly full.

use std::fs::{self, File};
use std::path::Path;

use super::git_folder;
use super::slot::{name_of, note, slots_dir, work_tree_in};
use super::tree::remove_folder;
use crate::clock::{RETENTION, Timestamp, WallClock};
use crate::error::{IoContext, Result};
use crate::folder::entries_of;
use crate::git::{Checkout, Repo, SCRATCH_PREFIX};
use crate::lock::open_lock_file;
use crate::os;

/// Empties the stale slots of every repository in the cache. A failure harms nothing.
pub(crate) fn expire_slots() {
    let repos = entries_of(&os::cache_dir().join("repos"));
    for folder in repos.iter().flat_map(|repo| entries_of(&repo.join("slots"))).filter(|folder| is_stale(folder)) {
        if let Err(error) = empty(&folder, is_stale) {
            tracing::warn!(%error, "cannot empty an unused slot");
        }
    }
}

/// Empties the repository's slots in which nothing runs now. A failure harms nothing.
pub(super) fn empty_idle_slots(repo: &Repo) {
    for folder in entries_of(&slots_dir(repo)) {
        if let Err(error) = empty(&folder, |slot| slot.join(note::OWNER).exists()) {
            tracing::warn!(%error, "cannot empty an idle slot");
        }
    }
}

fn is_stale(slot: &Path) -> bool {
    Timestamp::modified(&slot.join(note::OWNER)).is_some_and(|signed| signed.elapsed() > RETENTION)
}

/// The folder and its lock file stay, since another process may have that open.
fn empty(slot: &Path, should_go: fn(&Path) -> bool) -> Result<()> {
    let lock = open_lock_file(&slot.join(note::LOCK))?;
    if lock.try_lock().is_err() || !should_go(slot) {
        return Ok(());
    }
    // If this is cut short, the next user must not trust what is left.
    fs::write(slot.join(note::PREPARING), "").doing("write in", slot)?;
    let work_tree = work_tree_in(slot);
    let lender = git_folder::lender(&work_tree.join(".git"));
    if let Some(linked) = Checkout::at(work_tree.clone()).filter(is_linked) {
        remove_folder(&linked.git_dir)?;
    }
    remove_folder(&work_tree)?;
    fs::remove_file(slot.join(note::OWNER)).doing("write in", slot)?;
    match lender.filter(|common_dir| common_dir.is_dir()) {
        Some(common_dir) => git_folder::unpin(&Repo::at_common_dir(&common_dir)?, &name_of(slot)),
        None => Ok(()),
    }
}

/// Whether its git folder points back at it, as a linked worktree's does.
fn is_linked(checkout: &Checkout) -> bool {
    let pointer = fs::read_to_string(checkout.git_dir.join("gitdir")).unwrap_or_default();
    let named = checkout.git_dir.join(pointer.trim_end_matches('\n')).canonicalize();
    named.is_ok_and(|named| checkout.work_tree.join(".git").canonicalize().is_ok_and(|own| named == own))
}

/// Removes the slots of version 0.1, which were linked worktrees of the user's repository. A failure harms nothing.
pub(super) fn remove_linked_slots(repo: &Repo) {
    let registered = entries_of(&repo.common_dir().join("worktrees"));
    if !registered.iter().any(|git_dir| name_of(git_dir).starts_with(SCRATCH_PREFIX)) {
        return;
    }
    for (git_dir, root) in repo.linked_git_dirs() {
        if let Some(slot) = root.parent().filter(|slot| work_tree_in(slot) == root)
            && let Err(error) = remove_linked_slot(slot, &git_dir)
        {
            tracing::warn!(%error, "cannot remove an old slot");
        }
    }
}

fn remove_linked_slot(slot: &Path, git_dir: &Path) -> Result<()> {
    let work_tree = work_tree_in(slot);
    let Some(checkout) = Checkout::at(work_tree.clone()).filter(|checkout| checkout.git_dir == git_dir) else {
        // Its files are gone, or are a new slot's by now.
        return remove_folder(git_dir);
    };
    let lock = File::open(slot.join(note::LOCK)).doing("open the lock of", slot)?;
    if lock.try_lock().is_err() {
        return Ok(());
    }
    fs::write(slot.join(note::PREPARING), "").doing("write in", slot)?;
    remove_folder(&work_tree)?;
    remove_folder(&checkout.git_dir)
}
