//! Finds a name or key that joining would define twice, so that the second hides the first.

use std::collections::{HashMap, HashSet};

use super::text::{Kind, depth, indent, is_blank, is_bullet, is_closer, is_preamble, is_section};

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
    if is_closer(rest) {
        return None;
    } else if is_bullet(rest) {
        return named_item(rest);
    } else if let Some(key) = compound_key(rest).or_else(|| required_module(rest)) {
        return Some(key);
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
    if name.is_empty() || ["_", "else", "try", "except", "finally", ".PHONY"].contains(&name) {
        return None;
    }
    let after = after.trim_ascii_start();
    let is_key = after.starts_with(['=', ':']) && !after.starts_with("::") && !after.starts_with("://");
    let is_pinned = [">=", "<=", "~=", "?="].iter().any(|sign| after.starts_with(sign));
    let is_control = ["if", "for", "while", "switch", "catch", "match"].contains(&name);
    let is_method = after.starts_with('(') && opens_a_body(after) && !is_control;
    if ["get", "set"].contains(&name) && opens_a_body(after) && !is_method {
        return rest.split('(').next();
    }
    if is_declared || is_key || is_pinned || is_method {
        return Some(name);
    }
    // A subscript, as in `table["name"] = …`.
    if after.starts_with('[') {
        return rest.split_once(" = ").map(|(target, _)| target);
    }
    None
}

/// Whether the text ends a method's head, with or without a return type.
fn opens_a_body(text: &str) -> bool {
    let has_return_type = text.contains("): ") && text.ends_with(" {") && depth(text) == 1;
    (text.ends_with(") {") || has_return_type) && !text.contains(['"', '\''])
}

/// An item of a YAML list that has a name: `- name: X` or `- VARIABLE=value`.
fn named_item(line: &str) -> Option<&str> {
    let item = line.strip_prefix("- ")?;
    if item.starts_with("name: ") {
        return Some(item);
    }
    let variable = item.trim_start_matches(['"', '\'']).split_once('=')?.0;
    variable
        .chars()
        .all(|letter| letter.is_ascii_uppercase() || letter.is_ascii_digit() || letter == '_')
        .then_some(variable)
}

/// A key in brackets, as in `[Kind.A]: …` and `("GET", "/"): …`, or the pattern of an arm, as in `Kind::A => …`.
fn compound_key(line: &str) -> Option<&str> {
    let separator = if line.starts_with(['[', '(']) { ": " } else { " =>" };
    let key = line.split_once(separator)?.0;
    let is_pattern = key.contains("::") && !key.contains('=');
    (depth(key) == 0 && (separator == ": " || is_pattern)).then_some(key)
}

/// The module of a line of `go.mod`, such as `example.org/lib v1.2.0`.
fn required_module(line: &str) -> Option<&str> {
    let (module, version) = line.strip_prefix("require ").unwrap_or(line).split_once(" v")?;
    let is_module = module.contains('/') && !module.contains(' ');
    (is_module && version.starts_with(|letter: char| letter.is_ascii_digit())).then_some(module)
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || !letter.is_ascii() || matches!(letter, '_' | '-' | '.' | '$')
}
