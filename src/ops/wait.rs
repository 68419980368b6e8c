//! Waiting for entries to be settled, and seeing to it that some runner is at work meanwhile.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use land_runner::clock::{WallClock, brief};
use land_runner::model::{Entry, EntryId, Pause, PauseReason, State};
use land_runner::text::{count, quote};
use land_runner::{gate, lease, sleeper, starter, train};
use schemars::JsonSchema;
use serde::Serialize;

use super::runner::{self, Started};
use super::{Caller, Outcome, Reply, find_entry};
use crate::error::{Error, QueueError, Result, Timeout};
use crate::json;
use crate::problem::Problem;

const SLOWEST_POLL: Duration = Duration::from_millis(100);
/// Runners that die of their own faults this many times will not get better.
const FAILED_STARTS: u32 = 3;

/// How long to wait, and whom to tell meanwhile.
#[derive(Clone, Copy)]
pub struct Patience<'a> {
    /// A wait that has one goes on through a pause that may pass.
    pub timeout: Option<Duration>,
    /// Start a runner when none is alive.
    pub run: bool,
    /// Given one line on how things stand, several times a second.
    pub on_progress: &'a dyn Fn(&str),
    /// Ends the wait like a time-out.
    pub should_stop: &'a dyn Fn() -> bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Entries {
    pub entries: Vec<Outcome>,
    /// The pause that ended the wait.
    pub paused: Option<json::Pause>,
    #[serde(skip)]
    must_have_landed: bool,
}

impl Entries {
    /// The reply of a command that does not wait.
    pub fn accepted(entries: Vec<Outcome>) -> Self {
        Self { entries, paused: None, must_have_landed: false }
    }

    pub fn ids(&self) -> Vec<EntryId> {
        self.entries.iter().map(|outcome| outcome.entry.id).collect()
    }
}

impl Reply for Entries {
    fn problem(&self) -> Option<Error> {
        let open: Vec<&Outcome> = self.entries.iter().filter(|outcome| outcome.entry.state.is_open()).collect();
        if let Some(first) = open.first().filter(|_| self.must_have_landed) {
            let open = open.iter().map(|outcome| outcome.entry.id).collect();
            let timed_out = || Timeout::Entries { first: Box::new((*first).clone()), open }.into();
            return Some(self.paused.as_ref().map_or_else(timed_out, paused));
        }
        let failed = self.entries.iter().find(|outcome| match outcome.entry.state {
            State::Rejected => true,
            State::Cancelled | State::Superseded => self.must_have_landed,
            State::Queued | State::Testing | State::Landed => false,
        })?;
        Some(QueueError::NotLanded { outcome: Box::new(failed.clone()) }.into())
    }

    fn verdicts(&self) -> Vec<(EntryId, State)> {
        self.entries.iter().map(|outcome| (outcome.entry.id, outcome.entry.state)).collect()
    }
}

pub(super) fn paused(pause: &json::Pause) -> Error {
    let excerpt = pause.log.as_deref().and_then(gate::excerpt_of);
    QueueError::Paused { pause: Box::new(pause.clone()), excerpt }.into()
}

/// Waits for the named entries, or for all that are open.
pub fn wait(caller: &Caller, names: &[String], patience: Patience<'_>) -> Result<Entries> {
    let entries = match names {
        [] => caller.project.store.open_entries_of_any_target()?,
        _ => names.iter().map(|name| find_entry(caller, name)).collect::<Result<_>>()?,
    };
    wait_for(caller, &entries.iter().map(|entry| entry.id).collect::<Vec<_>>(), patience)
}

pub fn wait_for(caller: &Caller, ids: &[EntryId], patience: Patience<'_>) -> Result<Entries> {
    let store = &caller.project.store;
    let mut entries = ids.iter().map(|&id| store.entry(id)).collect::<land_runner::Result<Vec<_>>>()?;
    let targets = BTreeSet::from_iter(entries.iter().map(|entry| entry.target));
    let callers = Vec::from_iter(targets.into_iter().map(|target| caller.for_target(target)));
    let paused = wait_until_settled(&callers, &mut entries, patience)?;
    for caller in &callers {
        let is_landed_here =
            |entry: &&Entry| entry.state == State::Landed && entry.target == caller.project.store.target();
        let landed = Vec::from_iter(entries.iter().filter(is_landed_here));
        // Only advice, which must not hide the landing.
        landed.iter().for_each(|landed| drop(warn_of_later_commits(caller, landed)));
        let _ = warn_of_lost_landings(caller, &landed);
    }
    Ok(Entries {
        entries: entries.into_iter().map(|entry| Outcome::of(entry).with_repairs(&caller.project)).collect(),
        paused: paused.map(Into::into),
        must_have_landed: true,
    })
}

