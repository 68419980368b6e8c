//! Gate runs, and the greens that they leave behind.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use land_core::flakes::{PAST_RUNS_USED, PastRun, RunTests};

use super::connection::{Queries, Store, Tx, from_json, path_in, to_json};
use crate::clock::{Timestamp, WallClock};
use crate::error::Result;
use crate::model::{
    CheckName, CommitId, Entry, EntryId, FailedCheck, GateDigest, Purpose, QueueEvent, Run, RunEnd, RunId, RunOutcome,
    RunResult, TreeId,
};
use crate::os::ProcessId;
use crate::store::values::Row;

/// A run that is about to start.
pub struct NewRun<'a> {
    pub purpose: Purpose,
    pub entries: &'a [EntryId],
    pub base: &'a CommitId,
    pub commit: &'a CommitId,
    pub tree: &'a TreeId,
    /// The epoch of the lease, if the runner starts it.
    pub epoch: Option<i64>,
}

fn read_end(row: &Row<'_>) -> rusqlite::Result<Option<RunEnd>> {
    let outcome = match row.get("result")? {
        RunResult::Running => return Ok(None),
        RunResult::Green => RunOutcome::Green,
        RunResult::Red => RunOutcome::Red(FailedCheck {
            check: row.get("failed_check")?,
            cause: row.get("cause")?,
            suspect: row.get("suspect")?,
        }),
        RunResult::Abandoned => RunOutcome::Abandoned { cause: row.get("cause")? },
        RunResult::Unavailable => RunOutcome::Unavailable { cause: row.get("cause")? },
    };
    Ok(Some(RunEnd { at: row.get("ended_at")?, host: row.get("host")?, outcome }))
}

fn read_run(row: &Row<'_>) -> rusqlite::Result<Run> {
    Ok(Run {
        id: row.get("id")?,
        purpose: row.get("purpose")?,
        entries: from_json(row, "entries")?,
        base: row.get("base")?,
        commit: row.get("commit_id")?,
        tree: row.get("tree")?,
        log: path_in(row, "log")?.unwrap_or_default(),
        started_at: row.get("started_at")?,
        end: read_end(row)?,
    })
}

impl Queries {
    /// The run with this id.
    pub fn run(&self, id: RunId) -> Result<Run> {
        self.one("SELECT * FROM runs WHERE id = ?", [id], read_run)
    }

    /// Each run that has not ended, with whether it is still under way.
    pub(crate) fn unfinished_runs(&self) -> Result<Vec<(Run, bool)>> {
        let current = self.holder()?.map(|holder| holder.epoch);
        let rows =
            self.all("SELECT * FROM runs WHERE ended_at IS NULL AND target = ? ORDER BY id", [self.target], |row| {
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

    /// The last runs, newest first.
    pub fn recent_runs(&self, limit: u32) -> Result<Vec<Run>> {
        self.all("SELECT * FROM runs WHERE target = ? ORDER BY id DESC LIMIT ?", (self.target, limit), read_run)
    }

    /// The latest whole runs and the latest probes that came to a verdict since then, oldest first.
    pub fn past_runs(&self, since: Timestamp) -> Result<Vec<PastRun>> {
        let sql = "WITH judged AS NOT MATERIALIZED (
                       SELECT * FROM runs WHERE target = ?1 AND ended_at >= ?2 AND result IN ('green', 'red')
                   )
                   SELECT *, NOT EXISTS (
                       SELECT 1 FROM json_each(run.entries) AS car JOIN entries ON entries.id = car.value
                       WHERE state <> 'landed'
                   ) AS have_cars_landed FROM (
                       SELECT * FROM (SELECT * FROM judged WHERE purpose = 'probe' ORDER BY id DESC LIMIT ?3)
                       UNION ALL
                       SELECT * FROM (SELECT * FROM judged WHERE purpose <> 'probe' ORDER BY id DESC LIMIT ?3)
                   ) AS run ORDER BY id";
        self.all(sql, (self.target, since, PAST_RUNS_USED as u32), |row| {
            let has_tests = row.get::<Option<String>>("tests")?.is_some();
            Ok(PastRun {
                purpose: row.get("purpose")?,
                base: row.get("base")?,
                commit: row.get("commit_id")?,
                tree: row.get("tree")?,
                cars: from_json(row, "entries")?,
                have_cars_landed: row.get("have_cars_landed")?,
                took: row.get::<Timestamp>("ended_at")?.since(row.get("started_at")?),
                passed: from_json(row, "passed")?,
                failed: row.get("failed_check")?,
                tests: if has_tests { from_json(row, "tests")? } else { None },
            })
        })
    }

    /// Whether any tests are remembered of the runs since then.
    pub(crate) fn has_tests_since(&self, since: Timestamp) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM runs WHERE ended_at >= ? AND tests IS NOT NULL)", [since])
    }

