//! Catching up: the caller's branch, rebased on staging or on a peer's.

use land_runner::Project;
use land_runner::config::Policy;
use land_runner::git::{Repo, Worktree};
use land_runner::model::{BranchName, CommitId, State, Target};
use land_runner::project::targets::{Carried, Targets, mark_branch};
use land_runner::text::{count, quote, some_of};
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result, SyncError, TargetError, UsageError};
use crate::ops::{Caller, Reply, branch_and_head};
use crate::workspace::{Rebase, Rebased, Replay, Trunk};

#[derive(Serialize, JsonSchema)]
pub struct Synced {
    pub branch: BranchName,
    /// The branch that it was put on, and that branch's tip.
    pub onto: String,
    pub base: CommitId,
    /// The branch's head before and after.
    pub from: CommitId,
    pub head: CommitId,
    /// How many of its commits were dropped because they have landed or were rewritten by their author.
    pub dropped: usize,
    /// It holds merge commits, so `onto` was merged in rather than rebased on.
    pub merged: bool,
    /// The files whose uncommitted changes came along.
    pub carried: Vec<String>,
    /// The conflicting paths. With any, a git rebase is under way.
    pub files: Vec<String>,
    /// The files in which a conflict was settled by rule.
    pub resolved: Vec<String>,
    /// The files in which one was settled by a `[[regenerate]]` command.
    pub regenerated: Vec<String>,
    /// A ref with the uncommitted changes as they were, for `git stash apply`.
    pub backup: Option<String>,
}

impl Reply for Synced {
    fn problem(&self) -> Option<Error> {
        let Self { branch, onto, files, .. } = self;

        (!files.is_empty()).then(|| {
            Error::from(SyncError::Conflict {
                branch: branch.clone(),
                onto: onto.to_string(),
                files: files.clone(),
                has_carried_edits: !self.carried.is_empty(),
            })
        })
    }
}

pub fn sync(caller: &Caller, onto: Option<&str>) -> Result<Synced> {
    let targets = Targets::of(&caller.project);
    let caller = &at_target(caller, &targets, onto)?;
    caller.fetch_shared_staging(&|| false)?;
    let (repo, loaded) = (&caller.project.repo, caller.policy()?);
    let (worktree, trunk) = (own_worktree(repo)?, Trunk::read(&caller.project, &loaded)?);
    let (branch, from) = branch_and_head(caller, &loaded.policy, None)?;
    let Onto { name: onto, tip: base, peer } = find_onto(caller, &trunk, &loaded.policy, onto, &branch)?;
    let target = &loaded.policy.target;
    if peer.is_some()
        && let Some(theirs) = targets.carried_to(target, &base)?
    {
        let error =
            TargetError::PeerOfAnother { peer: onto.into(), theirs: theirs.from.main, own: target.main.clone() };
        return Err(error.into());
    }
    let foreign = targets.carried_to(target, &from)?;
    let other_targets = foreign.as_ref().map_or(&[][..], |foreign| &foreign.every_tip);
    let replay = Replay::plan(&trunk, &branch, &from, &base, peer.as_deref(), other_targets);
    let follows_a_rewrite = replay.as_ref().is_ok_and(|replay| replay.has_removed_commits && !replay.has_merges);
    if !follows_a_rewrite && repo.merge_base(&from, &base)?.is_none() {
        return Err(SyncError::UnrelatedHistory { branch: branch.clone(), onto: onto.to_string() }.into());
    }
    let replay = replay?;
    if let Some(foreign) = foreign.as_ref().filter(|_| !caller.has_named_target && !replay.has_merges) {
        return Err(TargetError::carries(&branch, foreign, target).into());
    }
    let drops_nothing = replay.dropped.is_empty() && foreign.is_none();
    let is_in_place = repo.is_ancestor(&base, &from)? && (drops_nothing || replay.has_merges);
    warn_of_open_repair(caller, &replay)?;
    let mut rebased = Rebased::default();
    if !is_in_place {
        replay.remember(repo)?;
        rebased = Rebase {
            project: &caller.project,
            policy: &loaded.policy,
            worktree: &worktree,
            head: &from,
            onto: &base,
            onto_name: &onto,
            replay: &replay,
        }
        .run()?;
        warn_of_fates(caller, &replay)?;
    }
    if caller.has_named_target {
        mark_branch(repo.git_dir(), &branch, target)?;
    }
    foreign.iter().for_each(|foreign| warn_of_foreign_commits(caller, foreign, &replay, &onto));
    let head = repo.branch_tip(&branch)?.unwrap_or(from.clone());
    if head != from {
        warn_of_surprises(caller, &trunk, (&from, &head), &onto, &rebased)?;
    }
    let Rebased { carried, conflicts: files, backup, settled } = rebased;
    if let Some(failure) = settled.failure {
        caller.warn(format!("the conflict in {} could not be settled for you: {failure}", some_of(&files)));
    }
    let resolved = Vec::from_iter(settled.by_rule);
    let regenerated = Vec::from_iter(settled.regenerated);
    let (merged, dropped) =
        (replay.has_merges && !is_in_place, if replay.has_merges { 0 } else { replay.dropped.len() });
    Ok(Synced { branch, onto, base, from, head, dropped, merged, carried, files, resolved, regenerated, backup })
}

