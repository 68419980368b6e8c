//! What an agent is told when it stops before its work has landed. Each matter is raised once.

use std::path::Path;

use land_runner::config::Loaded;
use land_runner::model::State;
use land_runner::queue;
use land_runner::text::quote;
use serde::{Deserialize, Serialize};

use super::session::{ENTRIES_SHOWN, describe, is_own, item, item_with_hint, open_at};
use super::{Speaker, open_around};
use crate::error::Result;
use crate::ops::coordination::Writer;
use crate::ops::{Caller, Outcome};

/// An agent that has worked in more worktrees than this hears of the rest at its next stop.
const WORKTREES_SHOWN: usize = 3;

/// Something unfinished that no notice stands for.
struct Matter {
    /// Tells it from the other matters of its worktree, past and future.
    name: String,
    text: String,
}

/// The matters that a worktree's agent was last reminded of.
#[derive(Serialize, Deserialize)]
struct Reminded {
    speaker: Speaker,
    matters: Vec<String>,
}

/// A reason to go on, in the agent's folder or in any worktree in which it has worked.
pub fn reminder(folder: &Path, agent: Option<&str>, speaker: &Speaker) -> Result<Option<String>> {
    let Some(here) = open_at(folder, agent)? else { return Ok(None) };
    let repo = &here.project.repo;
    let mut reasons = Vec::new();
    if !speaker.is_guest_in(repo.git_dir()) {
        reasons.extend(unfinished(&here, speaker)?);
    }
    for worktree in repo.worktrees()? {
        if reasons.len() < WORKTREES_SHOWN
            && worktree.git_dir != repo.git_dir()
            && worktree.is_present()
            && speaker.has_settled_in(&worktree.git_dir)
            && let Some(there) = open_around(&worktree.path, agent)?
        {
            let place = quote(&worktree.path.to_string_lossy());
            reasons.extend(unfinished(&there, speaker)?.map(|reason| format!("In {place}: {reason}")));
        }
    }
    Ok((!reasons.is_empty()).then(|| reasons.join("\n")))
}

fn unfinished(caller: &Caller, speaker: &Speaker) -> Result<Option<String>> {
    let mut matters = Vec::from_iter(half_done_sync(caller)?);
    matters.extend(open_entries(caller)?);
    let mut lines = not_yet_raised(caller, speaker, matters);
    let rejections = Writer::new(&caller.project, &caller.agent).take_verdicts(State::Rejected, ENTRIES_SHOWN)?;
    lines.extend(describe(rejections).map(|news| format!("Fix it, or tell the user that it was rejected.\n{news}")));
    Ok((!lines.is_empty()).then(|| format!("Your work has not landed. {}", lines.join("\n"))))
}

fn half_done_sync(caller: &Caller) -> Result<Option<Matter>> {
    let repo = &caller.project.repo;
    let Some(operation @ ("rebase" | "merge")) = repo.operation() else { return Ok(None) };
    let hint = format!(
        "settle the conflicts (git status), git add the files, GIT_EDITOR=true git {operation} --continue, \
         then land enqueue --wait; or go back with git {operation} --abort"
    );
    Ok(Some(Matter {
        name: format!("{operation} at {}", repo.resolve("HEAD")?.map(|head| head.to_string()).unwrap_or_default()),
        text: format!("You are in the middle of a sync: a git {operation} is under way.\n  next: {hint}"),
    }))
}

/// With a fixer, a rejection is taken up without its author, who may leave.
fn open_entries(caller: &Caller) -> Result<Option<Matter>> {
    let project = &caller.project;
    let mut entries = project.store.open_entries_of_any_target()?;
    let branch = project.repo.current_branch()?;
    entries.retain(|entry| is_own(caller, branch.as_deref(), entry));
    let Some(newest) = entries.iter().map(|entry| entry.id).max() else { return Ok(None) };
    if let Ok(Loaded { policy, .. }) = project.policy()
        && policy.fix.command.is_some()
        && policy.fix.attempts > 0
        && !queue::outage(&project.store, &policy.fix)?.stops_the_fixing()
    {
        return Ok(None);
    }
    let pause = entries.first().map(|entry| project.store.for_target(entry.target).pause()).transpose()?.flatten();
    let mut lines =
        vec!["If it is rejected, nobody will mend it. Wait for the verdict, or tell the user how it stands.".into()];
    for Outcome { message, hint, .. } in entries.into_iter().take(ENTRIES_SHOWN).map(Outcome::without_log) {
        lines.push(item_with_hint(&message, &hint.unwrap_or_default()));
    }
    lines.extend(pause.map(|pause| item(&format!("The queue is paused: {}", pause.message))));
    Ok(Some(Matter { name: format!("entry {newest}"), text: lines.join("\n") }))
}

/// A client calls the hook after every turn, and an agent that has chosen to stop must be able to.
fn not_yet_raised(caller: &Caller, speaker: &Speaker, matters: Vec<Matter>) -> Vec<String> {
    if matters.is_empty() {
        return Vec::new();
    }
    let note = caller.project.repo.git_dir().join("land-reminded");
    let before = std::fs::read(&note).ok().and_then(|note| serde_json::from_slice::<Reminded>(&note).ok());
    let before = before.filter(|before| before.speaker == *speaker).map(|before| before.matters).unwrap_or_default();
    let now = Reminded { speaker: speaker.clone(), matters: matters.iter().map(|it| it.name.clone()).collect() };
    // A reminder that cannot be noted would come at every stop.
    if !serde_json::to_vec(&now).is_ok_and(|now| std::fs::write(&note, now).is_ok()) {
        return Vec::new();
    }
    matters.into_iter().filter(|matter| !before.contains(&matter.name)).map(|matter| matter.text).collect()
}
