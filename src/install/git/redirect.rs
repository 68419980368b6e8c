//! Under a `core.hooksPath`: points git at a folder of land's, whose scripts call the project's own.
//!
//! The user's setting stays as it is. Ours comes from an include at the end of the configuration, so
//! it outlasts a tool that sets its own again. The include holds only while the repository is at this
//! path; a moved or copied one goes back to its own hooks.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use land_runner::Result;
use land_runner::git::{Git, Repo};

use super::folder;
use super::shim::{self, OwnHook};
use crate::install::Plan;
use crate::install::plan::read;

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

/// Every value of `core.hooksPath` that all worktrees share. The last one counts.
pub struct Setting(Vec<PathBuf>);

impl Setting {
    pub fn read(repo: &Repo) -> Result<Self> {
        let listing =
            repo.git().args(["config", "--show-scope", "--type=path", "--get-all", "core.hooksPath"]).ask()?;
        let listing = listing.map(|output| output.text()).unwrap_or_default();
        let values = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(Self(values.filter(|(scope, _)| *scope != "command").map(|(_, path)| path.into()).collect()))
    }

    /// The project's hooks folder, unless that is simply git's own.
    pub fn own_folder(&self, repo: &Repo) -> Option<PathBuf> {
        let usual = repo.common_dir().join("hooks");
        let own = self.0.iter().rfind(|path| **path != folder(repo)).unwrap_or(&usual);
        (*own != usual || usual.is_symlink()).then(|| own.clone())
    }
}

pub fn install(plan: &mut Plan<'_>, setting: &Setting, own: &Path, roots: &[&Path]) -> Result<()> {
    let (repo, folder) = (plan.repo, folder(plan.repo));
    let donors = [repo.worktree_roots(), vec![repo.common_dir().to_owned()]].concat();
    let is_there = |hook: &&str| donors.iter().any(|root| root.join(own).join(hook).exists());
    for hook in ALWAYS_FORWARDED.into_iter().chain(FORWARDED_IF_THERE.into_iter().filter(is_there)) {
        shim::write(plan, &folder.join(hook), hook, OwnHook::Configured)?;
    }
    let quoted = folder.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
    plan.set(&repo.common_dir().join(INCLUDED), Some(format!("[core]\n\thooksPath = \"{quoted}\"\n").into()), None)?;
    if setting.0.last() != Some(&folder) {
        switch_off(plan)?;
        let literally = |c: char| "*?[\\".contains(c).then_some('\\').into_iter().chain([c]);
        let git_dir: String = repo.common_dir().to_string_lossy().chars().flat_map(literally).collect();
        for below in ["", "/worktrees/"] {
            plan.configure(&["--add", &format!("includeIf.gitdir:{git_dir}{below}.path"), INCLUDED]);
        }
    }
    let mut bare_roots = roots.iter().filter(|root| own.is_relative() && !root.join(own).exists());
    bare_roots.try_for_each(|root| copy_ignored_hooks(plan, own, root))
}

/// husky keeps its scripts in an ignored folder, which a new worktree lacks.
fn copy_ignored_hooks(plan: &mut Plan<'_>, own: &Path, root: &Path) -> Result<()> {
    let Some(donor) = donor_of(plan.repo, own) else { return Ok(()) };
    let listing = Git::as_user(&donor).env("GIT_LITERAL_PATHSPECS", "1");
    let listing = listing.args(["ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--"]).arg(own);
    for file in listing.output()?.records() {
        let source = donor.join(&file);
        let mode = source.metadata().ok().map(|file| file.permissions().mode() & 0o777);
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
    if !crate::install::plan::text_of(&plan.repo.common_dir().join("config")).contains(INCLUDED) {
        return Ok(());
    }
    let search = ["config", "--local", "-z", "--name-only", "--get-regexp", r"^includeif\..*\.path$", INCLUDED];
    for key in plan.repo.git().args(search).ask()?.map(|output| output.records()).unwrap_or_default() {
        plan.configure(&["--unset-all", &key, INCLUDED]);
    }
    Ok(())
}
