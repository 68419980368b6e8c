//! Bringing a landed entry's change to another target.

use land_runner::model::{BranchName, Entry, Shipping};
use land_runner::store::{EventFilter, NewEntry, Store};
use land_runner::{Project, train};

use super::stacks::Span;
use super::{Arrival, admit, describe};
use crate::error::{QueueError, Result, TargetError};
use crate::ops::wait::Entries;
use crate::ops::{Caller, find_entry};

/// Enqueues the change of a landed entry for the caller's target.
pub fn backport(caller: &Caller, name: &str, no_run: bool) -> Result<Entries> {
    let (loaded, original) = (caller.policy()?.with_gate()?, find_entry(caller, name)?);
    let (Project { repo, store }, target) = (&caller.project, &loaded.policy.target);
    if original.target == target.id {
        let error = TargetError::BackportToOwn { entry: original.reference(), main: target.main.clone() };
        return Err(error.into());
    }
    // A repair, by the fixer or by hand, has this name too.
    let branch = BranchName::from(format!("backport-{}-{}", original.id, target.main));
    let staging = train::latest_staging(&caller.project, &loaded)?;
    if let Some(earlier) = store.latest_entry_of(&branch)?
        && (earlier.state.is_open() || train::Landed::on(&caller.project, &staging).has_entry(&earlier)?)
    {
        if earlier.shipping == Some(Shipping::TakenOut) {
            let way_back = store.hint_for_target(&train::how_to_bring_back(&earlier));
            return Err(QueueError::WasTakenOut { entry: earlier.reference(), way_back }.into());
        }
        return admit(&[(caller, Arrival::Repeat(earlier.id))], repo.prepare_pins([]), no_run);
    }
    let Some(landed) = original.landed() else {
        return Err(
            TargetError::BackportOfUnlanded { entry: original.reference(), state: original.state.word() }.into()
        );
    };
    if train::has_landed_own_merges(repo, &original)? {
        let (main, to) = (original.target_main.clone(), target.main.clone());
        return Err(TargetError::BackportOfMerge { entry: original.reference(), main, to }.into());
    }
    let commits = train::backport_commits(repo, landed)?;
    let head = commits.last().cloned().ok_or_else(|| TargetError::BackportOfNothing { entry: original.reference() })?;
    if let Some(fate) = fate_since_landing(store, &original)? {
        caller.warn(format!("{fate}\n  if that is not meant here: land cancel {branch}"));
    }
    let what = original.summary.as_ref().map(|summary| format!(": {summary}")).unwrap_or_default();
    let summary = Some(format!("Backport of {} from {}{what}", original.label(), original.target_main));
    let pins = repo.prepare_pins([head.clone()]);
    let span = Span { commits, fork: Some(landed.on.clone()), is_stacked: false };
    let new = NewEntry { backports: Some(original.id), summary, ..describe(caller, branch, head, span) };
    admit(&[(caller, Arrival::New(Box::new(new)))], pins, no_run)
}

/// A warning if the entry has since been reverted, or reviewers have edited it or taken it out.
fn fate_since_landing(store: &Store, original: &Entry) -> Result<Option<String>> {
    let (label, main) = (original.label(), &original.target_main);
    if let Some(revert) = store.for_target(original.target).revert_of(original.id)? {
        return Ok(Some(format!("{label} was reverted on {main}, by #{}", revert.id)));
    }
    let by_reviewers =
        EventFilter { entry: Some(original.id), kind: Some("taken_out,edited".into()), ..Default::default() };
    Ok(store.events(&by_reviewers)?.pop().map(|event| {
        format!("this backports {label} as it landed, but {}", event.data["detail"].as_str().unwrap_or_default())
    }))
}