/// Keeps `entries` up to date until no target has any that can still be settled. It gives a pause that holds some back.
///
/// There is a caller for each of their targets.
fn wait_until_settled(callers: &[Caller], entries: &mut [Entry], patience: Patience<'_>) -> Result<Option<Pause>> {
    let waits_in =
        |caller: &Caller, entry: &Entry| entry.state.is_open() && entry.target == caller.project.store.target();
    let awaited = callers.iter().filter(|caller| entries.iter().any(|entry| waits_in(caller, entry)));
    let mut vigils = awaited.map(|caller| Vigil::begin(caller, patience)).collect::<Result<Vec<_>>>()?;
    let Some(store) = callers.first().map(|caller| &caller.project.store) else { return Ok(None) };
    let mut seen_event = None;
    loop {
        // Read before the entries, so that a pause is never blamed for one that has just landed.
        let pauses = vigils.iter().map(Vigil::pause_and_whether_handled).collect::<Result<Vec<_>>>()?;
        let last_event = Some(store.last_event_id()?);
        if std::mem::replace(&mut seen_event, last_event) != last_event {
            for entry in entries.iter_mut().filter(|entry| entry.state.is_open()) {
                *entry = store.entry(entry.id)?;
            }
        }
        let (mut paused, mut moving) = (None, Vec::new());
        for (vigil, (pause, is_handled)) in vigils.iter_mut().zip(pauses) {
            let open = Vec::from_iter(entries.iter().filter(|entry| waits_in(vigil.caller, entry)));
            if open.is_empty() {
                continue;
            }
            // With a time-out, an agent would only ask again at once.
            let ends_the_wait = |pause: &&Pause| patience.timeout.is_none() || pause.reason.needs_a_person();
            if !pause
                .as_ref()
                .filter(ends_the_wait)
                .is_some_and(|pause| is_handled || is_last_word(vigil.caller, pause, &open))
            {
                moving.push((vigil, open));
            }
            paused = paused.or(pause);
        }
        let Some(((first, open), others)) = moving.split_first_mut() else { return Ok(paused) };
        for (other, _) in others {
            other.look_after_runner()?;
        }
        if !first.go_on(&progress(first.caller, open)?)? {
            return Ok(paused);
        }
    }
}

/// Somebody may have reset staging since.
fn warn_of_lost_landings(caller: &Caller, landed: &[&Entry]) -> Result<()> {
    let project = &caller.project;
    let loaded = project.policy()?;
    let on_staging = train::Landed::on(project, &train::latest_staging(project, &loaded)?);
    let on_main = train::Landed::on(project, &loaded.main_tip);
    for entry in landed {
        if !on_staging.history_has(entry)? && !on_main.history_has(entry)? {
            let is_latest = project.store.latest_entry_of(&entry.branch)?.is_some_and(|latest| latest.id == entry.id);
            let command = if is_latest { "enqueue" } else { "show" };
            let message = format!("{} landed, but {} no longer has it", entry.label(), loaded.policy.target.staging);
            caller.warn(format!("{message}\n  next: land {command} {}", quote(&entry.branch)));
        }
    }
    Ok(())
}

fn warn_of_later_commits(caller: &Caller, landed @ Entry { branch, .. }: &Entry) -> Result<()> {
    let project = &caller.project;
    if project.repo.branch_tip(branch)?.is_some_and(|tip| tip != landed.head)
        && project.store.latest_entry_of(branch)?.is_some_and(|latest| latest.id == landed.id)
        && crate::coordination::work::has_unlanded_commits(project, branch)?
    {
        let message = format!("{branch} has changed since it was enqueued, and that has not landed");
        caller.warn(format!("{message}\n  next: land enqueue {}", quote(branch)));
    }
    Ok(())
}

/// Waits until a runner has done all that it can, and fails if it ends in a pause.
pub(super) fn wait_for_runner(caller: &Caller, patience: Patience<'_>, is_done: &dyn Fn() -> bool) -> Result<()> {
    let store = &caller.project.store;
    store.write(|tx| tx.announce_work())?;
    let mut vigil = Vigil::begin(caller, patience)?;
    while !is_done() && store.handled_revision()? < vigil.revision {
        if !vigil.go_on("waiting for the runner")? {
            return Err(land_runner::Error::Interrupted.into());
        }
    }
    store.pause()?.filter(|_| !is_done()).map_or(Ok(()), |pause| Err(paused(&pause.into())))
}

/// Whether a runner that looks again would only leave these entries as they are.
fn is_last_word(caller: &Caller, pause: &Pause, open: &[&Entry]) -> bool {
    let project = &caller.project;
    let context = || project.policy().and_then(|loaded| train::base_context(&project.repo, &loaded));
    match pause.reason {
        PauseReason::Manual | PauseReason::MainRewritten => {
            !open.iter().any(|entry| project.store.is_being_published(entry.id).unwrap_or(false))
        }
        PauseReason::BaseRed => open.iter().all(|entry| entry.tried) && context().is_ok_and(|now| now == pause.context),
        _ => false,
    }
}

