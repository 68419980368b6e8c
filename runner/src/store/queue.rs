//! One target's queue as a whole: who runs it, whether it has work, and whether it is paused.

use super::connection::{Queries, Tx, from_json, path_in, to_json};
use crate::clock::{Timestamp, WallClock};
use crate::error::Result;
use crate::model::{AgentName, Pause, QueueEvent};
use crate::os::ProcessId;

/// The last process to take the lease.
#[derive(Debug, Clone)]
pub struct LeaseHolder {
    pub epoch: i64,
    pub process: ProcessId,
    /// Who started it, and so whose environment it has.
    pub agent: AgentName,
    pub since: Timestamp,
    /// It ended in good order.
    pub released: bool,
}

impl Queries {
    /// The last process to take the lease, whether or not it is alive.
    pub fn holder(&self) -> Result<Option<LeaseHolder>> {
        self.first("SELECT * FROM lease WHERE target = ?", [self.target], |row| {
            Ok(LeaseHolder {
                epoch: row.get("epoch")?,
                process: from_json(row, "process")?,
                agent: row.get("agent")?,
                since: row.get("since")?,
                released: row.get("released")?,
            })
        })
    }

    /// Rises whenever there may be something new for a runner to do.
    pub fn revision(&self) -> Result<i64> {
        self.value("SELECT coalesce(max(revision), 0) FROM queue WHERE target = ?", [self.target])
    }

    /// The last revision after which a runner found nothing more to do.
    pub fn handled_revision(&self) -> Result<i64> {
        self.value("SELECT coalesce(max(handled), 0) FROM queue WHERE target = ?", [self.target])
    }

    /// Whether the last runner died, or ended before the latest change.
    pub fn has_unhandled_work(&self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM queue WHERE target = ?1 AND revision > handled)
                       OR EXISTS (SELECT 1 FROM lease WHERE target = ?1 AND NOT released)";
        self.value(sql, [self.target])
    }

    /// The pause in force.
    pub fn pause(&self) -> Result<Option<Pause>> {
        self.first("SELECT * FROM pause WHERE target = ?", [self.target], |row| {
            Ok(Pause {
                reason: row.get("reason")?,
                message: row.get("message")?,
                hint: row.get("hint")?,
                log: path_in(row, "log")?,
                since: row.get("since")?,
                context: row.get("context")?,
            })
        })
    }

    /// Whether a pause is in force that no runner may end.
    pub fn is_paused_for_person(&self) -> Result<bool> {
        Ok(self.pause()?.is_some_and(|pause| pause.reason.needs_a_person()))
    }

    /// When a runner last finished trying a pause again.
    pub(crate) fn retried_at(&self) -> Result<Timestamp> {
        self.value("SELECT coalesce(max(at), 0) FROM retries WHERE target = ?", [self.target])
    }

    pub(crate) fn swept_at(&self) -> Result<Timestamp> {
        self.value("SELECT coalesce(max(swept_at), 0) FROM queue WHERE target = ?", [self.target])
    }
}

impl Tx<'_> {
    /// Raises the revision, so that a runner looks at the queue again.
    pub fn announce_work(&self) -> Result<()> {
        let sql = "INSERT INTO queue VALUES (?, 1, 0, 0) ON CONFLICT DO UPDATE SET revision = revision + 1";
        self.execute(sql, [self.target]).map(drop)
    }

    pub(crate) fn take_lease(&self, epoch: i64, process: &ProcessId, agent: &str, takeover: bool) -> Result<()> {
        self.execute(
            "REPLACE INTO lease VALUES (?, ?, ?, ?, ?, 0)",
            (self.target, epoch, to_json(process), agent, Timestamp::now()),
        )?;
        self.record(None, Some(agent), &QueueEvent::RunnerStarted { epoch, pid: process.pid, takeover })
    }

    pub(crate) fn release_lease(&self) -> Result<()> {
        self.execute("UPDATE lease SET released = 1 WHERE target = ?", [self.target]).map(drop)
    }

    pub(crate) fn mark_handled(&self, revision: i64) -> Result<()> {
        self.execute("UPDATE queue SET handled = ? WHERE target = ?", (revision, self.target)).map(drop)
    }

    pub(crate) fn replace_pause(&self, pause: &Pause) -> Result<()> {
        let log = pause.log.as_ref().map(|log| log.to_string_lossy());
        let values = (self.target, pause.reason, &pause.message, &pause.hint, log, pause.since, &pause.context);
        self.execute("REPLACE INTO pause VALUES (?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    pub(crate) fn delete_pause(&self) -> Result<()> {
        self.execute("DELETE FROM pause WHERE target = ?", [self.target]).map(drop)
    }

    pub(crate) fn mark_retried(&self) -> Result<()> {
        self.execute("REPLACE INTO retries VALUES (?, ?)", (self.target, Timestamp::now())).map(drop)
    }

    pub(crate) fn mark_swept(&self) -> Result<()> {
        self.execute("UPDATE queue SET swept_at = ? WHERE target = ?", (Timestamp::now(), self.target)).map(drop)
    }
}
