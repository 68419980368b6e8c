//! The files of a check's `report` key.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::NoResults;
use crate::config::Globs;
use crate::folder::entries_of;

/// How far a file system's clock may lag behind ours.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

/// Tells the reports that a command writes from those that were committed, cached or left by an earlier run.
pub(super) struct ReportFiles<'a> {
    root: PathBuf,
    patterns: &'a Globs,
    started: SystemTime,
    before: BTreeMap<PathBuf, SystemTime>,
}

impl<'a> ReportFiles<'a> {
    pub(super) fn before_run(root: &Path, patterns: &'a Globs) -> Self {
        Self { root: root.to_owned(), patterns, started: SystemTime::now(), before: matching(root, patterns) }
    }

    /// The reports written since `before_run`.
    pub(super) fn written(&self) -> Result<Vec<PathBuf>, NoResults> {
        let mut files = matching(&self.root, self.patterns);
        if files.is_empty() {
            return Err(NoResults::Missing);
        }
        files.retain(|path, modified| {
            self.before.get(path) != Some(modified) && *modified + CLOCK_SLACK >= self.started
        });
        if files.is_empty() { Err(NoResults::Stale) } else { Ok(files.into_keys().collect()) }
    }
}

/// Each file with the time of its last change. Of a folder that a pattern names, only the XML files count.
fn matching(root: &Path, patterns: &Globs) -> BTreeMap<PathBuf, SystemTime> {
    let mut found = BTreeMap::new();
    for pattern in patterns.patterns() {
        let parts = Globs::from_root(pattern).split('/');
        let start = root.join(PathBuf::from_iter(parts.take_while(|part| !part.contains(['*', '?', '[', '{', '\\']))));
        let mut unread = vec![start.clone()];
        while let Some(path) = unread.pop() {
            let Ok(metadata) = path.metadata() else { continue };
            let is_named = path == start;
            if metadata.is_dir() {
                if is_named || !(path.is_symlink() || path.ends_with(".git") || path.ends_with("node_modules")) {
                    unread.extend(entries_of(&path));
                }
            } else if metadata.is_file()
                && (is_named || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml")))
                && path.strip_prefix(root).is_ok_and(|inside| patterns.matches(&inside.to_string_lossy()))
                && let Ok(modified) = metadata.modified()
            {
                found.insert(path, modified);
            }
        }
    }
    found
}
