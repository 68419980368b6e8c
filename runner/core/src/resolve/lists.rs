//! Joins two additions to a list or signature that stands on one line.

use super::insertions::nearly_the_same;
use super::names::defined;
use super::order::may_follow_in_list;
use super::text::{depth, is_import, is_in_quotes, is_option, is_plain_value, is_preamble};
use super::wrapped;

/// Longer lines are data or generated code.
const MAX_LENGTH: usize = 1000;

/// Whole items that one side put into the line, with their comma.
struct Addition {
    at: usize,
    text: String,
}

impl Addition {
    fn items(&self) -> impl Iterator<Item = &str> {
        self.text.split(',').map(str::trim_ascii).filter(|item| !item.is_empty())
    }

    /// Leaves out the items that `other` adds too, if they mean no more for being there twice.
    fn without_items_of(self, other: &Self) -> Self {
        // A piece that is not whole shows a comma within an item.
        if !self.items().chain(other.items()).all(|item| is_whole(item) && !is_option(item) && !is_plain_value(item)) {
            return self;
        }
        let is_repeat = |piece: &&str| other.items().any(|added| added == piece.trim_ascii());
        let text = Vec::from_iter(self.text.split(',').filter(|piece| !is_repeat(piece))).join(",");
        let leads_an_item = !self.text.starts_with(',');
        Self { text: if leads_an_item { text.trim_ascii_start().to_owned() } else { text }, ..self }
    }

    fn may_follow(&self, other: &Self) -> bool {
        other.items().last().zip(self.items().next()).is_none_or(|(last, next)| may_follow_in_list(last, next))
    }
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
    let second = addition(base, behind)?.without_items_of(&first);
    if first.items().any(|one| second.items().any(|other| clash(one, other))) {
        return None;
    }
    if first.at != second.at && [first.at, second.at].into_iter().any(|at| is_empty_list_at(base, at)) {
        return None;
    }
    let is_swapped = second.at < first.at || (second.at == first.at && !second.may_follow(&first));
    let (left, right) = if is_swapped { (second, first) } else { (first, second) };
    let mut joined = [&base[..left.at], &left.text, &base[left.at..right.at], &right.text].concat();
    if is_empty_list_at(base, left.at) {
        joined.replace_range(left.at..left.at + ", ".len(), "");
    }
    Some(joined + &base[right.at..])
}

fn is_whole(text: &str) -> bool {
    depth(text) == 0 && !is_in_quotes(text)
}

/// Whether `at` is inside a `[]` that is a value, and no part of a type or a subscript.
fn is_empty_list_at(line: &str, at: usize) -> bool {
    let (before, after) = line.split_at(at);
    ["= [", "=[", ": ["].iter().any(|start| before.ends_with(start))
        && after.strip_prefix(']').is_some_and(|rest| matches!(rest.trim_ascii(), "" | "," | ";"))
}

/// Whether two items have one name, or are nearly the same.
pub fn clash(one: &str, other: &str) -> bool {
    defined(one).unwrap_or(one) == defined(other).unwrap_or(other) || nearly_the_same(one, other)
}

fn addition(base: &str, new: &str) -> Option<Addition> {
    base.char_indices().rev().find_map(|(at, _)| {
        let (before, after) = base.split_at(at);
        let text = new.strip_prefix(before)?.strip_suffix(after)?;
        let is_in_list = (depth(before) > 0 || is_import(base) || ends_an_item(base)) && !is_in_quotes(before);
        if !is_in_list || !is_whole(text) {
            return None;
        }
        if is_empty_list_at(base, at) {
            let has_only_items = !text.contains(" for ") && !text.contains(';') && !text.ends_with(',');
            return has_only_items.then(|| Addition { at, text: format!(", {text}") });
        }
        let last = before.trim_ascii_end();
        let next = after.trim_ascii_start();
        let follows_an_item = text.starts_with(',') && (next.is_empty() || next.starts_with([',', ')', ']', '}']));
        let leads_an_item =
            text.trim_ascii_end().ends_with(',') && (last.ends_with([',', '(', '[', '{']) || last.ends_with(" import"));
        (follows_an_item || leads_an_item).then(|| Addition { at, text: text.to_owned() })
    })
}

/// Whether the line lies inside a list that opened on an earlier one.
fn ends_an_item(line: &str) -> bool {
    line.trim_ascii_end().ends_with(',') || depth(line) < 0
}
