//! Where git looks for hooks.

use std::path::{Path, PathBuf};

use super::command::Git;
use super::repo::Repo;
use crate::error::Result;

/// Returns the folder from which git runs hooks for a command in `folder`.
pub fn hooks_folder(folder: &Path) -> Result<PathBuf> {
    Ok(Git::as_user(folder).args(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]).run()?.text().into())
}

/// Lists the shell commands that git's configuration sets as hooks for an event, as seen from `folder`.
pub fn configured_hook_commands(folder: &Path, event: &str) -> Result<Vec<String>> {
    let mut commands = Vec::new();
    // A git that has no `hook list` has no hooks in its configuration either.
    let listing = Git::as_user(folder).args(["hook", "list", "-z", event]).output()?;
    if listing.status.success() {
        // A hook that is switched off is listed with a mark before its name, and so has no command.
        for name in listing.records() {
            if let Some(command) =
                Git::as_user(folder).args(["config", "--get", &format!("hook.{name}.command")]).ask()?
            {
                commands.push(command.text());
            }
        }
    }
    Ok(commands)
}

/// Returns the folder of git's own programs, which git puts first on a hook's `PATH`.
pub fn exec_path(folder: &Path) -> Result<String> {
    Ok(Git::as_user(folder).arg("--exec-path").run()?.text())
}

/// Says whether the `core.hooksPath` in force in the worktree at `root` is that worktree's own.
pub fn hooks_path_is_per_worktree(root: &Path) -> Result<bool> {
    let setting = Git::as_user(root).args(["config", "--show-scope", "--get", "core.hooksPath"]).output()?;
    Ok(setting.text().starts_with("worktree"))
}

/// Lists the values of `core.hooksPath` in one worktree's own configuration file.
pub fn hooks_paths_of_worktree(git_dir: &Path, root: &Path) -> Result<Vec<PathBuf>> {
    hooks_paths(Git::at(git_dir, Some(root)), |scope| scope == "worktree")
}

impl Repo {
    /// Lists the values of `core.hooksPath` that all worktrees share. The last one counts.
    pub fn shared_hooks_paths(&self) -> Result<Vec<PathBuf>> {
        hooks_paths(self.git(), |scope| scope != "command" && scope != "worktree")
    }
}

fn hooks_paths(git: Git, is_wanted: fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let listing = git.args(["config", "--show-scope", "--type=path", "--get-all", "core.hooksPath"]).ask()?;
    let listing = listing.map(|output| output.text()).unwrap_or_default();
    let values = listing.lines().filter_map(|line| line.split_once('\t'));
    Ok(values.filter(|(scope, _)| is_wanted(scope)).map(|(_, path)| path.into()).collect())
}
