//! Finds the commit to build on: staging, with whatever main or the remote has gained without us.

use super::regenerate::Regenerator;
use crate::config::{Loaded, Policy};
use crate::error::{Error, Result};
use crate::git::{Checkout, Committer, Merged, Merger, RefEdit, Remote, Repo};
use crate::lease::Lease;
use crate::model::CommitId;
use crate::project::Project;
use crate::store::MoveKind;
use crate::text::{quote, some_of};

/// How far back to look for a promotion that came home as a squash or a rebase.
const PROPOSALS_SEARCHED: u32 = 5;
const COMMITS_SEARCHED: usize = 200;

#[derive(Debug, Clone)]
pub(super) struct Footing {
    /// The local branch's tip.
    pub staging: CommitId,
    /// What cars are replayed on. It is ahead of `staging` until it has been gated and published.
    pub base: CommitId,
    /// A tip that staging has to take in, but conflicts with.
    pub divergence: Option<Divergence>,
}

#[derive(Debug, Clone)]
pub(super) struct Divergence {
    pub name: String,
    pub tip: CommitId,
    pub files: Vec<String>,
    /// Why regenerating them did not settle it.
    pub note: Option<String>,
}

impl Divergence {
    pub(super) fn as_error(&self, policy: &Policy) -> Error {
        let Self { name, tip, files, note } = self;
        let cause = match files.as_slice() {
            [] => "has no history in common with".to_owned(),
            _ => format!("has moved and conflicts, in {}, with", some_of(files)),
        };
        let hint = format!(
            "git switch -c merge-{0} {1} && git merge {0}, settle the conflict, commit, then land enqueue",
            tip.short(),
            quote(&policy.staging)
        );
        let note = note.as_ref().map(|note| format!("; {note}")).unwrap_or_default();
        Error::pending("main_diverged", format!("{name} {cause} {}{note}", policy.staging), hint)
    }
}

/// Staging's tip. A missing branch is made again where the last landing left it, or else at main.
pub fn ensure_staging(project: &Project, loaded: &Loaded) -> Result<CommitId> {
    let (Project { repo, store }, policy) = (project, &loaded.policy);
    repo.note_separate_work_tree();
    if let Some(tip) = repo.branch_tip(&policy.staging)? {
        return Ok(tip);
    }
    let start = match store.completed_moves(MoveKind::Landing, 1)?.pop() {
        Some(last) if last.branch == policy.staging && repo.has_object(last.to.as_str())? => last.to,
        // Staging has been renamed in the policy.
        Some(last) if repo.branch_tip(&last.branch)?.map_or(Ok(false), |old| repo.holds(&old, &last.to))? => last.to,
        _ => loaded.main_tip.clone(),
    };
    let created =
        repo.transaction(&[RefEdit::swap(&policy.staging_ref(), None, start.as_str())]).because("create").commit();
    // Another command may have been quicker.
    repo.branch_tip(&policy.staging)?.map_or_else(|| created.map(|()| start), Ok)
}

pub(super) fn remote<'a>(repo: &'a Repo, policy: &'a Policy, should_stop: &'a dyn Fn() -> bool) -> Option<Remote<'a>> {
    policy.remote.as_deref().map(|name| Remote { repo, name, should_stop })
}

/// Learns where the remote's branches are. Only a shared staging cannot do without that.
pub fn fetch(repo: &Repo, policy: &Policy, should_stop: &dyn Fn() -> bool) -> Result<()> {
    match remote(repo, policy, should_stop) {
        None => Ok(()),
        Some(remote) if policy.push_staging => remote.fetch([&policy.main, &policy.staging]).map(drop),
        Some(remote) if remote.has_just_been_silent() => Ok(()),
        Some(remote) => match remote.fetch([&policy.main]) {
            Err(error) if error.code == "remote_unreachable" => {
                tracing::warn!(%error, "landing on without the remote");
                Ok(())
            }
            fetched => fetched.map(drop),
        },
    }
}

