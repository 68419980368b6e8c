//! What `git status` says of a worktree, read without touching its index.

use std::collections::BTreeMap;

use super::repo::Repo;
use super::worktrees::Worktree;
use crate::error::Result;
use crate::os;

/// What an uncommitted path is now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edit {
    Deleted,
    File { executable: bool },
    Link,
    Submodule { commit: String },
}

/// The paths of a worktree that differ from its `HEAD`.
#[derive(Default)]
pub struct DirtyPaths {
    pub tracked: Vec<String>,
    /// A folder that holds nothing tracked stands for all that is in it.
    pub untracked: Vec<String>,
}

impl Worktree {
    /// Lists the changed and the untracked paths. A submodule counts only if it is at another commit.
    pub fn dirty_paths(&self) -> Result<DirtyPaths> {
        let status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"];
        let mut paths = DirtyPaths::default();
        for record in self.git().args(status).arg("--untracked-files=normal").run()?.records() {
            match record.split_at_checked(3) {
                Some(("?? ", path)) => paths.untracked.push(path.to_owned()),
                Some((_, path)) => paths.tracked.push(path.to_owned()),
                None => {}
            }
        }
        Ok(paths)
    }

    /// Returns what `git add --all` would stage, by path, or `None` while a conflict is open.
    pub fn uncommitted_edits(&self) -> Result<Option<BTreeMap<Vec<u8>, Edit>>> {
        let status =
            ["status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"];
        let mut edits = BTreeMap::new();
        for record in self.git().args(status).run()?.stdout.split(|&byte| byte == 0) {
            match record {
                [b'u', ..] => return Ok(None),
                // With a slash at its end, it is another repository or worktree.
                [b'?', b' ', path @ ..] if !path.ends_with(b"/") => {
                    if let Ok(found) = self.path.join(os::os_str(path)).symlink_metadata() {
                        let executable = os::mode_of(&found) & 0o100 != 0;
                        edits.insert(
                            path.into(),
                            if found.is_symlink() { Edit::Link } else { Edit::File { executable } },
                        );
                    }
                }
                [b'1', ..] => {
                    if let Some((path, edit)) = tracked_edit(record) {
                        edits.insert(path, edit);
                    }
                }
                _ => {}
            }
        }
        Ok(Some(edits))
    }
}

fn tracked_edit(record: &[u8]) -> Option<(Vec<u8>, Edit)> {
    let fields = Vec::from_iter(record.splitn(9, |&byte| byte == b' '));
    let [_, _, _, _, _, mode_on_disk, _, id_in_index, path] = fields[..] else { return None };
    let edit = match mode_on_disk {
        b"000000" => Edit::Deleted,
        b"120000" => Edit::Link,
        b"160000" => Edit::Submodule { commit: String::from_utf8_lossy(id_in_index).into_owned() },
        mode => Edit::File { executable: mode == b"100755" },
    };
    Some((path.into(), edit))
}

impl Repo {
    /// Lists the changed and untracked files of the caller's worktree that are among `paths`, or all if that is empty.
    pub fn uncommitted_among<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> Result<Vec<String>> {
        let status =
            ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty", "--"];
        let records = self.git_here().env("GIT_LITERAL_PATHSPECS", "1").args(status).args(paths).run()?.records();
        Ok(records.iter().filter_map(|record| record.get(3..)).map(str::to_owned).collect())
    }
}
