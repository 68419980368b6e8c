//! What an author should know as a branch goes into the queue.

use std::time::Duration;

use land_runner::config::Loaded;
use land_runner::git::{Merged, Merger, Worktree};
use land_runner::model::{CommitId, Entry, PauseReason, Shipping, Strategy};
use land_runner::process::Limit;
use land_runner::store::NewEntry;
use land_runner::text::{count, quote, some_of};
use land_runner::{Project, queue, train};

use crate::error::{QueueError, Result};
use crate::ops::Caller;

/// A merge driver that takes longer is ended, and there is no warning of a conflict.
const TIME_FOR_WARNING: Duration = Duration::from_secs(2);

pub(super) fn check_committed(
    caller: &Caller,
    worktree: &Worktree,
    status: Vec<(String, String)>,
    allow_dirty: bool,
) -> Result<()> {
    let branch = worktree.branch.as_deref().unwrap_or_default();
    let (mut untracked, mut edited) = (Vec::new(), Vec::new());
    for (code, path) in status {
        if code == "??" { untracked.push(path) } else { edited.push(path) }
    }
    if !edited.is_empty() {
        if !allow_dirty {
            let has_submodule = edited.iter().any(|path| worktree.path.join(path).join(".git").exists());
            return Err(QueueError::DirtyWorktree { branch: branch.into(), edited, has_submodule }.into());
        }
        caller.warn(format!("{branch} has uncommitted changes, which would not land: {}", some_of(&edited)));
    }
    untracked.retain(|path| path != land_runner::config::POLICY_FILE);
    if !untracked.is_empty() {
        caller.warn(format!("{} will not land: {}", count(untracked.len(), "untracked file"), some_of(&untracked)));
    }
    Ok(())
}

/// The runner has the last word, and its own words for a failure here.
pub(super) fn warn_of_conflict(caller: &Caller, loaded: &Loaded, staging: &CommitId, new: &NewEntry) {
    let Project { repo, store } = &caller.project;
    let conflicts = || -> Result<Vec<String>> {
        let own_fork = queue::fork_among(store, &new.branch, &new.commits, new.fork.clone())?;
        let Some(fork) = own_fork.as_ref().filter(|fork| *fork != staging) else { return Ok(Vec::new()) };
        // Until staging has what the branch is stacked on, be that a peer or main, there is nothing to compare.
        let has_landed = train::Landed::on(&caller.project, staging).has_commit(fork)?;
        if own_fork != new.fork && !has_landed {
            return Ok(Vec::new());
        }
        let merged = Merger::new(repo)
            .within(Limit::for_git(Some(TIME_FOR_WARNING), &|| false))
            .apply(fork, staging, &new.head)?;
        match land_runner::conflicts::settle_by_rule(repo, &loaded.policy, merged)?.merged {
            // It has merged staging, and so has settled that.
            Merged::Conflict { .. } if repo.is_ancestor(staging, &new.head)? => Ok(Vec::new()),
            Merged::Conflict { files, .. } if has_landed || repo.is_ancestor(fork, staging)? => Ok(files),
            _ => Ok(Vec::new()),
        }
    };
    let mut files = conflicts().unwrap_or_default();
    files.retain(|file| !loaded.policy.is_generated(file));
    if !files.is_empty() {
        let (branch, staging, files) = (&new.branch, &loaded.policy.target.staging, some_of(&files));
        caller.warn(format!("{branch} conflicts with {staging} in {files}\n  next: land sync, then land enqueue"));
    }
}

pub(super) fn warn_of_failed_parents(caller: &Caller, new: &NewEntry) -> Result<()> {
    for parent in queue::failed_parents_of(&caller.project.store, new)? {
        let message = format!("{} is {} already, so --after has no effect", parent.label(), parent.state);
        caller.warn(format!("{message}\n  if it must not land without that: land cancel {}", quote(&new.branch)));
    }
    Ok(())
}

/// Of commits that were reverted, dropped from staging or withdrawn, and would land with this branch.
pub(super) fn warn_of_comebacks(
    caller: &Caller,
    staging: &CommitId,
    NewEntry { branch, commits, .. }: &NewEntry,
) -> Result<()> {
    let store = &caller.project.store;
    if !store.knows_any_of(commits)? {
        return Ok(());
    }
    let undo = format!("if that is not meant: land cancel {}", quote(branch));
    if let Some(reverted) = store.reverted_among(commits)? {
        caller.warn(format!("{branch} has commits of {}, which was reverted\n  {undo}", reverted.label()));
    }
    let landed = train::Landed::on(&caller.project, staging);
    for commit in commits {
        let Some(old) = store.entries_that_brought(commit)?.pop().or(store.entry_landed_as(commit)?) else { continue };
        if old.shipping == Some(Shipping::TakenOut) {
            let message = format!("{branch} is built on {}, which reviewers took out and which stays out", old.label());
            caller.warn(format!("{message}\n  to bring it back: {}", train::how_to_bring_back(&old)));
            break;
        }
        let is_coming_anyway = store.latest_entry_of(&old.branch)?.is_some_and(|latest| latest.state.is_open());
        if old.branch != *branch
            && !is_coming_anyway
            && !landed.history_has(&old)?
            && train::removed_among(&caller.project, commits)?.is_empty()
        {
            caller.warn(format!(
                "{branch} brings back {}, which somebody has dropped from staging\n  {undo}",
                old.label()
            ));
            break;
        }
    }
    if let Some(old) = store.withdrawn_among(branch, commits)? {
        let (label, state, peer) = (old.label(), old.state, quote(&old.branch));
        let message = format!("{branch} will land the commits of {label}, which was {state}");
        caller.warn(format!("{message}\n  {undo}, then land sync --onto {peer}"));
    }
    Ok(())
}

/// Of another project's history, as `git subtree` merges it in.
pub(super) fn warn_of_flattening(caller: &Caller, loaded: &Loaded, new: &NewEntry) -> Result<()> {
    if loaded.policy.train.strategy == Strategy::Merge {
        return Ok(());
    }
    for commit in &new.commits {
        if caller.project.repo.commit(commit)?.parents.is_empty() {
            caller.warn(format!(
                "{} merges unrelated history, which will land as one commit without it, so a later git subtree pull \
                 fails\n  to keep it: land cancel {}, and set strategy = \"merge\" under [train] in .land.toml",
                new.branch,
                quote(&new.branch)
            ));
            break;
        }
    }
    Ok(())
}

pub(super) fn warn_of_pause(caller: &Caller, entries: &[Entry]) -> Result<()> {
    let project = &caller.project;
    let Some(pause) = project.store.pause()? else { return Ok(()) };
    let is_the_remedy = |entry: &Entry| train::joins_main_and_staging(project, &entry.head).unwrap_or(false);
    if pause.reason != PauseReason::MainDiverged || !entries.iter().any(is_the_remedy) {
        caller.warn(format!("the queue is paused: {}\n  next: {}", pause.message, pause.hint));
    }
    Ok(())
}
