//! Whether two edits of one text conflict, told from git's diff of each.
//!
//! Git merges a text from the same two diffs: changes that overlap or touch conflict, unless they come to the same.

use std::collections::{HashMap, HashSet};

type Line = Vec<u8>;

/// Lines in a row that were replaced.
#[derive(Debug, Default, PartialEq, Eq)]
struct Hunk {
    /// How many lines of the old text come before it.
    start: usize,
    removed: Vec<Line>,
    added: Vec<Line>,
}

impl Hunk {
    fn end(&self) -> usize {
        self.start + self.removed.len()
    }
}

#[derive(Debug, Default)]
pub struct TextEdit {
    hunks: Vec<Hunk>,
    removed: HashSet<Line>,
    added: HashSet<Line>,
}

impl TextEdit {
    /// `None` where only a merge can tell.
    pub fn conflicts_with(&self, other: &Self) -> Option<bool> {
        let mut is_certain = true;
        for ours in &self.hunks {
            let first = other.hunks.partition_point(|theirs| theirs.end() < ours.start);
            let touching = other.hunks[first..].iter().take_while(|theirs| theirs.start <= ours.end());
            for theirs in touching.filter(|theirs| *theirs != ours) {
                if self.stands_alone_in(ours, other) || other.stands_alone_in(theirs, self) {
                    return Some(true);
                }
                is_certain = false;
            }
        }
        is_certain.then_some(false)
    }

    /// Whether the hunk adds or removes a line that nothing makes up for, so that the two texts must differ there.
    fn stands_alone_in(&self, hunk: &Hunk, other: &Self) -> bool {
        hunk.added.iter().any(|line| !self.removed.contains(line) && !other.added.contains(line))
            || hunk.removed.iter().any(|line| !self.added.contains(line) && !other.removed.contains(line))
    }

    /// The hunk that ends at this line of the old text, begun if need be.
    fn hunk_at(&mut self, position: usize) -> &mut Hunk {
        if self.hunks.last().is_none_or(|last| last.end() != position) {
            self.hunks.push(Hunk { start: position, ..Hunk::default() });
        }
        let last = self.hunks.len() - 1;
        &mut self.hunks[last]
    }
}

/// The edits in a patch with context and full ids, by `OLD..NEW`. Binary files have none.
pub fn read_patch(patch: &[u8]) -> HashMap<String, TextEdit> {
    let (mut edits, mut ids, mut edit) = (HashMap::new(), String::new(), TextEdit::default());
    // The place in the old text; `None` between the files.
    let mut position = None;
    let mut lines = patch.split_inclusive(|&byte| byte == b'\n').chain([&b"end"[..]]).peekable();
    while let Some(mut line) = lines.next() {
        let lacks_newline = lines.next_if(|next| next.starts_with(b"\\")).is_some();
        if lacks_newline {
            line = line.strip_suffix(b"\n").unwrap_or(line);
        }
        match (line, &mut position) {
            ([b'@', b'@', b' ', b'-', range @ ..], _) => {
                let first =
                    String::from_utf8_lossy(range).split([',', ' ']).next().and_then(|n| n.parse::<usize>().ok());
                position = first.map(|first| first.saturating_sub(1));
            }
            ([b' ' | b'\n', ..], Some(position)) => *position += 1,
            ([b'-', text @ ..], Some(position)) => {
                edit.hunk_at(*position).removed.push(text.into());
                edit.removed.insert(text.into());
                *position += 1;
            }
            ([b'+', text @ ..], Some(position)) => {
                edit.hunk_at(*position).added.push(text.into());
                edit.added.insert(text.into());
            }
            (_, Some(_)) => {
                edits.insert(std::mem::take(&mut ids), std::mem::take(&mut edit));
                position = None;
            }
            (_, None) => {
                if let Some(rest) = line.strip_prefix(b"index ") {
                    ids = String::from_utf8_lossy(rest).split_whitespace().next().unwrap_or_default().to_owned();
                }
            }
        }
    }
    edits
}
