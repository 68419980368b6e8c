//! Which car of a green train skips or removes a test, and which tests were only renamed or moved.

mod sources;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use self::sources::{CarChanges, ChangedFile};
use self::sources::{function_of, group_of, is_same_body};
use crate::test_result::{TestName, TestOutcome, TestResults};

/// Comparing bodies takes time for each pair, so a car with more such tests than this has only their names compared.
const MOST_BODIES_COMPARED: usize = 300;

impl TestResults {
    /// Whether the test ran to a result, good or bad.
    pub fn has_run(&self, test: &TestName) -> bool {
        matches!(self.0.get(test), Some(TestOutcome::Passed | TestOutcome::Failed { .. }))
    }

    /// Whether the report calls the test skipped.
    pub fn has_skipped(&self, test: &TestName) -> bool {
        self.0.get(test) == Some(&TestOutcome::Skipped)
    }
}

impl TestName {
    /// The file, package or class that it is reported under.
    pub fn group(&self) -> &str {
        group_of(self)
    }
}

/// Takes out of both lists the tests that are the same function in the same file, with other parameters or in
/// another group. One new test stands for one that is gone.
pub fn pair_variants(gone: &mut Vec<TestName>, new: &mut Vec<TestName>) {
    pair_by(gone, new, |test| format!("{}\t{}", group_of(test), function_of(test)));
}

/// Of the tests that are gone with one car, leaves those that none of its `new` tests stands for: by having much the
/// same body, or the same name in another place where the bodies cannot be compared.
pub fn without_renamed(mut gone: Vec<TestName>, mut new: Vec<TestName>, car: &CarChanges) -> Vec<TestName> {
    let mut not_renamed = Vec::new();
    if gone.len() <= MOST_BODIES_COMPARED {
        not_renamed.extend(gone.extract_if(.., |test| is_name_only_reused(test, &new, car)));
    }
    pair_by(&mut gone, &mut new, |test| function_of(test).to_owned());
    gone.append(&mut not_renamed);
    if gone.is_empty() || gone.len().min(new.len()) > MOST_BODIES_COMPARED {
        return gone;
    }
    let mut new = Vec::from_iter(new.iter().map(|test| (test, car.body_after(test))));
    gone.retain(|test| {
        let body = car.body_before(test);
        let successor = new.iter().position(|(other, other_body)| match (&body, other_body) {
            (Some(body), Some(other_body)) => is_same_body(body, other_body),
            // Their names are made as they run, so all that can be seen is that one took the other's place.
            (None, None) => test.class() == other.class(),
            _ => false,
        });
        successor.map(|position| new.swap_remove(position)).is_none()
    });
    gone
}

/// Whether no new test with this test's name has its body, so that the name alone must not pair them.
fn is_name_only_reused(test: &TestName, new: &[TestName], car: &CarChanges) -> bool {
    let Some(body) = car.body_before(test) else { return false };
    let mut of_that_name = new.iter().filter(|other| function_of(other) == function_of(test));
    of_that_name.all(|other| car.body_after(other).is_some_and(|other| !is_same_body(&body, &other)))
}

fn pair_by(gone: &mut Vec<TestName>, new: &mut Vec<TestName>, key: impl Fn(&TestName) -> String) {
    let mut unpaired: HashMap<String, Vec<TestName>> = HashMap::new();
    for test in new.drain(..) {
        unpaired.entry(key(&test)).or_default().push(test);
    }
    gone.retain(|test| unpaired.get_mut(&key(test)).and_then(Vec::pop).is_none());
    new.extend(unpaired.into_values().flatten());
    new.sort();
}

/// The position of the one car of which `is_it` holds. It is `None` if there are none, or several.
pub fn only_car(cars: &[CarChanges], is_it: impl Fn(&CarChanges) -> bool) -> Option<usize> {
    let mut found = (0..cars.len()).filter(|&position| is_it(&cars[position]));
    found.next().filter(|_| found.next().is_none())
}

/// Finds for each test the position of the car with which it stops running. Each runs on the base, and not with all cars.
///
/// `run` gives the results of some tests on the base with that many of the cars, or `None` if that left no report.
pub fn trace<E>(
    tests: Vec<TestName>,
    cars: &[CarChanges],
    mut run: impl FnMut(usize, &[TestName]) -> Result<Option<TestResults>, E>,
) -> Result<Vec<(usize, TestName)>, E> {
    let mut traced = Vec::new();
    let mut open = vec![(0..cars.len(), tests)];
    while let Some((suspects, tests)) = open.pop() {
        let Some(first) = tests.first() else { continue };
        if suspects.len() <= 1 {
            traced.extend(tests.into_iter().map(|test| (suspects.start, test)));
            continue;
        }
        // The car that changes the test's file is the likeliest, so the runs just before and after it come first.
        let split = match only_car(&cars[suspects.clone()], |car| car.changes_file_of(first)) {
            Some(offset) => suspects.start + offset.max(1),
            None => suspects.start.midpoint(suspects.end),
        };
        let results = run(split, &tests)?;
        let (later, earlier) = tests.into_iter().partition(|test| results.as_ref().is_none_or(|ran| ran.has_run(test)));
        open.extend([(suspects.start..split, earlier), (split..suspects.end, later)]);
    }
    Ok(traced)
}
