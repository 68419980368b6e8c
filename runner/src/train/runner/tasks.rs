//! The work that runs beside the queue, each piece on a thread of its own: gates, regenerations and a promote.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::Runner;
use crate::config::Policy;
use crate::error::BugError;
use crate::gate::{self, Job, Report, Verdict};
use crate::model::{EntryId, GateDigest, Run, RunId};
use crate::process::Stop;
use crate::project::Project;
use crate::train::assemble::Train;
use crate::train::promote;
use crate::train::regenerate::{Regenerated, Regeneration};

/// After this long, the other cars stop waiting for a regeneration.
const SLOW_REGENERATION: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(40);

/// A gate run of the queue, with what it tests.
pub(super) struct GateRun {
    pub run: Run,
    pub digest: GateDigest,
    pub train: Train,
}

/// A task that has ended, with its result.
pub(super) enum Ended {
    Run(Box<GateRun>, Report),
    Regeneration(EntryId, Regeneration, Regenerated),
    Promote,
}

enum Work {
    Run(Box<GateRun>),
    /// `slow_at` is `None` once it has been reported as slow.
    Regeneration {
        car: EntryId,
        regeneration: Regeneration,
        slow_at: Option<Instant>,
    },
    Promote,
}

/// What a thread gives back.
enum Output {
    Report(Report),
    Regenerated(Regenerated),
    /// A promote records its own result, and a thread that panicked has none.
    Nothing,
}

struct Task {
    work: Work,
    stop: Stop,
    thread: JoinHandle<()>,
}

/// The tasks under way. Dropping this stops them, and waits until they have ended.
pub(super) struct Tasks {
    running: HashMap<u64, Task>,
    started: u64,
    stop: Stop,
    sender: Sender<(u64, Output)>,
    receiver: Receiver<(u64, Output)>,
    /// The promote ended while only the other tasks were waited for.
    has_unreported_promote: bool,
}

impl Tasks {
    /// Every task also stops when `stop` is requested.
    pub(super) fn new(stop: &Stop) -> Self {
        let (sender, receiver) = channel();
        Self {
            running: HashMap::new(),
            started: 0,
            stop: stop.child(),
            sender,
            receiver,
            has_unreported_promote: false,
        }
    }

    fn start(&mut self, work: Work, perform: impl FnOnce(&dyn Fn() -> bool) -> Output + Send + 'static) {
        self.started += 1;
        let number = self.started;
        let stop = self.stop.child();
        let (own_stop, sender, span) = (stop.clone(), self.sender.clone(), tracing::Span::current());
        let thread = std::thread::spawn(move || {
            let perform = || span.in_scope(|| perform(&|| own_stop.is_requested()));
            // The runner waits for every task, so one that panics has to answer too.
            let output = catch_unwind(AssertUnwindSafe(perform)).unwrap_or(Output::Nothing);
            let _ = sender.send((number, output));
        });
        self.running.insert(number, Task { work, stop, thread });
    }

    pub(super) fn start_run(&mut self, runner: &Runner<'_>, policy: &Policy, gate_run: GateRun, job: Job) {
        let (repo, policy, run) = (runner.project.repo.clone(), policy.clone(), gate_run.run.clone());
        let epoch = Some(runner.lease.epoch());
        self.start(Work::Run(Box::new(gate_run)), move |should_stop| {
            let _span =
                tracing::info_span!("run", id = %run.id, purpose = %run.purpose, commit = %job.commit).entered();
            Output::Report(gate::execute(&repo, &policy, &run, &job, epoch, should_stop))
        });
    }

    pub(super) fn start_regeneration(
        &mut self,
        runner: &Runner<'_>,
        policy: &Policy,
        car: EntryId,
        regeneration: Regeneration,
    ) {
        let (repo, policy, epoch) = (runner.project.repo.clone(), policy.clone(), Some(runner.lease.epoch()));
        let target = runner.project.store.target();
        let slow_at = Some(Instant::now() + SLOW_REGENERATION);
        self.start(Work::Regeneration { car, regeneration: regeneration.clone(), slow_at }, move |should_stop| {
            let result = Project::open_for(repo, target)
                .and_then(|project| regeneration.run(&project, &policy, &[car], epoch, should_stop));
            Output::Regenerated(result.unwrap_or_else(Regenerated::OutOfOrder))
        });
    }

