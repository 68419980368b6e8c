//! Finding a repository, from any folder of any of its worktrees.
//!
//! We read the usual layout ourselves. At the first thing that is unusual git is asked, and its answer stands.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::command::Git;
use super::repo::Repo;
use crate::error::{Error, Result, SetupError};
use crate::os;

impl Repo {
    /// Finds the repository that `folder` is in. It ignores `GIT_DIR` and its kin, which a hook may have left in the environment.
    pub fn discover(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().map_err(|cause| {
            Error::from(SetupError::CannotEnter { folder: folder.to_path_buf(), cause: Arc::new(cause) })
        })?;
        // Paths are kept as text in the store, and read as text from git.
        let is_text =
            |repo: &Self| repo.work_tree().into_iter().chain([repo.common_dir()]).all(|path| path.to_str().is_some());
        match Self::discover_in_process(&folder).filter(is_text) {
            Some(repo) => Ok(repo),
            None if folder.to_str().is_none() => Err(SetupError::PathNotUtf8 { folder: folder.to_path_buf() }.into()),
            None => Self::discover_with_git(&folder),
        }
    }

    fn discover_in_process(folder: &Path) -> Option<Self> {
        let root = nearest_root(folder)?;
        let git_dir = git_dir_of(root)?;
        let common_dir = match std::fs::read_to_string(git_dir.join("commondir")) {
            Ok(relative) => git_dir.join(relative.trim_end_matches(['\n', '\r'])),
            Err(_) if git_dir == root.join(".git") => git_dir.clone(),
            Err(_) => return None,
        };
        let is_whole = has_head(&git_dir) && common_dir.join("objects").is_dir() && common_dir.join("refs").is_dir();
        // Git decides whether another user's repository is safe.
        let is_ours = |path: &Path| matches!(gix::sec::identity::is_path_owned_by_current_user(path), Ok(true));
        if !is_whole || ![root, &root.join(".git"), &git_dir].into_iter().all(is_ours) {
            return None;
        }
        let repo = Self::at(&common_dir, &git_dir, Some(root)).ok()?;
        let is_in_place = repo.settings().leave_work_tree_in_place(&git_dir, git_dir == repo.common_dir());
        if is_in_place { Some(repo) } else { None }
    }

    fn discover_with_git(folder: &Path) -> Result<Self> {
        super::check_version()?;
        let ask = |what| Git::without_hooks(folder).args(["rev-parse", "--path-format=absolute", what]).output();
        let git_dir = ask("--git-dir")?;
        if !git_dir.status.success() {
            let has_git_file = nearest_root(folder).is_some_and(|root| root.join(".git").is_file());
            let folder = folder.to_path_buf();
            let complaint = git_dir.complaint();
            if has_git_file {
                return Err(SetupError::BrokenWorktreeLink { folder, complaint }.into());
            }
            return Err(SetupError::NotARepository { folder, complaint }.into());
        }
        let work_tree = Some(ask("--show-toplevel")?.text()).filter(|path| !path.is_empty());
        let common_dir = ask("--git-common-dir")?.text();
        Self::at(common_dir.as_ref(), git_dir.text().as_ref(), work_tree.as_deref().map(Path::new))
    }
}

/// The nearest folder with a `.git`, sound or not. `None` if git's own search might end before it.
fn nearest_root(folder: &Path) -> Option<&Path> {
    let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
    let ceilings = Vec::from_iter(std::env::split_paths(&ceilings).filter_map(|path| path.canonicalize().ok()));
    let disk = os::device_of(&folder.metadata().ok()?);
    for above in folder.ancestors() {
        let is_ceiling = above != folder && ceilings.iter().any(|ceiling| ceiling == above);
        if is_ceiling || os::device_of(&above.metadata().ok()?) != disk {
            return None;
        }
        if above.join(".git").symlink_metadata().is_ok() {
            return Some(above);
        }
        let may_be_a_git_folder = above.join("HEAD").symlink_metadata().is_ok();
        if may_be_a_git_folder {
            return None;
        }
    }
    None
}

/// The real path of the git folder that `root/.git` is, links to or names.
pub fn git_dir_of(root: &Path) -> Option<PathBuf> {
    let mut place = root.join(".git");
    if place.is_file() {
        let pointer = std::fs::read_to_string(&place).ok()?;
        place = root.join(pointer.strip_prefix("gitdir: ")?.trim_end_matches(['\n', '\r']));
    }
    place.canonicalize().ok()
}

fn has_head(git_dir: &Path) -> bool {
    let head = std::fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default();
    head.starts_with("ref: refs/") || crate::model::CommitId::parse(&head).is_some()
}
