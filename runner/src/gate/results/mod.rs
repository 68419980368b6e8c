//! The results of single tests: asking a check's command for them, choosing a probe's tests, and reading them.

mod call;
mod files;
mod junit;
pub(super) mod kept;
mod tally;
#[cfg(test)]
mod tests;
mod tools;

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use self::call::Call;
use self::files::ReportFiles;
use self::tally::Tally;
pub use self::tools::framework_of;
use self::tools::{Source, Tool, Tree, WHOLE_FILE, file_of};
use super::job::Job;
use super::slot::Slot;
use super::tree::remove_folder;
use crate::config::{Check, CommandLine};
use crate::error::{IoContext, Result};
use crate::model::{FailedTest, TestName, TestOutcome, TestResults};
use crate::text::quote;

/// Beside a slot's worktree.
const FOLDER: &str = "reports";
const REPORT_FILE: &str = "report.xml";
const REPORT_VARIABLE: &str = "LAND_REPORT";
const TESTS_VARIABLE: &str = "LAND_TESTS";
/// The most that is read of one check's reports, all files together.
const LARGEST_REPORT: u64 = 64 << 20;
/// Linux takes 128 KiB for one argument or variable. With a longer filter than this, a probe runs every test.
const LONGEST_COMMAND: usize = 60_000;
/// A rejection lists no more failed tests than this. Its log has the rest.
pub const MOST_FAILED_TESTS: usize = 20;
/// The line of the log that says why a check has no results begins with this.
pub(super) const NO_RESULTS: &str = "no test results";

/// Why a check has no test results.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum NoResults {
    #[error("it wrote no report")]
    Missing,
    #[error("its report is older than the run")]
    Stale,
    #[error("its report is cut short")]
    CutShort,
    #[error("its report is malformed: {0}")]
    Malformed(String),
    #[error("its report is malformed: <{0}> is not JUnit XML")]
    OtherXml(String),
    #[error("its report is over the limit of {} MiB", LARGEST_REPORT >> 20)]
    TooLarge,
}

impl NoResults {
    /// The same for every report that is wrong in this way.
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Stale => "stale",
            Self::CutShort => "cut short",
            Self::Malformed(_) | Self::OtherXml(_) => "malformed",
            Self::TooLarge => "too large",
        }
    }
}

impl Check {
    /// The first of the tests that failed, each with the command that runs it alone.
    pub fn failed_tests(&self, results: &TestResults) -> Vec<FailedTest> {
        let describe = |(name, message): (&TestName, &str)| FailedTest {
            name: name.clone(),
            message: message.to_owned(),
            command: self.command_for(name),
        };
        results.failed().take(MOST_FAILED_TESTS).map(describe).collect()
    }

    /// Whether a few of its tests can be run alone.
    pub fn can_probe(&self) -> bool {
        self.framework.is_some() || self.rerun.is_some()
    }

    /// The shell command that runs this test alone, from the root of a checkout.
    pub fn command_for(&self, test: &TestName) -> Option<String> {
        let Some(tool) = self.tool() else {
            let (class, name) = (quote(&on_one_line(test.class())), quote(&on_one_line(test.name())));
            let rerun = match self.rerun.as_ref()? {
                CommandLine::Shell(script) if script.contains(['#', '\n']) => format!("sh -c {}", quote(script)),
                rerun => rerun.to_string(),
            };
            return Some(format!(
                "(export {TESTS_VARIABLE}=\"$(mktemp)\" {REPORT_VARIABLE}=\"$(mktemp)\"; \
                 printf '%s\\t%s\\n' {class} {name} >\"${TESTS_VARIABLE}\"; {rerun})"
            ));
        };
        let mut call = self.call_of_probe(tool);
        tool.select_for_person(&mut call, test);
        Some(call.for_person())
    }

    fn tool(&self) -> Option<&'static dyn Tool> {
        self.framework.map(tools::of)
    }

    fn call_of_probe(&self, tool: &dyn Tool) -> Call {
        match &self.rerun {
            Some(rerun) => Call::find(rerun, tool.program()).known_to_take_arguments(),
            None => Call::find(&self.command, tool.program()),
        }
    }
}

fn on_one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}

/// Empties the folder of `$LAND_REPORT`, so that no command finds another's report there.
pub(super) fn clear_reports(slot: &Slot<'_>) -> Result<PathBuf> {
    let folder = slot.note_path(FOLDER);
    remove_folder(&folder)?;
    fs::create_dir(&folder).doing("create", &folder)?;
    Ok(folder)
}

