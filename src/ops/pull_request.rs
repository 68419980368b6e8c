//! Saying what became of the open pull request, where `land` cannot tell.

use land_runner::train::{self, Promotion, Proposer};
use schemars::JsonSchema;
use serde::Serialize;

use super::promote::wait_until_staging_has_main;
use super::wait::Patience;
use super::{Caller, Reply, runner};
use crate::error::{PromoteError, Result};
use crate::json;

#[derive(Debug, Clone)]
pub struct EndRequest {
    /// The commit of main that merged it. With `None` it was closed.
    pub merged: Option<String>,
    /// The request's branch. With `None` it is the newest request.
    pub branch: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct EndedRequest {
    pub pull_request: json::PullRequest,
    pub merged: bool,
    /// Its entries, as they now stand.
    pub entries: Vec<json::Entry>,
    pub hint: Option<String>,
}

impl Reply for EndedRequest {}

pub fn end(
    caller: &Caller,
    EndRequest { merged, branch }: &EndRequest,
    patience: Patience<'_>,
) -> Result<EndedRequest> {
    let (project, policy) = (&caller.project, &caller.policy()?.with_gate()?.policy);
    let (agent, should_stop) = (caller.agent.as_str(), patience.should_stop);
    let mut open = project.store.open_pull_requests()?.into_iter();
    let request = open.find(|request| branch.as_ref().is_none_or(|branch| request.branch == branch.as_str()));
    let request = request.ok_or(PromoteError::NoneOpen)?;
    let proposer = Proposer { project, policy, lease: None, should_stop };
    let mut hint = None;
    if let Some(name) = merged {
        // The forge made that commit, so this clone may not have it yet.
        train::fetch(project, policy, should_stop)?;
        let commit = project.repo.resolve(name)?.ok_or_else(|| PromoteError::UnknownCommit { name: name.clone() })?;
        train::say_merged(&proposer, &request, &commit, agent)?;
        let promotion = Promotion { project, agent, to: None, reuse: false, branch: None, lease: None, should_stop };
        if let Err(error) = wait_until_staging_has_main(caller, &promotion, patience) {
            let next = crate::problem::Problem::from(&error).hint;
            caller.warn(format!("{} has yet to take it in: {error}\n  next: {next}", policy.target.staging));
        }
    } else if !train::say_closed(&proposer, &request, agent)? {
        return Err(PromoteError::WasMerged { request: request.label() }.into());
    } else if policy.promote.auto {
        runner::start_unless_alive(caller)?;
    } else {
        hint = Some("land revert ID, for what is not wanted; then land promote".to_owned());
    }
    let entries = request.latest().entries.iter().map(|&id| project.store.entry(id));
    let entries = json::list(entries.collect::<land_runner::Result<Vec<_>>>()?);
    Ok(EndedRequest { pull_request: request.into(), merged: merged.is_some(), entries, hint })
}
