//! Verdicts on one head, and a worktree to look at it in.

use std::path::PathBuf;

use land_runner::clock::{Timestamp, WallClock};
use land_runner::model::{AgentName, BranchName, CommitId, Entry, EntryId, Review, State};
use land_runner::project::targets::Targets;
use land_runner::store::EventFilter;
use land_runner::text::quote;
use land_runner::{Project, queue, train};
use schemars::JsonSchema;
use serde::Serialize;

use crate::coordination::event::CoordinationEvent;
use crate::coordination::{notices, tables};
use crate::error::{CoordinationError, Error, Result, UsageError, WorktreeError};
use crate::json;
use crate::ops::worktrees::{self, AddWorktree};
use crate::ops::{Caller, Outcome, Reply, branch_and_head, check_length, find_entry, runner};

const CHECKED_OUT: &str = "review_started";

#[derive(Debug, Clone, Default)]
pub struct Verdict {
    pub approved: bool,
    pub note: Option<String>,
    /// The commit that was read. The verdict is refused if it is not the head in question.
    pub head: Option<String>,
    /// Start no runner.
    pub no_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Reviewed {
    pub branch: BranchName,
    pub review: json::Review,
    /// Absent if this head has not been enqueued yet.
    pub entry: Option<Outcome>,
    /// By agents other than the author.
    pub approvals: usize,
    pub required: u32,
}

impl Reply for Reviewed {}

#[derive(Serialize, JsonSchema)]
pub struct ReviewCheckout {
    pub path: PathBuf,
    pub branch: BranchName,
    pub head: CommitId,
    /// The work to review is what lies between this and the head.
    pub fork: Option<CommitId>,
    pub entry: Option<EntryId>,
}

impl Reply for ReviewCheckout {}

/// What is being reviewed.
struct Subject {
    branch: BranchName,
    head: CommitId,
    fork: Option<CommitId>,
    entry: Option<Entry>,
}

impl Subject {
    /// A branch stands for its open entry; if it has none, for its tip.
    fn find(caller: &Caller, name: &str) -> Result<Self> {
        let Project { repo, store } = &caller.project;
        let (found, tip) = (find_entry(caller, name), repo.branch_tip(name)?);
        let stands = |entry: &Entry| entry.branch != name || entry.state.is_open() || Some(&entry.head) == tip.as_ref();
        if tip.is_none() || found.as_ref().is_ok_and(stands) {
            let entry = found?;
            return Ok(Self {
                branch: entry.branch.clone(),
                head: entry.head.clone(),
                fork: entry.fork.clone(),
                entry: Some(entry),
            });
        }
        let loaded = caller.policy()?;
        let (branch, head) = branch_and_head(caller, &loaded.policy, Some(name))?;
        let graph = repo.graph(&[&head], &[&train::latest_staging(&caller.project, &loaded)?, &loaded.main_tip])?;
        let (commits, fork) = graph.commits_and_fork(&head);
        Ok(Self { fork: queue::fork_among(store, &branch, &commits, fork)?, branch, head, entry: None })
    }

