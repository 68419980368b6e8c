//! Making a worktree that is ready to work in, or else leaving nothing behind.

use std::path::{Path, PathBuf};
use std::time::Duration;

use land_runner::config::{CommandLine, Policy};
use land_runner::error::IoContext;
use land_runner::gate;
use land_runner::git::{self, RefEdit, Repo};
use land_runner::lock::{FairLock, LockRequest, Ticket};
use land_runner::model::CommitId;
use land_runner::process::{Ending, Group, Watch};
use land_runner::text::quote;

use super::{port, post_checkout, removal};
use crate::caller::Caller;
use crate::error::{Error, Result, WorktreeError};
use crate::problem::Problem;

/// How much of the set-up's output is kept to explain a failure.
const KEPT_OUTPUT: usize = 256 * 1024;
/// Git trips over a worktree that another git, such as the runner's, is halfway through making.
const REGISTER_RETRIES: u32 = 3;

pub struct Blueprint<'a> {
    pub path: &'a Path,
    /// Made at `start` unless it exists. `None` for a detached HEAD.
    pub branch: Option<&'a str>,
    pub start: &'a CommitId,
}

/// What this call has made so far, and so what it may take back.
#[derive(Default)]
struct Made {
    /// Deepest first.
    folders: Vec<PathBuf>,
    branch: bool,
    worktree: bool,
    was_an_empty_folder: bool,
}

pub fn default_path(repo: &Repo, name: &str) -> Result<PathBuf> {
    Ok(default_folder(repo)?.join(name.replace('/', "-")))
}

/// Beside the repository rather than in it, where tools that search upwards would find the wrong project.
pub fn default_folder(repo: &Repo) -> Result<PathBuf> {
    let main = repo.worktrees()?.into_iter().find(|worktree| worktree.is_main);
    let home = main.as_ref().map_or(repo.common_dir(), |main| &main.path);
    let stem = home.file_name().unwrap_or_default().to_string_lossy();
    Ok(match stem.trim_end_matches(".git") {
        "" | ".bare" => home.with_file_name(""),
        stem => home.with_file_name(format!("{stem}.worktrees")),
    })
}

/// Gives the new worktree's repository and its port.
pub fn create(
    caller: &Caller,
    policy: &Policy,
    blueprint: &Blueprint<'_>,
    should_stop: &dyn Fn() -> bool,
) -> Result<(Repo, u16)> {
    let (repo, mut made) = (&caller.project.repo, Made::default());
    let created = register(repo, blueprint, &mut made, should_stop).and_then(|(new, port)| {
        furnish(caller, policy, blueprint, port, should_stop)?;
        Ok((new, port))
    });
    if created.is_err()
        && let Err(error) = take_back(repo, blueprint, &made)
    {
        let path = quote(&blueprint.path.to_string_lossy());
        caller.warn(format!(
            "the half-made worktree is still there: {error}\n  next: land worktree remove --force {path}"
        ));
    }
    created
}

/// Worktrees are registered and unregistered in turn.
pub(super) fn take_turn(repo: &Repo, should_stop: &dyn Fn() -> bool) -> Result<Ticket> {
    let ticket = FairLock::new(repo.state_dir().join("worktree-turns")).join(&LockRequest::new("worktree", 1))?;
    if ticket.wait(|_| !should_stop()) { Ok(ticket) } else { Err(interrupted()) }
}

fn interrupted() -> Error {
    WorktreeError::Interrupted.into()
}

/// The quick part: the branch, git's record and the port. The files come later, out of turn.
fn register(
    repo: &Repo,
    blueprint @ &Blueprint { path, branch, start }: &Blueprint<'_>,
    made: &mut Made,
    should_stop: &dyn Fn() -> bool,
) -> Result<(Repo, u16)> {
    let _turn = take_turn(repo, should_stop)?;
    check_vacant(repo, blueprint)?;
    made.was_an_empty_folder = path.exists();
    made.folders = path.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned).collect();
    if let Some(branch) = branch
        && repo.branch_tip(branch)?.is_none()
    {
        let create = RefEdit::swap(&format!("refs/heads/{branch}"), None, start.as_str());
        repo.transaction(&[create]).because("worktree add").commit().map_err(|error| {
            if error.is_git_failure() {
                Error::from(WorktreeError::CannotCreateBranch { cause: Box::new(error) })
            } else {
                Error::from(error)
            }
        })?;
        made.branch = true;
    }
    let mut retries_left = REGISTER_RETRIES;
    while let Err(error) = repo.add_empty_worktree(path, branch, start) {
        if retries_left == 0 {
            return Err(error.into());
        }
        retries_left -= 1;
        std::thread::sleep(Duration::from_millis(100));
    }
    made.worktree = true;
    let new = Repo::discover(path)?;
    if let Some(branch) = branch.filter(|_| made.branch) {
        removal::note_own_branch(new.git_dir(), branch)?;
    }
    let port = port::assign(repo, new.git_dir())?;
    Ok((new, port))
}

