//! Files that many worktrees change. Their pairs grow with the square, so git compares each version with
//! staging once, and merges only the pairs that those diffs leave in doubt.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use land_runner::Result;
use land_runner::model::CommitId;

use super::footprint::{Footprint, GitPath};
use super::lines::{TextEdit, read_patch};
use super::sides::Side;
use super::workbench::Workbench;

/// With fewer, the merges cost less than the diffs.
const SMALLEST_CROWD: usize = 4;
/// They go on a command line.
const MOST_FILES: usize = 500;

/// How git merges a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Driver {
    Text,
    Union,
}

/// A regular file that a side edits or adds.
struct Version {
    mode: String,
    /// `OLD..NEW`
    ids: String,
    is_new: bool,
}

/// How a side differs from staging.
struct Difference {
    footprint: Footprint,
    versions: HashMap<GitPath, Version>,
}

#[derive(Default)]
pub struct Crowds {
    sides: BTreeMap<usize, Difference>,
    drivers: HashMap<GitPath, Driver>,
    edits: HashMap<String, TextEdit>,
}

impl Crowds {
    /// `commits` has each side's work on top of staging.
    pub fn read(
        bench: &Workbench,
        staging: &CommitId,
        sides: &[Side],
        commits: &BTreeMap<usize, &CommitId>,
    ) -> Result<Self> {
        let files = crowded_files(commits.keys().map(|&side| &sides[side]));
        let other_ways = ["config", "--get-regexp", r"^merge\.(default|renormalize)$"];
        if files.is_empty() || bench.git().args(other_ways).ask()?.is_some() {
            return Ok(Self::default());
        }
        let input = String::from_iter(commits.values().map(|commit| format!("{commit} {staging}\n")));
        let diff = || {
            let git = bench.git().env("GIT_LITERAL_PATHSPECS", "1").input(input.clone());
            git.args(["diff-tree", "--stdin", "--always", "-r", "--no-renames", "--ignore-submodules=none"])
        };
        // As a merge compares texts.
        let options = ["--unified=1", "--full-index", "--histogram", "--no-indent-heuristic", "--"];
        let patch = diff().args(options).args(files.iter().map(|path| OsStr::from_bytes(path))).run()?.stdout;
        let listing = diff().arg("-z").run()?.stdout;
        let differences = commits.keys().zip(by_commit(&listing));
        Ok(Self {
            sides: differences.map(|(&side, changes)| (side, Difference::of(&sides[side], &changes))).collect(),
            drivers: drivers(bench, &files)?,
            edits: read_patch(&patch),
        })
    }

    /// The files in which two sides conflict. `None` where only a merge can tell.
    pub fn conflicts(&self, one: usize, other: usize) -> Option<Vec<String>> {
        let mut pair = [self.sides.get(&one)?, self.sides.get(&other)?];
        pair.sort_by_key(|side| side.footprint.files.len());
        let [small, large] = pair;
        let mut conflicts = Vec::new();
        let paths = small.footprint.files.iter().chain(&small.footprint.reach);
        for path in paths.filter(|path| large.footprint.touches(path)) {
            let (ours, theirs) = (small.versions.get(path)?, large.versions.get(path)?);
            let may_be_renamed = ours.is_new && pair.iter().any(|side| !side.footprint.deleted.is_empty());
            if may_be_renamed || ours.mode != theirs.mode {
                return None;
            }
            if ours.ids == theirs.ids {
                continue;
            }
            let (ours, theirs) = (self.edits.get(&ours.ids)?, self.edits.get(&theirs.ids)?);
            if *self.drivers.get(path)? == Driver::Text && ours.conflicts_with(theirs)? {
                conflicts.push(String::from_utf8_lossy(path).into_owned());
            }
        }
        Some(conflicts)
    }
}

impl Difference {
    fn of(side: &Side, changes: &[(String, GitPath)]) -> Self {
        let mut versions = HashMap::new();
        for (fields, path) in changes {
            if let [_, mode @ ("100644" | "100755"), old, new, status @ ("M" | "A")] =
                Vec::from_iter(fields.split(' '))[..]
            {
                let version = Version { mode: mode.into(), ids: format!("{old}..{new}"), is_new: status == "A" };
                versions.insert(path.clone(), version);
            }
        }
        let paths = changes.iter().map(|(fields, path)| (path.clone(), fields.ends_with('D')));
        Self { footprint: Footprint::new(paths, |folder| side.footprint.reach.contains(folder)), versions }
    }
}

/// The most crowded first.
fn crowded_files<'a>(sides: impl Iterator<Item = &'a Side>) -> Vec<&'a GitPath> {
    let mut counts: BTreeMap<&GitPath, usize> = BTreeMap::new();
    for path in sides.flat_map(|side| &side.footprint.files) {
        *counts.entry(path).or_default() += 1;
    }
    let mut crowded = Vec::from_iter(counts.into_iter().filter(|(_, count)| *count >= SMALLEST_CROWD));
    crowded.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    crowded.into_iter().take(MOST_FILES).map(|(path, _)| path).collect()
}

/// The fields and the path of each change, from the raw output of `diff-tree --stdin -z`.
fn by_commit(listing: &[u8]) -> Vec<Vec<(String, GitPath)>> {
    let mut commits: Vec<Vec<_>> = Vec::new();
    let mut records = listing.split(|&byte| byte == 0).filter(|record| !record.is_empty());
    while let Some(record) = records.next() {
        if !record.starts_with(b":") {
            commits.push(Vec::new());
        } else if let (Some(changes), Some(path)) = (commits.last_mut(), records.next()) {
            changes.push((String::from_utf8_lossy(record).into_owned(), path.to_vec()));
        }
    }
    commits
}

/// Leaves out the files that git merges in any other way, or whose diff takes any bytes for text.
fn drivers(bench: &Workbench, files: &[&GitPath]) -> Result<HashMap<GitPath, Driver>> {
    let input = Vec::from_iter(files.iter().flat_map(|path| path.iter().copied().chain([0])));
    let answer = bench.git().args(["check-attr", "-z", "--stdin", "merge", "diff"]).input(input).run()?.stdout;
    let mut drivers = HashMap::new();
    for fields in Vec::from_iter(answer.split(|&byte| byte == 0)).chunks(6) {
        match fields {
            [.., b"set"] => {}
            [path, _, b"unspecified" | b"set" | b"text", ..] => drop(drivers.insert(path.to_vec(), Driver::Text)),
            [path, _, b"union", ..] => drop(drivers.insert(path.to_vec(), Driver::Union)),
            _ => {}
        }
    }
    Ok(drivers)
}
