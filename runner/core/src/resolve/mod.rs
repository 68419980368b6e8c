//! Settles the conflicts in a file that need no judgement, and only in ways that keep both sides' work whole.
//!
//! Each side is read as what it did to every line of the base, and what it inserted between them.
//! The two readings are then joined place by place. One place that no rule settles leaves the whole file a conflict.

mod insertions;
mod lists;
mod names;
mod order;
#[cfg(test)]
mod properties;
mod side;
#[cfg(test)]
mod tests;
mod text;
mod wrapped;

use std::collections::HashMap;

use side::{Fate, Side};
use text::{Kind, indent, is_blank};

/// A file with a larger version than this is left as a conflict at once.
pub const MAX_BYTES: usize = 1024 * 1024;
/// Most pieces of this many bytes are plain ASCII, and are decoded by copying.
const PIECE: usize = 256;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Joins the two versions of the file at `path`, or gives `None` if that takes judgement.
///
/// `base` is empty if both sides added the file.
pub fn resolve(path: &str, base: &[u8], ahead: &[u8], behind: &[u8]) -> Option<Vec<u8>> {
    let versions = [base, ahead, behind];
    if versions.iter().any(|version| version.len() > MAX_BYTES || version.contains(&0)) {
        return None;
    }
    let ending = if versions.iter().any(|version| ends_lines_with_crlf(version)) { "\r\n" } else { "\n" };
    let [base_text, ahead_text, behind_text] =
        versions.map(|version| decode(version.strip_prefix(BYTE_ORDER_MARK).unwrap_or(version), ending));
    let mut joined = join(Kind::of(path), &base_text, &ahead_text, &behind_text)?;

    let ends_up_true =
        |is_so: fn(&[u8]) -> bool| if is_so(ahead) == is_so(base) { is_so(behind) } else { is_so(ahead) };
    let stays_open = ends_up_true(|version| version.last().is_some_and(|last| *last != b'\n'));
    if stays_open && let Some(open) = joined.strip_suffix(ending).or(joined.strip_suffix('\n')) {
        joined.truncate(open.len());
    }
    let mark = if ends_up_true(|version| version.starts_with(BYTE_ORDER_MARK)) { BYTE_ORDER_MARK } else { &[] };
    Some([mark, &encode(&joined)?].concat())
}

fn ends_lines_with_crlf(version: &[u8]) -> bool {
    version.iter().rposition(|byte| *byte == b'\n').is_some_and(|end| version[..end].ends_with(b"\r"))
}

/// One character for each byte, so that any encoding comes back as it was. The last line gets an ending like the rest.
fn decode(version: &[u8], ending: &str) -> String {
    let mut text = String::with_capacity(version.len() + ending.len());
    for piece in version.chunks(PIECE) {
        match str::from_utf8(piece) {
            Ok(ascii) if ascii.is_ascii() => text.push_str(ascii),
            _ => text.extend(piece.iter().copied().map(char::from)),
        }
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text.push_str(ending);
    }
    text
}

/// The reverse of `decode`.
fn encode(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.is_ascii() {
            bytes.extend_from_slice(line.as_bytes());
        } else {
            bytes.extend(line.chars().map(|letter| u8::try_from(letter).ok()).collect::<Option<Vec<_>>>()?);
        }
    }
    Some(bytes)
}

fn join(kind: Kind, base: &str, ahead: &str, behind: &str) -> Option<String> {
    let [base, ahead, behind] = [base, ahead, behind].map(text::lines);
    if base.is_empty() && !insertions::are_one_new_list(&ahead, &behind) {
        return None;
    }
    let mut first = Side::read(&base, &ahead)?;
    let mut second = Side::read(&base, &behind)?;
    side::line_up(&base, &mut first, &mut second);

    let mut joined = String::new();
    for place in 0..=base.len() {
        if !first.inserted[place].is_empty() || !second.inserted[place].is_empty() {
            joined += &join_insertions(kind, &base, place, &first, &second)?;
        }
        if let Some(line) = base.get(place) {
            joined += &join_line(kind, line, &first.fates[place], &second.fates[place])?;
        }
    }

    let lines = text::lines(&joined);
    let middles = text::without_common_ends([&base, &ahead, &behind, &lines]);
    let [markers_before, .., markers] = middles.map(|lines| lines.iter().filter(|line| text::is_marker(line)).count());
    if markers > markers_before || names::defines_twice(kind, &lines, &ahead, &behind) {
        return None;
    }
    if brings_a_line_back(&base, middles) {
        return None;
    }
    Some(joined)
}

/// Whether a line that one side moved has outlived the other's deleting it, or now stands wherever either put it.
///
/// `middles` are the parts in which the base, the sides and the result differ.
fn brings_a_line_back(whole_base: &[&str], middles: [&[&str]; 4]) -> bool {
    let mut counts = HashMap::<&str, [usize; 4]>::new();
    for (version, lines) in middles.into_iter().enumerate() {
        for line in lines {
            counts.entry(line).or_default()[version] += 1;
        }
    }
    counts.into_iter().any(|(line, [base, ahead, behind, joined])| {
        ahead.max(behind) <= base
            && joined > ahead.min(behind)
            && !text::words(line).is_empty()
            && whole_base.contains(&line)
    })
}

fn join_line(kind: Kind, line: &str, ahead: &Fate, behind: &Fate) -> Option<String> {
    let fate = match (ahead, behind) {
        (Fate::Kept, fate) | (fate, Fate::Kept) => fate,
        _ if ahead == behind => ahead,
        (Fate::Changed(ahead), Fate::Changed(behind)) if kind == Kind::Code => return lists::join(line, ahead, behind),
        _ => return None,
    };
    Some(match fate {
        Fate::Kept => line.to_owned(),
        Fate::Changed(new) => new.to_owned(),
        Fate::Deleted => String::new(),
    })
}

/// What stands before the base's line number `place`.
fn join_insertions(kind: Kind, base: &[&str], place: usize, ahead: &Side, behind: &Side) -> Option<String> {
    let (first, second) = (&ahead.inserted[place], &behind.inserted[place]);
    if first == second {
        return Some(first.concat());
    }
    if lost_its_place(base, place, ahead, behind) || lost_its_place(base, place, behind, ahead) {
        return None;
    }
    if first.is_empty() || second.is_empty() {
        return Some(first.concat() + &second.concat());
    }
    let needs_comma = place > 0 && [ahead, behind].iter().all(|side| side.added_a_comma(base, place - 1));
    insertions::join(kind, first, second, needs_comma)
}

/// Whether `side` inserted beside a line that `other` deleted, or moved into or out of a block.
fn lost_its_place(base: &[&str], place: usize, side: &Side, other: &Side) -> bool {
    if side.inserted[place].is_empty() {
        return false;
    }
    (place.saturating_sub(1)..base.len().min(place + 1)).any(|beside| match &other.fates[beside] {
        Fate::Kept => false,
        Fate::Deleted => true,
        Fate::Changed(new) => {
            let old = base[beside];
            let moved = indent(new) != indent(old) || text::depth(new) != text::depth(old);
            let ends_differently = new.ends_with("\r\n") != old.ends_with("\r\n");
            // Cleaning up before a jump, and jumping to a label that cleans up, are two cures for one leak.
            let jumps_elsewhere = beside == place && new.trim_ascii_start().starts_with("goto ");
            side.fates[beside] != other.fates[beside] && (moved || ends_differently || jumps_elsewhere || is_blank(new))
        }
    })
}
