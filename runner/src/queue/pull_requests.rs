//! What the store must say when a pull request is pushed, looked at, merged or closed.

use land_core::pull_request::{Fate, MergedRequest, Opening, Proposal, PullRequest, Sighting};

use crate::error::Result;
use crate::model::{CommitId, Doubt, Entry, QueueEvent, Shipping};
use crate::store::{Move, Tx};
use crate::text::some_of;

/// What reviewers made of one entry.
pub(crate) struct Reviewed {
    pub entry: Entry,
    pub fate: Fate,
    /// The files in which main differs from the entry.
    pub files: Vec<String>,
    /// Of one that was edited: its commits of which main has nothing.
    pub dropped: Vec<CommitId>,
}

/// Begins the request whose branch a move has pushed, or adds to the one that is open.
pub(super) fn note_push(tx: &Tx<'_>, done: &Move) -> Result<()> {
    // A move that the last release left pending has no draft, and pushed a commit of staging as it is.
    let proposal = tx.draft()?.filter(|draft| draft.head == done.to).unwrap_or_else(|| Proposal {
        head: done.to.clone(),
        staging: done.to.clone(),
        base: None,
        entries: Vec::new(),
        checks: Vec::new(),
        earlier: Default::default(),
        was_received: false,
    });
    match tx.pull_request_from(&done.branch)? {
        Some(open) => tx.add_update(open.id, &proposal)?,
        None => tx.insert_pull_request(&done.branch, &proposal)?,
    }
    tx.note_entries_in_review()
}

/// Whether the request is still open and has had no further push. What was found out about it counts only then.
fn is_unchanged(tx: &Tx<'_>, request: &PullRequest) -> Result<bool> {
    Ok(tx
        .pull_request_from(&request.branch)?
        .is_some_and(|now| now.id == request.id && now.updates.len() == request.updates.len()))
}

pub(crate) fn note_opened(tx: &Tx<'_>, request: &PullRequest, url: Option<&str>) -> Result<()> {
    let is_news = tx.pull_request_from(&request.branch)?.is_some_and(|now| now.opening != Opening::Done);
    tx.set_opening(request.id, &Opening::Done, url)?;
    if !is_news && url.is_none() {
        return Ok(());
    }
    tx.record(None, None, &QueueEvent::PullRequestOpened { branch: request.branch.clone(), url: url.map(Into::into) })
}

pub(crate) fn note_sighting(tx: &Tx<'_>, request: &PullRequest, seen: &Sighting) -> Result<()> {
    if !is_unchanged(tx, request)? {
        return Ok(());
    }
    tx.set_sighting(request.id, seen)?;
    // While `promote.open` runs, it is for that to say so, with the address.
    if seen.forge_ref.is_some() && matches!(request.opening, Opening::Due | Opening::Failed(_)) {
        note_opened(tx, request, None)?;
    }
    match seen.doubt.filter(|_| seen.doubt != request.seen.doubt) {
        Some(doubt) => {
            let detail = describe_doubt(doubt).into();
            tx.record(None, None, &QueueEvent::PullRequestUnclear { branch: request.branch.clone(), detail })
        }
        None => Ok(()),
    }
}

/// Completes "land cannot tell what became of the request: …".
pub fn describe_doubt(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::BranchGone => "its branch is gone, and main does not have its whole change",
        Doubt::PartlyOnMain => "main has a part of its change",
        Doubt::Replaced => "its branch no longer has any of the work that was proposed",
    }
}

/// `final_head` is the head with the reviewers' commits. `included` are open requests whose work this one had too.
pub(crate) fn note_merged(
    tx: &Tx<'_>,
    request: &PullRequest,
    (merged, final_head): (&MergedRequest, &CommitId),
    reviewed: &[Reviewed],
    included: &[PullRequest],
    agent: Option<&str>,
) -> Result<()> {
    if !is_unchanged(tx, request)? {
        return Ok(());
    }
    tx.mark_merged(merged, final_head)?;
    let (branch, url) = (request.branch.clone(), request.url.clone());
    tx.record(None, agent, &QueueEvent::PullRequestMerged { branch, url, commit: merged.merged_as.clone() })?;
    for Reviewed { entry, fate, files, dropped } in reviewed {
        let branch = entry.branch.clone();
        let event = match fate {
            Fate::Shipped => None,
            Fate::Edited => {
                let detail =
                    format!("reviewers changed it in {} before they merged {}", some_of(files), request.label());
                Some(QueueEvent::Edited { branch, detail, dropped: dropped.clone() })
            }
            Fate::TakenOut => {
                Some(QueueEvent::TakenOut { branch, detail: format!("reviewers took it out of {}", request.label()) })
            }
        };
        tx.set_shipping(
            &[entry.id],
            Some(if *fate == Fate::TakenOut { Shipping::TakenOut } else { Shipping::Shipped }),
        )?;
        event.iter().try_for_each(|event| tx.record(Some(entry.id), Some(&entry.agent), event))?;
    }
    included.iter().try_for_each(|older| tx.mark_closed(older.id))?;
    tx.note_entries_in_review()?;
    tx.announce_work()
}

/// The request's entries stay on staging, and go into the next. It gives `false` if the request is no longer open.
pub(crate) fn close_pull_request(tx: &Tx<'_>, request: &PullRequest, agent: &str) -> Result<bool> {
    if !is_unchanged(tx, request)? {
        return Ok(false);
    }
    tx.mark_closed(request.id)?;
    tx.note_entries_in_review()?;
    let (branch, url) = (request.branch.clone(), request.url.clone());
    tx.record(None, Some(agent), &QueueEvent::PullRequestClosed { branch, url })?;
    tx.announce_work().map(|()| true)
}
