//! Giving an entry its final state, and passing the consequences on to those behind it.

use serde_json::{Value, json};

use super::connection::{Tx, to_json};
use crate::clock::{Timestamp, WallClock};
use crate::error::{Error, Result};
use crate::model::{Entry, EntryId, Landing, Reason, Rejection, State};

impl Tx<'_> {
    /// `false` if it was settled already.
    fn settle(&self, entry: &Entry, state: State, detail: Option<&str>, mut data: Value) -> Result<bool> {
        let sql = "UPDATE entries SET state = ?2, detail = ?3, settled_at = ?4, waiting_for = NULL
                   WHERE id = ?1 AND settled_at IS NULL";
        if self.execute(sql, (entry.id, state, detail, Timestamp::now()))? == 0 {
            return Ok(false);
        }
        data["branch"] = json!(entry.branch);
        data["detail"] = json!(detail);
        self.record(state.as_str(), Some(entry.id), Some(&entry.agent), data)?;
        self.unlink(entry.id)?;
        Ok(true)
    }

    pub(crate) fn land(&self, landing: &Landing, checks: &[String]) -> Result<()> {
        let entry = self.entry(landing.entry)?;
        if self.settle(&entry, State::Landed, landing.note.as_deref(), json!({"commit": landing.commit}))? {
            let sql = "UPDATE entries SET landed_commit = ?2, landed_on = ?3, checks = ?4 WHERE id = ?1";
            self.execute(sql, (entry.id, &landing.commit, &landing.on, to_json(&checks)))?;
            self.execute("DELETE FROM entry_commits WHERE entry = ?", [entry.id])?;
            let sql = "INSERT INTO entry_commits SELECT value, ? FROM json_each(?)";
            self.execute(sql, (entry.id, to_json(&landing.brings)))?;
        }
        Ok(())
    }

    /// Rejects an open entry and all that depend on it. One that is being published is past that.
    pub fn reject(&self, id: EntryId, rejection: &Rejection) -> Result<()> {
        let mut pending = vec![(id, rejection.clone())];
        while let Some((id, Rejection { reason, detail, files, with, log })) = pending.pop() {
            let (entry, children) = (self.entry(id)?, self.children_of(id)?);
            let data = json!({"reason": reason, "with": with});
            if self.is_being_published(id)? || !self.settle(&entry, State::Rejected, Some(&detail), data)? {
                continue;
            }
            let sql = "UPDATE entries SET reason = ?2, files = ?3, with_entries = ?4, log = ?5 WHERE id = ?1";
            self.execute(
                sql,
                (id, reason, to_json(&files), to_json(&with), log.as_ref().map(|log| log.to_string_lossy())),
            )?;
            pending.extend(children.into_iter().map(|child| (child, orphaned(&entry, "was rejected"))));
        }
        Ok(())
    }

    /// Cancels these, and only then rejects what else depends on them.
    pub fn cancel(&self, ids: &[EntryId], by: &str) -> Result<()> {
        let mut orphans = Vec::new();
        for &id in ids {
            let entry = self.entry(id)?;
            if self.is_being_published(id)? {
                let message =
                    format!("{} has passed the gate and is being published; it is too late to cancel", entry.label());
                return Err(Error::refused("too_late", message, format!("land wait {id}, then land revert {id}")));
            }
            orphans.extend(self.children_of(id)?.into_iter().map(|child| (child, orphaned(&entry, "was cancelled"))));
            self.settle(&entry, State::Cancelled, Some(&format!("cancelled by {by}")), json!({"by": by}))?;
        }
        orphans.iter().try_for_each(|(child, rejection)| self.reject(*child, rejection))?;
        self.announce_work()
    }

    pub(super) fn supersede(&self, old: &Entry, by: EntryId, keeps_its_commits: bool) -> Result<()> {
        let children = self.children_of(old.id)?;
        self.settle(old, State::Superseded, Some(&format!("replaced by #{by}")), json!({"by": by}))?;
        children.into_iter().try_for_each(|child| match keeps_its_commits {
            true => self.depend(child, by),
            false => self.reject(child, &orphaned(old, "was rewritten")),
        })
    }
}

fn orphaned(parent: &Entry, fate: &str) -> Rejection {
    let detail = format!("it depends on {}, which {fate}", parent.label());
    Rejection { with: vec![parent.id], ..Rejection::new(Reason::Dependency, detail) }
}
