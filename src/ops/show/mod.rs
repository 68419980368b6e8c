//! One entry's story and evidence.

pub mod follow;
pub mod log;
mod rivals;
pub mod run;

use land_runner::model::{EntryId, QueueEvent, State};
use land_runner::store::{Event, EventFilter};
use land_runner::text::shorten;
use schemars::JsonSchema;
use serde::Serialize;

use self::rivals::Rival;
use super::status::searches::as_it_stands;
use super::{Caller, Outcome, Reply, find_entry, trial};
use crate::error::Result;
use crate::json::{self, Review, Run};

#[derive(Debug, Clone, Default)]
pub struct Show {
    /// An id, a branch or a commit.
    pub name: String,
    /// Include the whole gate log.
    pub log: bool,
    /// Spend gate runs on finding what a rejected entry fails with.
    pub why: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Story {
    pub entry: Outcome,
    /// The entries that `entry.with` names.
    pub related: Vec<Outcome>,
    /// The open entries that it rides behind.
    pub behind: Vec<Outcome>,
    /// The open entries that are rejected too if it is cancelled or rejected.
    pub dependents: Vec<Outcome>,
    /// While it conflicts with an entry ahead: those that change the same files.
    pub rivals: Vec<Rival>,
    /// The landed entry that undoes it.
    pub reverted_by: Option<EntryId>,
    /// The gate runs that it rode in, oldest first.
    pub runs: Vec<Run>,
    pub reviews: Vec<Review>,
    pub events: Vec<Event>,
    /// What `--why` found, now or earlier.
    pub why: Option<String>,
    /// Its patch to the files of `entry.resolved`, with the other side's lines around its own.
    pub joined: Option<String>,
    /// With `--log`: the red gate's output, or else that of its latest run.
    pub log_text: Option<String>,
    /// Each start of the fixer for its chain of repairs, oldest first.
    pub fix_runs: Vec<json::FixRun>,
    /// What the fixer printed last time: the end of it, or with `--log` all.
    pub fix_log: Option<String>,
}

/// How much of the fixer's log is shown without `--log`.
const LAST_LINES_OF_FIXER: usize = 15;
const LONGEST_LINE_OF_FIXER: usize = 300;

fn fix_log(story: &Story, whole: bool) -> Option<String> {
    let text = log::plain(&std::fs::read(&story.fix_runs.last()?.log).ok()?);
    if whole {
        return Some(text);
    }
    let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
    let last = lines[lines.len().saturating_sub(LAST_LINES_OF_FIXER)..].iter();
    Some(Vec::from_iter(last.map(|line| shorten(line, LONGEST_LINE_OF_FIXER))).join("\n"))
}

impl Reply for Story {
    fn verdicts(&self) -> Vec<(EntryId, State)> {
        vec![(self.entry.entry.id, self.entry.entry.state)]
    }
}

/// It is `None` if nothing was settled by rule, or if git has since pruned the tree that was red.
fn joined_patch(caller: &Caller, story: &Story) -> Option<String> {
    let entry = &story.entry.entry;
    if entry.resolved.is_empty() {
        return None;
    }
    let (old, new) = match (&entry.landed_on, &entry.landed_commit) {
        (Some(on), Some(commit)) => (on, commit),
        _ => story.runs.iter().find(|run| Some(&run.log) == entry.log.as_ref()).map(|red| (&red.base, &red.commit))?,
    };
    caller.project.repo.patch_of_files(old, new, &entry.resolved).ok()
}

pub fn show(caller: &Caller, request: &Show, should_stop: &dyn Fn() -> bool) -> Result<Story> {
    let found = find_entry(caller, &request.name)?;
    let caller = &caller.for_target(found.target);
    super::status::note_shipped(caller);
    let why = request.why.then(|| trial::why(caller, &found, should_stop)).transpose()?;
    let mut story = caller.project.store.read(|store| {
        let entry = store.entry(found.id)?;
        let outcomes = |ids: &[_]| {
            ids.iter().map(|&id| store.entry(id).map(Outcome::without_log)).collect::<land_runner::Result<_>>()
        };
        let events = store.events(&EventFilter { entry: Some(entry.id), ..EventFilter::default() })?;
        let explained = events.iter().rev().find_map(|event| match event.read()? {
            QueueEvent::Explained { detail, .. } => Some(detail),
            _ => None,
        });
        let fix_runs = store.fix_runs_up_to(store.last_successor_of(entry.id)?.id)?;
        Ok(Story {
            fix_runs: fix_runs.into_iter().map(|run| json::FixRun::of(&caller.project.repo, run)).collect(),
            fix_log: None,
            related: outcomes(entry.rejection().map_or(&[], |rejection| &rejection.with))?,
            behind: outcomes(&store.parents_of(entry.id)?)?,
            dependents: outcomes(&store.all_dependents_of(entry.id)?)?,
            rivals: Vec::new(),
            reverted_by: store.revert_of(entry.id)?.map(|revert| revert.id),
            runs: store
                .runs_of(&entry)?
                .into_iter()
                .map(|run| as_it_stands(store, run))
                .collect::<land_runner::Result<_>>()?,
            reviews: json::list(store.reviews_of(&entry.head, entry.fork.as_ref())?),
            why: why.or(explained),
            events,
            joined: None,
            log_text: None,
            entry: Outcome::of(entry),
        })
    })?;
    if story.why.is_some() {
        story.entry.note_as_explained();
    }
    story.entry = story.entry.with_repairs(&caller.project);
    // It is only advice, which must not hide the story.
    story.rivals = rivals::of(&caller.project, &found).unwrap_or_default();
    story.joined = joined_patch(caller, &story);
    story.fix_log = fix_log(&story, request.log);
    if story.entry.entry.state == State::Landed && !story.entry.entry.taken_out {
        story.entry.hint = None;
    }
    if request.log {
        let path = story.entry.entry.log.as_ref().or(story.runs.last().map(|run| &run.log));
        story.log_text = path.and_then(|path| std::fs::read(path).ok()).map(|bytes| log::plain(&bytes));
        if story.log_text.is_none() {
            caller.warn(match path {
                Some(_) => "its log has been cleared away",
                None if story.entry.entry.checks.is_empty() => "no gate has run on it",
                None => "it needed no run of its own: that very tree had passed the gate before, as under land try",
            });
        }
    }
    Ok(story)
}
