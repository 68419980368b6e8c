//! Under a `core.hooksPath`: points git at a folder of land's, whose scripts call the project's own.
//!
//! The user's setting stays as it is. Ours comes from an include at the end of the configuration, so
//! it outlasts a tool that sets its own again. The include holds only while the repository is at this
//! path; a moved or copied one goes back to its own hooks. A worktree's own setting outranks the
//! shared ones, so its own file gets an include too.

use std::path::{Path, PathBuf};

use land_runner::Result;
use land_runner::folder::entries_of;
use land_runner::git::{self, ConfigEdit, Repo, git_dir_of};
use land_runner::os;

use super::folder;
use super::shim::{self, OwnHook};
use crate::install::Plan;
use crate::install::plan::{read, text_of};

/// From the folder of the configuration file.
const INCLUDED: &str = "land/hooks/gitconfig";

const ALWAYS_FORWARDED: [&str; 15] = [
    "applypatch-msg",
    "commit-msg",
    "post-applypatch",
    "post-checkout",
    "post-commit",
    "post-merge",
    "post-rewrite",
    "pre-applypatch",
    "pre-auto-gc",
    "pre-commit",
    "pre-merge-commit",
    "pre-push",
    "pre-rebase",
    "prepare-commit-msg",
    "sendemail-validate",
];

/// These slow git down or change what it does merely by being there.
const FORWARDED_IF_THERE: [&str; 12] = [
    "p4-changelist",
    "p4-post-changelist",
    "p4-pre-submit",
    "p4-prepare-changelist",
    "post-index-change",
    "post-receive",
    "post-update",
    "pre-receive",
    "proc-receive",
    "push-to-checkout",
    "reference-transaction",
    "update",
];

/// Values of `core.hooksPath`. The last one counts.
pub struct Setting(Vec<PathBuf>);

impl Setting {
    /// Those that all worktrees share.
    pub fn read(repo: &Repo) -> Result<Self> {
        repo.shared_hooks_paths().map(Self)
    }

    /// The project's hooks folder, unless that is simply git's own.
    pub fn own_folder(&self, repo: &Repo) -> Option<PathBuf> {
        let usual = repo.common_dir().join("hooks");
        let own = self.0.iter().rfind(|path| **path != folder(repo)).unwrap_or(&usual);
        (*own != usual || usual.is_symlink()).then(|| own.clone())
    }
}

pub fn install(plan: &mut Plan<'_>, setting: &Setting, own: &Path, roots: &[&Path]) -> Result<()> {
    redirect(plan, &plan.repo.common_dir().join("config"), INCLUDED, setting, own)?;
    let mut bare_roots = roots.iter().filter(|root| own.is_relative() && !root.join(own).exists());
    bare_roots.try_for_each(|root| copy_ignored_hooks(plan, own, root))
}

/// For a worktree that has a `core.hooksPath` of its own, or has had one.
pub fn install_in_worktree(plan: &mut Plan<'_>, root: &Path) -> Result<()> {
    let Some(git_dir) = git_dir_of(root) else { return Ok(()) };
    let file = git_dir.join("config.worktree");
    if !file.exists() {
        return Ok(());
    }
    let setting = Setting(git::hooks_paths_of_worktree(&git_dir, root)?);
    let Some(own) = setting.0.iter().rfind(|path| **path != folder(plan.repo)) else {
        return remove_include(plan, &file);
    };
    // By its whole path, since git copies this file into new worktrees.
    let included = plan.repo.common_dir().join(INCLUDED);
    redirect(plan, &file, &included.to_string_lossy(), &setting, own)
}

/// Whether the caller's worktree seems to have a `core.hooksPath` of its own that nothing redirects yet.
pub fn is_due_in_worktree(repo: &Repo) -> bool {
    let settings = text_of(&repo.git_dir().join("config.worktree"));
    settings.to_lowercase().contains("hookspath") && !settings.contains(INCLUDED)
}

fn redirect(plan: &mut Plan<'_>, file: &Path, included: &str, setting: &Setting, own: &Path) -> Result<()> {
    let (repo, folder) = (plan.repo, folder(plan.repo));
    let donors = [repo.worktree_roots(), vec![repo.common_dir().to_owned()]].concat();
    let is_there = |hook: &&str| donors.iter().any(|root| root.join(own).join(hook).exists());
    for hook in ALWAYS_FORWARDED.into_iter().chain(FORWARDED_IF_THERE.into_iter().filter(is_there)) {
        shim::write(plan, &folder.join(hook), hook, OwnHook::Configured)?;
    }
    let quoted = folder.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
    plan.set(&repo.common_dir().join(INCLUDED), Some(format!("[core]\n\thooksPath = \"{quoted}\"\n").into()), None)?;
    if setting.0.last() != Some(&folder) {
        remove_include(plan, file)?;
        let literally = |c: char| "*?[\\".contains(c).then_some('\\').into_iter().chain([c]);
        let git_dir: String = repo.common_dir().to_string_lossy().chars().flat_map(literally).collect();
        for below in ["", "/worktrees/"] {
            let key = format!("includeIf.gitdir:{git_dir}{below}.path");
            plan.configure(file, ConfigEdit::Add { key, value: included.into() });
        }
    }
    Ok(())
}

/// husky keeps its scripts in an ignored folder, which a new worktree lacks.
fn copy_ignored_hooks(plan: &mut Plan<'_>, own: &Path, root: &Path) -> Result<()> {
    let Some(donor) = donor_of(plan.repo, own) else { return Ok(()) };
    for file in git::ignored_files_below(&donor, own)? {
        let source = donor.join(&file);
        let mode = source.metadata().ok().map(|file| os::mode_of(&file) & 0o777);
        plan.set(&root.join(&file), read(&source)?, mode)?;
    }
    Ok(())
}

fn donor_of(repo: &Repo, own: &Path) -> Option<PathBuf> {
    repo.worktree_roots().into_iter().rfind(|root| root.join(own).is_dir())
}

/// The project's hooks folder, and those of `roots` that lack it though another worktree has it.
pub fn missing_own_hooks(repo: &Repo, roots: &[PathBuf]) -> Result<Option<(PathBuf, Vec<PathBuf>)>> {
    let own = Setting::read(repo)?.own_folder(repo).filter(|own| donor_of(repo, own).is_some());
    Ok(own.and_then(|own| {
        let lacking: Vec<PathBuf> = roots.iter().filter(|root| !root.join(&own).exists()).cloned().collect();
        (!lacking.is_empty()).then_some((own, lacking))
    }))
}

pub fn switch_off(plan: &mut Plan<'_>) -> Result<()> {
    remove_include(plan, &plan.repo.common_dir().join("config"))
}

pub fn switch_off_in_worktrees(plan: &mut Plan<'_>) -> Result<()> {
    let mut git_dirs = entries_of(&plan.repo.common_dir().join("worktrees"));
    git_dirs.push(plan.repo.common_dir().to_owned());
    git_dirs.iter().try_for_each(|git_dir| remove_include(plan, &git_dir.join("config.worktree")))
}

fn remove_include(plan: &mut Plan<'_>, file: &Path) -> Result<()> {
    if !text_of(file).contains(INCLUDED) {
        return Ok(());
    }
    for key in plan.repo.conditional_includes(file, INCLUDED)? {
        plan.configure(file, ConfigEdit::Remove { key, value_pattern: INCLUDED.into() });
    }
    Ok(())
}
