//! The `post-checkout` hooks of a new worktree, run as `git worktree add` runs them.
//!
//! `git hook run` would hand them `GIT_DIR`, which points every git command of theirs at the user's
//! repository, in whichever folder they run it.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use land_runner::git::{Git, REPOSITORY_VARIABLES};
use land_runner::model::CommitId;
use land_runner::text::quote;
use land_runner::{Error, Result, process};

/// Like git, it finds the hooks from the caller's folder, and runs them in the new one.
pub fn run(from: &Path, root: &Path, commit: &CommitId) -> Result<()> {
    let hooks = commands(from)?;
    if hooks.is_empty() {
        return Ok(());
    }
    let programs = Git::as_user(from).arg("--exec-path").run()?.text();
    let nothing = "0".repeat(commit.as_str().len());
    for hook in hooks {
        let mut command = Command::new("sh");
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        let script = format!("PATH=$GIT_EXEC_PATH:$PATH\n{hook} \"$@\"");
        command.args(["-c", &script, "post-checkout", &nothing, commit.as_str(), "1"]);
        command.current_dir(root).env("GIT_EXEC_PATH", &programs).env("GIT_PREFIX", "");
        let output = process::capture(&mut command, None, |_| ())?;
        if !output.status.success() {
            return Err(Error::refused("hook_failed", output.complaint(), "mend the hook"));
        }
    }
    Ok(())
}

/// Shell commands: those of the configuration, and then the file in the hooks folder.
fn commands(from: &Path) -> Result<Vec<String>> {
    let git = || Git::as_user(from);
    let mut commands = Vec::new();
    // A git that has no `hook list` has no hooks in its configuration either.
    let listing = git().args(["hook", "list", "-z", "post-checkout"]).output()?;
    if listing.status.success() {
        // A hook that is switched off is listed with a mark before its name, and so has no command.
        for name in listing.records() {
            if let Some(command) = git().args(["config", "--get", &format!("hook.{name}.command")]).ask()? {
                commands.push(command.text());
            }
        }
    }
    let file =
        git().args(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]).run()?.text() + "/post-checkout";
    if std::fs::metadata(&file).is_ok_and(|found| found.permissions().mode() & 0o111 != 0) {
        commands.push(quote(&file));
    }
    Ok(commands)
}
