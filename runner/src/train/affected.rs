//! Fair blame under a gate that tests only what has changed since `LAND_BASE`.
//!
//! Such a gate passes on a tree that changes nothing, or something else, even while the tests that failed
//! are down. So a pass counts only for the areas that it covered, and a control is shown the suspect's files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gix::objs::tree::EntryKind;
use land_core::experiment::Area;

use crate::config::{Check, Policy};
use crate::error::Result;
use crate::gate::Job;
use crate::git::{Repo, TreeEntry};

/// A package is usually a folder at the root, such as `api`, or one level down, such as `packages/api`.
const AREA_DEPTH: usize = 2;

/// Whether the check's own command shows that it tests only what has changed. A script may hide that.
pub(super) fn looks_at_base(check: &Check) -> bool {
    check.command.to_string().contains("LAND_BASE")
}

/// The areas that these files are in. Where the policy itself shows that the gate looks at
/// `LAND_BASE`, each file is an area of its own.
pub(super) fn areas_of(policy: &Policy, files: &BTreeSet<String>) -> BTreeSet<Area> {
    if policy.checks().iter().any(looks_at_base) {
        return files.iter().cloned().map(Area).collect();
    }
    let folders = files.iter().filter_map(|file| file.rsplit_once('/')).map(|(folder, _)| folder);
    folders.map(|folder| Area(folder.split('/').take(AREA_DEPTH).collect::<Vec<_>>().join("/"))).collect()
}

/// Makes `files` look changed to the job's gate, while the tree that it tests stays the same.
///
/// The job gets a made-up base in which those files have another mode, and a copy of its commit on top of that.
/// So `git diff` lists them, with two dots or three, and shows no changed line.
pub(super) fn show_as_changed<'a>(repo: &Repo, job: &mut Job, files: impl Iterator<Item = &'a String>) -> Result<()> {
    let files: BTreeSet<&String> = files.collect();
    if files.is_empty() {
        return Ok(());
    }
    let mut present = BTreeMap::new();
    for file in repo.changes(None, &job.tree)? {
        if let Some(entry) = file.new.filter(|entry| entry.mode.is_blob()) {
            present.insert(file.path.to_string(), entry);
        }
    }
    let mut edits = BTreeMap::new();
    for (path, entry) in files.into_iter().filter_map(|file| nearest(&present, file)) {
        let other_mode = if entry.mode.is_executable() { EntryKind::Blob } else { EntryKind::BlobExecutable };
        edits.insert(path.clone(), Some(TreeEntry { mode: other_mode.into(), id: entry.id }));
    }
    if edits.is_empty() {
        return Ok(());
    }
    job.base = repo.scaffold_commit(&repo.edit_tree(&job.tree, &edits)?, std::slice::from_ref(&job.commit))?;
    job.commit = repo.copy_of_commit(&job.commit, &job.base)?;
    Ok(())
}

/// The file itself. For one that the suspect adds, a file of the same kind from the nearest folder stands in.
fn nearest<'a>(present: &'a BTreeMap<String, TreeEntry>, file: &str) -> Option<(&'a String, &'a TreeEntry)> {
    if let Some(found) = present.get_key_value(file) {
        return Some(found);
    }
    let folders = file.rmatch_indices('/').map(|(slash, _)| &file[..=slash]).chain([""]);
    folders.into_iter().find_map(|folder| {
        let inside = present.range(folder.to_owned()..).take_while(|(path, _)| path.starts_with(folder));
        inside.min_by_key(|(path, _)| {
            (path[folder.len()..].contains('/'), Path::new(path).extension() != Path::new(file).extension())
        })
    })
}
