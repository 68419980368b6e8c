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
        for test in failed.map(|test| &test.name).filter(|test| !reports.iter().any(|now| now.has_run(test))) {
            // A file that fails to load is reported as a test too, and that one rightly vanishes.
            let is_removed = || -> Result<bool> {
                Ok(repo.has_object(entry.head.as_str())?
                    && changes_between(repo, [&entry.head, &car.landing.commit], car.changed.iter())?.removes(test))
            };
            if reports.iter().any(|now| now.has_skipped(test)) || is_removed()? {
                silenced.insert(test.clone());
            }
        }
    }
    Ok(silenced)
}
