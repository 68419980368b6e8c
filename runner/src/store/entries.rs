//! Looking entries up, and admitting new ones.

use std::collections::BTreeMap;

use serde_json::json;

use super::connection::{Queries, Tx, from_json, path_in, to_json};
use crate::clock::{Timestamp, WallClock};
use crate::error::{Error, Result};
use crate::model::{CommitId, Entry, EntryId, State, WaitingFor};
use crate::store::values::{Params, Row};

const MOST_OPEN_ENTRIES: i64 = 10_000;

#[derive(Debug, Clone)]
pub struct NewEntry {
    pub branch: String,
    pub head: CommitId,
    pub agent: String,
    /// Its commits beyond staging and main, parents first. They may begin at the head of another open entry.
    pub commits: Vec<CommitId>,
    /// Where those commits leave staging or main.
    pub fork: Option<CommitId>,
    pub priority: Option<i64>,
    pub after: Vec<EntryId>,
    pub summary: Option<String>,
    pub meta: BTreeMap<String, String>,
    pub intents: Vec<String>,
    pub reverts: Option<EntryId>,
}

#[derive(Debug, Clone)]
pub struct Admitted {
    pub id: EntryId,
    /// `false` if this head was open already.
    pub is_new: bool,
    pub superseded: Option<EntryId>,
}

fn read_entry(row: &Row<'_>) -> rusqlite::Result<Entry> {
    Ok(Entry {
        id: row.get("id")?,
        branch: row.get("branch")?,
        head: row.get("head")?,
        agent: row.get("agent")?,
        state: row.get("state")?,
        reason: row.get("reason")?,
        files: from_json(row, "files")?,
        with: from_json(row, "with_entries")?,
        log: path_in(row, "log")?,
        waiting_for: row.get("waiting_for")?,
        landed_commit: row.get("landed_commit")?,
        landed_on: row.get("landed_on")?,
        fork: row.get("fork")?,
        priority: row.get("priority")?,
        summary: row.get("summary")?,
        meta: from_json(row, "meta")?,
        intents: from_json(row, "intents")?,
        checks: from_json(row, "checks")?,
        detail: row.get("detail")?,
        reverts: row.get("reverts")?,
        enqueued_at: row.get("enqueued_at")?,
        settled_at: row.get("settled_at")?,
        tried: row.get("tried")?,
        lands_again: row.get("lands_again")?,
    })
}

impl Queries {
    pub(super) fn entries_where(&self, clause: &str, params: impl Params) -> Result<Vec<Entry>> {
        self.all(&format!("SELECT * FROM entries WHERE {clause}"), params, read_entry)
    }

    pub fn find_entry(&self, id: EntryId) -> Result<Option<Entry>> {
        Ok(self.entries_where("id = ?", [id])?.pop())
    }

    pub fn entry(&self, id: EntryId) -> Result<Entry> {
        self.find_entry(id)?
            .ok_or_else(|| Error::usage("unknown_entry", format!("there is no entry #{id}"), "land status"))
    }

    /// By id.
    pub fn open_entries(&self) -> Result<Vec<Entry>> {
        self.entries_where("settled_at IS NULL ORDER BY id", ())
    }

    pub fn all_entries(&self) -> Result<Vec<Entry>> {
        self.entries_where("true ORDER BY id", ())
    }

    /// Newest first.
    pub fn recently_settled(&self, limit: u32) -> Result<Vec<Entry>> {
        self.entries_where("settled_at IS NOT NULL ORDER BY settled_at DESC, id DESC LIMIT ?", [limit])
    }

    pub fn latest_entry_of(&self, branch: &str) -> Result<Option<Entry>> {
        Ok(self.entries_where("branch = ? ORDER BY id DESC LIMIT 1", [branch])?.pop())
    }

    /// Oldest first.
    pub fn entries_of(&self, branch: &str) -> Result<Vec<Entry>> {
        self.entries_where("branch = ? ORDER BY id", [branch])
    }

    /// Oldest first.
    pub fn entries_with_head(&self, head: &CommitId) -> Result<Vec<Entry>> {
        self.entries_where("head = ? ORDER BY id", [head])
    }

    /// The entry whose last commit on staging this is.
    pub fn entry_landed_as(&self, commit: &CommitId) -> Result<Option<Entry>> {
        Ok(self.entries_where("landed_commit = ?1 AND landed_on <> ?1 ORDER BY id LIMIT 1", [commit])?.pop())
    }

    /// Reverted since or not.
    pub fn entries_that_brought(&self, source: &CommitId) -> Result<Vec<Entry>> {
        let clause = "id IN (SELECT entry FROM entry_commits WHERE commit_id = ?) AND state = 'landed' ORDER BY id";
        self.entries_where(clause, [source])
    }

    /// Whether a revert of any entry has landed since this one did.
    pub(crate) fn has_any_revert_since(&self, landed: &Entry) -> Result<bool> {
        let sql = "SELECT count(*) > 0 FROM entries INDEXED BY entries_by_reverted
                   WHERE reverts IS NOT NULL AND state = 'landed' AND settled_at >= ?";
        self.value(sql, [landed.settled_at])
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

    /// Newest first.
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
        commits
            .iter()
            .rev()
            .find_map(|commit| self.entries_where(clause, (commit, branch)).map(|mut all| all.pop()).transpose())
            .transpose()
    }

