//! Turns what a user typed into a branch, an entry or a path.

use std::path::{Component, Path, PathBuf};

use land_runner::config::Policy;
use land_runner::model::{BranchName, CommitId, Entry, EntryId};
use land_runner::text::quote;
use land_runner::{Error, Project, Result};

use super::Caller;

/// The caller's own, by default.
pub fn branch_named(caller: &Caller, name: Option<&str>) -> Result<String> {
    match name.filter(|name| *name != "HEAD") {
        Some(name) => Ok(name.strip_prefix("refs/heads/").unwrap_or(name).to_owned()),
        None => caller.project.repo.current_branch()?.ok_or_else(|| {
            let hint = "git switch -c NAME, or finish the rebase that is under way";
            Error::usage("detached_head", "HEAD is detached, so there is no branch to land", hint)
        }),
    }
}

/// A branch that may land, with its head. The default is the caller's own.
pub fn branch_and_head(caller: &Caller, policy: &Policy, name: Option<&str>) -> Result<(BranchName, CommitId)> {
    let (repo, branch) = (&caller.project.repo, branch_named(caller, name)?);
    if branch == policy.main || branch == policy.staging {
        let message = format!("{branch} is where work lands, and this needs a branch of your own");
        return Err(Error::usage("not_a_topic_branch", message, "git switch -c NAME, commit there, then land enqueue"));
    }
    match repo.branch_tip(&branch)? {
        Some(head) => Ok((branch.into(), head)),
        None => Err(Error::usage("unknown_branch", format!("there is no branch {branch:?}"), "git branch --list")),
    }
}

/// An id (`7`, `#7`), a branch (its latest entry), or a commit that an entry had or landed as.
pub fn find_entry(caller: &Caller, name: &str) -> Result<Entry> {
    let Project { repo, store } = &caller.project;
    let id = name.trim_start_matches('#').parse().ok().map(EntryId);
    let branch = name.strip_prefix("refs/heads/").unwrap_or(name);
    let of_branch = store.latest_entry_of(branch)?;
    if let Some(entry) = id.map(|id| store.find_entry(id)).transpose()?.flatten() {
        let means_another = match &of_branch {
            _ if name.starts_with('#') => false,
            Some(latest) => latest.id != entry.id,
            None => repo.branch_tip(branch)?.is_some(),
        };
        if means_another {
            let message = format!("{name} is both a branch and the id of {}", entry.label());
            let hint = format!("write refs/heads/{name} for the branch, or '#{}' for the entry", entry.id);
            return Err(Error::usage("ambiguous_name", message, hint));
        }
        return Ok(entry);
    }
    if let Some(entry) = of_branch {
        return Ok(entry);
    }
    if repo.branch_tip(branch)?.is_some() && !is_trunk(caller, branch) {
        let message = format!("the branch {branch} has never been enqueued");
        return Err(Error::usage("unknown_entry", message, format!("land enqueue {}", quote(branch))));
    }
    let by_commit = repo.resolve(name)?.map(|commit| entry_of_commit(caller, &commit)).transpose()?.flatten();
    by_commit.ok_or_else(|| {
        let message = format!("{name:?} is not the id, the branch or a commit of any entry");
        Error::usage("unknown_entry", message, "land status --all")
    })
}

fn is_trunk(caller: &Caller, name: &str) -> bool {
    caller.project.policy().is_ok_and(|loaded| name == loaded.policy.main || name == loaded.policy.staging)
}

fn entry_of_commit(caller: &Caller, commit: &CommitId) -> Result<Option<Entry>> {
    let Project { repo, store } = &caller.project;
    if let Some(entry) = store.entry_landed_as(commit)?.or(store.entries_that_brought(commit)?.pop()) {
        return Ok(Some(entry));
    }
    if let Some(entry) = store.entries_with_head(commit)?.pop() {
        return Ok(Some(entry));
    }
    // An earlier commit of a rebased entry: the next landing above it is its own.
    let Some(staging) = repo.branch_tip(&caller.policy()?.policy.staging)? else { return Ok(None) };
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
