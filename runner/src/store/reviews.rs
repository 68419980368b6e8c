//! Reviewers' verdicts, each bound to one head and its fork point.

use super::connection::{Queries, Tx, to_json};
use crate::error::Result;
use crate::model::{CommitId, Entry, EntryId, Hold, Review};

fn stored(fork: Option<&CommitId>) -> &str {
    fork.map_or("", CommitId::as_str)
}

impl Queries {
    /// The open entries that have a hold, whether or not an approval has released it.
    pub(crate) fn held_entries(&self) -> Result<Vec<Entry>> {
        self.entries_where("settled_at IS NULL AND holds <> '[]'", ())
    }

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
    pub(crate) fn set_holds(&self, id: EntryId, holds: &[Hold]) -> Result<()> {
        self.execute("UPDATE entries SET holds = ?2 WHERE id = ?1", (id, to_json(&holds))).map(drop)
    }

    /// Replaces the reviewer's earlier verdict on the same head and fork point.
    pub(crate) fn replace_review(&self, review: &Review) -> Result<()> {
        let Review { head, fork, reviewer, approved, note, at } = review;
        let values = (head, stored(fork.as_ref()), reviewer, approved, note, at);
        self.execute("REPLACE INTO reviews VALUES (?, ?, ?, ?, ?, ?)", values).map(drop)
    }
}
