//! Every worktree, and how its work stands.

use std::path::PathBuf;

use land_runner::Project;
use land_runner::git::Worktree;
use land_runner::model::{CommitId, EntryId, State};
use schemars::JsonSchema;
use serde::Serialize;

use super::trunks::{Trunks, with_trunks};
use crate::error::Result;
use crate::ops::{Caller, Reply};
use crate::workspace::port_of;

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    pub worktrees: Vec<Listed>,
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    pub name: String,
    pub path: PathBuf,
    pub branch: Option<String>,
    pub head: Option<CommitId>,
    /// The main branch that its work is meant for.
    pub target: String,
    pub port: Option<u16>,
    pub is_main: bool,
    pub locked: bool,
    /// `false` while its folder is away.
    pub present: bool,
    /// Changed and untracked paths; `null` if git cannot tell.
    pub uncommitted: Option<usize>,
    /// Commits that have not landed; `null` if git cannot tell.
    pub unlanded: Option<usize>,
    /// The branch's latest entry, and its state.
    pub entry: Option<EntryId>,
    pub state: Option<State>,
}

impl Reply for Listing {}

pub fn list(caller: &Caller) -> Result<Listing> {
    with_trunks(caller, |trunks| list_against(&caller.project, trunks))
}

fn list_against(project: &Project, trunks: &Trunks<'_>) -> Result<Listing> {
    let describe = |worktree: Worktree| {
        let trunk = trunks.of(&worktree);
        let entry = worktree
            .branch
            .as_ref()
            .map(|branch| project.store.latest_entry_of_any_target(branch))
            .transpose()?
            .flatten();
        Ok(Listed {
            name: project.repo.name_of_worktree(&worktree.git_dir, &worktree.path),
            target: trunk.policy.target.main.to_string(),
            port: port_of(&worktree.git_dir),
            present: worktree.is_present(),
            uncommitted: worktree.is_present().then(|| worktree.status(true).ok()).flatten().map(|paths| paths.len()),
            unlanded: worktree
                .head
                .as_ref()
                .and_then(|head| trunk.never_landed(head).ok())
                .map(|commits| commits.len()),
            entry: entry.as_ref().map(|entry| entry.id),
            state: entry.map(|entry| entry.state.word()),
            path: worktree.path,
            branch: worktree.branch,
            head: worktree.head,
            is_main: worktree.is_main,
            locked: worktree.locked,
        })
    };
    Ok(Listing { worktrees: project.repo.worktrees()?.into_iter().map(describe).collect::<Result<_>>()? })
}
