//! Putting branches, and the reverse of landed entries, in the queue.

mod advice;
mod backport;
mod stacks;
mod targets;

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use land_runner::config::Loaded;
use land_runner::git::{Merged, Merger, Pins};
use land_runner::model::{BranchName, CommitId, Entry, EntryId, Shipping, State};
use land_runner::process::wait_until;
use land_runner::project::targets::Targets;
use land_runner::store::NewEntry;
use land_runner::{Project, queue, train};

use self::advice::{
    check_committed, warn_of_comebacks, warn_of_conflict, warn_of_failed_parents, warn_of_flattening, warn_of_pause,
};
pub use self::backport::backport;
use self::stacks::{Span, Stacks};
pub(super) use self::targets::check_fit;
use self::targets::{Group, by_target, warn_of_other_queue};
use super::wait::Entries;
use super::{Caller, Outcome, branch_and_head, branch_named, check_length, find_entry, runner};
use crate::error::{QueueError, Result, TargetError, UsageError};

/// Housekeeping has the arrivals lock only for moments, unless its runner is stopped.
const ARRIVALS_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Default)]
pub struct Enqueue {
    /// The caller's own, if empty.
    pub branches: Vec<String>,
    pub allow_dirty: bool,
    /// Start no runner.
    pub no_run: bool,
    pub priority: Option<i64>,
    /// Entries to ride behind.
    pub after: Vec<String>,
    pub summary: Option<String>,
    pub meta: BTreeMap<String, String>,
}

/// All of the branches are enqueued, or none.
pub fn enqueue(caller: &Caller, request: &Enqueue) -> Result<Entries> {
    check_length("summary", request.summary.as_deref().unwrap_or_default())?;
    check_length("meta data", &request.meta.iter().flat_map(|(key, value)| [&**key, value]).collect::<String>())?;
    let mut names: Vec<Option<&str>> = request.branches.iter().map(|name| Some(name.as_str())).collect();
    names.resize(names.len().max(1), None);
    let branches = names.iter().map(|name| branch_named(caller, *name)).collect::<Result<Vec<_>>>()?;
    let worktrees = caller.project.repo.worktrees_on(&Vec::from_iter(branches.iter().map(String::as_str)))?;
    // Git's look at the files takes longest, so all else that changes nothing is done meanwhile.
    let (statuses, prepared, pins) = std::thread::scope(|scope| {
        let statuses = scope.spawn(|| Vec::from_iter(worktrees.iter().map(|worktree| worktree.status(true))));
        let targets = Targets::of(&caller.project);
        let prepare_each =
            |groups: Vec<Group>| groups.into_iter().map(|group| prepare(group, &targets, request)).collect();
        let prepared: Result<Vec<Prepared>> = by_target(caller, &targets, &branches).and_then(prepare_each);
        let described = prepared.iter().flatten().flat_map(|prepared| &prepared.entries);
        let pins = caller.project.repo.prepare_pins(described.map(|described| described.new.head.clone()));
        (statuses.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), prepared, pins)
    });
    let mut prepared = prepared?;
    for (worktree, status) in worktrees.iter().zip(statuses) {
        check_committed(caller, worktree, status?, request.allow_dirty)?;
    }
    let mut arrivals = Vec::new();
    for Prepared { caller, loaded, staging, entries } in &mut prepared {
        let caller = &*caller;
        arrivals.extend(
            arrivals_of(caller, loaded, staging, std::mem::take(entries))?.into_iter().map(|one| (caller, one)),
        );
    }
    // `land doctor` reports what this cannot mend.
    let _ = crate::install::guard_after_new_settings(caller);
    admit(&arrivals, pins, request.no_run)
}

fn arrivals_of(
    caller: &Caller,
    loaded: &Loaded,
    staging: &CommitId,
    described: Vec<Described>,
) -> Result<Vec<Arrival>> {
    let mut arrivals = Vec::new();
    for Described { new: described, is_stacked } in described {
        arrivals.push(match landed_already(&caller.project, &described.branch, &described.head, staging)? {
            Some(id) => Arrival::Repeat(id),
            None => {
                let intents = crate::coordination::clear_for_landing(caller, &described.branch)?;
                let new = NewEntry { intents, ..described };
                if !is_stacked {
                    warn_of_conflict(caller, loaded, staging, &new);
                }
                warn_of_flattening(caller, loaded, &new)?;
                warn_of_failed_parents(caller, &new)?;
                warn_of_comebacks(caller, staging, &new)?;
                warn_of_other_queue(caller, &loaded.policy.target, &new.branch)?;
                Arrival::New(Box::new(new))
            }
        });
    }
    Ok(arrivals)
}

