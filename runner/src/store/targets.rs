//! The targets that have been used, and the questions that span them.

use land_core::target::hint_for_target;

use super::connection::{Queries, Tx};
use super::entries::{ENTRIES, read_entry};
use crate::error::Result;
use crate::model::{BranchName, Entry, EntryId, TargetId};
use crate::text::quote;

impl Queries {
    /// The name of this target's main branch. It is `None` until the target has been used.
    pub fn name_of_target(&self) -> Result<Option<BranchName>> {
        self.first("SELECT main FROM targets WHERE id = ?", [self.target], |row| row.get(0))
    }

    /// A hint that was written for the default target, as it has to read for this one.
    pub fn hint_for_target(&self, hint: &str) -> String {
        match self.target_in_events() {
            Ok(Some(main)) => hint_for_target(hint, &quote(&main)),
            _ => hint.to_owned(),
        }
    }

    /// The targets beside the default one that have been used, by name.
    pub(crate) fn further_targets(&self) -> Result<Vec<TargetId>> {
        self.all("SELECT id FROM targets WHERE id <> ? ORDER BY main", [TargetId::DEFAULT], |row| row.get(0))
    }

    /// The open entries of all targets, oldest first.
    pub fn open_entries_of_any_target(&self) -> Result<Vec<Entry>> {
        self.all(&format!("{ENTRIES} WHERE settled_at IS NULL ORDER BY id"), (), read_entry)
    }

    /// The newest entry of a branch, whatever its target.
    pub fn latest_entry_of_any_target(&self, branch: &str) -> Result<Option<Entry>> {
        self.first(&format!("{ENTRIES} WHERE branch = ? ORDER BY id DESC LIMIT 1"), [branch], read_entry)
    }

    /// The entries of all targets that bring this entry's change there, oldest first.
    pub fn backports_of(&self, id: EntryId) -> Result<Vec<Entry>> {
        self.all(&format!("{ENTRIES} WHERE id > ?1 AND backports = ?1 ORDER BY id"), [id], read_entry)
    }
}

impl Tx<'_> {
    pub(crate) fn set_name_of_target(&self, main: &str) -> Result<()> {
        self.execute("REPLACE INTO targets VALUES (?, ?)", (self.target, main)).map(drop)
    }
}
