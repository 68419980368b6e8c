//! Reviewers' verdicts, each bound to one head and its fork point.

use super::connection::{Queries, Tx};
use crate::error::Result;
use crate::model::{CommitId, Review};

fn stored(fork: Option<&CommitId>) -> &str {
    fork.map_or("", CommitId::as_str)
}

impl Queries {
    /// Each reviewer's latest verdict on this head and fork point, oldest first.
    pub fn reviews_of(&self, head: &CommitId, fork: Option<&CommitId>) -> Result<Vec<Review>> {
        self.all("SELECT * FROM reviews WHERE head = ? AND fork = ? ORDER BY at", (head, stored(fork)), |row| {
            Ok(Review {
                head: row.get("head")?,
                fork: CommitId::parse(&row.get::<String>("fork")?),
                reviewer: row.get("reviewer")?,
                approved: row.get("approved")?,
                note: row.get("note")?,
                at: row.get("at")?,
            })
        })
    }
}

impl Tx<'_> {
    /// Replaces the reviewer's earlier verdict on the same head and fork point.
    pub(crate) fn replace_review(&self, review: &Review) -> Result<()> {
        let Review { head, fork, reviewer, approved, note, at } = review;
        let values = (head, stored(fork.as_ref()), reviewer, approved, note, at);
        self.execute("REPLACE INTO reviews VALUES (?, ?, ?, ?, ?, ?)", values).map(drop)
    }
}
