//! The fixer: the user's command that repairs rejected entries, one at a time, beside the queue.
//!
//! `land_core::repair` decides. This gathers the facts for it, and carries out its steps.

mod attempt;
mod brief;
mod history;
mod scratch;
mod start;
mod work;

use std::path::PathBuf;

use land_core::repair::{Case, OLDEST_REJECTION, Step, next_step};

use self::attempt::Attempt;
pub use self::scratch::{is_called_by_fixer, is_fixers_checkout};
use super::runner::{Duty, OnDuty};
use crate::clock::{Timestamp, WallClock};
use crate::config::Fix;
use crate::error::Result;
use crate::gate;
use crate::git::Repo;
use crate::lock::{FairLock, LockRequest};
use crate::model::FixResult;
use crate::project::Project;
use crate::{queue, starter};

/// Repairs the rejections that their authors have left.
pub const FIXER: Duty = Duty { name: "fixer", due, perform };

/// The files that one start of the fixer leaves among the logs.
pub struct FixFiles {
    /// What it was told.
    pub brief: PathBuf,
    /// What it printed.
    pub log: PathBuf,
    /// What it changed, if anything.
    pub patch: PathBuf,
}

impl FixFiles {
    /// Those of the run with this id.
    pub fn of(repo: &Repo, run: i64) -> Self {
        let path = |ending: &str| repo.logs_dir().join(format!("fix-{run}.{ending}"));
        Self { brief: path("md"), log: path("log"), patch: path("patch") }
    }
}

fn cases(project: &Project) -> Result<Vec<Case>> {
    let store = &project.store;
    let rejected = store.unanswered_rejections_since(Timestamp::now().minus(OLDEST_REJECTION))?;
    rejected.iter().filter_map(|entry| queue::case_of(store, entry).transpose()).collect()
}

/// No fixer starts during a pause: tests that fail for the pause's cause would waste its attempts. Nor does one
/// start from a runner that cannot gate.
fn step(project: &Project, cases: &[Case], fix: &Fix) -> Result<Step> {
    if fix.command.is_none() {
        return Ok(Step::Rest);
    }
    let is_held_up = || Ok::<_, crate::Error>(project.store.pause()?.is_some() || starter::obstacle(project).is_some());
    Ok(match next_step(cases, fix.settings(), &queue::outage(&project.store, fix)?, Timestamp::now()) {
        Step::Start(_) | Step::WaitUntil(_) if is_held_up()? => Step::Rest,
        step => step,
    })
}

fn due(project: &Project) -> Result<Option<Timestamp>> {
    if let Some(run) = project.store.unfinished_fix_runs()?.first() {
        return Ok(Some(run.started_at));
    }
    let cases = cases(project)?;
    if cases.is_empty() {
        return Ok(None);
    }
    Ok(match step(project, &cases, &project.policy()?.policy.fix)? {
        Step::GiveUp(_) | Step::Start(_) => Some(Timestamp::now()),
        Step::WaitUntil(time) => Some(time),
        Step::Rest => None,
    })
}

fn perform(duty: &OnDuty<'_>) -> Result<()> {
    let OnDuty { project, lease, .. } = duty;
    let Project { repo, store } = project;
    let turns = FairLock::new(repo.state_dir().join("fixing"));
    // A runner that was stopped and replaced may still have a fixer.
    let (target, epoch) = (store.target(), lease.epoch());
    turns.revoke_before(target, epoch);
    gate::evict_runners_before(repo, target, epoch);
    for run in store.unfinished_fix_runs()? {
        let entry = store.entry(run.entry)?;
        lease
            .write(store, |tx| queue::end_without_repair(tx, &entry, run.id, FixResult::Abandoned, attempt::CUT_OFF))?;
    }

    // The targets share one turn.
    let turn = turns.join(&LockRequest { epoch: Some(epoch), target, ..LockRequest::new("fixer", 1) })?;
    if !turn.wait(|_| !(duty.should_stop)()) {
        return Ok(());
    }
    let (loaded, cases) = (project.policy()?, cases(project)?);
    match step(project, &cases, &loaded.policy.fix)? {
        Step::GiveUp(id) => lease.write(store, |tx| queue::give_up(tx, &tx.entry(id)?)),
        Step::Start(id) => match cases.iter().find(|case| case.entry == id) {
            Some(case) => Attempt::begin(duty, &loaded, case, &turn)?.carry_out(),
            None => Ok(()),
        },
        Step::WaitUntil(_) | Step::Rest => Ok(()),
    }
}
