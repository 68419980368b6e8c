//! Reads one side as what it did to each line of the base, and what it inserted between them.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::text::{common_ends, indent, is_blank, is_closer, is_preamble, shared, words};
use super::wrapped;

/// A rewritten stretch with more pairs of an old and a new line than this is not searched for lines that live on.
const MAX_PAIRS: usize = 2500;
/// Comparing takes time by the square of the lines that differ, so a side that gains or loses more is not read.
const MAX_DIFFERENT_LINES: usize = 5000;

#[derive(Clone, PartialEq)]
pub enum Fate {
    Kept,
    /// To one line, or to several if it was wrapped.
    Changed(String),
    Deleted,
}

pub struct Side<'a> {
    /// One for each line of the base.
    pub fates: Vec<Fate>,
    /// What was inserted before each line of the base, and after the last.
    pub inserted: Vec<Vec<&'a str>>,
}

impl<'a> Side<'a> {
    pub fn read(base: &[&'a str], new: &[&'a str]) -> Option<Self> {
        let (start, end) = common_ends(&[base, new]);
        let (removed, added) = (&base[start..base.len() - end], &new[start..new.len() - end]);
        if different_lines(removed, added) > MAX_DIFFERENT_LINES {
            return None;
        }
        let mut side = Self { fates: vec![Fate::Kept; base.len()], inserted: vec![Vec::new(); base.len() + 1] };
        // One insertion, as most often in a changelog, needs no diff.
        if removed.is_empty() {
            side.inserted[start].extend(added);
            return Some(side);
        }
        let (mut old_start, mut new_start) = (0, 0);
        let (mut old_end, mut new_end) = (0, 0);
        for step in capture_diff_slices(Algorithm::Patience, base, new) {
            let length = step.old_range().len();
            if step.tag() == DiffTag::Equal {
                side.replace(base, old_start..old_end, &new[new_start..new_end]);
                (old_start, new_start) = (old_end + length, new_end + length);
            }
            old_end += length;
            new_end += step.new_range().len();
        }
        side.replace(base, old_start..old_end, &new[new_start..new_end]);
        Some(side)
    }

    pub fn added_a_comma(&self, base: &[&str], line: usize) -> bool {
        let Fate::Changed(new) = &self.fates[line] else { return false };
        new.trim_ascii_end().strip_suffix(',') == Some(base[line].trim_ascii_end())
    }