/// `--onto` with a branch of another target names that target, as `--target` does.
fn at_target(caller: &Caller, targets: &Targets<'_>, onto: Option<&str>) -> Result<Caller> {
    let onto = onto.and_then(|name| targets.with_branch(name.strip_prefix("refs/heads/").unwrap_or(name)));
    match (onto, caller.project.repo.current_branch()?) {
        (Some(target), _) if targets.are_several() && !caller.has_named_target => {
            caller.naming_target(Some(&target.main))
        }
        (_, Some(branch)) => caller.at_target_of(targets, &branch),
        (_, None) => caller.naming_target(None),
    }
}

fn warn_of_foreign_commits(caller: &Caller, foreign: &Carried, replay: &Replay, onto: &str) {
    let (commits, Target { main, staging, .. }) = (count(foreign.commits, "commit"), &foreign.from);
    caller.warn(match replay.has_merges {
        true => format!(
            "this branch has merges, so it keeps {commits} of {main}\n  to leave them behind: git rebase --onto {} {}",
            quote(onto),
            quote(if caller.project.repo.branch_tip(staging).is_ok_and(|tip| tip.is_some()) { staging } else { main })
        ),
        false => format!("left behind {commits} of {main}; to see the branch as it was: git reflog"),
    });
}

fn own_worktree(repo: &Repo) -> Result<Worktree> {
    let Some(worktree) = repo.worktrees()?.into_iter().find(|worktree| worktree.git_dir == repo.git_dir()) else {
        return Err(SyncError::NoWorktree.into());
    };
    let Some(operation) = worktree.operation() else { return Ok(worktree) };
    if operation == "bisect" {
        return Err(SyncError::Bisecting.into());
    }
    Err(SyncError::OperationUnderWay { operation: operation.to_string() }.into())
}

/// The branch that a sync puts the work on.
struct Onto {
    name: String,
    tip: CommitId,
    /// The branch whose present work stands for its earlier commits.
    peer: Option<String>,
}

/// A notice may name a branch that has landed, or is even gone, by the time that it is read.
fn find_onto(caller: &Caller, trunk: &Trunk<'_>, policy: &Policy, name: Option<&str>, own: &str) -> Result<Onto> {
    let Project { repo, store } = &caller.project;
    let main = Onto { name: policy.target.main.to_string(), tip: trunk.main.clone(), peer: None };
    let staging = Onto { name: policy.target.staging.to_string(), tip: trunk.staging.clone(), peer: None };
    let name = match name.map(|name| name.strip_prefix("refs/heads/").unwrap_or(name)) {
        None if !trunk.is_led_by_main()? => return Ok(staging),
        None => return Ok(main),
        Some(name) if policy.target.main == name => return Ok(main),
        Some(name) if policy.target.staging == name => return Ok(staging),
        Some(name) if name == own => {
            return Err(SyncError::OntoItself { own: own.into() }.into());
        }
        Some(name) => name,
    };
    let landed_head = store.latest_entry_of(name)?.filter(|entry| entry.state == State::Landed).map(|entry| entry.head);
    let peer = match repo.branch_tip(name)? {
        Some(tip) if !trunk.unlanded(&tip)?.is_empty() => {
            return Ok(Onto { name: name.into(), tip, peer: Some(name.into()) });
        }
        None if landed_head.is_none() => {
            return Err(UsageError::UnknownBranch { branch: name.to_string() }.into());
        }
        tip => tip.and(landed_head).map(|_| name.into()),
    };
    caller.warn(format!("{} has every commit of {name}, so the sync is onto that", policy.target.staging));
    Ok(Onto { peer, ..staging })
}