struct Described {
    new: NewEntry,
    /// On another entry that is open, or about to be.
    is_stacked: bool,
}

/// The entries for one target, with its policy and the tip of its staging.
struct Prepared {
    caller: Caller,
    loaded: Loaded,
    staging: CommitId,
    entries: Vec<Described>,
}

fn prepare(group: Group, targets: &Targets<'_>, request: &Enqueue) -> Result<Prepared> {
    let caller = &group.caller;
    let loaded = caller.policy()?.with_gate()?;
    let mut heads = Vec::new();
    for name in &group.branches {
        let (branch, head) = branch_and_head(caller, &loaded.policy, Some(name))?;
        check_fit(caller, targets, &loaded.policy.target, &branch, &head)?;
        heads.push((branch, head));
    }
    let (after, staging) = (ids_of(caller, &loaded, &request.after)?, train::latest_staging(&caller.project, &loaded)?);
    let mut stacks = Stacks::read(&caller.project, &heads, [&staging, &loaded.main_tip])?;
    let mut entries = Vec::new();
    for (branch, head) in heads {
        let span = stacks.span_of(&branch, &head);
        let is_stacked = span.is_stacked;
        let new = NewEntry {
            priority: request.priority,
            summary: request.summary.clone(),
            meta: request.meta.clone(),
            after: after.clone(),
            ..describe(caller, branch, head, span)
        };
        entries.push(Described { new, is_stacked });
    }
    Ok(Prepared { caller: group.caller, loaded, staging, entries })
}

/// Enqueues the reverse of a landed entry.
pub fn revert(caller: &Caller, name: &str, no_run: bool) -> Result<Entries> {
    let entry = find_entry(caller, name)?;
    let caller = &caller.for_target(entry.target);
    let loaded = caller.policy()?.with_gate()?;
    let Project { repo, store } = &caller.project;
    // The same head may have landed again since, and that is the landing to undo.
    let is_comeback = |later: &Entry| later.id > entry.id && later.landed().is_some_and(|landed| !landed.is_empty());
    let comeback = store.entries_with_head(&entry.head)?.into_iter().rfind(is_comeback);
    let entry = comeback.filter(|_| entry.state == State::Landed).unwrap_or(entry);
    let branch = BranchName::from(format!("revert-{}", entry.id));
    let is_under_way = |other: &Entry| other.reverts == Some(entry.id) && other.state.is_open();
    if let Some(open) = store.latest_entry_of(&branch)?.filter(is_under_way) {
        return admit(&[(caller, Arrival::Repeat(open.id))], repo.prepare_pins([]), no_run);
    }
    let staging = train::latest_staging(&caller.project, &loaded)?;
    let head = train::reverse_commit(repo, &entry, &staging)?;
    if let Some((earlier, landed)) = store.revert_of(entry.id)?.zip(entry.landed()) {
        // Another entry may have brought the change back since.
        let undone_again = Merger::new(repo).apply(&landed.commit, &staging, &head)?;
        if !matches!(undone_again, Merged::Clean(tree) if tree != repo.tree_of(&staging)?) {
            return admit(&[(caller, Arrival::Repeat(earlier.id))], repo.prepare_pins([]), no_run);
        }
    }
    if entry.shipping == Some(Shipping::InReview) {
        let next = store.hint_for_target("once the revert has landed: land promote");
        caller.warn(format!("{} is in an open pull request, which still has it\n  next: {next}", entry.label()));
    }
    let (summary, pins) = (Some(format!("Revert {}", entry.branch)), repo.prepare_pins([head.clone()]));
    let (commits, fork) = repo.graph(&[&head], &[&staging, &loaded.main_tip])?.commits_and_fork(&head);
    let span = Span { commits, fork, is_stacked: false };
    let new = NewEntry { reverts: Some(entry.id), summary, ..describe(caller, branch, head, span) };
    admit(&[(caller, Arrival::New(Box::new(new)))], pins, no_run)
}

enum Arrival {
    New(Box<NewEntry>),
    /// This very request was made before.
    Repeat(EntryId),
}

