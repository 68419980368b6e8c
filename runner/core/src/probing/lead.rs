//! A lead is one failed test that the search follows.

use std::collections::HashMap;

use crate::blame::probes::{Tally, TestRecord};
use crate::id::EntryId;
use crate::test_result::TestName;

/// What a probe says of one test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Seen {
    Passed,
    Failed,
    /// The tree lacks it or skips it.
    Absent,
    /// The probe may have stopped at an earlier failure.
    Unknown,
}

impl Seen {
    pub(super) fn count_in(self, tally: &mut Tally) {
        tally.passes += u32::from(self == Self::Passed);
        tally.fails += u32::from(self == Self::Failed);
    }
}

#[derive(Debug, Clone)]
pub(super) struct Lead {
    pub test: TestName,
    pub record: TestRecord,
    /// Its probes with all the cars that are still in the search.
    pub on_train: Tally,
    /// The cars that may be the one that breaks it, in riding order.
    pub candidates: Vec<EntryId>,
    /// Its passes in a row on the tree that is being probed.
    pub passes_here: u32,
}

impl Lead {
    pub(super) fn new(test: TestName, past_rate: Option<f64>) -> Self {
        let record = TestRecord { past_rate, ..TestRecord::default() };
        Self { test, record, on_train: Tally::default(), candidates: Vec::new(), passes_here: 0 }
    }

    /// Whether it has both passed and failed on the train, so that one pass proves little.
    pub(super) fn is_unsteady(&self) -> bool {
        self.on_train.passes > 0 && self.on_train.fails > 0
    }

    /// How many passes in a row show that a tree does not break it.
    pub(super) fn passes_needed(&self) -> u32 {
        if self.is_unsteady() { MANY_TRIES } else { 1 }
    }
}

/// A test that fails three times in ten is missed by this many probes about once in seventeen.
pub(super) const MANY_TRIES: u32 = 8;

/// The test's name without its parameters. Tests that share it are likely to share a culprit.
fn family_of(test: &TestName) -> (&str, &str) {
    (test.class(), test.name().split(['[', '(', '/']).next().unwrap_or_default())
}

pub(super) fn count_families(tests: &[TestName]) -> usize {
    let mut families: Vec<_> = tests.iter().map(family_of).collect();
    families.sort_unstable();
    families.dedup();
    families.len()
}

/// Orders the tests so that the first few are as unlike as can be: one of each class, then one of each family.
pub(super) fn most_varied_first(tests: &[TestName]) -> Vec<TestName> {
    let (mut in_family, mut in_class) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    let mut ranked = Vec::new();
    for test in tests {
        let earlier_in_family = in_family.entry(family_of(test)).or_default();
        let earlier_in_class = in_class.entry((test.class(), *earlier_in_family)).or_default();
        ranked.push(((*earlier_in_family, *earlier_in_class), test));
        *earlier_in_family += 1;
        *earlier_in_class += 1;
    }
    ranked.sort();
    ranked.into_iter().map(|(_, test)| test.clone()).collect()
}
