//! Clears away what nobody needs any more.

use std::path::Path;
use std::time::Duration;

use crate::clock::{RETENTION, Timestamp, WallClock};
use crate::error::Result;
use crate::folder::entries_of;
use crate::git::{PINS, RefEdit};
use crate::lease::Lease;
use crate::model::{CommitId, Entry, State};
use crate::project::Project;

const HOUR: Duration = Duration::from_secs(3600);

/// A failure here harms nothing, and the next sweep tries again.
pub(super) fn sweep_if_due(project: &Project, lease: &Lease) {
    if project.store.swept_at().is_ok_and(|last| last.elapsed() >= HOUR)
        && let Err(error) = sweep(project, lease)
    {
        tracing::warn!(%error, "housekeeping failed");
    }
}

fn sweep(project: &Project, lease: &Lease) -> Result<()> {
    let (now, repo) = (Timestamp::now(), &project.repo);
    lease.write(&project.store, |tx| tx.forget_greens_before(now.minus(RETENTION)).and_then(|()| tx.mark_swept()))?;
    remove_older(&repo.logs_dir(), now.minus(RETENTION));
    remove_older(&repo.scratch_dir().join("merges"), now.minus(HOUR));
    crate::gate::expire_slots();

    // An enqueue pins its head before its entry exists.
    let arrivals = project.arrivals_lock()?;
    if arrivals.try_lock().is_err() {
        return Ok(());
    }
    let is_needed = |entry: &Entry| {
        entry
            .state
            .settled_at()
            .is_none_or(|settled| settled.elapsed() < if entry.state == State::Landed { HOUR } else { RETENTION })
    };
    let mut expired = Vec::new();
    for (name, target) in repo.refs_under(PINS)? {
        let entries = CommitId::parse(&target)
            .map(|head| project.store.entries_of_any_target_with_head(&head))
            .transpose()?
            .unwrap_or_default();
        // A pin that this store knows nothing of may be all that is left of a lost one.
        if !entries.is_empty() && !entries.iter().any(is_needed) {
            expired.push(RefEdit::delete(&name));
        }
    }
    expired.chunks(200).try_for_each(|edits| repo.transaction(edits).guarded(lease.ref_guard()).commit())
}

fn remove_older(folder: &Path, cutoff: Timestamp) {
    for path in entries_of(folder) {
        if Timestamp::modified(&path).is_some_and(|modified| modified < cutoff) {
            let _ = std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path));
        }
    }
}
