//! A checklist of all that `land` relies on, with a fix for each failure. It mends nothing.

mod branches;
mod gate;
mod mcp;
mod state;
mod wiring;

use std::path::Path;

use land_runner::config::{self, Loaded, POLICY_FILE, Source};
use land_runner::git::{self, Repo};
use land_runner::text::count;
use land_runner::{Error, Project, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::Reply;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    /// Worth knowing, though branches still land.
    Warning,
    Failed,
}

#[derive(Serialize, JsonSchema)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    pub message: String,
    pub fix: Option<String>,
}

/// What one check found. An `Err` beside it is a failure, whose hint is the fix.
enum Found {
    Fine(String),
    Warning { message: String, fix: String },
}

fn warning(message: impl Into<String>, fix: impl Into<String>) -> Result<Found> {
    Ok(Found::Warning { message: message.into(), fix: fix.into() })
}

fn failure(message: impl Into<String>, fix: impl Into<String>) -> Result<Found> {
    Err(Error::refused("check_failed", message, fix))
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Checkup {
    pub checks: Vec<Check>,
}

impl Reply for Checkup {
    fn problem(&self) -> Option<Error> {
        let failed: Vec<&Check> = self.checks.iter().filter(|check| check.status == Status::Failed).collect();
        let names: Vec<&str> = failed.iter().map(|check| check.name).collect();
        let message = format!("{} failed: {}", count(failed.len(), "check"), names.join(", "));
        Some(Error::refused("check_failed", message, failed.first()?.fix.clone()?))
    }
}

impl Checkup {
    fn add(&mut self, name: &'static str, found: Result<Found>) {
        let (status, message, fix) = match found {
            Ok(Found::Fine(message)) => (Status::Ok, message, None),
            Ok(Found::Warning { message, fix }) => (Status::Warning, message, Some(fix)),
            Err(Error { message, hint, .. }) if hint == "land doctor" => {
                (Status::Failed, message, Some("remove that cause; LAND_LOG=debug land doctor shows each step".into()))
            }
            Err(Error { message, hint, .. }) => (Status::Failed, message, Some(hint)),
        };
        self.checks.push(Check { name, status, message, fix });
    }
}

/// A check that depends on a failed one is left out. `whole_gate` runs the real checks on staging.
pub fn doctor(folder: &Path, whole_gate: bool, should_stop: &dyn Fn() -> bool) -> Result<Checkup> {
    let mut checkup = Checkup::default();
    checkup.add("git", git::check_version().and_then(|()| git::version()).map(Found::Fine));
    if checkup.problem().is_some() {
        return Ok(checkup);
    }
    let repo = Repo::discover(folder)?;
    let loaded = config::load(&repo).and_then(Loaded::with_gate);
    checkup.add("policy", loaded.clone().and_then(|loaded| policy(&repo, &loaded)));
    if !repo.state_file().exists() {
        checkup.add("store", failure("land has no state in this clone", "land init"));
        return Ok(checkup);
    }
    let project = Project::open(repo.clone()).and_then(|project| Ok((state::store(&project)?, project)));
    let (store, project) = match project {
        Ok((found, project)) => (Ok(found), Some(project)),
        Err(error) => (Err(error), None),
    };
    checkup.add("store", store);
    project.iter().for_each(|project| checkup.add("runner", state::runner(project)));
    if let (Some(project), Ok(loaded)) = (&project, &loaded) {
        checkup.add("gate", gate::check(project, loaded, whole_gate, should_stop));
        checkup.add("remote", branches::remote(project, loaded, should_stop));
        checkup.add("staging", branches::staging(project, loaded, should_stop));
        checkup.add("main", branches::main(project, loaded));
    }
    checkup.add("hooks", wiring::git_hooks(&repo));
    let clients = wiring::clients(&repo);
    let is_wired = !clients.is_empty();
    clients.into_iter().for_each(|(name, found)| checkup.add(name, found));
    if project.is_some() && loaded.is_ok() {
        checkup.add("mcp", mcp::call(folder, is_wired));
    }
    if should_stop() { Err(land_runner::process::interrupted()) } else { Ok(checkup) }
}

fn policy(repo: &Repo, loaded: &Loaded) -> Result<Found> {
    let (main, overrides) = (&loaded.policy.main, config::override_file(repo));
    let commit = format!("commit {POLICY_FILE} on {main}");
    let overridden = if overrides.exists() { format!(", under {}", overrides.display()) } else { String::new() };
    match (&loaded.source, loaded.drift(repo)) {
        (Source::Committed, None) => Ok(Found::Fine(format!("{POLICY_FILE} on {main}{overridden}"))),
        (Source::Committed, Some(drift)) => warning(drift, format!("{commit}, or land sync if it is the older one")),
        (Source::Fetched, _) => warning(
            format!("{POLICY_FILE} on the remote's {main} is newer, and in force"),
            "land promote, or git pull on main",
        ),
        (Source::File(path), _) => warning(format!("{} is in force, but not committed", path.display()), commit),
        (Source::Missing, _) => warning(format!("only {} is in force", overrides.display()), commit),
    }
}
