//! The paths that a change touches, which decide whether two changes need merging at all.

use std::collections::BTreeSet;

/// As git has it: not always UTF-8.
pub type GitPath = Vec<u8>;

#[derive(Debug, Clone, Default)]
pub struct Footprint {
    pub files: BTreeSet<GitPath>,
    pub deleted: BTreeSet<GitPath>,
    /// Beyond the files: folders that may have been renamed, and names that a file may have by now.
    pub reach: BTreeSet<GitPath>,
}

/// `a` and `a/b` for `a/b/c`.
pub fn folders_of(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.iter().enumerate().filter(|(_, byte)| **byte == b'/').map(|(slash, _)| &path[..slash])
}

impl Footprint {
    /// `is_gone` says whether a folder no longer exists after the change.
    pub fn new(changes: impl IntoIterator<Item = (GitPath, bool)>, is_gone: impl Fn(&[u8]) -> bool) -> Self {
        let mut footprint = Self::default();
        for (path, is_deleted) in changes {
            footprint.deleted.extend(is_deleted.then(|| path.clone()));
            footprint.files.insert(path);
        }
        let thinned = BTreeSet::from_iter(footprint.deleted.iter().flat_map(|path| folders_of(path)));
        footprint.reach = thinned.into_iter().filter(|folder| is_gone(folder)).map(<[u8]>::to_vec).collect();
        footprint
    }

    /// Whether it has this path, a folder above it, or anything below it.
    pub fn touches(&self, path: &[u8]) -> bool {
        let below = [path, b"/"].concat();
        [&self.files, &self.reach].into_iter().any(|paths| {
            folders_of(path).chain([path]).any(|path| paths.contains(path))
                || paths.range(below.clone()..).next().is_some_and(|next| next.starts_with(&below))
        })
    }

    pub fn meets(&self, other: &Self) -> bool {
        let (small, large) = if self.files.len() <= other.files.len() { (self, other) } else { (other, self) };
        small.files.iter().chain(&small.reach).any(|path| large.touches(path))
    }

    pub fn shared_files(&self, other: &Self) -> Vec<String> {
        self.files.intersection(&other.files).map(|path| String::from_utf8_lossy(path).into_owned()).collect()
    }
}
