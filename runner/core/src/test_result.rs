//! Single tests, as a check's report tells of them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// What names one test among those of its check: JUnit's `classname` and `name`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TestName(String);

impl TestName {
    /// The two parts are kept with a tab between them, so a tab in `class` becomes a space.
    pub fn new(class: &str, name: &str) -> Self {
        Self(format!("{}\t{name}", class.replace('\t', " ")))
    }

    /// JUnit's `classname`. It may be empty.
    pub fn class(&self) -> &str {
        self.0.split_once('\t').map_or("", |(class, _)| class)
    }

    /// JUnit's `name`.
    pub fn name(&self) -> &str {
        self.0.split_once('\t').map_or(&self.0, |(_, name)| name)
    }
}

/// The name for people: `class::name`.
impl fmt::Display for TestName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.class() {
            "" => f.write_str(self.name()),
            class => write!(f, "{class}::{}", self.name()),
        }
    }
}

/// How one test ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum TestOutcome {
    Passed,
    Failed { message: String },
    Skipped,
}

/// Every test in the report of one run of one check. Of a test that is not here, the run says nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TestResults(pub BTreeMap<TestName, TestOutcome>);

impl TestResults {
    /// The tests that passed.
    pub fn passed(&self) -> impl Iterator<Item = &TestName> {
        self.0.iter().filter(|(_, outcome)| **outcome == TestOutcome::Passed).map(|(test, _)| test)
    }

    /// The tests that failed, each with its message.
    pub fn failed(&self) -> impl Iterator<Item = (&TestName, &str)> {
        self.0.iter().filter_map(|(test, outcome)| match outcome {
            TestOutcome::Failed { message } => Some((test, message.as_str())),
            TestOutcome::Passed | TestOutcome::Skipped => None,
        })
    }
}

/// A test that failed, in a rejection or now and then.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedTest {
    pub name: TestName,
    pub message: String,
    /// The command that runs it alone, if its check has one.
    pub command: Option<String>,
}

/// A test that passed without an entry, and is skipped or gone with it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LostTest {
    pub name: TestName,
    /// The report calls it skipped. Otherwise the report lacks it.
    pub is_skipped: bool,
}
