//! lefthook rewrites the hooks that it manages, so land joins those as a job in its local settings.

use std::path::{Path, PathBuf};

use land_runner::Result;
use land_runner::git::{self, Repo};

use super::chain::{self, Occupant};
use super::shim::{self, OwnHook};
use super::{GUARDS, folder};
use crate::install::Plan;
use crate::install::plan::text_of;

const LOCAL: &str = "lefthook-local.yml";
const COMMENT: &str = "# Added by `land install git`.\n";

fn jobs_file(repo: &Repo) -> PathBuf {
    folder(repo).join("lefthook.yml")
}

fn extends_line(repo: &Repo) -> String {
    format!("extends: [{}]\n", serde_json::json!(jobs_file(repo).to_string_lossy()))
}

/// The file that lefthook would read, for the `suffix` "" or "-local".
fn settings_in(root: &Path, suffix: &str) -> Option<PathBuf> {
    let stems = ["lefthook", ".lefthook", ".config/lefthook"];
    let names = stems.map(|stem| ["yml", "yaml", "json", "jsonc", "toml"].map(|end| format!("{stem}{suffix}.{end}")));
    names.as_flattened().iter().map(|name| root.join(name)).find(|path| path.is_file())
}

pub fn runs(repo: &Repo, root: &Path, hook: &str) -> bool {
    settings_in(root, "-local").is_some_and(|local| names_our_jobs(repo, &local))
        && text_of(&jobs_file(repo)).contains(&format!("{hook}:"))
        && shim::is_runnable(&folder(repo).join(hook))
}

fn names_our_jobs(repo: &Repo, local: &Path) -> bool {
    text_of(local).contains(jobs_file(repo).to_string_lossy().as_ref())
}

pub fn install(plan: &mut Plan<'_>, roots: &[&Path]) -> Result<()> {
    let repo = plan.repo;
    let settings: String = roots.iter().filter_map(|root| settings_in(root, "")).map(|path| text_of(&path)).collect();
    let is_managed =
        |hook: &&str| settings.contains(hook) || Occupant::of(&chain::place_of(repo, hook)) == Occupant::Lefthook;
    let hooks: Vec<&str> = GUARDS.into_iter().filter(is_managed).collect();
    if hooks.is_empty() {
        return Ok(());
    }
    let mut jobs = String::new();
    for hook in hooks {
        shim::write(plan, &folder(repo).join(hook), hook, OwnHook::Nowhere)?;
        // lefthook skips a job when no file has changed, as in a deletion, unless it lists files of its own.
        let run = format!(r#": {{files}}; "$(git rev-parse --git-common-dir)/land/hooks/{hook}""#);
        jobs += &format!("{hook}:\n  commands:\n    land:\n      files: echo {LOCAL}\n      run: '{run}'\n");
        jobs += if hook == "pre-push" { "      use_stdin: true\n" } else { "" };
    }
    plan.set(&jobs_file(repo), Some(jobs.into()), None)?;
    append(plan, &repo.common_dir().join("info/exclude"), &exclude_line())?;
    // The local settings are untracked, so each new worktree needs them written.
    chain::install(plan, "post-checkout")?;
    roots.iter().try_for_each(|root| register(plan, root))
}

fn exclude_line() -> String {
    format!("/{LOCAL}\n")
}

fn register(plan: &mut Plan<'_>, root: &Path) -> Result<()> {
    let line = extends_line(plan.repo);
    let Some(local) = settings_in(root, "-local") else { return append(plan, &root.join(LOCAL), &line) };
    if names_our_jobs(plan.repo, &local) {
        return Ok(());
    }
    let is_yaml = local.extension().is_some_and(|end| end == "yml" || end == "yaml");
    let is_tracked = git::is_tracked_in(root, &local)?;
    let has_extends = without_ours(&text_of(&local)).lines().any(|line| line.starts_with("extends"));
    if is_yaml && !is_tracked && !has_extends {
        return append(plan, &local, &line);
    }
    plan.leave_alone(&local, format!("add {} to its `extends` yourself", jobs_file(plan.repo).display()));
    Ok(())
}

/// Our comment and the line after it go.
fn without_ours(text: &str) -> String {
    match text.split_once(COMMENT) {
        Some((before, after)) => format!("{before}{}", after.split_once('\n').map_or("", |(_, rest)| rest)),
        None => text.to_owned(),
    }
}

fn append(plan: &mut Plan<'_>, path: &Path, line: &str) -> Result<()> {
    let Ok(text) = String::from_utf8(plan.content(path)?.unwrap_or_default()) else {
        plan.leave_alone(path, "it is not UTF-8");
        return Ok(());
    };
    if text.contains(line) {
        return Ok(());
    }
    let rest = without_ours(&text);
    let gap = if rest.is_empty() || rest.ends_with('\n') { "" } else { "\n" };
    plan.set(path, Some(format!("{rest}{gap}{COMMENT}{line}").into()), None)
}

pub fn uninstall(plan: &mut Plan<'_>) -> Result<()> {
    let locals = plan.repo.worktree_roots().into_iter().filter_map(|root| settings_in(&root, "-local"));
    for path in locals.chain([plan.repo.common_dir().join("info/exclude")]) {
        let text = text_of(&path);
        if text.contains(COMMENT) {
            let rest = without_ours(&text);
            plan.set(&path, (!rest.is_empty()).then(|| rest.into()), None)?;
        }
    }
    Ok(())
}
