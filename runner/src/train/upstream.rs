//! What staging has to contain: main, the outcome of a merged pull request, and on the remote main and a shared staging.

use super::{pull_request, staging};
use crate::config::{Loaded, Policy};
use crate::error::Result;
use crate::git::Repo;
use crate::model::CommitId;
use crate::project::Project;

/// One of those branches, with its tip. The remote's are as last fetched.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Upstream {
    pub kind: UpstreamKind,
    /// As git would show it: `main`, `origin/main`.
    pub name: String,
    pub tip: CommitId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum UpstreamKind {
    SharedStaging,
    /// No branch, but the commit that joins main with what a pull request had proposed.
    MergedRequest,
    RemoteMain,
    LocalMain,
}

/// The name of a branch of a remote, as git would show it.
pub(super) fn name_on_remote(remote: &str, branch: &str) -> String {
    format!("{remote}/{branch}")
}

/// Every upstream that exists, in the order in which staging takes them in.
pub(super) fn all(repo: &Repo, loaded: &Loaded) -> Result<Vec<Upstream>> {
    let policy = &loaded.policy;
    let mut upstreams = Vec::new();
    if let Some(remote) = staging::remote(repo, policy, &|| false) {
        let (main, staging) = (&policy.target.main, &policy.target.staging);
        let merged = format!("{} with its merged pull request", name_on_remote(remote.name, main));
        for (kind, name, tip) in [
            (UpstreamKind::SharedStaging, name_on_remote(remote.name, staging), staging::shared_tip(repo, policy)?),
            (UpstreamKind::MergedRequest, merged, pull_request::outcome_to_take_in(repo, policy)?),
            (UpstreamKind::RemoteMain, name_on_remote(remote.name, main), remote.last_seen(main)?),
        ] {
            upstreams.extend(tip.map(|tip| Upstream { kind, name, tip }));
        }
    }
    upstreams.push(Upstream {
        kind: UpstreamKind::LocalMain,
        name: policy.target.main.to_string(),
        tip: loaded.main_tip.clone(),
    });
    Ok(upstreams)
}

/// The upstreams whose tips `commit` lacks.
pub(super) fn missing_from(repo: &Repo, loaded: &Loaded, commit: &CommitId) -> Result<Vec<Upstream>> {
    let mut missing = Vec::new();
    for upstream in all(repo, loaded)? {
        if !repo.is_ancestor(&upstream.tip, commit)? {
            missing.push(upstream);
        }
    }
    Ok(missing)
}

/// Whether the commit has all of staging and of main, here and on the remote.
pub fn joins_main_and_staging(project: &Project, commit: &CommitId) -> Result<bool> {
    let loaded = project.policy()?;
    Ok(project.repo.is_ancestor(&staging::ensure(project, &loaded)?, commit)?
        && missing_from(&project.repo, &loaded, commit)?.is_empty())
}

/// Whether the remote's main, as last fetched, is at another commit than this clone's.
pub(super) fn remote_main_differs(repo: &Repo, policy: &Policy) -> Result<bool> {
    let Some(remote) = staging::remote(repo, policy, &|| false) else { return Ok(false) };
    let Some(theirs) = remote.last_seen(&policy.target.main)? else { return Ok(false) };
    Ok(repo.branch_tip(&policy.target.main)? != Some(theirs))
}

/// Notices that an upstream has gained a commit that the base lacks, or has lost one.
pub(super) struct MainWatch {
    seen: Vec<Upstream>,
    has_moved: bool,
}

impl MainWatch {
    /// Starts from the upstreams that the base was made from.
    pub(super) fn since(upstreams: &[Upstream]) -> Self {
        Self { seen: upstreams.to_vec(), has_moved: false }
    }

    /// Once true, it stays true. It starts no git unless a tip has changed.
    pub(super) fn has_moved(&mut self, repo: &Repo, loaded: &Loaded, base: &CommitId) -> Result<bool> {
        let now = all(repo, loaded)?;
        for upstream in now.iter().filter(|upstream| !self.seen.contains(upstream)) {
            let before = self.seen.iter().find(|before| before.kind == upstream.kind);
            let went_forward = before.map_or(Ok(true), |before| repo.holds(&upstream.tip, &before.tip))?;
            self.has_moved |= !went_forward || !repo.is_ancestor(&upstream.tip, base)?;
        }
        self.seen = now;
        Ok(self.has_moved)
    }
}
