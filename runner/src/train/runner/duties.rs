//! Work that falls due at a time, and is done beside the queue.

use std::thread::JoinHandle;
use std::time::Duration;

use land_core::pause::next_try;

use super::Runner;
use crate::clock::{Timestamp, WallClock};
use crate::error::{Advise, Result};
use crate::lease::Lease;
use crate::process::Stop;
use crate::project::Project;

/// How long a duty that has failed is first left alone.
const FIRST_WAIT_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// A kind of timed work. A runner stays, asleep if need be, for as long as any duty has a time.
#[derive(Clone, Copy)]
pub struct Duty {
    /// For the runner's log.
    pub name: &'static str,
    /// When its next work is due, if it has any. It only reads, and is asked about once a second.
    pub due: fn(&Project) -> Result<Option<Timestamp>>,
    /// Does work that is due, on a thread of its own and never twice at once. It must leave `due` later, or have
    /// less left to do. After an error it is called again, ever more rarely.
    pub perform: fn(&OnDuty<'_>) -> Result<()>,
}

/// What a duty works with.
pub struct OnDuty<'a> {
    pub project: &'a Project,
    /// The runner keeps it until the duty has ended.
    pub lease: &'a Lease,
    /// Who started the runner.
    pub agent: &'a str,
    pub advise: Advise,
    /// True once the runner is interrupted or replaced.
    pub should_stop: &'a dyn Fn() -> bool,
}

/// How one duty stands in this process.
struct Progress {
    duty: Duty,
    thread: Option<(JoinHandle<bool>, Stop)>,
    /// When the first and the latest of its failures in a row happened.
    failures: Option<(Timestamp, Timestamp)>,
}

impl Progress {
    fn due(&self, project: &Project) -> Option<Timestamp> {
        let due = (self.duty.due)(project)
            .inspect_err(|error| tracing::debug!(%error, duty = self.duty.name, "cannot tell when it is due"))
            .ok()??;
        Some(self.failures.map_or(due, |(first, latest)| due.max(next_try(first, latest, FIRST_WAIT_AFTER_FAILURE))))
    }

    fn start(&mut self, runner: &Runner<'_>) {
        let (repo, target) = (runner.project.repo.clone(), runner.project.store.target());
        let (lease, agent, advise) = (runner.lease.clone(), runner.options.agent.to_owned(), runner.options.advise);
        let (Duty { name, perform, .. }, stop) = (self.duty, runner.options.stop.child());
        let (own_stop, span) = (stop.clone(), tracing::info_span!("duty", name));
        let thread = std::thread::spawn(move || {
            let _span = span.entered();
            let should_stop = &|| own_stop.is_requested();
            Project::open_for(repo, target)
                .and_then(|project| {
                    perform(&OnDuty { project: &project, lease: &lease, agent: &agent, advise, should_stop })
                })
                .inspect_err(|error| tracing::warn!(%error, "it has failed"))
                .is_ok()
        });
        self.thread = Some((thread, stop));
    }

    fn join(&mut self) {
        let Some((thread, _)) = self.thread.take() else { return };
        let has_failed = !thread.join().unwrap_or(false);
        let now = Timestamp::now();
        self.failures = has_failed.then(|| (self.failures.map_or(now, |(first, _)| first), now));
    }
}

/// The duties of one process, through all its sleeps.
pub(super) struct Duties(Vec<Progress>);

impl Duties {
    pub(super) fn new(duties: &[Duty]) -> Self {
        Self(duties.iter().map(|&duty| Progress { duty, thread: None, failures: None }).collect())
    }

    pub(super) fn next_due(&self, project: &Project) -> Option<Timestamp> {
        self.0.iter().filter_map(|progress| progress.due(project)).min()
    }

    /// Starts each that is due and not under way.
    pub(super) fn start_due(&mut self, runner: &Runner<'_>) {
        for progress in &mut self.0 {
            if progress.thread.as_ref().is_some_and(|(thread, _)| thread.is_finished()) {
                progress.join();
            }
            if progress.thread.is_none() && progress.due(runner.project).is_some_and(|due| due <= Timestamp::now()) {
                progress.start(runner);
            }
        }
    }

    /// Whether any has been started, and `start_due` has not seen it end.
    pub(super) fn are_under_way(&self) -> bool {
        self.0.iter().any(|progress| progress.thread.is_some())
    }

    pub(super) fn has_one_ended(&self) -> bool {
        self.0.iter().filter_map(|progress| progress.thread.as_ref()).any(|(thread, _)| thread.is_finished())
    }

    /// Stops those under way, and waits until they have ended.
    pub(super) fn stop(&mut self) {
        self.0.iter().filter_map(|progress| progress.thread.as_ref()).for_each(|(_, stop)| stop.request());
        self.0.iter_mut().for_each(Progress::join);
    }
}
