//! The rows of entries.

use std::collections::{BTreeMap, BTreeSet};

use super::connection::{Queries, Tx, from_json, path_in, to_json};
use crate::clock::{Timestamp, WallClock};
use crate::error::{EntryError, Error, Result};
use crate::model::{AgentName, BranchName, CommitId, Entry, EntryId, EntryState, LandedAs, Rejection, Standing, State};
use crate::store::values::{Params, Row};

/// The start of a query whose rows `read_entry` reads.
pub(super) const ENTRIES: &str =
    "SELECT *, coalesce((SELECT main FROM targets WHERE targets.id = target), 'main') AS target_main FROM entries";

/// An entry that is about to be stored.
#[derive(Debug, Clone)]
pub struct NewEntry {
    pub branch: BranchName,
    pub head: CommitId,
    pub agent: AgentName,
    /// Its commits beyond staging and main, parents first. They may begin at the head of another open entry.
    pub commits: Vec<CommitId>,
    /// Where those commits leave staging or main.
    pub fork: Option<CommitId>,
    pub priority: Option<i64>,
    /// The entries to ride behind.
    pub after: Vec<EntryId>,
    pub summary: Option<String>,
    pub meta: BTreeMap<String, String>,
    pub intents: Vec<String>,
    pub reverts: Option<EntryId>,
    pub backports: Option<EntryId>,
}

fn read_state(row: &Row<'_>) -> rusqlite::Result<EntryState> {
    let at = || row.get("settled_at");
    let detail = || row.get::<Option<String>>("detail").map(Option::unwrap_or_default);
    Ok(match row.get("state")? {
        State::Queued => {
            EntryState::Open(row.get::<Option<_>>("waiting_for")?.map_or(Standing::Queued, Standing::Waiting))
        }
        State::Testing => EntryState::Open(Standing::Testing),
        State::Landed => {
            let landed = LandedAs {
                commit: row.get("landed_commit")?,
                on: row.get("landed_on")?,
                checks: from_json(row, "checks")?,
                resolved: from_json(row, "resolved")?,
                note: row.get("detail")?,
            };
            EntryState::Landed { landed, at: at()? }
        }
        State::Rejected => {
            let rejection = Rejection {
                reason: row.get("reason")?,
                detail: detail()?,
                files: from_json(row, "files")?,
                with: from_json(row, "with_entries")?,
                log: path_in(row, "log")?,
                resolved: from_json(row, "resolved")?,
                failed_tests: from_json(row, "failed_tests")?,
            };
            EntryState::Rejected { rejection, at: at()? }
        }
        State::Cancelled => EntryState::Cancelled { detail: detail()?, at: at()? },
        State::Superseded => EntryState::Superseded { detail: detail()?, at: at()? },
    })
}

pub(super) fn read_entry(row: &Row<'_>) -> rusqlite::Result<Entry> {
    Ok(Entry {
        id: row.get("id")?,
        target: row.get("target")?,
        target_main: row.get("target_main")?,
        branch: row.get("branch")?,
        head: row.get("head")?,
        agent: row.get("agent")?,
        state: read_state(row)?,
        fork: row.get("fork")?,
        priority: row.get("priority")?,
        summary: row.get("summary")?,
        meta: from_json(row, "meta")?,
        intents: from_json(row, "intents")?,

        reverts: row.get("reverts")?,
        enqueued_at: row.get("enqueued_at")?,

        tried: row.get("tried")?,
        lands_again: row.get("lands_again")?,
        backports: row.get("backports")?,
        fixes: row.get("fixes")?,
        holds: from_json(row, "holds")?,
        flaky_tests: from_json(row, "flaky_tests")?,
        lost_tests: from_json(row, "lost_tests")?,
        shipping: row.get("shipping")?,
    })
}

impl Queries {
    /// The target's entries that meet an SQL condition.
    pub(super) fn entries_where(&self, clause: &str, params: impl Params) -> Result<Vec<Entry>> {
        self.all(&format!("{ENTRIES} WHERE target = {} AND {clause}", self.target), params, read_entry)
    }

