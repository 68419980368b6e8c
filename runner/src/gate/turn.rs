//! Taking turns at the gate, so that no more than `gate.slots` ever run at once.

use std::path::Path;

use super::checks::SlotRun;
use super::copies::ignored_files_to_copy;
use super::job::{Job, Report, Verdict};
use super::launch::Dispatch;
use super::log::Log;
use super::results::kept;
use super::room;
use super::shares;
use super::slot::{Pool, Slot, end_abandoned_gates};
use crate::config::Policy;
use crate::error::Result;
use crate::git::Repo;
use crate::lock::{FairLock, LockRequest, Ticket};
use crate::model::{Purpose, Run, TargetId};

fn turns(repo: &Repo) -> FairLock {
    FairLock::new(repo.state_dir().join("turns"))
}

/// Takes the turns of the target's earlier runners away, and ends their gates.
pub(crate) fn evict_runners_before(repo: &Repo, target: TargetId, epoch: i64) {
    turns(repo).revoke_before(target, epoch);
    end_abandoned_gates(repo);
}

/// Waits for a turn and runs the job, with its output going to the run's log.
pub fn execute(
    repo: &Repo,
    policy: &Policy,
    run: &Run,
    job: &Job,
    epoch: Option<i64>,
    should_stop: &dyn Fn() -> bool,
) -> Report {
    let request = LockRequest {
        epoch,
        target: policy.target.id,
        ..LockRequest::new(format!("{} run {}", run.purpose, run.id), policy.gate.slots.get())
    };
    let pool = if run.purpose == Purpose::Promote { Pool::Clean } else { Pool::Gate };
    let run_in_turn = |repo: &Repo, job: &Job, ticket: &Ticket, should_stop: &dyn Fn() -> bool, log: &mut Log| {
        let should_stop = || should_stop() || ticket.is_revoked();
        let env = super::variables(repo, policy)?.into_iter().chain(job.env.clone()).collect();
        let job = &Job { env, ..job.clone() };
        let slot = Slot::acquire_for(repo, policy.target.id, pool, ticket)?.judging_changes_since(&job.base);
        let is_red = |report: &Report| matches!(report.verdict, Verdict::Red { .. });
        super::repeat_after_sleep(log, &should_stop, is_red, |should_stop, log| match policy.gate.launcher.is_empty() {
            true => run_here(repo, policy, job, &slot, should_stop, log),
            false => Dispatch { repo, policy, job, pool, slot: &slot, should_stop }.run(log),
        })
    };
    with_log(&run.log, |log| {
        let ticket = turns(repo).join(&request)?;
        let mut announced = false;
        let seated = ticket.wait(|ahead| {
            if let Some(first) = ahead.first().filter(|_| !std::mem::replace(&mut announced, true)) {
                let _ = log.say(&format!("waiting for a gate slot, behind {}", first.request.label));
            }
            !should_stop()
        });
        if !seated {
            return Ok(Report::without_verdict(Verdict::Stopped));
        }
        // Evidence for blame comes from one slot, with the checks in their order.
        let may_share = matches!(run.purpose, Purpose::Train | Purpose::Sync | Purpose::Try);
        let wanted = if may_share { job.checks.len().min(request.seats).saturating_sub(1) } else { 0 };
        let spare = Vec::from_iter((0..wanted).map_while(|_| free_turn(repo, &request)));
        let report = match spare.is_empty() {
            true => run_in_turn(repo, job, &ticket, should_stop, log)?,
            false => shares::run(repo, job, ticket, spare, &run_in_turn, should_stop, log)?,
        };
        kept::keep(repo, run, job, &report)?;
        Ok(report)
    })
}

/// A turn that nobody else has or waits for.
fn free_turn(repo: &Repo, request: &LockRequest) -> Option<Ticket> {
    turns(repo).join(request).ok().filter(|ticket| ticket.wait(|_| false))
}

fn with_log(path: &Path, work: impl FnOnce(&mut Log) -> Result<Report>) -> Report {
    let logged = Log::create(path).and_then(|mut log| {
        let report = work(&mut log);
        log.finish()?;
        report
    });
    logged.unwrap_or_else(|error| Report::without_verdict(Verdict::Unavailable(error.to_string())))
}

/// Gives a slot the job's files and nothing else, as for a gate, but runs no command in it.
pub(crate) fn prepare_slot(
    repo: &Repo,
    policy: &Policy,
    job: Job,
    slot: &Slot<'_>,
    should_stop: &dyn Fn() -> bool,
    log: &mut Log,
) -> Result<Verdict> {
    let job = Job { setup: None, checks: Vec::new(), ..job };
    Ok(run_here(repo, policy, &job, slot, should_stop, log)?.verdict)
}

fn run_here(
    repo: &Repo,
    policy: &Policy,
    job: &Job,
    slot: &Slot<'_>,
    should_stop: &dyn Fn() -> bool,
    log: &mut Log,
) -> Result<Report> {
    let copies = ignored_files_to_copy(repo, policy)?;
    let copies = copies.as_ref().map(|(from, files)| (from.as_path(), files.as_slice()));
    room::guard(repo, slot, should_stop, |should_stop| {
        SlotRun { repo, slot, job, copies, should_stop, output: &mut |bytes| log.write(bytes) }.run()
    })
}
