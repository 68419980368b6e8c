//! The push guard: only `land` moves main, staging and the protected branches of a remote.

use land_runner::config::{self, Policy};
use land_runner::git::Repo;
use land_runner::model::CommitId;
use land_runner::text::quote;
use land_runner::{Error, Project, Result};

use super::overrides;

#[derive(Debug, PartialEq, Eq)]
pub struct Update {
    /// On the remote.
    pub branch: String,
    /// `None` deletes the branch.
    pub commit: Option<CommitId>,
}

pub fn guard(repo: Repo, updates: &[Update]) -> Result<()> {
    let project = repo.state_file().exists().then(|| Project::open(repo.clone()).ok()).flatten();
    // A broken policy neither opens a guarded branch nor stops other pushes.
    let stand_in = |_| project.as_ref().map_or_else(|| config::stand_in(&repo, None), Project::stand_in_policy);
    let policy = config::load(&repo).map_or_else(stand_in, |loaded| loaded.policy);
    let is_guarded = |Update { branch, .. }: &&Update| {
        *branch == policy.main || *branch == policy.staging || policy.protected.matches(branch)
    };
    let _ = project.as_ref().map(overrides::take_in_noted);
    let is_ours = |update: &&Update| match (&project, &update.commit) {
        (Some(project), Some(commit)) => project.store.intends_to_push(&update.branch, commit).unwrap_or(false),
        _ => false,
    };
    let refused: Vec<&Update> = updates.iter().filter(is_guarded).filter(|update| !is_ours(update)).collect();
    let Some(first) = refused.first() else { return Ok(()) };
    let what = refused.iter().map(|update| describe(update)).collect::<Vec<_>>().join(" and ");
    match overrides::reason() {
        Some(reason) => overrides::record(&repo, project.as_ref(), "pre-push", &reason, &what),
        None => Err(Error::refused(
            "push_refused",
            format!("land refuses this push: it would {what}, past the gate"),
            way_forward(&policy, first),
        )),
    }
}

fn describe(Update { branch, commit }: &Update) -> String {
    commit.as_ref().map_or(format!("delete {branch}"), |commit| format!("move {branch} to {}", commit.short()))
}

fn way_forward(policy: &Policy, Update { branch, commit }: &Update) -> String {
    const OVERRIDE: &str = "LAND_OVERRIDE=\"reason\" git push …";
    let through_land = match commit {
        None => return format!("leave {branch} in place; if it must go: {OVERRIDE}"),
        Some(_) if *branch == policy.staging => "land enqueue --wait".into(),
        Some(_) if *branch == policy.main => "land enqueue --wait, then land promote".into(),
        Some(_) => format!("land enqueue --wait, then land promote --branch {}", quote(branch)),
    };
    let remote = if policy.remote.is_none() { ", which pushes once .land.toml names a `remote`" } else { "" };
    format!("on your branch: {through_land}{remote} (a person may go past this, on the record: {OVERRIDE})")
}
