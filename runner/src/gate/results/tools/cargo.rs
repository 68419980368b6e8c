//! `cargo test`, read from what it prints. A test's class is its program: `tests/api.rs (api)`, or `doc (shop)`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{Call, NoResults, Source, Tally, Tool, Tree};
use crate::error::Result;
use crate::model::{TestName, TestOutcome};

const DOC: &str = "doc";

pub(super) struct Cargo;

impl Tool for Cargo {
    fn program(&self) -> &'static [&'static str] {
        &["cargo", "test"]
    }

    fn source(&self) -> Source {
        Source::Output
    }

    fn ask_for_report(&self, call: &mut Call, _report: &Path) -> Result<()> {
        // With these it prints a dot for each test, and no names.
        call.remove_flags(&["-q", "--quiet"]);
        Ok(())
    }

    fn present_in<'a>(&self, tree: &Tree<'_>, tests: &'a [TestName]) -> Result<Vec<&'a TestName>> {
        let tracked = (tree.tracked)()?;
        Ok(tests.iter().filter(|test| source_of(test) == DOC || has_file(&tracked, source_of(test))).collect())
    }

    fn select(&self, call: &mut Call, tests: &[&TestName], _tree: Option<&Tree<'_>>) -> Result<()> {
        let has_doc_test = tests.iter().any(|test| source_of(test) == DOC);
        let targets: Option<BTreeSet<String>> = tests.iter().map(|test| target_of(test)).collect();
        // Cargo takes `--doc` with no other target.
        if let Some(targets) = targets.filter(|targets| !has_doc_test || targets.len() == 1) {
            build_only(call, targets);
        }
        if !call.has("--") {
            call.add(["--"]);
        }
        if !has_doc_test && !call.has("--exact") {
            call.add(["--exact"]);
        }
        // Rustdoc splits a filter at its spaces, so a documentation test is found by its item, or else its file.
        call.add(BTreeSet::from_iter(tests.iter().filter_map(|test| test.name().split_whitespace().next_back())));
        Ok(())
    }

    fn keep_going(&self, call: &mut Call) {
        call.remove_flags(&["--fail-fast"]);
        if !call.has("--no-fail-fast") {
            call.add_before("--", ["--no-fail-fast"]);
        }
    }

    fn read(&self, report: &[u8], _root: &Path, tally: &mut Tally) -> Result<(), NoResults> {
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(report)).to_string();
        let mut program: Option<Program<'_>> = None;
        let mut has_any = false;
        for line in text.lines() {
            if let Some(class) = class_in(line).filter(|_| program.as_ref().is_none_or(|last| !last.is_explaining)) {
                has_any = true;
                program = Some(Program { class, ..Program::default() });
            } else if let Some(ended) = program.as_mut().filter(|_| line.starts_with("test result: ")) {
                // The documentation tests of one crate may come in two batches.
                std::mem::replace(ended, Program { class: ended.class.clone(), ..Program::default() }).add_to(tally);
            } else if let Some(program) = &mut program {
                program.take(line);
            }
        }
        if has_any { Ok(()) } else { Err(NoResults::Missing) }
    }
}

/// Replaces the call's choice of what to build, since the build is most of a probe's cost.
pub(super) fn build_only(call: &mut Call, targets: BTreeSet<String>) {
    if call.names_tool() {
        call.remove_flags(&["--all-targets", "--lib", "--bins", "--tests", "--examples", "--benches", "--doc"]);
        call.remove_options(&["--test", "--bin", "--example", "--bench"]);
        call.add_before("--", targets);
    }
}

/// Whether any package has this file.
pub(super) fn has_file(tracked: &[String], file: &str) -> bool {
    tracked.iter().any(|path| Path::new(path).ends_with(file))
}

fn source_of(test: &TestName) -> &str {
    test.class().rsplit_once(" (").map_or("", |(source, _)| source)
}

fn target_of(test: &TestName) -> Option<String> {
    let (source, program) = test.class().strip_suffix(')')?.rsplit_once(" (")?;
    match source {
        DOC => Some("--doc".into()),
        "src/lib.rs" => Some("--lib".into()),
        _ if source == "src/main.rs" || source.starts_with("src/bin/") => Some("--bins".into()),
        _ if source == format!("tests/{program}.rs") => Some(format!("--test={program}")),
        // The program has an underscore where its target has a dash.
        _ if source.starts_with("tests/") => Some(format!("--test={}", program.replace('_', "[-_]"))),
        _ => None,
    }
}

/// Reads `Running unittests src/lib.rs (target/debug/deps/shop-1a2b)` and `Doc-tests shop`.
fn class_in(line: &str) -> Option<String> {
    if let Some(name) = line.strip_prefix("   Doc-tests ") {
        return Some(format!("{DOC} ({name})"));
    }
    let (source, path) = line.strip_prefix("     Running ")?.strip_suffix(')')?.split_once(" (")?;
    let (program, _hash) = path.rsplit('/').next()?.rsplit_once('-')?;
    Some(format!("{} ({program})", source.trim_start_matches("unittests ")))
}

/// What one test program has printed. Its tests count only once it has printed its result.
#[derive(Default)]
struct Program<'a> {
    class: String,
    /// Each test, and whether it is ignored.
    tests: Vec<(&'a str, bool)>,
    /// It has begun to show what its tests printed, which may look like anything.
    is_explaining: bool,
    outputs: BTreeMap<&'a str, String>,
    explained: Option<&'a str>,
    /// The list after the last `failures:`.
    failed: BTreeSet<&'a str>,
}

impl<'a> Program<'a> {
    fn take(&mut self, line: &'a str) {
        if matches!(line, "failures:" | "successes:") {
            self.is_explaining = true;
            self.explained = None;
            self.failed.clear();
            if line == "successes:" {
                self.explained = Some("");
            }
        } else if !self.is_explaining {
            // A child process of a test may have left its last line open.
            if let Some((start, result)) = line.split_once(" ... ")
                && let Some(name) = start.strip_prefix("test ").or_else(|| Some(start.rsplit_once("test ")?.1))
            {
                let name = [" - should panic", " - compile fail", " - compile"]
                    .iter()
                    .fold(name, |name, mode| name.strip_suffix(mode).unwrap_or(name));
                self.tests.push((name, result.starts_with("ignored")));
            }
        } else if let Some(name) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
            self.explained = Some(name);
        } else if let Some(name) = self.explained {
            *self.outputs.entry(name).or_default() += &format!("{line}\n");
        } else if let Some(name) = line.strip_prefix("    ") {
            self.failed.insert(name);
        }
    }

    fn add_to(self, tally: &mut Tally) {
        let mut add = |name: &str, outcome| {
            // A documentation test stays the same test when lines are added above it.
            let name = name.rsplit_once(" (line ").map_or(name, |(name, _)| name.trim_end_matches(" -"));
            tally.add(&self.class, name, outcome);
        };
        for &(name, is_ignored) in &self.tests {
            add(name, if is_ignored { TestOutcome::Skipped } else { TestOutcome::Passed });
        }
        for name in &self.failed {
            let output = self.outputs.get(name).map_or("", String::as_str);
            let panic = output.find("\nthread '").unwrap_or(0);
            add(name, TestOutcome::Failed { message: output[panic..].to_owned() });
        }
    }
}
