//! Finding a repository, from any folder of any of its worktrees.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::command::Git;
use crate::error::{Error, IoContext, Result};

#[derive(Clone)]
pub struct Repo {
    common_dir: PathBuf,
    git_dir: PathBuf,
    work_tree: Option<PathBuf>,
    /// Opened on first use; `None` where `gix` cannot open this repository.
    in_process: OnceCell<Option<gix::Repository>>,
}

impl Repo {
    /// Ignores `GIT_DIR` and its kin, which a hook may have left in the environment.
    pub fn discover(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().map_err(|cause| {
            Error::usage("no_repository", format!("cannot enter {}: {cause}", folder.display()), "land -C REPOSITORY")
        })?;
        // Paths are kept as text in the store, and read as text from git.
        let is_text = |repo: &Self| repo.work_tree.iter().chain([&repo.common_dir]).all(|path| path.to_str().is_some());
        match Self::discover_in_process(&folder).filter(is_text) {
            Some(repo) => Ok(repo),
            None if folder.to_str().is_none() => {
                let message = format!("the path {} is not UTF-8, which land needs", folder.display());
                Err(Error::usage("bad_path", message, "rename that folder, then: git worktree repair"))
            }
            None => Self::discover_with_git(&folder),
        }
    }

    /// The repository with this common git folder, seen from none of its worktrees.
    pub fn at_common_dir(common_dir: &Path) -> Result<Self> {
        Self::at(common_dir, common_dir, None)
    }

    fn discover_in_process(folder: &Path) -> Option<Self> {
        let options = gix::discover::upwards::Options::default().apply_environment();
        let (path, trust) = gix::discover::upwards_opts(folder, options).ok()?;
        // Git decides whether another user's repository is safe, and where an unusual work tree is.
        let (git_dir, work_tree) = path.into_repository_and_work_tree_directories();
        let work_tree = work_tree.filter(|_| trust == gix::sec::Trust::Full)?;
        let common_dir = match std::fs::read_to_string(git_dir.join("commondir")) {
            Ok(relative) => git_dir.join(relative.trim_end_matches(['\n', '\r'])),
            Err(_) if git_dir == work_tree.join(".git") => git_dir.clone(),
            Err(_) => return None,
        };
        Self::at(&common_dir, &git_dir, Some(&work_tree)).ok()
    }

    fn discover_with_git(folder: &Path) -> Result<Self> {
        super::check_version()?;
        let ask = |what| Git::as_user(folder).args(["rev-parse", "--path-format=absolute", what]).output();
        let git_dir = ask("--git-dir")?;
        if !git_dir.status.success() {
            let message = format!("{} is not in a git repository ({})", folder.display(), git_dir.complaint());
            return Err(Error::usage("no_repository", message, "cd into a repository, or run: git init"));
        }
        let work_tree = Some(ask("--show-toplevel")?.text()).filter(|path| !path.is_empty());
        let common_dir = ask("--git-common-dir")?.text();
        Self::at(common_dir.as_ref(), git_dir.text().as_ref(), work_tree.as_deref().map(Path::new))
    }

    fn at(common_dir: &Path, git_dir: &Path, work_tree: Option<&Path>) -> Result<Self> {
        let real = |path: &Path| path.canonicalize().doing("find", path);
        Ok(Self {
            common_dir: real(common_dir)?,
            git_dir: real(git_dir)?,
            work_tree: work_tree.map(real).transpose()?,
            in_process: OnceCell::new(),
        })
    }

    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The git folder of the caller's worktree.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The root of the caller's worktree; `None` in a bare repository.
    pub fn work_tree(&self) -> Option<&Path> {
        self.work_tree.as_deref()
    }

    /// Git for what all worktrees share: objects, refs and configuration.
    pub fn git(&self) -> Git {
        Git::at(&self.common_dir, None)
    }

    /// Git in the caller's worktree.
    pub fn git_here(&self) -> Git {
        Git::at(&self.git_dir, self.work_tree())
    }

    pub fn config_value(&self, key: &str) -> Result<Option<String>> {
        Ok(self.git().args(["config", "--get", key]).ask()?.map(|output| output.text()))
    }

    pub(super) fn in_process(&self) -> Option<&gix::Repository> {
        let open = || {
            let options = gix::open::Options::isolated().open_path_as_is(true);
            let mut repository = gix::open_opts(&self.common_dir, options).ok()?;
            repository.objects.ignore_replacements = true;
            Some(repository)
        };
        self.in_process.get_or_init(open).as_ref()
    }

    pub(crate) fn uses_reftable(&self) -> bool {
        self.common_dir.join("reftable").is_dir()
    }
}
