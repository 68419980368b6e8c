//! The rows of pull requests, and how far each landed entry has come.

use land_core::pull_request::{MergedRequest, Opening, Proposal, PullRequest, Sighting};

use super::connection::{Queries, Tx, from_json, to_json};
use super::values::Row;
use crate::clock::{Timestamp, WallClock};
use crate::error::Result;
use crate::model::{BranchName, CommitId, Entry, EntryId, Shipping};

/// The events of entries that have landed already. The index is used only if its own condition is spelt out.
const AFTER_LANDING: &str =
    "events INDEXED BY events_after_landing WHERE kind IN ('taken_out', 'edited', 'flaky_test')";

fn read_request(row: &Row<'_>) -> rusqlite::Result<PullRequest> {
    Ok(PullRequest {
        id: row.get("id")?,
        branch: row.get("branch")?,
        first: from_json(row, "first")?,
        updates: from_json(row, "updates")?,
        opening: from_json(row, "opening")?,
        url: row.get("url")?,
        seen: Sighting {
            head: row.get("head")?,
            forge_ref: row.get("forge_ref")?,
            main: row.get("main")?,
            doubt: row.get("doubt")?,
        },
        proposed_at: row.get("proposed_at")?,
        looked_at: row.get("looked_at")?,
    })
}

fn read_merged(row: &Row<'_>) -> rusqlite::Result<MergedRequest> {
    Ok(MergedRequest {
        id: row.get("id")?,
        staging: row.get("staging")?,
        merged_as: row.get("merged_as")?,
        main: row.get("main")?,
        outcome: row.get("outcome")?,
    })
}

impl Queries {
    /// The open pull requests, newest first. Only `promote --branch` makes more than one.
    pub fn open_pull_requests(&self) -> Result<Vec<PullRequest>> {
        let sql = "SELECT * FROM pull_requests WHERE target = ? AND state = 'open' ORDER BY id DESC";
        self.all(sql, [self.target], read_request)
    }

    /// The open pull request from this branch.
    pub fn pull_request_from(&self, branch: &str) -> Result<Option<PullRequest>> {
        Ok(self.open_pull_requests()?.into_iter().find(|request| request.branch == branch))
    }

    /// The last pull requests that were merged, newest first.
    pub(crate) fn merged_pull_requests(&self, limit: u32) -> Result<Vec<MergedRequest>> {
        let sql = "SELECT * FROM pull_requests WHERE target = ? AND state = 'merged' ORDER BY id DESC LIMIT ?";
        self.all(sql, (self.target, limit), read_merged)
    }

    /// Whether a promote pushed this very commit to the branch, or it was the head of a request that was merged.
    pub(crate) fn is_spent_head(&self, branch: &str, commit: &CommitId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM moves WHERE kind = 'proposal' AND branch = ?1 AND to_commit = ?2)
                       OR EXISTS (SELECT 1 FROM pull_requests WHERE state = 'merged' AND branch = ?1 AND head = ?2)";
        self.value(sql, (branch, commit))
    }

    /// The addresses of the open pull requests into other targets.
    pub(crate) fn urls_of_other_targets(&self) -> Result<Vec<String>> {
        let sql = "SELECT url FROM pull_requests WHERE target <> ? AND state = 'open' AND url IS NOT NULL";
        self.all(sql, [self.target], |row| row.get(0))
    }

    /// The last entries that reviewers took out or changed, newest first.
    pub(crate) fn last_taken_out_or_edited(&self, limit: u32) -> Result<Vec<Entry>> {
        let clause = format!(
            "id IN (SELECT entry FROM {AFTER_LANDING} AND kind <> 'flaky_test' ORDER BY id DESC LIMIT ?)
             AND shipping IN ('taken_out', 'shipped') ORDER BY id DESC"
        );
        self.entries_where(&clause, [limit])
    }

    /// Whether reviewers have taken any entry out since this one landed.
    pub(crate) fn has_any_take_out_since(&self, landed: &Entry) -> Result<bool> {
        let sql = format!("SELECT EXISTS (SELECT 1 FROM {AFTER_LANDING} AND kind = 'taken_out' AND at >= ?)");
        self.value(&sql, [landed.state.settled_at()])
    }

    pub(crate) fn draft(&self) -> Result<Option<Proposal>> {
        self.first("SELECT proposal FROM drafts WHERE target = ?", [self.target], |row| from_json(row, "proposal"))
    }

    /// The entries that landed as one of these commits, also those that added no commit of their own. Oldest first.
    pub(crate) fn entries_landed_among(&self, commits: &[CommitId]) -> Result<Vec<Entry>> {
        let clause = "landed_commit IN (SELECT value FROM json_each(?)) ORDER BY settled_at, id";
        self.entries_where(clause, [to_json(&commits)])
    }

    /// The last commit of each entry that has landed and come no further. With `among`, only those commits count.
    pub(crate) fn landings_to_ship(&self, among: Option<&[CommitId]>) -> Result<Vec<CommitId>> {
        let filter = if among.is_some() { "landed_commit IN (SELECT value FROM json_each(?2))" } else { "?2 IS NULL" };
        let sql = format!(
            "SELECT DISTINCT landed_commit FROM entries INDEXED BY entries_to_ship
             WHERE target = ?1 AND state = 'landed' AND shipping IS NULL AND {filter}"
        );
        self.all(&sql, (self.target, among.map(|commits| to_json(&commits))), |row| row.get(0))
    }

    pub(crate) fn searched_mains(&self) -> Result<Option<Vec<CommitId>>> {
        self.first("SELECT tips FROM searched_mains WHERE target = ?", [self.target], |row| from_json(row, "tips"))
    }
}

