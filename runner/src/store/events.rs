//! The record: every change of state, each hashed together with the one before.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::connection::{Queries, Tx};
use crate::clock::{Timestamp, WallClock};
use crate::error::Result;
use crate::model::{BranchName, EntryId, EventData, TargetId};
use crate::store::values::Row;
use crate::text::sha256_hex;

// The list of kinds is open, so a row is listed as it is stored. `read` gives its typed form.
/// One change of state.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Event {
    pub id: i64,
    pub at: Timestamp,
    pub kind: String,
    pub entry: Option<EntryId>,
    pub agent: Option<String>,
    pub data: Value,
    pub hash: String,
}

impl Event {
    /// The event as a variant of `E`. It is `None` if `E` has no such kind.
    pub fn read<E: EventData>(&self) -> Option<E> {
        serde_json::from_value(json!({"kind": self.kind, "data": self.data})).ok()
    }
}

/// Which events to list.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct EventFilter {
    /// Only events with a higher id.
    pub after: i64,
    pub entry: Option<EntryId>,
    pub agent: Option<String>,
    /// One kind, or several with commas between them.
    pub kind: Option<String>,
    /// At most this many.
    pub limit: Option<u32>,
}

/// The first event that does not follow from the one before.
#[derive(Debug, Clone, Copy)]
pub struct ChainBreak {
    pub id: i64,
    pub fault: ChainFault,
}

/// How an event breaks the chain.
#[derive(Debug, Clone, Copy)]
pub enum ChainFault {
    Missing,
    WrongHash,
}

fn link(previous: &str, id: i64, at: i64, kind: &str, entry: Option<i64>, agent: Option<&str>, data: &str) -> String {
    sha256_hex(json!([previous, id, at, kind, entry, agent, data]).to_string())
}

fn read_event(row: &Row<'_>) -> rusqlite::Result<Event> {
    let data: String = row.get("data")?;
    Ok(Event {
        id: row.get("id")?,
        at: row.get("at")?,
        kind: row.get("kind")?,
        entry: row.get("entry")?,
        agent: row.get("agent")?,
        data: serde_json::from_str(&data).unwrap_or(Value::String(data)),
        hash: row.get("hash")?,
    })
}

impl Queries {
    /// The events that the filter selects, oldest first.
    pub fn events(&self, filter: &EventFilter) -> Result<Vec<Event>> {
        self.events_ordered(filter, "id")
    }

    /// Newest first, so that the filter's limit keeps the latest.
    pub fn latest_events(&self, filter: &EventFilter) -> Result<Vec<Event>> {
        self.events_ordered(filter, "id DESC")
    }

    fn events_ordered(&self, filter: &EventFilter, order: &str) -> Result<Vec<Event>> {
        // Spelled out, since `?2 IS NULL OR …` would keep SQLite from using the index.
        let by_entry = if filter.entry.is_some() { "entry = ?2" } else { "?2 IS NULL" };
        let sql = format!(
            "SELECT * FROM events WHERE id > ?1 AND {by_entry} AND (?3 IS NULL OR agent = ?3)
             AND (?4 IS NULL OR instr(?4, ',' || kind || ',')) ORDER BY {order} LIMIT ?5"
        );
        let (kinds, limit) =
            (filter.kind.as_ref().map(|kinds| format!(",{kinds},")), filter.limit.map_or(-1, i64::from));
        self.all(&sql, (filter.after, filter.entry, &filter.agent, kinds, limit), read_event)
    }

    /// Every kind that the record has.
    pub fn event_kinds(&self) -> Result<Vec<String>> {
        self.all("SELECT DISTINCT kind FROM events ORDER BY kind", (), |row| row.get(0))
    }

    /// The newest `promote_failed` event. It has an index of its own, since `status` asks every time.
    pub fn last_failed_promote(&self) -> Result<Option<Event>> {
        let sql =
            "SELECT * FROM events WHERE kind = 'promote_failed' AND data ->> 'target' IS ? ORDER BY id DESC LIMIT 1";
        self.first(sql, [self.target_in_events()?], read_event)
    }

    /// What this target's events have as `target` in their data. Those of the default target have none.
    pub fn target_in_events(&self) -> Result<Option<BranchName>> {
        if self.target == TargetId::DEFAULT { Ok(None) } else { self.name_of_target() }
    }

    /// The highest id ever given out; 0 when there is no event.
    pub fn last_event_id(&self) -> Result<i64> {
        self.value("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'events'", ())
    }

    /// How many events hold, and the first that does not. Call it inside `Store::read`.
    pub fn verify_events(&self) -> Result<(i64, Option<ChainBreak>)> {
        let mut statement = self.connection.prepare("SELECT * FROM events ORDER BY id")?;
        let mut rows = statement.query(())?;
        let (mut sound, mut previous) = (0, String::new());
        let broken = |sound, fault| Ok((sound, Some(ChainBreak { id: sound + 1, fault })));
        while let Some(row) = rows.next()?.map(Row) {
            if row.get::<i64>("id")? != sound + 1 {
                return broken(sound, ChainFault::Missing);
            }
            let recomputed = || -> rusqlite::Result<Option<String>> {
                let (kind, agent, data): (String, Option<String>, String) =
                    (row.get("kind")?, row.get("agent")?, row.get("data")?);
                let hash =
                    link(&previous, sound + 1, row.get("at")?, &kind, row.get("entry")?, agent.as_deref(), &data);
                let holds = row.get::<String>("prev_hash")? == previous && row.get::<String>("hash")? == hash;
                Ok(holds.then_some(hash))
            };
            let Ok(Some(hash)) = recomputed() else { return broken(sound, ChainFault::WrongHash) };
            (sound, previous) = (sound + 1, hash);
        }
        if self.last_event_id()? > sound { broken(sound, ChainFault::Missing) } else { Ok((sound, None)) }
    }
}

impl Tx<'_> {
    /// Appends an event to the record, with the entry that it is about and the agent that it is from.
    pub fn record<E: EventData>(&self, entry: Option<EntryId>, agent: Option<&str>, event: &E) -> Result<()> {
        let mut event = json!(event);
        if E::ARE_OF_A_TARGET
            && let Some(target) = self.target_in_events()?
        {
            event["data"]["target"] = json!(target);
        }
        let kind = event["kind"].as_str().unwrap_or_default();
        let data = event["data"].to_string();
        let previous: Option<String> =
            self.first("SELECT hash FROM events ORDER BY id DESC LIMIT 1", (), |row| row.get(0))?;
        let previous = previous.unwrap_or_default();
        let id = self.last_event_id()? + 1;
        let at = Timestamp::now();
        let hash = link(&previous, id, at.0, kind, entry.map(|entry| entry.0), agent, &data);
        let sql = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        self.execute(sql, (id, at, kind, entry, agent, data, previous, hash)).map(drop)
    }
}
