//! Lists folders that may not exist.

use std::path::{Path, PathBuf};

/// The paths in `folder`, in no order. What cannot be read is left out.
pub fn entries_of(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
