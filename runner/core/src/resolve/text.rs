//! What can be told about a line without knowing its language.

use similar::{Algorithm, DiffOp, capture_diff_slices};

const QUOTES: [char; 3] = ['"', '\'', '`'];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Sentences, in which commas, colons and brackets have no fixed meaning.
    Prose,
    Code,
}

impl Kind {
    pub fn of(path: &str) -> Self {
        let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
        let is_prose = match name.rsplit_once('.') {
            Some((stem, "txt")) => !["requirements", "constraints", "cmake"].iter().any(|word| stem.contains(word)),
            Some((_, extension)) => ["md", "markdown", "mdx", "rst", "adoc"].contains(&extension),
            None => ["changelog", "changes", "news", "history", "readme", "authors"].contains(&name.as_str()),
        };
        if is_prose { Self::Prose } else { Self::Code }
    }
}

pub fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// How many lines all versions begin with, and how many further ones they all end with.
pub fn common_ends(versions: &[&[&str]]) -> (usize, usize) {
    let Some((first, others)) = versions.split_first() else { return (0, 0) };
    let (mut start, mut end) = (first.len(), first.len());
    for other in others {
        start = start.min(first.iter().zip(*other).take_while(|(one, other)| one == other).count());
        end = end.min(first.iter().rev().zip(other.iter().rev()).take_while(|(one, other)| one == other).count());
    }
    (start, versions.iter().map(|version| version.len() - start).fold(end, usize::min))
}

pub fn without_common_ends<'a, const N: usize>(versions: [&'a [&'a str]; N]) -> [&'a [&'a str]; N] {
    let (start, end) = common_ends(&versions);
    versions.map(|version| &version[start..version.len() - end])
}

pub fn is_blank(line: &str) -> bool {
    line.trim_ascii().is_empty()
}

pub fn indent(line: &str) -> usize {
    line.chars().take_while(|letter| matches!(letter, ' ' | '\t')).map(|space| if space == '\t' { 8 } else { 1 }).sum()
}

/// How many more brackets the text opens than it closes.
pub fn depth(text: &str) -> isize {
    text.matches(['(', '[', '{']).count().cast_signed() - text.matches([')', ']', '}']).count().cast_signed()
}

/// Whether the lines close as many brackets as they open, with or without those in strings and comments.
pub fn is_balanced(lines: &[&str]) -> bool {
    depth(&lines.concat()) == 0
        || lines.iter().map(|line| depth(&without_strings_and_comment(line))).sum::<isize>() == 0
}

fn without_strings_and_comment(line: &str) -> String {
    let mut code = String::new();
    let mut rest = line;
    while let Some(letter) = rest.chars().next().filter(|_| !rest.starts_with("# ") && !rest.starts_with("// ")) {
        let string_length = Some(letter).filter(|letter| QUOTES.contains(letter)).and_then(|_| length_of_string(rest));
        code.extend(Some(letter).filter(|_| string_length.is_none()));
        rest = &rest[string_length.unwrap_or(letter.len_utf8())..];
    }
    code
}

/// Of the string with which the text begins, if that ends in it.
fn length_of_string(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    let (_, quote) = bytes.next()?;
    while let Some((at, byte)) = bytes.next() {
        if byte == quote {
            return Some(at + 1);
        } else if byte == b'\\' {
            bytes.next();
        }
    }
    None
}

/// Whether a quotation is still open at the end of the text.
pub fn is_in_quotes(text: &str) -> bool {
    let is_lifetime = |at: usize| text[..at].ends_with(['&', '<']) && text[at + 1..].starts_with(char::is_alphabetic);
    let count = |quote| text.match_indices(quote).filter(|(at, _)| quote != '\'' || !is_lifetime(*at)).count();
    QUOTES.into_iter().any(|quote| count(quote) % 2 == 1)
}

/// An item such as `"-v",`. A list that has one is a command line, where each item depends on its neighbours.
pub fn is_option(item: &str) -> bool {
    value_of(item).trim_start_matches(QUOTES).starts_with('-')
}

/// A number or a truth value, which a list may well need twice.
pub fn is_plain_value(item: &str) -> bool {
    let value = value_of(item);
    let is_number = value.starts_with(|letter: char| letter.is_ascii_digit()) && value.parse::<f64>().is_ok();
    is_number || ["true", "false", "null", "nil", "True", "False", "None"].contains(&value)
}

fn value_of(item: &str) -> &str {
    let item = item.trim_ascii().trim_end_matches(',');
    item.strip_prefix("- ").unwrap_or(item)
}

/// A `[section]` of a settings file.
pub fn is_section(line: &str) -> bool {
    line.starts_with('[') && line.trim_ascii_end().ends_with(']')
}

pub fn is_marker(line: &str) -> bool {
    ["<<<<<<<", ">>>>>>>", "|||||||"].iter().any(|marker| line.starts_with(marker))
}

fn starts_with_any(line: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| line.trim_ascii_start().starts_with(start))
}

pub fn is_bullet(line: &str) -> bool {
    starts_with_any(line, &["- ", "* ", "+ "])
}

pub fn is_import(line: &str) -> bool {
    let starts = ["import ", "use ", "pub use ", "#include", "using ", "require ", "export {", "export *"];
    starts_with_any(line, &starts) || (starts_with_any(line, &["from "]) && line.contains(" import "))
}

/// A comment, decorator or attribute, which belongs to what follows it.
pub fn is_preamble(line: &str) -> bool {
    starts_with_any(line, &["#", "//", "/*", "@"]) && !is_import(line)
}

pub fn is_closer(line: &str) -> bool {
    starts_with_any(line, &[")", "]", "}", "</", "'\n"]) || ["end", "fi", "done", "esac"].contains(&line.trim_ascii())
}

/// The words and numbers of the text. `snake_case` and `camelCase` are two words each.
pub fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for run in text.split(|letter: char| letter.is_ascii() && !letter.is_ascii_alphanumeric()) {
        let mut start = 0;
        for (index, pair) in run.as_bytes().windows(2).enumerate() {
            if pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase() {
                words.push(&run[start..=index]);
                start = index + 1;
            }
        }
        if !run.is_empty() {
            words.push(&run[start..]);
        }
    }
    words
}

/// How many words the two have in common, in order.
pub fn shared(one: &[&str], other: &[&str]) -> usize {
    let length = |step: &DiffOp| if let DiffOp::Equal { len, .. } = step { *len } else { 0 };
    capture_diff_slices(Algorithm::Myers, one, other).iter().map(length).sum()
}
