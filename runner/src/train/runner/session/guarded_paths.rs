//! `review.paths`: a car that changes one of them is held for an approval.

use crate::config::Policy;
use crate::error::Result;
use crate::model::{Entry, EntryId, Hold};
use crate::queue;
use crate::store::Queries;
use crate::train::Train;

/// The holds that the cars of this train need and lack. It goes by what each car changes as it would land, so it
/// follows a file that staging has renamed.
pub(super) fn missing_holds(store: &Queries, policy: &Policy, train: &Train) -> Result<Vec<(EntryId, Hold)>> {
    let mut holds = Vec::new();
    for car in &train.cars {
        let files = Vec::from_iter(car.own_changes().filter(|file| policy.review.paths.matches(file)).cloned());
        if !files.is_empty() && !has_been_approved(store, &store.entry(car.landing.entry)?)? {
            holds.push((car.landing.entry, Hold::Paths(files)));
        }
    }
    Ok(holds)
}

/// An approval of the author's own entry goes for its repairs too. What the fixer adds is judged by itself.
fn has_been_approved(store: &Queries, entry: &Entry) -> Result<bool> {
    for version in store.entries_repaired_by(entry.id)?.iter().chain([entry]) {
        if queue::is_approved(store, version, 1)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The holds of open entries that the policy no longer asks for.
pub(super) fn outdated_holds(store: &Queries, policy: &Policy) -> Result<Vec<(EntryId, Hold)>> {
    let mut outdated = Vec::new();
    for entry in store.held_entries()? {
        let is_outdated = |hold: &&Hold| match hold {
            Hold::Paths(files) => !files.iter().any(|file| policy.review.paths.matches(file)),
            Hold::LostTests(_) => !policy.review.lost_tests && entry.fixes.is_none(),
            _ => false,
        };
        outdated.extend(entry.holds.iter().filter(is_outdated).map(|hold| (entry.id, hold.clone())));
    }
    Ok(outdated)
}