impl Tx<'_> {
    pub(crate) fn set_draft(&self, proposal: &Proposal) -> Result<()> {
        self.execute("REPLACE INTO drafts VALUES (?, ?)", (self.target, to_json(proposal))).map(drop)
    }

    pub(crate) fn insert_pull_request(&self, branch: &BranchName, first: &Proposal) -> Result<()> {
        let sql = "INSERT INTO pull_requests (target, branch, first, proposed_at, looked_at, head, main)
                   VALUES (?1, ?2, ?3, ?4, ?4, ?5, ?6)";
        self.execute(sql, (self.target, branch, to_json(first), Timestamp::now(), &first.head, &first.base)).map(drop)
    }

    pub(crate) fn add_update(&self, id: i64, update: &Proposal) -> Result<()> {
        let sql = "UPDATE pull_requests SET updates = json_insert(updates, '$[#]', json(?2)), head = ?3, main = NULL
                   WHERE id = ?1";
        self.execute(sql, (id, to_json(update), &update.head)).map(drop)
    }

    pub(crate) fn set_opening(&self, id: i64, opening: &Opening, url: Option<&str>) -> Result<()> {
        let sql = "UPDATE pull_requests SET opening = ?2, url = coalesce(?3, url) WHERE id = ?1";
        self.execute(sql, (id, to_json(opening), url)).map(drop)
    }

    pub(crate) fn set_sighting(&self, id: i64, Sighting { head, forge_ref, main, doubt }: &Sighting) -> Result<()> {
        let sql = "UPDATE pull_requests SET looked_at = ?2, head = ?3, forge_ref = ?4, main = ?5, doubt = ?6
                   WHERE id = ?1";
        self.execute(sql, (id, Timestamp::now(), head, forge_ref, main, doubt)).map(drop)
    }

    /// Notes that the forge has the update at this position.
    pub(crate) fn mark_received(&self, id: i64, position: usize) -> Result<()> {
        let sql = "UPDATE pull_requests SET updates = json_set(updates, ?2, json('true')) WHERE id = ?1";
        self.execute(sql, (id, format!("$[{position}].was_received"))).map(drop)
    }

    pub(crate) fn mark_merged(&self, merged: &MergedRequest, final_head: &CommitId) -> Result<()> {
        let sql = "UPDATE pull_requests SET state = 'merged', staging = ?2, merged_as = ?3, main = ?4, outcome = ?5,
                                            head = ?6 WHERE id = ?1";
        let MergedRequest { id, staging, merged_as, main, outcome } = merged;
        self.execute(sql, (id, staging, merged_as, main, outcome, final_head)).map(drop)
    }

    pub(crate) fn mark_closed(&self, id: i64) -> Result<()> {
        self.execute("UPDATE pull_requests SET state = 'closed' WHERE id = ?", [id]).map(drop)
    }

    /// Makes a merged request open again, to be judged anew.
    pub(crate) fn mark_open(&self, id: i64) -> Result<()> {
        self.execute("UPDATE pull_requests SET state = 'open', main = NULL WHERE id = ?", [id]).map(drop)
    }

    pub(crate) fn set_shipping(&self, entries: &[EntryId], shipping: Option<Shipping>) -> Result<()> {
        let sql = "UPDATE entries SET shipping = ?2 WHERE id IN (SELECT value FROM json_each(?1))";
        self.execute(sql, (to_json(&entries), shipping)).map(drop)
    }

    /// Makes `in_review` say which entries the open requests bring.
    pub(crate) fn note_entries_in_review(&self) -> Result<()> {
        let requests = self.open_pull_requests()?;
        let entries = Vec::from_iter(requests.iter().flat_map(|request| &request.latest().entries));
        self.execute("UPDATE entries SET shipping = NULL WHERE shipping = 'in_review' AND target = ?", [self.target])?;
        let sql = "UPDATE entries SET shipping = 'in_review'
                   WHERE shipping IS NULL AND id IN (SELECT value FROM json_each(?))";
        self.execute(sql, [to_json(&entries)])?;
        self.execute("DELETE FROM searched_mains WHERE target = ?", [self.target]).map(drop)
    }

    /// Notes that these tips of main were searched, and that they have these landings.
    pub(crate) fn mark_shipped(&self, landings: &[CommitId], mains: &[CommitId]) -> Result<()> {
        let sql = "UPDATE entries SET shipping = 'shipped' WHERE target = ?1 AND state = 'landed' AND shipping IS NULL
                   AND landed_commit IN (SELECT value FROM json_each(?2))";
        self.execute(sql, (self.target, to_json(&landings)))?;
        self.execute("REPLACE INTO searched_mains VALUES (?, ?)", (self.target, to_json(&mains))).map(drop)
    }

    /// Main has dropped these commits, so the entries that landed as them have not shipped after all.
    pub(crate) fn mark_dropped(&self, dropped: &[&CommitId]) -> Result<()> {
        let sql = "UPDATE entries SET shipping = NULL WHERE target = ?1 AND shipping = 'shipped'
                   AND landed_commit IN (SELECT value FROM json_each(?2))";
        self.execute(sql, (self.target, to_json(&dropped)))?;
        let sql = "UPDATE pull_requests SET state = 'closed' WHERE target = ?1 AND state = 'merged'
                   AND merged_as IN (SELECT value FROM json_each(?2))";
        self.execute(sql, (self.target, to_json(&dropped))).map(drop)
    }
}