pub(super) fn set_report_path(slot: &Slot<'_>, command: &mut Command) {
    command.env(REPORT_VARIABLE, slot.note_path(FOLDER).join(REPORT_FILE)).env_remove(TESTS_VARIABLE);
}

/// Gathers the test results of one command in a slot.
pub(super) struct Collector<'a> {
    check: &'a Check,
    /// The tests of a probe.
    wanted: Option<&'a [TestName]>,
    /// The worktree, with no link in its path, as tools print it.
    root: PathBuf,
    /// Outside the worktree, and empty when the command starts.
    folder: PathBuf,
    /// It is `None` for a probe none of whose tests is in this tree.
    line: Option<CommandLine>,
    /// Words to add to variables.
    options: Vec<(&'static str, String)>,
    files: Option<ReportFiles<'a>>,
    /// A copy of the output, for a tool that has no other report, and how much it has been given.
    transcript: Option<(File, u64)>,
    unfinished_line: Vec<u8>,
}

impl<'a> Collector<'a> {
    pub(super) fn prepare(slot: &Slot<'_>, check: &'a Check, job: &'a Job) -> Result<Self> {
        let wanted = job.probe.as_deref();
        let folder = clear_reports(slot)?;
        let root = slot.work_tree.canonicalize().doing("find", &slot.work_tree)?;
        let mut collector = Self {
            check,
            wanted,
            files: (!check.report.is_empty()).then(|| ReportFiles::before_run(&root, &check.report)),
            root,
            folder,
            line: Some(check.command.clone()),
            options: Vec::new(),
            transcript: None,
            unfinished_line: Vec::new(),
        };
        match (check.tool(), wanted) {
            (None, None) => {}
            (None, Some(tests)) => collector.list_for_rerun(tests)?,
            (Some(tool), None) => collector.ask_for_report(tool, Call::find(&check.command, tool.program()))?,
            (Some(tool), Some(tests)) => collector.select(slot, tool, tests, job.is_brief)?,
        }
        Ok(collector)
    }

    fn report_path(&self) -> PathBuf {
        self.folder.join(REPORT_FILE)
    }

    fn list_path(&self) -> PathBuf {
        self.folder.join("tests.txt")
    }

    /// Where the check's tool leaves its results.
    fn source_path(&self) -> PathBuf {
        match self.check.tool().map(Tool::source) {
            Some(Source::Json) => self.folder.join("report.json"),
            Some(Source::Output) => self.folder.join("output.txt"),
            Some(Source::Junit) | None => self.report_path(),
        }
    }

    fn list_for_rerun(&mut self, tests: &[TestName]) -> Result<()> {
        let line = |test: &TestName| format!("{}\t{}\n", on_one_line(test.class()), on_one_line(test.name()));
        fs::write(self.list_path(), tests.iter().map(line).collect::<String>()).doing("write", self.list_path())?;
        self.line = Some(self.check.rerun.as_ref().unwrap_or(&self.check.command).clone());
        Ok(())
    }

    fn select(&mut self, slot: &Slot<'_>, tool: &dyn Tool, tests: &[TestName], is_brief: bool) -> Result<()> {
        let tracked = || Ok(slot.checkout()?.index_entries()?.into_iter().map(|entry| entry.path).collect());
        let tree = Tree { root: &self.root, tracked: &tracked };
        let tests = tool.present_in(&tree, tests)?;
        if tests.is_empty() {
            self.line = None;
            return Ok(());
        }
        let whole = self.check.call_of_probe(tool);
        let mut call = whole.clone();
        tool.select(&mut call, &tests, Some(&tree))?;
        if call.for_person().len() > LONGEST_COMMAND {
            call = whole;
        }
        tool.keep_going(&mut call);
        if is_brief {
            tool.skip_messages(&mut call);
        }
        self.ask_for_report(tool, call)
    }

    fn ask_for_report(&mut self, tool: &dyn Tool, mut call: Call) -> Result<()> {
        let path = self.source_path();
        if self.files.is_none() {
            tool.ask_for_report(&mut call, &path)?;
            if tool.source() == Source::Output {
                self.transcript = Some((File::create(&path).doing("create", &path)?, 0));
            }
        }
        self.line = Some(call.line());
        self.options = call.into_options();
        Ok(())
    }