    /// The few tests that are remembered of a run.
    pub fn tests_of_run(&self, id: RunId) -> Result<Option<RunTests>> {
        self.first("SELECT tests FROM runs WHERE id = ? AND tests IS NOT NULL", [id], |row| from_json(row, "tests"))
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
        let sql = "SELECT * FROM (SELECT * FROM runs WHERE target = ? ORDER BY id DESC LIMIT 500)
                   WHERE purpose = 'promote' AND result IN ('green', 'red') ORDER BY id DESC LIMIT 1";
        self.first(sql, [self.target], read_run)
    }

    /// Whether a `[[regenerate]]` command has ever succeeded.
    pub(crate) fn has_ever_regenerated(&self) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM runs WHERE purpose = 'regenerate' AND result = 'green')", ())
    }

    /// How long the last few green trains took, at the median.
    pub fn usual_gate_time(&self) -> Result<Option<Duration>> {
        let mut times: Vec<Duration> = self
            .all(
                "SELECT * FROM runs WHERE target = ? AND purpose <> 'probe' ORDER BY id DESC LIMIT 100",
                [self.target],
                read_run,
            )?
            .iter()
            .filter(|run| {
                run.result() == RunResult::Green && !matches!(run.purpose, Purpose::Promote | Purpose::Regenerate)
            })
            .filter_map(|run| Some(run.end.as_ref()?.at.since(run.started_at)))
            .take(9)
            .collect();
        times.sort();
        Ok(times.get(times.len() / 2).copied())
    }

    /// The checks known to pass on this tree under this gate.
    pub fn green_checks(&self, tree: &TreeId, digest: &GateDigest) -> Result<BTreeSet<CheckName>> {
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
        let sql = "INSERT INTO runs (purpose, entries, base, commit_id, tree, log, process, epoch, started_at, target)
                   VALUES (?, ?, ?, ?, ?, '', ?, ?, ?, ?) RETURNING id";
        let (entries, process) = (to_json(&new.entries), to_json(&ProcessId::current()));
        let id: RunId = self.value(
            sql,
            (new.purpose, entries, new.base, new.commit, new.tree, process, new.epoch, Timestamp::now(), self.target),
        )?;
        self.execute(
            "UPDATE runs SET log = ?2 WHERE id = ?1",
            (id, logs_dir.join(format!("{id}.log")).to_string_lossy()),
        )?;
        let entries = new.entries.to_vec();
        self.record(
            None,
            None,
            &QueueEvent::GateStarted { run: id, purpose: new.purpose, entries, commit: new.commit.clone() },
        )?;
        self.run(id)
    }

    /// Records how a run ended, and which of its steps passed.
    pub(crate) fn end_run(&self, id: RunId, end: &RunEnd, passed: &[CheckName]) -> Result<()> {
        let sql = "UPDATE runs SET result = ?2, passed = ?3, failed_check = ?4, cause = ?5, suspect = ?6, host = ?7,
                   ended_at = ?8 WHERE id = ?1";
        let result = end.outcome.word();
        let cause = end.outcome.cause();
        let check = end.outcome.failure().map(|failure| failure.check.clone());
        let suspect = end.outcome.failure().and_then(|failure| failure.suspect);
        self.execute(sql, (id, result, to_json(&passed), &check, cause, suspect, &end.host, end.at))?;
        self.execute("UPDATE entries SET hinted = 1 WHERE id = ?", [suspect])?;
        self.record(None, None, &QueueEvent::GateEnded { run: id, result, check, detail: cause.map(str::to_owned) })
    }

    pub(crate) fn set_tests_of_run(&self, id: RunId, tests: &RunTests) -> Result<()> {
        self.execute("UPDATE runs SET tests = ?2 WHERE id = ?1", (id, to_json(tests))).map(drop)
    }

    /// Notes that probes have found the entry bad.
    pub(crate) fn set_probed(&self, entry: EntryId) -> Result<()> {
        self.execute("UPDATE entries SET probed = 1 WHERE id = ?", [entry]).map(drop)
    }

    pub(crate) fn add_greens(&self, tree: &TreeId, digest: &GateDigest, checks: &[CheckName]) -> Result<()> {
        for check in checks {
            self.execute("REPLACE INTO greens VALUES (?, ?, ?, ?)", (tree, digest, check, Timestamp::now()))?;
        }
        Ok(())
    }

    pub(crate) fn forget_greens_before(&self, cutoff: Timestamp) -> Result<()> {
        self.execute("DELETE FROM greens WHERE at < ?", [cutoff]).map(drop)
    }
}