fn progress(caller: &Caller, open: &[&Entry]) -> Result<String> {
    let standing = match open {
        [only] => Outcome::without_log((*only).clone()).message,
        _ => format!("waiting for {}", count(open.len(), "entry")),
    };
    Ok(match caller.project.store.live_runs()?.first() {
        Some(run) => {
            format!(
                "{standing}; the gate has run {} on {}",
                brief(run.started_at.elapsed()),
                count(run.entries.len(), "car")
            )
        }
        None => standing,
    })
}

/// Keeps a runner alive while someone waits.
struct Vigil<'a> {
    caller: &'a Caller,
    patience: Patience<'a>,
    began: Instant,
    /// A runner that has handled this revision has seen all that the waiter has.
    revision: i64,
    started: Option<Started>,
    failed_starts: u32,
}

impl<'a> Vigil<'a> {
    fn begin(caller: &'a Caller, patience: Patience<'a>) -> Result<Self> {
        let store = &caller.project.store;
        // What stopped the last runner may have been mended since.
        if patience.run && !store.has_unhandled_work()? && !store.is_paused_for_person()? {
            store.write(|tx| tx.announce_work())?;
        }
        Ok(Self {
            caller,
            patience,
            began: Instant::now(),
            revision: store.revision()?,
            started: None,
            failed_starts: 0,
        })
    }

    /// The target's pause, and whether a runner has seen all that the waiter has.
    fn pause_and_whether_handled(&self) -> Result<(Option<Pause>, bool)> {
        let project = &self.caller.project;
        // The pause of a runner that cannot gate is not the answer, if ours can.
        let takes_over = self.patience.run && runner::can_do_better(project)?;
        Ok(project
            .store
            .read(|store| Ok((store.pause()?, !takes_over && store.handled_revision()? >= self.revision)))?)
    }

    /// Starts a runner if one is needed, and gives the one that was alive.
    fn look_after_runner(&mut self) -> Result<Option<lease::LiveRunner>> {
        let live = lease::live_runner(&self.caller.project)?;
        if self.patience.run {
            let pid = live.as_ref().map(|runner| runner.holder.process.pid);
            self.keep_runner_alive(pid.is_some_and(|pid| starter::can_gate(&self.caller.project, pid)))?;
        }
        Ok(live)
    }

    /// Sleeps a little. `false` once the patience is spent.
    fn go_on(&mut self, progress: &str) -> Result<bool> {
        let live = self.look_after_runner()?;
        let waited = self.began.elapsed();
        let stuck = live
            .and_then(|runner| runner.stuck())
            .map(|stuck| format!("{stuck}; next: {}", Problem::from(&stuck).hint));
        if (self.patience.should_stop)() || self.patience.timeout.is_some_and(|limit| waited >= limit) {
            stuck.into_iter().for_each(|stuck| self.caller.warn(stuck));
            return Ok(false);
        }
        (self.patience.on_progress)(stuck.as_deref().unwrap_or(progress));
        std::thread::sleep((waited / 10).clamp(Duration::from_millis(10), SLOWEST_POLL));
        Ok(true)
    }

    fn started_pid(&self) -> Option<u32> {
        self.started.as_ref().and_then(Started::pid)
    }

    fn keep_runner_alive(&mut self, is_alive: bool) -> Result<()> {
        let project = &self.caller.project;
        match self.started.as_mut().map(Started::has_failed) {
            // Ours is on its way to the lease, unless it has been there and fallen asleep.
            Some(None) if sleeper::sleeping_runner(project)?.map(|asleep| asleep.pid) != self.started_pid() => {
                return Ok(());
            }
            Some(None) => self.started = None,
            Some(Some(has_failed)) => {
                (self.started, self.failed_starts) = (None, self.failed_starts + u32::from(has_failed))
            }
            None => {}
        }
        let lacks_its_retry =
            || Ok::<_, Error>(train::next_retry(project)?.is_some() && sleeper::sleeping_runner(project)?.is_none());
        if is_alive || !(project.store.has_unhandled_work()? || lacks_its_retry()? || runner::can_do_better(project)?) {
            return Ok(());
        }
        if self.failed_starts >= FAILED_STARTS {
            let log = gate::read_plain(&runner::log_path(&project.repo));
            let last_words =
                log.lines().rfind(|line| line.contains("ERROR")).or(log.lines().last()).unwrap_or_default();
            return Err(QueueError::RunnerKeepsFailing { last_words: last_words.to_string() }.into());
        }
        self.started = runner::start_if_needed(self.caller)?;
        Ok(())
    }
}
