//! Whether an edit or a commit may touch these files.

use std::ffi::OsStr;
use std::path::PathBuf;

use land_runner::git::Repo;
use land_runner::text::some_of;

use super::{Speaker, open, open_around, overrides, session};
use crate::error::{CoordinationError, Error, Result};
use crate::ops::coordination::Writer;
use crate::ops::{Caller, real_path};

/// Refuses if another agent holds one of the files. Each file's own worktree
/// says who is writing. With `deliver`, the writer's notices come back.
pub fn before_edit(
    files: &[PathBuf],
    agent: Option<&str>,
    speaker: &Speaker,
    hook: &str,
    deliver: bool,
) -> Result<Option<String>> {
    let writers = by_worktree(files, agent)?;
    for (caller, files) in &writers {
        admit(caller, files, hook)?;
        speaker.settle_in(caller.project.repo.git_dir());
    }
    let takes_news = |(caller, _): &&(Caller, _)| deliver && !speaker.is_guest_in(caller.project.repo.git_dir());
    writers.first().filter(takes_news).map_or(Ok(None), |(caller, _)| session::news(caller))
}

/// The writer's notices, for clients that take them only after an edit.
pub fn after_edit(files: &[PathBuf], agent: Option<&str>) -> Result<Option<String>> {
    by_worktree(files, agent)?.first().map_or(Ok(None), |(caller, _)| session::news(caller))
}

/// `index` is the one that git is about to commit, if not the worktree's own.
pub fn before_commit(repo: Repo, index: Option<&OsStr>, agent: Option<&str>) -> Result<()> {
    let Some(caller) = open(repo, agent)? else { return Ok(()) };
    let _ = overrides::take_in_noted(&caller.project);
    // Most pushes follow a commit, so this is the moment to put back a guard that a tool has overwritten.
    let _ = crate::install::guard_worktree(&caller, &caller.folder);
    let repo = &caller.project.repo;
    let mut files = repo.staged_files(index, None)?;
    // What a merge brings in unchanged is the other side's work.
    for merged in std::fs::read_to_string(repo.git_dir().join("MERGE_HEAD")).unwrap_or_default().lines() {
        let own = std::collections::BTreeSet::from_iter(repo.staged_files(index, Some(merged))?);
        files.retain(|file| own.contains(file));
    }
    let settling = repo.operation().filter(|operation| *operation != "bisect").map(|operation| operation.to_string());
    admit(&caller, &files, "pre-commit").map_err(|error| match error {
        Error::Coordination(CoordinationError::Held { blocked }) => {
            CoordinationError::CommitHeld { blocked: Box::new(blocked), settling }.into()
        }
        other => other,
    })
}

fn admit(caller: &Caller, files: &[String], hook: &str) -> Result<()> {
    let Caller { project, agent, .. } = caller;
    let writer = Writer::new(project, agent);
    let holders = writer.holders(files)?;
    let _ = writer.renew();
    match overrides::reason() {
        _ if holders.is_empty() => Ok(()),
        None => Err(writer.refusal(&holders)),
        Some(reason) => {
            let held: Vec<String> =
                holders.iter().map(|held| format!("{}'s claim on {}", held.agent, held.scope)).collect();
            overrides::record(&project.repo, Some(project), hook, &reason, &some_of(&held))
        }
    }
}

/// The files that lie in a worktree under `land`, from its root.
fn by_worktree(files: &[PathBuf], agent: Option<&str>) -> Result<Vec<(Caller, Vec<String>)>> {
    let mut writers: Vec<(Caller, Vec<String>)> = Vec::new();
    for file in files.iter().map(|file| real_path(file)) {
        let root = file.ancestors().find(|above| above.join(".git").exists());
        let mut position = writers.iter().position(|(caller, _)| Some(caller.folder.as_path()) == root);
        if position.is_none() {
            let Some(caller) = open_around(&file, agent)? else { continue };
            position = writers.iter().position(|(known, _)| known.folder == caller.folder);
            writers.extend(position.is_none().then(|| (caller, Vec::new())));
        }
        let position = position.unwrap_or(writers.len() - 1);
        let (caller, files) = &mut writers[position];
        let inside = file.strip_prefix(&caller.folder).ok().filter(|inside| !inside.starts_with(".git"));
        files.extend(inside.map(|inside| inside.to_string_lossy().into_owned()));
    }
    Ok(writers)
}
