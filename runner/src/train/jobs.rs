//! Turns an experiment into a gate job, and runs jobs side by side.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use super::assemble::Train;
use crate::config::{Check, Policy};
use crate::error::Result;
use crate::gate::{self, Job, Report, Verdict, hints};
use crate::git::Repo;
use crate::model::{CommitId, EntryId, Purpose, Run, RunId};
use crate::plan::Experiment;
use crate::process::Stop;
use crate::project::Project;

/// The checks that a move of staging to `commit` has to pass.
pub(super) fn required_checks(
    repo: &Repo,
    policy: &Policy,
    staging: &CommitId,
    commit: &CommitId,
) -> Result<Vec<Check>> {
    let mut checks = policy.checks();
    if checks.iter().any(|check| !check.paths.is_empty()) {
        let changed = repo.changed_paths(staging, commit)?;
        checks.retain(|check| check.applies_to(&changed));
    }
    Ok(checks)
}

/// `None` if every check that the experiment needs has passed on this tree before.
pub(super) fn job_for(
    project: &Project,
    policy: &Policy,
    staging: &CommitId,
    train: &Train,
    experiment: &Experiment,
) -> Result<Option<Job>> {
    let mut job = Job::new(policy, train.tip().clone(), project.repo.tree_of(train.tip())?, staging.clone());
    let required = required_checks(&project.repo, policy, staging, train.tip())?;
    let mut cached = project.store.green_checks(&job.tree, &job.digest)?;
    if matches!(experiment.purpose, Purpose::Control | Purpose::Retry) {
        // Evidence for blame comes from the whole gate as written, in case one check leans on another.
        cached.clear();
    }
    let is_due = |check: &Check| required.iter().any(|due| due.name == check.name) && !cached.contains(&check.name);
    job.checks.retain(|check| is_due(check) || experiment.fresh.contains(&check.name));
    job.checks.sort_by_key(|check| Some(&check.name) != experiment.first.as_ref());
    job.branches = train.cars.iter().map(|car| car.branch.clone()).collect();
    job.caches = experiment.caches;
    job.force_setup = experiment.fresh.contains(Check::SETUP);
    Ok((!job.checks.is_empty()).then_some(job))
}

/// A run under way.
pub(super) struct Flight {
    pub run: Run,
    pub train: Train,
    stop: Stop,
    thread: JoinHandle<()>,
}

impl Flight {
    /// The car that the red log points at. In a train of one that says nothing.
    pub(super) fn hinted_car(&self, report: &Report) -> Option<EntryId> {
        let cars = &self.train.cars;
        if cars.len() < 2 || !matches!(report.verdict, Verdict::Red { .. }) {
            return None;
        }
        let changed: Vec<_> = cars.iter().map(|car| &car.changed).collect();
        hints::suspect(&gate::read_plain(&self.run.log), &changed).map(|car| cars[car].landing.entry)
    }

    pub(super) fn is_wanted(&self) -> bool {
        !self.stop.is_requested()
    }
}

/// The runner's gates. Dropping this ends them.
pub(super) struct Flights {
    flights: HashMap<RunId, Flight>,
    sender: Sender<(RunId, Report)>,
    receiver: Receiver<(RunId, Report)>,
}

impl Flights {
    pub(super) fn new() -> Self {
        let (sender, receiver) = channel();
        Self { flights: HashMap::new(), sender, receiver }
    }

    pub(super) fn start(&mut self, (repo, policy, epoch): (&Repo, &Policy, i64), run: Run, train: Train, job: Job) {
        let stop = Stop::default();
        let (repo, policy, sender, own_run, own_stop) =
            (repo.clone(), policy.clone(), self.sender.clone(), run.clone(), stop.clone());
        let thread = std::thread::spawn(move || {
            let report = gate::execute(&repo, &policy, &own_run, &job, Some(epoch), &|| own_stop.is_requested());
            let _ = sender.send((own_run.id, report));
        });
        self.flights.insert(run.id, Flight { run, train, stop, thread });
    }

    pub(super) fn stop(&self, run: RunId) {
        self.flights.get(&run).into_iter().for_each(|flight| flight.stop.request());
    }

    pub(super) fn stop_all(&self) {
        self.flights.values().for_each(|flight| flight.stop.request());
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Flight> {
        self.flights.values()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.flights.is_empty()
    }

    /// The next run to end, if one does within `limit`.
    pub(super) fn next_ended(&mut self, limit: Duration) -> Option<(Flight, Report)> {
        let (run, report) = self.receiver.recv_timeout(limit).ok()?;
        Some((self.flights.remove(&run)?, report))
    }
}

impl Drop for Flights {
    fn drop(&mut self) {
        self.stop_all();
        self.flights.drain().for_each(|(_, flight)| drop(flight.thread.join()));
    }
}
