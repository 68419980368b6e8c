//! The queue as a whole: who runs it, whether it has work, and whether it is paused.

use serde_json::json;

use super::connection::{Queries, Tx, from_json, path_in, to_json};
use crate::clock::{Timestamp, WallClock};
use crate::error::Result;
use crate::model::{Pause, PauseReason};
use crate::platform::ProcessId;

/// The last process to take the lease.
#[derive(Debug, Clone)]
pub struct Holder {
    pub epoch: i64,
    pub process: ProcessId,
    /// Who started it, and so whose environment it has.
    pub agent: String,
    pub since: Timestamp,
    /// It ended in good order.
    pub released: bool,
}

impl Queries {
    pub fn holder(&self) -> Result<Option<Holder>> {
        self.first("SELECT * FROM lease", (), |row| {
            Ok(Holder {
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
        self.value("SELECT revision FROM queue", ())
    }

    /// The last revision after which a runner found nothing more to do.
    pub fn handled_revision(&self) -> Result<i64> {
        self.value("SELECT handled FROM queue", ())
    }

    /// Whether the last runner died, or ended before the latest change.
    pub fn has_unhandled_work(&self) -> Result<bool> {
        self.value("SELECT revision > handled OR EXISTS (SELECT 1 FROM lease WHERE NOT released) FROM queue", ())
    }

    pub fn pause(&self) -> Result<Option<Pause>> {
        self.first("SELECT * FROM pause", (), |row| {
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

    pub(crate) fn swept_at(&self) -> Result<Timestamp> {
        self.value("SELECT swept_at FROM queue", ())
    }
}

impl Tx<'_> {
    pub fn announce_work(&self) -> Result<()> {
        self.execute("UPDATE queue SET revision = revision + 1", ()).map(drop)
    }

    pub(crate) fn take_lease(&self, epoch: i64, process: &ProcessId, agent: &str, takeover: bool) -> Result<()> {
        self.execute(
            "REPLACE INTO lease VALUES (1, ?, ?, ?, ?, 0)",
            (epoch, to_json(process), agent, Timestamp::now()),
        )?;
        self.record(
            "runner_started",
            None,
            Some(agent),
            json!({"epoch": epoch, "pid": process.pid, "takeover": takeover}),
        )
    }

    pub(crate) fn release_lease(&self) -> Result<()> {
        self.execute("UPDATE lease SET released = 1", ()).map(drop)
    }

    pub(crate) fn mark_handled(&self, revision: i64) -> Result<()> {
        self.execute("UPDATE queue SET handled = ?", [revision]).map(drop)
    }

    /// A pause that needs a person gives way only to one by hand, and the same pause again is no change.
    pub fn set_pause(&self, pause: &Pause, by: Option<&str>) -> Result<()> {
        match self.pause()? {
            Some(old) if old.reason.needs_a_person() && pause.reason != PauseReason::Manual => return Ok(()),
            Some(old)
                if (old.reason, &old.message, &old.hint, &old.context)
                    == (pause.reason, &pause.message, &pause.hint, &pause.context) =>
            {
                return Ok(());
            }
            _ => self.forget_tries()?,
        }
        let log = pause.log.as_ref().map(|log| log.to_string_lossy());
        let values = (pause.reason, &pause.message, &pause.hint, log, pause.since, &pause.context);
        self.execute("REPLACE INTO pause VALUES (1, ?, ?, ?, ?, ?, ?)", values)?;
        self.record("paused", None, by, json!({"reason": pause.reason, "detail": pause.message}))
    }

    /// Ends the pause, if there is one. Only a person or an agent (`by`) ends one that needs a person.
    pub fn end_pause(&self, by: Option<&str>) -> Result<Option<Pause>> {
        let Some(pause) = self.pause()?.filter(|pause| by.is_some() || !pause.reason.needs_a_person()) else {
            return Ok(None);
        };
        self.execute("DELETE FROM pause", ())?;
        self.forget_tries()?;
        self.record("resumed", None, by, json!({"reason": pause.reason}))?;
        Ok(Some(pause))
    }

    fn forget_tries(&self) -> Result<()> {
        self.execute("UPDATE entries SET tried = 0 WHERE settled_at IS NULL AND tried", ()).map(drop)
    }

    pub(crate) fn mark_swept(&self) -> Result<()> {
        self.execute("UPDATE queue SET swept_at = ?", [Timestamp::now()]).map(drop)
    }
}
