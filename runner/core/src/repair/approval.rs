//! When a repair needs an approval: the fixer has altered what judges it.

use std::collections::HashSet;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::guarded::{Guarded, Guards, is_test_file};
use super::verdict::{Edit, is_marker};
use crate::hold::Hold;

/// How the first line of a test begins, in the common test tools.
const TEST_OPENINGS: [&str; 11] = [
    "def test",
    "async def test",
    "class Test",
    "#[test]",
    "#[tokio::test",
    "func Test",
    "@Test",
    "it(",
    "it ",
    "test(",
    "describe(",
];

/// The holds that a repair gets for these edits of its fixer.
pub fn holds_for(edits: &[Edit], guards: &Guards<'_>) -> Vec<Hold> {
    let (mut gate, mut tests, mut removed) = (Vec::new(), Vec::new(), Vec::new());
    for edit in edits {
        let Some(guarded) = guards.of(edit) else { continue };
        let is_test = matches!(guarded, Guarded::Tests | Guarded::InlineTests);
        if edit.sides.as_ref().is_some_and(|sides| sides.contains(&edit.left)) && !has_marked_conflict(edit) {
            // The whole file was in conflict, and the fixer has chosen a side.
        } else if is_test && part(guarded, &edit.on_staging).is_empty() {
            if !part(guarded, &edit.given).is_empty() && part(guarded, &edit.left).is_empty() {
                removed.push(edit.path.clone());
            }
        } else if is_altered(edit, guarded, is_test) {
            (if is_test { &mut tests } else { &mut gate }).push(edit.path.clone());
        }
    }
    let hold = |kind: fn(Vec<String>) -> Hold, files: Vec<String>| (!files.is_empty()).then(|| kind(files));
    let holds = [
        hold(Hold::FixerAlteredGate, gate),
        hold(Hold::FixerAlteredTests, tests),
        hold(Hold::FixerRemovedTests, removed),
    ];
    holds.into_iter().flatten().collect()
}

/// Whether a file that the entry adds is a file of tests that it deletes, under a new name.
pub fn is_renamed_test(old_path: &str, old: &str, new: &str) -> bool {
    let kept = HashSet::<&str>::from_iter(new.lines());
    let lines = Vec::from_iter(old.lines().filter(|line| !line.trim().is_empty()));
    is_test_file(old_path) && 2 * lines.iter().filter(|line| kept.contains(*line)).count() > lines.len()
}

fn part(guarded: Guarded, text: &Option<String>) -> Vec<&str> {
    guarded.part_of(text.as_deref().unwrap_or_default())
}

fn has_marked_conflict(edit: &Edit) -> bool {
    edit.sides.is_some() && edit.given.iter().flat_map(|text| text.lines()).any(|line| is_marker(line, '<'))
}

/// The fixer is free in the lines of a conflict. In tests it is also free in those that the entry adds, and to add more.
fn is_altered(edit: &Edit, guarded: Guarded, is_test: bool) -> bool {
    let is_whole_file = matches!(guarded, Guarded::Gate | Guarded::Tests);
    // With the same text, what has changed is the file's mode, or bytes that are no text.
    if is_whole_file && (edit.given == edit.left || edit.given.is_none() || edit.left.is_none()) {
        return true;
    }
    let (given, left) = (part(guarded, &edit.given), part(guarded, &edit.left));
    let mut is_free = if edit.sides.is_some() { lines_in_conflict(&given) } else { vec![false; given.len()] };
    if is_test {
        for step in capture_diff_slices(Algorithm::Patience, &part(guarded, &edit.on_staging), &given) {
            if step.tag() == DiffTag::Insert && given[step.new_range()].iter().any(|line| opens_a_test(line)) {
                is_free[step.new_range()].fill(true);
            }
        }
    }
    let is_kept = keeps_the_rest(&given, &is_free, &left)
        || (is_test && keeps_the_rest(&given, &is_free, &without_new_tests(&given, &left)));
    !is_kept
}

fn lines_in_conflict(lines: &[&str]) -> Vec<bool> {
    let mut is_inside = false;
    let mut is_in_conflict = Vec::new();
    for line in lines {
        is_inside |= is_marker(line, '<');
        is_in_conflict.push(is_inside);
        is_inside &= !is_marker(line, '>');
    }
    is_in_conflict
}

fn opens_a_test(line: &str) -> bool {
    TEST_OPENINGS.iter().any(|opening| line.trim_start().starts_with(opening))
}

/// `left`, less each insertion that begins with a test and gives no test the name of an earlier one.
fn without_new_tests<'a>(given: &[&str], left: &[&'a str]) -> Vec<&'a str> {
    let redefines =
        |line: &&str| opens_a_test(line) && line.contains('(') && !line.contains("#[") && given.contains(line);
    let mut rest = Vec::new();
    for step in capture_diff_slices(Algorithm::Patience, given, left) {
        let lines = &left[step.new_range()];
        let is_new_test = step.tag() == DiffTag::Insert
            && lines.iter().find(|line| !line.trim().is_empty()).is_some_and(|first| opens_a_test(first))
            && !lines.iter().any(redefines);
        if !is_new_test {
            rest.extend(lines);
        }
    }
    rest
}

/// Whether `left` is `given` with anything at all in place of each stretch of free lines, and no other change.
fn keeps_the_rest(given: &[&str], is_free: &[bool], left: &[&str]) -> bool {
    let mut stretches: Vec<Vec<&str>> = vec![Vec::new()];
    for (line, is_free) in given.iter().zip(is_free) {
        match stretches.last_mut() {
            Some(stretch) if !is_free => stretch.push(line),
            _ => stretches.push(Vec::new()),
        }
    }
    let [first, middle @ .., last] = stretches.as_slice() else { return given == left };
    let Some(mut rest) = left.strip_prefix(first.as_slice()).and_then(|rest| rest.strip_suffix(last.as_slice())) else {
        return false;
    };
    for stretch in middle.iter().filter(|stretch| !stretch.is_empty()) {
        match rest.windows(stretch.len()).position(|lines| lines == stretch.as_slice()) {
            Some(start) => rest = &rest[start + stretch.len()..],
            None => return false,
        }
    }
    true
}