    /// Records that `new` stands where the lines `old` stood.
    fn replace(&mut self, base: &[&str], old: Range<usize>, new: &[&'a str]) {
        if let Some((line, successors)) = find_wrapped(&base[old.clone()], new) {
            let line = old.start + line;
            self.replace(base, old.start..line, &new[..successors.start]);
            self.replace(base, line + 1..old.end, &new[successors.end..]);
            self.fates[line] = Fate::Changed(new[successors].concat());
        } else if let Some((line, successor)) = most_alike(&base[old.clone()], new) {
            let line = old.start + line;
            self.replace(base, old.start..line, &new[..successor]);
            if base[line] != new[successor] {
                self.fates[line] = Fate::Changed(new[successor].to_owned());
            }
            self.replace(base, line + 1..old.end, &new[successor + 1..]);
        } else if old.len() == 1 && new.len() == 1 {
            self.fates[old.start] = Fate::Changed(new[0].to_owned());
        } else {
            self.inserted[old.start].extend(new);
            self.fates[old].fill(Fate::Deleted);
        }
    }

    /// The places at which the insertion at `place` could equally be said to stand, since its edge repeats the base.
    fn reach(&self, base: &[&str], place: usize) -> RangeInclusive<usize> {
        let lines = &self.inserted[place];
        let passes = |line: usize, edge: &str, next: usize| {
            self.fates[line] == Fate::Kept && base[line] == edge && self.inserted[next].is_empty()
        };
        let up = (0..place).rev().zip(lines.iter().rev().cycle()).take_while(|(at, edge)| passes(*at, edge, *at));
        let down = (place..base.len()).zip(lines.iter().cycle()).take_while(|(at, edge)| passes(*at, edge, at + 1));
        place - up.count()..=place + down.count()
    }

    /// How far the insertion at `from` is from being whole blocks, when it is said to stand at `to`.
    fn raggedness(&self, base: &[&str], from: usize, to: usize) -> (bool, usize, bool) {
        let lines = &self.inserted[from];
        let (tail, head) = lines.split_at(turn(from, to, lines.len()));
        let first = head.iter().chain(tail).find(|line| !is_blank(line)).unwrap_or(&"");
        let splits_a_block = is_closer(first) || (to > 0 && is_preamble(base[to - 1]));
        let follows_a_gap = to == 0 || is_blank(base[to - 1]) || is_blank(head[0]);
        (splits_a_block, indent(first), !follows_a_gap)
    }

    fn slide(&mut self, from: usize, to: usize) {
        let mut lines = std::mem::take(&mut self.inserted[from]);
        let turn = turn(from, to, lines.len());
        lines.rotate_left(turn);
        self.inserted[to] = lines;
    }

    fn places(&self) -> Vec<usize> {
        (0..self.inserted.len()).filter(|place| !self.inserted[*place].is_empty()).collect()
    }
}

/// Which line of an insertion comes first once it has slid.
fn turn(from: usize, to: usize, length: usize) -> usize {
    (to % length + length - from % length) % length
}

/// Slides each insertion to where it is whole blocks, and two that could stand at one place to that place.
pub fn line_up<'a>(base: &[&str], ahead: &mut Side<'a>, behind: &mut Side<'a>) {
    for side in [&mut *ahead, &mut *behind] {
        for from in side.places() {
            let best = side.reach(base, from).rev().min_by_key(|to| side.raggedness(base, from, *to));
            side.slide(from, best.unwrap_or(from));
        }
    }
    for first in ahead.places() {
        let reach = ahead.reach(base, first);
        let before = (0..first).rev().find(|place| !behind.inserted[*place].is_empty());
        let after = (first..=base.len()).find(|place| !behind.inserted[*place].is_empty());
        for second in after.into_iter().chain(before) {
            if second != first && !ahead.inserted[second].is_empty() {
                continue;
            }
            let common = behind.reach(base, second).rev().filter(|to| reach.contains(to));
            if let Some(to) = common.min_by_key(|to| ahead.raggedness(base, first, *to)) {
                ahead.slide(first, to);
                behind.slide(second, to);
                break;
            }
        }
    }
}

/// How many lines one has and the other lacks, in any order.
fn different_lines(base: &[&str], new: &[&str]) -> usize {
    let mut surplus = HashMap::<&str, isize>::new();
    for line in base {
        *surplus.entry(line).or_default() += 1;
    }
    for line in new {
        *surplus.entry(line).or_default() -= 1;
    }
    surplus.values().map(|count| count.unsigned_abs()).sum()
}

/// An old line, and the new lines over which it was wrapped.
fn find_wrapped(old: &[&str], new: &[&str]) -> Option<(usize, Range<usize>)> {
    if old.len() * new.len() > MAX_PAIRS {
        return None;
    }
    for (line, text) in old.iter().enumerate() {
        for start in 0..new.len() {
            if let Some(length) = wrapped::length(text, &new[start..]) {
                return Some((line, start..start + length));
            }
        }
    }
    None
}

/// The old and the new line that are most surely one line, edited: they share at least half of their words.
fn most_alike(old: &[&str], new: &[&str]) -> Option<(usize, usize)> {
    if old.is_empty() || old.len() * new.len() > MAX_PAIRS {
        return None;
    }
    let new_words: Vec<_> = new.iter().map(|line| words(line)).collect();
    let bare = |line: &str| line.trim_ascii_end().trim_end_matches(',').to_owned();
    let mut best = None;
    let mut best_percent = 49;
    for (line, text) in old.iter().enumerate() {
        let before = words(text);
        for (successor, after) in new_words.iter().enumerate() {
            let percent = if !is_blank(text) && bare(text) == bare(new[successor]) {
                100
            } else if before.iter().any(|word| after.contains(word)) {
                200 * shared(&before, after) / (before.len() + after.len())
            } else {
                0
            };
            if percent > best_percent {
                best = Some((line, successor));
                best_percent = percent;
            }
        }
    }
    best
}
