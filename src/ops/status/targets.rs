//! Every target in one status.

use land_runner::model::BranchName;
use land_runner::project::targets::Targets;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Ahead, Attention, Runner, Status, Tip, of_one_target};
use crate::error::Result;
use crate::json::{Pause, PullRequest};
use crate::ops::Caller;

/// How one target stands. `--target` gives its queue and its runs too.
#[derive(Serialize, JsonSchema)]
pub struct TargetStatus {
    /// Its main branch, as `--target` and an entry's `target` name it.
    pub name: BranchName,
    pub main: Tip,
    pub staging: Tip,
    pub ahead: Ahead,
    pub pull_request: Option<PullRequest>,
    /// How many entries are in its queue.
    pub open: usize,
    pub runner: Option<Runner>,
    pub paused: Option<Pause>,
    pub attention: Option<Attention>,
}

impl TargetStatus {
    fn of(status: &Status) -> Self {
        Self {
            name: status.main.branch.as_str().into(),
            main: status.main.clone(),
            staging: status.staging.clone(),
            ahead: status.ahead.clone(),
            pull_request: status.pull_request.clone(),
            open: status.queue.len(),
            runner: status.runner.clone(),
            paused: status.paused.clone(),
            attention: status.attention.clone(),
        }
    }
}

/// The default target with the entries of all; or only the target that the caller has named.
pub fn status(caller: &Caller, all: bool) -> Result<Status> {
    let mut status = of_one_target(caller, all)?;
    status.targets.push(TargetStatus::of(&status));
    if caller.has_named_target {
        return Ok(status);
    }
    for target in Targets::of(&caller.project).with_unlisted()?.iter().skip(1) {
        let further = of_one_target(&caller.for_target(target.id), all)?;
        status.entries.extend(further.entries.iter().cloned());
        status.unanswered.extend(&further.unanswered);
        status.repairing.extend(&further.repairing);
        status.targets.push(TargetStatus::of(&further));
        status.further.push(further);
    }
    status.entries.sort_by_key(|entry| entry.id);
    status.unanswered.sort();
    status.repairing.sort();
    Ok(status)
}
