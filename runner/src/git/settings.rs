//! The settings that say where a repository keeps things, and so whether we may read its files ourselves.
//!
//! Git takes these from the repository's own two files, and follows no include for them.

use std::path::{Path, PathBuf};

use gix::config::{File, Source};

/// Extensions that change nothing about objects, or that `gix` follows.
const KNOWN_EXTENSIONS: [&str; 7] = [
    "objectformat",
    "partialclone",
    "preciousobjects",
    "refstorage",
    "relativeworktrees",
    "submodulepathconfig",
    "worktreeconfig",
];

/// The default is for a configuration that we cannot read: everything is then left to git.
#[derive(Clone, Default)]
pub(super) struct RepoFormat {
    /// We know every extension in use.
    pub is_understood: bool,
    /// `files` or `reftable`, perhaps with `://FOLDER`.
    pub ref_storage: Option<String>,
    has_worktree_files: bool,
    shared_file_moves_work_tree: bool,
}

fn read(path: PathBuf) -> Option<File> {
    File::from_path_no_includes(path, Source::Local).ok()
}

fn mentions(file: &File, section: &str, key: &str) -> bool {
    let mut sections = file.sections_by_name(section).into_iter().flatten();
    sections.any(|section| section.contains_value_name(key))
}

/// Anything but a plain `false` counts, since the answer to a doubt is to ask git.
fn may_be_on(file: &File, section: &str, key: &str) -> bool {
    mentions(file, section, key)
        && file.string(format!("{section}.{key}").as_str()).is_none_or(|value| *value != *b"false")
}

fn moves_work_tree(file: &File) -> bool {
    mentions(file, "core", "worktree") || may_be_on(file, "core", "bare")
}

impl RepoFormat {
    pub fn read(common_dir: &Path) -> Self {
        let Some(file) = read(common_dir.join("config")) else { return Self::default() };
        let is_known = |name: &str| KNOWN_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(name));
        let mut extensions = file.sections_by_name("extensions").into_iter().flatten();
        let version = file.string("core.repositoryFormatVersion").map(|version| version.to_string());
        Self {
            is_understood: matches!(version.as_deref(), Some("0" | "1"))
                && extensions.all(|section| section.value_names().all(|name| is_known(&name.to_string()))),
            ref_storage: file.string("extensions.refStorage").map(|storage| storage.to_string()),
            has_worktree_files: may_be_on(&file, "extensions", "worktreeConfig"),
            shared_file_moves_work_tree: moves_work_tree(&file),
        }
    }

    /// Whether this git folder's files are simply in the folder that has its `.git`.
    pub fn leave_work_tree_in_place(&self, git_dir: &Path, is_main: bool) -> bool {
        // A linked worktree ignores the main one's settings, until each worktree has a file of its own.
        let shared_file_counts = is_main || self.has_worktree_files;
        if !self.is_understood || (shared_file_counts && self.shared_file_moves_work_tree) {
            return false;
        }
        let own = git_dir.join("config.worktree");
        !self.has_worktree_files || !own.exists() || read(own).is_some_and(|file| !moves_work_tree(&file))
    }
}
