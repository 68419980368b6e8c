//! Gate runs that land nothing.

use std::path::PathBuf;

use land_runner::model::{BranchName, CommitId, Entry, EntryId, Reason, Rejection};
use land_runner::project::targets::Targets;
use land_runner::train::{self, Culprit, Tried};
use land_runner::{gate, queue};
use schemars::JsonSchema;
use serde::Serialize;

use super::enqueue::check_fit;
use super::{Caller, Reply, branch_and_head, branch_named};
use crate::error::{Error, QueueError, Result};
use crate::json;

#[derive(Default, Serialize, JsonSchema)]
pub struct Trial {
    pub branch: BranchName,
    /// The main branch that it was tried for.
    pub target: BranchName,
    #[serde(skip)]
    pub has_named_target: bool,
    /// The branch on top of staging, if it was green.
    pub commit: Option<CommitId>,
    /// This tree had passed before, so no gate ran.
    pub cached: bool,
    /// Why the queue would reject it.
    pub reason: Option<Reason>,
    pub detail: Option<String>,
    pub files: Vec<String>,
    pub with: Vec<EntryId>,
    pub log: Option<PathBuf>,
    pub excerpt: Option<String>,
    pub failed_tests: Vec<json::FailedTest>,
}

impl Reply for Trial {
    fn problem(&self) -> Option<Error> {
        let detail = self.detail.clone().unwrap_or_default();
        Some(QueueError::WouldNotLand { branch: self.branch.clone(), reason: self.reason?, detail }.into())
    }
}

pub fn try_branch(caller: &Caller, name: Option<&str>, should_stop: &dyn Fn() -> bool) -> Result<Trial> {
    let targets = Targets::of(&caller.project);
    let caller = &caller.at_target_of(&targets, &branch_named(caller, name)?)?;
    caller.fetch_shared_staging(should_stop)?;
    let loaded = caller.policy()?.with_gate()?;
    let (branch, head) = branch_and_head(caller, &loaded.policy, name)?;
    check_fit(caller, &targets, &loaded.policy.target, &branch, &head)?;
    for worktree in caller.project.repo.worktrees_on(&[&branch])? {
        if !worktree.status(false)?.is_empty() {
            caller.warn(format!("{branch} has uncommitted changes, and only its commits are tried"));
        }
    }
    let entry = Entry::unqueued(&loaded.policy.target, branch.clone(), head, caller.agent.clone());
    let trial = Trial {
        branch,
        target: entry.target_main.clone(),
        has_named_target: caller.has_named_target,
        ..Trial::default()
    };
    Ok(match train::try_on_staging(&caller.project, &loaded, &entry, should_stop)? {
        Tried::Green { commit, run } => {
            Trial { commit: Some(commit), cached: run.is_none(), log: run.map(|run| run.log), ..trial }
        }
        Tried::Failed(Rejection { reason, detail, files, with, log, failed_tests, .. }) => {
            let excerpt = log.as_deref().and_then(gate::excerpt_of);
            Trial {
                reason: Some(reason),
                detail: Some(detail),
                files,
                with,
                log,
                excerpt,
                failed_tests: json::list(failed_tests),
                ..trial
            }
        }
    })
}

/// Finds out whether a rejected entry fails alone, and adds what it fails with to its `with`.
pub(super) fn why(caller: &Caller, entry: &Entry, should_stop: &dyn Fn() -> bool) -> Result<String> {
    if !entry.has_failed_the_gate() {
        return Ok("the gate did not reject it, so there is nothing to search for".into());
    }
    let caller = &caller.for_target(entry.target);
    let (with, finding) =
        match train::find_culprit(&caller.project, &caller.policy()?.with_gate()?, entry, should_stop)? {
            Culprit::Alone => (None, "it fails on its own, on the commit that it branched from".into()),
            Culprit::Together(other) => {
                (Some(other.id), format!("it passes on its own, and fails together with {}", other.label()))
            }
            Culprit::Unknown => (None, "it passes on its own, and no one landed entry makes it fail".into()),
            Culprit::BaseRed(run) => {
                let (commit, log) = (run.commit.short(), run.log.display());
                return Ok(format!("{commit} is red without it too, so nothing can be told now; see {log}"));
            }
            Culprit::Flaky => return Ok("the gate flaked during the search; ask again with --why".into()),
        };
    caller.project.store.write(|tx| queue::explain_rejection(tx, entry, with.as_slice(), &finding))?;
    Ok(finding)
}
