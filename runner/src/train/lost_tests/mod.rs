//! Before a green train lands: the tests that each of its cars skips, removes or adds.

mod repairs;
mod roster;
mod runs;

use std::collections::{BTreeSet, HashSet};

use land_core::lost_tests::{CarChanges, ChangedFile, only_car, pair_variants, without_renamed};

use self::roster::Roster;
use self::runs::Runs;
use super::assemble::{ReplayedCar, Train};
use crate::config::{Check, Policy};
use crate::error::Result;
use crate::gate;
use crate::git::Repo;
use crate::model::{CommitId, Hold, Landing, LostTest, TestName, TestOutcome, TestResults};
use crate::project::Project;
use crate::queue;
use crate::store::Tx;
use crate::text::{count, decode_lossy, some_tests};

/// An entry lists no more lost tests than this. Its message has their number.
const MOST_LOST_TESTS: usize = 200;
/// No more of a check's new tests than this are traced to their cars.
const MOST_NEW_TESTS: usize = 10_000;
/// A larger file is not searched for tests.
const LARGEST_SOURCE: usize = 1 << 20;

/// What a train does to the tests of its base.
pub(super) struct TestChanges {
    cars: Vec<CarTests>,
    /// As they will be once the train has landed.
    rosters: Vec<Roster>,
}

struct CarTests {
    landing: Landing,
    lost: Vec<LostTest>,
    /// Each with its check.
    new: Vec<(String, TestName)>,
    /// Of a repair: the tests that had failed, and no longer run.
    silenced: BTreeSet<TestName>,
}

