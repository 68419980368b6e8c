//! Moving main to a gated commit of staging.

use std::cell::Cell;
use std::path::PathBuf;

use land_runner::config::Policy;
use land_runner::git::{check_name_length, is_branch_name};
use land_runner::model::CommitId;
use land_runner::train::{PromotePlan, Promoted, Promotion};
use land_runner::{Error, Result, gate};
use schemars::JsonSchema;
use serde::Serialize;

use super::wait::{Patience, wait_for_runner};
use super::{Caller, Reply};
use crate::json;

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
    /// Main, or the branch that `--branch` named.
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
        let message =
            format!("{} is red, so {} has not moved: {}", self.to.short(), self.branch, self.failure.as_ref()?);
        Some(Error::refused("gate_red", message, "land enqueue a fix, or land revert ID; then land promote"))
    }
}

pub fn promote(caller: &Caller, request: &Promote, patience: Patience<'_>) -> Result<PromoteReply> {
    let (project, policy) = (&caller.project, caller.policy()?.with_gate()?.policy);
    let branch = request.branch.as_deref();
    branch.into_iter().try_for_each(|branch| check_proposal(&policy, branch))?;
    let unknown = |name| Error::usage("unknown_commit", format!("{name:?} is not a commit"), "land promote --dry-run");
    let to = request.to.as_ref().map(|name| project.repo.resolve(name)?.ok_or_else(|| unknown(name))).transpose()?;
    let (agent, should_stop) = (caller.agent.as_str(), patience.should_stop);
    let promotion = Promotion { project, agent, to, reuse: request.reuse, branch, lease: None, should_stop };
    if request.dry_run {
        let plan = promotion.plan()?;
        if plan.main_is_ahead {
            caller.warn(format!("{} has commits that the runner will first take into {}", policy.main, policy.staging));
        } else if let Err(obstacle) = promotion.check_way_is_clear(&plan) {
            caller.warn(format!("{obstacle}\n  next: {}", obstacle.hint));
        }
        return reply(caller, request, plan, Promoted::AlreadyThere);
    }
    let (plan, promoted) = match promotion.run() {
        Err(error) if error.code == "main_ahead" && request.to.is_none() => {
            wait_until_staging_has_main(caller, &promotion, patience).and_then(|()| promotion.run())
        }
        done => done,
    }
    .map_err(|error| if error.hint == "land run" { error.with_hint("land promote") } else { error })?;
    reply(caller, request, plan, promoted)
}

/// Not until the runner is idle, which a busy queue never is.
fn wait_until_staging_has_main(caller: &Caller, promotion: &Promotion<'_>, patience: Patience<'_>) -> Result<()> {
    let (last_event, has_main) = (Cell::new(None), Cell::new(false));
    wait_for_runner(caller, patience, &|| {
        let event = caller.project.store.last_event_id().ok();
        if last_event.replace(event) != event {
            has_main.set(promotion.staging_has_main().unwrap_or(false));
        }
        has_main.get()
    })
}

fn check_proposal(policy: &Policy, branch: &str) -> Result<()> {
    check_name_length(branch)?;
    if policy.remote.is_none() {
        let message = "--branch pushes to a remote, and the policy names none";
        return Err(Error::usage("no_remote", message, "set `remote` in .land.toml"));
    }
    if !is_branch_name(branch) || branch == policy.main || branch == policy.staging {
        let message = format!("{branch:?} cannot be the branch of a pull request");
        return Err(Error::usage("bad_branch", message, "land promote --branch ANOTHER-NAME"));
    }
    Ok(())
}

fn reply(caller: &Caller, request: &Promote, plan: PromotePlan, promoted: Promoted) -> Result<PromoteReply> {
    let PromotePlan { loaded, commit: target, commits, entries, .. } = plan;
    let (moved, run, failure) = match promoted {
        Promoted::AlreadyThere => (false, None, None),
        Promoted::Moved(run) => (true, run, None),
        Promoted::Red { run, cause } => (false, Some(run), Some(cause)),
    };
    let subject = |commit: CommitId| Ok(Subject { subject: caller.project.repo.commit(&commit)?.subject(), commit });
    let (main, log) = (loaded.policy.main, run.map(|run| run.log));
    let proposal = request.branch.as_ref().filter(|_| moved);
    Ok(PromoteReply {
        hint: proposal
            .map(|branch| format!("open a pull request from {branch} into {main}; once it is merged: land run")),
        branch: request.branch.clone().unwrap_or(main),
        remote: loaded.policy.remote,
        from: loaded.main_tip,
        to: target,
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