fn check_vacant(repo: &Repo, &Blueprint { path, branch, .. }: &Blueprint<'_>) -> Result<()> {
    for other in repo.worktrees()? {
        let held = other.branch.clone().or_else(|| other.branch_in_progress());
        let is_present = other.is_present();
        if other.path == path {
            return Err(WorktreeError::PathTaken { path: other.path, is_present }.into());
        }
        if let Some(branch) = branch
            && held.as_deref() == Some(branch)
        {
            return Err(WorktreeError::BranchTaken { branch: branch.into(), path: other.path, is_present }.into());
        }
    }
    if path.symlink_metadata().is_ok() && !path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(WorktreeError::FolderNotEmpty { path: path.to_path_buf() }.into());
    }
    Ok(())
}

fn furnish(
    caller: &Caller,
    policy: &Policy,
    &Blueprint { path, start, .. }: &Blueprint<'_>,
    port: u16,
    should_stop: &dyn Fn() -> bool,
) -> Result<()> {
    let repo = &caller.project.repo;
    git::fill_worktree(path)?;
    if let Some((from, files)) = gate::ignored_files_to_copy(repo, policy)? {
        gate::copy_ignored_files(&from, &files, path)?;
    }
    // As `git worktree add` would have, had it written the files itself.
    if let Err(error) = post_checkout::run(&caller.folder, path, start) {
        caller.warn(format!("the post-checkout hook failed: {error}"));
    }
    if let Some(setup) = &policy.worktree.setup {
        set_up(repo, setup, path, port, should_stop)?;
    }
    if let Err(error) = crate::install::guard_worktree(caller, path) {
        caller.warn(format!(
            "land's git hooks do not run in the new worktree: {error}\n  next: {}",
            Problem::from(&error).hint
        ));
    }
    if should_stop() { Err(interrupted()) } else { Ok(()) }
}

fn set_up(repo: &Repo, setup: &CommandLine, path: &Path, port: u16, should_stop: &dyn Fn() -> bool) -> Result<()> {
    let (mut command, mut said) = (gate::isolated_command(repo, setup, path), Vec::new());
    command.env("LAND_PORT", port.to_string());
    let output = &mut |bytes: &[u8]| {
        said.extend_from_slice(bytes);
        said.drain(..said.len().saturating_sub(KEPT_OUTPUT));
        Ok(())
    };
    let ending =
        Group::start(None)?.run(command, Watch { timeout: None, clock_paused: &|| false, should_stop, output })?;
    match ending.failure() {
        None => Ok(()),
        Some(_) if matches!(ending, Ending::Stopped) => Err(interrupted()),
        Some(failure) => {
            let words = gate::excerpt(&anstream::adapter::strip_str(&String::from_utf8_lossy(&said)).to_string());
            Err(WorktreeError::SetupFailed { setup: setup.to_string(), failure, excerpt: words }.into())
        }
    }
}

fn take_back(repo: &Repo, &Blueprint { path, branch, start }: &Blueprint<'_>, made: &Made) -> Result<()> {
    let _turn = take_turn(repo, &|| false)?;
    if made.worktree {
        repo.discard_worktree(path)?;
    }
    if made.was_an_empty_folder {
        std::fs::create_dir_all(path).doing("create", path)?;
    }
    for folder in &made.folders {
        // It stays if someone else has put something there.
        let _ = std::fs::remove_dir(folder);
    }
    match branch.filter(|_| made.branch) {
        Some(branch) => Ok(repo.delete_branch(branch, start)?),
        None => Ok(()),
    }
}
