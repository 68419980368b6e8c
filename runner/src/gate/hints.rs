//! Reads a red log for the car that it points at.
//!
//! A hint only chooses the next experiment. Blame always takes gate runs.

use std::collections::{BTreeSet, HashMap};

use super::excerpt::last_step;

/// How far below a failure's first line its locations may stand.
const FAILURE_REACH: usize = 12;

const FAILURE_WORDS: [&str; 17] = [
    "error",
    "errors",
    "fail",
    "fails",
    "failed",
    "failing",
    "failure",
    "failures",
    "fatal",
    "panic",
    "panicked",
    "traceback",
    "exception",
    "assert",
    "assertion",
    "undefined",
    "broken",
];
const PASSING_WORDS: [&str; 5] = ["ok", "pass", "passed", "skipped", "success"];
/// First words of lines that name a file only to report progress.
const PROGRESS_WORDS: [&str; 9] =
    ["running", "compiling", "checking", "building", "collecting", "doc-tests", "rootdir", "configfile", "subtest"];

/// Words outside paths and test names, so that `src/error.rs` or `handles_failure` is no failure.
fn words(line: &str) -> impl DoubleEndedIterator<Item = String> {
    line.split_whitespace()
        .map(|word| word.split('[').next().unwrap_or(word).trim_matches(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty() && !word.contains(['/', '.', '_', ':']))
        .map(str::to_lowercase)
}

fn is_passing_line(line: &str) -> bool {
    let passing = |word: Option<String>| word.is_some_and(|word| PASSING_WORDS.contains(&word.as_str()));
    let line = line.trim_start();
    !line.starts_with("not ok")
        && (line.starts_with(['✓', '✔', '√'])
            || passing(words(line).next())
            || passing(words(line).next_back())
            || line.contains(" PASSED"))
}

pub(super) fn is_failure_line(line: &str) -> bool {
    let mut previous = String::new();
    let says_so = words(line).any(|word| {
        let is_failure =
            FAILURE_WORDS.contains(&word.as_str()) || word.ends_with("error") || word.ends_with("exception");
        let is_negated = matches!(previous.as_str(), "0" | "no");
        previous = word;
        is_failure && !is_negated
    });
    (says_so || line.trim_start().starts_with(['✗', '✖', '✕', '×', '●']) || line.trim_start().starts_with("not ok"))
        && !is_passing_line(line)
}

/// A path-like word, and whether a line number follows it.
fn mentions(line: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_part_of_path = |c: char| c.is_alphanumeric() || "/._-+@~".contains(c);
    let mut rest = line;
    std::iter::from_fn(move || {
        let start = rest.find(is_part_of_path)?;
        let length = rest[start..].find(|c| !is_part_of_path(c)).unwrap_or(rest.len() - start);
        let word = rest[start..start + length].trim_end_matches('.');
        rest = &rest[start + length..];
        let after = [":", "(", "\", line "].iter().find_map(|mark| rest.strip_prefix(mark));
        Some((word, after.is_some_and(|after| after.starts_with(|c: char| c.is_ascii_digit()))))
    })
}

/// The path-like words in the failures of a log, in order.
fn failing_paths(log: &str) -> Vec<&str> {
    let (mut found, mut reach, mut in_warning) = (Vec::new(), 0, false);
    // The first line is our own, and shows the command.
    for line in last_step(log).into_iter().skip(usize::from(log.starts_with(super::checks::OWN_LINE))) {
        let is_progress = words(line).next().is_some_and(|word| PROGRESS_WORDS.contains(&word.as_str()));
        let is_failure = is_failure_line(line);
        if is_failure {
            (reach, in_warning) = (FAILURE_REACH, false);
        } else if words(line).any(|word| word.ends_with("warning") || word == "warnings") {
            (reach, in_warning) = (0, true);
        } else if is_progress || is_passing_line(line) || line.ends_with("%]") {
            reach = 0;
            continue;
        }
        let counts = |&(_, located): &(&str, bool)| reach > 0 || (located && !in_warning);
        found.extend(mentions(line).filter(counts).map(|(word, _)| word));
        reach = reach.saturating_sub(1);
    }
    found
}

/// Tools print a path from the root, from a folder below it, or in full.
fn is_same_file(mentioned: &str, changed: &str) -> bool {
    let mentioned = mentioned.trim_start_matches("../").trim_start_matches("./");
    let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'));
    let is_installed = ["/site-packages/", "/node_modules/", "/.cargo/", "/rustc/", "/usr/"]
        .iter()
        .any(|mark| mentioned.contains(mark));
    mentioned == changed
        || (mentioned.contains('.') && ends_with(changed, mentioned))
        || (mentioned.starts_with('/') && !is_installed && ends_with(mentioned, changed))
}

/// The index of the car whose changed paths the log's failures name most, earlier mentions
/// counting for more. A file that several cars changed counts for less.
pub fn suspect(log: &str, changed_by_car: &[&BTreeSet<String>]) -> Option<usize> {
    fn file_name(path: &str) -> &str {
        path.rsplit('/').next().unwrap_or(path)
    }
    let mut by_file_name = HashMap::<&str, Vec<(usize, &str)>>::new();
    for (car, paths) in changed_by_car.iter().enumerate() {
        paths.iter().for_each(|path| by_file_name.entry(file_name(path)).or_default().push((car, path)));
    }
    let (mut scores, mut seen, mut rank) = (vec![0.0_f64; changed_by_car.len()], BTreeSet::new(), 0.0);
    for mentioned in failing_paths(log).into_iter().filter(|mentioned| seen.insert(*mentioned)) {
        let candidates = by_file_name.get(file_name(mentioned)).into_iter().flatten();
        let cars: BTreeSet<usize> =
            candidates.filter(|(_, path)| is_same_file(mentioned, path)).map(|(car, _)| *car).collect();
        rank += f64::from(u8::from(!cars.is_empty()));
        cars.iter().for_each(|&car| scores[car] += 1.0 / (rank * cars.len() as f64));
    }
    // A file that most of the train shares points at nobody.
    scores
        .iter()
        .enumerate()
        .filter(|(_, score)| **score >= 1.0 / 3.0)
        .max_by(|a, b| a.1.total_cmp(b.1))
        .map(|(car, _)| car)
}
