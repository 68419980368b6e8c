//! The record: listing it, and checking its hash chain.

use land_runner::store::{self, ChainFault, Event, EventFilter};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Caller, Reply, find_entry};
use crate::error::{Error, QueueError, Result};

#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Only events with a higher id.
    pub after: i64,
    /// An id, a branch or a commit.
    pub entry: Option<String>,
    pub agent: Option<String>,
    /// Any of these; every kind if empty.
    pub kinds: Vec<String>,
    pub limit: Option<u32>,
}

impl Selection {
    /// The list of kinds is open, so a misspelt one is no error.
    pub fn warn_of_unknown_kinds(&self, caller: &Caller) -> Result<()> {
        let known = if self.kinds.is_empty() { Vec::new() } else { caller.project.store.event_kinds()? };
        for kind in self.kinds.iter().filter(|kind| !known.is_empty() && !known.contains(kind)) {
            caller.warn(format!("the record has no {kind:?} event; so far it has {}", known.join(", ")));
        }
        Ok(())
    }

    /// A branch stands for the entry that is its latest now.
    pub fn resolve(&self, caller: &Caller) -> Result<EventFilter> {
        Ok(EventFilter {
            after: self.after,
            entry: self.entry.as_deref().map(|name| find_entry(caller, name)).transpose()?.map(|entry| entry.id),
            agent: self.agent.clone(),
            kind: (!self.kinds.is_empty()).then(|| self.kinds.join(",")),
            limit: self.limit,
        })
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Events {
    /// Oldest first.
    pub events: Vec<Event>,
    /// Go on after this id to miss nothing and see nothing twice.
    pub resume_after: i64,
    /// The limit was reached, so more may be there already.
    pub more: bool,
}

impl Reply for Events {}

/// From the oldest on.
pub fn events(caller: &Caller, filter: &EventFilter) -> Result<Events> {
    Ok(caller.project.store.read(|store| {
        let events = store.events(filter)?;
        let more = filter.limit.is_some_and(|limit| events.len() >= limit as usize);
        let reached = if more { events.last().map_or(0, |event| event.id) } else { store.last_event_id()? };
        Ok(Events { events, resume_after: reached.max(filter.after), more })
    })?)
}

/// The newest `how_many`.
pub fn latest(caller: &Caller, filter: &EventFilter, how_many: u32) -> Result<Events> {
    Ok(caller.project.store.read(|store| {
        let mut events = store.latest_events(&EventFilter { limit: Some(how_many), ..filter.clone() })?;
        events.reverse();
        Ok(Events { events, resume_after: store.last_event_id()?.max(filter.after), more: false })
    })?)
}

/// The id of the newest event. It costs next to nothing, so followers poll it.
pub fn newest_id(caller: &Caller) -> Result<i64> {
    Ok(caller.project.store.last_event_id()?)
}

/// The first event that does not follow from the one before.
#[derive(Serialize, JsonSchema)]
pub struct ChainBreak {
    pub id: i64,
    pub cause: &'static str,
}

impl From<store::ChainBreak> for ChainBreak {
    fn from(broken: store::ChainBreak) -> Self {
        let cause = match broken.fault {
            ChainFault::Missing => "is missing",
            ChainFault::WrongHash => "does not match its hash",
        };
        Self { id: broken.id, cause }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Verified {
    /// How many events hold, from the first on.
    pub verified: i64,
    /// The hash of the last that holds. Kept elsewhere, it shows a later rewrite of the whole chain.
    pub hash: Option<String>,
    pub broken: Option<ChainBreak>,
}

impl Reply for Verified {
    fn problem(&self) -> Option<Error> {
        let ChainBreak { id, cause } = self.broken.as_ref()?;
        let sound = self.verified.try_into().unwrap_or_default();
        Some(Error::from(QueueError::ChainBroken { id: *id, cause: cause.to_string(), sound }))
    }
}

pub fn verify(caller: &Caller) -> Result<Verified> {
    Ok(caller.project.store.read(|store| {
        let (verified, broken) = store.verify_events()?;
        let last_sound = EventFilter { after: verified - 1, limit: Some(1), ..EventFilter::default() };
        let hash = if verified > 0 { store.events(&last_sound)?.pop().map(|event| event.hash) } else { None };
        Ok(Verified { verified, hash, broken: broken.map(Into::into) })
    })?)
}
