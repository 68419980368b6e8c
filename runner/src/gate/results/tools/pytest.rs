//! pytest. A test's name is its node id.
//!
//! A probe gives no node ids, because an unknown one aborts pytest, and because they would add to the folders
//! that the command names. `python_files` limits what is collected, and `-k` what is run.

use std::collections::BTreeSet;
use std::path::Path;

use super::super::junit::{self, Case};
use super::{Call, NoResults, Source, Tally, Tool, Tree, WHOLE_FILE, files_of};
use crate::error::Result;
use crate::model::{TestName, TestOutcome};
use crate::text::quote;

const OPTIONS_VARIABLE: &str = "PYTEST_ADDOPTS";
/// A longer `-k` would reach Python's limit on recursion.
const MOST_KEYWORDS: usize = 200;
/// How the usual long options without a value begin.
const FLAGS: [&str; 8] =
    ["--quiet", "--verbose", "--exitfirst", "--showlocals", "--doctest-modules", "--strict", "--no-", "--disable-"];

pub(super) struct Pytest;

impl Tool for Pytest {
    fn program(&self) -> &'static [&'static str] {
        &["pytest"]
    }

    fn source(&self) -> Source {
        Source::Junit
    }

    fn ask_for_report(&self, call: &mut Call, report: &Path) -> Result<()> {
        // The default family names no file.
        let words = format!("--junitxml={} -o junit_family=xunit1", quote(&report.to_string_lossy()));
        call.add_to_variable(OPTIONS_VARIABLE, words);
        Ok(())
    }

    fn select(&self, call: &mut Call, tests: &[&TestName], _tree: Option<&Tree<'_>>) -> Result<()> {
        let patterns = files_of(tests).into_iter().map(|file| quote(&file.replace(['[', ']', '*'], "?")));
        let mut words = vec!["-o".to_owned(), format!("python_files={}", Vec::from_iter(patterns).join(" "))];
        let keywords = [true, false].into_iter().find_map(|with_parameters| {
            let keywords: BTreeSet<&str> =
                tests.iter().map(|test| keyword(test, with_parameters)).collect::<Option<_>>()?;
            (keywords.len() <= MOST_KEYWORDS).then(|| Vec::from_iter(keywords).join(" or "))
        });
        if let Some(keywords) = keywords {
            words.extend(["-k".to_owned(), keywords]);
        }
        give(call, &words);
        Ok(())
    }

    fn select_for_person(&self, call: &mut Call, test: &TestName) {
        if call.names_tool() {
            call.remove_targets(is_flag);
            call.add([if test.name() == WHOLE_FILE { test.class().to_owned() } else { test.to_string() }]);
        } else {
            let _ = self.select(call, &[test], None);
        }
    }

    fn keep_going(&self, call: &mut Call) {
        call.remove_flags(&["--sw", "--stepwise", "--lf", "--last-failed"]);
        // Starting workers and tracing coverage take longer than a few tests do.
        call.remove_options(&["-n", "--numprocesses", "--dist"]);
        if call.has("--cov") {
            call.add_before("--", ["--no-cov"]);
        }
        give(call, &["--maxfail=0".into(), "--continue-on-collection-errors".into()]);
    }

    /// Rewriting the asserts and printing tracebacks can take most of a probe's time.
    fn skip_messages(&self, call: &mut Call) {
        give(call, &["--assert=plain".into(), "--tb=no".into()]);
    }

    fn read(&self, report: &[u8], _root: &Path, tally: &mut Tally) -> Result<(), NoResults> {
        junit::read(report, &mut |case| match (case.class.as_str(), &case.failure) {
            ("pytest", _) if case.name == "internal" => {}
            ("", Some(failure)) => {
                let causes = failure.text.lines().filter_map(|line| line.strip_prefix("E "));
                let causes = Vec::from_iter(causes.map(str::trim)).join("\n");
                let message = if causes.is_empty() { failure.text.clone() } else { causes };
                tally.add(&node_of(&case.name, &case), WHOLE_FILE, TestOutcome::Failed { message });
            }
            ("", None) if case.name.is_empty() => {}
            ("", None) => tally.add(&node_of(&case.name, &case), WHOLE_FILE, case.outcome()),
            (class, _) => tally.add(&node_of(class, &case), &case.name, case.outcome()),
        })
    }
}

/// Whether the word after this option is not its value. Short options may be joined, as in `-qx` and `-nauto`.
fn is_flag(option: &str) -> bool {
    match option.strip_prefix('-').filter(|letters| !letters.starts_with('-')) {
        Some(letters) => letters.trim_start_matches(['q', 'v', 'x', 's', 'l']).len() != 1,
        None => FLAGS.iter().any(|flag| option.starts_with(flag)),
    }
}

/// As arguments, which outweigh the command's own. A wrapper may drop those, so it gets the variable too.
fn give(call: &mut Call, words: &[String]) {
    call.add_before("--", words);
    if !call.names_tool() {
        call.add_to_variable(OPTIONS_VARIABLE, Vec::from_iter(words.iter().map(|word| quote(word))).join(" "));
    }
}

/// A word for `-k` that matches the test. Its grammar has no way to quote.
fn keyword(test: &TestName, with_parameters: bool) -> Option<&str> {
    let is_word = |text: &&str| {
        !matches!(*text, "" | "and" | "or" | "not")
            && !text.starts_with('-')
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "_:+-.[]".contains(c))
    };
    if test.name() == WHOLE_FILE {
        return test.class().rsplit('/').next().filter(is_word);
    }
    let whole = Some(test.name()).filter(|_| with_parameters).filter(is_word);
    whole.or_else(|| test.name().split('[').next().filter(is_word))
}

/// Turns `tests.test_cart.TestTotal` back into `tests/test_cart.py::TestTotal`.
fn node_of(dotted: &str, case: &Case) -> String {
    let module = case.file.strip_suffix(".py").unwrap_or(&case.file).replace('/', ".");
    match dotted.strip_prefix(&module).filter(|classes| classes.is_empty() || classes.starts_with('.')) {
        Some(classes) if !module.is_empty() => format!("{}{}", case.file, classes.replace('.', "::")),
        // The file is where the function was written, which for an inherited test is another one.
        _ => {
            let parts: Vec<&str> = dotted.split('.').collect();
            let classes = parts[1..].iter().rev().take_while(|part| part.starts_with(char::is_uppercase)).count();
            let (folders, classes) = parts.split_at(parts.len() - classes);
            classes.iter().fold(format!("{}.py", folders.join("/")), |node, class| format!("{node}::{class}"))
        }
    }
}