impl TestChanges {
    /// It is `None` if no check has reported its tests on this train. It may run the gate: see [`Runs`].
    pub(super) fn of(
        project: &Project,
        policy: &Policy,
        train: &Train,
        epoch: i64,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Option<Self>> {
        let (tree, digest) = (project.repo.tree_of(train.tip())?, policy.gate_digest());
        let with_results =
            |check: Check| Some((gate::tests_of_pass(&project.repo, &tree, &digest, &check.name)?, check));
        let reported = Vec::from_iter(policy.checks().into_iter().filter_map(with_results));
        if reported.is_empty() || train.cars.is_empty() {
            return Ok(None);
        }
        let sources = train.cars.iter().map(|car| changes_of(&project.repo, car)).collect::<Result<Vec<_>>>()?;
        let mut changes = Self { cars: Vec::new(), rosters: Vec::new() };
        let reports = Vec::from_iter(reported.iter().map(|(now, _)| now));
        for (car, landing) in train.cars.iter().zip(train.landings()) {
            let silenced = repairs::silenced_by(project, car, &reports)?;
            changes.cars.push(CarTests { landing, lost: Vec::new(), new: Vec::new(), silenced });
        }
        let mut of_unknown_origin = Vec::new();
        for (now, check) in reported {
            let runs = Runs { project, policy, train, check: &check, epoch, should_stop };
            changes.compare(&runs, &sources, now, &mut of_unknown_origin)?;
        }
        for ((car, source), replayed) in changes.cars.iter_mut().zip(&sources).zip(&train.cars) {
            if !replayed.taken_from_main.is_empty() {
                // Any other loss is taken to be main's.
                car.lost.retain(|test| source.changes_file_of(&test.name));
            }
            car.leave_out_renamed(source, &of_unknown_origin);
        }
        Ok(Some(changes))
    }

    /// Compares what one check reports `now` with what it reports on the base.
    fn compare(
        &mut self,
        runs: &Runs<'_>,
        sources: &[CarChanges],
        now: TestResults,
        of_unknown_origin: &mut Vec<TestName>,
    ) -> Result<()> {
        let mut roster = Roster::of_base(runs)?;
        let is_new = |test: &&TestName| !roster.tests.0.contains_key(*test);
        let is_in_changed_file = |test: &TestName| sources.iter().any(|car| car.changes_file_of(test));
        let groups_run: HashSet<&str> = now.0.keys().map(TestName::group).collect();
        let is_limited = if runs.policy.review.lost_tests { roster.has_left_out } else { roster.is_limited };
        let may_be_left_out =
            |test: &TestName| is_limited && !groups_run.contains(test.group()) && !is_in_changed_file(test);
        let absent = roster.tests.passed().filter(|test| !now.0.contains_key(*test) && !may_be_left_out(test));
        let absent = Vec::from_iter(absent.cloned());

        let is_newly_skipped = |test: &&TestName| match roster.tests.0.get(*test) {
            Some(before) => *before == TestOutcome::Passed,
            None => !roster.is_current && !sources.iter().any(|car| car.adds(test)),
        };
        let mut untraced =
            Vec::from_iter(now.0.keys().filter(|test| now.has_skipped(test)).filter(is_newly_skipped).cloned());
        let may_be_new = |test: &&TestName| {
            roster.is_current || is_in_changed_file(test) || sources.iter().any(|car| car.mentions(test))
        };
        let new = now.passed().filter(is_new).filter(may_be_new);
        let (mut gone, mut new) = (absent.clone(), Vec::from_iter(new.cloned()));
        pair_variants(&mut gone, &mut new);

        let mut traced = Vec::new();
        for test in gone {
            match only_car(sources, |car| car.removes(&test)) {
                Some(position) => traced.push((position, test)),
                None => untraced.push(test),
            }
        }
        let found = runs.trace(untraced, sources, &now)?;
        for (position, name) in traced.into_iter().chain(found.lost) {
            self.cars[position].lost.push(LostTest { is_skipped: now.has_skipped(&name), name });
        }

        let is_sole_cause = roster.is_current && !roster.is_limited && sources.len() == 1;
        for test in new.into_iter().take(MOST_NEW_TESTS) {
            let origin = only_car(sources, |car| car.adds(&test))
                .or_else(|| only_car(sources, |car| car.mentions(&test)))
                .or_else(|| only_car(sources, |car| car.changes_file_of(&test)).filter(|_| roster.is_current))
                .or(is_sole_cause.then_some(0));
            match origin {
                Some(position) => self.cars[position].new.push((runs.check.name.clone(), test)),
                None => of_unknown_origin.push(test),
            }
        }
        // Some other entry has skipped these, on staging or in this train.
        let lost =
            HashSet::<TestName>::from_iter(self.cars.iter().flat_map(|car| &car.lost).map(|test| test.name.clone()));
        for car in &mut self.cars {
            car.silenced.retain(|test| !roster.tests.has_skipped(test) && !lost.contains(test));
        }
        roster.advance(runs.train.tip(), now, &absent, &found.left_out);
        self.rosters.push(roster);
        Ok(())
    }

    /// Stores what was found, and holds the cars whose lost tests need an approval. It says whether it held any.
    pub(super) fn record(&self, tx: &Tx<'_>, policy: &Policy) -> Result<bool> {
        let mut is_any_held = false;
        for CarTests { landing, lost, new, silenced } in &self.cars {
            let id = landing.entry;
            let listed = &lost[..lost.len().min(MOST_LOST_TESTS)];
            tx.set_lost_tests(id, listed)?;
            new.iter().try_for_each(|(check, test)| tx.add_new_test(id, check, test))?;
            // Nobody has asked a fixer to remove a test, whatever the policy allows to authors.
            if !lost.is_empty() && (policy.review.lost_tests || tx.entry(id)?.fixes.is_some()) {
                let names = listed.iter().map(|test| test.name.to_string()).collect();
                is_any_held |= queue::hold(tx, id, Hold::LostTests(names))?;
            } else if !silenced.is_empty() {
                let names = silenced.iter().map(TestName::to_string).collect();
                is_any_held |= queue::hold(tx, id, Hold::FixerSilencedTests(names))?;
            }
        }
        Ok(is_any_held)
    }

    /// The train's landings, each with a note of the tests that it loses.
    pub(super) fn landings(&self) -> Vec<Landing> {
        let with_note = |CarTests { landing, lost, .. }: &CarTests| {
            let names = some_tests(lost.iter().map(|test| &test.name));
            let loss = format!("it skips or removes {} that passed without it: {names}", count(lost.len(), "test"));
            let notes = landing.note.clone().into_iter().chain((!lost.is_empty()).then_some(loss));
            Landing { note: notes.reduce(|first, second| format!("{first}; {second}")), ..landing.clone() }
        };
        self.cars.iter().map(with_note).collect()
    }

    /// Call this once the train has landed. If it fails, the next train finds the rosters out of date.
    pub(super) fn save_rosters(&self) {
        if let Err(error) = self.rosters.iter().try_for_each(Roster::save) {
            tracing::warn!(%error, "cannot save the list of staging's tests");
        }
    }
}

impl CarTests {
    fn leave_out_renamed(&mut self, source: &CarChanges, of_unknown_origin: &[TestName]) {
        let gone = self.lost.iter().filter(|test| !test.is_skipped).map(|test| test.name.clone());
        let new = self.new.iter().map(|(_, test)| test).chain(of_unknown_origin).cloned();
        let removed: HashSet<TestName> = without_renamed(gone.collect(), new.collect(), source).into_iter().collect();
        self.lost.retain(|test| test.is_skipped || removed.contains(&test.name));
        self.lost.sort_by(|one, other| one.name.cmp(&other.name));
        self.lost.dedup();
    }
}

fn changes_of(repo: &Repo, car: &ReplayedCar) -> Result<CarChanges> {
    changes_between(repo, [&car.landing.on, &car.landing.commit], car.own_changes())
}

fn changes_between<'a>(
    repo: &Repo,
    [old, new]: [&CommitId; 2],
    files: impl Iterator<Item = &'a String>,
) -> Result<CarChanges> {
    let text_at = |commit: &CommitId, path: &str| {
        let text =
            |bytes: Vec<u8>| if bytes.len() > LARGEST_SOURCE { String::new() } else { decode_lossy(&bytes).into() };
        repo.file_at(commit, path).map(|bytes| bytes.map(text))
    };
    let read = |path: &String| Ok(ChangedFile::new(path.clone(), text_at(old, path)?, text_at(new, path)?));
    files.map(read).collect::<Result<_>>().map(CarChanges)
}
