//! A checklist of all that `land` relies on, with a fix for each failure. It mends nothing.

mod branches;
mod disk;
mod gate;
mod mcp;
mod probes;
mod state;
mod targets;
mod wiring;

use std::path::Path;

use land_runner::Project;
use land_runner::config::{self, Loaded, POLICY_FILE, Source};
use land_runner::git::{self, Repo};
use schemars::JsonSchema;
use serde::Serialize;

use super::Reply;
use super::event_kinds::check_notify_on;
use crate::error::{Error, InstallError, Result};
use crate::problem::{NextStep, Problem};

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
    Failed { message: String, fix: String },
}

fn warning(message: impl Into<String>, fix: impl Into<String>) -> Result<Found> {
    Ok(Found::Warning { message: message.into(), fix: fix.into() })
}

fn failure(message: impl Into<String>, fix: impl Into<String>) -> Result<Found> {
    Ok(Found::Failed { message: message.into(), fix: fix.into() })
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Checkup {
    pub checks: Vec<Check>,
}

impl Reply for Checkup {
    fn problem(&self) -> Option<Error> {
        let failed: Vec<&Check> = self.checks.iter().filter(|check| check.status == Status::Failed).collect();
        let checks = failed.iter().map(|check| check.name).collect();
        Some(InstallError::ChecksFailed { checks, first_fix: failed.first()?.fix.clone()? }.into())
    }
}

impl Checkup {
    fn add(&mut self, name: &'static str, found: Result<Found>) {
        let (status, message, fix) = match found {
            Ok(Found::Fine(message)) => (Status::Ok, message, None),
            Ok(Found::Warning { message, fix }) => (Status::Warning, message, Some(fix)),
            Ok(Found::Failed { message, fix }) => (Status::Failed, message, Some(fix)),
            Err(error) => {
                let problem = Problem::from(&error);
                let fix = match problem.next {
                    NextStep::Doctor => "remove that cause; LAND_LOG=debug land doctor shows each step".into(),
                    NextStep::Runner | NextStep::Other => problem.hint,
                };
                (Status::Failed, problem.message, Some(fix))
            }
        };
        self.checks.push(Check { name, status, message, fix });
    }
}

/// A check that depends on a failed one is left out. `whole_gate` runs the real checks on staging.
pub fn doctor(folder: &Path, whole_gate: bool, should_stop: &dyn Fn() -> bool) -> Result<Checkup> {
    let mut checkup = Checkup::default();
    checkup.add("git", git::check_version().and_then(|()| git::version()).map(Found::Fine).map_err(Error::from));
    if checkup.problem().is_some() {
        return Ok(checkup);
    }
    let repo = Repo::discover(folder)?;
    let loaded = config::load(&repo).and_then(Loaded::with_gate).map_err(Error::from);
    checkup.add("policy", loaded.clone().and_then(|loaded| policy(&repo, &loaded)));
    if let Some(message) = loaded.as_ref().ok().and_then(|loaded| check_notify_on(&loaded.policy.notify)) {
        checkup.add("notify", warning(message, format!("correct notify.on in {POLICY_FILE}")));
    }
    if !repo.state_file().exists() {
        checkup.add("store", failure("land has no state in this clone", "land init"));
        return Ok(checkup);
    }
    let project =
        Project::open(repo.clone()).map_err(Error::from).and_then(|project| Ok((state::store(&project)?, project)));
    let (store, project) = match project {
        Ok((found, project)) => (Ok(found), Some(project)),
        Err(error) => (Err(error), None),
    };
    checkup.add("store", store);
    project.iter().for_each(|project| checkup.add("runner", state::runner(project)));
    if let (Some(project), Ok(loaded)) = (&project, &loaded) {
        let disk = disk::check(&repo);
        let has_room = !matches!(disk, Ok(Found::Failed { .. }));
        checkup.add("disk", disk);
        if has_room {
            let mut reports = Vec::new();
            checkup.add("gate", gate::check(project, loaded, whole_gate, &mut reports, should_stop));
            reports.into_iter().for_each(|found| checkup.add("tests", found));
        }
        checkup.add("remote", branches::remote(project, loaded, should_stop));
        checkup.add("staging", branches::staging(project, loaded, should_stop));
        checkup.add("main", branches::main(project, loaded));
        for target in loaded.policy.targets().iter().skip(1) {
            checkup.add("target", targets::check(project, target, should_stop));
        }
    }
    checkup.add("hooks", wiring::git_hooks(&repo));
    let clients = wiring::clients(&repo);
    let is_wired = !clients.is_empty();
    clients.into_iter().for_each(|(name, found)| checkup.add(name, found));
    if project.is_some() && loaded.is_ok() {
        checkup.add("mcp", mcp::call(folder, is_wired));
    }
    if should_stop() { Err(land_runner::Error::Interrupted.into()) } else { Ok(checkup) }
}

fn policy(repo: &Repo, loaded: &Loaded) -> Result<Found> {
    let (main, overrides) = (&loaded.policy.target.main, config::override_file(repo));
    let commit = match loaded.policy.promote.branch {
        Some(_) => format!("on a branch with {POLICY_FILE}: land enqueue --wait && land promote, and have that merged"),
        None => format!("commit {POLICY_FILE} on {main}"),
    };
    let overridden = if overrides.exists() { format!(", under {}", overrides.display()) } else { String::new() };
    match (&loaded.source, loaded.drift(repo)) {
        (Source::Committed, None) => Ok(Found::Fine(format!("{POLICY_FILE} on {main}{overridden}"))),
        (Source::Committed, Some(drift)) => warning(drift, format!("{commit}, or land sync if it is the older one")),
        (Source::Fetched, _) => warning(
            format!("{POLICY_FILE} on the remote's {main} is newer, and in force"),
            if loaded.policy.promote.branch.is_some() {
                "git pull on main"
            } else {
                "land promote, or git pull on main"
            },
        ),
        (Source::File(path), _) => warning(format!("{} is in force, but not committed", path.display()), commit),
        (Source::Missing, _) => warning(format!("only {} is in force", overrides.display()), commit),
    }
}
