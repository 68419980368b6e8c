//! The git hooks in every worktree, and each client's settings.

use std::path::{Path, PathBuf};

use land_runner::git::{Repo, hooks_path_is_per_worktree};
use land_runner::text::{count, some_of};

use super::{Found, failure, warning};
use crate::error::Result;
use crate::install::clients::{self, Client};
use crate::install::{Mandate, Plan, git};
use crate::ops::install::setup_of;

fn listed(paths: &[PathBuf]) -> String {
    some_of(&paths.iter().map(|path| path.display()).collect::<Vec<_>>())
}

pub fn git_hooks(repo: &Repo) -> Result<Found> {
    let worktrees = repo.worktrees()?.into_iter().filter(|worktree| worktree.is_present());
    let roots: Vec<PathBuf> = worktrees.map(|worktree| worktree.path).collect();
    let (mut unguarded, mut missing) = (Vec::new(), std::collections::BTreeSet::new());
    for root in &roots {
        let guards = git::missing_guards(repo, root)?;
        unguarded.extend((!guards.is_empty()).then(|| root.clone()));
        missing.extend(guards);
    }
    if let Some(first) = unguarded.first() {
        let message =
            format!("git does not run land's {} in {}", Vec::from_iter(missing).join(" or "), listed(&unguarded));
        return match hooks_path_is_per_worktree(first)? {
            true => failure(
                message,
                "there: git config --worktree --unset core.hooksPath; or, to keep it: land install git",
            ),
            false => failure(message, "land install git"),
        };
    }
    match git::missing_own_hooks(repo, &roots)? {
        Some((own, lacking)) => warning(
            format!(
                "the guard holds, but the project's own hooks ({}) are missing from {}",
                own.display(),
                listed(&lacking)
            ),
            "land install git, if git ignores them; if not, commit them and land sync",
        ),
        None => Ok(Found::Fine(format!("{} run in {}", git::GUARDS.join(" and "), count(roots.len(), "worktree")))),
    }
}

/// The clients that have files in the caller's worktree.
pub fn clients(repo: &Repo) -> Vec<(&'static str, Result<Found>)> {
    let Some(root) = repo.work_tree() else { return Vec::new() };
    let present = Client::ALL.into_iter().filter(|client| client.has_files_in(root));
    present.map(|client| (client.name(), wiring_of(repo, root, client))).collect()
}

fn wiring_of(repo: &Repo, root: &Path, client: Client) -> Result<Found> {
    let install = format!("land install {}", client.name());
    if !client.is_wired_in(root) {
        return warning("it has files here, but does not know land", install);
    }
    let mut plan = Plan::new(repo, Mandate::Install);
    clients::install(&mut plan, root, client, &setup_of(repo)?)?;
    let incomplete = clients::incomplete_settings(root, client);
    let is_setting = |path: &PathBuf| path.extension().is_some_and(|end| end == "json" || end == "toml");
    let outdated: Vec<PathBuf> = plan.changes.into_iter().map(|change| change.path).collect();
    let lacks_it = |worktree: &PathBuf| worktree.join(".git").exists() && !client.is_wired_in(worktree);
    let mut lacking: Vec<PathBuf> = repo.worktree_roots().into_iter().filter(lacks_it).collect();
    lacking.dedup();
    match plan.left_alone.iter().find(|left| is_setting(&left.path)) {
        Some(left) => {
            failure(format!("{}: {}", left.path.display(), left.reason), format!("mend it, or: {install} --force"))
        }
        None if !incomplete.is_empty() => {
            failure(format!("land's part is incomplete in {}", listed(&incomplete)), install)
        }
        None if !outdated.is_empty() => warning(format!("missing or out of date: {}", listed(&outdated)), install),
        None if !lacking.is_empty() => warning(
            format!("wired here, but not in {}", listed(&lacking)),
            "commit its files, land them, and land sync there",
        ),
        None => Ok(Found::Fine("its MCP entry, hooks, allow-list and guide are in place".into())),
    }
}
