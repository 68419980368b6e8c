//! Finds the tracked files that a check has changed.

use std::fs;

use super::mirror::mirror;
use crate::config::Globs;
use crate::error::{IoContext, Result};
use crate::git::{Checkout, Modification};
use crate::model::CommitId;
use crate::process::Limit;

/// The paths outside `may_modify` that differ from a fresh checkout of `commit`.
pub(super) fn changed_files(
    checkout: &Checkout,
    commit: &CommitId,
    may_modify: &Globs,
    limit: Limit<'_>,
) -> Result<Vec<String>> {
    // A check can hide its edit from the index that it uses, with `skip-worktree` or `assume-unchanged`.
    let scratch = tempfile::tempdir_in(&checkout.git_dir).doing("create a folder in", &checkout.git_dir)?;
    let index_file = scratch.path().join("index");
    let index = checkout.with_index(&index_file);
    if checkout.is_ours() {
        mirror(&checkout.saved_index(), &index_file)?;
    } else {
        index.read_tree(commit)?;
    }
    let mut changed = Vec::new();
    let mut doubtful = Vec::new();
    for (path, modification) in index.modified_since(commit, limit)? {
        match modification {
            _ if may_modify.matches(&path) => {}
            Modification::Contents => doubtful.push(path),
            Modification::Submodule(recorded) if is_intact(checkout, &path, &recorded, limit)? => {}
            Modification::Submodule(_) | Modification::Other => changed.push(path),
        }
    }
    changed.extend(rewritten(checkout, commit, doubtful, limit)?);
    Ok(changed)
}

fn is_intact(parent: &Checkout, path: &str, recorded: &CommitId, limit: Limit<'_>) -> Result<bool> {
    let Some(submodule) = Checkout::at(parent.work_tree.join(path)) else {
        return Ok(false);
    };
    Ok(changed_files(&submodule, recorded, &Globs::default(), limit)?.is_empty())
}

/// Git also calls a file modified if it was committed against its attributes, as with CRLF under
/// `text`. So the bytes decide.
fn rewritten(checkout: &Checkout, commit: &CommitId, mut paths: Vec<String>, limit: Limit<'_>) -> Result<Vec<String>> {
    if paths.is_empty() {
        return Ok(paths);
    }
    let scratch = tempfile::tempdir_in(&checkout.git_dir).doing("create a folder in", &checkout.git_dir)?;
    let index_file = scratch.path().join("index");
    let index = checkout.with_index(&index_file);
    index.read_tree(commit)?;
    let fresh = scratch.path().join("files");
    // A file that this cannot write counts as changed.
    index.write_files(&paths, &fresh, limit)?;
    paths.retain(|path| {
        let [found, expected] = [&checkout.work_tree, &fresh].map(|root| fs::read(root.join(path)).ok());
        found.is_none() || found != expected
    });
    Ok(paths)
}
