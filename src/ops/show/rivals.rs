//! Whom an entry waits for, while it conflicts with one ahead.

use land_runner::model::{Entry, EntryId, Standing, WaitingFor};
use land_runner::{Project, Result};
use schemars::JsonSchema;
use serde::Serialize;

/// An open entry that changes some of the same files.
#[derive(Serialize, JsonSchema)]
pub struct Rival {
    pub entry: EntryId,
    pub branch: String,
    pub files: Vec<String>,
}

/// The runner does not record whom the conflict is with, so these are all that it can be with.
pub(super) fn of(Project { repo, store }: &Project, entry: &Entry) -> Result<Vec<Rival>> {
    let waits_on_conflict = |entry: &Entry| entry.standing() == Some(Standing::Waiting(WaitingFor::Conflict));
    let Some(fork) = entry.fork.as_ref().filter(|_| waits_on_conflict(entry)) else { return Ok(Vec::new()) };
    let own = repo.changed_paths(fork, &entry.head)?;
    let dependents = store.all_dependents_of(entry.id)?;
    let mut rivals = Vec::new();
    for other in store.open_entries()? {
        let can_be_ahead = !waits_on_conflict(&other) && !dependents.contains(&other.id);
        let Some(fork) = other.fork.as_ref().filter(|_| can_be_ahead) else { continue };
        let files = Vec::from_iter(repo.changed_paths(fork, &other.head)?.intersection(&own).cloned());
        if !files.is_empty() {
            rivals.push(Rival { entry: other.id, branch: other.branch.into(), files });
        }
    }
    Ok(rivals)
}