/// Each arrival comes with the caller at its target, and those of one target come together.
fn admit(arrivals: &[(&Caller, Arrival)], pins: Pins<'_>, no_run: bool) -> Result<Entries> {
    let mut callers = Vec::from_iter(arrivals.iter().map(|(caller, _)| *caller));
    callers.dedup_by_key(|caller| caller.project.store.target());
    let Some(&caller) = callers.first() else { return Ok(Entries::accepted(Vec::new())) };
    if train::is_called_by_fixer(&caller.project.repo) {
        return Err(UsageError::InsideFixer.into());
    }
    let store = &caller.project.store;
    let arriving = caller.project.arrivals_lock()?;
    wait_until(ARRIVALS_PATIENCE, || arriving.try_lock_shared().is_ok());

    // Pinned first, so that no stored entry ever names a commit that git may prune.
    pins.set()?;
    let entries = store.write(|tx| {
        let mut ids = Vec::new();
        let mut seen = HashSet::new();
        for (caller, arrival) in arrivals {
            let id = match arrival {
                Arrival::Repeat(id) => *id,
                Arrival::New(new) => tx.in_target(caller.project.store.target(), |tx| queue::admit(tx, new))?,
            };
            if seen.insert(id) {
                ids.push(id);
            }
        }
        // Only now, so that what is stacked on a rejected head shares its fate.
        for &id in &ids {
            let entry = tx.entry(id)?;
            tx.in_target(entry.target, |tx| queue::apply_objections(tx, &entry))?;
        }
        ids.into_iter().map(|id| tx.entry(id)).collect::<land_runner::Result<Vec<_>>>()
    })?;
    drop(arriving);

    let served = Vec::from_iter(callers.iter().map(|caller| caller.project.store.target()));
    if !no_run && let Err(error) = runner::revive(caller, &served) {
        caller.warn(format!("no runner could be started for another target: {error}\n  next: land run"));
    }
    for caller in callers {
        warn_of_pause(caller, &entries)?;
        if !no_run
            && entries.iter().any(|entry| entry.state.is_open() && entry.target == caller.project.store.target())
            && let Err(error) = runner::start_unless_alive(caller)
        {
            caller.warn(format!("it is in the queue, but no runner could be started: {error}\n  next: land run"));
        }
    }
    Ok(Entries::accepted(entries.into_iter().map(Outcome::without_log).collect()))
}

fn describe(caller: &Caller, branch: BranchName, head: CommitId, Span { commits, fork, .. }: Span) -> NewEntry {
    NewEntry {
        commits,
        fork,
        branch,
        head,
        agent: caller.agent.clone(),
        priority: None,
        after: Vec::new(),
        summary: None,
        meta: BTreeMap::new(),
        intents: Vec::new(),
        reverts: None,
        backports: None,
    }
}

/// The entry under which this very head landed, if staging still has it.
fn landed_already(project: &Project, branch: &str, head: &CommitId, staging: &CommitId) -> Result<Option<EntryId>> {
    let latest = project.store.latest_entry_of(branch)?;
    let Some(entry) = latest.filter(|entry| entry.state == State::Landed && entry.head == *head) else {
        return Ok(None);
    };
    let landed = train::Landed::on(project, staging);
    if landed.taken_out_with(head)?.is_some() {
        return Err(
            QueueError::WasTakenOut { entry: entry.reference(), way_back: train::how_to_bring_back(&entry) }.into()
        );
    }
    if let Some(revert) = landed.revert_of(&entry)?
        && project.repo.is_ancestor(head, staging)?
    {
        return Err(QueueError::WasReverted { entry: entry.reference(), revert: revert.id }.into());
    }
    Ok(if landed.has_entry(&entry)? { Some(entry.id) } else { None })
}

fn ids_of(caller: &Caller, loaded: &Loaded, names: &[String]) -> Result<Vec<EntryId>> {
    let mut ids = Vec::new();
    for name in names {
        let entry = find_entry(caller, name)?;
        let own = &loaded.policy.target;
        if entry.state.is_open() && entry.target != own.id {
            let error = TargetError::AfterAnother {
                entry: entry.reference(),
                theirs: entry.target_main,
                own: own.main.clone(),
            };
            return Err(error.into());
        }
        ids.push(entry.id);
    }
    Ok(ids)
}
