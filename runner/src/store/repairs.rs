//! Rejections that nobody has answered, chains of repairs, and the fixer's runs.

use super::connection::{Queries, Tx, to_json};
use super::values::Row;
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{CommitId, Entry, EntryId, FixRun, Outage};

/// True of a row of `entries` that is rejected and not dismissed, and whose work has not come back: neither as a later
/// entry of its branch, which a repair is too, nor within another entry that is open or has landed.
const IS_UNANSWERED: &str = "state = 'rejected' AND NOT dismissed
    AND NOT EXISTS (
        SELECT 1 FROM entries AS later INDEXED BY entries_by_branch
        WHERE later.branch = entries.branch AND later.id > entries.id AND later.target = entries.target
    )
    AND NOT EXISTS (
        SELECT 1 FROM entry_commits CROSS JOIN entries AS other ON other.id = entry_commits.entry
        WHERE commit_id = entries.head AND other.target = entries.target
          AND (other.settled_at IS NULL OR (other.state = 'landed' AND other.settled_at >= entries.settled_at))
    )";

/// The entry `?1` and those that it repairs, back to the first.
const CHAIN: &str = "WITH RECURSIVE chain (id) AS (
    SELECT ?1 UNION SELECT fixes FROM entries JOIN chain USING (id) WHERE fixes IS NOT NULL
)";

fn read_fix_run(row: &Row<'_>) -> rusqlite::Result<FixRun> {
    Ok(FixRun {
        id: row.get("id")?,
        entry: row.get("entry")?,
        result: row.get("result")?,
        is_attempt: row.get("is_attempt")?,
        detail: row.get("detail")?,
        log: row.get::<String>("log")?.into(),
        started_at: row.get("started_at")?,
        ended_at: row.get("ended_at")?,
    })
}

impl Queries {
    /// The rejected entries that nobody has enqueued again, repaired or dismissed, oldest first.
    ///
    /// Of a chain of repairs only the last entry can be among them. A fixer may be due for one, or at work on it.
    pub fn unanswered_rejections(&self) -> Result<Vec<Entry>> {
        self.unanswered_rejections_since(Timestamp::default())
    }

    /// Like `unanswered_rejections`, without those that were rejected earlier.
    pub fn unanswered_rejections_since(&self, since: Timestamp) -> Result<Vec<Entry>> {
        self.entries_where(&format!("settled_at >= ? AND {IS_UNANSWERED} ORDER BY id"), [since])
    }

    /// Whether `unanswered_rejections` of the entry's own target lists it.
    pub fn is_unanswered(&self, id: EntryId) -> Result<bool> {
        self.value(&format!("SELECT EXISTS (SELECT 1 FROM entries WHERE id = ? AND {IS_UNANSWERED})"), [id])
    }

    /// The entry that repairs this one, or that is its copy behind a repair.
    pub fn successor_of(&self, id: EntryId) -> Result<Option<Entry>> {
        let found = self.first("SELECT id FROM entries WHERE coalesce(fixes, follows) = ?", [id], |row| row.get(0))?;
        found.map(|id| self.entry(id)).transpose()
    }

    /// The last of the entry's successors, or the entry itself if it has none.
    pub fn last_successor_of(&self, id: EntryId) -> Result<Entry> {
        let mut last = self.entry(id)?;
        while let Some(next) = self.successor_of(last.id)? {
            last = next;
        }
        Ok(last)
    }

    /// The entries that this one repairs, from its author's own to the one just before it.
    pub fn entries_repaired_by(&self, id: EntryId) -> Result<Vec<Entry>> {
        let ids: Vec<EntryId> =
            self.all(&format!("{CHAIN} SELECT id FROM chain WHERE id <> ?1 ORDER BY id"), [id], |row| row.get(0))?;
        ids.into_iter().map(|id| self.entry(id)).collect()
    }

    /// The commits of those entries that a repair stands for.
    pub fn commits_repaired_by(&self, id: EntryId) -> Result<Vec<CommitId>> {
        self.all("SELECT commit_id FROM repaired_commits WHERE entry = ?", [id], |row| row.get(0))
    }

    /// What the entry rode behind when it was rejected for depending on one of them.
    pub(crate) fn former_parents_of(&self, id: EntryId) -> Result<Vec<EntryId>> {
        self.all("SELECT parent FROM former_parents WHERE entry = ?", [id], |row| row.get(0))
    }

    pub(crate) fn is_given_up(&self, id: EntryId) -> Result<bool> {
        self.value("SELECT given_up FROM entries WHERE id = ?", [id])
    }

    /// The fixer's runs for this entry and for those that it repairs, oldest first.
    pub fn fix_runs_up_to(&self, id: EntryId) -> Result<Vec<FixRun>> {
        self.all(&format!("{CHAIN} SELECT * FROM fix_runs WHERE entry IN chain ORDER BY id"), [id], read_fix_run)
    }

    /// The runs for this target's entries that have not ended.
    pub fn unfinished_fix_runs(&self) -> Result<Vec<FixRun>> {
        let sql = "SELECT fix_runs.* FROM fix_runs CROSS JOIN entries ON entries.id = entry
                   WHERE ended_at IS NULL AND target = ?";
        self.all(sql, [self.target], read_fix_run)
    }

    /// When the latest fixer started that went on to run to its end.
    pub fn last_time_a_fixer_ran(&self) -> Result<Option<Timestamp>> {
        self.value("SELECT max(started_at) FROM fix_runs WHERE is_attempt AND result IN ('repaired', 'failed')", ())
    }

    /// How often this command has failed to run since it last ran.
    pub(crate) fn outage_of(&self, command: &str) -> Result<Outage> {
        let outage = self.first("SELECT * FROM fix_outages WHERE command = ?", [command], |row| {
            Ok(Outage { failures: row.get("failures")?, last_at: row.get("last_at")?, detail: row.get("detail")? })
        })?;
        Ok(outage.unwrap_or_default())
    }
}

impl Tx<'_> {
    pub(crate) fn mark_dismissed(&self, id: EntryId) -> Result<()> {
        self.execute("UPDATE entries SET dismissed = 1 WHERE id = ?", [id]).map(drop)
    }

    pub(crate) fn set_former_parents(&self, id: EntryId, parents: &[EntryId]) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO former_parents SELECT ?, value FROM json_each(?)";
        self.execute(sql, (id, to_json(&parents))).map(drop)
    }
}
