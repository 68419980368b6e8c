//! What an agent is told when it starts, and while it edits.

use std::path::Path;
use std::time::Duration;

use land_runner::Project;
use land_runner::clock::{Timestamp, WallClock};
use land_runner::model::{Entry, State, TargetId};
use land_runner::text::{count, shorten};

use super::{Speaker, open_around};
use crate::coordination::seat;
use crate::coordination::tables::{self, Recipient};
use crate::error::Result;
use crate::ops::coordination::{Notice, Writer, list};
use crate::ops::{Caller, Outcome};

/// These keep a briefing under the 10,000 characters that Claude Code passes on.
const CLAIMS_SHOWN: u32 = 15;
pub(super) const ENTRIES_SHOWN: usize = 5;
const NOTICES_SHOWN: usize = 8;
const LONGEST_LINE: usize = 300;

const GUEST: &str = "You share this worktree, its branch and its claims with the agent that started you. \
    For work that should land by itself: land worktree add NAME, and give that path as `worktree` to land's MCP tools.";

const RECENT: u32 = 100;
const BETWEEN_CATCH_UPS: Duration = Duration::from_secs(3);

pub(super) fn open_at(folder: &Path, agent: Option<&str>) -> Result<Option<Caller>> {
    open_around(&folder.canonicalize().unwrap_or_else(|_| folder.to_owned()), agent)
}

pub(super) fn item(text: &str) -> String {
    format!("- {}", shorten(&text.replace('\n', " "), LONGEST_LINE))
}

/// The next step is kept whole for as long as it can be, since it is the part to act on.
pub(super) fn item_with_hint(message: &str, hint: &str) -> String {
    format!("{}\n  next: {}", shorten(&item(message), LONGEST_LINE * 2 / 3), shorten(hint, LONGEST_LINE / 2))
}

/// Who holds what, and how the agent's own entries stand.
pub fn briefing(folder: &Path, agent: Option<&str>, speaker: &Speaker) -> Result<Option<String>> {
    let Some(caller) = open_at(folder, agent)? else { return Ok(None) };
    let _ = crate::install::guard_worktree(&caller, &caller.folder);
    speaker.settle_in(caller.project.repo.git_dir());
    let mut lines = vec![format!(
        "land coordinates the agents in this repository, and you are {}. Claim files before you edit them \
         (land claim PATH -i INTENT), and land committed work with: land enqueue --wait",
        caller.agent
    )];
    let own = caller
        .project
        .for_own_worktree()
        .map_or_else(|_| caller.project.store.for_target(TargetId::DEFAULT), |own| own.store);
    lines.extend(
        own.target_in_events()?.map(|main| format!("The work in this worktree is for {main}, and lands there.")),
    );
    let (held, here) = (list(&caller.project, Some(CLAIMS_SHOWN))?, seat::name(&caller.project.repo));
    lines.push(if held.claims.is_empty() { "Nobody holds a claim." } else { "Claims:" }.into());
    for claim in &held.claims {
        let holder = if claim.worktree == here || claim.agent == caller.agent { "you" } else { &claim.agent };
        lines.push(item(&format!("{}, by {holder}: {}", claim.scope, claim.intent)));
    }
    let more = (held.total as usize).saturating_sub(held.claims.len());
    lines.extend((more > 0).then(|| format!("- and {more} more: land claims")));

    if speaker.is_guest_in(caller.project.repo.git_dir()) {
        lines.push(GUEST.into());
        return Ok(Some(lines.join("\n")));
    }
    let branch = caller.project.repo.current_branch()?;
    let mut entries = [caller.project.store.open_entries_of_any_target()?, standing_rejections(&caller)?].concat();
    entries.retain(|entry| is_own(&caller, branch.as_deref(), entry));
    lines.extend((!entries.is_empty()).then(|| "Your entries:".into()));
    for Outcome { message, hint, .. } in entries.into_iter().take(ENTRIES_SHOWN).map(Outcome::without_log) {
        lines.push(item_with_hint(&message, &hint.unwrap_or_default()));
    }
    lines.extend(own.pause()?.map(|pause| item(&format!("The queue is paused: {}", pause.message))));
    lines.extend(deliver(&caller)?);
    Ok(Some(lines.join("\n")))
}

/// Whether the caller enqueued the entry, or has its branch checked out.
pub(super) fn is_own(caller: &Caller, current_branch: Option<&str>, entry: &Entry) -> bool {
    entry.agent == caller.agent || Some(entry.branch.as_str()) == current_branch
}

/// The rejected entries whose branch has not been enqueued again.
fn standing_rejections(caller: &Caller) -> Result<Vec<Entry>> {
    let mut standing = Vec::new();
    for Project { store, .. } in caller.project.every_target()? {
        for entry in store.recently_settled(RECENT)?.into_iter().filter(|entry| entry.state == State::Rejected) {
            let is_latest = store.latest_entry_of(&entry.branch)?.is_some_and(|latest| latest.id == entry.id);
            standing.extend(is_latest.then_some(entry));
        }
    }
    Ok(standing)
}

/// Delivers the oldest notices of whoever works in the caller's worktree. The rest come with the next edit.
pub(super) fn news(caller: &Caller) -> Result<Option<String>> {
    if can_wait(caller)? { Ok(None) } else { deliver(caller) }
}

/// Working out what a landing means for a worktree takes git and a write. While the queue is busy,
/// a burst of edits pays for that once, unless a notice is already waiting.
fn can_wait(Caller { project, agent, .. }: &Caller) -> Result<bool> {
    let Some(latest) = project.store.recently_settled(1)?.pop().map(|entry| entry.id.to_string()) else {
        return Ok(false);
    };
    let note = project.repo.git_dir().join("land-caught-up");
    if std::fs::read_to_string(&note).is_ok_and(|seen| seen == latest) {
        return Ok(false);
    }
    let recipient = Recipient { agent, worktree: Some(&seat::name(&project.repo)) };
    if Timestamp::modified(&note).is_some_and(|then| then.elapsed() < BETWEEN_CATCH_UPS)
        && tables::notices_for(&project.store, recipient)?.iter().all(|notice| notice.was_shown)
    {
        return Ok(true);
    }
    let _ = std::fs::write(&note, latest);
    Ok(false)
}

fn deliver(caller: &Caller) -> Result<Option<String>> {
    Ok(describe(Writer::new(&caller.project, &caller.agent).take_notices(NOTICES_SHOWN)?))
}

pub(super) fn describe(mut notices: Vec<Notice>) -> Option<String> {
    // One agent may go by several names here, and be told under each.
    notices.dedup_by(|one, other| one.message == other.message);
    let mut lines = vec![format!("land has {} for you:", count(notices.len(), "notice"))];
    lines.extend(notices.iter().map(|notice| item_with_hint(&notice.message, &notice.hint)));
    (!notices.is_empty()).then(|| lines.join("\n"))
}
