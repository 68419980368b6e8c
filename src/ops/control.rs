//! Cancelling entries, and pausing the queue.

use land_runner::model::{Pause, PauseReason, State};
use land_runner::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Caller, Outcome, Reply, check_length, find_entry, runner};

#[derive(Serialize, JsonSchema)]
pub struct Cancelled {
    /// The cancelled entries, then those that were rejected because they depend on one.
    pub entries: Vec<Outcome>,
}

impl Reply for Cancelled {}

#[derive(Serialize, JsonSchema)]
pub struct Paused {
    pub paused: Option<Pause>,
    /// The pause that `resume` ended.
    pub ended: Option<Pause>,
}

impl Reply for Paused {}

/// All of them, or none.
pub fn cancel(caller: &Caller, names: &[String]) -> Result<Cancelled> {
    let mut ids = names.iter().map(|name| Ok(find_entry(caller, name)?.id)).collect::<Result<Vec<_>>>()?;
    let entries = caller.project.store.write(|tx| {
        for &id in &ids {
            let entry = tx.entry(id)?;
            if !entry.state.is_open() && entry.state != State::Cancelled {
                let next = if entry.state == State::Landed { "revert" } else { "show" };
                let message = format!("{} is {} already, so it cannot be cancelled", entry.label(), entry.state);
                return Err(Error::refused("too_late", message, format!("land {next} {id}")));
            }
        }
        let dependents = tx.dependencies()?;
        tx.cancel(&ids, &caller.agent)?;
        for &id in &ids {
            for other in tx.open_entries_sharing_commits(id)? {
                let (label, other) = (other.label(), other.id);
                caller.warn(format!(
                    "{label} shares commits with #{id} and will land them; to stop it: land cancel {other}"
                ));
            }
        }
        let mut others: Vec<_> = dependents.into_keys().filter(|id| !ids.contains(id)).collect();
        others.sort();
        ids.extend(others);
        ids.iter().map(|&id| tx.entry(id)).collect::<Result<Vec<_>>>()
    })?;
    let settled = entries.into_iter().filter(|entry| !entry.state.is_open());
    Ok(Cancelled { entries: settled.map(Outcome::without_log).collect() })
}

pub fn pause(caller: &Caller, reason: Option<&str>) -> Result<Paused> {
    check_length("reason", reason.unwrap_or_default())?;
    let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
    let pause = Pause::new(PauseReason::Manual, format!("{} paused it{reason}", caller.agent), "land resume");
    let paused = caller.project.store.write(|tx| {
        tx.set_pause(&pause, Some(&caller.agent))?;
        tx.announce_work()?;
        tx.pause()
    })?;
    Ok(Paused { paused, ended: None })
}

/// Ends a pause of any kind. If its cause is still there, the runner pauses again.
pub fn resume(caller: &Caller, no_run: bool) -> Result<Paused> {
    let store = &caller.project.store;
    let ended = store.write(|tx| tx.announce_work().and_then(|()| tx.end_pause(Some(&caller.agent))))?;
    let was_a_fault = ended.as_ref().is_some_and(|pause| pause.reason != PauseReason::Manual);
    if !no_run && (was_a_fault || !store.open_entries()?.is_empty()) {
        runner::start_unless_alive(caller)?;
    }
    Ok(Paused { paused: None, ended })
}
