//! Globs that can be compared with each other: is there any path that both would match?
//!
//! Glob libraries answer that only for a given path, and compile a regex first, which a hook cannot afford.

/// Bounds on what one pattern can cost to compare.
const MOST_ALTERNATIVES: usize = 64;
pub const LONGEST_PATTERN: usize = 1024;
const WILDCARDS: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

#[derive(Debug, Clone, PartialEq, Eq)]
enum Token {
    Exact(char),
    /// `?` is the negation of no ranges.
    Class {
        negated: bool,
        ranges: Vec<(char, char)>,
    },
    Star,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Segment {
    Name(Vec<Token>),
    /// `**`
    AnyDepth,
}

/// A path from the repository's root, with `*`, `**`, `?`, `[a-z]`, `{a,b}` and `\` as in a shell.
#[derive(Debug, Clone)]
pub struct Pattern {
    alternatives: Vec<Vec<Segment>>,
}

/// Spells a name so that nothing in it is a wildcard.
pub fn escape(text: &str) -> String {
    text.chars().flat_map(|c| WILDCARDS.contains(&c).then_some('\\').into_iter().chain([c])).collect()
}

impl Pattern {
    /// A bracket or brace without its partner stands for itself.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut pending = vec![text.chars().collect::<Vec<_>>()];
        let mut alternatives = Vec::new();
        while let Some(chars) = pending.pop() {
            match first_choice(&chars) {
                Some(marks) => {
                    let (before, after) = (&chars[..marks[0]], &chars[marks[marks.len() - 1] + 1..]);
                    pending.extend(marks.windows(2).map(|ends| [before, &chars[ends[0] + 1..ends[1]], after].concat()));
                }
                None => alternatives.push(segments(&chars)),
            }
            if alternatives.len() + pending.len() > MOST_ALTERNATIVES {
                return Err(format!("its braces give over {MOST_ALTERNATIVES} alternatives"));
            }
        }
        // `app/[id]/page.tsx` may well be the name of a file that is about to be made.
        let has_wildcard = alternatives.iter().flatten().any(|segment| segment.plain().is_none());
        if has_wildcard && !text.contains(['*', '?']) {
            let mut brackets_as_text = Vec::new();
            let mut chars = text.chars();
            while let Some(c) = chars.next() {
                brackets_as_text.extend(['\\'].into_iter().filter(|_| c != '/'));
                brackets_as_text.extend(if c == '\\' { chars.next() } else { Some(c) });
            }
            alternatives.push(segments(&brackets_as_text));
        }
        Ok(Self { alternatives })
    }

    /// Exactly this path.
    pub fn literal(path: &str) -> Self {
        let names = path.split('/').filter(|name| !name.is_empty());
        Self { alternatives: vec![names.map(|name| Segment::Name(name.chars().map(Token::Exact).collect())).collect()] }
    }

    /// The leading names that every match has.
    pub fn anchor(&self) -> String {
        let Some((first, rest)) = self.alternatives.split_first() else { return String::new() };
        let shared =
            first.iter().enumerate().take_while(|(at, name)| rest.iter().all(|path| path.get(*at) == Some(name)));
        shared.map_while(|(_, segment)| segment.plain()).collect::<Vec<_>>().join("/")
    }

    /// Whether it has no wildcard.
    pub fn is_literal(&self) -> bool {
        matches!(&self.alternatives[..], [only] if only.iter().all(|segment| segment.plain().is_some()))
    }

    /// Whether some path lies within both. What matches a folder covers all that is in it.
    pub fn overlaps(&self, other: &Self) -> bool {
        let overlap = |ours, theirs| paths_meet(&with_contents(ours, theirs), &with_contents(theirs, ours));
        self.alternatives.iter().any(|ours| other.alternatives.iter().any(|theirs| overlap(ours, theirs)))
    }

    /// Whether the path is a match, or lies in a folder that is.
    pub fn covers(&self, path: &str) -> bool {
        let path = Self::literal(path);
        let names = Vec::from_iter(path.alternatives.iter().flatten());
        self.alternatives
            .iter()
            .any(|ours| paths_meet(&Vec::from_iter(ours.iter().chain([&Segment::AnyDepth])), &names))
    }
}

fn paths_meet(ours: &[&Segment], theirs: &[&Segment]) -> bool {
    share_a_match(ours, theirs, |segment| **segment == Segment::AnyDepth, |a, b| a.meets(b))
}

/// `path`, extended to whatever is in the folders that it matches.
///
/// Any name could be a folder's, but then `**/*.rs` and `**/*.ts` would meet in `a.rs/b.ts`. So a
/// name is taken for a folder only where `other` spells it out as one, or if it is a wildcard with no extension.
fn with_contents<'a>(path: &'a [Segment], other: &[Segment]) -> Vec<&'a Segment> {
    let may_be_folder = match path.last() {
        Some(Segment::Name(tokens)) => tokens.last() == Some(&Token::Star) && !tokens.contains(&Token::Exact('.')),
        _ => true,
    };
    let spelled_out = Vec::from_iter(other.iter().take_while(|segment| segment.plain().is_some()));
    let mut depths = 1..=spelled_out.len().min(other.len().saturating_sub(1));
    let is_known_folder = depths.any(|depth| paths_meet(&Vec::from_iter(path), &spelled_out[..depth]));
    path.iter().chain((may_be_folder || is_known_folder).then_some(&Segment::AnyDepth)).collect()
}

