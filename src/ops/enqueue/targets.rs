//! Which queue each branch goes into, and whether it fits there.

use land_runner::model::{CommitId, Target};
use land_runner::project::targets::Targets;
use land_runner::text::{count, quote};

use crate::error::{Result, TargetError};
use crate::ops::Caller;

/// The branches that go into one target's queue, with the caller at that target.
pub struct Group {
    pub caller: Caller,
    pub branches: Vec<String>,
}

/// Sorts the branches by their targets, and keeps their order within each.
pub fn by_target(caller: &Caller, targets: &Targets<'_>, branches: &[String]) -> Result<Vec<Group>> {
    let mut groups: Vec<Group> = Vec::new();
    for branch in branches {
        let caller = caller.at_target_of(targets, branch)?;
        match groups.iter_mut().find(|group| group.caller.project.store.target() == caller.project.store.target()) {
            Some(group) => group.branches.push(branch.clone()),
            None => groups.push(Group { caller, branches: vec![branch.clone()] }),
        }
    }
    Ok(groups)
}

/// Refuses a branch that has another target's own commits, unless the caller has named the target.
pub fn check_fit(caller: &Caller, targets: &Targets<'_>, target: &Target, branch: &str, head: &CommitId) -> Result<()> {
    let (main, undo) = (&target.main, format!("if that is not meant: land cancel {}", quote(branch)));
    match targets.carried_to(target, head)? {
        Some(carried) if !caller.has_named_target => return Err(TargetError::carries(branch, &carried, target).into()),
        Some(carried) => caller.warn(format!(
            "{branch} brings {} of {} to {main}\n  {undo}, then, on that branch: land sync --target {}",
            count(carried.commits, "commit"),
            carried.from.main,
            quote(main)
        )),
        None => {}
    }
    // Only advice, and a damaged history is for the runner to reject.
    if let Ok(Some((protected, commits))) = targets.protected_carried_to(target, head) {
        caller.warn(format!(
            "{branch} brings {} of the protected branch {protected} to {main}\n  {undo}; \
             to land work on {protected}, add [[targets]] with main = {protected:?} to .land.toml",
            count(commits, "commit")
        ));
    }
    Ok(())
}

/// A branch may be wanted on two targets, but more often its first enqueue was a mistake.
pub(super) fn warn_of_other_queue(caller: &Caller, target: &Target, branch: &str) -> Result<()> {
    let store = &caller.project.store;
    let Some(other) = store.latest_entry_of_any_target(branch)?.filter(|other| other.target != target.id) else {
        return Ok(());
    };
    let (id, main) = (other.id, other.target_main);
    if other.state.is_open() {
        caller.warn(format!(
            "{branch} is also in the queue of {main}, as #{id}\n  if that is not meant: land cancel {id}"
        ));
    } else if store.is_unanswered(id)? {
        caller.warn(format!(
            "this takes the place of #{id}, which was rejected for {main}\n  \
             if it is wanted there too, once it has landed: land backport {} --target {}",
            quote(branch),
            quote(&main)
        ));
    }
    Ok(())
}
