//! The kinds of notice, and finding those that wait. `landed` and `rejected` are named after the entry's state.

use land_runner::config::Loaded;
use land_runner::model::{Entry, EntryId, State};
use land_runner::text::count;
use land_runner::{Project, Result};

use super::tables::{self, Notice, Recipient};
use super::{catch_up, overtaken, upkeep};
use crate::caller::Caller;

pub const CLAIM_FREED: &str = "claim_freed";
pub const CLAIM_STOLEN: &str = "claim_stolen";
pub const CLAIM_EXPIRING: &str = "claim_expiring";
pub const CLAIM_EXPIRED: &str = "claim_expired";
pub const FINDING: &str = "finding";
pub const FINDING_RESOLVED: &str = "finding_resolved";
pub const STAGING_CHANGED: &str = "staging_changed";
pub const REPAIRED: &str = "repaired";
pub const APPROVED: &str = "approved";
const MAIN_REWRITTEN: &str = "main_rewritten";

/// Tells the author of each open entry that staging has started again. `again` are the entries that the rebuild made.
pub fn tell_of_rebuild(project: &Project, loaded: &Loaded, again: &[Entry]) -> Result<()> {
    let (main, staging) = (&loaded.policy.target.main, &loaded.policy.target.staging);
    project.store.write(|tx| {
        for entry in tx.open_entries()? {
            let is_again = again.iter().any(|other| other.id == entry.id);
            let fate = if is_again { "lands your earlier work again" } else { "will land" };
            let message = format!(
                "{main} was rewritten, and {staging} starts again; {} {fate}, without the dropped commits",
                entry.label()
            );
            tables::notify(
                tx,
                &entry.agent,
                MAIN_REWRITTEN,
                &message,
                &format!("land wait {}, then land sync", entry.id),
            )?;
        }
        Ok(())
    })
}

/// Brings the notices up to date, and leaves them undelivered.
pub fn waiting(project: &Project, recipient: Recipient<'_>) -> Result<Vec<Notice>> {
    Ok(current(project, recipient)?.into_iter().filter(|notice| !notice.was_shown).collect())
}

/// Like `waiting`, with those that a reply has shown.
pub fn current(project: &Project, recipient: Recipient<'_>) -> Result<Vec<Notice>> {
    upkeep::refresh(project)?;
    catch_up::look_at_landings(project, recipient.agent)?;
    overtaken::sift(project, tables::notices_for(&project.store, recipient)?)
}

/// Keeps the verdicts that a reply has just shown to the caller from being delivered as news.
pub fn note_shown(caller: &Caller, verdicts: &[(EntryId, State)]) {
    let project = &caller.project;
    let note = || {
        upkeep::refresh(project)?;
        let mut notices = tables::notices_for(&project.store, Recipient { agent: &caller.agent, worktree: None })?;
        let tells = |notice: &Notice, (id, state): &(EntryId, State)| {
            notice.entry == Some(*id) && notice.kind == state.as_str()
        };
        notices.retain(|notice| !notice.was_shown && verdicts.iter().any(|verdict| tells(notice, verdict)));
        if notices.is_empty() {
            return Ok(None);
        }
        project.store.write_if_free(|tx| notices.iter().try_for_each(|notice| tables::mark_shown(tx, notice.id)))
    };
    if verdicts.iter().any(|(_, state)| !state.is_open()) {
        // At worst the agent hears it twice.
        let _ = note();
    }
}

/// One line for stderr, if notices are waiting for the caller.
pub fn mention_of_notices(caller: &Caller) -> Option<String> {
    let notices = waiting(&caller.project, Recipient { agent: &caller.agent, worktree: None }).ok()?;
    let kinds = std::collections::BTreeSet::from_iter(notices.iter().map(|notice| notice.kind.as_str()));
    let kinds = Vec::from_iter(kinds).join(", ");
    (!notices.is_empty()).then(|| format!("{} waiting ({kinds}): land notices", count(notices.len(), "notice")))
}