    /// Where a branch's own commits begin: at the newest that is another branch's open or landed
    /// entry, or else at `fork`.
    pub fn fork_among(&self, branch: &str, commits: &[CommitId], fork: Option<CommitId>) -> Result<Option<CommitId>> {
        let counts = |entry: &Entry| entry.state == State::Landed || (entry.state.is_open() && entry.branch != branch);
        for commit in commits.iter().rev().skip(1) {
            if self.entries_with_head(commit)?.iter().any(counts) {
                return Ok(Some(commit.clone()));
            }
        }
        Ok(fork)
    }
}

impl Tx<'_> {
    /// Adds an entry, in place of the branch's open one. The same head again, or a new head of an
    /// open or rejected entry, changes only the settings that the caller spelled out.
    pub fn admit(&self, new: &NewEntry) -> Result<Admitted> {
        // A revert and somebody's branch may happen to have the same name.
        let clause = "branch = ? AND reverts IS ? AND lands_again IS NULL ORDER BY id DESC LIMIT 1";
        let latest = self.entries_where(clause, (&new.branch, new.reverts))?.pop();
        let new = &self.with_settings_of(latest.as_ref(), new)?;
        let open = latest.filter(|entry| entry.state.is_open());
        let admitted = match open {
            Some(same) if same.head == new.head => {
                let sql = "UPDATE entries SET priority = coalesce(?2, priority), summary = coalesce(?3, summary),
                           meta = json_patch(meta, ?4) WHERE id = ?1";
                self.execute(sql, (same.id, new.priority, &new.summary, to_json(&new.meta)))?;
                Admitted { id: same.id, is_new: false, superseded: None }
            }
            _ => {
                let id = self.insert_entry(new)?;
                let replaced = match open {
                    Some(old) if !self.is_being_published(old.id)? => Some(old),
                    _ => None,
                };
                self.link_stack(id, new, replaced.as_ref().map(|old| old.id))?;
                if let Some(old) = &replaced {
                    self.supersede(old, id, new.commits.contains(&old.head))?;
                }
                Admitted { id, is_new: true, superseded: replaced.map(|old| old.id) }
            }
        };
        for &parent in &new.after {
            let entry = self.entry(admitted.id)?;
            if self.entry(parent)?.state.is_open() && entry.state.is_open() {
                self.order_after(&entry, parent)?;
            }
        }
        if self.value::<i64>("SELECT count(*) FROM entries WHERE settled_at IS NULL", ())? > MOST_OPEN_ENTRIES {
            let message = "the queue is at its limit of 10,000 open entries";
            return Err(Error::usage("queue_full", message, "land run, or land cancel some entries"));
        }
        self.announce_work()?;
        Ok(admitted)
    }

    fn with_settings_of(&self, earlier: Option<&Entry>, new: &NewEntry) -> Result<NewEntry> {
        let mut new = new.clone();
        let Some(earlier) = earlier else { return Ok(new) };
        let is_same_work = earlier.state.is_open() || earlier.state == State::Rejected;
        if !is_same_work || self.is_being_published(earlier.id)? {
            return Ok(new);
        }
        new.priority = new.priority.or(Some(earlier.priority));
        new.summary = new.summary.or_else(|| earlier.summary.clone());
        new.meta = earlier.meta.clone().into_iter().chain(new.meta).collect();
        if new.after.is_empty() {
            new.after = self.named_parents_of(earlier)?;
        }
        Ok(new)
    }

    fn insert_entry(&self, new: &NewEntry) -> Result<EntryId> {
        let fork = self.fork_among(&new.branch, &new.commits, new.fork.clone())?;
        let sql =
            "INSERT INTO entries (branch, head, agent, fork, priority, summary, meta, intents, reverts, enqueued_at)
                   VALUES (?, ?, ?, ?, coalesce(?, 0), ?, ?, ?, ?, ?) RETURNING id";
        let (meta, intents, now) = (to_json(&new.meta), to_json(&new.intents), Timestamp::now());
        let id = self.value(
            sql,
            (&new.branch, &new.head, &new.agent, fork, new.priority, &new.summary, meta, intents, new.reverts, now),
        )?;
        for commit in &new.commits {
            self.execute("INSERT INTO entry_commits VALUES (?, ?)", (commit, id))?;
        }
        self.record("enqueued", Some(id), Some(&new.agent), json!({"branch": new.branch, "head": new.head}))?;
        Ok(id)
    }

    /// Sets how an open entry stands. A settled one is left alone.
    pub fn set_standing(&self, entry: &Entry, state: State, waiting_for: Option<WaitingFor>) -> Result<()> {
        let sql = "UPDATE entries SET state = ?2, waiting_for = ?3 WHERE id = ?1 AND settled_at IS NULL
                   AND (state <> ?2 OR waiting_for IS NOT ?3)";
        if self.execute(sql, (entry.id, state, waiting_for))? == 0 {
            return Ok(());
        }
        let data = json!({"branch": entry.branch, "waiting_for": waiting_for});
        self.record(state.as_str(), Some(entry.id), Some(&entry.agent), data)
    }

    /// Notes that the pause in force has had its try at this entry.
    pub fn mark_tried(&self, id: EntryId) -> Result<()> {
        self.execute("UPDATE entries SET tried = 1 WHERE id = ?", [id]).map(drop)
    }

    /// Adds what `land show --why` found to a rejection.
    pub fn explain_rejection(&self, entry: &Entry, with: &[EntryId], finding: &str) -> Result<()> {
        let all: std::collections::BTreeSet<_> = entry.with.iter().chain(with).collect();
        self.execute("UPDATE entries SET with_entries = ?2 WHERE id = ?1", (entry.id, to_json(&all)))?;
        self.record("explained", Some(entry.id), Some(&entry.agent), json!({"with": with, "detail": finding}))
    }
}
