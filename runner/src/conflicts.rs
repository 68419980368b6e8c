//! Settles by rule the conflicts that need no judgement. This file says which files may be settled;
//! `land_core::resolve` joins their lines.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use land_core::resolve::{MAX_BYTES, resolve};

use crate::config::Policy;
use crate::error::Result;
use crate::git::{Merged, Repo, TreeEntry, Versions};
use crate::model::CommitId;

const MOST_BLOBS_KEPT: usize = 256;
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

/// Applies the rules to any number of merges, and reads each version of a file once.
pub struct Rules<'a> {
    repo: &'a Repo,
    policy: &'a Policy,
    blobs: HashMap<ObjectId, Rc<[u8]>>,
}

/// A file that the rules have joined, and that is not stored yet.
struct Joined {
    /// The version whose mode it gets.
    like: TreeEntry,
    content: Vec<u8>,
}

impl<'a> Rules<'a> {
    pub fn new(repo: &'a Repo, policy: &'a Policy) -> Self {
        Self { repo, policy, blobs: HashMap::new() }
    }

    /// The files that [`settle_by_rule`] would settle. Nothing is written.
    pub fn would_settle(&mut self, merged: &Merged) -> Result<Vec<String>> {
        Ok(self.join_all(merged)?.into_keys().collect())
    }

    fn join_all(&mut self, merged: &Merged) -> Result<BTreeMap<String, Joined>> {
        let (repo, is_on, mut joined) = (self.repo, self.policy.conflicts.auto, BTreeMap::new());
        let Merged::Conflict { tree, files, versions } = merged else { return Ok(joined) };
        for (path, of_file) in versions.iter().filter(|(path, _)| is_on && files.contains(path)) {
            // A file with no markers is one that the user's attributes or driver forbid merging by lines.
            if let Some(marked) = repo.entry_at(tree, path.as_bytes().as_bstr())?
                && marked.mode.is_blob()
                && Some(marked) != of_file.ours
                && repo.read_blob(marked.id)?.contains_str("<<<<<<<")
                && let Some(file) = self.join(path, of_file)?
            {
                joined.insert(path.clone(), file);
            }
        }
        Ok(joined)
    }

    fn join(&mut self, path: &str, versions: &Versions) -> Result<Option<Joined>> {
        let Versions { base, ours: Some(ours), theirs: Some(theirs) } = *versions else { return Ok(None) };
        let are_files = base.iter().chain([&ours, &theirs]).all(|version| version.mode.is_blob());
        if !self.policy.conflicts.auto || !are_files || !is_open_to_rules(self.policy, path) {
            return Ok(None);
        }
        let before = base.map(|base| self.read(base.id)).transpose()?.unwrap_or_default();
        let (ahead, behind) = (self.read(ours.id)?, self.read(theirs.id)?);
        let with_newer_mode = if base.is_some_and(|base| base.mode == ours.mode) { theirs } else { ours };
        Ok(resolve(path, &before, &ahead, &behind).map(|content| Joined { like: with_newer_mode, content }))
    }

    fn read(&mut self, id: ObjectId) -> Result<Rc<[u8]>> {
        if let Some(known) = self.blobs.get(&id) {
            return Ok(Rc::clone(known));
        }
        let blob: Rc<[u8]> = self.repo.read_blob(id)?.into();
        if blob.len() <= MAX_BYTES && self.blobs.len() < MOST_BLOBS_KEPT {
            self.blobs.insert(id, Rc::clone(&blob));
        }
        Ok(blob)
    }
}

/// The file with both sides' work in it, if the rules may and can make that. "Ours" is the side ahead.
pub fn join(repo: &Repo, policy: &Policy, path: &str, versions: &Versions) -> Result<Option<TreeEntry>> {
    Rules::new(repo, policy)
        .join(path, versions)?
        .map(|file| repo.write_file_like(file.like, &file.content))
        .transpose()
}

/// Applies the rules to each file that git left in conflict. It changes nothing unless `conflicts.auto` is set.
pub fn settle_by_rule(repo: &Repo, policy: &Policy, merged: Merged) -> Result<ByRule> {
    let Merged::Conflict { tree, files, versions } = &merged else {
        return Ok(ByRule { merged, resolved: Vec::new() });
    };
    let mut joined = BTreeMap::new();
    for (path, file) in Rules::new(repo, policy).join_all(&merged)? {
        joined.insert(path, Some(repo.write_file_like(file.like, &file.content)?));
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

/// Whether staging and the worktree's copy have only added lines to this file since `start`, and the rules would join those.
pub fn are_additions_that_join(repo: &Repo, policy: &Policy, path: &str, start: &CommitId, staging: &CommitId) -> bool {
    let joins = || {
        let file = repo.work_tree()?.join(path);
        file.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_BYTES as u64)?;
        let (base, ahead) = (repo.file_at(start, path).ok()??, repo.file_at(staging, path).ok()??);
        let behind = std::fs::read(file).ok()?;
        let only_adds = |side: &[u8]| {
            let mut lines = side.lines();
            base.lines().all(|old| lines.any(|line| line == old))
        };
        Some(only_adds(&ahead) && only_adds(&behind) && resolve(path, &base, &ahead, &behind).is_some())
    };
    policy.conflicts.auto && is_open_to_rules(policy, path) && joins().unwrap_or(false)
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
