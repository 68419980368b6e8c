//! Which open entry rides behind which.

use std::collections::HashMap;

use super::connection::{Queries, Tx};
use super::entries::NewEntry;
use crate::error::Result;
use crate::model::EntryId;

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

    pub fn parents_of(&self, entry: EntryId) -> Result<Vec<EntryId>> {
        self.all("SELECT parent FROM dependencies WHERE entry = ?", [entry], |row| row.get(0))
    }

    pub(super) fn children_of(&self, parent: EntryId) -> Result<Vec<EntryId>> {
        self.all("SELECT entry FROM dependencies WHERE parent = ?", [parent], |row| row.get(0))
    }
}

impl Tx<'_> {
    /// Does nothing where it would close a circle.
    pub(super) fn depend(&self, entry: EntryId, parent: EntryId) -> Result<()> {
        let sql = "WITH RECURSIVE ahead (id) AS (
                       SELECT ?2 UNION SELECT parent FROM dependencies JOIN ahead ON entry = ahead.id
                   )
                   INSERT OR IGNORE INTO dependencies SELECT ?1, ?2 WHERE ?1 NOT IN ahead";
        self.execute(sql, (entry, parent)).map(drop)
    }

    /// Links a new entry to the open ones whose heads it contains, and to those that contain its own.
    pub(super) fn link_stack(&self, id: EntryId, new: &NewEntry, replaced: Option<EntryId>) -> Result<()> {
        let is_other = |other: &EntryId| *other != id && Some(*other) != replaced;
        for commit in &new.commits {
            let sql = "SELECT id FROM entries WHERE head = ? AND +settled_at IS NULL";
            for parent in self.all(sql, [commit], |row| row.get(0))?.into_iter().filter(is_other) {
                self.depend(id, parent)?;
            }
        }
        let sql =
            "SELECT id FROM entry_commits CROSS JOIN entries ON id = entry WHERE commit_id = ? AND settled_at IS NULL";
        for child in self.all(sql, [&new.head], |row| row.get(0))?.into_iter().filter(is_other) {
            if !new.commits.is_empty() && !self.is_being_published(child)? {
                self.depend(child, id)?;
            }
        }
        Ok(())
    }

    pub(super) fn unlink(&self, id: EntryId) -> Result<()> {
        self.execute("DELETE FROM dependencies WHERE entry = ?1 OR parent = ?1", [id]).map(drop)
    }
}
