//! How coordination follows the train without being called by it.

use land_runner::Result;
use land_runner::model::{Entry, EntryId};
use land_runner::store::{Event, EventFilter, Queries, Tx};

/// The latest `limit` entries that landed or were rejected since `reader` last looked, oldest
/// first, each with the id of its event.
pub fn verdicts_unseen_by(store: &Queries, reader: &str, limit: Option<u32>) -> Result<Vec<(i64, Entry)>> {
    let sql = "SELECT id, entry FROM events INDEXED BY events_of_verdicts WHERE kind IN ('landed', 'rejected')
               AND id > coalesce((SELECT event FROM cursors WHERE reader = ?), 0) ORDER BY id DESC LIMIT ?";
    let found: Vec<(i64, Option<EntryId>)> =
        store.all(sql, (reader, limit.map_or(-1, i64::from)), |row| Ok((row.get(0)?, row.get(1)?)))?;
    let mut verdicts = Vec::new();
    for (event, id) in found.into_iter().rev() {
        if let Some(id) = id
            && let Some(entry) = store.find_entry(id)?
        {
            verdicts.push((event, entry));
        }
    }
    Ok(verdicts)
}

/// The events about entries that have landed, since `reader` last looked, oldest first.
pub fn events_after_landing_unseen_by(store: &Queries, reader: &str) -> Result<Vec<Event>> {
    let sql = "SELECT min(id) FROM events INDEXED BY events_after_landing
               WHERE kind IN ('taken_out', 'edited', 'flaky_test')
               AND id > coalesce((SELECT event FROM cursors WHERE reader = ?), 0)";
    let Some(first) = store.value::<Option<i64>>(sql, [reader])? else { return Ok(Vec::new()) };
    store.events(&EventFilter {
        after: first - 1,
        kind: Some("taken_out,edited,flaky_test".into()),
        ..EventFilter::default()
    })
}

pub fn cursor(store: &Queries, reader: &str) -> Result<i64> {
    store.value("SELECT coalesce(max(event), 0) FROM cursors WHERE reader = ?", [reader])
}

pub fn move_cursor(tx: &Tx<'_>, reader: &str, event: i64) -> Result<()> {
    tx.execute("REPLACE INTO cursors VALUES (?, ?)", (reader, event)).map(drop)
}