/// The remote's staging as last fetched, where that is the truth.
pub(super) fn shared_staging(repo: &Repo, policy: &Policy) -> Result<Option<CommitId>> {
    match remote(repo, policy, &|| false).filter(|_| policy.push_staging) {
        Some(remote) => remote.last_seen(&policy.staging),
        None => Ok(None),
    }
}

/// Staging's tip: the remote's, where that is the truth and this clone's runner has yet to follow it.
pub fn latest_staging(project: &Project, loaded: &Loaded) -> Result<CommitId> {
    let (repo, local) = (&project.repo, ensure_staging(project, loaded)?);
    match shared_staging(repo, &loaded.policy)? {
        Some(shared) if repo.is_ancestor(&local, &shared)? => Ok(shared),
        _ => Ok(local),
    }
}

/// Brings the local staging up to the shared one, which other clones have gated.
pub(super) fn follow_shared_staging(project: &Project, loaded: &Loaded, lease: &Lease) -> Result<()> {
    let (repo, policy, local) = (&project.repo, &loaded.policy, ensure_staging(project, loaded)?);
    match shared_staging(repo, policy)? {
        Some(shared) if shared != local && repo.is_ancestor(&local, &shared)? => {
            Checkout { repo, branch: &policy.staging, from: &local, to: &shared }
                .perform(Some(lease), "follow the remote")
        }
        _ => Ok(()),
    }
}

/// The tips that staging has to contain, with their names.
pub(super) fn upstreams(repo: &Repo, loaded: &Loaded) -> Result<Vec<(String, CommitId)>> {
    let policy = &loaded.policy;
    let mut tips = Vec::new();
    if let Some(remote) = remote(repo, policy, &|| false) {
        tips.extend(shared_staging(repo, policy)?.map(|tip| (format!("{}/{}", remote.name, policy.staging), tip)));
        tips.extend(remote.last_seen(&policy.main)?.map(|tip| (format!("{}/{}", remote.name, policy.main), tip)));
    }
    tips.push((policy.main.clone(), loaded.main_tip.clone()));
    Ok(tips)
}

pub(super) fn has_all_upstreams(repo: &Repo, loaded: &Loaded, commit: &CommitId) -> Result<bool> {
    upstreams(repo, loaded)?.iter().try_fold(true, |has_all, (_, tip)| Ok(has_all && repo.is_ancestor(tip, commit)?))
}

/// Whether the commit has all of staging and of main, here and on the remote.
pub fn joins_all_lines(project: &Project, commit: &CommitId) -> Result<bool> {
    let (repo, loaded) = (&project.repo, project.policy()?);
    Ok(repo.is_ancestor(&ensure_staging(project, &loaded)?, commit)? && has_all_upstreams(repo, &loaded, commit)?)
}

/// Whether the remote's main, as last fetched, is at another commit than this clone's.
pub(super) fn remote_main_differs(repo: &Repo, policy: &Policy) -> Result<bool> {
    let Some(remote) = remote(repo, policy, &|| false) else { return Ok(false) };
    Ok(remote
        .last_seen(&policy.main)?
        .is_some_and(|theirs| repo.branch_tip(&policy.main).ok().flatten() != Some(theirs)))
}

/// The commit that the next train would be built on: staging, with whatever main has gained.
pub fn next_base(project: &Project, loaded: &Loaded, should_stop: &dyn Fn() -> bool) -> Result<CommitId> {
    footing(project, loaded, should_stop).map(|footing| footing.base)
}

/// Notices that main, or a branch of the remote, has moved since a session began.
pub(super) struct Lookout {
    seen: Vec<(String, CommitId)>,
}

impl Lookout {
    /// Make it before the footing, so that no move falls between the two.
    pub(super) fn new(repo: &Repo, loaded: &Loaded) -> Result<Self> {
        Ok(Self { seen: upstreams(repo, loaded)? })
    }

