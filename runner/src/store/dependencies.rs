//! Which open entry rides behind which.

use std::collections::HashMap;

use super::connection::{Queries, Tx};

use crate::error::Result;
use crate::model::{CommitId, EntryId};

impl Queries {
    /// Each dependent entry with its parents.
    pub fn dependencies(&self) -> Result<HashMap<EntryId, Vec<EntryId>>> {
        let mut parents = HashMap::<_, Vec<_>>::new();
        for (entry, parent) in
            self.all("SELECT entry, parent FROM dependencies", (), |row| Ok((row.get(0)?, row.get(1)?)))?
        {
            parents.entry(entry).or_default().push(parent);
        }
        Ok(parents)
    }

    /// The open entries that this one rides behind.
    pub fn parents_of(&self, entry: EntryId) -> Result<Vec<EntryId>> {
        self.all("SELECT parent FROM dependencies WHERE entry = ?", [entry], |row| row.get(0))
    }

    pub(crate) fn children_of(&self, parent: EntryId) -> Result<Vec<EntryId>> {
        self.all("SELECT entry FROM dependencies WHERE parent = ?", [parent], |row| row.get(0))
    }

    /// The entries that `--after` has ever named for this one.
    pub(crate) fn ordered_after(&self, entry: EntryId) -> Result<Vec<EntryId>> {
        self.all("SELECT data ->> 'after' FROM events WHERE entry = ? AND kind = 'ordered'", [entry], |row| row.get(0))
    }

    pub(crate) fn open_entries_with_head(&self, head: &CommitId) -> Result<Vec<EntryId>> {
        // The plus makes SQLite use the index of heads.
        let sql = "SELECT id FROM entries WHERE head = ? AND +settled_at IS NULL AND target = ?";
        self.all(sql, (head, self.target), |row| row.get(0))
    }

    pub(crate) fn open_entries_containing(&self, commit: &CommitId) -> Result<Vec<EntryId>> {
        let sql = "SELECT id FROM entry_commits CROSS JOIN entries ON id = entry
                   WHERE commit_id = ? AND settled_at IS NULL AND target = ?";
        self.all(sql, (commit, self.target), |row| row.get(0))
    }
}

impl Tx<'_> {
    /// Puts an entry behind another, unless that would close a circle.
    pub(crate) fn depend(&self, entry: EntryId, parent: EntryId) -> Result<()> {
        // The search below takes as long as the stack is deep, and an entry that has no child closes no circle.
        if entry != parent && self.children_of(entry)?.is_empty() {
            return self.execute("INSERT OR IGNORE INTO dependencies VALUES (?, ?)", (entry, parent)).map(drop);
        }
        let sql = "WITH RECURSIVE ahead (id) AS (
                       SELECT ?2 UNION SELECT parent FROM dependencies JOIN ahead ON entry = ahead.id
                   )
                   INSERT OR IGNORE INTO dependencies SELECT ?1, ?2 WHERE ?1 NOT IN ahead";
        self.execute(sql, (entry, parent)).map(drop)
    }

    /// Removes every dependency of the entry, and on it.
    pub(crate) fn unlink(&self, id: EntryId) -> Result<()> {
        self.execute("DELETE FROM dependencies WHERE entry = ?1 OR parent = ?1", [id]).map(drop)
    }
}
