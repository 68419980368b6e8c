//! Reads a red log for the car that it points at.
//!
//! A hint only chooses the next experiment. Blame always takes gate runs.

mod lines;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};

pub(super) use self::lines::{Says, classify};
use self::lines::{mentions, quoted_modules};
use super::checks::OWN_LINE;
use super::excerpt::last_step;

/// How far below a failure's first line a path counts without a line number.
const FAILURE_REACH: usize = 12;
/// A file that most of the train shares points at nobody.
const LEAST_SCORE: f64 = 1.0 / 3.0;
const INSTALLED: [&str; 7] =
    ["/site-packages/", "/node_modules/", "/.cargo/", "/rustc/", "/usr/lib/", "/usr/local/", "/usr/include/"];
/// File names that say nothing of what is in the file.
const COMMON_STEMS: [&str; 7] = ["", "index", "lib", "main", "mod", "test", "tests"];

/// The path-like words in the failures of a log, in order.
fn failing_paths(log: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut reach = 0;
    let mut in_warning = false;
    let mut found_before_test = None;
    for line in last_step(log).into_iter().filter(|line| !line.starts_with(OWN_LINE)) {
        // Go says only after a test's output whether it passed.
        if line.starts_with("=== RUN") {
            found_before_test = Some(found.len());
        } else if line.starts_with("--- ") {
            let has_passed = line.starts_with("--- PASS") || line.starts_with("--- SKIP");
            found.truncate(found_before_test.take().filter(|_| has_passed).unwrap_or(found.len()));
        }
        match classify(line) {
            Says::Failure => (reach, in_warning) = (FAILURE_REACH, false),
            Says::Warning => (reach, in_warning) = (0, true),
            Says::AllIsWell => {
                reach = 0;
                continue;
            }
            Says::Nothing => {}
        }
        // Linters and formatters put a file's name on a line of its own.
        let counts = |&(word, located): &(&str, bool)| reach > 0 || (!in_warning && (located || word == line));
        found.extend(mentions(line).filter(counts).map(|(word, _)| word));
        reach = reach.saturating_sub(1);
    }
    let mut seen = HashSet::new();
    found.retain(|path| !INSTALLED.iter().any(|folder| path.contains(folder)) && seen.insert(*path));
    found
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

/// Tools print a path from the root, from a folder below it, or in full.
fn is_same_file(mentioned: &str, changed: &str) -> bool {
    let mentioned = mentioned.trim_start_matches("../").trim_start_matches("./");
    let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'));
    mentioned == changed
        || (mentioned.contains('.') && ends_with(changed, mentioned))
        || (mentioned.starts_with('/') && ends_with(mentioned, changed))
}

/// `price`, for `tests/price.rs`, `test_price.py`, `price_test.go`, `price.spec.ts` or `PriceTest.java`.
fn tested_by(path: &str) -> Option<&str> {
    let name = file_name(path);
    let stem = stem(path);
    let is_test = [".test.", ".spec."].iter().any(|mark| name.contains(mark))
        || path.split('/').any(|folder| matches!(folder, "test" | "tests" | "__tests__" | "spec"));
    let subject =
        stem.strip_prefix("test_").or(["_test", "_spec", "Test"].iter().find_map(|end| stem.strip_suffix(end)));
    subject.or(is_test.then_some(stem)).filter(|_| name.contains('.'))
}

/// The car that the mentions name most. Earlier mentions count for more, and one that fits several cars for less.
fn most_named(cars: usize, named_by_mention: impl Iterator<Item = BTreeSet<usize>>) -> Option<usize> {
    let mut scores = vec![0.0_f64; cars];
    for (rank, named) in named_by_mention.filter(|named| !named.is_empty()).enumerate() {
        named.iter().for_each(|&car| scores[car] += 1.0 / ((rank + 1) * named.len()) as f64);
    }
    (0..cars).filter(|&car| scores[car] >= LEAST_SCORE).max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
}

/// The index of the car that changed the files named in the log's failures. Failing that, of the
/// car that changed a module that they quote, or the one that a failing test file is named after.
pub fn suspect(log: &str, changed_by_car: &[&BTreeSet<String>]) -> Option<usize> {
    let mut by_stem = HashMap::<&str, Vec<(usize, &str)>>::new();
    for (car, paths) in changed_by_car.iter().enumerate() {
        paths.iter().for_each(|path| by_stem.entry(stem(path)).or_default().push((car, path)));
    }
    let failing = failing_paths(log);
    let with_stem = |stem: &str| by_stem.get(stem).into_iter().flatten();
    let changed_it = |mentioned: &&str| {
        with_stem(stem(mentioned)).filter(|(_, path)| is_same_file(mentioned, path)).map(|(car, _)| *car).collect()
    };
    let by_name = || {
        let failures = last_step(log).into_iter().filter(|line| classify(line) == Says::Failure);
        let names = failures.flat_map(quoted_modules).chain(failing.iter().filter_map(|path| tested_by(path)));
        let named = names.filter(|name| !COMMON_STEMS.contains(name));
        most_named(changed_by_car.len(), named.map(|name| with_stem(name).map(|(car, _)| *car).collect()))
    };
    most_named(changed_by_car.len(), failing.iter().map(changed_it)).or_else(by_name)
}
