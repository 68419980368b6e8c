//! Finds the tracked files that a check has changed.

use std::fs;

use super::mirror::mirror;
use super::tree::Checkout;
use crate::config::Globs;
use crate::error::{IoContext, Result};
use crate::model::CommitId;

/// The paths outside `may_modify` that differ from a fresh checkout of `commit`.
pub(super) fn changed_files(checkout: &Checkout, commit: &CommitId, may_modify: &Globs) -> Result<Vec<String>> {
    // A check can hide its edit from the index that it uses, with `skip-worktree` or `assume-unchanged`.
    let scratch = tempfile::tempdir_in(&checkout.git_dir).doing("create a folder in", &checkout.git_dir)?;
    let index = scratch.path().join("index");
    let git = || checkout.git().env("GIT_INDEX_FILE", &index);
    if checkout.is_ours() {
        mirror(&checkout.saved_index(), &index)?;
    } else {
        git().args(["read-tree", commit.as_str()]).run()?;
    }
    let form = ["diff", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=untracked", "-z"];
    let diff = git().config("diff.autoRefreshIndex=true").args(form).args([commit.as_str(), "--"]);
    let (mut changed, mut doubtful) = (Vec::new(), Vec::new());
    for [summary, path] in diff.run()?.records().as_chunks().0.iter().filter(|[_, path]| !may_modify.matches(path)) {
        match Vec::from_iter(summary.split(' '))[..] {
            [":100644", "100644", ..] | [":100755", "100755", ..] => doubtful.push(path.clone()),
            [":160000", "160000", recorded, ..] if is_intact(checkout, path, recorded)? => {}
            _ => changed.push(path.clone()),
        }
    }
    changed.extend(rewritten(checkout, commit, doubtful)?);
    Ok(changed)
}

fn is_intact(parent: &Checkout, path: &str, recorded: &str) -> Result<bool> {
    let Some((submodule, commit)) = Checkout::at(parent.work_tree.join(path)).zip(CommitId::parse(recorded)) else {
        return Ok(false);
    };
    Ok(changed_files(&submodule, &commit, &Globs::default())?.is_empty())
}

/// Git also calls a file modified if it was committed against its attributes, as with CRLF under
/// `text`. So the bytes decide.
fn rewritten(checkout: &Checkout, commit: &CommitId, mut paths: Vec<String>) -> Result<Vec<String>> {
    if paths.is_empty() {
        return Ok(paths);
    }
    let scratch = tempfile::tempdir_in(&checkout.git_dir).doing("create a folder in", &checkout.git_dir)?;
    let (index, fresh) = (scratch.path().join("index"), scratch.path().join("files/"));
    let git = || checkout.git().env("GIT_INDEX_FILE", &index);
    git().args(["read-tree", commit.as_str()]).run()?;
    // A file that this cannot write counts as changed.
    git().args(["checkout-index", "-z", "--stdin", "--prefix"]).arg(&fresh).input(paths.join("\0")).output()?;
    paths.retain(|path| {
        let [found, expected] = [&checkout.work_tree, &fresh].map(|root| fs::read(root.join(path)).ok());
        found.is_none() || found != expected
    });
    Ok(paths)
}
