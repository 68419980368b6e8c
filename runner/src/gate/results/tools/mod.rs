//! What is particular to each `framework`.

mod cargo;
mod go;
mod jest;
mod nextest;
mod node;
mod pytest;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use super::NoResults;
use super::call::Call;
use super::tally::Tally;
use crate::config::{CommandLine, Framework};
use crate::error::Result;
use crate::model::TestName;

/// The name of the test that stands for loading a file of tests. It fails where the file does not load,
/// and passes in a probe where it does.
pub(super) const WHOLE_FILE: &str = "(loading the file)";

/// Where a tool's results are read from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Junit,
    /// A file in the form of `jest --json`.
    Json,
    /// What it prints.
    Output,
}

/// The tree that a probe runs on.
pub(super) struct Tree<'a> {
    pub root: &'a Path,
    /// Lists its files.
    pub tracked: &'a dyn Fn() -> Result<Vec<String>>,
}

pub(super) trait Tool {
    /// The words that name it in a command.
    fn program(&self) -> &'static [&'static str];

    fn source(&self) -> Source;

    /// Makes the call leave its results at `report`. Other files may be put beside that one.
    fn ask_for_report(&self, call: &mut Call, report: &Path) -> Result<()>;

    /// Leaves out the tests whose absence from the tree would make the tool run none.
    fn present_in<'a>(&self, _tree: &Tree<'_>, tests: &'a [TestName]) -> Result<Vec<&'a TestName>> {
        Ok(tests.iter().collect())
    }

    /// Makes the call run these tests, and as few others as it can. `tree` is `None` for a person's command.
    fn select(&self, call: &mut Call, tests: &[&TestName], tree: Option<&Tree<'_>>) -> Result<()>;

    fn select_for_person(&self, call: &mut Call, test: &TestName) {
        // Only listing a tree's files can fail.
        let _ = self.select(call, &[test], None);
    }

    /// Makes the call really run each test, and go on after a failure.
    fn keep_going(&self, call: &mut Call);

    /// Saves the time that the tool spends on explaining failures.
    fn skip_messages(&self, _call: &mut Call) {}

    fn read(&self, report: &[u8], root: &Path, tally: &mut Tally) -> Result<(), NoResults>;

    /// A line of its output, as the log is to show it.
    fn for_log<'a>(&self, line: &'a [u8]) -> Cow<'a, [u8]> {
        line.into()
    }
}

pub(super) fn of(framework: Framework) -> &'static dyn Tool {
    match framework {
        Framework::Pytest => &pytest::Pytest,
        Framework::Cargo => &cargo::Cargo,
        Framework::Nextest => &nextest::Nextest,
        Framework::Go => &go::Go,
        Framework::Vitest => &jest::Vitest,
        Framework::Jest => &jest::Jest,
        Framework::Node => &node::Node,
    }
}

/// The test tool that a command runs, if that is just one. `test_script` is what `npm test` and its like would run.
pub fn framework_of(line: &CommandLine, test_script: Option<&str>) -> Option<Framework> {
    use Framework::{Cargo, Go, Jest, Nextest, Node, Pytest, Vitest};
    let ends_in_script = ["npm", "pnpm", "yarn"].iter().any(|tool| Call::find(line, &[tool, "test"]).ends_with_tool());
    let script = test_script.filter(|_| ends_in_script).map(|script| CommandLine::Shell(script.into()));
    // Node's reporters pair up with destinations, and a run cannot see those that a script names.
    let script = script.filter(|script| !script.to_string().contains("--test-reporter"));
    let is_run = |framework: &Framework| {
        let program = of(*framework).program();
        // The arguments that a script is given go to its last command.
        Call::find(line, program).names_tool()
            || script.iter().any(|script| Call::find(script, program).ends_with_tool())
    };
    let mut run = [Pytest, Cargo, Nextest, Go, Vitest, Jest, Node].into_iter().filter(is_run);
    run.next().filter(|_| run.next().is_none())
}

/// The file of a test, for the tools whose class begins with it.
pub(super) fn file_of(test: &TestName) -> &str {
    test.class().split("::").next().unwrap_or_default()
}

fn files_of<'a>(tests: &[&'a TestName]) -> BTreeSet<&'a str> {
    tests.iter().map(|test| file_of(test)).collect()
}

/// Escapes text for the regular expressions of Go and JavaScript.
fn escape_pattern(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if r"\^$.|?*+()[]{}".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// A regular expression that matches a whole name by any of these.
fn any_of(patterns: impl IntoIterator<Item = String>) -> String {
    format!("^({})$", Vec::from_iter(BTreeSet::from_iter(patterns)).join("|"))
}