    pub(super) fn start_promote(&mut self, runner: &Runner<'_>) {
        let (repo, lease, agent) =
            (runner.project.repo.clone(), Arc::clone(&runner.lease), runner.options.agent.to_owned());
        let target = runner.project.store.target();
        let advise = runner.options.advise;
        self.start(Work::Promote, move |should_stop| {
            let result = Project::open_for(repo, target)
                .and_then(|project| promote::automatically(&project, &lease, &agent, advise, should_stop));
            if let Err(error) = result {
                tracing::warn!(%error, "cannot record how the automatic promote went");
            }
            Output::Nothing
        });
    }

    fn stop_where(&self, is_wanted: impl Fn(&Work) -> bool) {
        for task in self.running.values().filter(|task| is_wanted(&task.work)) {
            task.stop.request();
        }
    }

    pub(super) fn stop_run(&self, id: RunId) {
        self.stop_where(|work| matches!(work, Work::Run(gate_run) if gate_run.run.id == id));
    }

    pub(super) fn stop_regeneration(&self, entry: EntryId) {
        self.stop_where(|work| matches!(work, Work::Regeneration { car, .. } if *car == entry));
    }

    /// Stops the gates and regenerations, calls `meanwhile` until they have ended, and gives the gates' reports.
    pub(super) fn stop_all_but_promote(&mut self, meanwhile: impl Fn()) -> Vec<(Box<GateRun>, Report)> {
        let is_of_the_queue = |work: &Work| !matches!(work, Work::Promote);
        self.stop_where(is_of_the_queue);
        let mut reports = Vec::new();
        while self.running.values().any(|task| is_of_the_queue(&task.work)) {
            meanwhile();
            match self.receive(TICK) {
                Some(Ended::Run(gate_run, report)) => reports.push((gate_run, report)),
                Some(Ended::Promote) => self.has_unreported_promote = true,
                Some(Ended::Regeneration(..)) | None => {}
            }
        }
        reports
    }

    /// A car whose regeneration has just become slow. Each is given once.
    pub(super) fn take_slow_regeneration(&mut self) -> Option<EntryId> {
        self.running.values_mut().find_map(|task| match &mut task.work {
            Work::Regeneration { car, slow_at, .. } => slow_at.take_if(|at| *at <= Instant::now()).map(|_| *car),
            _ => None,
        })
    }

    /// The next task to end, if one does within `limit`.
    pub(super) fn next_ended(&mut self, limit: Duration) -> Option<Ended> {
        if std::mem::take(&mut self.has_unreported_promote) { Some(Ended::Promote) } else { self.receive(limit) }
    }

    fn receive(&mut self, limit: Duration) -> Option<Ended> {
        let (number, output) = self.receiver.recv_timeout(limit).ok()?;
        let task = self.running.remove(&number)?;
        Some(match (task.work, output) {
            (Work::Run(gate_run), Output::Report(report)) => Ended::Run(gate_run, report),
            (Work::Run(gate_run), _) => {
                Ended::Run(gate_run, Report::without_verdict(Verdict::Unavailable(BugError::Panicked.to_string())))
            }
            // Nobody waits for it any more, and its failure to finish says nothing about the command.
            (Work::Regeneration { .. }, _) if task.stop.is_requested() => return None,
            (Work::Regeneration { car, regeneration, .. }, Output::Regenerated(result)) => {
                Ended::Regeneration(car, regeneration, result)
            }
            (Work::Regeneration { car, regeneration, .. }, _) => {
                Ended::Regeneration(car, regeneration, Regenerated::OutOfOrder(BugError::Panicked.into()))
            }
            (Work::Promote, _) => Ended::Promote,
        })
    }
}

impl Drop for Tasks {
    fn drop(&mut self) {
        self.stop.request();
        for (_, task) in self.running.drain() {
            let _ = task.thread.join();
        }
    }
}
