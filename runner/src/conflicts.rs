//! Settles by rule the conflicts that need no judgement. This file says which files may be settled;
//! `land_core::resolve` joins their lines.

use std::collections::BTreeMap;

use gix::bstr::ByteSlice;

use crate::config::Policy;
use crate::error::Result;
use crate::git::{Merged, Repo, TreeEntry, Versions};

/// How the names of lock files end. Two valid lock files joined line by line need not be a valid one.
const LOCK_FILE_ENDINGS: &[&str] = &[
    ".lock",
    ".lockb",
    ".lockfile",
    ".locked",
    "-lock.json",
    "-lock.yaml",
    "-lock.yml",
    ".lock.json",
    ".lock.hcl",
    "npm-shrinkwrap.json",
    "pylock.toml",
    "go.sum",
    "go.work.sum",
    "Package.resolved",
];

/// A merge after the rules have been applied to it.
#[derive(Debug, Clone)]
pub struct ByRule {
    /// It is clean if the rules settled every file, and otherwise a conflict in those that remain.
    pub merged: Merged,
    /// The files that the rules settled.
    pub resolved: Vec<String>,
}

/// Whether the policy lets the rules settle this file, apart from `conflicts.auto`.
pub(crate) fn is_open_to_rules(policy: &Policy, path: &str) -> bool {
    !LOCK_FILE_ENDINGS.iter().any(|ending| path.ends_with(ending))
        && !policy.conflicts.exclude.matches(path)
        && !policy.claims.hot.values().any(|class| class.matches(path))
        && !policy.is_generated(path)
}

/// The file with both sides' work in it, if the rules may and can make that. "Ours" is the side ahead.
pub fn join(repo: &Repo, policy: &Policy, path: &str, versions: &Versions) -> Result<Option<TreeEntry>> {
    let Versions { base, ours: Some(ours), theirs: Some(theirs) } = *versions else { return Ok(None) };
    let are_files = base.iter().chain([&ours, &theirs]).all(|version| version.mode.is_blob());
    if !policy.conflicts.auto || !are_files || !is_open_to_rules(policy, path) {
        return Ok(None);
    }
    let before = base.map(|base| repo.read_blob(base.id)).transpose()?.unwrap_or_default();
    let ahead = repo.read_blob(ours.id)?;
    let behind = repo.read_blob(theirs.id)?;
    let Some(joined) = land_core::resolve::resolve(path, &before, &ahead, &behind) else { return Ok(None) };
    let with_newer_mode = if base.is_some_and(|base| base.mode == ours.mode) { theirs } else { ours };
    repo.write_file_like(with_newer_mode, &joined).map(Some)
}

/// Applies the rules to each file that git left in conflict. It changes nothing unless `conflicts.auto` is set.
pub fn settle_by_rule(repo: &Repo, policy: &Policy, merged: Merged) -> Result<ByRule> {
    let Merged::Conflict { tree, files, versions } = &merged else {
        return Ok(ByRule { merged, resolved: Vec::new() });
    };
    let mut joined = BTreeMap::new();
    for (path, of_file) in versions.iter().filter(|(path, _)| policy.conflicts.auto && files.contains(path)) {
        // A file with no markers is one that the user's attributes or driver forbid merging by lines.
        if let Some(marked) = repo.entry_at(tree, path.as_bytes().as_bstr())?
            && marked.mode.is_blob()
            && Some(marked) != of_file.ours
            && repo.read_blob(marked.id)?.contains_str("<<<<<<<")
            && let Some(file) = join(repo, policy, path, of_file)?
        {
            joined.insert(path.clone(), Some(file));
        }
    }
    if joined.is_empty() {
        return Ok(ByRule { merged, resolved: Vec::new() });
    }
    let tree = repo.edit_tree(tree, &joined)?;
    let files: Vec<String> = files.iter().filter(|file| !joined.contains_key(*file)).cloned().collect();
    let merged = if files.is_empty() {
        Merged::Clean(tree)
    } else {
        Merged::Conflict { tree, files, versions: versions.clone() }
    };
    Ok(ByRule { merged, resolved: joined.into_keys().collect() })
}

/// Whether setting `conflicts.auto` would leave nothing of this conflict but generated files.
pub(crate) fn would_settle_if_on(repo: &Repo, policy: &Policy, merged: Merged) -> Result<bool> {
    let mut policy = policy.clone();
    policy.conflicts.auto = true;
    let ByRule { merged, resolved } = settle_by_rule(repo, &policy, merged)?;
    Ok(match merged {
        _ if resolved.is_empty() => false,
        Merged::Clean(_) => true,
        Merged::Conflict { files, .. } => files.iter().all(|file| policy.is_generated(file)),
    })
}
