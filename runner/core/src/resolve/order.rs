//! Which of two additions at one place may stand first, so that each still means what it did alone.

use super::text::{Kind, depth, indent, is_blank, is_closer, is_in_quotes, is_preamble, is_section};

/// Words that go on with the statement above, in the order in which they have to stand. Only the first kind repeats.
const CONTINUATIONS: [&[&str]; 3] =
    [&["elif", "elsif", "except", "catch", "rescue"], &["else"], &["finally", "ensure"]];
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
    let is_last_statement = is_level && indent(end) == indent(start);
    let takes_their_decorator =
        is_last_statement && first.last().is_some_and(|last| is_decorator(last)) && has_code(second);
    let continues_their_statement = is_level && continuation(start).is_some_and(|next| !may_continue(first, next));
    let never_runs = is_last_statement && always_jumps(end);
    let are_items = [end, start].iter().all(|line| line.trim_ascii_end().ends_with(','));
    let is_misplaced_item = are_items && indent(end) == indent(start) && !may_follow_in_list(end, start);
    !(takes_their_decorator || continues_their_statement || never_runs || is_misplaced_item)
}

/// Whether `first` ends in a comment, which may be meant for the line that it stood above, and not for `second`.
pub fn takes_comment_of(first: &[&str], second: &[&str]) -> bool {
    let Some(last) = first.last() else { return false };
    let is_comment = ["//", "/*", "# "].iter().any(|start| last.trim_ascii_start().starts_with(start));
    let describes_next_line = last.trim_ascii() == "*/" || (is_comment && outermost(first) == Some(indent(last)));
    describes_next_line && has_code(second)
}

fn continuation(line: &str) -> Option<usize> {
    CONTINUATIONS.iter().position(|words| begins_with(line, words))
}

/// Whether these lines only go on with the statement above, in a way that the continuation `next` may follow.
fn may_continue(lines: &[&str], next: usize) -> bool {
    let level = outermost(lines);
    let is_statement = |line: &&&str| Some(indent(line)) == level && has_code(&[line]) && !is_closer(line);
    lines.iter().filter(is_statement).all(|line| continuation(line).is_some_and(|own| own < next || own == 0))
}

/// Ruby and Perl put a jump's condition behind it.
fn always_jumps(line: &str) -> bool {
    let is_outermost = |before: &str| depth(before) == 0 && !is_in_quotes(before) && !before.contains('#');
    let has = |word: &str| line.match_indices(word).any(|(at, _)| is_outermost(&line[..at]));
    let has_condition = has(" unless ") || (has(" if ") && !has(" else "));
    begins_with(line, &JUMPS) && !has_condition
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

/// Whether any line is more than a decorator or a part of a comment.
fn has_code(lines: &[&str]) -> bool {
    !lines.iter().all(|line| is_blank(line) || is_preamble(line) || line.trim_ascii_start().starts_with('*'))
}

/// Such as `@cached` or `#[test]`, but not `@import "a.css";` or Ruby's `@name = value`.
fn is_decorator(line: &str) -> bool {
    let line = line.trim_ascii();
    let name = line.split(['(', '#', '/']).next().unwrap_or(line).trim_ascii_end();
    line.starts_with("#[") || (line.starts_with('@') && !name.contains(' ') && !line.ends_with(';'))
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
