//! Holding an open entry for an approval, while the others land.

use super::review::is_approved;
use super::settle::set_standing;
use crate::error::Result;
use crate::model::{EntryId, Hold, QueueEvent, Standing, WaitingFor};
use crate::store::Tx;
use crate::text::{some_of, some_tests};

/// Makes an open entry wait for one approval, in place of an earlier hold for the same cause.
///
/// It gives `false` if the entry may land all the same, because it has an approval already, or is settled or being published.
pub fn hold(tx: &Tx<'_>, id: EntryId, hold: Hold) -> Result<bool> {
    let mut entry = tx.entry(id)?;
    if !entry.state.is_open() || tx.is_being_published(id)? || is_approved(tx, &entry, 1)? {
        return Ok(false);
    }
    if !entry.holds.contains(&hold) {
        let event = QueueEvent::Held { branch: entry.branch.clone(), detail: describe(&hold) };
        entry.holds.retain(|other| !other.is_like(&hold));
        entry.holds.push(hold);
        tx.set_holds(id, &entry.holds)?;
        tx.record(Some(id), Some(&entry.agent), &event)?;
        tx.announce_work()?;
    }
    set_standing(tx, &entry, Standing::Waiting(WaitingFor::Review))?;
    Ok(true)
}

/// Takes back a hold whose cause is gone.
pub(crate) fn lift_hold(tx: &Tx<'_>, id: EntryId, hold: &Hold) -> Result<()> {
    let mut holds = tx.entry(id)?.holds;
    holds.retain(|other| other != hold);
    tx.set_holds(id, &holds)
}

/// Completes "it is waiting for a review: …".
pub fn describe(hold: &Hold) -> String {
    match hold {
        Hold::Paths(files) => format!("it changes {}, which review.paths lists", some_of(files)),
        Hold::LostTests(tests) => format!("it skips or removes tests that passed without it: {}", some_tests(tests)),
        Hold::FixerAlteredTests(files) => format!("the fixer altered tests that staging has, in {}", some_of(files)),
        Hold::FixerRemovedTests(files) => format!("the fixer removed the entry's own tests in {}", some_of(files)),
        Hold::FixerSilencedTests(tests) => {
            format!("the fixer skipped or removed tests that failed: {}", some_tests(tests))
        }
        Hold::FixerAlteredGate(files) => {
            format!("the fixer altered the policy, a script of the gate or review.paths: {}", some_of(files))
        }
    }
}
