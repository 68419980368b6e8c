//! Adds up the tests of one or more reports.

use std::collections::btree_map::Entry;

use super::junit::Case;
use crate::model::{TestName, TestOutcome, TestResults};
use crate::text::shorten;

const LONGEST_MESSAGE: usize = 1000;
/// After this many failures, messages are cut shorter, so that a suite that fails everywhere stays small.
const FAILURES_TOLD_IN_FULL: usize = 1000;
const LONGEST_LATER_MESSAGE: usize = 100;

#[derive(Default)]
pub(super) struct Tally {
    results: TestResults,
    failures: usize,
}

impl Tally {
    /// Where a name comes twice, a failure outweighs a pass, and a pass outweighs a skip.
    pub(super) fn add(&mut self, class: &str, name: &str, mut outcome: TestOutcome) {
        if name.is_empty() {
            return;
        }
        if let TestOutcome::Failed { message } = &mut outcome {
            self.failures += 1;
            let longest = if self.failures > FAILURES_TOLD_IN_FULL { LONGEST_LATER_MESSAGE } else { LONGEST_MESSAGE };
            *message = shorten(&without_backtrace(message), longest);
        }
        // No command can be given a NUL.
        let test = TestName::new(&class.replace('\0', "\u{fffd}"), &name.replace('\0', "\u{fffd}"));
        match self.results.0.entry(test) {
            Entry::Vacant(entry) => drop(entry.insert(outcome)),
            Entry::Occupied(mut entry) if weight(&outcome) > weight(entry.get()) => drop(entry.insert(outcome)),
            Entry::Occupied(_) => {}
        }
    }

    pub(super) fn add_case(&mut self, case: &Case) {
        self.add(&case.class, &case.name, case.outcome());
    }

    pub(super) fn into_results(self) -> TestResults {
        self.results
    }
}

fn weight(outcome: &TestOutcome) -> u8 {
    match outcome {
        TestOutcome::Skipped => 0,
        TestOutcome::Passed => 1,
        TestOutcome::Failed { .. } => 2,
    }
}

/// The message as plain text, up to the first frame of its stack trace.
fn without_backtrace(message: &str) -> String {
    let plain = anstream::adapter::strip_str(message).to_string();
    let mut kept = Vec::new();
    for line in plain.trim().lines() {
        if ["stack backtrace:", "note: run with `RUST_BACKTRACE", "goroutine "].iter().any(|end| line.starts_with(end))
        {
            break;
        }
        kept.push(line.trim_end());
        if line.starts_with(char::is_whitespace) && line.trim_start().starts_with("at ") {
            break;
        }
    }
    kept.join("\n").trim_end().to_owned()
}
