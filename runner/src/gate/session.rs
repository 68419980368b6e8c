//! A gate run together with its record in the store.

use land_core::flakes::RunTests;

use super::job::{CheckReport, Job, Report, Verdict};
use super::results::NoResults;
use crate::clock::{Timestamp, WallClock};
use crate::config::Policy;
use crate::error::{Error, GateError, Result};
use crate::model::{CheckName, EntryId, FailedCheck, GateDigest, Purpose, QueueEvent, Run, RunEnd, RunOutcome};
use crate::project::Project;
use crate::store::{NewRun, Tx};

/// A run that someone waited for, and that came to a verdict.
#[derive(Debug, Clone)]
pub struct Attempt {
    pub run: Run,
    pub is_green: bool,
    /// What each check that ran has reported.
    pub checks: Vec<CheckReport>,
}

impl Job {
    pub(crate) fn as_run<'a>(&'a self, purpose: Purpose, entries: &'a [EntryId], epoch: Option<i64>) -> NewRun<'a> {
        NewRun { purpose, entries, base: &self.base, commit: &self.commit, tree: &self.tree, epoch }
    }
}

impl Report {
    /// Ends the run in the store and caches what passed.
    pub(crate) fn record(&self, tx: &Tx<'_>, run: &Run, digest: &GateDigest, suspect: Option<EntryId>) -> Result<()> {
        let outcome = match self.verdict.clone() {
            Verdict::Green => RunOutcome::Green,
            Verdict::Red { check, cause, .. } => RunOutcome::Red(FailedCheck { check: check.into(), cause, suspect }),
            Verdict::Stopped => RunOutcome::Abandoned { cause: None },
            Verdict::Unavailable(cause) => RunOutcome::Unavailable { cause },
        };
        let passed: Vec<CheckName> = self.passed.iter().map(|step| step.as_str().into()).collect();
        tx.end_run(run.id, &RunEnd { at: Timestamp::now(), host: self.host.clone(), outcome }, &passed)?;
        if let Some(tests) = self.tests_to_remember(run) {
            tx.set_tests_of_run(run.id, &tests)?;
        }
        self.tell_of_bad_reports(tx, run, digest)?;
        tx.add_greens(&run.tree, digest, &passed)
    }

    fn tell_of_bad_reports(&self, tx: &Tx<'_>, run: &Run, digest: &GateDigest) -> Result<()> {
        for CheckReport { name, tests, .. } in &self.checks {
            let Some(Err(fault)) = tests else { continue };
            // A build that breaks never comes to write a report.
            let is_expected =
                *fault == NoResults::Missing && self.verdict != Verdict::Green && !self.passed.contains(name);
            if !is_expected && tx.note_report_fault(digest, name, fault.kind())? {
                let detail = format!(
                    "the check {name:?} has no test results, since {fault}; \
                     searches use whole runs meanwhile, and land doctor --gate tries it again"
                );
                tx.record(None, None, &QueueEvent::NoTestResults { run: run.id, check: name.as_str().into(), detail })?;
            }
        }
        Ok(())
    }

    fn tests_to_remember(&self, run: &Run) -> Option<RunTests> {
        let check = match &self.verdict {
            Verdict::Red { check, .. } => check,
            _ if run.purpose == Purpose::Probe => &self.checks.first()?.name,
            _ => return None,
        };
        let results = self.tests_of(check)?;
        let check = CheckName::from(check.as_str());
        if run.purpose == Purpose::Probe {
            return Some(RunTests::of_probe(&check, results));
        }
        RunTests::of_red(&check, &Vec::from_iter(results.failed().map(|(test, _)| test.clone())))
    }
}

/// Runs a job to its verdict on this thread. `epoch` is the lease's, when the runner asks.
pub fn run_now(
    project: &Project,
    policy: &Policy,
    (purpose, epoch): (Purpose, Option<i64>),
    job: &Job,
    should_stop: &dyn Fn() -> bool,
) -> Result<Attempt> {
    let Project { repo, store } = project;
    super::check_can_gate(repo, policy)?;
    let run = store.write(|tx| tx.start_run(&job.as_run(purpose, &[], epoch), &repo.logs_dir()))?;
    let report = super::execute(repo, policy, &run, job, epoch, should_stop);
    store.write(|tx| report.record(tx, &run, &job.digest, None))?;
    match report.verdict {
        Verdict::Stopped => Err(Error::Interrupted),
        Verdict::Unavailable(cause) => Err(GateError::Unavailable { cause }.into()),
        verdict => Ok(Attempt { run: store.run(run.id)?, is_green: verdict == Verdict::Green, checks: report.checks }),
    }
}
