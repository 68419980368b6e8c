//! A gate run together with its record in the store.

use super::job::{Job, Report, Verdict};
use crate::config::Policy;
use crate::error::{Error, Result};
use crate::model::{EntryId, Purpose, Run, RunResult};
use crate::project::Project;
use crate::store::{NewRun, RunEnd, Tx};

/// A run that someone waited for, and that came to a verdict.
#[derive(Debug, Clone)]
pub struct Attempt {
    pub run: Run,
    pub is_green: bool,
}

impl Job {
    pub(crate) fn as_run<'a>(&'a self, purpose: Purpose, entries: &'a [EntryId], epoch: Option<i64>) -> NewRun<'a> {
        NewRun { purpose, entries, base: &self.base, commit: &self.commit, tree: &self.tree, epoch }
    }
}

impl Report {
    /// Ends the run in the store and caches what passed.
    pub(crate) fn record(&self, tx: &Tx<'_>, run: &Run, digest: &str, suspect: Option<EntryId>) -> Result<()> {
        let (result, failed_check, cause) = match &self.verdict {
            Verdict::Green => (RunResult::Green, None, None),
            Verdict::Red { check, cause } => (RunResult::Red, Some(check.as_str()), Some(cause.as_str())),
            Verdict::Stopped => (RunResult::Abandoned, None, None),
            Verdict::Unavailable(cause) => (RunResult::Unavailable, None, Some(cause.as_str())),
        };
        let host = self.host.as_deref();
        tx.end_run(run.id, &RunEnd { result, passed: &self.passed, failed_check, cause, suspect, host })?;
        tx.add_greens(&run.tree, digest, &self.passed)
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
    let run = store.write(|tx| tx.start_run(&job.as_run(purpose, &[], epoch), &repo.logs_dir()))?;
    let report = super::execute(repo, policy, &run, job, epoch, should_stop);
    store.write(|tx| report.record(tx, &run, &job.digest, None))?;
    match report.verdict {
        Verdict::Stopped => Err(crate::train::interrupted()),
        Verdict::Unavailable(cause) => {
            Err(Error::pending("gate_unavailable", format!("the gate could not run: {cause}"), "land doctor"))
        }
        verdict => Ok(Attempt { run: store.run(run.id)?, is_green: verdict == Verdict::Green }),
    }
}
