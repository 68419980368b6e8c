//! The runs that show which car loses a test, where the cars' changes do not.

use std::collections::HashSet;

use land_core::lost_tests::{CarChanges, trace};

use crate::config::{Check, Policy};
use crate::error::Result;
use crate::gate::{self, Job};
use crate::model::{Purpose, TestName, TestResults};
use crate::project::Project;
use crate::train::affected;
use crate::train::assemble::Train;

/// Runs one check on the base or on the front of a train, while the runner waits.
#[derive(Clone, Copy)]
pub(super) struct Runs<'a> {
    pub project: &'a Project,
    pub policy: &'a Policy,
    pub train: &'a Train,
    pub check: &'a Check,
    pub epoch: i64,
    pub should_stop: &'a dyn Fn() -> bool,
}

#[derive(Default)]
pub(super) struct Traced {
    /// Each with the position of its car.
    pub lost: Vec<(usize, TestName)>,
    /// The check does not report these on the base either.
    pub left_out: Vec<TestName>,
}

impl Runs<'_> {
    /// Every file looks changed to this run, in case the check tests only what has.
    pub(super) fn all_tests_of_base(&self) -> Result<Option<TestResults>> {
        let repo = &self.project.repo;
        let files = repo.changes(None, &repo.tree_of(&self.train.base)?)?;
        self.run(0, None, Vec::from_iter(files.into_iter().map(|file| file.path.to_string())).iter())
    }

    /// Finds the car for each of these tests, which did not run `now`, on the whole train. One that does not pass on
    /// the base either is nobody's.
    pub(super) fn trace(&self, mut tests: Vec<TestName>, cars: &[CarChanges], now: &TestResults) -> Result<Traced> {
        let mut traced = Traced::default();
        let groups_run: HashSet<&str> = now.0.keys().map(TestName::group).collect();
        // Where a whole file is missing, the check may have left it out, which no probe would show.
        let probed = Vec::from_iter(tests.iter().filter(|test| groups_run.contains(test.group())).cloned());
        if self.check.can_probe() && !probed.is_empty() {
            let on_base = self.with_cars(0, Some(&probed))?.unwrap_or_default();
            let mut lost = Vec::from_iter(on_base.passed().cloned());
            if !lost.is_empty() {
                let on_tip = self.with_cars(cars.len(), Some(&lost))?;
                lost.retain(|test| on_tip.as_ref().is_some_and(|results| !results.has_run(test)));
            }
            tests.retain(|test| !on_base.has_skipped(test) && lost.binary_search(test).is_err());
            traced.lost = trace(lost, cars, |length, tests| self.with_cars(length, Some(tests)))?;
        }
        if !tests.is_empty()
            && let Some(on_base) = self.with_cars(0, None)?
        {
            traced.left_out = Vec::from_iter(
                tests.iter().filter(|test| !on_base.0.contains_key(test) && !now.has_skipped(test)).cloned(),
            );
            tests.retain(|test| on_base.has_run(test));
            // A test may skip itself by chance, as when a service is down for a moment.
            if tests.iter().any(|test| now.has_skipped(test))
                && let Some(again) = self.with_cars(cars.len(), None)?
            {
                tests.retain(|test| !again.has_run(test));
            }
            traced.lost.extend(trace(tests, cars, |length, _| self.with_cars(length, None))?);
        }
        Ok(traced)
    }

    /// The whole train's files look changed to each of these runs, so that a limited check picks the same tests in all.
    fn with_cars(&self, length: usize, probe: Option<&[TestName]>) -> Result<Option<TestResults>> {
        self.run(length, probe, self.train.cars.iter().flat_map(|car| &car.changed))
    }

    fn run<'a>(
        &self,
        length: usize,
        probe: Option<&[TestName]>,
        shown_as_changed: impl Iterator<Item = &'a String>,
    ) -> Result<Option<TestResults>> {
        let Self { project, policy, train, check, .. } = *self;
        let front = Train { base: train.base.clone(), cars: train.cars[..length].to_vec() };
        let mut job = Job::new(policy, front.tip().clone(), project.repo.tree_of(front.tip())?, train.base.clone());
        job.checks = vec![check.clone()];
        job.probe = probe.map(<[TestName]>::to_vec);
        job.branches = front.cars.iter().map(|car| car.branch.clone()).collect();
        affected::show_as_changed(&project.repo, &mut job, shown_as_changed)?;
        let purpose = if probe.is_some() { Purpose::Probe } else { Purpose::LostTests };
        let attempt = gate::run_now(project, policy, (purpose, Some(self.epoch)), &job, self.should_stop)?;
        Ok(attempt.checks.into_iter().next().and_then(|ran| ran.tests?.ok()))
    }
}
