//! The targets that have been used, and the questions that span them.

use land_core::target::hint_for_target;

use super::connection::{Queries, Tx};
use super::entries::{ENTRIES, read_entry};
use crate::error::Result;
use crate::model::{BranchName, Entry, Run, TargetId};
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

    /// The run that has been under way for longest, whatever its target.
    pub fn oldest_live_run_of_any_target(&self) -> Result<Option<Run>> {
        let mut runs = self.for_target(TargetId::DEFAULT).live_runs()?;
        for target in self.further_targets()? {
            runs.extend(self.for_target(target).live_runs()?);
        }
        Ok(runs.into_iter().min_by_key(|run| run.id))
    }

    /// The newest entry of a branch, whatever its target.
    pub fn latest_entry_of_any_target(&self, branch: &str) -> Result<Option<Entry>> {
        self.first(&format!("{ENTRIES} WHERE branch = ? ORDER BY id DESC LIMIT 1"), [branch], read_entry)
    }
}

impl Tx<'_> {
    pub(crate) fn set_name_of_target(&self, main: &str) -> Result<()> {
        self.execute("REPLACE INTO targets VALUES (?, ?)", (self.target, main)).map(drop)
    }
}
