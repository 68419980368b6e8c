//! Puts the whole tree of a commit in a slot: its files, its submodules' and those kept in LFS.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::lfs;
use super::submodules::{self, Copies};
use crate::error::{Error, IoContext, Result};
use crate::git::{Git, Repo};
use crate::model::CommitId;

/// A slot's worktree, or a submodule in it.
pub(super) struct Checkout {
    pub git_dir: PathBuf,
    pub work_tree: PathBuf,
}

impl Checkout {
    /// The checkout that the folder's `.git` file names.
    pub(super) fn at(work_tree: PathBuf) -> Option<Self> {
        let git_dir = gix::discover::path::from_gitdir_file(&work_tree.join(".git")).ok()?.canonicalize().ok()?;
        Some(Self { git_dir, work_tree })
    }

    /// Whether its git folder points back at it, as a linked worktree's does.
    pub(super) fn is_registered(&self) -> bool {
        let pointer = fs::read_to_string(self.git_dir.join("gitdir")).unwrap_or_default();
        let [named, own] =
            [self.git_dir.join(pointer.trim_end_matches('\n')), self.work_tree.join(".git")].map(fs::canonicalize);
        named.is_ok_and(|named| own.is_ok_and(|own| named == own))
    }

    pub(super) fn git(&self) -> Git {
        whole_tree(Git::at(&self.git_dir, Some(&self.work_tree)))
    }

    /// Leaves exactly the commit's files and whatever it ignores.
    pub(super) fn reset(&self, repo: &Repo, commit: &CommitId) -> Result<()> {
        let copies = || Copies::of(repo);
        self.reset_level(commit, repo.file_at(commit, ".gitmodules")?.is_some().then(copies).as_ref(), "0")?;
        if repo.common_dir().join("lfs").is_dir() { lfs::fill(self, &[]) } else { Ok(()) }
    }

    /// `copies` is `None` for a commit that is known to have no submodules.
    fn reset_level(&self, commit: &CommitId, copies: Option<&Copies>, skip_smudge: &str) -> Result<()> {
        let index = self.git().args(["ls-files", "-v", "--stage", "-z"]).run()?.records();
        // A gate can hide a file from git with `skip-worktree` or a sparse checkout.
        if index.iter().any(|record| !record.starts_with("H ")) {
            return Err(Error::internal("slot_damaged", "the slot's index hides files"));
        }
        let wanted = copies.map(|_| submodules::declared(&self.git_dir, commit)).transpose()?.unwrap_or_default();
        let links = index.iter().filter_map(|record| record.strip_prefix("H 160000 ")?.split_once('\t'));
        submodules::clear_outdated(self, &Vec::from_iter(links.map(|(_, path)| path)), &wanted)?;

        if !index.is_empty() && self.attributes_change(commit)? {
            // Git rewrites only the files whose blobs differ, unless it has forgotten what it wrote.
            self.git().args(["read-tree", "HEAD"]).run()?;
        }
        let checkout = self.git().env("GIT_LFS_SKIP_SMUDGE", skip_smudge);
        checkout.args(["checkout", "--quiet", "--force", "--detach", commit.as_str(), "--"]).run()?;
        self.git().args(["clean", "-ffdq"]).run()?;

        for (submodule, copies) in wanted.iter().filter_map(|submodule| Some((submodule, copies?.inside(submodule)))) {
            if let Some(inner) = submodule.obtain(self, &copies)? {
                // Its LFS contents may be in a copy alone, where the filter would not look.
                inner.reset_level(&submodule.commit, Some(&copies), "1")?;
                lfs::fill(&inner, &copies.git_dirs)?;
            }
        }
        Ok(())
    }

    /// Attributes decide the bytes of a file on disk: its line endings, its encoding, its filter.
    fn attributes_change(&self, commit: &CommitId) -> Result<bool> {
        let compare = ["diff-tree", "-r", "--quiet", "HEAD", commit.as_str(), "--", ":(glob)**/.gitattributes"];
        Ok(self.git().args(compare).ask()?.is_none())
    }

    /// Removes a folder of the worktree, unless a link on the way would lead out of it.
    pub(super) fn remove(&self, path: &str) -> Result<()> {
        let target = self.work_tree.join(path);
        if is_behind_link(&target, &self.work_tree) { Ok(()) } else { remove_folder(&target) }
    }
}

/// The user's wish for a partial checkout is not the gate's.
pub(super) fn whole_tree(git: Git) -> Git {
    ["core.sparseCheckout=false", "core.ignoreStat=false", "core.untrackedCache=false", "core.splitIndex=false"]
        .into_iter()
        .fold(git, Git::config)
        .env("GIT_LFS_SKIP_SMUDGE", "0")
}

/// Git for a repository's objects and settings, even if the worktree that it names is gone.
pub(super) fn git_in(git_dir: &Path) -> Git {
    Git::at(git_dir, Some(git_dir))
}

pub(super) fn is_behind_link(path: &Path, root: &Path) -> bool {
    path.ancestors().skip(1).take_while(|above| *above != root).any(Path::is_symlink)
}

/// Whether joining `path` to a folder names something inside that folder.
pub(super) fn stays_inside(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

/// Also where a build made folders read-only, as Go's module cache does.
pub(super) fn remove_folder(path: &Path) -> Result<()> {
    fn unlock(path: &Path) {
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            let _ = fs::set_permissions(path, fs::Permissions::from_mode(0o700));
            fs::read_dir(path).into_iter().flatten().flatten().for_each(|entry| unlock(&entry.path()));
        }
    }
    if path.symlink_metadata().is_err() || fs::remove_dir_all(path).is_ok() {
        return Ok(());
    }
    unlock(path);
    fs::remove_dir_all(path).or_else(|_| fs::remove_file(path)).doing("remove", path)
}
