//! The store's note of what `notify.command` has been told.

use std::collections::HashMap;
use std::time::Duration;

use land_runner::Result;
use land_runner::clock::{Timestamp, WallClock};
use land_runner::store::{Queries, Tx};

const LONGER_THAN_BETWEEN_TRIES: Duration = Duration::from_secs(3600);

/// How the last try of one message went.
pub struct Tried {
    pub at: Timestamp,
    pub is_delivered: bool,
}

/// By the message's key.
pub fn tried(store: &Queries) -> Result<HashMap<String, Tried>> {
    let sql = "SELECT key, tried_at, failure IS NULL FROM notifications WHERE target = ?";
    let rows = store
        .all(sql, [store.target()], |row| Ok((row.get(0)?, Tried { at: row.get(1)?, is_delivered: row.get(2)? })))?;
    Ok(rows.into_iter().collect())
}

/// How the command failed, if it did so the last time that it ran, and is still being tried.
pub fn last_failure(store: &Queries) -> Result<Option<String>> {
    let sql = "SELECT failure FROM notifications WHERE target = ? AND tried_at > ? ORDER BY tried_at DESC LIMIT 1";
    let params = (store.target(), Timestamp::now().minus(LONGER_THAN_BETWEEN_TRIES));
    Ok(store.first(sql, params, |row| row.get::<Option<String>>(0))?.flatten())
}

pub fn note_try(tx: &Tx<'_>, key: &str, failure: Option<&str>) -> Result<()> {
    tx.execute("REPLACE INTO notifications VALUES (?, ?, ?, ?)", (tx.target(), key, Timestamp::now(), failure))
        .map(drop)
}

pub fn forget_before(tx: &Tx<'_>, time: Timestamp) -> Result<()> {
    tx.execute("DELETE FROM notifications WHERE target = ? AND tried_at < ?", (tx.target(), time)).map(drop)
}

/// The event up to which all of these kinds have been told. It is `None` if `notify.on` last named other kinds.
pub fn last_event_told(store: &Queries, kinds: &str) -> Result<Option<i64>> {
    let sql = "SELECT last_event FROM notified_events WHERE target = ? AND kinds = ?";
    store.first(sql, (store.target(), kinds), |row| row.get(0))
}

pub fn set_last_event_told(tx: &Tx<'_>, kinds: &str, id: i64) -> Result<()> {
    tx.execute("REPLACE INTO notified_events VALUES (?, ?, ?)", (tx.target(), kinds, id)).map(drop)
}

/// The newest event from before this time, or 0.
pub fn last_event_before(store: &Queries, time: Timestamp) -> Result<i64> {
    Ok(store
        .first("SELECT id FROM events WHERE at < ? ORDER BY id DESC LIMIT 1", [time], |row| row.get(0))?
        .unwrap_or(0))
}
