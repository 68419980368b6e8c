//! Landing a branch, and catching up with what has landed.

use std::collections::BTreeMap;

use land_runner::Project;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::mcp::call::{Call, Effect, Tool};
use crate::ops::wait::Entries;
use crate::ops::{self, Caller, Outcome};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sync {
    /// A peer's branch to build on. Default: staging.
    onto: Option<String>,
    /// Move your own commits to this maintenance branch, or to main. Default: the one that they are for.
    target: Option<String>,
}

impl Tool for Sync {
    const NAME: &str = "sync";
    const TITLE: &str = "Catch up";
    const DESCRIPTION: &str = "Rebase your branch on staging or on a peer's branch, dropping commits that have landed \
        and carrying uncommitted changes along. Call it when a claim that you waited for is freed, when staging has \
        changed your files, after a rejection, and before more work on a branch that has landed. On a conflict it \
        leaves a git rebase under way and says how to finish it.";
    const EFFECT: Effect = Effect::Rewrites;
    type Reply = ops::worktrees::Synced;

    fn run(self, caller: &Caller, _: &Call<'_>) -> Result<Self::Reply> {
        ops::worktrees::sync(&caller.naming_target(self.target.as_deref())?, self.onto.as_deref())
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EnqueueLand {
    /// Default: the worktree's current branch.
    branch: Option<String>,
    /// What the change does, for the record.
    summary: Option<String>,
    /// Provenance to keep with the entry, such as model and task.
    meta: BTreeMap<String, String>,
    /// Ids or branches of entries that have to land first.
    after: Vec<String>,
    /// Higher goes first. Default: 0.
    priority: Option<i64>,
    /// Enqueue the commits even though there are uncommitted changes, which will not land.
    allow_dirty: bool,
    /// The maintenance branch that it is meant for. Default: that of the worktree, else the one it was cut from.
    target: Option<String>,
}

impl Tool for EnqueueLand {
    const NAME: &str = "enqueue_land";
    const TITLE: &str = "Enqueue a branch";
    const DESCRIPTION: &str = "Put your committed work in the merge queue, which tests it on top of staging and lands \
        it if it passes. Call it instead of merging or pushing; it needs no arguments. It returns at once, so follow it \
        with land_status.";
    const EFFECT: Effect = Effect::Records;
    type Reply = Entries;

    fn run(self, caller: &Caller, _: &Call<'_>) -> Result<Self::Reply> {
        let Self { branch, summary, meta, after, priority, allow_dirty, target } = self;
        let branches = Vec::from_iter(branch);
        let request = ops::enqueue::Enqueue { branches, allow_dirty, no_run: false, priority, after, summary, meta };
        ops::enqueue::enqueue(&caller.naming_target(target.as_deref())?, &request)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LandStatus {
    /// The entry's id, from enqueue_land.
    id: Option<i64>,
    /// Instead of an id: this branch's latest entry. Default: the worktree's current branch.
    branch: Option<String>,
    /// Wait until it is settled. If the time runs out first, call again.
    wait: bool,
    /// How long to wait: 45 by default, and at most.
    timeout_seconds: Option<u64>,
}

impl Tool for LandStatus {
    const NAME: &str = "land_status";
    const TITLE: &str = "Follow a landing";
    const DESCRIPTION: &str = "One entry, by default your branch's: queued, testing, landed, or rejected with the \
        reason, the failed tests or conflicting files, and what to do next. Call it with wait after enqueue_land: your \
        work is not done until it has landed. It is the command `land wait`; for the whole queue and the claims, as in \
        `land status`, use status.";
    const EFFECT: Effect = Effect::Records;
    type Reply = Entries;

    fn run(self, caller: &Caller, call: &Call<'_>) -> Result<Self::Reply> {
        let Project { repo, store } = &caller.project;
        let name = match (self.id, self.branch) {
            (Some(id), _) => format!("#{id}"),
            (None, Some(branch))
                if repo.branch_tip(&branch)?.is_some() || store.latest_entry_of_any_target(&branch)?.is_some() =>
            {
                format!("refs/heads/{branch}")
            }
            (None, Some(name)) => name,
            (None, None) => format!("refs/heads/{}", ops::branch_and_head(caller, &caller.policy()?.policy, None)?.0),
        };
        let entry = ops::find_entry(caller, &name)?;
        if self.wait {
            return ops::wait::wait_for(caller, &[entry.id], call.patience(self.timeout_seconds));
        }
        let pause = store.for_target(entry.target).pause()?.filter(|_| entry.state.is_open());
        let mut entries = Entries::accepted(vec![Outcome::of(entry)]);
        entries.paused = pause.map(Into::into);
        Ok(entries)
    }
}
