//! Reads the history of flakes for the engine, and repeats the runs outside the queue that a known flake has failed.

use std::time::Duration;

use land_core::experiment::Failure;
use land_core::flakes::{KnownFlakes, RedStreak};

use crate::clock::{Timestamp, WallClock};
use crate::config::Policy;
use crate::error::Result;
use crate::gate::{self, Attempt, Job, Report};
use crate::model::{Pause, Purpose, Run, TestName};
use crate::project::Project;
use crate::store::Queries;
use crate::text::some_of;

/// A test that has not flaked for this long is taken to be mended.
const MEMORY: Duration = Duration::from_secs(14 * 24 * 3600);

pub(super) fn remembered_since() -> Timestamp {
    Timestamp::now().minus(MEMORY)
}

/// What the engine needs to know of a red of `check`. Ask after the run is recorded.
pub(super) fn failure_of(store: &Queries, policy: &Policy, check: &str, report: &Report) -> Result<Failure> {
    let failed = report.tests_of(check).into_iter().flat_map(|results| results.failed());
    let tests = failed.map(|(test, _)| test.clone()).collect();
    let can_probe = policy.checks().iter().any(|other| other.name == check && other.can_probe());
    Ok(Failure::new(check.into(), tests, can_probe, &store.past_runs(remembered_since())?))
}

/// Of a red run: its failed tests if they were few, and the known flakes of its check.
fn read_red(store: &Queries, run: &Run) -> Result<Option<(Vec<TestName>, KnownFlakes)>> {
    let Some(failure) = run.failure() else { return Ok(None) };
    let failed = store.tests_of_run(run.id)?.map(|tests| tests.failed).unwrap_or_default();
    Ok(Some((failed, KnownFlakes::of(&failure.check, &store.past_runs(remembered_since())?))))
}

/// Like `gate::run_now`, but it runs the job again while a known flake is a likely cause of its reds.
pub(super) fn run_past_flakes(
    project: &Project,
    policy: &Policy,
    purpose: (Purpose, Option<i64>),
    job: &Job,
    should_stop: &dyn Fn() -> bool,
) -> Result<Attempt> {
    let mut reds = RedStreak::default();
    loop {
        let attempt = gate::run_now(project, policy, purpose, job, should_stop)?;
        let Some((failed, flakes)) = read_red(&project.store, &attempt.run)? else { return Ok(attempt) };
        reds.add(&failed, &flakes);
        if !reds.is_worth_repeating() {
            return Ok(attempt);
        }
    }
}

/// Adds the tests to the words of a pause for a red base, whose last red was `run`.
pub(super) fn name_tests(store: &Queries, run: &Run, mut pause: Pause) -> Result<Pause> {
    let Some((failed, flakes)) = read_red(store, run)? else { return Ok(pause) };
    let mut facts = Vec::new();
    if let Some(entry) = run.entries.last() {
        pause.message = format!("the gate flakes too often to judge #{entry}, so nobody is blamed.");
    }
    if !failed.is_empty() {
        facts.push(format!("Failed last: {}.", some_of(&Vec::from_iter(failed.iter().map(TestName::to_string)))));
    }
    if !flakes.tests.is_empty() {
        let flaky = Vec::from_iter(flakes.tests.keys().map(TestName::to_string));
        facts.push(format!("Known to flake, as land stats shows: {}.", some_of(&flaky)));
    }
    if !facts.is_empty() {
        pause.message += &format!("\n{}", facts.join(" "));
    }
    Ok(pause)
}
