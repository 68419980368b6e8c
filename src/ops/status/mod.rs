//! The queue at a glance. It starts no runner, and waits for no lock.

mod attention;
mod forecast;
pub mod history;
pub mod needs;
mod rejections;
pub mod searches;
mod targets;

use land_runner::clock::{Timestamp, WallClock};
use land_runner::config::Policy;
use land_runner::git::Repo;
use land_runner::lease::LiveRunner;
use land_runner::model::{CommitId, EntryId, Purpose};
use land_runner::sleeper::{SleepingRunner, sleeping_runner};
use land_runner::train::{self, Lineup};
use land_runner::{Project, lease};
use schemars::JsonSchema;
use serde::Serialize;

pub use attention::{Attention, Concern};
pub use forecast::Place;
pub use targets::{TargetStatus, status};

use self::rejections::Rejections;
use super::coordination::{self, Claim, Finding};
use super::event_kinds::check_notify_on;
use super::{Caller, Reply};
use crate::error::Result;
use crate::json::{self, Entry, Pause, Run};

const RECENT: u32 = 20;
const CLAIMS: u32 = 100;

#[derive(Serialize, JsonSchema)]
pub struct Status {
    /// The name of its folder.
    pub repository: String,
    pub staging: Tip,
    pub main: Tip,
    /// What staging has and main lacks.
    pub ahead: Ahead,
    /// The newest one that is open.
    pub pull_request: Option<json::PullRequest>,
    /// Null when none is alive.
    pub runner: Option<Runner>,
    pub paused: Option<Pause>,
    /// The most pressing thing that will not mend itself.
    pub attention: Option<Attention>,
    /// The rejected entries that neither their authors nor the fixer are taking up, one for each chain of repairs.
    pub unanswered: Vec<EntryId>,
    /// The rejected entries that the fixer is at work on or will take up, and those that will follow their repairs.
    pub repairing: Vec<EntryId>,
    /// Open and recent entries, by id.
    pub entries: Vec<Entry>,
    /// The open entries in the order in which they ride, then those that are held back.
    pub queue: Vec<Place>,
    /// The gate runs under way, oldest first.
    pub runs: Vec<LiveRun>,
    /// The median of the last few green runs.
    pub usual_gate_seconds: Option<f64>,
    /// The oldest hundred, or under `--all` every one.
    pub claims: Vec<Claim>,
    pub claim_count: u32,
    /// Those not yet resolved.
    pub findings: Vec<Finding>,
    /// Follow the record after this id to learn of every later change.
    pub last_event: i64,
    /// Each target, the default one first. `entries`, `unanswered` and `repairing` cover them all; the other fields, the first.
    pub targets: Vec<TargetStatus>,
    /// The whole status of each but the first.
    #[serde(skip)]
    pub further: Vec<Status>,
    /// How a hint says to promote this target.
    #[serde(skip)]
    pub promote_command: String,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Tip {
    pub branch: String,
    pub commit: Option<CommitId>,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Ahead {
    pub entries: u32,
    /// Along first parents.
    pub commits: usize,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Runner {
    pub pid: u32,
    pub epoch: i64,
    /// Who started it, and so whose environment it has.
    pub agent: String,
    pub since: Timestamp,
    pub last_sign_of_life: Timestamp,
    /// Null while it is at work. One that is asleep yields to any new runner.
    pub wakes_at: Option<Timestamp>,
}

#[derive(Serialize, JsonSchema)]
pub struct LiveRun {
    #[serde(flatten)]
    pub run: Run,
    /// When its log last grew.
    pub last_output_at: Timestamp,
}

impl Reply for Status {}

impl Status {
    pub fn entry(&self, id: EntryId) -> Option<&Entry> {
        self.entries.binary_search_by_key(&id, |entry| entry.id).ok().map(|index| &self.entries[index])
    }
}

/// Whether the runner made this run for the queue, as against one that somebody asked for.
pub fn serves_the_queue(run: &Run) -> bool {
    !matches!(run.purpose, Purpose::Try | Purpose::Why | Purpose::Promote | Purpose::Doctor)
}

/// The status of the caller's target alone.
pub fn of_one_target(caller: &Caller, all: bool) -> Result<Status> {
    let project = &caller.project;
    let (policy, policy_fault) = match caller.policy() {
        Ok(loaded) => (loaded.policy.clone(), loaded.with_gate().err()),
        // That is when people look.
        Err(fault) => (project.stand_in_policy(), Some(fault)),
    };
    check_notify_on(&policy.notify).into_iter().for_each(|warning| caller.warn(warning));
    let tip = |branch: &str| {
        Ok::<_, land_runner::Error>(Tip { branch: branch.into(), commit: project.repo.branch_tip(branch)? })
    };
    // A state that cannot be written from here is shown as it is.
    let _ = train::note_shipped(project, &policy);
    let held = coordination::list(project, (!all).then_some(CLAIMS))?;
    let runner = lease::live_runner(project)?;
    let stuck = runner.as_ref().and_then(LiveRunner::stuck);
    let runner = runner.map(Runner::from).or(sleeping_runner(project)?.map(Runner::from));
    let mut status = project.store.read(|store| {
        let lineup = Lineup::read(store, policy.review.required)?;
        let queue = forecast::order(&lineup);
        let mut entries = if all { store.all_entries()? } else { store.recently_settled(RECENT)? };
        entries.extend(lineup.entries.into_values().filter(|_| !all));
        entries.sort_by_key(|entry| entry.id);
        let (staging, main) = (tip(&policy.target.staging)?, tip(&policy.target.main)?);
        let Rejections { unanswered, repairing } = Rejections::read(store, &policy.fix)?;
        Ok(Status {
            repository: name_of(&project.repo),
            ahead: ahead(project, &policy, &staging)?,
            pull_request: store.open_pull_requests()?.into_iter().next().map(Into::into),
            staging,
            main,
            runner,
            paused: store.pause()?.map(Into::into),
            attention: None,
            unanswered,
            repairing,
            entries: json::list(entries),
            queue,
            runs: store.live_runs()?.into_iter().map(Run::from).map(with_last_output).collect(),
            usual_gate_seconds: store.usual_gate_time()?.map(|time| time.as_secs_f64()),
            claims: held.claims,
            claim_count: held.total,
            findings: held.findings,
            last_event: store.last_event_id()?,
            targets: Vec::new(),
            further: Vec::new(),
            promote_command: store.hint_for_target("land promote"),
        })
    })?;
    status.attention = attention::most_pressing(&project.store, &policy, &status, stuck, policy_fault)?
        .or_else(|| rejections::no_runner_for_fixer(&status));
    if let Some(attention) = &mut status.attention {
        attention.hint = project.store.hint_for_target(&attention.hint);
    }
    forecast::add_waits(&mut status, &policy);
    Ok(status)
}

/// Main may have moved without `land`, so this comes before any entry's `shipped` is shown.
pub fn note_shipped(caller: &Caller) {
    let _ = caller.policy().and_then(|loaded| train::note_shipped(&caller.project, &loaded.policy));
}

fn ahead(project: &Project, policy: &Policy, staging: &Tip) -> land_runner::Result<Ahead> {
    let Some(staging) = &staging.commit else { return Ok(Ahead::default()) };
    let commits = train::unshipped_commits(project, policy, staging)?;
    Ok(Ahead { entries: project.store.count_landed_as(&commits)?, commits: commits.len() })
}

fn name_of(repo: &Repo) -> String {
    let mut names = repo.common_dir().iter().rev().map(|name| name.to_string_lossy());
    names.find(|name| !name.starts_with('.')).unwrap_or_default().trim_end_matches(".git").to_owned()
}

impl From<LiveRunner> for Runner {
    fn from(LiveRunner { holder, last_sign_of_life }: LiveRunner) -> Self {
        Self {
            pid: holder.process.pid,
            epoch: holder.epoch,
            agent: holder.agent.into(),
            since: holder.since,
            last_sign_of_life,
            wakes_at: None,
        }
    }
}

impl From<SleepingRunner> for Runner {
    fn from(SleepingRunner { holder, pid, wakes_at }: SleepingRunner) -> Self {
        Self { pid, wakes_at: Some(wakes_at), ..LiveRunner { holder, last_sign_of_life: Timestamp::now() }.into() }
    }
}

fn with_last_output(run: Run) -> LiveRun {
    LiveRun { last_output_at: Timestamp::modified(&run.log).unwrap_or(run.started_at), run }
}
