//! Puts the whole tree of a commit in a slot: its files, its submodules' and those kept in LFS.

use std::fs;
use std::path::{Path, PathBuf};

use super::mirror::{differences, mirror_folder};
use super::settings::Settings;
use super::submodules::{self, Copies};
use super::{git_folder, lfs};
use crate::error::{IoContext, Result};
use crate::git::{Checkout, Downloads, GitDir, Repo};
use crate::model::CommitId;
use crate::os;
use crate::process::Limit;

/// In a git folder, a copy of it as our last checkout left it.
const SAVED: &str = "land-saved";
/// Too large to copy. The stores only grow, and each submodule has a copy of its own.
const NOT_SAVED: [&str; 4] = [SAVED, "objects", "lfs", "modules"];

/// What the slot's own repository, or one submodule, is to hold.
struct Level<'a> {
    commit: &'a CommitId,
    /// A submodule that cannot be fetched may stay empty only if it is as in this commit, and the user
    /// does without it too. With `None`, any may.
    base: Option<&'a CommitId>,
    /// `None` for a commit that is known to have no submodules.
    copies: Option<&'a Copies>,
    rewrites_all: bool,
}

impl Checkout {
    /// Whether its git folder is one that we have checked a commit out with.
    pub(super) fn is_ours(&self) -> bool {
        self.git_dir.join(SAVED).join("HEAD").is_file()
    }

    pub(super) fn saved_index(&self) -> PathBuf {
        self.git_dir.join(SAVED).join("index")
    }

    fn save_git_folder(&self) -> Result<()> {
        mirror_folder(&self.git_dir, &self.git_dir.join(SAVED), &NOT_SAVED)
    }

    /// The files of the git folder that have changed since our last checkout, but for those below `spared`.
    pub(super) fn changes_in_git_folder(&self, spared: &[&str]) -> Vec<PathBuf> {
        differences(&self.git_dir.join(SAVED), &self.git_dir, &[&NOT_SAVED, spared].concat())
    }

    /// Undoes all that a gate did to the git folder: its refs, stash, settings, hooks, locks and index.
    pub(super) fn restore_git_folder(&self) -> Result<()> {
        if self.git_dir.join("modules").is_symlink() {
            remove_folder(&self.git_dir.join("modules"))?;
        }
        mirror_folder(&self.git_dir.join(SAVED), &self.git_dir, &NOT_SAVED)
    }

    /// Leaves exactly the commit's files and whatever it ignores. For `base`, see [`Level`].
    pub(super) fn reset(
        &self,
        repo: &Repo,
        commit: &CommitId,
        base: Option<&CommitId>,
        limit: Limit<'_>,
    ) -> Result<()> {
        let settings = Settings::of(repo, commit)?;
        let rewrites_all = git_folder::refresh(&self.git_dir, repo, &settings, commit)?;
        let has_lfs = repo.common_dir().join("lfs").is_dir() || settings.has("lfs.storage");
        let mut downloads = Downloads { lfs_contents: !has_lfs, objects_into: None };
        if settings.is_partial_clone() {
            // What git has to download is then there for every slot and every later run.
            downloads.objects_into = Some(repo.common_dir().join("objects"));
        }
        let copies = repo.file_at(commit, ".gitmodules")?.map(|_| Copies::of(repo));
        self.reset_level(&Level { commit, base, copies: copies.as_ref(), rewrites_all }, &downloads, limit)?;
        if has_lfs && lfs::fill(self, &[repo.common_dir().to_owned()], limit)? == lfs::Filled::FromServer {
            lfs::hand_over(self, repo.common_dir())?;
        }
        if !has_lfs && self.git_dir.join("lfs").is_dir() {
            // The commit has the project's first LFS files, and the filter has downloaded them.
            lfs::fill(self, &[], limit)?;
            lfs::hand_over(self, repo.common_dir())?;
        }
        self.save_git_folder()
    }

    fn reset_level(&self, level: &Level<'_>, downloads: &Downloads, limit: Limit<'_>) -> Result<()> {
        let Level { commit, base, copies, rewrites_all } = *level;
        let index = self.index_entries()?;
        let wanted = copies.map(|_| GitDir(&self.git_dir).submodules(commit.as_str())).transpose()?.unwrap_or_default();
        let links = index.iter().filter(|entry| entry.is_submodule).map(|entry| entry.path.as_str());
        submodules::clear_outdated(self, &Vec::from_iter(links), &wanted)?;

        if !index.is_empty() && (rewrites_all || self.attributes_differ_in(commit)?) {
            // Attributes and filters decide a file's bytes on disk, even where its blob stays the same.
            self.forget_written_files()?;
        }
        self.force_to(commit, downloads, limit)?;

        let Some(copies) = copies.filter(|_| !wanted.is_empty()) else { return Ok(()) };
        // The commit may be the one that mends the base's `.gitmodules`.
        let on_base = base.map(|base| GitDir(&self.git_dir).submodules(base.as_str()).unwrap_or_default());
        for submodule in &wanted {
            let copies = copies.inside(submodule);
            let may_stay_empty =
                on_base.as_ref().is_none_or(|on_base| on_base.contains(submodule) && !copies.user_has_one());
            let Some(inner) = submodule.obtain(self, &copies, may_stay_empty, limit)? else { continue };
            let before = on_base.iter().flatten().find(|old| old.name == submodule.name);
            let base = base.map(|_| &before.unwrap_or(submodule).commit);
            let level = Level { commit: &submodule.commit, base, copies: Some(&copies), rewrites_all: false };
            // Its LFS contents may be in a copy alone, where the filter would not look.
            inner.reset_level(&level, &Downloads::default(), limit)?;
            lfs::fill(&inner, &copies.git_dirs, limit)?;
            inner.save_git_folder()?;
        }
        Ok(())
    }

    /// Removes a folder of the worktree, unless a link on the way would lead out of it.
    pub(super) fn remove(&self, path: &str) -> Result<()> {
        let target = self.work_tree.join(path);
        if is_behind_link(&target, &self.work_tree) { Ok(()) } else { remove_folder(&target) }
    }
}

pub(super) fn is_behind_link(path: &Path, root: &Path) -> bool {
    path.ancestors().skip(1).take_while(|above| *above != root).any(Path::is_symlink)
}

/// Removes a file or a folder, also where a build has made folders read-only, as Go's module cache does.
pub(super) fn remove_folder(path: &Path) -> Result<()> {
    fn unlock(path: &Path) {
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            let _ = fs::set_permissions(path, os::permissions(0o700));
            fs::read_dir(path).into_iter().flatten().flatten().for_each(|entry| unlock(&entry.path()));
        }
    }
    if path.symlink_metadata().is_err() || fs::remove_dir_all(path).is_ok() {
        return Ok(());
    }
    unlock(path);
    fs::remove_dir_all(path).or_else(|_| fs::remove_file(path)).doing("remove", path)
}
