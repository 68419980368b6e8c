//! The recorded intent to move a branch: the point of no return.

use super::connection::{Queries, Tx, from_json, to_json};
use crate::clock::{Timestamp, WallClock};
use crate::error::Result;
use crate::model::{BranchName, CheckName, CommitId, EntryId, Landing, QueueEvent, TreeId};
use crate::store::values::Row;

/// The target of the row of `moves` that a query is at.
const TARGET_OF_MOVE: &str = "coalesce((SELECT target FROM move_targets WHERE move = id), 1)";

/// Which branch a move moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MoveKind {
    /// Staging.
    Landing,
    /// Main.
    Promotion,
    /// The remote branch of a pull request.
    Proposal,
    /// Staging, or the local main, going back to a main that was rewritten.
    Rebuild,
}

impl MoveKind {
    fn as_str(self) -> &'static str {
        match self {
            Self::Landing => "landing",
            Self::Promotion => "promotion",
            Self::Proposal => "proposal",
            Self::Rebuild => "rebuild",
        }
    }
}

/// The intent to move a branch. It is recorded only for a gated commit or a rebuild, so whoever finds it may complete it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Move {
    pub id: i64,
    pub branch: BranchName,
    /// With a remote, the branch there moves first.
    pub remote: Option<String>,
    /// What the branch must be at: the remote's, if there is one.
    pub from: Option<CommitId>,
    pub to: CommitId,
    pub landings: Vec<Landing>,
    pub checks: Vec<CheckName>,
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
    /// The oldest move of this kind that was recorded and has not been made or given up.
    pub fn pending_move(&self, kind: MoveKind) -> Result<Option<Move>> {
        let sql = format!(
            "SELECT * FROM moves INDEXED BY moves_pending
             WHERE outcome IS NULL AND kind = ? AND {TARGET_OF_MOVE} = ? ORDER BY id"
        );
        self.first(&sql, (kind.as_str(), self.target), read_move)
    }

    /// The last moves of this kind that were made, newest first.
    pub fn completed_moves(&self, kind: MoveKind, limit: u32) -> Result<Vec<Move>> {
        let sql = format!(
            "SELECT * FROM moves WHERE kind = ? AND outcome = 'done' AND {TARGET_OF_MOVE} = ? ORDER BY id DESC LIMIT ?"
        );
        self.all(&sql, (kind.as_str(), self.target, limit), read_move)
    }

    /// The latest landing or rebuild. A rebuild moves staging after main, so this is always a move of staging.
    pub fn last_move_of_staging(&self) -> Result<Option<Move>> {
        let mut latest = self.completed_moves(MoveKind::Landing, 1)?;
        latest.extend(self.completed_moves(MoveKind::Rebuild, 1)?);
        Ok(latest.into_iter().max_by_key(|done| done.id))
    }

    /// Whether the last verdict of a promote on this tree was red.
    pub fn has_failed_its_last_promote(&self, tree: &TreeId) -> Result<bool> {
        let sql =
            "SELECT result = 'red' FROM runs WHERE tree = ? AND purpose = 'promote' AND result IN ('green', 'red')
                   AND target = ? ORDER BY id DESC LIMIT 1";
        Ok(self.first(sql, (tree, self.target), |row| row.get(0))?.unwrap_or(false))
    }

    /// Whether a pending move pushes this commit to this branch. The push guard lets such a push through.
    pub fn intends_to_push(&self, branch: &str, commit: &CommitId) -> Result<bool> {
        let sql = "SELECT count(*) > 0 FROM moves INDEXED BY moves_pending
                   WHERE outcome IS NULL AND remote IS NOT NULL AND branch = ? AND to_commit = ?";
        self.value(sql, (branch, commit))
    }

    /// Whether the entry is in a pending landing, and so can no longer be withdrawn.
    pub fn is_being_published(&self, entry: EntryId) -> Result<bool> {
        let pending = self.pending_move(MoveKind::Landing)?;
        Ok(pending.is_some_and(|pending| pending.landings.iter().any(|landing| landing.entry == entry)))
    }
}

impl Tx<'_> {
    pub(crate) fn intend(
        &self,
        kind: MoveKind,
        (remote, branch): (Option<&str>, &BranchName),
        from: Option<&CommitId>,
        to: &CommitId,
        checks: &[CheckName],
        landings: &[Landing],
    ) -> Result<Move> {
        let sql = "INSERT INTO moves VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL) RETURNING id";
        let (landings, checks) = (to_json(&landings), to_json(&checks));
        let id: i64 = self.value(sql, (kind.as_str(), branch, remote, from, to, landings, checks, Timestamp::now()))?;
        self.execute("INSERT INTO move_targets VALUES (?, ?)", (id, self.target))?;
        self.one("SELECT * FROM moves WHERE id = ?", [id], read_move)
    }

    /// Records the one kind of move that may go backward. A person has asked for it.
    pub(crate) fn intend_rebuild(&self, branch: &BranchName, from: &CommitId, to: &CommitId) -> Result<()> {
        self.intend(MoveKind::Rebuild, (None, branch), Some(from), to, &[], &[]).map(drop)
    }

    pub(crate) fn mark_move_done(&self, done: &Move) -> Result<()> {
        self.execute("UPDATE moves SET outcome = 'done' WHERE id = ?", [done.id]).map(drop)
    }

    pub(crate) fn abandon_move(&self, abandoned: &Move, cause: &str) -> Result<()> {
        self.execute("UPDATE moves SET outcome = 'abandoned' WHERE id = ?", [abandoned.id])?;
        let Move { branch, to, .. } = abandoned.clone();
        self.record(None, None, &QueueEvent::MoveAbandoned { branch, commit: to, detail: cause.into() })
    }
}
