//! The problems of work that does not fit its target.

use land_runner::text::quote;

use super::{Problem, refused, usage};
use crate::error::TargetError;

pub(super) fn of_target(error: &TargetError) -> Problem {
    match error {
        TargetError::CarriesAnother { branch, to, from, .. } => {
            let (branch, to, from) = (quote(branch), quote(to), quote(from));
            let hint = format!(
                "on {branch}: land sync --target {to}, which keeps only its own commits or says how to, \
                 then land enqueue; \
                 or, if it is meant for {from}: land sync --target {from}, then land enqueue; \
                 only if {to} is to get all of those commits: land enqueue {branch} --target {to}"
            );
            refused(error, "wrong_target", hint)
        }
        TargetError::Ambiguous { .. } => usage(error, "ambiguous_target", "run it again with --target BRANCH"),
        TargetError::PeerOfAnother { peer, theirs, .. } => refused(
            error,
            "wrong_target",
            format!(
                "land sync; or, to move this branch there too: land sync --target {} --onto {}",
                quote(theirs),
                quote(peer)
            ),
        ),
        TargetError::AfterAnother { entry, .. } => {
            usage(error, "wrong_target", format!("land wait {}, then land enqueue without --after", entry.id))
        }
        TargetError::ProposalOfAnother { theirs, .. } => usage(
            error,
            "bad_branch",
            format!("land promote --target {}; or give --branch another name", quote(theirs)),
        ),
        TargetError::BackportOfMerge { to, .. } => refused(
            error,
            "nothing_to_backport",
            format!(
                "land worktree add NAME --target {}; in there: git cherry-pick -x COMMIT for each that you want, \
                 then land enqueue",
                quote(to)
            ),
        ),
        TargetError::BackportToOwn { entry, .. } => usage(
            error,
            "wrong_target",
            format!("land backport {} --target ANOTHER; land status lists the targets", entry.id),
        ),
        TargetError::BackportOfUnlanded { entry, state } => {
            refused(error, "not_landed", format!("land {} {}", if state.is_open() { "wait" } else { "show" }, entry.id))
        }
        TargetError::BackportOfNothing { entry } => {
            refused(error, "nothing_to_backport", format!("land show {}", entry.id))
        }
    }
}
