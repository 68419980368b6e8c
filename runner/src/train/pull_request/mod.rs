//! Pull requests: proposing what has not shipped, and following what becomes of it.
//!
//! Staging only moves forward, so it keeps its own commits when a forge squashes or rebases them. Each merged request
//! therefore gets an *outcome*: a commit with main's tree whose parents are main and the commit of staging that was
//! proposed. Staging takes that in like any new commit of main, under the gate. From then on git's own ancestry says
//! what has shipped.

mod commits;
mod description;
mod draft;
mod duty;
mod fates;
mod follow;
mod merges;
mod open;
mod outcome;
mod shipping;

pub use self::draft::Draft;
pub use self::duty::FOLLOW_PULL_REQUESTS;
pub(super) use self::follow::{follow, follow_if_reachable, is_plainly_open};
pub use self::follow::{say_closed, say_merged};
pub(super) use self::open::{is_opening_due, open_if_due};
pub(super) use self::outcome::outcome_to_take_in;
pub use self::shipping::{newest_main, note_shipped, unshipped_commits};

use crate::config::Policy;
use crate::error::Result;
use crate::git::Remote;
use crate::lease::Lease;
use crate::project::Project;
use crate::store::Tx;

/// Whoever deals with a pull request: a runner, under its lease, or a command.
#[derive(Clone, Copy)]
pub struct Proposer<'a> {
    pub project: &'a Project,
    pub policy: &'a Policy,
    pub lease: Option<&'a Lease>,
    pub should_stop: &'a dyn Fn() -> bool,
}

impl Proposer<'_> {
    fn write<T>(&self, change: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        match self.lease {
            Some(lease) => lease.write(&self.project.store, change),
            None => self.project.store.write(change),
        }
    }

    fn remote(&self) -> Option<Remote<'_>> {
        super::staging::remote(&self.project.repo, self.policy, self.should_stop)
    }

    fn merger(&self) -> crate::git::Merger<'_> {
        let limit = crate::process::Limit::for_git(self.policy.gate.timeout.map(|limit| limit.0), self.should_stop);
        crate::git::Merger::new(&self.project.repo).within(limit)
    }
}
