//! A digest inside a text of ours, which tells a user's edit from an older version.

use land_runner::text::sha256_hex;

const PLACEHOLDER: &str = "@STAMP@";
const PREFIX: &str = "land-stamp:";
const DIGITS: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Land,
    LandThenUser,
    Other,
}

/// White space does not count, so that a formatter or a change of line endings is no edit.
fn digest(text: &str) -> String {
    format!("{PREFIX}{}", &sha256_hex(text.split_whitespace().collect::<String>())[..DIGITS])
}

pub fn stamped(template: &str) -> String {
    template.replacen(PLACEHOLDER, &digest(template), 1)
}

pub fn author_of(text: &str) -> Author {
    let Some(start) = text.find(PREFIX) else { return Author::Other };
    match text.get(start..start + PREFIX.len() + DIGITS) {
        Some(stamp) if digest(&text.replacen(stamp, PLACEHOLDER, 1)) == stamp => Author::Land,
        _ => Author::LandThenUser,
    }
}
