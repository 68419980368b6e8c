//! Gate runs, and the greens that they leave behind.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::connection::{Queries, Store, Tx, from_json, path_in, to_json};
use crate::clock::{Timestamp, WallClock};
use crate::error::Result;
use crate::model::{CommitId, Entry, EntryId, Purpose, Run, RunId, RunResult, TreeId};
use crate::platform::ProcessId;
use crate::store::values::Row;

pub struct NewRun<'a> {
    pub purpose: Purpose,
    pub entries: &'a [EntryId],
    pub base: &'a CommitId,
    pub commit: &'a CommitId,
    pub tree: &'a TreeId,
    pub epoch: Option<i64>,
}

pub struct RunEnd<'a> {
    pub result: RunResult,
    pub passed: &'a [String],
    pub failed_check: Option<&'a str>,
    pub cause: Option<&'a str>,
    pub suspect: Option<EntryId>,
    pub host: Option<&'a str>,
}

fn read_run(row: &Row<'_>) -> rusqlite::Result<Run> {
    Ok(Run {
        id: row.get("id")?,
        purpose: row.get("purpose")?,
        entries: from_json(row, "entries")?,
        base: row.get("base")?,
        commit: row.get("commit_id")?,
        tree: row.get("tree")?,
        result: row.get("result")?,
        failed_check: row.get("failed_check")?,
        cause: row.get("cause")?,
        suspect: row.get("suspect")?,
        host: row.get("host")?,
        log: path_in(row, "log")?.unwrap_or_default(),
        started_at: row.get("started_at")?,
        ended_at: row.get("ended_at")?,
    })
}

impl Queries {
    pub fn run(&self, id: RunId) -> Result<Run> {
        self.one("SELECT * FROM runs WHERE id = ?", [id], read_run)
    }

    fn unfinished_runs(&self) -> Result<Vec<(Run, bool)>> {
        let current = self.holder()?.map(|holder| holder.epoch);
        let rows = self.all("SELECT * FROM runs WHERE ended_at IS NULL ORDER BY id", (), |row| {
            Ok((read_run(row)?, from_json::<ProcessId>(row, "process")?, row.get::<Option<i64>>("epoch")?))
        })?;
        let is_live = |process: ProcessId, epoch: Option<i64>| {
            (epoch.is_none() || epoch == current) && (process.is_alive() || !process.is_visible())
        };
        Ok(rows.into_iter().map(|(run, process, epoch)| (run, is_live(process, epoch))).collect())
    }

    /// The runs under way, oldest first.
    pub fn live_runs(&self) -> Result<Vec<Run>> {
        Ok(self.unfinished_runs()?.into_iter().filter(|(_, live)| *live).map(|(run, _)| run).collect())
    }

    /// Newest first.
    pub fn recent_runs(&self, limit: u32) -> Result<Vec<Run>> {
        self.all("SELECT * FROM runs ORDER BY id DESC LIMIT ?", [limit], read_run)
    }

    /// The runs that an entry rode in, oldest first.
    pub fn runs_of(&self, entry: &Entry) -> Result<Vec<Run>> {
        // The plus keeps SQLite from walking every run in the order of ids.
        let sql = "SELECT * FROM runs WHERE (ended_at IS NULL OR ended_at >= ?1)
                   AND EXISTS (SELECT 1 FROM json_each(entries) WHERE value = ?2) ORDER BY +id";
        self.all(sql, (entry.enqueued_at, entry.id), read_run)
    }

    /// The latest finished attempt to promote, if there was one.
    pub fn last_promote_run(&self) -> Result<Option<Run>> {
        let sql = "SELECT * FROM (SELECT * FROM runs ORDER BY id DESC LIMIT 500)
                   WHERE purpose = 'promote' AND result IN ('green', 'red') ORDER BY id DESC LIMIT 1";
        self.first(sql, (), read_run)
    }