    /// The entry with this id, whatever its target.
    pub fn find_entry(&self, id: EntryId) -> Result<Option<Entry>> {
        self.first(&format!("{ENTRIES} WHERE id = ?"), [id], read_entry)
    }

    /// Like `find_entry`, but it is an error if there is none.
    pub fn entry(&self, id: EntryId) -> Result<Entry> {
        self.find_entry(id)?.ok_or_else(|| Error::from(EntryError::Unknown { id }))
    }

    /// The entries in the queue, oldest first.
    pub fn open_entries(&self) -> Result<Vec<Entry>> {
        self.entries_where("settled_at IS NULL ORDER BY id", ())
    }

    /// Every entry that the target has had, oldest first.
    pub fn all_entries(&self) -> Result<Vec<Entry>> {
        self.entries_where("true ORDER BY id", ())
    }

    /// The entries that were settled last, newest first.
    pub fn recently_settled(&self, limit: u32) -> Result<Vec<Entry>> {
        self.entries_where("settled_at IS NOT NULL ORDER BY settled_at DESC, id DESC LIMIT ?", [limit])
    }

    /// The newest entry of a branch.
    pub fn latest_entry_of(&self, branch: &str) -> Result<Option<Entry>> {
        Ok(self.entries_where("branch = ? ORDER BY id DESC LIMIT 1", [branch])?.pop())
    }

    /// The entries of a branch, oldest first.
    pub fn entries_of(&self, branch: &str) -> Result<Vec<Entry>> {
        self.entries_where("branch = ? ORDER BY id", [branch])
    }

    /// The entries that have this head, oldest first.
    pub fn entries_with_head(&self, head: &CommitId) -> Result<Vec<Entry>> {
        self.entries_where("head = ? ORDER BY id", [head])
    }

    /// Like `entries_with_head`, but of all targets, which share their pins.
    pub(crate) fn entries_of_any_target_with_head(&self, head: &CommitId) -> Result<Vec<Entry>> {
        self.all(&format!("{ENTRIES} WHERE head = ?"), [head], read_entry)
    }

    /// The entry whose last commit on staging this is.
    pub fn entry_landed_as(&self, commit: &CommitId) -> Result<Option<Entry>> {
        Ok(self.entries_where("landed_commit = ?1 AND landed_on <> ?1 ORDER BY id LIMIT 1", [commit])?.pop())
    }

    /// The landed entries that brought this commit of an author's, whether or not they were reverted since.
    pub fn entries_that_brought(&self, source: &CommitId) -> Result<Vec<Entry>> {
        let clause = "id IN (SELECT entry FROM entry_commits WHERE commit_id = ?) AND state = 'landed' ORDER BY id";
        self.entries_where(clause, [source])
    }

    /// The author's commits that an entry stands for.
    pub(crate) fn commits_of(&self, id: EntryId) -> Result<Vec<CommitId>> {
        self.all("SELECT commit_id FROM entry_commits WHERE entry = ?", [id], |row| row.get(0))
    }

    /// Whether a revert of any entry has landed since this one did.
    pub(crate) fn has_any_revert_since(&self, landed: &Entry) -> Result<bool> {
        let sql = "SELECT count(*) > 0 FROM entries INDEXED BY entries_by_reverted
                   WHERE reverts IS NOT NULL AND state = 'landed' AND settled_at >= ? AND target = ?";
        self.value(sql, (landed.state.settled_at(), landed.target))
    }

    /// A reverted entry that had brought one of these commits.
    pub fn reverted_among(&self, sources: &[CommitId]) -> Result<Option<Entry>> {
        for source in sources {
            for entry in self.entries_that_brought(source)? {
                if self.revert_of(entry.id)?.is_some() {
                    return Ok(Some(entry));
                }
            }
        }
        Ok(None)
    }

