//! What everyone is doing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::mcp::call::{Call, Effect, Tool};
use crate::ops::{self, Caller, Reply, coordination};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {
    /// Show only this maintenance branch's queue.
    target: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Overview {
    /// Who you are to the others.
    agent: String,
    #[serde(flatten)]
    queue: ops::status::Status,
}

impl Reply for Overview {}

impl Tool for Status {
    const NAME: &str = "status";
    const TITLE: &str = "Show the queue and the claims";
    const DESCRIPTION: &str = "Everyone's work: staging, main, any pause, all open and recent entries, and who \
        holds which files. Call it when you start work. It never waits, and does not say why a branch was rejected: \
        to follow your own branch, use land_status.";
    const EFFECT: Effect = Effect::Reads;
    type Reply = Overview;

    fn run(self, caller: &Caller, _: &Call<'_>) -> Result<Self::Reply> {
        let mut queue = ops::status::status(&caller.naming_target(self.target.as_deref())?, false)?;
        // Newest first, since a long list is cut at its end.
        queue.entries.reverse();
        Ok(Overview { agent: caller.agent.to_string(), queue })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Radar {}

impl Tool for Radar {
    const NAME: &str = "radar";
    const TITLE: &str = "Look for conflicts";
    const DESCRIPTION: &str = "Which worktrees would conflict with each other or with staging, by file, uncommitted \
        work included. Call it during a long task and before enqueue_land, while a conflict is still cheap to avoid.";
    const EFFECT: Effect = Effect::Reads;
    type Reply = coordination::Radar;

    fn run(self, caller: &Caller, _: &Call<'_>) -> Result<Self::Reply> {
        coordination::radar(caller)
    }
}
