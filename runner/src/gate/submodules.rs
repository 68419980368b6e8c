//! A commit's submodules, and where on this machine their commits are.
//!
//! Each commit is taken from a copy here if there is one, since its author may not have pushed it
//! yet.

use std::path::{Path, PathBuf};

use super::slot::git_dirs_of_slots;
use super::tree::remove_folder;
use crate::error::{IoContext, Result};
use crate::git::{Checkout, GitDir, Repo, Submodule};
use crate::model::CommitId;
use crate::process::Limit;

/// The other checkouts of one repository or submodule.
pub(super) struct Copies {
    pub git_dirs: Vec<PathBuf>,
    work_trees: Vec<PathBuf>,
    /// The git folders below this are those of slots.
    scratch_dir: PathBuf,
}

impl Copies {
    pub(super) fn of(repo: &Repo) -> Self {
        let mut git_dirs = vec![repo.common_dir().to_owned()];
        git_dirs.extend(repo.linked_git_dirs().into_iter().map(|(git_dir, _)| git_dir));
        // Another slot may be wiped at any moment, so those come last.
        git_dirs.extend(git_dirs_of_slots(repo));
        Self { git_dirs, work_trees: repo.worktree_roots(), scratch_dir: repo.scratch_dir() }
    }

    pub(super) fn inside(&self, submodule: &Submodule) -> Self {
        let work_trees: Vec<PathBuf> = self.work_trees.iter().map(|root| root.join(&submodule.path)).collect();
        let checked_out = work_trees.iter().filter_map(|root| Some(Checkout::at(root.clone())?.git_dir));
        let mut git_dirs = Vec::from_iter(checked_out);
        for absorbed in self.git_dirs.iter().map(|git_dir| git_dir.join("modules").join(&submodule.name)) {
            if absorbed.is_dir() && !git_dirs.contains(&absorbed) {
                git_dirs.push(absorbed);
            }
        }
        Self { git_dirs, work_trees, scratch_dir: self.scratch_dir.clone() }
    }

    pub(super) fn user_has_one(&self) -> bool {
        self.git_dirs.iter().any(|git_dir| !git_dir.starts_with(&self.scratch_dir))
    }

    pub(super) fn holding(&self, commit: &CommitId) -> Option<&Path> {
        self.git_dirs.iter().map(PathBuf::as_path).find(|git_dir| GitDir(git_dir).has_commit(commit))
    }
}

/// Git leaves a submodule's files behind when it is removed, moved, or replaced by a plain folder
/// or another project. `links` are the submodule paths that the checkout has now.
pub(super) fn clear_outdated(checkout: &Checkout, links: &[&str], wanted: &[Submodule]) -> Result<()> {
    if links.is_empty() {
        return Ok(());
    }
    let present = GitDir(&checkout.git_dir).submodules("HEAD").unwrap_or_default();
    let stays =
        |old: &Submodule| wanted.iter().any(|new| (&new.name, &new.path, &new.url) == (&old.name, &old.path, &old.url));
    let mut outdated = links.iter().filter(|path| !present.iter().any(|old| old.path == **path && stays(old)));
    outdated.try_for_each(|path| checkout.remove(path))
}

impl Submodule {
    /// Gives it a repository in `parent` that has its commit. `None` if it is left empty.
    pub(super) fn obtain(
        &self,
        parent: &Checkout,
        copies: &Copies,
        may_stay_empty: bool,
        limit: Limit<'_>,
    ) -> Result<Option<Checkout>> {
        let git_dir = parent.git_dir.join("modules").join(&self.name);
        let own = Checkout { git_dir, work_tree: parent.work_tree.join(&self.path) };
        let is_in_place = Checkout::at(own.work_tree.clone()).is_some_and(|found| found.git_dir == own.git_dir);
        if is_in_place && own.is_ours() {
            own.restore_git_folder()?;
            if GitDir(&own.git_dir).has_commit(&self.commit) {
                return Ok(Some(own));
            }
            match own.fetch_commit(&self.commit, copies.holding(&self.commit), limit) {
                Ok(()) => return Ok(Some(own)),
                Err(error) if error.is_cut_short() => return Err(error),
                Err(_) => {}
            }
        }

        self.empty(parent, &own)?;
        let copy = copies.holding(&self.commit);
        if copy.is_none() && self.is_optional {
            return Ok(None);
        }
        match self.clone_into(parent, &own, copy, limit) {
            Ok(()) => Ok(Some(own)),
            Err(error) if copy.is_none() && may_stay_empty && error.is_git_failure() => {
                self.empty(parent, &own).map(|()| None)
            }
            Err(error) => Err(error),
        }
    }

    fn empty(&self, parent: &Checkout, own: &Checkout) -> Result<()> {
        parent.remove(&self.path)?;
        remove_folder(&own.git_dir)?;
        std::fs::create_dir_all(&own.work_tree).doing("create", &own.work_tree)
    }

    fn clone_into(&self, parent: &Checkout, own: &Checkout, copy: Option<&Path>, limit: Limit<'_>) -> Result<()> {
        parent.clone_submodule(self, copy, limit)?;
        if let Some(copy) = copy {
            // Later commits and LFS contents may be on the server alone.
            own.take_origin_of(GitDir(copy))?;
        }
        Ok(())
    }
}