    /// The open entries that have a commit in common with this one.
    pub fn open_entries_sharing_commits(&self, id: EntryId) -> Result<Vec<Entry>> {
        let clause = "settled_at IS NULL AND id <> ?1 AND id IN (
                          SELECT other.entry FROM entry_commits AS own JOIN entry_commits AS other USING (commit_id)
                          WHERE own.entry = ?1
                      ) ORDER BY id";
        self.entries_where(clause, [id])
    }

    /// The landed entries that reverse this one, newest first.
    pub(crate) fn landed_reverts_of(&self, id: EntryId) -> Result<Vec<Entry>> {
        self.entries_where("reverts = ? AND state = 'landed' ORDER BY id DESC", [id])
    }

    /// The landed entry that reversed this one, unless that has been reversed in turn.
    pub fn revert_of(&self, id: EntryId) -> Result<Option<Entry>> {
        for revert in self.landed_reverts_of(id)? {
            if self.revert_of(revert.id)?.is_none() {
                return Ok(Some(revert));
            }
        }
        Ok(None)
    }

    /// The newest entry of another branch that was turned away or withdrawn, and whose head is among these
    /// commits and in no other entry that has landed or may.
    pub fn withdrawn_among(&self, branch: &str, commits: &[CommitId]) -> Result<Option<Entry>> {
        let clause = "head = ?1 AND branch <> ?2 AND NOT EXISTS (
                          SELECT 1 FROM entry_commits CROSS JOIN entries AS other ON other.id = entry
                          WHERE commit_id = ?1 AND (other.settled_at IS NULL OR other.state = 'landed')
                      ) ORDER BY id";
        for commit in commits.iter().rev() {
            if let Some(entry) = self.entries_where(clause, (commit, branch))?.pop() {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    /// Whether any entry has had one of these commits, or has landed as one. It is quicker than reading entries.
    pub fn knows_any_of(&self, commits: &[CommitId]) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM json_each(?) AS given WHERE
                       EXISTS (SELECT 1 FROM entry_commits WHERE commit_id = given.value)
                       OR EXISTS (SELECT 1 FROM entries WHERE head = given.value OR landed_commit = given.value))";
        self.value(sql, [to_json(&commits)])
    }

    /// The newest entry that `new` is a later version of. A revert and somebody's branch may have the same name.
    pub(crate) fn earlier_version_of(&self, new: &NewEntry) -> Result<Option<Entry>> {
        let clause = "branch = ? AND reverts IS ? AND lands_again IS NULL ORDER BY id DESC LIMIT 1";
        Ok(self.entries_where(clause, (&new.branch, new.reverts))?.pop())
    }

    pub(crate) fn count_open_entries(&self) -> Result<u32> {
        self.value("SELECT count(*) FROM entries WHERE settled_at IS NULL AND target = ?", [self.target])
    }
}

