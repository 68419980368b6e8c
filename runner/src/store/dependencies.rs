//! Which open entry rides behind which.

use std::collections::HashMap;

use serde_json::json;

use super::connection::{Queries, Tx};
use super::entries::NewEntry;
use crate::error::Result;
use crate::model::{Entry, EntryId, State};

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

    /// The entries that `--after` named for this one. Where one did not land, its branch's latest stands for it.
    pub(super) fn named_parents_of(&self, entry: &Entry) -> Result<Vec<EntryId>> {
        let sql = "SELECT data ->> 'after' FROM events WHERE entry = ? AND kind = 'ordered'";
        let mut parents = Vec::new();
        for id in self.all(sql, [entry.id], |row| row.get(0))? {
            let named = self.entry(id)?;
            if named.state.is_open() {
                parents.push(id);
            } else if named.state != State::Landed {
                parents.extend(self.latest_entry_of(&named.branch)?.map(|latest| latest.id));
            }
        }
        Ok(parents)
    }
}

impl Tx<'_> {
    /// Does nothing where it would close a circle.
    pub(super) fn depend(&self, entry: EntryId, parent: EntryId) -> Result<()> {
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

    /// For `--after`. The event is how a later head of the branch learns of it.
    pub(super) fn order_after(&self, entry: &Entry, parent: EntryId) -> Result<()> {
        self.depend(entry.id, parent)?;
        if self.named_parents_of(entry)?.contains(&parent) {
            return Ok(());
        }
        let data = json!({"branch": entry.branch, "after": parent, "detail": format!("it rides behind #{parent}")});
        self.record("ordered", Some(entry.id), Some(&entry.agent), data)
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
