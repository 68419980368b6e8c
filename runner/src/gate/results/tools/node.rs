//! `node --test`. Its JUnit names no file, so a reporter of our own writes Jest's JSON.

use std::path::Path;

use super::jest::{self, BETWEEN_TITLES};
use super::{Call, NoResults, Source, Tally, Tool, Tree, WHOLE_FILE, any_of, escape_pattern, file_of};
use crate::error::{IoContext, Result};
use crate::model::TestName;

const REPORTER: &str = include_str!("node-reporter.mjs");
const FLAGS: [&str; 4] =
    ["--experimental-test-coverage", "--experimental-strip-types", "--test-force-exit", "--no-warnings"];

pub(super) struct Node;

impl Tool for Node {
    fn program(&self) -> &'static [&'static str] {
        &["node", "--test"]
    }

    fn source(&self) -> Source {
        Source::Json
    }

    fn ask_for_report(&self, call: &mut Call, report: &Path) -> Result<()> {
        let reporter = report.with_file_name("reporter.mjs");
        std::fs::write(&reporter, REPORTER).doing("write", &reporter)?;
        // Reporters and destinations pair up in their order.
        let mut options = vec![
            format!("--test-reporter={}", reporter.display()),
            format!("--test-reporter-destination={}", report.display()),
        ];
        if !call.has("--test-reporter") {
            options.push("--test-reporter=spec".into());
        }
        if !call.has("--test-reporter-destination") {
            options.push("--test-reporter-destination=stdout".into());
        }
        let quoted = options.iter().map(|option| format!("\"{}\"", option.replace('\\', r"\\").replace('"', "\\\"")));
        call.add_to_variable("NODE_OPTIONS", Vec::from_iter(quoted).join(" "));
        Ok(())
    }

    fn present_in<'a>(&self, tree: &Tree<'_>, tests: &'a [TestName]) -> Result<Vec<&'a TestName>> {
        Ok(tests.iter().filter(|test| tree.root.join(file_of(test)).is_file()).collect())
    }

    fn select(&self, call: &mut Call, tests: &[&TestName], tree: Option<&Tree<'_>>) -> Result<()> {
        call.remove_targets(|option| FLAGS.contains(&option));
        // Node takes an option after a file for another file, and a wrapper may name files.
        if call.names_tool() && tests.iter().all(|test| test.name() != WHOLE_FILE) {
            let titles = tests.iter().flat_map(|test| titles_in(test.name()));
            call.add_first([format!("--test-name-pattern={}", any_of(titles.map(|title| escape_pattern(&title))))]);
        }
        jest::add_files(call, tests, tree);
        Ok(())
    }

    /// It never stops at a failure.
    fn keep_going(&self, _call: &mut Call) {}

    fn read(&self, report: &[u8], root: &Path, tally: &mut Tally) -> Result<(), NoResults> {
        jest::read(report, root, tally)
    }
}

/// A subtest runs only if each test around it matches too. Any of their titles may hold the separator.
fn titles_in(name: &str) -> Vec<String> {
    let parts: Vec<&str> = name.split(BETWEEN_TITLES).collect();
    let spans = (0..parts.len()).flat_map(|first| (first..parts.len()).map(move |last| first..=last));
    spans.map(|span| parts[span].join(BETWEEN_TITLES)).collect()
}
