//! The recorded intent to move a branch: the point of no return.

use rusqlite::Row;
use serde_json::json;

use super::connection::{Queries, Tx, from_json, to_json};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::gate::Green;
use crate::model::{CommitId, EntryId, Landing, TreeId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MoveKind {
    /// Staging.
    Landing,
    /// Main.
    Promotion,
    /// The remote branch of a pull request.
    Proposal,
}

impl MoveKind {
    fn as_str(self) -> &'static str {
        match self {
            Self::Landing => "landing",
            Self::Promotion => "promotion",
            Self::Proposal => "proposal",
        }
    }
}

/// Only a `Green` can become one, so whoever finds it may complete it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Move {
    pub id: i64,
    pub branch: String,
    /// With a remote, the branch there moves first.
    pub remote: Option<String>,
    /// What the branch must be at: the remote's, if there is one.
    pub from: Option<CommitId>,
    pub to: CommitId,
    pub landings: Vec<Landing>,
    pub checks: Vec<String>,
    pub at: Timestamp,
}

fn read_move(row: &Row<'_>) -> rusqlite::Result<Move> {
    Ok(Move {
        id: row.get("id")?,
        branch: row.get("branch")?,
        remote: row.get("remote")?,
        from: row.get("from_commit")?,
        to: row.get("to_commit")?,
        landings: from_json(row, "landings")?,
        checks: from_json(row, "checks")?,
        at: row.get("at")?,
    })
}

impl Queries {
    pub fn pending_move(&self, kind: MoveKind) -> Result<Option<Move>> {
        let sql = "SELECT * FROM moves INDEXED BY moves_pending WHERE outcome IS NULL AND kind = ?";
        self.first(sql, [kind.as_str()], read_move)
    }

    /// Newest first.
    pub fn completed_moves(&self, kind: MoveKind, limit: u32) -> Result<Vec<Move>> {
        let sql = "SELECT * FROM moves WHERE kind = ? AND outcome = 'done' ORDER BY id DESC LIMIT ?";
        self.all(sql, (kind.as_str(), limit), read_move)
    }

    pub fn has_failed_its_last_promote(&self, tree: &TreeId) -> Result<bool> {
        let sql =
            "SELECT result = 'red' FROM runs WHERE tree = ? AND purpose = 'promote' AND result IN ('green', 'red')
                   ORDER BY id DESC LIMIT 1";
        Ok(self.first(sql, [tree], |row| row.get(0))?.unwrap_or(false))
    }

    /// How the push guard knows a push for `land`'s own.
    pub fn intends_to_push(&self, branch: &str, commit: &CommitId) -> Result<bool> {
        let sql = "SELECT count(*) > 0 FROM moves INDEXED BY moves_pending
                   WHERE outcome IS NULL AND remote IS NOT NULL AND branch = ? AND to_commit = ?";
        self.value(sql, (branch, commit))
    }

    pub fn is_being_published(&self, entry: EntryId) -> Result<bool> {
        let pending = self.pending_move(MoveKind::Landing)?;
        Ok(pending.is_some_and(|pending| pending.landings.iter().any(|landing| landing.entry == entry)))
    }
}

impl Tx<'_> {
    pub(crate) fn intend(
        &self,
        kind: MoveKind,
        (remote, branch): (Option<&str>, &str),
        from: Option<&CommitId>,
        green: &Green,
        landings: &[Landing],
    ) -> Result<Move> {
        let sql = "INSERT INTO moves VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL) RETURNING id";
        let (landings, checks) = (to_json(&landings), to_json(&green.checks()));
        let id: i64 =
            self.value(sql, (kind.as_str(), branch, remote, from, green.commit(), landings, checks, Timestamp::now()))?;
        Ok(self.connection.query_row("SELECT * FROM moves WHERE id = ?", [id], read_move)?)
    }

    /// Records that the branch has moved, and lands the entries that rode along.
    pub(crate) fn complete_move(&self, done: &Move, event: &str, agent: Option<&str>) -> Result<()> {
        self.execute("UPDATE moves SET outcome = 'done' WHERE id = ?", [done.id])?;
        let data = json!({"branch": done.branch, "remote": done.remote, "from": done.from, "commit": done.to});
        self.record(event, None, agent, data)?;
        done.landings.iter().try_for_each(|landing| self.land(landing, &done.checks))
    }

    pub(crate) fn abandon_move(&self, abandoned: &Move, cause: &str) -> Result<()> {
        self.execute("UPDATE moves SET outcome = 'abandoned' WHERE id = ?", [abandoned.id])?;
        self.record(
            "move_abandoned",
            None,
            None,
            json!({"branch": abandoned.branch, "commit": abandoned.to, "detail": cause}),
        )
    }
}
