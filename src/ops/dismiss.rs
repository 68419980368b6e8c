//! Saying that nobody will take up a rejection.

use land_runner::model::{Entry, State};
use land_runner::queue;
use land_runner::store::Tx;

use super::control::Cancelled;
use super::{Caller, Outcome, find_entry};
use crate::error::{QueueError, Result};

/// All of them, or none. Any entry of a chain of repairs stands for the whole chain.
pub fn dismiss(caller: &Caller, names: &[String]) -> Result<Cancelled> {
    let named = names.iter().map(|name| find_entry(caller, name)).collect::<Result<Vec<_>>>()?;
    let entries = caller.project.store.write_unless_refused(|tx| {
        let dismiss = |id| -> Result<Outcome> {
            let entry = tx.last_successor_of(id)?;
            if entry.state != State::Rejected {
                return Err(QueueError::NotRejected { entry: entry.reference(), state: entry.state.word() }.into());
            }
            dismiss_entry(caller, tx, entry)
        };
        named.iter().map(|entry| dismiss(entry.id)).collect::<Result<Vec<_>>>()
    })?;
    Ok(Cancelled { entries })
}

pub(super) fn dismiss_entry(caller: &Caller, tx: &Tx<'_>, entry: Entry) -> Result<Outcome> {
    tx.in_target(entry.target, |tx| queue::dismiss(tx, &entry, &caller.agent))?;
    let message = format!("{} stays rejected, and is dismissed", entry.label());
    Ok(Outcome { message, hint: None, ..Outcome::without_log(entry) })
}