/// The branch does not take a repair in before it has landed, since that may yet be rejected or turned down.
fn warn_of_open_repair(caller: &Caller, replay: &Replay) -> Result<()> {
    for commit in replay.kept.iter().rev() {
        if let Some(id) = caller.project.store.open_repairs_of(commit)?.first() {
            caller.warn(format!(
                "the fixer's repair of this work, #{id}, is in the queue, and a land enqueue of its branch replaces it\n  \
                 to have the repair instead: git rebase --abort if this stops at a conflict, land wait {id}, then land sync"
            ));
            break;
        }
    }
    Ok(())
}

fn warn_of_fates(caller: &Caller, replay: &Replay) -> Result<()> {
    match (replay.has_removed_commits, replay.has_merges) {
        (true, false) => caller.warn("dropped the commits that were removed from main"),
        (true, true) => {
            caller.warn("this branch still has commits that were removed from main; it will land without them")
        }
        (false, _) => {}
    }
    for remark in &replay.rehearsal.remarks {
        caller.warn(format!("{}\n  to see the branch as it was: git reflog", remark.words));
    }
    for driver in &replay.rehearsal.overruled_drivers {
        caller.warn(format!("the merge driver {driver:?} would drop a whole commit, so its files were merged as text"));
    }
    if let Some(repair) = &replay.repair {
        let message = format!("this branch changes {} and changes it back", some_of(&repair.files));
        caller.warn(format!("{message}, which would undo a landed change; a last commit keeps that change"));
    }
    if let Some(entry) = &replay.revived {
        let message =
            format!("{} was reverted, but its commits stay here and land again with the next enqueue", entry.label());
        caller.warn(format!("{message}\n  if that is not meant, drop them with git rebase -i"));
    }
    if let Some(entry) = replay.undone.as_ref().filter(|_| !replay.has_merges) {
        let message = format!("{} was reverted, and its change is now gone from this branch too", entry.label());
        caller.warn(format!("{message}\n  to build on it, revert the revert that this names: land show {}", entry.id));
    }
    for commit in replay.lost_to_drivers.iter().filter(|_| !replay.has_merges) {
        let named = format!("{} {}", commit.short(), caller.project.repo.commit(commit)?.subject());
        let message = format!("a merge driver dropped {named} when the rest landed, and this branch no longer has it");
        caller.warn(format!("{message}\n  to make that change again, see: git show {}", commit.short()));
    }
    if !replay.discarded.is_empty() && !replay.has_merges {
        let describe = |id: &CommitId| Ok(format!("{} {}", id.short(), caller.project.repo.commit(id)?.subject()));
        let listed = some_of(&replay.discarded.iter().map(describe).collect::<Result<Vec<_>>>()?);
        let message = format!("dropped what the peer has rewritten or given up since: {listed}");
        caller.warn(format!("{message}\n  if one of them is yours to keep: git cherry-pick COMMIT"));
    }
    Ok(())
}

fn warn_of_surprises(
    caller: &Caller,
    trunk: &Trunk<'_>,
    (from, head): (&CommitId, &CommitId),
    onto: &str,
    rebased: &Rebased,
) -> Result<()> {
    let repo = &caller.project.repo;
    if let Some(backup) = &rebased.backup {
        caller
            .warn(format!("what was staged no longer applies by itself and is unstaged; {backup}^2 has it as it was"));
    }
    if let Some(had) = repo.merge_base(from, &trunk.staging)?
        && !repo.is_ancestor(&had, head)?
    {
        caller.warn(format!("{onto} lacks landed work that this branch had; a plain land sync brings it back"));
    }
    let changes = repo.changes(Some(&repo.tree_of(from)?), &repo.tree_of(head)?)?;
    if changes.iter().any(|change| change.new.is_some_and(|entry| entry.mode.is_commit())) {
        caller.warn("a submodule has moved\n  next: git submodule update --init --recursive");
    }
    Ok(())
}
