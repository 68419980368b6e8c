//! Reading a commit's submodules, and getting their commits into a checkout.

use std::path::Path;

use super::checkout::{Checkout, whole_tree};
use super::command::{Git, failure};
use super::git_dir::GitDir;
use crate::error::{GitError, Result};
use crate::folder::stays_inside;
use crate::model::CommitId;
use crate::process::Limit;

/// A submodule, as one commit of its parent has it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Submodule {
    pub name: String,
    pub path: String,
    pub url: Option<String>,
    /// `update = none`: the project does without it where nobody has fetched it.
    pub is_optional: bool,
    pub commit: CommitId,
}

impl GitDir<'_> {
    /// Lists the submodules that the revision's `.gitmodules` names and its tree holds.
    pub(crate) fn submodules(self, revision: &str) -> Result<Vec<Submodule>> {
        let file = format!("{revision}:.gitmodules");
        let listed = self.git().args(["config", "--no-includes", "--blob", &file, "-z", "--list"]).output()?;
        if !listed.status.success() && self.git().args(["cat-file", "-e", &file]).output()?.status.success() {
            return Err(failure("config", &listed));
        }
        let settings = listed.records();
        let settings: Vec<_> =
            settings.iter().filter_map(|record| record.strip_prefix("submodule.")?.split_once('\n')).collect();
        let paths: Vec<_> =
            settings.iter().filter_map(|(key, path)| Some((key.strip_suffix(".path")?, *path))).collect();
        let inside = Vec::from_iter(paths.iter().map(|(_, path)| *path).filter(|path| stays_inside(path)));
        if inside.is_empty() {
            return Ok(Vec::new());
        }
        let git = self.git().env("GIT_LITERAL_PATHSPECS", "1");
        let listing = git.args(["ls-tree", "--full-tree", "-z", revision, "--"]).args(inside).run()?;

        let mut found = Vec::new();
        for record in listing.records() {
            let Some((id, path)) = record.strip_prefix("160000 commit ").and_then(|link| link.split_once('\t')) else {
                continue;
            };
            let named = paths.iter().rfind(|(_, listed)| *listed == path);
            let Some(((name, _), commit)) = named.zip(CommitId::parse(id)) else { continue };
            if !stays_inside(name) {
                return Err(GitError::UnsafeSubmoduleName { path: path.to_string(), name: name.to_string() }.into());
            }
            let value = |key: &str| {
                settings
                    .iter()
                    .rfind(|(full, _)| *full == format!("{name}.{key}"))
                    .map(|(_, value)| (*value).to_owned())
            };
            let is_optional = value("update").as_deref() == Some("none");
            found.push(Submodule { name: (*name).into(), path: path.into(), url: value("url"), is_optional, commit });
        }
        Ok(found)
    }
}

impl Checkout {
    /// Fetches one commit from the git folder `copy`, or else from `origin`.
    pub(crate) fn fetch_commit(&self, commit: &CommitId, copy: Option<&Path>, limit: Limit<'_>) -> Result<()> {
        let fetch = ["fetch", "--quiet", "--no-recurse-submodules", "--update-shallow"];
        let git = match copy {
            Some(copy) => self.git().config("protocol.file.allow=always").args(fetch).arg(copy),
            None => self.git().without_ssh_prompts().args(fetch).arg("origin"),
        };
        git.arg(commit.as_str()).run_within(limit).map(drop)
    }

    /// Clones one of this checkout's submodules from the git folder `copy`, or else from its own address.
    pub(crate) fn clone_submodule(&self, submodule: &Submodule, copy: Option<&Path>, limit: Limit<'_>) -> Result<()> {
        let Submodule { name, path, .. } = submodule;
        let mut git = whole_tree(Git::without_hooks(&self.work_tree)).without_ssh_prompts();
        git = git.env("GIT_LFS_SKIP_SMUDGE", "1").config(&format!("submodule.{name}.active=true"));
        if let Some(copy) = copy {
            git = git.config("protocol.file.allow=always").config(&format!("submodule.{name}.url={}", copy.display()));
        }
        let update = ["submodule", "update", "--force", "--checkout", "--no-recommend-shallow", "--"];
        git.args(update).arg(format!(":(literal){path}")).run_within(limit).map(drop)
    }

    /// Gives this checkout the `origin` of another repository, if that has one.
    pub(crate) fn take_origin_of(&self, other: GitDir<'_>) -> Result<()> {
        if let Some(url) = other.git().args(["config", "--get", "remote.origin.url"]).ask()? {
            self.git().args(["config", "--", "remote.origin.url", &url.text()]).run()?;
        }
        Ok(())
    }
}
