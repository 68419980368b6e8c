//! Frees the disk of slots that nobody has used for long, such as those of a deleted repository.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::slot::note;
use super::tree::{Checkout, remove_folder};
use crate::clock::Timestamp;
use crate::error::{IoContext, Result};
use crate::folder::entries_of;
use crate::git::SCRATCH_PREFIX;
use crate::platform;
use crate::project::open_lock_file;

pub(super) const UNUSED_FOR: Duration = Duration::from_secs(14 * 24 * 3600);

/// Empties the stale slots of every repository in the cache. A failure harms nothing.
pub(crate) fn expire_slots() {
    let repos = entries_of(&platform::cache_dir().join("repos"));
    for folder in repos.iter().flat_map(|repo| entries_of(&repo.join("slots"))).filter(|folder| is_stale(folder)) {
        if let Err(error) = empty(&folder) {
            tracing::warn!(%error, "cannot empty an unused slot");
        }
    }
}

fn is_stale(slot: &Path) -> bool {
    Timestamp::modified(&slot.join(note::OWNER)).is_some_and(|signed| signed.elapsed() > UNUSED_FOR)
}

/// The folder and its lock file stay, since another process may have that open.
fn empty(slot: &Path) -> Result<()> {
    let lock = open_lock_file(&slot.join(note::LOCK))?;
    if lock.try_lock().is_err() || !is_stale(slot) {
        return Ok(());
    }
    // If this is cut short, the next user must not trust what is left.
    fs::write(slot.join(note::PREPARING), "").doing("write in", slot)?;
    let name = slot.file_name().unwrap_or_default().to_string_lossy();
    let work_tree = slot.join(format!("{SCRATCH_PREFIX}{name}"));
    if let Some(checkout) = Checkout::at(work_tree.clone()).filter(Checkout::is_registered) {
        remove_folder(&checkout.git_dir)?;
    }
    remove_folder(&work_tree)?;
    fs::remove_file(slot.join(note::OWNER)).doing("write in", slot)
}
