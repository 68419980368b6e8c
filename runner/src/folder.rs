//! Small questions about folders and paths.

use std::path::{Path, PathBuf};

/// The paths in `folder`, in no order. What cannot be read is left out.
pub fn entries_of(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Whether joining `path` to a folder names something inside that folder.
pub(crate) fn stays_inside(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}
