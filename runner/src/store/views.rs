//! Questions that only `status` and the dashboard ask. None of them reads the whole past.

use super::connection::{Queries, to_json};
use crate::error::Result;
use crate::model::{CommitId, Run, RunId};

impl Queries {
    /// How many entries brought one of these commits as their last.
    pub fn count_landed_as(&self, commits: &[CommitId]) -> Result<u32> {
        let sql = "SELECT count(*) FROM json_each(?) CROSS JOIN entries ON landed_commit = value
                   WHERE landed_on <> landed_commit";
        self.value(sql, [to_json(&commits)])
    }

    pub fn find_run(&self, id: RunId) -> Result<Option<Run>> {
        let exists: bool = self.value("SELECT count(*) > 0 FROM runs WHERE id = ?", [id])?;
        exists.then(|| self.run(id)).transpose()
    }
}
