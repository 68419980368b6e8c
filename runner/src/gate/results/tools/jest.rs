//! Jest and Vitest, which write the same JSON. A test's class is its file, and its name is `group > title`.

use std::path::Path;

use serde::Deserialize;

use super::super::junit::malformed;
use super::{Call, NoResults, Source, Tally, Tool, Tree, WHOLE_FILE, any_of, escape_pattern, files_of};
use crate::error::Result;
use crate::model::{TestName, TestOutcome};

pub(super) const BETWEEN_TITLES: &str = " > ";
const FLAGS: [&str; 7] = ["--run", "--ci", "--coverage", "--silent", "--verbose", "--runInBand", "-i"];

pub(super) struct Jest;
pub(super) struct Vitest;

impl Tool for Jest {
    fn program(&self) -> &'static [&'static str] {
        &["jest"]
    }

    fn source(&self) -> Source {
        Source::Json
    }

    fn ask_for_report(&self, call: &mut Call, report: &Path) -> Result<()> {
        if !call.has("--outputFile") {
            // When it bails out, it writes no report. Going on changes no verdict.
            self.keep_going(call);
            call.remove_flags(&["--json"]);
            call.add(["--json", &format!("--outputFile={}", report.display())]);
        }
        Ok(())
    }

    fn select(&self, call: &mut Call, tests: &[&TestName], _tree: Option<&Tree<'_>>) -> Result<()> {
        select_titles(call, tests);
        call.add(files_of(tests).into_iter().map(|file| format!("{}$", escape_pattern(file))));
        Ok(())
    }

    fn keep_going(&self, call: &mut Call) {
        // This switches off the command's own `--bail`. Removing that could take a file along, since its value is optional.
        if !call.has("--bail=0") {
            call.add(["--bail=0"]);
        }
    }

    fn read(&self, report: &[u8], root: &Path, tally: &mut Tally) -> Result<(), NoResults> {
        read(report, root, tally)
    }
}

impl Tool for Vitest {
    fn program(&self) -> &'static [&'static str] {
        &["vitest"]
    }

    fn source(&self) -> Source {
        Source::Json
    }

    fn ask_for_report(&self, call: &mut Call, report: &Path) -> Result<()> {
        if !call.has("--reporter") {
            call.add(["--reporter=default"]);
        }
        if !call.has("--outputFile") && !call.has("--outputFile.json") {
            call.add(["--reporter=json", &format!("--outputFile.json={}", report.display())]);
        }
        Ok(())
    }

    fn select(&self, call: &mut Call, tests: &[&TestName], tree: Option<&Tree<'_>>) -> Result<()> {
        select_titles(call, tests);
        add_files(call, tests, tree);
        Ok(())
    }

    fn keep_going(&self, call: &mut Call) {
        call.remove_options(&["--bail"]);
        call.add(["--bail=0"]);
    }

    fn read(&self, report: &[u8], root: &Path, tally: &mut Tally) -> Result<(), NoResults> {
        read(report, root, tally)
    }
}

fn select_titles(call: &mut Call, tests: &[&TestName]) {
    call.remove_options(&["-t", "--testNamePattern"]);
    call.remove_targets(|option| FLAGS.contains(&option));
    // The tools match against the titles with a space between them.
    let pattern = |test: &&TestName| match test.name() {
        WHOLE_FILE => ".*".to_owned(),
        name => escape_pattern(name).replace(BETWEEN_TITLES, " (> )?"),
    };
    call.add([format!("--testNamePattern={}", any_of(tests.iter().map(pattern)))]);
}

/// A probe gives whole paths, which hold in whatever folder the tool runs.
pub(super) fn add_files(call: &mut Call, tests: &[&TestName], tree: Option<&Tree<'_>>) {
    for file in files_of(tests) {
        let path = match (tree, call.path_to(file)) {
            (Some(tree), _) => tree.root.join(file).to_string_lossy().into_owned(),
            (None, path) if path.starts_with('-') => format!("./{path}"),
            (None, path) => path.to_owned(),
        };
        call.add([path]);
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<TestFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestFile {
    name: String,
    status: String,
    #[serde(default)]
    message: String,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

pub(super) fn read(report: &[u8], root: &Path, tally: &mut Tally) -> Result<(), NoResults> {
    let report: Report = serde_json::from_slice(report)
        .map_err(|cause| if cause.is_eof() { NoResults::CutShort } else { malformed(cause) })?;
    for TestFile { name, status, message, assertion_results: tests } in report.test_results {
        let file = Path::new(&name).strip_prefix(root).map_or(name.as_str().into(), Path::to_string_lossy);
        if status == "failed" && tests.iter().all(|test| test.status != "failed") {
            tally.add(&file, WHOLE_FILE, TestOutcome::Failed { message });
        }
        for Test { ancestor_titles: mut titles, title, status, failure_messages } in tests {
            titles.push(title);
            titles.retain(|title| !title.is_empty());
            let outcome = match status.as_str() {
                "passed" => TestOutcome::Passed,
                "failed" => TestOutcome::Failed { message: failure_messages.unwrap_or_default().join("\n") },
                _ => TestOutcome::Skipped,
            };
            tally.add(&file, &titles.join(BETWEEN_TITLES), outcome);
        }
    }
    Ok(())
}
