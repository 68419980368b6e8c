//! `worktree.copy`: ignored files, such as `.env`, that every worktree needs.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use super::tree::{is_behind_link, remove_folder};
use crate::config::{Globs, Policy};
use crate::error::{IoContext, Result};
use crate::folder::entries_of;
use crate::git::{self, Repo};
use crate::os;

/// The main worktree, and the untracked files and links in it that the policy names.
pub fn ignored_files_to_copy(repo: &Repo, policy: &Policy) -> Result<Option<(PathBuf, Vec<String>)>> {
    let patterns = policy.worktree.copy.patterns();
    if patterns.is_empty() {
        return Ok(None);
    }
    let Some(root) = repo.policy_worktree(&policy.target.main)? else { return Ok(None) };
    let globs = Vec::from_iter(patterns.iter().map(|pattern| Globs::from_root(pattern)));
    let mut files = Vec::new();
    for path in git::untracked_files_matching(&root, &globs)? {
        // Git lists a repository as its folder. One whose `.git` is a file is somebody's worktree.
        match path.strip_suffix('/') {
            None => add_files(&root, path, &mut files),
            Some(folder) if policy.worktree.copy.matches(folder) && root.join(folder).join(".git").is_dir() => {
                add_files(&root, folder.to_owned(), &mut files);
            }
            Some(_) => {}
        }
    }
    Ok(Some((root, files)))
}

fn add_files(root: &Path, path: String, files: &mut Vec<String>) {
    let Ok(metadata) = root.join(&path).symlink_metadata() else { return };
    if metadata.is_dir() {
        for name in entries_of(&root.join(&path)).iter().filter_map(|entry| entry.file_name()?.to_str()) {
            add_files(root, format!("{path}/{name}"), files);
        }
    } else if metadata.is_file() || metadata.is_symlink() {
        files.push(path);
    }
}

/// Copies `files` from one worktree to another, except where the other tracks the path.
/// A copy that is right already keeps its time, so that build tools see no reason to start over.
pub fn copy_ignored_files(from: &Path, files: &[String], to: &Path) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let tracked = Tracked::in_worktree(to)?;
    let originals = Originals::new(from, files);
    for file in files {
        let source = from.join(file);
        let target = to.join(file);
        // A link that the candidate tracks could lead the copy out of its worktree.
        if tracked.is_in_the_way_of(file) || is_behind_link(&target, to) {
            continue;
        }
        match originals.link(file, |path| tracked.files.contains(path)) {
            Some(link) if fs::read_link(&target).is_ok_and(|present| present == link) => {}
            Some(link) => {
                make_room(&target, to)?;
                os::symlink(link, &target).doing("copy", &source)?;
            }
            None if is_same_file(&source, &target).unwrap_or(false) => {}
            None => {
                make_room(&target, to)?;
                copy_as_new(&source, &target).doing("copy", &source)?;
            }
        }
    }
    Ok(())
}

/// Removes copies that are no longer wanted, except where the worktree now tracks the path.
pub(super) fn remove_copies(files: &[&str], from: &Path) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let tracked = Tracked::in_worktree(from)?;
    for file in files {
        if !tracked.is_in_the_way_of(file) && !is_behind_link(&from.join(file), from) {
            remove_folder(&from.join(file))?;
        }
    }
    Ok(())
}

/// The files to copy, and their worktree.
pub(super) struct Originals<'a> {
    root: PathBuf,
    files: HashSet<&'a Path>,
}

impl<'a> Originals<'a> {
    pub(super) fn new(root: &Path, files: &'a [String]) -> Self {
        Self { root: root.canonicalize().unwrap_or(root.to_owned()), files: files.iter().map(Path::new).collect() }
    }

    /// Where the copy of `file` should point, or `None` if it should hold the contents.
    /// A link within the worktree stays within the copy's, and one that leaves it leads to the same place.
    pub(super) fn link(&self, file: &str, is_tracked: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let source = self.root.join(file);
        let written = fs::read_link(&source).ok()?;
        let place = normalized(&source.parent()?.join(&written));
        let real = source.canonicalize().unwrap_or(place.clone());
        let is_left_behind = |path| !self.files.contains(path) && !is_tracked(path);
        if real.is_file() && real.strip_prefix(&self.root).is_ok_and(is_left_behind) {
            return None;
        }
        match place.strip_prefix(&self.root).or(real.strip_prefix(&self.root)) {
            Ok(_) if written.is_relative() && place.starts_with(&self.root) => Some(written),
            Ok(inside) => Some(Path::new(&format!("./{}", "../".repeat(file.matches('/').count()))).join(inside)),
            Err(_) => Some(place),
        }
    }
}

struct Tracked {
    files: HashSet<PathBuf>,
    folders: HashSet<PathBuf>,
}

impl Tracked {
    fn in_worktree(root: &Path) -> Result<Self> {
        let files: HashSet<PathBuf> = git::tracked_files_in(root)?.into_iter().map(PathBuf::from).collect();
        let folders = files.iter().flat_map(|file| file.ancestors().skip(1)).map(Path::to_owned).collect();
        Ok(Self { files, folders })
    }

    fn is_in_the_way_of(&self, file: &str) -> bool {
        self.folders.contains(Path::new(file)) || Path::new(file).ancestors().any(|path| self.files.contains(path))
    }
}

fn make_room(target: &Path, root: &Path) -> Result<()> {
    remove_folder(target)?;
    let folder = target.parent().unwrap_or(root);
    fs::create_dir_all(folder).doing("create", folder)
}

/// Some systems copy the original's time too, which could be older than what was built from the last copy.
fn copy_as_new(source: &Path, target: &Path) -> io::Result<()> {
    fs::copy(source, target)?;
    File::open(target)?.set_modified(SystemTime::now())
}

fn is_same_file(source: &Path, target: &Path) -> io::Result<bool> {
    let original = source.metadata()?;
    let copy = target.symlink_metadata()?;
    if !copy.is_file() || original.len() != copy.len() || original.permissions() != copy.permissions() {
        return Ok(false);
    }
    let mut original = BufReader::new(File::open(source)?);
    let mut copy = BufReader::new(File::open(target)?);
    loop {
        let expected = original.fill_buf()?;
        let found = copy.fill_buf()?;
        let length = expected.len().min(found.len());
        if length == 0 || expected[..length] != found[..length] {
            return Ok(expected.is_empty() && found.is_empty());
        }
        original.consume(length);
        copy.consume(length);
    }
}

/// The path without `.` and `..`, whether or not it exists.
pub(super) fn normalized(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}
