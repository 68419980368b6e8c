//! Telling an agent that others have changed the files that it works on.

use std::collections::BTreeSet;

use land_runner::conflicts::are_additions_that_join;
use land_runner::git::Worktree;
use land_runner::model::{CommitId, Entry, State};
use land_runner::project::targets::Targets;
use land_runner::text::{quote, some_of};
use land_runner::{Project, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::scope::Area;
use super::tables::Subject;
use super::{notices, seat, tables, work};

/// A worktree that has slept through more landings than this hears of the latest.
const MOST_LANDINGS: u32 = 200;
/// Beyond this, asking git about every file is quicker than naming them.
const MOST_PATHSPECS: usize = 200;
const MOST_ADVICE: usize = 3;

/// Work by others that the caller should take in before it edits.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CatchUp {
    pub message: String,
    pub hint: String,
}

/// The caller's worktree beside staging.
struct Standing {
    head: CommitId,
    start: CommitId,
    staging: CommitId,
}

impl Standing {
    fn of(project: &Project) -> Result<Option<Self>> {
        let repo = &project.repo;
        let staging = repo.branch_tip(&project.policy()?.policy.target.staging)?;
        let Some((head, staging)) = repo.resolve("HEAD")?.zip(staging) else { return Ok(None) };
        Ok(work::start_of(project, &head, &staging)?.map(|start| Self { head, start, staging }))
    }

    /// The files in which staging has something that this worktree lacks.
    fn behind_in(&self, project: &Project) -> Result<BTreeSet<String>> {
        project.repo.changed_paths(&self.start, &self.staging)
    }
}

/// For a claim that has just been granted: editing an old copy of its files would conflict.
pub fn before_editing(project: &Project, areas: &[Area]) -> Result<Vec<CatchUp>> {
    let targets = Targets::of(project);
    let target = targets.of_own_worktree()?;
    let project = &project.for_target(target.id);
    let Project { repo, store } = project;
    let is_needed = !areas.is_empty() && repo.work_tree().is_some();
    let Some(standing) = is_needed.then(|| Standing::of(project)).transpose()?.flatten() else { return Ok(Vec::new()) };
    let patterns = Vec::from_iter(areas.iter().map(Area::pattern).map(|pattern| (pattern.anchor(), pattern)));
    let is_claimed =
        |file: &String| patterns.iter().any(|(anchor, pattern)| file.starts_with(anchor) && pattern.covers(file));
    let claimed_among = |files: BTreeSet<String>| Vec::from_iter(files.into_iter().filter(is_claimed));

    let stale = claimed_among(standing.behind_in(project)?);
    let mut advice = Vec::from_iter((!stale.is_empty()).then(|| CatchUp {
        message: format!("staging has changed {} since your branch left it", some_of(&stale)),
        hint: "land sync".into(),
    }));
    // Whoever had these files before may be done with them, but not have landed yet.
    let is_peer = |worktree: &Worktree| {
        worktree.git_dir != repo.git_dir()
            && worktree.head.as_ref() != Some(&standing.staging)
            && targets.of_worktree(worktree).is_ok_and(|theirs| theirs == target)
    };
    let peers =
        Vec::from_iter(repo.worktrees()?.into_iter().filter(is_peer).filter_map(|peer| peer.branch.zip(peer.head)));
    let heads = Vec::from_iter(peers.iter().map(|(_, head)| head));
    let graph = repo.graph(&heads, &[&standing.staging, &standing.head])?;
    for (branch, head) in peers.iter().filter(|(_, head)| graph.contains(head)) {
        // A head that has landed has work of its own here only once that has been reverted.
        let is_given_up =
            |entry: &Entry| matches!(entry.state.word(), State::Rejected | State::Cancelled | State::Landed);
        let Some(start) = work::start_in(project, &graph, head, &standing.staging)? else { continue };
        let files = claimed_among(repo.changed_paths(&start, head)?);
        if !files.is_empty()
            && advice.len() < MOST_ADVICE
            && !store.entries_with_head(head)?.last().is_some_and(is_given_up)
        {
            advice.push(CatchUp {
                message: format!("branch {branch} has commits that change {} and have not landed", some_of(&files)),
                hint: format!("land sync --onto {}", quote(branch)),
            });
        }
    }
    Ok(advice)
}

/// Leaves a notice if a landing has changed a file that this worktree is changing too.
///
/// Each worktree looks for itself, once for each landing, so that a landing costs nothing for the idle ones.
pub fn look_at_landings(project: &Project, agent: &str) -> Result<()> {
    let Project { repo, store } = project;
    let reader = format!("worktree/{}", seat::name(repo));
    let mut landings = tables::verdicts_unseen_by(store, &reader, Some(MOST_LANDINGS))?;
    let Some(last) = landings.last().map(|(event, _)| *event).filter(|_| repo.work_tree().is_some()) else {
        return Ok(());
    };
    landings.retain(|(_, entry)| entry.state == State::Landed);
    // This is advice: a worktree that git cannot read just now must not fail the command that asked.
    let collision = collisions(project, landings.into_iter().map(|(_, entry)| entry).collect()).unwrap_or_default();
    store.write_if_free(|tx| {
        if tables::cursor(tx, &reader)? >= last {
            return Ok(());
        }
        let hint = "land sync, while the conflict is small (land radar shows whether there is one)";
        if let Some((message, staging)) = collision {
            tables::notify_about(tx, agent, notices::STAGING_CHANGED, &Subject::Staging(staging), &message, hint)?;
        }
        tables::move_cursor(tx, &reader, last)
    })?;
    Ok(())
}

/// What to tell the agent, and the tip of staging that it is about.
fn collisions(project: &Project, mut landings: Vec<Entry>) -> Result<Option<(String, CommitId)>> {
    if landings.is_empty() {
        return Ok(None);
    }
    let project = &project.for_own_worktree()?;
    let repo = &project.repo;
    landings.retain(|entry| entry.target == project.store.target());
    let Some(standing) = (!landings.is_empty()).then(|| Standing::of(project)).transpose()?.flatten() else {
        return Ok(None);
    };
    let policy = project.policy()?.policy;
    let mut behind = standing.behind_in(project)?;
    // Everybody is expected to change these.
    behind.retain(|file| !policy.claims.shared.matches(file) && !policy.is_generated(file));
    if behind.is_empty() {
        return Ok(None);
    }
    let paths = behind.iter().filter(|_| behind.len() <= MOST_PATHSPECS);
    let edited = repo.uncommitted_among(paths)?;
    let mut ours = repo.changed_paths(&standing.start, &standing.head)?;
    ours.extend(edited);
    let mut contested = &ours & &behind;
    contested.retain(|file| !are_additions_that_join(repo, &policy, file, &standing.start, &standing.staging));
    if contested.is_empty() {
        return Ok(None);
    }

    let landed =
        Vec::from_iter(landings.iter().map(|entry| (entry, &work::files_landed_by(project, entry) & &contested)));
    let shared = Vec::from_iter(BTreeSet::from_iter(landed.iter().flat_map(|(_, files)| files)));
    let culprits = Vec::from_iter(landed.iter().filter(|(_, files)| !files.is_empty()).map(|(entry, _)| entry.label()));
    Ok((!shared.is_empty()).then(|| {
        let (files, culprits) = (some_of(&shared), some_of(&culprits));
        (format!("staging changed {files}, which you are changing too; it came with {culprits}"), standing.staging)
    }))
}
