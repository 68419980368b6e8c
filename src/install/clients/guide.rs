//! The agents' guide, as a file of its own or as a marked block. What a user has edited stays.

use std::ops::Range;

use super::Edited;
use crate::install::stamp::{Author, author_of, stamped};

const GUIDE: &str = include_str!("../../../hooks/guide.md");
const BEGIN: &str = "<!-- land:begin";
const END: &str = "<!-- land:end -->";
const EDITED: &str = "land's text in it has been edited";

fn block() -> String {
    format!("{BEGIN} @STAMP@ -->\n\n## Working beside other agents\n\n{GUIDE}\n{END}")
}

pub fn with_front_matter(keys: &str) -> String {
    let description = "How to claim files, catch up and land a branch here with `land`. \
                       Use it before editing, and when work is committed and ready to merge.";
    format!("---\n{keys}\ndescription: {description}\n---\n\n{}\n", block())
}

pub fn replace_document(text: &str, template: &str, force: bool) -> Edited {
    let new = stamped(template);
    match author_of(text) {
        Author::Land if says_the_same(text, &new) => Ok(text.into()),
        Author::LandThenUser if !force => Err(EDITED.into()),
        Author::Other if !force && !text.trim().is_empty() => Err("land did not write it".into()),
        _ => Ok(new),
    }
}

pub fn remove_document(text: &str, force: bool) -> Edited {
    match author_of(text) {
        Author::Other => Ok(text.into()),
        Author::LandThenUser if !force => Err(EDITED.into()),
        _ => Ok(String::new()),
    }
}

fn says_the_same(one: &str, other: &str) -> bool {
    one.split_whitespace().eq(other.split_whitespace())
}

fn find_block(text: &str, force: bool) -> Result<Option<Range<usize>>, String> {
    let Some(start) = text.find(BEGIN) else { return Ok(None) };
    let length = text[start..].find(END).ok_or(format!("land's block has lost its last line, {END}"))? + END.len();
    let block = start..start + length;
    if force || author_of(&text[block.clone()]) == Author::Land { Ok(Some(block)) } else { Err(EDITED.into()) }
}

pub fn add_block(text: &str, force: bool) -> Edited {
    let new = stamped(&block());
    Ok(match find_block(text, force)? {
        Some(old) if says_the_same(&text[old.clone()], &new) => text.into(),
        Some(old) => format!("{}{new}{}", &text[..old.start], &text[old.end..]),
        None if text.is_empty() => format!("{new}\n"),
        None => format!("{text}{}\n{new}\n", if text.ends_with('\n') { "" } else { "\n" }),
    })
}

pub fn remove_block(text: &str, force: bool) -> Edited {
    let Some(block) = find_block(text, force)? else { return Ok(text.into()) };
    let (before, after) = (&text[..block.start], &text[block.end..]);
    let before = before.strip_suffix('\n').filter(|rest| rest.ends_with('\n')).unwrap_or(before);
    Ok(format!("{before}{}", after.strip_prefix('\n').unwrap_or(after)))
}
