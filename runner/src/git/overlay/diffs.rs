//! Comparing many commits with one, and asking how git would merge their files.

use std::collections::HashMap;

use super::Overlay;
use crate::error::Result;
use crate::git::command::Git;
use crate::model::CommitId;
use crate::os;

/// One path that differs between two commits.
pub struct ChangedFile {
    pub path: Vec<u8>,
    /// The new mode, such as `100644`.
    pub mode: String,
    pub old_id: String,
    pub new_id: String,
    /// Git's letter for the change: `A`, `D`, `M` or `T`.
    pub status: String,
}

/// Which of its own ways git merges a text file in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextMerge {
    Plain,
    Union,
}

impl Overlay {
    fn diff_each(&self, base: &CommitId, commits: &[&CommitId]) -> Git {
        let input = String::from_iter(commits.iter().map(|commit| format!("{commit} {base}\n")));
        let git = self.git().env("GIT_LITERAL_PATHSPECS", "1").input(input);
        git.args(["diff-tree", "--stdin", "--always", "-r", "--no-renames", "--ignore-submodules=none"])
    }

    /// Returns the patches from `base` to each commit, for these files alone. They have one line of context and
    /// whole object ids, and compare texts as a merge does.
    pub fn patches(&self, base: &CommitId, commits: &[&CommitId], files: &[&Vec<u8>]) -> Result<Vec<u8>> {
        let options = ["--unified=1", "--full-index", "--histogram", "--no-indent-heuristic", "--"];
        Ok(self.diff_each(base, commits).args(options).args(files.iter().map(|path| os::os_str(path))).run()?.stdout)
    }

    /// Lists, for each commit, the paths in which it differs from `base`.
    pub fn changed_files(&self, base: &CommitId, commits: &[&CommitId]) -> Result<Vec<Vec<ChangedFile>>> {
        let listing = self.diff_each(base, commits).arg("-z").run()?.stdout;
        let mut by_commit: Vec<Vec<_>> = Vec::new();
        let mut records = listing.split(|&byte| byte == 0).filter(|record| !record.is_empty());
        while let Some(record) = records.next() {
            if !record.starts_with(b":") {
                by_commit.push(Vec::new());
            } else if let (Some(changes), Some(path)) = (by_commit.last_mut(), records.next())
                && let [_, mode, old, new, status] = Vec::from_iter(String::from_utf8_lossy(record).split(' '))[..]
            {
                changes.push(ChangedFile {
                    path: path.to_vec(),
                    mode: mode.into(),
                    old_id: old.into(),
                    new_id: new.into(),
                    status: status.into(),
                });
            }
        }
        Ok(by_commit)
    }

    /// Says how git merges each file. It leaves out those that git merges in any other way, and those whose
    /// diff takes any bytes for text.
    pub fn text_merges(&self, files: &[&Vec<u8>]) -> Result<HashMap<Vec<u8>, TextMerge>> {
        let input = Vec::from_iter(files.iter().flat_map(|path| path.iter().copied().chain([0])));
        let answer = self.git().args(["check-attr", "-z", "--stdin", "merge", "diff"]).input(input).run()?.stdout;
        let mut merges = HashMap::new();
        for fields in Vec::from_iter(answer.split(|&byte| byte == 0)).chunks(6) {
            let (path, merge) = match fields {
                [.., b"set"] => continue,
                [path, _, b"unspecified" | b"set" | b"text", ..] => (path, TextMerge::Plain),
                [path, _, b"union", ..] => (path, TextMerge::Union),
                _ => continue,
            };
            merges.insert(path.to_vec(), merge);
        }
        Ok(merges)
    }
}
