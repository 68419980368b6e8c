//! The rejections that their authors have not answered, by who is dealing with them.

use land_runner::config::Fix;
use land_runner::model::EntryId;
use land_runner::store::Queries;
use land_runner::text::count;
use land_runner::{Result, queue};

use super::{Attention, Concern, Status};

#[derive(Default)]
pub(super) struct Rejections {
    pub unanswered: Vec<EntryId>,
    pub repairing: Vec<EntryId>,
}

impl Rejections {
    pub(super) fn read(store: &Queries, fix: &Fix) -> Result<Self> {
        let mut rejections = Self::default();
        for entry in store.unanswered_rejections()? {
            if queue::fix_state(store, fix, &entry)?.is_in_hand() {
                rejections.repairing.push(entry.id);
            } else {
                rejections.unanswered.push(entry.id);
            }
        }
        Ok(rejections)
    }
}

/// Only a runner starts the fixer, and after a reboot there is none.
pub(super) fn no_runner_for_fixer(status: &Status) -> Option<Attention> {
    (status.runner.is_none() && !status.repairing.is_empty()).then(|| Attention {
        code: Concern::NoRunner,
        message: format!(
            "no runner is alive, with {} waiting for the fixer",
            count(status.repairing.len(), "rejection")
        ),
        hint: "land run".into(),
        stops_the_queue: false,
    })
}
