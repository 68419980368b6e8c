//! The failed tests that a repair silences. The base may lack them, so comparing with the base does not show that.

use std::collections::BTreeSet;

use super::changes_between;
use crate::error::Result;
use crate::model::{TestName, TestResults};
use crate::project::Project;
use crate::train::assemble::ReplayedCar;

/// The tests that the car's earlier versions were rejected for, and that it skips or removes. `reports` are its train's.
pub(super) fn silenced_by(
    project: &Project,
    car: &ReplayedCar,
    reports: &[&TestResults],
) -> Result<BTreeSet<TestName>> {
    let Project { repo, store } = project;
    let mut silenced = BTreeSet::new();
    let mut entry = store.entry(car.landing.entry)?;
    while let Some(earlier) = entry.fixes {
        entry = store.entry(earlier)?;
        let failed = entry.rejection().into_iter().flat_map(|rejection| &rejection.failed_tests);
        let mut not_run = Vec::from_iter(failed.map(|test| &test.name));
        not_run.retain(|test| !reports.iter().any(|now| now.has_run(test)));
        let (skipped, absent): (Vec<_>, Vec<_>) =
            not_run.into_iter().partition(|test| reports.iter().any(|now| now.has_skipped(test)));
        silenced.extend(skipped.into_iter().cloned());
        // A file that fails to load is reported as a test too, and that one rightly vanishes.
        if !absent.is_empty() && repo.has_object(entry.head.as_str())? {
            let changes = changes_between(repo, [&entry.head, &car.landing.commit], car.changed.iter())?;
            silenced.extend(absent.into_iter().filter(|test| changes.removes(test)).cloned());
        }
    }
    Ok(silenced)
}