    /// What to run. It is `None` if there is nothing to probe.
    pub(super) fn line(&self) -> Option<&CommandLine> {
        self.line.as_ref()
    }

    /// Call this after every other variable is set.
    pub(super) fn set_variables(&self, command: &mut Command) {
        if self.wanted.is_some() && self.check.framework.is_none() {
            command.env(TESTS_VARIABLE, self.list_path());
        }
        for (name, words) in &self.options {
            let mut value = match command.get_envs().find(|(other, _)| other == name) {
                Some((_, value)) => value.map(ToOwned::to_owned),
                None => std::env::var_os(name),
            }
            .unwrap_or_default();
            value.push(" ");
            value.push(words);
            command.env(name, value);
        }
    }

    /// Takes a piece of the command's output, and passes it on to the log in a form for people.
    pub(super) fn hear(&mut self, bytes: &[u8], log: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let path = &self.folder;
        let (Some((file, length)), Some(tool)) = (&mut self.transcript, self.check.tool()) else { return log(bytes) };
        if *length <= LARGEST_REPORT {
            file.write_all(bytes).doing("write in", path)?;
            *length += bytes.len() as u64;
        }
        self.unfinished_line.extend(bytes);
        // Only a line of JSON is held back until it is whole.
        let mut shown = Vec::new();
        let mut rest = Vec::new();
        for line in self.unfinished_line.split_inclusive(|&byte| byte == b'\n') {
            if line.starts_with(b"{") && !line.ends_with(b"\n") && line.len() < LONGEST_COMMAND {
                rest = line.to_vec();
            } else {
                shown.extend_from_slice(&tool.for_log(line));
            }
        }
        self.unfinished_line = rest;
        log(&shown)
    }

    /// The output that `hear` still holds back.
    pub(super) fn last_output(&self) -> &[u8] {
        &self.unfinished_line
    }

    /// The results, or why there are none. It is `None` if the check neither has a report nor is meant to.
    pub(super) fn finish(self, has_ended_by_itself: bool) -> Option<Result<TestResults, NoResults>> {
        if self.line.is_none() {
            return Some(Ok(TestResults::default()));
        }
        let is_expected = self.check.can_probe() || self.files.is_some();
        let results = match self.read() {
            Err(NoResults::Missing) if !is_expected => return None,
            Ok(_) if !has_ended_by_itself => Err(NoResults::CutShort),
            results => results,
        };
        Some(results.map(|results| match self.wanted {
            Some(wanted) => only(wanted, results),
            None => results,
        }))
    }

    fn read(&self) -> Result<TestResults, NoResults> {
        let tool = self.check.tool();
        let own = self.source_path();
        let (paths, tool) = match &self.files {
            Some(files) if !own.is_file() => (files.written()?, tool.filter(|tool| tool.source() == Source::Junit)),
            _ if own.is_file() => (vec![own], tool),
            _ => return Err(NoResults::Missing),
        };
        if paths.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum::<u64>() > LARGEST_REPORT {
            return Err(NoResults::TooLarge);
        }
        // A glob may also match XML of another kind, such as a coverage report.
        let (mut tally, mut others) = (Tally::default(), 0);
        for path in &paths {
            match read_file(path, tool, &self.root, &mut tally) {
                Err(NoResults::OtherXml(_)) if others + 1 < paths.len() => others += 1,
                result => result?,
            }
        }
        Ok(tally.into_results())
    }
}

fn read_file(path: &Path, tool: Option<&dyn Tool>, root: &Path, tally: &mut Tally) -> Result<(), NoResults> {
    let bytes = fs::read(path).map_err(|cause| NoResults::Malformed(cause.to_string()))?;
    match tool {
        Some(tool) => tool.read(&bytes, root, tally),
        None => junit::read(&bytes, &mut |case| tally.add_case(&case)),
    }
}

/// A tool's filter may let more tests run than were asked for, and may report the others as skipped.
fn only(wanted: &[TestName], TestResults(mut results): TestResults) -> TestResults {
    let loaded: BTreeSet<String> = results.keys().map(|test| file_of(test).to_owned()).collect();
    for test in wanted.iter().filter(|test| test.name() == WHOLE_FILE && loaded.contains(test.class())) {
        results.entry(test.clone()).or_insert(TestOutcome::Passed);
    }
    let wanted: HashSet<&TestName> = wanted.iter().collect();
    results.retain(|test, _| wanted.contains(test));
    TestResults(results)
}
