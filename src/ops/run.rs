//! Being the runner of every target, in the foreground.

use std::time::Duration;

use land_runner::error::ConfigError;
use land_runner::model::{PauseReason, Target, TargetId};
use land_runner::process::{Stop, wait_until};
use land_runner::project::targets::Targets;
use land_runner::store::EventFilter;
use land_runner::train::Start;
use land_runner::{Project, lease, train};
use schemars::JsonSchema;
use serde::Serialize;

use super::duties::DUTIES;
use super::runner::leave_a_sleeper;
use super::wait::paused;
use super::{Caller, Outcome, Reply};
use crate::error::{Error, Result};
use crate::json::Pause;

const LEAVING: Duration = Duration::from_secs(1);
/// How long it may take to replace a runner of an earlier release, which has to go before any other target is opened.
const TAKING_OVER: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, Copy, Default)]
pub struct Run {
    pub watch: bool,
    pub takeover: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Ran {
    /// The entries that were settled meanwhile, and those still open.
    pub entries: Vec<Outcome>,
    /// The default target's pause, or else another's.
    pub paused: Option<Pause>,
    /// Why one of several targets could not be worked on.
    #[serde(skip)]
    pub failure: Option<Error>,
}

impl Reply for Ran {
    fn problem(&self) -> Option<Error> {
        self.failure.clone().or_else(|| self.paused.as_ref().map(paused))
    }
}

/// Works every target's queue in this process, side by side, until nothing more can be done.
pub fn run(caller: &Caller, request: Run, on_tick: &dyn Fn()) -> Result<Ran> {
    let Project { repo, store } = &caller.project;
    land_runner::git::check_version()?;
    caller.policy()?.with_gate()?;
    let (after, further) = (store.last_event_id()?, further_targets(&caller.project)?);
    let (agent, stop) = (caller.agent.as_str(), &Stop::on_signals());
    let failure = std::thread::scope(|scope| {
        let threads = Vec::from_iter(further.iter().map(|target| {
            let repo = repo.clone();
            scope.spawn(move || {
                let ended = Project::open(repo).and_then(|default| open(&default, target, request));
                let ended = ended.and_then(|project| work(&project, agent, request, stop, &|| ()));
                end_watch_after_failure(ended, request, stop)
            })
        }));
        let own = end_watch_after_failure(work(&caller.project, agent, request, stop, on_tick), request, stop);
        while !threads.iter().all(|thread| thread.is_finished()) {
            on_tick();
            std::thread::sleep(TICK);
        }
        let others =
            threads.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        others.fold(own, land_runner::Result::and).err()
    });
    match failure {
        Some(error) if further.is_empty() || error.is_interrupted() => return Err(error.into()),
        _ => {}
    }
    let mut ran = Ran { entries: entries_since(caller, after)?, paused: None, failure: failure.map(Into::into) };
    for Project { store, .. } in caller.project.every_target()? {
        if !request.watch {
            leave_a_sleeper(&caller.for_target(store.target()));
        }
        // A maintenance branch may be kept paused for months.
        let is_idle = store.target() != TargetId::DEFAULT && store.open_entries()?.is_empty();
        let pause = store.pause()?.filter(|pause| !(is_idle && pause.reason == PauseReason::Manual));
        ran.paused = ran.paused.or(pause.map(Into::into));
    }
    Ok(ran)
}

/// The targets beside the default one, less those that this clone has never checked out and has no work for.
fn further_targets(project: &Project) -> Result<Vec<Target>> {
    let mut further = Vec::new();
    for target in Targets::of(project).with_unlisted()?.into_iter().skip(1) {
        let project = project.for_target(target.id);
        let is_only_on_remote = matches!(
            project.policy(),
            Err(land_runner::Error::Config(ConfigError::TargetMissing { remote: Some(_), .. }))
        );
        if !is_only_on_remote || !project.store.open_entries()?.is_empty() {
            further.push(target);
        }
    }
    Ok(further)
}

/// A watch goes on with a target whose policy is broken: that queue pauses until it is mended.
fn open(default: &Project, target: &Target, request: Run) -> land_runner::Result<Project> {
    if !request.watch {
        default.for_target(target.id).policy()?.with_gate()?;
    }
    if request.takeover {
        wait_until(TAKING_OVER, || lease::open_target(default, target).is_ok());
    }
    lease::open_target(default, target)
}

fn work(
    project: &Project,
    agent: &str,
    Run { watch, takeover }: Run,
    stop: &Stop,
    on_tick: &dyn Fn(),
) -> land_runner::Result<()> {
    // A runner that has just settled its last entry is on its way out.
    if !takeover && project.store.open_entries()?.is_empty() {
        wait_until(LEAVING, || !matches!(lease::live_runner(project), Ok(Some(_))));
    }
    let options = train::Options {
        agent,
        watch,
        takeover,
        start: Start::ByHand,
        duties: DUTIES,
        stop: stop.clone(),
        on_tick,
        advise: crate::problem::advise,
    };
    match train::run(project, &options) {
        Err(error) if watch && error.is_interrupted() => Ok(()),
        ended => ended,
    }
}

/// A watch that went on without one of its targets would never say so.
fn end_watch_after_failure(ended: land_runner::Result<()>, request: Run, stop: &Stop) -> land_runner::Result<()> {
    if request.watch && ended.is_err() {
        stop.request();
    }
    ended
}

fn entries_since(caller: &Caller, after: i64) -> Result<Vec<Outcome>> {
    let store = &caller.project.store;
    let mut entries = store.open_entries_of_any_target()?;
    for kind in ["landed", "rejected"] {
        for event in store.events(&EventFilter { after, kind: Some(kind.into()), ..EventFilter::default() })? {
            entries.extend(event.entry.map(|id| store.entry(id)).transpose()?);
        }
    }
    entries.sort_by_key(|entry| entry.id);
    Ok(entries.into_iter().map(|entry| Outcome::of(entry).with_repairs(&caller.project)).collect())
}
