//! Finds a name or key that joining would define twice, so that the second hides the first.

use std::collections::{HashMap, HashSet};

use super::text::{Kind, indent, is_blank, is_bullet, is_closer, is_preamble, is_section};

const MODIFIERS: &str = "pub pub(crate) pub(super) export default async static public private protected final \
                         abstract unsafe extern local readonly mut";
const DEFINERS: &str =
    "def fn func function class struct enum trait interface type mod module const let var val fun sub #define ENV ARG";

/// Whether `joined` repeats a name within one scope more often than either side does.
pub fn defines_twice(kind: Kind, joined: &[&str], ahead: &[&str], behind: &[&str]) -> bool {
    let joined = repeats(kind, joined);
    if joined.is_empty() {
        return false;
    }
    let [ahead, behind] = [ahead, behind].map(|lines| repeats(kind, lines));
    joined.iter().any(|(name, count)| Some(count) > ahead.get(name).max(behind.get(name)))
}

/// How often each name is defined again in a scope that has it. Indentation and `[sections]` tell the scopes.
fn repeats<'a>(kind: Kind, lines: &[&'a str]) -> HashMap<&'a str, usize> {
    let mut repeats = HashMap::new();
    let mut seen = HashSet::new();
    let mut enclosing: Vec<(usize, usize)> = Vec::new();
    let mut section = None;
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !is_blank(line)) {
        if is_preamble(line) && !line.starts_with("#define") {
            continue;
        }
        let level = indent(line);
        while enclosing.pop_if(|(_, outer_level)| *outer_level >= level).is_some() {}
        let names = if kind == Kind::Prose { Vec::from_iter(defined_in_prose(line)) } else { names(line) };
        let is_header = kind == Kind::Code && is_section(line);
        if is_header {
            section = Some(index);
        }
        let scope = if is_header { None } else { enclosing.last().map(|(outer, _)| *outer).or(section) };
        for name in names {
            if !seen.insert((scope, name)) {
                *repeats.entry(name).or_default() += 1;
            }
        }
        enclosing.push((index, level));
    }
    repeats
}

/// The label of a link, or the key of a `key = value` line.
fn defined_in_prose(line: &str) -> Option<&str> {
    if line.starts_with('[') {
        return line.split_once("]: ").map(|(label, _)| label);
    }
    let key = line.split_once('=')?.0.trim_ascii_end();
    if !key.is_empty() && key.chars().all(is_in_name) { Some(key) } else { None }
}

fn names(line: &str) -> Vec<&str> {
    let line = line.trim_ascii();
    if is_section(line) && !line.starts_with("[[") {
        return vec![line];
    }
    let imported = if let Some(rest) = line.strip_prefix("from ") {
        rest.split_once(" import ").map(|(_, names)| names)
    } else {
        line.strip_prefix("import ").and_then(|rest| rest.split(" from ").next())
    };
    let Some(imported) = imported else { return Vec::from_iter(defined(line)) };
    let bound = imported.split(',').filter_map(|item| item.split([' ', '{', '}', '(', ')']).rfind(|w| !w.is_empty()));
    bound.filter(|name| *name != "*").collect()
}

/// The name that the line gives a meaning: `def name`, `name = …`, `"name": …`, `name() {` and the like.
pub fn defined(line: &str) -> Option<&str> {
    let mut rest = line.trim_ascii();
    if is_bullet(rest) || is_closer(rest) {
        return None;
    }
    let mut is_declared = false;
    while let Some((word, after)) = rest.split_once(' ') {
        if DEFINERS.split(' ').any(|definer| definer == word) && !after.starts_with(['=', ':']) {
            is_declared = true;
        } else if word != "case" && !MODIFIERS.split(' ').any(|modifier| modifier == word) || after.starts_with('=') {
            break;
        }
        rest = after.trim_ascii_start();
    }
    // A method with a receiver, as in `func (s *Server) Close(`, is known by both.
    if is_declared && rest.starts_with('(') {
        return rest[1..].find('(').map(|end| &rest[..=end]);
    }
    let (name, after) = match rest.strip_prefix(['"', '\'']) {
        Some(quoted) => quoted.split_once(&rest[..1])?,
        None => rest.split_at(rest.find(|letter| !is_in_name(letter)).unwrap_or(rest.len())),
    };
    if name.is_empty() || ["_", "else", "try", "except", "finally"].contains(&name) {
        return None;
    }
    let after = after.trim_ascii_start();
    let is_key = after.starts_with(['=', ':']) && !after.starts_with("::") && !after.starts_with("://");
    let is_pinned = [">=", "<=", "~=", "?="].iter().any(|sign| after.starts_with(sign));
    let is_control = ["if", "for", "while", "switch", "catch", "match"].contains(&name);
    let is_method = after.starts_with('(') && after.ends_with(") {") && !after.contains(['"', '\'']) && !is_control;
    if is_declared || is_key || is_pinned || is_method {
        return Some(name);
    }
    // A subscript, as in `table["name"] = …`.
    if after.starts_with('[') {
        return rest.split_once(" = ").map(|(target, _)| target);
    }
    None
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || !letter.is_ascii() || matches!(letter, '_' | '-' | '.' | '$')
}
