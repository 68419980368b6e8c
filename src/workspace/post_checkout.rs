//! The `post-checkout` hooks of a new worktree, run as `git worktree add` runs them.
//!
//! `git hook run` would hand them `GIT_DIR`, which points every git command of theirs at the user's
//! repository, in whichever folder they run it.

use std::path::Path;
use std::process::Command;

use land_runner::git::{self, REPOSITORY_VARIABLES};
use land_runner::model::CommitId;
use land_runner::os;
use land_runner::process;
use land_runner::text::quote;

use crate::error::{Result, WorktreeError};

/// Like git, it finds the hooks from the caller's folder, and runs them in the new one.
pub fn run(from: &Path, root: &Path, commit: &CommitId) -> Result<()> {
    let hooks = commands(from)?;
    if hooks.is_empty() {
        return Ok(());
    }
    let programs = git::exec_path(from)?;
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
            return Err(WorktreeError::HookFailed { complaint: output.complaint() }.into());
        }
    }
    Ok(())
}

/// Shell commands: those of the configuration, and then the file in the hooks folder.
fn commands(from: &Path) -> Result<Vec<String>> {
    let mut commands = git::configured_hook_commands(from, "post-checkout")?;
    let file = git::hooks_folder(from)?.join("post-checkout");
    if std::fs::metadata(&file).is_ok_and(|found| os::mode_of(&found) & 0o111 != 0) {
        commands.push(quote(&file.to_string_lossy()));
    }
    Ok(commands)
}
