//! Joins what the two sides inserted at one place.

use super::names::defined;
use super::order::{first_heading, may_follow, takes_comment_of};
use super::text::{
    Kind, indent, is_balanced, is_blank, is_bullet, is_closer, is_import, is_option, is_plain_value, is_preamble,
    shared, words,
};

/// Each block of one insertion is compared with each of the other, up to this many pairs.
const MAX_PAIRS: usize = 40_000;

/// Keeps both insertions, each in one piece. With `needs_comma` they end a list whose last item takes no comma.
pub fn join(kind: Kind, ahead: &[&str], behind: &[&str], needs_comma: bool) -> Option<String> {
    let crlf = |lines: &[&str]| lines.iter().any(|line| line.ends_with("\r\n"));
    if crlf(ahead) != crlf(behind) {
        return None;
    }
    if kind == Kind::Prose
        && let Some(joined) = under_one_heading(ahead, behind)
    {
        return Some(joined);
    }
    if kind == Kind::Code && !(is_balanced(ahead) && is_balanced(behind)) {
        return None;
    }

    let ahead_blocks = blocks(ahead);
    let behind_blocks = blocks(behind);
    if ahead_blocks.len() * behind_blocks.len() > MAX_PAIRS {
        return None;
    }
    // Under different headings, or between different statements, the same line means different things.
    let are_lists = [ahead, behind].iter().all(|lines| first_heading(kind, lines).is_none())
        && ahead_blocks.iter().chain(&behind_blocks).all(|block| is_item(kind, block));
    let mut rest: Vec<&str> = Vec::new();
    for block in behind_blocks {
        let is_repeat = ahead_blocks.iter().any(|other| content(other) == content(block));
        let stands_once = (are_lists && (kind == Kind::Prose || !is_plain_value(&content(block))))
            || (kind == Kind::Code && is_import(&content(block)));
        if !(is_repeat && stands_once) {
            rest.extend(block);
        }
    }
    if rest.iter().all(|line| is_blank(line)) {
        return Some(ahead.concat());
    }
    if are_rivals(ahead, &rest) {
        return None;
    }

    let orders = [(ahead, rest.as_slice()), (rest.as_slice(), ahead)];
    let allowed = orders.into_iter().filter(|(first, second)| may_follow(kind, first, second));
    let (first, second) =
        allowed.min_by_key(|(first, second)| kind == Kind::Code && takes_comment_of(first, second))?;
    let mut joined = first.concat();
    let lacks_comma = needs_comma && !joined.trim_ascii_end().ends_with(',');
    if lacks_comma {
        joined.insert(joined.trim_ascii_end().len(), ',');
    }
    joined += &second.concat();
    if lacks_comma && joined.trim_ascii_end().ends_with(',') {
        joined.remove(joined.trim_ascii_end().len() - 1);
    }
    Some(joined)
}

/// Whether two files that the sides added under one name begin alike, and then only list things.
pub fn are_one_new_list(ahead: &[&str], behind: &[&str]) -> bool {
    let head = common_start(ahead, behind);
    let mut rest = ahead[head..].iter().chain(&behind[head..]);
    head > 0 && rest.all(|line| is_blank(line) || is_bullet(line) || is_import(line))
}

fn common_start(ahead: &[&str], behind: &[&str]) -> usize {
    ahead.iter().zip(behind).take_while(|(one, other)| one == other).count()
}

/// Both sides began the same section of a list: its heading stands once, above the items of both.
fn under_one_heading(ahead: &[&str], behind: &[&str]) -> Option<String> {
    let head = ahead.iter().position(|line| is_bullet(line))?;
    if ahead[..head].iter().all(|line| is_blank(line)) || common_start(ahead, behind) < head {
        return None;
    }
    let end = |lines: &[&str]| lines.iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1);
    let first = &ahead[head..end(ahead)];
    let second = behind.get(head..end(behind))?;
    let is_list = |lines: &[&str]| lines.iter().all(|line| is_bullet(line) || indent(line) > 0 || is_blank(line));
    if second.is_empty() || !is_list(first) || !is_list(second) {
        return None;
    }
    Some(ahead[..head].concat() + &join(Kind::Prose, first, second, false)? + &ahead[end(ahead)..].concat())
}

/// Cuts an insertion into its outermost statements or items, each with the blank lines and comments before it.
fn blocks<'a>(lines: &'a [&'a str]) -> Vec<&'a [&'a str]> {
    let mut blocks = Vec::new();
    let mut start = 0;
    let mut end = 0;
    let mut level = usize::MAX;
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !is_blank(line)) {
        if indent(line) <= level && !is_closer(line) && line.trim_ascii() != "{" {
            if end > start && !is_preamble(lines[end - 1]) {
                blocks.push(&lines[start..end]);
                start = end;
            }
            level = indent(line);
        }
        end = index + 1;
    }
    blocks.push(&lines[start..]);
    blocks
}

fn content(block: &[&str]) -> String {
    block.concat().trim_ascii().trim_end_matches(',').to_owned()
}

/// Whether the block means no more for being there twice: an import, a list's item or a definition.
fn is_item(kind: Kind, block: &[&str]) -> bool {
    let mut lines = block.iter().filter(|line| !is_blank(line) && !is_preamble(line));
    let Some(first) = lines.next() else { return false };
    if is_closer(first) || (kind == Kind::Code && is_option(first)) {
        return false;
    }
    let is_listed = is_bullet(first) || block.concat().trim_ascii_end().ends_with(',');
    let is_one_name =
        !first.trim_ascii().contains([' ', '(', ';']) && !words(first).is_empty() && lines.next().is_none();
    let is_local = indent(first) > 0 && first.contains(" = ");
    is_import(first) || is_listed || is_one_name || (defined(first).is_some() && !is_local)
}

/// Whether the two look like two tries at one thing.
fn are_rivals(ahead: &[&str], behind: &[&str]) -> bool {
    let (ahead_text, behind_text) = (ahead.concat(), behind.concat());
    if nearly_the_same(&ahead_text, &behind_text) {
        return true;
    }
    let texts = |lines| blocks(lines).into_iter().map(content).collect::<Vec<_>>();
    let others = texts(behind);
    texts(ahead).iter().any(|one| others.iter().any(|other| one != other && nearly_the_same(one, other)))
}

/// The same but for spelling, case, spacing or punctuation, or for a few more words.
pub fn nearly_the_same(one: &str, other: &str) -> bool {
    let (one, other) = (words(one), words(other));
    let (shorter, longer) = (one.len().min(other.len()), one.len().max(other.len()));
    if shorter == 0 {
        return false;
    }
    if shorter == longer {
        return one.iter().zip(&other).all(|(one, other)| is_respelling(one, other));
    }
    shorter >= 5 && shorter * 4 >= longer * 3 && shared(&one, &other) == shorter
}

/// One letter more, another letter, or two letters swapped. Numbers and very short words differ on purpose.
fn is_respelling(one: &str, other: &str) -> bool {
    if one.eq_ignore_ascii_case(other) {
        return true;
    }
    if !one.bytes().chain(other.bytes()).all(|letter| letter.is_ascii_alphabetic()) {
        return false;
    }
    let start = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let end = one[start..].bytes().rev().zip(other[start..].bytes().rev()).take_while(|(a, b)| a == b).count();
    let length = one.len().max(other.len());
    match (&one.as_bytes()[start..one.len() - end], &other.as_bytes()[start..other.len() - end]) {
        ([], [_]) | ([_], []) => length >= 4,
        ([_], [_]) => length >= 5,
        ([a, b], [c, d]) => length >= 3 && a == d && b == c,
        _ => false,
    }
}
