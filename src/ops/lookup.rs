//! Turns what a user typed into a branch, an entry or a path.

use std::path::{Component, Path, PathBuf};

use land_runner::Project;
use land_runner::config::Policy;
use land_runner::model::{BranchName, CommitId, Entry, EntryId};

use super::Caller;
use crate::error::{Error, Result, UsageError};

/// The caller's own, by default.
pub fn branch_named(caller: &Caller, name: Option<&str>) -> Result<String> {
    match name.filter(|name| *name != "HEAD") {
        Some(name) => Ok(name.strip_prefix("refs/heads/").unwrap_or(name).to_owned()),
        None => caller.project.repo.current_branch()?.ok_or_else(|| Error::from(UsageError::DetachedHead)),
    }
}

/// A branch that may land, with its head. The default is the caller's own.
pub fn branch_and_head(caller: &Caller, policy: &Policy, name: Option<&str>) -> Result<(BranchName, CommitId)> {
    let (repo, branch) = (&caller.project.repo, branch_named(caller, name)?);
    if policy.is_branch_of_a_target(&branch) {
        return Err(UsageError::NotATopicBranch { branch: branch.as_str().into() }.into());
    }
    match repo.branch_tip(&branch)? {
        Some(head) => Ok((branch.into(), head)),
        None => Err(UsageError::UnknownBranch { branch: branch.to_string() }.into()),
    }
}

/// An id (`7`, `#7`), a branch (its latest entry), or a commit that an entry had or landed as.
///
/// The entry may be of any target, so whatever is done with it is done by `caller.for_target(entry.target)`.
pub fn find_entry(caller: &Caller, name: &str) -> Result<Entry> {
    let Project { repo, store } = &caller.project;
    let id = name.trim_start_matches('#').parse().ok().map(EntryId);
    let branch = name.strip_prefix("refs/heads/").unwrap_or(name);
    let of_branch = store.latest_entry_of_any_target(branch)?;
    if let Some(entry) = id.map(|id| store.find_entry(id)).transpose()?.flatten() {
        let means_another = match &of_branch {
            _ if name.starts_with('#') => false,
            Some(latest) => latest.id != entry.id,
            None => repo.branch_tip(branch)?.is_some(),
        };
        if means_another {
            return Err(UsageError::AmbiguousName { name: name.to_string(), entry: entry.reference() }.into());
        }
        return Ok(entry);
    }
    if let Some(entry) = of_branch {
        return Ok(entry);
    }
    if repo.branch_tip(branch)?.is_some() && !is_trunk(caller, branch) {
        return Err(UsageError::NeverEnqueued { branch: branch.into() }.into());
    }
    if let Some(commit) = repo.resolve(name)? {
        for project in caller.project.every_target()? {
            if let Some(entry) = entry_of_commit(&project, &commit)? {
                return Ok(entry);
            }
        }
    }
    Err(UsageError::UnknownEntry { name: name.to_string() }.into())
}

fn is_trunk(caller: &Caller, name: &str) -> bool {
    caller.project.policy().is_ok_and(|loaded| loaded.policy.is_branch_of_a_target(name))
}

fn entry_of_commit(project: &Project, commit: &CommitId) -> Result<Option<Entry>> {
    let Project { repo, store } = project;
    if let Some(entry) = store.entry_landed_as(commit)?.or(store.entries_that_brought(commit)?.pop()) {
        return Ok(Some(entry));
    }
    if let Some(entry) = store.entries_with_head(commit)?.pop() {
        return Ok(Some(entry));
    }
    // An earlier commit of a rebased entry: the next landing above it is its own.
    let policy = project.policy().map_or_else(|_| project.stand_in_policy(), |loaded| loaded.policy);
    let Some(staging) = repo.branch_tip(&policy.target.staging)? else { return Ok(None) };
    for later in repo.first_parents(commit, &staging)? {
        if let Some(entry) = store.entry_landed_as(&later)? {
            let own = entry.landed().map(|landed| repo.first_parents(&landed.on, &later)).transpose()?;
            return Ok(own.is_some_and(|own| own.contains(commit)).then_some(entry));
        }
    }
    Ok(None)
}

/// Follows links as far as the path exists.
pub fn real_path(path: &Path) -> PathBuf {
    let existing =
        path.ancestors().find_map(|above| Some((above.canonicalize().ok()?, path.strip_prefix(above).ok()?)));
    let Some((real, rest)) = existing else { return path.to_owned() };
    rest.components().fold(real, |mut real, part| {
        match part {
            Component::ParentDir => drop(real.pop()),
            _ => real.push(part),
        }
        // `..` may have led back to what exists.
        real.canonicalize().unwrap_or(real)
    })
}