    /// Refuses a verdict that could not count.
    fn admits(&self, entry: &Entry, reviewer: &str, is_being_published: bool) -> Result<()> {
        if entry.agent == reviewer {
            Err(CoordinationError::OwnEntry { entry: entry.reference() }.into())
        } else if entry.state == State::Superseded {
            Err(CoordinationError::ReviewOfReplaced { entry: entry.reference() }.into())
        } else if entry.state == State::Landed || is_being_published {
            Err(CoordinationError::ReviewTooLate { entry: entry.reference() }.into())
        } else {
            Ok(())
        }
    }
}

/// The caller at the target of the entry or the branch that is being reviewed.
fn at_target(caller: &Caller, name: &str) -> Result<Caller> {
    match find_entry(caller, name) {
        Ok(entry) => Ok(caller.for_target(entry.target)),
        Err(_) => caller.at_target_of(&Targets::of(&caller.project), name),
    }
}

/// A worktree that was made for a review.
struct ReviewWorktree {
    reviewer: AgentName,
    branch: BranchName,
    head: CommitId,
    path: PathBuf,
}

fn checkouts(project: &Project) -> Result<Vec<ReviewWorktree>> {
    let mut checkouts = Vec::new();
    for event in project.store.events(&EventFilter { kind: Some(CHECKED_OUT.into()), ..EventFilter::default() })? {
        if let Some(CoordinationEvent::ReviewStarted { branch, head, path }) = event.read()
            && let Some(reviewer) = event.agent
        {
            checkouts.push(ReviewWorktree { reviewer: reviewer.into(), branch, head, path: path.into() });
        }
    }
    Ok(checkouts)
}

/// In a review worktree, an agent that gives no name is whoever checked it out. Otherwise an
/// author could approve its own work by mistake, and one reviewer could count twice.
fn reviewer(caller: &Caller, checkouts: &[ReviewWorktree]) -> AgentName {
    let repo = &caller.project.repo;
    let is_here = |checkout: &&ReviewWorktree| Some(checkout.path.as_path()) == repo.work_tree();
    let made_by = checkouts.iter().rfind(is_here).map(|checkout| checkout.reviewer.clone());
    made_by.filter(|_| caller.agent == repo.worktree_name()).unwrap_or_else(|| caller.agent.clone())
}

pub fn review(caller: &Caller, name: &str, verdict: &Verdict) -> Result<Reviewed> {
    check_length("note", verdict.note.as_deref().unwrap_or_default())?;
    let caller = &at_target(caller, name)?;
    let Project { repo, store } = &caller.project;
    if train::is_called_by_fixer(repo) {
        return Err(UsageError::InsideFixer.into());
    }
    let required = caller.policy()?.policy.review.required;
    let (subject, checkouts) = (Subject::find(caller, name)?, checkouts(&caller.project)?);
    let (Subject { branch, head, fork, entry }, reviewer) = (&subject, reviewer(caller, &checkouts));

    // A branch's name follows its author's new heads, which the reviewer has not seen.
    let is_own = |checkout: &&ReviewWorktree| checkout.reviewer == reviewer && checkout.branch == name;
    let checked_out = checkouts.iter().rfind(is_own).map(|checkout| checkout.head.as_str());
    if let Some(seen) = verdict.head.as_deref().or(checked_out)
        && repo.resolve(seen)?.as_ref() != Some(head)
    {
        return Err(CoordinationError::ReviewOfOtherHead {
            seen: seen.to_string(),
            branch: branch.clone(),
            head: head.clone(),
        }
        .into());
    }
    let is_repair = entry.as_ref().is_some_and(|entry| entry.fixes.is_some());
    if let Some(tip) = repo.branch_tip(branch)?.filter(|tip| tip != head && !is_repair) {
        caller.warn(format!("{branch} has moved on to {}; this verdict is only on {}", tip.short(), head.short()));
    }

    let note = verdict.note.clone().filter(|note| !note.trim().is_empty());
    let review = Review {
        head: head.clone(),
        fork: fork.clone(),
        reviewer,
        approved: verdict.approved,
        note,
        at: Timestamp::now(),
    };
    let entry = store.write_unless_refused(|tx| -> Result<_> {
        let Some(Entry { id, agent: author, .. }) = entry else {
            queue::add_review(tx, &review)?;
            return Ok(None);
        };
        subject.admits(&tx.entry(*id)?, &review.reviewer, tx.is_being_published(*id)?)?;
        queue::add_review(tx, &review)?;
        let outcome = Outcome::without_log(tx.entry(*id)?);
        if review.approved {
            let note = review.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
            let message = format!("{} approved {}{note}", review.reviewer, outcome.entry.label());
            let is_open = outcome.entry.state.is_open();
            let hint = if is_open { format!("land wait {id}") } else { format!("land enqueue {}", quote(branch)) };
            // The entry's verdict overtakes a bare approval, but not what the reviewer wrote.
            if is_open && note.is_empty() {
                tables::notify_of_entry(tx, author, notices::APPROVED, *id, &message, &hint)?;
            } else {
                tables::notify(tx, author, notices::APPROVED, &message, &hint)?;
            }
        }
        Ok(Some(outcome))
    })?;

    let required = subject.entry.as_ref().map_or(required, |entry| queue::approvals_needed(entry, required));
    let author = entry.as_ref().map(|outcome| outcome.entry.agent.as_str());
    let counts = |review: &&Review| review.approved && Some(review.reviewer.as_str()) != author;
    let approvals = store.reviews_of(head, fork.as_ref())?.iter().filter(counts).count();
    let is_released =
        approvals >= required as usize && entry.as_ref().is_some_and(|outcome| outcome.entry.state.is_open());
    if is_released
        && required > 0
        && !verdict.no_run
        && let Err(error) = runner::start_unless_alive(caller)
    {
        caller.warn(format!("the verdict is recorded, but no runner could be started: {error}\n  next: land run"));
    }
    if !is_released && !verdict.no_run {
        runner::leave_a_sleeper(caller);
    }
    Ok(Reviewed { branch: branch.clone(), review: review.into(), entry, approvals, required })
}

/// A detached worktree of exactly the head in question. The reviewer's earlier one serves again if it is untouched.
pub fn check_out_for_review(caller: &Caller, name: &str, should_stop: &dyn Fn() -> bool) -> Result<ReviewCheckout> {
    let Project { repo, store } = &caller.project;
    let (Subject { branch, head, fork, entry }, checkouts) =
        (Subject::find(&at_target(caller, name)?, name)?, checkouts(&caller.project)?);
    let (entry, reviewer) = (entry.map(|entry| entry.id), reviewer(caller, &checkouts));
    let mut path = None;
    for worktree in repo.worktrees()? {
        let made = checkouts.iter().rfind(|checkout| checkout.path == worktree.path);
        let is_own = made.is_some_and(|checkout| checkout.reviewer == reviewer);
        let is_at_head = worktree.branch.is_none() && worktree.head.as_ref() == Some(&head);
        if is_own && is_at_head && worktree.is_present() && worktree.status(true)?.is_empty() {
            path = Some(worktree.path);
        }
    }
    let stem = format!("review-{}", entry.map_or(head.short().to_owned(), |id| id.to_string()));
    let mut attempt = 1;
    let path = loop {
        if let Some(path) = path {
            break path;
        }
        let name = if attempt == 1 { stem.clone() } else { format!("{stem}-{attempt}") };
        let request = AddWorktree { name, from: Some(head.to_string()), detach: true, ..AddWorktree::default() };
        match worktrees::add(caller, &request, should_stop) {
            Err(Error::Worktree(
                WorktreeError::PathTaken { .. }
                | WorktreeError::BranchTaken { .. }
                | WorktreeError::FolderNotEmpty { .. },
            )) => attempt += 1,
            added => path = Some(added?.path),
        }
    };
    let event = CoordinationEvent::ReviewStarted {
        branch: branch.clone(),
        head: head.clone(),
        path: path.to_string_lossy().into(),
    };
    store.write(|tx| tx.record(entry, Some(&reviewer), &event))?;
    Ok(ReviewCheckout { path, branch, head, fork, entry })
}
