//! Turns the engine's experiment into a job for the gate, and its log and report into facts for the engine.

use land_core::experiment::{Caches, Experiment};

use super::assemble::Train;
use crate::config::{Check, Policy};
use crate::error::Result;
use crate::gate::{self, Job, Report, Verdict, hints};
use crate::git::Repo;
use crate::model::{CommitId, EntryId, Purpose, Run, TestOutcome, TestResults};
use crate::project::Project;

/// The job that gates `train` for a move of staging from `staging`.
///
/// It is `None` if every check that the experiment needs has passed on this tree before.
pub(super) fn job_for(
    project: &Project,
    policy: &Policy,
    staging: &CommitId,
    train: &Train,
    experiment: &Experiment,
) -> Result<Option<Job>> {
    let mut job = Job::new(policy, train.tip().clone(), project.repo.tree_of(train.tip())?, staging.clone());
    job.branches = train.cars.iter().map(|car| car.branch.clone()).collect();
    job.caches = experiment.caches;
    if let (Purpose::Probe, Some(check)) = (experiment.purpose, &experiment.first) {
        // A probe that asks for a clean slot decides a rejection, as a retry does.
        job.force_setup = experiment.caches == Caches::Trusted;
        job.is_brief = experiment.is_brief;
        return Ok(Some(job.into_probe(check, experiment.tests.clone())));
    }
    let required = gate::checks_for_staging(&project.repo, policy, staging, train.tip())?;
    let mut cached = project.store.green_checks(&job.tree, &job.digest)?;
    if matches!(experiment.purpose, Purpose::Control | Purpose::Retry) {
        // Evidence for blame comes from the whole gate as written, in case one check leans on another.
        cached.clear();
    }
    let is_due =
        |check: &Check| required.iter().any(|due| due.name == check.name) && !cached.contains(check.name.as_str());
    job.checks.retain(|check| is_due(check) || experiment.forced.contains(check.name.as_str()));
    if job.checks.is_empty() {
        return Ok(None);
    }
    job.checks.sort_by_key(|check| Some(check.name.as_str()) != experiment.first.as_deref());
    // A retry decides a rejection, so it must not rest on what was installed for another tree.
    job.force_setup = experiment.forced.contains(Check::SETUP) || experiment.purpose == Purpose::Retry;
    Ok(Some(job))
}

/// The job that asks whether `head`, as its author wrote it, passes the check that failed in `red`.
///
/// The checks before that one run too, in case it leans on them.
pub(super) fn job_for_own_head(
    repo: &Repo,
    policy: &Policy,
    base: &CommitId,
    head: &CommitId,
    red: &Run,
) -> Result<Job> {
    let fork = repo.merge_base(base, head)?.unwrap_or_else(|| base.clone());
    let required = gate::checks_for_staging(repo, policy, &fork, head)?;
    let mut job =
        Job { caches: Caches::Trusted, force_setup: true, ..Job::new(policy, head.clone(), repo.tree_of(head)?, fork) };
    let has_failed = |check: &Check| red.failure().is_some_and(|failure| failure.check.as_str() == check.name);
    job.checks.retain(|check| has_failed(check) || required.iter().any(|due| due.name == check.name));
    // If the set-up failed, it is all that has to pass.
    job.checks.truncate(job.checks.iter().position(has_failed).map_or(0, |position| position + 1));
    Ok(job)
}

/// What a probe has shown. A failure that left the check green, as one that is allowed does, shows nothing.
pub(super) fn results_of_probe(report: &Report) -> Option<TestResults> {
    let mut results = report.tests_of(&report.checks.first()?.name)?.clone();
    if report.verdict == Verdict::Green {
        results.0.retain(|_, outcome| !matches!(outcome, TestOutcome::Failed { .. }));
    }
    Some(results)
}

/// The car whose files the log of this red run names. In a train of one that says nothing, so it is `None`.
pub(super) fn hinted_car(train: &Train, run: &Run) -> Option<EntryId> {
    if train.cars.len() < 2 {
        return None;
    }
    let changed: Vec<_> = train.cars.iter().map(|car| &car.changed).collect();
    hints::suspect(&gate::read_plain(&run.log), &changed).map(|position| train.cars[position].landing.entry)
}
