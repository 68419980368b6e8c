//! The known flaky tests: listing them, noting them on entries, and telling their authors.

use land_core::flakes::{Flake, KnownFlakes, PastRun};

use super::flakes::remembered_since;
use crate::clock::Timestamp;
use crate::config::{Check, Policy};
use crate::error::Result;
use crate::model::{CheckName, Entry, EntryId, FailedTest, QueueEvent, TestName};
use crate::store::{EventFilter, Queries, Tx};
use crate::text::count;

/// A test that has failed on trees that are good.
pub struct FlakyTest {
    pub check: Check,
    pub name: TestName,
    pub flake: Flake,
    /// The landed entry that added it, if that is known.
    pub brought_by: Option<Entry>,
}

impl FlakyTest {
    fn how_often(&self) -> String {
        format!("has failed {} on trees that are good", count(self.flake.failures as usize, "time"))
    }
}

/// The tests that have flaked since then, the costliest first.
pub fn flaky_tests(store: &Queries, policy: &Policy, since: Timestamp) -> Result<Vec<FlakyTest>> {
    flaky_tests_if_landed(store, policy, since, &[])
}

/// Like `flaky_tests`, once these cars have landed.
fn flaky_tests_if_landed(
    store: &Queries,
    policy: &Policy,
    since: Timestamp,
    cars: &[EntryId],
) -> Result<Vec<FlakyTest>> {
    if !store.has_tests_since(since)? {
        return Ok(Vec::new());
    }
    let landing = |run: PastRun| PastRun {
        have_cars_landed: run.have_cars_landed || run.cars.iter().all(|car| cars.contains(car)),
        ..run
    };
    let runs = Vec::from_iter(store.past_runs(since)?.into_iter().map(landing));
    let mut found = Vec::new();
    for check in policy.checks() {
        for (name, flake) in KnownFlakes::of(&CheckName::from(check.name.as_str()), &runs).tests {
            let brought_by = store.entry_that_brought_test(&check.name, &name)?;
            found.push(FlakyTest { check: check.clone(), name, flake, brought_by });
        }
    }
    found.sort_by_key(|test| std::cmp::Reverse(test.flake.cost));
    Ok(found)
}

/// For each of these cars, which are about to land, the tests that flaked in its runs. A car with none is left out.
pub(super) fn beside(store: &Queries, policy: &Policy, cars: &[EntryId]) -> Result<Vec<(EntryId, Vec<FailedTest>)>> {
    let flaky = flaky_tests_if_landed(store, policy, remembered_since(), cars)?;
    let describe = |test: &FlakyTest| FailedTest {
        name: test.name.clone(),
        message: test.how_often(),
        command: test.check.command_for(&test.name),
    };
    let of_car =
        |car: EntryId| Vec::from_iter(flaky.iter().filter(|test| test.flake.cars.contains(&car)).map(describe));
    Ok(cars.iter().map(|&car| (car, of_car(car))).filter(|(_, tests)| !tests.is_empty()).collect())
}

/// The flaky tests whose authors have yet to be told.
pub(super) fn untold(store: &Queries, policy: &Policy) -> Result<Vec<FlakyTest>> {
    let mut untold = Vec::new();
    for flaky in flaky_tests(store, policy, remembered_since())? {
        let Some(entry) = flaky.brought_by.as_ref().filter(|_| !flaky.flake.looks_like_outages) else { continue };
        let name = flaky.name.to_string();
        let events = store.events(&EventFilter { entry: Some(entry.id), ..EventFilter::default() })?;
        if !events.iter().any(|event| matches!(event.read(), Some(QueueEvent::FlakyTest { test, .. }) if test == name))
        {
            untold.push(flaky);
        }
    }
    Ok(untold)
}

pub(super) fn tell_author(tx: &Tx<'_>, flaky: &FlakyTest) -> Result<()> {
    let Some(entry) = &flaky.brought_by else { return Ok(()) };
    let to_see_it = flaky.check.command_for(&flaky.name).map(|command| format!("; to see it fail, repeat: {command}"));
    let event = QueueEvent::FlakyTest {
        branch: entry.branch.clone(),
        test: flaky.name.to_string(),
        detail: format!("the test {}, which it added, {}", flaky.name, flaky.how_often()),
        hint: format!("make it steady without skipping it, then land enqueue{}", to_see_it.unwrap_or_default()),
    };
    tx.record(Some(entry.id), None, &event)
}
