//! A commit's submodules, and where on this machine their commits are.
//!
//! Each commit is taken from a copy here if there is one, since its author may not have pushed it
//! yet.

use std::path::{Path, PathBuf};

use super::slot::git_dirs_of_slots;
use super::tree::{Checkout, git_in, remove_folder, stays_inside, whole_tree};
use crate::error::{Error, IoContext, Result};
use crate::git::{Git, Repo};
use crate::model::CommitId;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Submodule {
    pub name: String,
    pub path: String,
    url: Option<String>,
    /// `update = none`: the project does without it where nobody has fetched it.
    pub is_optional: bool,
    pub commit: CommitId,
}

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
        self.git_dirs.iter().map(PathBuf::as_path).find(|git_dir| has_commit(git_dir, commit))
    }
}

fn has_commit(git_dir: &Path, commit: &CommitId) -> bool {
    git_in(git_dir).args(["cat-file", "-e", commit.as_str()]).run().is_ok()
}

/// Those that `.gitmodules` lists and the tree holds.
pub(super) fn declared(git_dir: &Path, revision: impl std::fmt::Display) -> Result<Vec<Submodule>> {
    let file = format!("{revision}:.gitmodules");
    let settings =
        git_in(git_dir).args(["config", "--no-includes", "--blob", &file, "-z", "--list"]).output()?.records();
    let settings: Vec<_> =
        settings.iter().filter_map(|record| record.strip_prefix("submodule.")?.split_once('\n')).collect();
    let paths: Vec<_> = settings.iter().filter_map(|(key, path)| Some((key.strip_suffix(".path")?, *path))).collect();
    let inside = Vec::from_iter(paths.iter().map(|(_, path)| *path).filter(|path| stays_inside(path)));
    if inside.is_empty() {
        return Ok(Vec::new());
    }
    let listing = git_in(git_dir).env("GIT_LITERAL_PATHSPECS", "1");
    let listing = listing.args(["ls-tree", "--full-tree", "-z", &revision.to_string(), "--"]).args(inside).run()?;

    let mut found = Vec::new();
    for record in listing.records() {
        let Some((id, path)) = record.strip_prefix("160000 commit ").and_then(|link| link.split_once('\t')) else {
            continue;
        };
        let named = paths.iter().rfind(|(_, listed)| *listed == path);
        let Some(((name, _), commit)) = named.zip(CommitId::parse(id)) else { continue };
        if !stays_inside(name) {
            return Err(Error::internal("git_failed", format!("the submodule at {path} has the unsafe name {name:?}")));
        }
        let value = |key: &str| {
            settings.iter().rfind(|(full, _)| *full == format!("{name}.{key}")).map(|(_, value)| (*value).to_owned())
        };
        let is_optional = value("update").as_deref() == Some("none");
        found.push(Submodule { name: (*name).into(), path: path.into(), url: value("url"), is_optional, commit });
    }
    Ok(found)
}

/// Git leaves a submodule's files behind when it is removed, moved, or replaced by a plain folder
/// or another project. `links` are the submodule paths that the checkout has now.
pub(super) fn clear_outdated(checkout: &Checkout, links: &[&str], wanted: &[Submodule]) -> Result<()> {
    if links.is_empty() {
        return Ok(());
    }
    let present = declared(&checkout.git_dir, "HEAD").unwrap_or_default();
    let stays =
        |old: &Submodule| wanted.iter().any(|new| (&new.name, &new.path, &new.url) == (&old.name, &old.path, &old.url));
    let mut outdated = links.iter().filter(|path| !present.iter().any(|old| old.path == **path && stays(old)));
    outdated.try_for_each(|path| checkout.remove(path))
}

impl Submodule {
    /// Gives it a repository in `parent` that has its commit. `None` if it is left empty.
    pub(super) fn obtain(&self, parent: &Checkout, copies: &Copies, may_stay_empty: bool) -> Result<Option<Checkout>> {
        let git_dir = parent.git_dir.join("modules").join(&self.name);
        let own = Checkout { git_dir, work_tree: parent.work_tree.join(&self.path) };
        let is_in_place = Checkout::at(own.work_tree.clone()).is_some_and(|found| found.git_dir == own.git_dir);
        if is_in_place && own.is_ours() {
            own.restore_git_folder()?;
            if has_commit(&own.git_dir, &self.commit) || self.fetch(&own, copies) {
                return Ok(Some(own));
            }
        }

        self.empty(parent, &own)?;
        let copy = copies.holding(&self.commit);
        if copy.is_none() && self.is_optional {
            return Ok(None);
        }
        match self.clone_into(parent, &own, copy) {
            Ok(()) => Ok(Some(own)),
            Err(error) if copy.is_none() && may_stay_empty && error.code == "git_failed" => {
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

    fn fetch(&self, own: &Checkout, copies: &Copies) -> bool {
        let fetch = |git: Git| git.args(["fetch", "--quiet", "--no-recurse-submodules", "--update-shallow"]);
        let from_copy = |copy| fetch(own.git().config("protocol.file.allow=always")).arg(copy);
        let fetch = copies.holding(&self.commit).map_or_else(|| fetch(own.git()).arg("origin"), from_copy);
        fetch.arg(self.commit.as_str()).run().is_ok()
    }

    fn clone_into(&self, parent: &Checkout, own: &Checkout, copy: Option<&Path>) -> Result<()> {
        let mut git = whole_tree(Git::without_hooks(&parent.work_tree));
        git = git.env("GIT_LFS_SKIP_SMUDGE", "1").config(&format!("submodule.{}.active=true", self.name));
        // Left to itself, ssh would wait at the terminal for a password.
        git = git.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", "false");
        if let Some(copy) = copy {
            let url = format!("submodule.{}.url={}", self.name, copy.display());
            git = git.config("protocol.file.allow=always").config(&url);
        }
        let update = ["submodule", "update", "--force", "--checkout", "--no-recommend-shallow", "--"];
        git.args(update).arg(format!(":(literal){}", self.path)).run()?;

        // Later commits and LFS contents may be on the server alone.
        let origin = copy.map(|copy| git_in(copy).args(["config", "--get", "remote.origin.url"]).ask());
        match origin.transpose()?.flatten() {
            Some(url) => own.git().args(["config", "--", "remote.origin.url", &url.text()]).run().map(drop),
            None => Ok(()),
        }
    }
}
