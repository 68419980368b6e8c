//! Which of two additions at one place may stand first, so that each still means what it did alone.

use super::text::{Kind, indent, is_blank, is_preamble, is_section};

/// Words that go on with the statement above.
const CONTINUATIONS: [&str; 8] = ["else", "elif", "elsif", "except", "finally", "catch", "rescue", "ensure"];
/// Words after which nothing more of a block runs.
const JUMPS: [&str; 7] = ["return", "raise", "throw", "break", "continue", "goto", "exit"];

/// Whether the lines `second` may stand below the lines `first`.
pub fn may_follow(kind: Kind, first: &[&str], second: &[&str]) -> bool {
    let Some(start) = second.iter().find(|line| !is_blank(line)) else { return true };
    let goes_under_their_heading = first_heading(kind, first).is_some() && first_heading(kind, second) != Some(0);
    let goes_into_their_block = outermost(first).is_some_and(|level| indent(start) > level);
    if goes_under_their_heading || goes_into_their_block {
        return false;
    }
    let Some(end) = first.iter().rfind(|line| !is_blank(line)).filter(|_| kind == Kind::Code) else { return true };
    let is_level = outermost(first) == Some(indent(start));
    let takes_their_preamble =
        first.last().is_some_and(|last| describes_next_line(last)) && !second.iter().all(|line| is_annotation(line));
    let continues_their_statement = is_level && begins_with(start, &CONTINUATIONS);
    let never_runs = is_level && indent(end) == indent(start) && begins_with(end, &JUMPS);
    let are_items = [end, start].iter().all(|line| line.trim_ascii_end().ends_with(','));
    let is_misplaced_item = are_items && indent(end) == indent(start) && !may_follow_in_list(end, start);
    !(takes_their_preamble || continues_their_statement || never_runs || is_misplaced_item)
}

/// Whether the item `second` may stand after `first`. A signature has its defaults late, and its catch-all last.
pub fn may_follow_in_list(first: &str, second: &str) -> bool {
    let lateness = |item: &str| match item.trim_ascii() {
        item if item.starts_with("**") || item.starts_with("...") => 2,
        item if item.starts_with('*') => 1,
        item => u8::from(item.split(['(', '[', '{', '"', '\'']).next().is_some_and(has_default)),
    };
    lateness(first) <= lateness(second)
}

fn has_default(parameter: &str) -> bool {
    parameter.contains('=') && !parameter.contains("=>") && !parameter.contains("==")
}

fn begins_with(line: &str, words: &[&str]) -> bool {
    let line = line.trim_ascii();
    let (word, rest) = line.split_at(line.find([' ', ':', ';', '(']).unwrap_or(line.len()));
    let is_key = rest.starts_with(": ") || rest.starts_with(" = ");
    words.contains(&word) && !is_key
}

/// A preamble, or a line of a `/* … */` comment.
fn is_annotation(line: &str) -> bool {
    is_preamble(line) || line.trim_ascii_start().starts_with('*')
}

/// A comment, decorator or attribute, but no directive such as `#endif`.
fn describes_next_line(line: &str) -> bool {
    let line = line.trim_ascii();
    let is_directive = line.strip_prefix('#').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    line == "*/" || (is_preamble(line) && !is_directive && !line.ends_with(';'))
}

fn outermost(lines: &[&str]) -> Option<usize> {
    lines.iter().filter(|line| !is_blank(line)).map(|line| indent(line)).min()
}

/// How many lines that are not blank stand before the first heading or `[section]`.
pub fn first_heading(kind: Kind, lines: &[&str]) -> Option<usize> {
    let is_underline = |line: &&&str| ["---", "===", "~~~", "^^^"].iter().any(|start| line.starts_with(start));
    let is_heading = |index: usize| match kind {
        Kind::Prose => lines[index].starts_with('#') || lines.get(index + 1).filter(is_underline).is_some(),
        Kind::Code => is_section(lines[index]),
    };
    let is_text = |index: &usize| !is_blank(lines[*index]) && (kind == Kind::Prose || !is_preamble(lines[*index]));
    (0..lines.len()).filter(is_text).position(is_heading)
}
