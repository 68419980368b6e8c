//! Moving main to a gated commit of staging.

use std::cell::Cell;
use std::path::PathBuf;

use land_runner::config::Policy;
use land_runner::gate;
use land_runner::git::{check_name_length, is_branch_name};
use land_runner::model::{CommitId, Opening, TargetId};
use land_runner::train::{PromotePlan, Promoted, Promotion};
use schemars::JsonSchema;
use serde::Serialize;

use super::wait::{Patience, wait_for_runner};
use super::{Caller, Reply};
use crate::error::{Error, PromoteError, QueueError, Result, TargetError};
use crate::json;
use crate::problem::Problem;

#[derive(Debug, Clone, Default)]
pub struct Promote {
    pub to: Option<String>,
    pub reuse: bool,
    pub dry_run: bool,
    /// Push to this branch of the remote, and leave main alone.
    pub branch: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct PromoteReply {
    /// Main, or the branch of the pull request.
    pub branch: String,
    pub remote: Option<String>,
    pub from: CommitId,
    pub to: CommitId,
    /// Whether the branch moved.
    pub promoted: bool,
    pub dry_run: bool,
    /// Earlier greens stood in for the whole gate.
    pub reused: bool,
    /// What lies between `from` and `to`, oldest first.
    pub entries: Vec<json::Entry>,
    pub commits: Vec<Subject>,
    /// The open pull request from `branch`.
    pub pull_request: Option<json::PullRequest>,
    /// How the gate failed.
    pub failure: Option<String>,
    pub log: Option<PathBuf>,
    pub excerpt: Option<String>,
    pub hint: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Subject {
    pub commit: CommitId,
    pub subject: String,
}

impl Reply for PromoteReply {
    fn problem(&self) -> Option<Error> {
        Some(Error::from(PromoteError::Red {
            commit: self.to.clone(),
            branch: self.branch.as_str().into(),
            failure: self.failure.clone()?,
        }))
    }
}

pub fn promote(caller: &Caller, request: &Promote, patience: Patience<'_>) -> Result<PromoteReply> {
    let (project, policy) = (&caller.project, caller.policy()?.with_gate()?.policy);
    let branch = request.branch.as_deref();
    branch.into_iter().try_for_each(|branch| check_proposal(caller, &policy, branch))?;
    let unknown = |name: &str| Error::from(PromoteError::UnknownCommit { name: name.to_string() });
    let to = request.to.as_ref().map(|name| project.repo.resolve(name)?.ok_or_else(|| unknown(name))).transpose()?;
    let (agent, should_stop) = (caller.agent.as_str(), patience.should_stop);
    let promotion = Promotion { project, agent, to, reuse: request.reuse, branch, lease: None, should_stop };
    if request.dry_run {
        let plan = promotion.plan()?;
        if plan.main_is_ahead {
            caller.warn(format!(
                "{} has commits that the runner will first take into {}",
                policy.target.main, policy.target.staging
            ));
        } else if let Err(obstacle) = promotion.check_way_is_clear(&plan) {
            caller.warn(format!("{obstacle}\n  next: {}", Problem::from(&obstacle).hint));
        }
        return reply(caller, request, plan, Promoted::AlreadyThere);
    }
    let (plan, promoted) = match promotion.run() {
        Err(error) if error.is_main_ahead() && request.to.is_none() => {
            wait_until_staging_has_main(caller, &promotion, patience).and_then(|()| Ok(promotion.run()?))
        }
        done => done.map_err(Error::from),
    }
    .inspect(|_| super::runner::leave_a_sleeper(caller))
    .inspect_err(|_| super::runner::leave_a_sleeper(caller))
    .map_err(|error| match error {
        // The way on is to promote again, not to start a runner.
        Error::Runner(land_runner::Error::Interrupted) | Error::Queue(QueueError::RunnerKeepsFailing { .. }) => {
            PromoteError::CutShort { cause: Box::new(error) }.into()
        }
        other => other,
    })?;
    reply(caller, request, plan, promoted)
}

/// Not until the runner is idle, which a busy queue never is.
pub(super) fn wait_until_staging_has_main(
    caller: &Caller,
    promotion: &Promotion<'_>,
    patience: Patience<'_>,
) -> Result<()> {
    let (last_event, has_main) = (Cell::new(None), Cell::new(false));
    wait_for_runner(caller, patience, &|| {
        let event = caller.project.store.last_event_id().ok();
        if last_event.replace(event) != event {
            has_main.set(promotion.staging_has_main().unwrap_or(false));
        }
        has_main.get()
    })
}

fn check_proposal(caller: &Caller, policy: &Policy, branch: &str) -> Result<()> {
    check_name_length(branch)?;
    if policy.remote.is_none() {
        return Err(PromoteError::NoRemote.into());
    }
    let is_plain_name = is_branch_name(branch) && !branch.starts_with("refs/heads/");
    if !is_plain_name || policy.is_branch_of_a_target(branch) || policy.protected.matches(branch) {
        return Err(PromoteError::BadProposalName { branch: branch.to_string() }.into());
    }
    let default = caller.project.for_target(TargetId::DEFAULT).policy()?.policy;
    for other in policy.targets().into_iter().filter(|other| other.id != policy.target.id) {
        let its_branch = default.for_target(other.id).and_then(|policy| policy.promote.branch);
        if its_branch.is_some_and(|its_branch| its_branch == branch)
            || caller.project.store.for_target(other.id).pull_request_from(branch)?.is_some()
        {
            return Err(TargetError::ProposalOfAnother { branch: branch.into(), theirs: other.main }.into());
        }
    }
    Ok(())
}

fn reply(caller: &Caller, request: &Promote, plan: PromotePlan, promoted: Promoted) -> Result<PromoteReply> {
    let (store, to) = (&caller.project.store, plan.new_tip().clone());
    let PromotePlan { loaded, commits, entries, draft, .. } = plan;
    let (moved, run, failure) = match promoted {
        Promoted::AlreadyThere => (false, None, None),
        Promoted::Moved(run) => (true, run, None),
        Promoted::Red { run, cause } => (false, Some(run), Some(cause)),
    };
    let subject = |commit: CommitId| Ok(Subject { subject: caller.project.repo.commit(&commit)?.subject(), commit });
    let (main, log) = (loaded.policy.target.main.to_string(), run.map(|run| run.log));
    let open = draft.as_ref().map(|draft| store.pull_request_from(&draft.branch)).transpose()?.flatten();
    let tree_of = |commit| caller.project.repo.tree_of(commit);
    let is_all_undone = draft.as_ref().map(|draft| Ok::<_, Error>(tree_of(&draft.head)? == tree_of(&draft.base)?));
    let is_all_undone = is_all_undone.transpose()? == Some(true);
    let hint = open.as_ref().map(|open| match (&open.opening, &loaded.policy.promote.branch) {
        _ if is_all_undone => store
            .hint_for_target("all that it proposes has been undone since, so close it, then: land promote --closed"),
        (Opening::Done, Some(_)) => "have it reviewed and merged; land notices that by itself".to_owned(),
        (Opening::Done, None) => "once it is merged: land run".to_owned(),
        (_, Some(_)) => format!("open a pull request from {} into {main}; land notices when it is merged", open.branch),
        (_, None) => format!("open a pull request from {} into {main}; once it is merged: land run", open.branch),
    });
    // Read again, since they have shipped or are in review now.
    let entries = entries.iter().map(|entry| store.entry(entry.id)).collect::<land_runner::Result<Vec<_>>>()?;
    Ok(PromoteReply {
        hint: hint.filter(|_| failure.is_none() && !request.dry_run),
        pull_request: open.map(Into::into),
        branch: draft.as_ref().map_or(main, |draft| draft.branch.to_string()),
        remote: loaded.policy.remote,
        from: draft.map_or(loaded.main_tip, |draft| draft.base),
        to,
        promoted: moved,
        dry_run: request.dry_run,
        reused: moved && log.is_none(),
        entries: json::list(entries),
        commits: commits.into_iter().map(subject).collect::<Result<_>>()?,
        excerpt: failure.as_ref().and(log.as_deref()).and_then(gate::excerpt_of),
        failure,
        log,
    })
}
