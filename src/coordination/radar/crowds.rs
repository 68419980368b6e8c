//! Files that many worktrees change. Their pairs grow with the square, so git compares each version with
//! staging once, and merges only the pairs that those diffs leave in doubt.

use std::collections::{BTreeMap, HashMap};

use land_runner::Result;
use land_runner::git::{ChangedFile, Overlay, TextMerge};
use land_runner::model::CommitId;

use super::footprint::{Footprint, GitPath};
use super::lines::{TextEdit, read_patch};
use super::sides::Side;

/// With fewer, the merges cost less than the diffs.
const SMALLEST_CROWD: usize = 4;
/// They go on a command line.
const MOST_FILES: usize = 500;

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
    drivers: HashMap<GitPath, TextMerge>,
    edits: HashMap<String, TextEdit>,
}

impl Crowds {
    /// `commits` has each side's work on top of staging.
    pub fn read(
        overlay: &Overlay,
        staging: &CommitId,
        sides: &[Side],
        commits: &BTreeMap<usize, &CommitId>,
    ) -> Result<Self> {
        let files = crowded_files(commits.keys().map(|&side| &sides[side]));
        if files.is_empty() || overlay.has_general_merge_settings()? {
            return Ok(Self::default());
        }
        let heads = Vec::from_iter(commits.values().copied());
        let patch = overlay.patches(staging, &heads, &files)?;
        let differences = commits.keys().zip(overlay.changed_files(staging, &heads)?);
        Ok(Self {
            sides: differences.map(|(&side, changes)| (side, Difference::of(&sides[side], &changes))).collect(),
            drivers: overlay.text_merges(&files)?,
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
            if *self.drivers.get(path)? == TextMerge::Plain && ours.conflicts_with(theirs)? {
                conflicts.push(String::from_utf8_lossy(path).into_owned());
            }
        }
        Some(conflicts)
    }
}

impl Difference {
    fn of(side: &Side, changes: &[ChangedFile]) -> Self {
        let mut versions = HashMap::new();
        for ChangedFile { path, mode, old_id, new_id, status } in changes {
            if matches!(mode.as_str(), "100644" | "100755") && matches!(status.as_str(), "M" | "A") {
                let version = Version { mode: mode.clone(), ids: format!("{old_id}..{new_id}"), is_new: status == "A" };
                versions.insert(path.clone(), version);
            }
        }
        let paths = changes.iter().map(|change| (change.path.clone(), change.status == "D"));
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