impl Tx<'_> {
    pub(crate) fn insert_entry(&self, new: &NewEntry, fork: Option<&CommitId>) -> Result<EntryId> {
        let sql = "INSERT INTO entries (target, branch, head, agent, fork, priority, summary, meta, intents, reverts,
                                        enqueued_at)
                   VALUES (?, ?, ?, ?, ?, coalesce(?, 0), ?, ?, ?, ?, ?) RETURNING id";
        let NewEntry { branch, head, agent, priority, summary, reverts, .. } = new;
        let meta = to_json(&new.meta);
        let intents = to_json(&new.intents);
        let now = Timestamp::now();
        let id =
            self.value(sql, (self.target, branch, head, agent, fork, priority, summary, meta, intents, reverts, now))?;
        if let Some(original) = new.backports {
            self.execute("UPDATE entries SET backports = ?2 WHERE id = ?1", (id, original))?;
        }
        self.set_commits(id, &new.commits)?;
        Ok(id)
    }

    /// Adds an entry whose head is the commit that this one landed as.
    pub(crate) fn insert_copy_of_landed(&self, landed: EntryId) -> Result<EntryId> {
        let sql = "INSERT INTO entries (target, branch, head, agent, fork, priority, summary, meta, intents,
                                        enqueued_at, lands_again)
                   SELECT target, branch, landed_commit, agent, landed_on, priority, summary, meta, intents, ?2, id
                   FROM entries WHERE id = ?1 RETURNING id";
        self.value(sql, (landed, Timestamp::now()))
    }

    /// Replaces the list of the entry's commits.
    pub(crate) fn set_commits(&self, id: EntryId, commits: &[CommitId]) -> Result<()> {
        self.execute("DELETE FROM entry_commits WHERE entry = ?", [id])?;
        self.execute("INSERT OR IGNORE INTO entry_commits SELECT value, ? FROM json_each(?)", (id, to_json(&commits)))
            .map(drop)
    }

    /// Overwrites the priority, the summary and the keys of the meta data that `new` has.
    pub(crate) fn update_settings(&self, id: EntryId, new: &NewEntry) -> Result<()> {
        let sql = "UPDATE entries SET priority = coalesce(?2, priority), summary = coalesce(?3, summary),
                   meta = json_patch(meta, ?4) WHERE id = ?1";
        self.execute(sql, (id, new.priority, &new.summary, to_json(&new.meta))).map(drop)
    }

    /// Changes the state of an open entry. It gives `false` if the entry is settled, or in that state already.
    pub(crate) fn set_state(&self, id: EntryId, state: &EntryState) -> Result<bool> {
        let sql = "UPDATE entries SET state = ?2, waiting_for = ?3, detail = ?4, settled_at = ?5
                   WHERE id = ?1 AND settled_at IS NULL AND (state <> ?2 OR waiting_for IS NOT ?3)";
        let waiting_for = if let EntryState::Open(standing) = state { standing.waiting_for() } else { None };
        if self.execute(sql, (id, state.word(), waiting_for, state.detail(), state.settled_at()))? == 0 {
            return Ok(false);
        }
        match state {
            EntryState::Landed { landed: LandedAs { commit, on, checks, resolved, .. }, .. } => {
                let sql =
                    "UPDATE entries SET landed_commit = ?2, landed_on = ?3, checks = ?4, resolved = ?5 WHERE id = ?1";
                self.execute(sql, (id, commit, on, to_json(checks), to_json(resolved)))?;
            }
            EntryState::Rejected {
                rejection: Rejection { reason, files, with, log, resolved, failed_tests, .. },
                ..
            } => {
                let sql = "UPDATE entries SET reason = ?2, files = ?3, with_entries = ?4, log = ?5, resolved = ?6,
                           failed_tests = ?7 WHERE id = ?1";
                let log = log.as_ref().map(|log| log.to_string_lossy());
                self.execute(
                    sql,
                    (id, reason, to_json(files), to_json(with), log, to_json(resolved), to_json(failed_tests)),
                )?;
            }
            EntryState::Open(_) | EntryState::Cancelled { .. } | EntryState::Superseded { .. } => {}
        }
        Ok(true)
    }

    /// Replaces the entries that a rejection names.
    pub(crate) fn set_rejected_with(&self, id: EntryId, with: &BTreeSet<EntryId>) -> Result<()> {
        self.execute("UPDATE entries SET with_entries = ?2 WHERE id = ?1", (id, to_json(with))).map(drop)
    }

    /// Notes whether the entry has been tried as a fix for the red base.
    pub(crate) fn set_tried(&self, id: EntryId, tried: bool) -> Result<()> {
        self.execute("UPDATE entries SET tried = ?2 WHERE id = ?1", (id, tried)).map(drop)
    }

    /// Notes that no open entry has been tried as a fix.
    pub(crate) fn forget_tries(&self) -> Result<()> {
        let sql = "UPDATE entries SET tried = 0 WHERE settled_at IS NULL AND tried AND target = ?";
        self.execute(sql, [self.target]).map(drop)
    }
}
