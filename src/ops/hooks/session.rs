//! What an agent is told when it starts, while it edits, and when it stops.

use std::path::Path;
use std::time::Duration;

use land_runner::clock::{Timestamp, WallClock};
use land_runner::model::{Entry, State};
use land_runner::text::{count, shorten};

use super::open_around;
use crate::coordination::seat;
use crate::coordination::tables::{self, Recipient};
use crate::error::Result;
use crate::ops::coordination::{Notice, Writer, list};
use crate::ops::{Caller, Outcome};

/// These keep a briefing under the 10,000 characters that Claude Code passes on.
const CLAIMS_SHOWN: u32 = 15;
const ENTRIES_SHOWN: usize = 5;
const NOTICES_SHOWN: usize = 8;
const LONGEST_LINE: usize = 300;

const RECENT: u32 = 100;
const BETWEEN_CATCH_UPS: Duration = Duration::from_secs(3);

fn open_at(folder: &Path, agent: Option<&str>) -> Result<Option<Caller>> {
    open_around(&folder.canonicalize().unwrap_or_else(|_| folder.to_owned()), agent)
}

fn item(text: &str) -> String {
    format!("- {}", shorten(&text.replace('\n', " "), LONGEST_LINE))
}

/// The next step is kept whole for as long as it can be, since it is the part to act on.
fn item_with_hint(message: &str, hint: &str) -> String {
    format!("{}\n  next: {}", shorten(&item(message), LONGEST_LINE * 2 / 3), shorten(hint, LONGEST_LINE / 2))
}

/// Who holds what, and how the agent's own entries stand.
pub fn briefing(folder: &Path, agent: Option<&str>) -> Result<Option<String>> {
    let Some(caller) = open_at(folder, agent)? else { return Ok(None) };
    let _ = crate::install::guard_worktree(&caller, &caller.folder);
    let mut lines = vec![format!(
        "land coordinates the agents in this repository, and you are {}. Claim files before you edit them \
         (land claim PATH -i INTENT), and land committed work with: land enqueue --wait",
        caller.agent
    )];
    let (held, here) = (list(&caller.project, Some(CLAIMS_SHOWN))?, seat::name(&caller.project.repo));
    lines.push(if held.claims.is_empty() { "Nobody holds a claim." } else { "Claims:" }.into());
    for claim in &held.claims {
        let holder = if claim.worktree == here || claim.agent == caller.agent { "you" } else { &claim.agent };
        lines.push(item(&format!("{}, by {holder}: {}", claim.scope, claim.intent)));
    }
    let more = (held.total as usize).saturating_sub(held.claims.len());
    lines.extend((more > 0).then(|| format!("- and {more} more: land claims")));

    let branch = caller.project.repo.current_branch()?;
    let mut entries = [caller.project.store.open_entries()?, standing_rejections(&caller)?].concat();
    entries.retain(|entry| entry.agent == caller.agent || Some(entry.branch.as_str()) == branch.as_deref());
    lines.extend((!entries.is_empty()).then(|| "Your entries:".into()));
    for Outcome { message, hint, .. } in entries.into_iter().take(ENTRIES_SHOWN).map(Outcome::without_log) {
        lines.push(item_with_hint(&message, &hint.unwrap_or_default()));
    }
    lines.extend(caller.project.store.pause()?.map(|pause| item(&format!("The queue is paused: {}", pause.message))));
    lines.extend(deliver(&caller, |_| true)?);
    Ok(Some(lines.join("\n")))
}

/// The rejected entries whose branch has not been enqueued again.
fn standing_rejections(caller: &Caller) -> Result<Vec<Entry>> {
    let (store, mut standing) = (&caller.project.store, Vec::new());
    for entry in store.recently_settled(RECENT)?.into_iter().filter(|entry| entry.state == State::Rejected) {
        let is_latest = store.latest_entry_of(&entry.branch)?.is_some_and(|latest| latest.id == entry.id);
        standing.extend(is_latest.then_some(entry));
    }
    Ok(standing)
}

/// Delivers the oldest notices of whoever works in the caller's worktree. The rest come with the next edit.
pub(super) fn news(caller: &Caller) -> Result<Option<String>> {
    if can_wait(caller)? { Ok(None) } else { deliver(caller, |_| true) }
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
        && tables::notices_for(&project.store, recipient)?.is_empty()
    {
        return Ok(true);
    }
    let _ = std::fs::write(&note, latest);
    Ok(false)
}

fn deliver(caller: &Caller, is_wanted: impl Fn(&Notice) -> bool) -> Result<Option<String>> {
    let mut room = 0..NOTICES_SHOWN;
    let writer = Writer::new(&caller.project, &caller.agent);
    let mut notices = writer.take_notices(|notice| is_wanted(notice) && room.next().is_some())?;
    // One agent may go by several names here, and be told under each.
    notices.dedup_by(|one, other| one.message == other.message);
    let mut lines = vec![format!("land has {} for you:", count(notices.len(), "notice"))];
    lines.extend(notices.iter().map(|notice| item_with_hint(&notice.message, &notice.hint)));
    Ok((!notices.is_empty()).then(|| lines.join("\n")))
}

/// A reason to go on, if a rejection is unread and still stands. Saying it delivers it.
pub fn reminder(folder: &Path, agent: Option<&str>) -> Result<Option<String>> {
    let Some(caller) = open_at(folder, agent)? else { return Ok(None) };
    let standing = standing_rejections(&caller)?;
    let still_stands = |notice: &Notice| standing.iter().any(|entry| notice.entry == Some(entry.id));
    let unread = deliver(&caller, still_stands)?;
    Ok(unread.map(|news| format!("Your work has not landed. Fix it, or tell the user that it was rejected.\n{news}")))
}
