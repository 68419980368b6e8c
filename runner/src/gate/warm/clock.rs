//! Many tools compare modification times in whole seconds, and two runs can fall in one.

use std::fs::Metadata;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::Record;
use crate::gate::job::Job;
use crate::gate::slot::Slot;
use crate::git::Repo;

/// The clock that stamps files can be this far behind the one that we read.
const LAG: Duration = Duration::from_millis(20);

/// Before a checkout, waits for the next second if a tool could otherwise take a changed file for unchanged.
pub(in crate::gate) fn wait_until_changes_show(repo: &Repo, slot: &Slot<'_>, job: &Job) {
    let Some(last) = Record::of(slot) else { return };
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let stamp_second = now.saturating_sub(LAG).as_secs();
    let is_recent =
        |file: &Metadata| file.modified().is_ok_and(|time| time >= UNIX_EPOCH + Duration::from_secs(stamp_second));

    // A cache outside the slot may know the file by its size and time alone, as Python's can.
    let would_look_the_same = |path: &String| {
        slot.work_tree.join(path).metadata().is_ok_and(|old| {
            is_recent(&old)
                && repo.file_at(&job.commit, path).ok().flatten().is_some_and(|new| new.len() as u64 == old.len())
        })
    };
    let changed = repo.changed_paths(&last.commit, &job.commit).unwrap_or_default();
    // A changed file also has to be newer than whatever the last run built from it.
    let has_kept_outputs = !job.keep.is_empty() && !changed.is_empty();
    if has_kept_outputs || changed.iter().any(would_look_the_same) {
        std::thread::sleep(Duration::from_secs(now.as_secs() + 1) + LAG - now);
    }
}
