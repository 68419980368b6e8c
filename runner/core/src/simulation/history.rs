//! The imagined store's record of runs, from which flakes and costs are worked out as the real runner does.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use super::StartedRun;
use crate::flakes::{PAST_RUNS_USED, PastRun, RunTests};
use crate::id::{CommitId, EntryId, TreeId};
use crate::name::CheckName;

/// One unit of imagined time. It is long, so that no probe counts as cheap merely for being short.
const UNIT: Duration = Duration::from_secs(300);

pub(super) fn duration_of(run: &StartedRun) -> Duration {
    UNIT.mul_f64(run.takes)
}

fn hash_of(tree: &[EntryId]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    tree.hash(&mut hasher);
    hasher.finish().to_be_bytes()
}

#[derive(Default)]
pub(super) struct History {
    runs: Vec<PastRun>,
    landed: HashSet<EntryId>,
}

impl History {
    pub(super) fn add(
        &mut self,
        run: &StartedRun,
        passed: Vec<CheckName>,
        failed: Option<CheckName>,
        tests: Option<RunTests>,
    ) {
        let cars = run.experiment.cars.clone();
        self.runs.push(PastRun {
            purpose: run.experiment.purpose,
            base: CommitId::from_bytes(&hash_of(&run.tree[..run.tree.len() - cars.len()])),
            commit: CommitId::from_bytes(&hash_of(&run.tree)),
            tree: TreeId::from_bytes(&hash_of(&run.tree)),
            cars,
            have_cars_landed: false,
            took: duration_of(run),
            passed,
            failed,
            tests,
        });
    }

    pub(super) fn note_landed(&mut self, cars: &[EntryId]) {
        self.landed.extend(cars);
    }

    /// The latest runs, oldest first.
    pub(super) fn latest(&mut self) -> &[PastRun] {
        let first = self.runs.len().saturating_sub(PAST_RUNS_USED);
        for run in self.runs[first..].iter_mut().filter(|run| !run.have_cars_landed) {
            run.have_cars_landed = run.cars.iter().all(|car| self.landed.contains(car));
        }
        &self.runs[first..]
    }
}
