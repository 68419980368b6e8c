//! What is left of an entry in a request that reviewers have changed.
//!
//! This decides only what an entry is called and what its author is told. What staging holds is decided by a merge.

use std::collections::{HashMap, HashSet};

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// The contents of one file that an entry changed. A missing file is empty.
#[derive(Debug, Clone, Copy)]
pub struct FileHistory<'a> {
    /// Before and after the entry landed.
    pub before: &'a [u8],
    pub after: &'a [u8],
    /// In the request, as it was pushed.
    pub proposed: &'a [u8],
    /// On main, before and after the merge.
    pub on_main: &'a [u8],
    pub merged: &'a [u8],
}

/// What main has of an entry's change to one file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trace {
    Whole,
    Part,
    /// None of it, but the file has new lines that may be the same work in other words.
    Rewritten,
    Gone,
}

/// What became of an entry in a merged request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Shipped,
    /// It has shipped with reviewers' changes.
    Edited,
    TakenOut,
}

/// Blank lines and lone brackets are left out, since any change may have brought them.
fn telling_lines(text: &[u8]) -> Vec<&[u8]> {
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())).collect()
}

/// How often each line occurs.
struct Lines<'a>(HashMap<&'a [u8], usize>);

impl<'a> Lines<'a> {
    fn of(text: &'a [u8]) -> Self {
        let mut counts = HashMap::new();
        for line in telling_lines(text) {
            *counts.entry(line).or_default() += 1;
        }
        Self(counts)
    }

    fn count(&self, line: &[u8]) -> usize {
        self.0.get(line).copied().unwrap_or(0)
    }

    fn all(&self) -> impl Iterator<Item = &'a [u8]> {
        self.0.keys().copied()
    }
}

/// Every three bytes in a row. Lines that are alike share many.
fn pieces<'a>(lines: impl Iterator<Item = &'a [u8]>) -> HashSet<&'a [u8]> {
    lines.flat_map(|line| line.windows(3)).collect()
}

impl FileHistory<'_> {
    /// For each line that the entry added, and then for each that it removed: whether main follows it in that.
    /// Lines that a later entry of the request has changed again say nothing.
    fn followed(&self) -> [Vec<bool>; 2] {
        let [before, after, proposed, merged] = [self.before, self.after, self.proposed, self.merged].map(Lines::of);
        let added = after.0.keys().filter(|line| after.count(line).min(proposed.count(line)) > before.count(line));
        let removed = before.0.keys().filter(|line| after.count(line).max(proposed.count(line)) < before.count(line));
        [
            added.map(|line| merged.count(line) >= proposed.count(line)).collect(),
            removed.map(|line| merged.count(line) <= proposed.count(line)).collect(),
        ]
    }

    /// It is `None` if the lines say nothing, as for a change of mode.
    pub fn trace(&self) -> Option<Trace> {
        let followed = self.followed().concat();
        Some(match followed.iter().filter(|&&is_followed| is_followed).count() {
            _ if followed.is_empty() => return None,
            0 if self.has_lines_of_reviewers() => Trace::Rewritten,
            0 => Trace::Gone,
            kept if kept < followed.len() => Trace::Part,
            _ => Trace::Whole,
        })
    }

    /// Whether main has at least half of the added lines, which a colleague's own work hardly would.
    pub fn has_most_additions(&self) -> bool {
        let [added, _] = self.followed();
        !added.is_empty() && added.iter().filter(|&&is_followed| is_followed).count() * 2 >= added.len()
    }

    /// Whether reviewers wrote a line that may stand for this entry's: it is in their place, or much like them.
    /// One that is more like another line that they took away stands for that.
    fn has_lines_of_reviewers(&self) -> bool {
        let [before, after, proposed, on_main, merged] =
            [self.before, self.after, self.proposed, self.on_main, self.merged].map(Lines::of);
        let is_own = |line: &[u8]| before.count(line) != after.count(line);
        let own = pieces(before.all().chain(after.all()).filter(|line| is_own(line)));
        let of_others = pieces(proposed.all().filter(|line| merged.count(line) == 0 && !is_own(line)));
        let is_new = |line: &&[u8]| [&before, &proposed, &on_main].iter().all(|lines| lines.count(line) == 0);
        let (old_lines, new_lines) = (telling_lines(self.proposed), telling_lines(self.merged));
        let mut in_place = HashSet::<&[u8]>::new();
        for change in capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
            let (old, new) = (&old_lines[change.old_range()], &new_lines[change.new_range()]);
            if change.tag() != DiffTag::Equal && old.iter().chain(new).any(|line| is_own(line)) {
                in_place.extend(new);
            }
        }
        merged.all().filter(is_new).any(|line| {
            let new = pieces([line].into_iter());
            let shared = new.intersection(&own).count();
            (in_place.contains(line) || shared * 2 > new.len()) && shared >= new.intersection(&of_others).count()
        })
    }
}

impl Fate {
    /// From the trace in each of the entry's files.
    pub fn of(traces: &[Trace]) -> Self {
        let has = |wanted| traces.contains(&wanted);
        if traces.iter().all(|trace| *trace == Trace::Whole) {
            Self::Shipped
        } else if has(Trace::Gone) && !has(Trace::Whole) && !has(Trace::Part) {
            Self::TakenOut
        } else {
            Self::Edited
        }
    }
}
