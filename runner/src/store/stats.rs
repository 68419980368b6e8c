//! Figures drawn from past entries and runs.

use std::collections::BTreeMap;

use land_core::experiment::PastEntry;
use schemars::JsonSchema;
use serde::Serialize;

use super::connection::Queries;
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{Purpose, Reason, State};

/// The little that statistics need of a settled entry.
#[derive(Debug, Clone)]
pub struct Settled {
    pub state: State,
    pub reason: Option<Reason>,
    /// A red log pointed at it.
    pub hinted: bool,
    pub enqueued_at: Timestamp,
    pub settled_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FlakyCheck {
    pub check: String,
    /// Reds on a tree on which it also passed.
    pub flakes: u32,
}

impl Queries {
    /// The entries that were settled since then, oldest first.
    pub fn settled_since(&self, since: Timestamp) -> Result<Vec<Settled>> {
        let sql = "SELECT state, reason, hinted, enqueued_at, settled_at FROM entries
                   WHERE settled_at >= ? AND target = ? ORDER BY settled_at";
        self.all(sql, (since, self.target), |row| {
            let (enqueued_at, settled_at) = (row.get(3)?, row.get(4)?);
            Ok(Settled { state: row.get(0)?, reason: row.get(1)?, hinted: row.get(2)?, enqueued_at, settled_at })
        })
    }

    /// How the gate judged the last entries, oldest first, without those that probes rejected.
    pub(crate) fn past_entries(&self, limit: usize) -> Result<Vec<PastEntry>> {
        let sql = "SELECT state <> 'landed', hinted FROM entries
                   WHERE settled_at IS NOT NULL AND (state = 'landed' OR reason = 'gate') AND NOT probed AND target = ?
                   ORDER BY settled_at DESC, id DESC LIMIT ?";
        let mut past =
            self.all(sql, (self.target, limit as u32), |row| Ok(PastEntry { bad: row.get(0)?, hinted: row.get(1)? }))?;
        past.reverse();
        Ok(past)
    }

    /// Runs for the queue, leaving out those that someone asked for.
    pub fn gate_runs_since(&self, since: Timestamp) -> Result<BTreeMap<Purpose, u32>> {
        let sql = "SELECT purpose, count(*) FROM runs
                   WHERE ended_at >= ? AND purpose NOT IN ('try', 'why', 'promote', 'doctor', 'regenerate')
                   AND target = ? GROUP BY purpose";
        Ok(self.all(sql, (since, self.target), |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
    }

    /// The checks that were both red and green on one tree, the flakiest first.
    pub fn flaky_checks_since(&self, since: Timestamp) -> Result<Vec<FlakyCheck>> {
        let sql = "SELECT failed_check, count(*) FROM runs AS red WHERE ended_at >= ? AND result = 'red' AND purpose <> 'probe' AND EXISTS (
                       SELECT 1 FROM runs AS other, json_each(other.passed)
                       WHERE other.tree = red.tree AND value = red.failed_check
                   ) AND target = ? GROUP BY failed_check ORDER BY count(*) DESC";
        self.all(sql, (since, self.target), |row| Ok(FlakyCheck { check: row.get(0)?, flakes: row.get(1)? }))
    }
}
