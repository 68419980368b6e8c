//! Reviewers' verdicts, each bound to one head and its fork point.

use serde_json::json;

use super::connection::{Queries, Tx};
use crate::error::Result;
use crate::model::{CommitId, Entry, Reason, Rejection, Review};

fn stored(fork: Option<&CommitId>) -> &str {
    fork.map_or("", CommitId::as_str)
}

impl Queries {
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

    /// Whether enough agents other than its author approve of exactly this entry.
    pub fn is_approved(&self, entry: &Entry, required: u32) -> Result<bool> {
        let sql = "SELECT count(*) >= ? FROM reviews WHERE head = ? AND fork = ? AND reviewer <> ? AND approved";
        // What lands again was approved when it first landed.
        Ok(required == 0
            || entry.lands_again.is_some()
            || self.value(sql, (required, &entry.head, stored(entry.fork.as_ref()), &entry.agent))?)
    }
}

impl Tx<'_> {
    /// Replaces the reviewer's earlier verdict. A rejection rejects the open entries that it is bound to.
    pub fn add_review(&self, review: &Review) -> Result<()> {
        let Review { head, fork, reviewer, approved, note, at } = review;
        self.execute(
            "REPLACE INTO reviews VALUES (?, ?, ?, ?, ?, ?)",
            (head, stored(fork.as_ref()), reviewer, approved, note, at),
        )?;
        let mut bound = self.entries_with_head(head)?;
        bound.retain(|entry| entry.state.is_open() && entry.fork == *fork);
        let data = json!({"head": head, "fork": fork, "approved": approved, "detail": note});
        self.record("reviewed", bound.first().map(|entry| entry.id), Some(reviewer), data)?;
        for entry in &bound {
            self.execute("UPDATE entries SET tried = 0 WHERE id = ?", [entry.id])?;
            self.apply_objections(entry)?;
        }
        self.announce_work()
    }

    /// Rejects the entry if a reviewer's standing verdict is against it.
    pub fn apply_objections(&self, entry: &Entry) -> Result<()> {
        let reviews = self.reviews_of(&entry.head, entry.fork.as_ref())?;
        let Some(Review { reviewer, note, .. }) = reviews.iter().find(|review| !review.approved) else { return Ok(()) };
        let note = note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
        self.reject(entry.id, &Rejection::new(Reason::Review, format!("{reviewer} turned it down in review{note}")))
    }
}
