//! What a runner does for pull requests while nothing lands: it looks at the open one, or tries a failed one again.

use land_core::pause::SOONEST_RETRY;

use super::{Proposer, follow, open_if_due, unshipped_commits};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::failpoint;
use crate::model::{CommitId, PullRequest, QueueEvent, RunResult};
use crate::project::Project;
use crate::train::promote::Promotion;
use crate::train::publish::PromoteLock;
use crate::train::runner::{Duty, OnDuty};

/// It has no time unless the policy sets `promote.branch`.
pub const FOLLOW_PULL_REQUESTS: Duty = Duty { name: "pull request", due, perform };

fn due(project: &Project) -> Result<Option<Timestamp>> {
    let requests = project.store.open_pull_requests()?;
    if requests.is_empty() {
        return next_proposal(project);
    }
    if project.policy()?.policy.promote.branch.is_none() {
        return Ok(None);
    }
    let next_look = |request: &PullRequest| match failpoint::first_retry() {
        Some(wait) => request.looked_at.plus(wait),
        None => request.next_look(),
    };
    Ok(requests.iter().map(next_look).min())
}

fn perform(duty @ &OnDuty { project, lease, agent, should_stop, .. }: &OnDuty<'_>) -> Result<()> {
    if next_proposal(project)?.is_some() {
        return propose_again(duty);
    }
    let proposer = Proposer { project, policy: &project.policy()?.policy, lease: Some(lease), should_stop };
    follow(&proposer)?;
    match PromoteLock::take(project, agent, Some(lease), || false)? {
        Some(lock) => open_if_due(&proposer, &lock),
        None => Ok(()),
    }
}

/// When to repeat an automatic proposal that has failed. No further landing may come to do that.
fn next_proposal(project: &Project) -> Result<Option<Timestamp>> {
    let Project { repo, store } = project;
    let Some(failure) = store.last_failed_promote()? else { return Ok(None) };
    let Some(QueueEvent::PromoteFailed { commit: Some(commit), .. }) = failure.read() else { return Ok(None) };
    let policy = project.policy()?.policy;
    let still_stands = policy.promote.auto
        && policy.promote.branch.is_some()
        && repo.branch_tip(&policy.target.staging)?.as_ref() == Some(&commit)
        && store.pause()?.is_none()
        && store.open_pull_requests()?.is_empty()
        && last_result_on(project, &commit)? != Some(RunResult::Red)
        && !unshipped_commits(project, &policy, &commit)?.is_empty();
    Ok(still_stands.then(|| failure.at.plus(failpoint::first_retry().unwrap_or(SOONEST_RETRY))))
}

fn propose_again(&OnDuty { project, lease, agent, should_stop, .. }: &OnDuty<'_>) -> Result<()> {
    let Some(staging) = project.repo.branch_tip(&project.policy()?.policy.target.staging)? else { return Ok(()) };
    // If only the push failed, the clean checkout has passed already.
    let reuse = last_result_on(project, &staging)? == Some(RunResult::Green);
    match (Promotion { project, agent, to: Some(staging), reuse, branch: None, lease: Some(lease), should_stop }).run()
    {
        Err(error) if error.is_main_ahead() => lease.write(&project.store, |tx| tx.announce_work()).and(Err(error)),
        done => done.map(drop),
    }
}

fn last_result_on(project: &Project, commit: &CommitId) -> Result<Option<RunResult>> {
    Ok(project.store.last_promote_run()?.filter(|run| run.commit == *commit).map(|run| run.result()))
}