/// Whether two sequences match a common one. A star stands for any number of items; `meet` compares the rest.
fn share_a_match<T>(left: &[T], right: &[T], is_star: impl Fn(&T) -> bool, meet: impl Fn(&T, &T) -> bool) -> bool {
    // `reached[j]`: the items of `left` so far and the first `j` of `right` can match the same.
    let mut reached = vec![false; right.len() + 1];
    reached[0] = true;
    for i in 0..=left.len() {
        let ours = left.get(i);
        let mut next = vec![false; right.len() + 1];
        for j in 0..=right.len() {
            if !reached[j] {
                continue;
            }
            let theirs = right.get(j);
            if ours.is_some_and(&is_star) || theirs.is_some_and(&is_star) {
                next[j] = true;
                reached[(j + 1).min(right.len())] = true;
            } else if ours.zip(theirs).is_some_and(|(ours, theirs)| meet(ours, theirs)) {
                next[j + 1] = true;
            }
        }
        if ours.is_some() {
            if !next.contains(&true) {
                return false;
            }
            reached = next;
        }
    }
    reached[right.len()]
}

impl Segment {
    fn plain(&self) -> Option<String> {
        let Self::Name(tokens) = self else { return None };
        tokens.iter().map(|token| if let Token::Exact(c) = token { Some(*c) } else { None }).collect()
    }

    fn meets(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Name(ours), Self::Name(theirs)) => {
                share_a_match(ours, theirs, |token| *token == Token::Star, Token::meets)
            }
            _ => true,
        }
    }
}

impl Token {
    fn accepts(&self, c: char) -> bool {
        match self {
            Self::Exact(own) => *own == c,
            Self::Class { negated, ranges } => ranges.iter().any(|&(low, high)| (low..=high).contains(&c)) != *negated,
            Self::Star => true,
        }
    }

    fn meets(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Exact(c), token) | (token, Self::Exact(c)) => token.accepts(*c),
            (Self::Class { ranges: ours, .. }, Self::Class { ranges: theirs, .. }) => {
                // If they share a character, they share one where a range starts or has just ended.
                let edges = ours.iter().chain(theirs).flat_map(|&(low, high)| [u32::from(low), u32::from(high) + 1]);
                edges.chain([1]).filter_map(char::from_u32).any(|c| self.accepts(c) && other.accepts(c))
            }
            _ => true,
        }
    }
}

/// Where the first `{a,b}` to close has its opening brace, its commas and its closing brace.
fn first_choice(chars: &[char]) -> Option<Vec<usize>> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut rest = chars.iter().enumerate();
    while let Some((at, c)) = rest.next() {
        match c {
            '\\' => drop(rest.next()),
            '{' => open.push(vec![at]),
            ',' => open.last_mut().into_iter().for_each(|marks| marks.push(at)),
            '}' => match open.pop() {
                Some(marks) if marks.len() > 1 => return Some([marks, vec![at]].concat()),
                _ => {}
            },
            _ => {}
        }
    }
    None
}

fn segments(chars: &[char]) -> Vec<Segment> {
    let names = chars.split(|&c| c == '/').filter(|name| !name.is_empty());
    names.map(|name| if name == ['*', '*'] { Segment::AnyDepth } else { Segment::Name(tokens(name)) }).collect()
}

fn tokens(mut name: &[char]) -> Vec<Token> {
    let mut tokens = Vec::new();
    loop {
        let (token, rest) = match name {
            [] => return tokens,
            ['\\', c, rest @ ..] => (Token::Exact(*c), rest),
            ['*', rest @ ..] => (Token::Star, rest),
            ['?', rest @ ..] => (Token::Class { negated: true, ranges: Vec::new() }, rest),
            ['[', rest @ ..] => class(rest).unwrap_or((Token::Exact('['), rest)),
            [c, rest @ ..] => (Token::Exact(*c), rest),
        };
        tokens.push(token);
        name = rest;
    }
}

/// Reads what follows a `[`.
fn class(chars: &[char]) -> Option<(Token, &[char])> {
    let negated = matches!(chars.first(), Some('!' | '^'));
    let (mut rest, mut ranges) = (&chars[usize::from(negated)..], Vec::new());
    loop {
        let range;
        (range, rest) = match rest {
            [] => return None,
            [']', after @ ..] if !ranges.is_empty() => return Some((Token::Class { negated, ranges }, after)),
            [low, '-', high, after @ ..] if *high != ']' => ((*low, *high), after),
            [c, after @ ..] => ((*c, *c), after),
        };
        ranges.push(range);
    }
}

#[cfg(test)]
mod tests;
