//! How coordination follows the train without being called by it.

use std::time::Duration;

use crate::error::Result;
use crate::model::{Entry, EntryId};
use crate::store::connection::{Queries, Store, Tx};

/// Time enough for the writes of a busy queue, but not for one whose process is stopped.
const BRIEF_PATIENCE: Duration = Duration::from_millis(500);

impl Queries {
    /// The latest `limit` entries that landed or were rejected since `reader` last looked, oldest
    /// first, each with the id of its event.
    pub fn verdicts_unseen_by(&self, reader: &str, limit: Option<u32>) -> Result<Vec<(i64, Entry)>> {
        let sql = "SELECT id, entry FROM events INDEXED BY events_of_verdicts WHERE kind IN ('landed', 'rejected')
                   AND id > coalesce((SELECT event FROM cursors WHERE reader = ?), 0) ORDER BY id DESC LIMIT ?";
        let found: Vec<(i64, Option<EntryId>)> =
            self.all(sql, (reader, limit.map_or(-1, i64::from)), |row| Ok((row.get(0)?, row.get(1)?)))?;
        let mut verdicts = Vec::new();
        for (event, id) in found.into_iter().rev() {
            verdicts.extend(id.map(|id| self.find_entry(id)).transpose()?.flatten().map(|entry| (event, entry)));
        }
        Ok(verdicts)
    }

    pub fn cursor(&self, reader: &str) -> Result<i64> {
        self.value("SELECT coalesce(max(event), 0) FROM cursors WHERE reader = ?", [reader])
    }
}

impl Tx<'_> {
    pub fn move_cursor(&self, reader: &str, event: i64) -> Result<()> {
        self.execute("REPLACE INTO cursors VALUES (?, ?)", (reader, event)).map(drop)
    }
}

impl Store {
    /// Like `write`, for upkeep that a later command can do as well: `None` if the state is
    /// locked for long, or cannot be written from here.
    pub fn write_if_free<T>(&self, change: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<Option<T>> {
        let usual = Duration::from_millis(self.value::<u32>("PRAGMA busy_timeout", ())?.into());
        self.connection.busy_timeout(usual.min(BRIEF_PATIENCE))?;
        let written = self.write(change);
        self.connection.busy_timeout(usual)?;
        match written {
            Err(error) if matches!(error.code, "store_busy" | "not_writable" | "disk_full") => Ok(None),
            other => other.map(Some),
        }
    }
}
