//! The queue at a glance. It never starts a runner.

use land_runner::model::{CommitId, Entry, Pause};
use land_runner::{Result, lease};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Caller, Reply};

const RECENT: u32 = 20;

#[derive(Serialize, JsonSchema)]
pub struct Status {
    pub staging: Tip,
    pub main: Tip,
    pub runner: Option<Runner>,
    pub paused: Option<Pause>,
    /// Open and recent entries, by id.
    pub entries: Vec<Entry>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tip {
    pub branch: String,
    pub commit: Option<CommitId>,
}

#[derive(Serialize, JsonSchema)]
pub struct Runner {
    pub pid: u32,
    pub epoch: i64,
}

impl Reply for Status {}

pub fn status(caller: &Caller, all: bool) -> Result<Status> {
    let (project, loaded) = (&caller.project, caller.policy()?);
    let (mut entries, paused) = project.store.read(|store| {
        let entries =
            if all { store.all_entries()? } else { [store.open_entries()?, store.recently_settled(RECENT)?].concat() };
        Ok((entries, store.pause()?))
    })?;
    entries.sort_by_key(|entry| entry.id);
    let runner =
        lease::live_runner(project)?.map(|live| Runner { pid: live.holder.process.pid, epoch: live.holder.epoch });
    Ok(Status {
        staging: Tip { commit: project.repo.branch_tip(&loaded.policy.staging)?, branch: loaded.policy.staging },
        main: Tip { branch: loaded.policy.main, commit: Some(loaded.main_tip) },
        runner,
        paused,
        entries,
    })
}