    /// Whether a `[[regenerate]]` command has ever succeeded.
    pub(crate) fn has_ever_regenerated(&self) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM runs WHERE purpose = 'regenerate' AND result = 'green')", ())
    }

    /// How long the last few green trains took, at the median.
    pub fn usual_gate_time(&self) -> Result<Option<Duration>> {
        let mut times: Vec<Duration> = self
            .recent_runs(100)?
            .iter()
            .filter(|run| {
                run.result == RunResult::Green && !matches!(run.purpose, Purpose::Promote | Purpose::Regenerate)
            })
            .filter_map(|run| Some(run.ended_at?.since(run.started_at)))
            .take(9)
            .collect();
        times.sort();
        Ok(times.get(times.len() / 2).copied())
    }

    /// The checks known to pass on this tree under this gate.
    pub fn green_checks(&self, tree: &TreeId, digest: &str) -> Result<BTreeSet<String>> {
        let sql = "SELECT check_name FROM greens WHERE tree = ? AND digest = ?";
        Ok(self.all(sql, (tree, digest), |row| row.get(0))?.into_iter().collect())
    }
}

impl Store {
    /// Logs are recorded by their whole path, which is wrong once the repository has moved.
    pub(crate) fn follow_logs_to(&self, logs_dir: &Path) -> Result<()> {
        let newest = self.first("SELECT log FROM runs ORDER BY id DESC LIMIT 1", (), |row| path_in(row, "log"))?;
        if newest.flatten().is_none_or(|log| log.is_relative() || log.parent() == Some(logs_dir)) {
            return Ok(());
        }
        self.write(|tx| {
            for table in ["runs", "entries", "pause"] {
                // The inner call trims the file's name off the end, and so leaves the old folder.
                let name = "substr(log, length(rtrim(log, replace(log, '/', ''))) + 1)";
                let sql = format!("UPDATE {table} SET log = ? || '/' || {name} WHERE log LIKE '/%'");
                tx.execute(&sql, [logs_dir.to_string_lossy()])?;
            }
            Ok(())
        })
    }
}

impl Tx<'_> {
    pub(crate) fn start_run(&self, new: &NewRun<'_>, logs_dir: &Path) -> Result<Run> {
        let sql = "INSERT INTO runs (purpose, entries, base, commit_id, tree, log, process, epoch, started_at)
                   VALUES (?, ?, ?, ?, ?, '', ?, ?, ?) RETURNING id";
        let (entries, process) = (to_json(&new.entries), to_json(&ProcessId::current()));
        let id: RunId = self
            .value(sql, (new.purpose, entries, new.base, new.commit, new.tree, process, new.epoch, Timestamp::now()))?;
        self.execute(
            "UPDATE runs SET log = ?2 WHERE id = ?1",
            (id, logs_dir.join(format!("{id}.log")).to_string_lossy()),
        )?;
        let data = json!({"run": id, "purpose": new.purpose, "entries": new.entries, "commit": new.commit});
        self.record("gate_started", None, None, data)?;
        self.run(id)
    }

    pub(crate) fn end_run(&self, id: RunId, end: &RunEnd<'_>) -> Result<()> {
        let sql = "UPDATE runs SET result = ?2, passed = ?3, failed_check = ?4, cause = ?5, suspect = ?6, host = ?7,
                   ended_at = ?8 WHERE id = ?1";
        let (passed, now) = (to_json(&end.passed), Timestamp::now());
        self.execute(sql, (id, end.result, passed, end.failed_check, end.cause, end.suspect, end.host, now))?;
        self.execute("UPDATE entries SET hinted = 1 WHERE id = ?", [end.suspect])?;
        let data = json!({"run": id, "result": end.result, "check": end.failed_check, "detail": end.cause});
        self.record("gate_ended", None, None, data)
    }

    pub(crate) fn add_greens(&self, tree: &TreeId, digest: &str, checks: &[String]) -> Result<()> {
        let add =
            |check| self.execute("REPLACE INTO greens VALUES (?, ?, ?, ?)", (tree, digest, check, Timestamp::now()));
        checks.iter().try_for_each(|check| add(check).map(drop))
    }

    /// A run that was cut off with its process is no verdict.
    pub(crate) fn abandon_dead_runs(&self) -> Result<()> {
        let cause = Some("its process ended first");
        let end =
            RunEnd { result: RunResult::Abandoned, passed: &[], failed_check: None, cause, suspect: None, host: None };
        self.unfinished_runs()?.iter().filter(|(_, live)| !live).try_for_each(|(run, _)| self.end_run(run.id, &end))
    }

    pub(crate) fn forget_greens_before(&self, cutoff: Timestamp) -> Result<()> {
        self.execute("DELETE FROM greens WHERE at < ?", [cutoff]).map(drop)
    }
}
