//! land's git hooks, beside whatever hooks a project has.
//!
//! In git's own hooks folder they take the hook's place and call it (`chain`). A `core.hooksPath`
//! names a folder that may be tracked, rewritten, shared with other repositories or missing from a
//! worktree, so that one is never written to (`redirect`).

mod chain;
mod lefthook;
mod redirect;
mod shim;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use land_runner::Result;
use land_runner::clock::{Timestamp, WallClock};
use land_runner::folder::entries_of;
use land_runner::git::{Repo, git_dir_of, hooks_folder};

pub use self::redirect::missing_own_hooks;
use super::Plan;

pub const GUARDS: [&str; 2] = ["pre-push", "pre-commit"];

/// Where land keeps the hooks and settings that it does not put in git's own folder.
fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("hooks")
}

fn marker(repo: &Repo) -> PathBuf {
    repo.state_dir().join("hooks-installed")
}

pub fn was_installed(repo: &Repo) -> bool {
    marker(repo).exists()
}

pub fn has_new_settings(repo: &Repo) -> bool {
    let settings = Timestamp::modified(&repo.common_dir().join("config"));
    Timestamp::modified(&marker(repo)).is_some_and(|seen| settings >= Some(seen) || redirect::is_due_in_worktree(repo))
}

pub fn note_settings_seen(repo: &Repo) {
    let _ = File::options().write(true).open(marker(repo)).and_then(|file| file.set_modified(SystemTime::now()));
}

/// Plans the hooks that all worktrees share, and what each of `roots` needs of its own.
pub fn install(plan: &mut Plan<'_>, roots: &[PathBuf]) -> Result<()> {
    // A worktree's folder may be gone, or hold another repository's checkout by now.
    let is_ours = |root: &&Path| git_dir_of(root).is_some_and(|git_dir| git_dir.starts_with(plan.repo.common_dir()));
    let mut roots: Vec<&Path> = roots.iter().map(PathBuf::as_path).filter(is_ours).collect();
    roots.sort();
    roots.dedup();
    let setting = redirect::Setting::read(plan.repo)?;
    match setting.own_folder(plan.repo) {
        Some(own) => redirect::install(plan, &setting, &own, &roots)?,
        None => {
            redirect::switch_off(plan)?;
            GUARDS.into_iter().try_for_each(|hook| chain::install(plan, hook))?;
            lefthook::install(plan, &roots)?;
        }
    }
    roots.iter().try_for_each(|root| redirect::install_in_worktree(plan, root))?;
    plan.set(&marker(plan.repo), Some(Vec::new()), None)
}

pub fn uninstall(plan: &mut Plan<'_>) -> Result<()> {
    plan.set(&marker(plan.repo), None, None)?;
    redirect::switch_off(plan)?;
    redirect::switch_off_in_worktrees(plan)?;
    lefthook::uninstall(plan)?;
    chain::uninstall(plan)?;
    let folder = folder(plan.repo);
    entries_of(&folder).into_iter().for_each(|path| plan.unlink(path));
    plan.remove_if_empty(&folder);
    Ok(())
}

/// The guards that git would not run in this worktree.
pub fn missing_guards(repo: &Repo, root: &Path) -> Result<Vec<&'static str>> {
    let hooks = hooks_folder(root)?;
    let runs = |hook: &str| {
        let path = hooks.join(hook);
        shim::is_executable(&path)
            && match chain::Occupant::of(&path) {
                chain::Occupant::Land => true,
                chain::Occupant::PreCommit => shim::is_runnable(&path.with_extension("legacy")),
                chain::Occupant::Lefthook => lefthook::runs(repo, root, hook),
                chain::Occupant::Nobody | chain::Occupant::Other => false,
            }
    };
    Ok(GUARDS.into_iter().filter(|hook| !runs(hook)).collect())
}