    /// Whether one has moved to a commit that `base` lacks. It spawns nothing unless one has moved.
    pub(super) fn has_news(&mut self, project: &Project, base: &CommitId) -> Result<bool> {
        let now = upstreams(&project.repo, &project.policy()?)?;
        for (_, tip) in now.iter().filter(|upstream| !self.seen.contains(upstream)) {
            if !project.repo.is_ancestor(tip, base)? {
                return Ok(true);
            }
        }
        self.seen = now;
        Ok(false)
    }
}

pub(super) fn footing(project: &Project, loaded: &Loaded, should_stop: &dyn Fn() -> bool) -> Result<Footing> {
    let (repo, staging) = (&project.repo, ensure_staging(project, loaded)?);
    let mut base = staging.clone();
    for (name, tip) in upstreams(repo, loaded)? {
        if repo.is_ancestor(&tip, &base)? {
            continue;
        }
        let fork = repo.merge_base(&base, &tip)?;
        let regenerator = Regenerator::new(repo, &loaded.policy, should_stop);
        let (tree, files) = match fork {
            Some(fork) if fork == base => {
                base = tip;
                continue;
            }
            Some(fork) => match merge(project, &base, &tip, &fork)? {
                Merged::Clean(tree) => (Some(tree), Vec::new()),
                // From main's copies, so that a hotfix made only in a lock file survives.
                Merged::Conflict { tree, files } => (regenerator.settle(&tip, &tree, &files)?, files),
            },
            None => (None, Vec::new()),
        };
        let Some(tree) = tree else {
            let divergence = Divergence { name, tip, files, note: regenerator.take_failure() };
            return Ok(Footing { base: staging.clone(), staging, divergence: Some(divergence) });
        };
        let message = format!("Merge {name} into {}\n", loaded.policy.staging);
        base = Committer::new(repo)?.write_new(tree, vec![base, tip], &message)?;
    }
    Ok(Footing { staging, base, divergence: None })
}

/// Merges main into staging. If main has received a promotion under other hashes, that promotion
/// counts as a parent of main, or every line that staging has changed again since would conflict.
fn merge(project: &Project, staging: &CommitId, main: &CommitId, fork: &CommitId) -> Result<Merged> {
    let (repo, merger) = (&project.repo, Merger::new(&project.repo));
    for proposal in project.store.completed_moves(MoveKind::Proposal, PROPOSALS_SEARCHED)? {
        if !repo.holds(staging, &proposal.to)? {
            continue;
        }
        match receipt(repo, &merger, main, &proposal.to)? {
            None => {}
            // Staging has taken that in already, so git finds the right base by itself.
            Some(receipt) if repo.is_ancestor(&receipt, fork)? => break,
            Some(_) => {
                let parents = [main.clone(), proposal.to];
                return merger.merge(staging, &repo.scaffold_commit(&repo.tree_of(main)?, &parents)?);
            }
        }
    }
    merger.merge(staging, main)
}

/// The first commit of main that has all that the proposal changed.
fn receipt(repo: &Repo, merger: &Merger<'_>, main: &CommitId, proposal: &CommitId) -> Result<Option<CommitId>> {
    let Some(start) = repo.merge_base(main, proposal)? else { return Ok(None) };
    if start == *proposal {
        return Ok(Some(start));
    }
    let (proposed, mut before, mut tries) = (repo.changed_paths(&start, proposal)?, start.clone(), 0);
    for commit in repo.first_parents(&start, main)? {
        if !repo.changed_paths(&before, &commit)?.is_disjoint(&proposed) {
            if matches!(merger.merge(&commit, proposal)?, Merged::Clean(tree) if tree == repo.tree_of(&commit)?) {
                return Ok(Some(commit));
            }
            tries += 1;
        }
        if tries == COMMITS_SEARCHED {
            break;
        }
        before = commit;
    }
    Ok(None)
}
