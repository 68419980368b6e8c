//! `go test -json`. A test's class is its package.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;

use super::{Call, NoResults, Source, Tally, Tool, Tree, any_of, escape_pattern};
use crate::error::Result;
use crate::model::{TestName, TestOutcome};

const FLAGS: [&str; 8] = ["-v", "-race", "-short", "-cover", "-json", "-failfast", "-trimpath", "-fullpath"];

pub(super) struct Go;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    test: Option<String>,
    #[serde(default)]
    output: String,
}

impl Event {
    fn in_line(line: &[u8]) -> Option<Self> {
        line.starts_with(b"{").then(|| serde_json::from_slice(line).ok())?
    }

    fn output_begins_with(&self, marks: &[&str]) -> bool {
        marks.iter().any(|mark| self.output.trim_start().starts_with(mark))
    }
}

impl Tool for Go {
    fn program(&self) -> &'static [&'static str] {
        &["go", "test"]
    }

    fn source(&self) -> Source {
        Source::Output
    }

    fn ask_for_report(&self, call: &mut Call, _report: &Path) -> Result<()> {
        // Not through GOFLAGS: with `-json`, `go vet` passes whatever it finds.
        if !call.has("-json") {
            call.add_before("-args", ["-json"]);
        }
        Ok(())
    }

    /// Older versions of Go test nothing if one package is unknown.
    fn present_in<'a>(&self, tree: &Tree<'_>, tests: &'a [TestName]) -> Result<Vec<&'a TestName>> {
        let mut modules = Vec::new();
        for file in (tree.tracked)()?.iter().map(|file| tree.root.join(file)).filter(|file| file.ends_with("go.mod")) {
            let text = std::fs::read_to_string(&file).unwrap_or_default();
            let name = text.lines().find_map(|line| line.strip_prefix("module")?.split_whitespace().next());
            modules.extend(name.map(|name| (name.trim_matches('"').to_owned(), file.with_file_name(""))));
        }
        let is_present = |test: &&TestName| {
            let mut folders = modules
                .iter()
                .filter_map(|(name, folder)| Some(folder.join(Path::new(test.class()).strip_prefix(name).ok()?)))
                .peekable();
            folders.peek().is_none() || folders.any(|folder| folder.is_dir())
        };
        Ok(tests.iter().filter(is_present).collect())
    }

    fn select(&self, call: &mut Call, tests: &[&TestName], _tree: Option<&Tree<'_>>) -> Result<()> {
        if call.names_tool() {
            call.remove_targets(|option| FLAGS.contains(&option));
            call.add_before("-args", BTreeSet::from_iter(tests.iter().map(|test| test.class())));
        }
        let functions = tests.iter().filter_map(|test| test.name().split('/').next());
        call.add_before("-args", ["-run", &any_of(functions.map(escape_pattern))]);
        Ok(())
    }

    fn keep_going(&self, call: &mut Call) {
        call.add_before("-args", ["-count=1", "-failfast=false"]);
    }

    fn read(&self, report: &[u8], _root: &Path, tally: &mut Tally) -> Result<(), NoResults> {
        let mut outputs: HashMap<(String, String), String> = HashMap::new();
        let mut with_failed_subtest = HashSet::new();
        let mut has_any = false;
        for event in report.split(|&byte| byte == b'\n').filter_map(Event::in_line) {
            has_any = true;
            let Some(test) = event.test.clone() else { continue };
            let key = (event.package.clone(), test);
            let outcome = match event.action.as_str() {
                "output" if !event.output_begins_with(&["=== ", "--- "]) => {
                    *outputs.entry(key).or_default() += event.output.trim_start_matches(' ');
                    continue;
                }
                "pass" => TestOutcome::Passed,
                "skip" => TestOutcome::Skipped,
                "fail" => {
                    let parents = key.1.match_indices('/').map(|(slash, _)| key.1[..slash].to_owned());
                    with_failed_subtest.extend(parents.map(|parent| (key.0.clone(), parent)));
                    // The subtest says what is wrong, unless it panicked: that is printed under its parent.
                    if with_failed_subtest.contains(&key) && !outputs.contains_key(&key) {
                        continue;
                    }
                    TestOutcome::Failed { message: outputs.remove(&key).unwrap_or_default() }
                }
                _ => continue,
            };
            outputs.remove(&key);
            tally.add(&key.0, &key.1, outcome);
        }
        if has_any { Ok(()) } else { Err(NoResults::Missing) }
    }

    fn for_log<'a>(&self, line: &'a [u8]) -> Cow<'a, [u8]> {
        match Event::in_line(line) {
            Some(event) if event.output_begins_with(&["=== ", "--- PASS"]) => Cow::default(),
            Some(event) => event.output.into_bytes().into(),
            None => line.into(),
        }
    }
}
