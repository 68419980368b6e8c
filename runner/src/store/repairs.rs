//! Rejections that nobody has answered, chains of repairs, and the fixer's runs.

use super::connection::{Queries, Tx, to_json};
use super::values::Row;
use crate::clock::{Timestamp, WallClock};
use crate::error::Result;
use crate::model::{CommitId, Entry, EntryId, FixResult, FixRun, Outage};

/// True of a row of `entries` that is rejected and not dismissed, and whose work has not come back: neither as a later
/// entry of its branch, which a repair is too, nor within another entry that is open or has landed.
/// An author who sends the branch to another target after the rejection has answered it too.
const IS_UNANSWERED: &str = "state = 'rejected' AND NOT dismissed
    AND NOT EXISTS (
        SELECT 1 FROM entries AS later INDEXED BY entries_by_branch
        WHERE later.branch = entries.branch AND later.id > entries.id AND (
            later.target = entries.target
            OR (later.enqueued_at >= entries.settled_at AND coalesce(later.fixes, later.follows, later.lands_again) IS NULL)
        )
    )
    AND NOT EXISTS (
        SELECT 1 FROM entry_commits CROSS JOIN entries AS other ON other.id = entry_commits.entry
        WHERE commit_id = entries.head AND other.target = entries.target
          AND (other.settled_at IS NULL OR (other.state = 'landed' AND other.settled_at >= entries.settled_at))
    )
    AND NOT EXISTS (
        SELECT 1 FROM repaired_commits CROSS JOIN entries AS repair ON repair.id = repaired_commits.entry
        WHERE commit_id = entries.head AND repair.target = entries.target AND repair.settled_at IS NULL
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
        // Without the plus, SQLite reads every entry in the order of their ids.
        self.entries_where(&format!("settled_at >= ? AND {IS_UNANSWERED} ORDER BY +id"), [since])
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

    /// The open repairs that stand for this head of an earlier entry.
    pub fn open_repairs_of(&self, head: &CommitId) -> Result<Vec<EntryId>> {
        let sql = "SELECT id FROM repaired_commits CROSS JOIN entries ON id = entry
                   WHERE commit_id = ?1 AND settled_at IS NULL AND target = ?2
                     AND EXISTS (SELECT 1 FROM entries WHERE head = ?1)";
        self.all(sql, (head, self.target), |row| row.get(0))
    }

    /// Whether the repair stands for one of the other entry's commits.
    pub(crate) fn repairs_a_commit_of(&self, repair: EntryId, other: EntryId) -> Result<bool> {
        let sql =
            "SELECT count(*) > 0 FROM repaired_commits AS repaired CROSS JOIN entry_commits AS own USING (commit_id)
                   WHERE repaired.entry = ? AND own.entry = ?";
        self.value(sql, (repair, other))
    }

    /// The open entries that repair another.
    pub(crate) fn open_repairs(&self) -> Result<Vec<Entry>> {
        self.entries_where("settled_at IS NULL AND fixes IS NOT NULL", ())
    }

    /// The repairs of any target, and the entries that followed them, that are newer than `id`. Oldest first.
    pub fn successors_after(&self, id: EntryId) -> Result<Vec<Entry>> {
        let sql = "SELECT id FROM entries INDEXED BY entries_by_successor
                   WHERE coalesce(fixes, follows) IS NOT NULL AND id > ? ORDER BY id";
        self.all(sql, [id], |row| row.get(0))?.into_iter().map(|id| self.entry(id)).collect()
    }

    /// What the entry rode behind when it was rejected for depending on one of them.
    pub(crate) fn former_parents_of(&self, id: EntryId) -> Result<Vec<EntryId>> {
        self.all("SELECT parent FROM former_parents WHERE entry = ?", [id], |row| row.get(0))
    }

    /// Whether somebody has said that nobody will take up its rejection.
    pub fn is_dismissed(&self, id: EntryId) -> Result<bool> {
        self.value("SELECT dismissed FROM entries WHERE id = ?", [id])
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

/// The columns that a repair or a follower has in common with the entry that it takes the place of.
const INHERITED: &str = "target, branch, agent, priority, summary, meta, intents, backports";

impl Tx<'_> {
    /// Adds the repair of an entry. It stands for these of the entry's commits, and for all that the entry stood for.
    pub(crate) fn insert_repair(
        &self,
        of: EntryId,
        head: &CommitId,
        fork: Option<&CommitId>,
        stands_for: &[CommitId],
    ) -> Result<EntryId> {
        let sql = format!(
            "INSERT INTO entries ({INHERITED}, fixes, head, fork, enqueued_at)
             SELECT {INHERITED}, id, ?2, ?3, ?4 FROM entries WHERE id = ?1 RETURNING id"
        );
        let id = self.value(&sql, (of, head, fork, Timestamp::now()))?;
        self.add_repaired_commits(id, &[stands_for, &self.commits_repaired_by(of)?].concat())?;
        Ok(id)
    }

    /// Adds an open copy of a rejected entry.
    pub(crate) fn insert_follower(&self, of: EntryId) -> Result<EntryId> {
        let sql = format!(
            "INSERT INTO entries ({INHERITED}, follows, head, fork, reverts, holds, enqueued_at)
             SELECT {INHERITED}, id, head, fork, reverts, holds, ?2 FROM entries WHERE id = ?1 RETURNING id"
        );
        let id = self.value(&sql, (of, Timestamp::now()))?;
        self.execute("INSERT INTO entry_commits SELECT commit_id, ? FROM entry_commits WHERE entry = ?", (id, of))?;
        self.add_repaired_commits(id, &self.commits_repaired_by(of)?)?;
        Ok(id)
    }

    fn add_repaired_commits(&self, id: EntryId, commits: &[CommitId]) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO repaired_commits SELECT ?, value FROM json_each(?)";
        self.execute(sql, (id, to_json(&commits))).map(drop)
    }

    pub(crate) fn insert_fix_run(&self, entry: EntryId) -> Result<i64> {
        self.value("INSERT INTO fix_runs (entry, started_at) VALUES (?, ?) RETURNING id", (entry, Timestamp::now()))
    }

    pub(crate) fn set_is_attempt(&self, run: i64, is_attempt: bool) -> Result<()> {
        self.execute("UPDATE fix_runs SET is_attempt = ?2 WHERE id = ?1", (run, is_attempt)).map(drop)
    }

    /// It gives whether the run counts as an attempt.
    pub(crate) fn end_fix_run(&self, run: i64, result: FixResult, detail: Option<&str>) -> Result<bool> {
        let sql = "UPDATE fix_runs SET result = ?2, detail = ?3, ended_at = ?4 WHERE id = ?1 RETURNING is_attempt";
        self.value(sql, (run, result, detail, Timestamp::now()))
    }

    pub(crate) fn mark_given_up(&self, id: EntryId) -> Result<()> {
        self.execute("UPDATE entries SET given_up = 1 WHERE id = ?", [id]).map(drop)
    }

    pub(crate) fn set_outage(&self, command: &str, Outage { failures, last_at, detail }: &Outage) -> Result<()> {
        self.execute("REPLACE INTO fix_outages VALUES (?, ?, ?, ?)", (command, failures, last_at, detail)).map(drop)
    }

    pub(crate) fn forget_outages(&self) -> Result<()> {
        self.execute("DELETE FROM fix_outages", ()).map(drop)
    }

    pub(crate) fn mark_dismissed(&self, id: EntryId) -> Result<()> {
        self.execute("UPDATE entries SET dismissed = 1 WHERE id = ?", [id]).map(drop)
    }

    pub(crate) fn set_former_parents(&self, id: EntryId, parents: &[EntryId]) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO former_parents SELECT ?, value FROM json_each(?)";
        self.execute(sql, (id, to_json(&parents))).map(drop)
    }
}
