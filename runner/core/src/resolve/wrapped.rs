//! Joins two additions to a list that grew too long for its line, so that a side wrapped it to one item a line.

use super::lists::clash;
use super::order::may_follow_in_list;
use super::text::{depth, is_in_quotes, is_option, is_plain_value, lines};

/// How many of `new`'s first lines are the line `old`, wrapped: its start, its items and perhaps more, and its end.
pub fn length(old: &str, new: &[&str]) -> Option<usize> {
    let head = new.first()?.trim_ascii_end();
    if !head.ends_with(['(', '[', '{']) || !old.starts_with(head) {
        return None;
    }
    let last = new.iter().position(|line| depth(line) < 0)?;
    let layout = Layout::of(&new[..=last])?;
    additions(&layout.items(old)?, &layout.items(&new[..=last].concat())?)?;
    Some(last + 1)
}

/// The list with the items of both sides, laid out as the side that wrapped it did.
pub fn join(base: &str, ahead: &str, behind: &str) -> Option<String> {
    let layout = Layout::of(&lines(ahead)).or_else(|| Layout::of(&lines(behind)))?;
    let old = layout.items(base)?;
    let first = additions(&old, &layout.items(ahead)?)?;
    let second = additions(&old, &layout.items(behind)?)?;
    if first.iter().flatten().any(|one| second.iter().flatten().any(|other| one != other && clash(one, other))) {
        return None;
    }
    let has_options = first.iter().chain(&second).flatten().any(|item| is_option(item));
    let mut items: Vec<&str> = Vec::new();
    for place in 0..=old.len() {
        let is_new =
            |item: &&str| has_options || is_plain_value(item) || !first.iter().flatten().any(|other| other == item);
        let mut added = [first[place].clone(), second[place].iter().copied().filter(is_new).collect()];
        if added[0].last().zip(added[1].first()).is_some_and(|(last, next)| !may_follow_in_list(last, next)) {
            added.reverse();
        }
        items.extend(added.concat());
        if let Some(item) = old.get(place) {
            items.push(item);
        }
    }
    Some(layout.write(&items))
}

/// The items that `new` has before each of `old`'s and after the last, if it still has all of those.
fn additions<'a>(old: &[&str], new: &[&'a str]) -> Option<Vec<Vec<&'a str>>> {
    let mut added = vec![Vec::new(); old.len() + 1];
    let mut place = 0;
    for item in new {
        if old.get(place) == Some(item) {
            place += 1;
        } else {
            added[place].push(*item);
        }
    }
    if place == old.len() && place > 0 { Some(added) } else { None }
}

struct Layout<'a> {
    head: &'a str,
    margin: &'a str,
    has_last_comma: bool,
    tail: &'a str,
}

impl<'a> Layout<'a> {
    fn of(lines: &[&'a str]) -> Option<Self> {
        let [head, .., last, tail] = *lines else { return None };
        let margin = last.strip_suffix(last.trim_ascii_start())?;
        Some(Self { head, margin, has_last_comma: last.trim_ascii_end().ends_with(','), tail })
    }

    /// The items of `text`, wrapped or not, if it starts and ends like this list and holds no comment.
    fn items<'t>(&self, text: &'t str) -> Option<Vec<&'t str>> {
        let inner = text.strip_prefix(self.head.trim_ascii_end())?.strip_suffix(self.tail.trim_ascii_start())?;
        if ["#", "//", "/*"].iter().any(|comment| inner.contains(comment)) {
            return None;
        }
        let mut items = Vec::new();
        let mut start = 0;
        for (comma, _) in inner.match_indices(',') {
            let item = &inner[start..comma];
            if depth(item) == 0 && !is_in_quotes(item) {
                items.push(item.trim_ascii());
                start = comma + 1;
            }
        }
        items.push(inner[start..].trim_ascii());
        items.retain(|item| !item.is_empty());
        Some(items)
    }

    fn write(&self, items: &[&str]) -> String {
        let ending = if self.head.ends_with("\r\n") { "\r\n" } else { "\n" };
        let margin = self.margin;
        let items = items.join(&format!(",{ending}{margin}"));
        let comma = if self.has_last_comma { "," } else { "" };
        format!("{}{margin}{items}{comma}{ending}{}", self.head, self.tail)
    }
}
