//! Joins two additions to a list or signature that stands on one line.

use super::insertions::nearly_the_same;
use super::names::defined;
use super::text::{depth, is_import, is_in_quotes, is_preamble};
use super::wrapped;

/// Longer lines are data or generated code.
const MAX_LENGTH: usize = 1000;

/// Whole items that one side put into the line, with their comma.
struct Addition<'a> {
    at: usize,
    text: &'a str,
}

/// The line with the items of both sides, if neither did anything else to it.
pub fn join(base: &str, ahead: &str, behind: &str) -> Option<String> {
    if ahead.len().max(behind.len()) > MAX_LENGTH || (is_preamble(base) && !base.contains('(')) {
        return None;
    }
    if ahead.lines().count() > 1 || behind.lines().count() > 1 {
        return wrapped::join(base, ahead, behind);
    }
    let first = addition(base, ahead)?;
    let second = addition(base, behind)?;
    for one in items(first.text) {
        if items(second.text).any(|other| clash(one, other)) {
            return None;
        }
    }
    let (left, right) = if second.at < first.at { (second, first) } else { (first, second) };
    Some([&base[..left.at], left.text, &base[left.at..right.at], right.text, &base[right.at..]].concat())
}

fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim_ascii).filter(|item| !item.is_empty())
}

/// Whether two items have one name, or are nearly the same.
pub fn clash(one: &str, other: &str) -> bool {
    defined(one).unwrap_or(one) == defined(other).unwrap_or(other) || nearly_the_same(one, other)
}

fn addition<'a>(base: &str, new: &'a str) -> Option<Addition<'a>> {
    base.char_indices().rev().find_map(|(at, _)| {
        let (before, after) = base.split_at(at);
        let text = new.strip_prefix(before)?.strip_suffix(after)?;
        let is_in_list = (depth(before) > 0 || is_import(base) || ends_an_item(base)) && !is_in_quotes(before);
        let is_whole = depth(text) == 0 && !is_in_quotes(text);
        let last = before.trim_ascii_end();
        let next = after.trim_ascii_start();
        let follows_an_item = text.starts_with(',') && (next.is_empty() || next.starts_with([',', ')', ']', '}']));
        let leads_an_item =
            text.trim_ascii_end().ends_with(',') && (last.ends_with([',', '(', '[', '{']) || last.ends_with(" import"));
        if is_in_list && is_whole && (follows_an_item || leads_an_item) { Some(Addition { at, text }) } else { None }
    })
}

/// Whether the line lies inside a list that opened on an earlier one.
fn ends_an_item(line: &str) -> bool {
    line.trim_ascii_end().ends_with(',') || depth(line) < 0
}
