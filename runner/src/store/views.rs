//! Questions that only `status` and the dashboard ask.

use super::connection::{Queries, to_json};
use super::entries::{ENTRIES, read_entry};
use crate::error::Result;
use crate::model::{CommitId, Entry, Run, RunId, State};

#[derive(Debug, Clone)]
pub struct EntryFilter {
    /// Only entries with a lower id.
    pub before: Option<i64>,
    pub state: Option<State>,
    pub agent: Option<String>,
    pub limit: u32,
}

impl Queries {
    /// The entries of all targets that the filter selects, newest first.
    pub fn page_of_entries(&self, filter: &EntryFilter) -> Result<Vec<Entry>> {
        let clause = "id < ?1 AND (?2 IS NULL OR state = ?2) AND (?3 IS NULL OR agent = ?3) ORDER BY id DESC LIMIT ?4";
        let values = (filter.before.unwrap_or(i64::MAX), filter.state, &filter.agent, filter.limit);
        self.all(&format!("{ENTRIES} WHERE {clause}"), values, read_entry)
    }

    /// How many entries brought one of these commits as their last.
    pub fn count_landed_as(&self, commits: &[CommitId]) -> Result<u32> {
        let sql = "SELECT count(*) FROM json_each(?) CROSS JOIN entries ON landed_commit = value
                   WHERE landed_on <> landed_commit AND target = ?";
        self.value(sql, (to_json(&commits), self.target))
    }

    /// The run with this id, if there is one.
    pub fn find_run(&self, id: RunId) -> Result<Option<Run>> {
        let exists: bool = self.value("SELECT count(*) > 0 FROM runs WHERE id = ?", [id])?;
        if exists { self.run(id).map(Some) } else { Ok(None) }
    }
}
