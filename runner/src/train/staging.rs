//! Where staging is: in this clone, and on the remote when clones share it.

use super::rewrite;
use crate::config::{Loaded, Policy};
use crate::error::Result;
use crate::git::{BranchMove, RefEdit, Remote, Repo};
use crate::lease::Lease;
use crate::model::{CommitId, Target};
use crate::project::Project;

/// The tip of the local staging. A missing branch is made again where `land` last left it, or else at main.
pub fn ensure(project: &Project, loaded: &Loaded) -> Result<CommitId> {
    let Project { repo, store } = project;
    let policy = &loaded.policy;
    repo.note_separate_work_tree();
    if let Some(tip) = repo.branch_tip(&policy.target.staging)? {
        return Ok(tip);
    }
    let start = match store.last_move_of_staging()? {
        Some(last) if last.branch == policy.target.staging && repo.has_object(last.to.as_str())? => last.to,
        // Staging has been renamed in the policy.
        Some(last) if repo.branch_tip(&last.branch)?.map_or(Ok(false), |old| repo.holds(&old, &last.to))? => last.to,
        _ => {
            store.write(|tx| tx.note_taken_in(&policy.target.main, None, &loaded.main_tip))?;
            loaded.main_tip.clone()
        }
    };
    let created = repo
        .transaction(&[RefEdit::swap(&policy.target.staging_ref(), None, start.as_str())])
        .because("create")
        .commit();
    // Another command may have been quicker.
    match repo.branch_tip(&policy.target.staging)? {
        Some(tip) => Ok(tip),
        None => created.map(|()| start),
    }
}

/// The policy's remote, if it has one.
pub(super) fn remote<'a>(repo: &'a Repo, policy: &'a Policy, should_stop: &'a dyn Fn() -> bool) -> Option<Remote<'a>> {
    policy.remote.as_deref().map(|name| Remote { repo, name, should_stop })
}

/// Learns where the remote's branches are. Only a shared staging makes it an error if the remote is away.
pub fn fetch(project: &Project, policy: &Policy, should_stop: &dyn Fn() -> bool) -> Result<()> {
    let Some(remote) = remote(&project.repo, policy, should_stop) else { return Ok(()) };
    let Target { main, staging, .. } = &policy.target;
    rewrite::fetch_watching_main(project, policy, || {
        if policy.push_staging {
            return remote.fetch([main, staging, &Remote::marker_of(main)]).map(|_| true);
        }
        if remote.has_just_been_silent() {
            return Ok(false);
        }
        match remote.fetch([main]) {
            Err(error) if error.is_remote_unreachable() => {
                tracing::warn!(%error, "landing on without the remote");
                Ok(false)
            }
            fetched => fetched.map(|_| true),
        }
    })
}

/// The tip of the remote's staging as last fetched. It is `None` unless the policy sets `push_staging`.
pub(super) fn shared_tip(repo: &Repo, policy: &Policy) -> Result<Option<CommitId>> {
    match remote(repo, policy, &|| false) {
        Some(remote) if policy.push_staging => remote.last_seen(&policy.target.staging),
        _ => Ok(None),
    }
}

/// Staging's tip: the shared one if this clone's runner has yet to follow it, and otherwise the local one.
pub fn latest(project: &Project, loaded: &Loaded) -> Result<CommitId> {
    let local = ensure(project, loaded)?;
    match shared_tip(&project.repo, &loaded.policy)? {
        Some(shared) if project.repo.is_ancestor(&local, &shared)? => Ok(shared),
        _ => Ok(local),
    }
}

/// Brings the local staging up to the shared one, which other clones have gated.
pub(super) fn follow_shared(project: &Project, loaded: &Loaded, lease: &Lease) -> Result<()> {
    let local = ensure(project, loaded)?;
    let shared = latest(project, loaded)?;
    if shared == local {
        return Ok(());
    }
    let step = BranchMove { repo: &project.repo, branch: &loaded.policy.target.staging, from: &local, to: &shared };
    step.perform(Some(lease.ref_guard()), "follow the remote")
}
