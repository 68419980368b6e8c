//! What a car's changes show about a test, going by its name alone, in any language.

use std::collections::HashSet;
use std::path::Path;

use similar::TextDiff;

use crate::test_result::TestName;

/// Two bodies with this share of their words in common are one test.
const SAME_BODY: f32 = 0.7;
const MOST_WORDS_COMPARED: usize = 200;

/// One file that a car changes.
pub struct ChangedFile {
    path: String,
    before: Option<String>,
    after: Option<String>,
    /// The lines that only one side has. Searching these first keeps a large file cheap.
    removed: String,
    added: String,
}

impl ChangedFile {
    /// A side is `None` where the file does not exist.
    pub fn new(path: String, before: Option<String>, after: Option<String>) -> Self {
        let only_in = |one: &Option<String>, other: &Option<String>| {
            let shared: HashSet<&str> = other.iter().flat_map(|text| text.lines()).collect();
            Vec::from_iter(one.iter().flat_map(|text| text.lines()).filter(|line| !shared.contains(line))).join("\n")
        };
        Self { removed: only_in(&before, &after), added: only_in(&after, &before), path, before, after }
    }

    fn stem(&self) -> &str {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    }

    /// Whether the file is the test, as a script may be.
    fn is_test(&self, test: &TestName) -> bool {
        self.stem() == test.name() || Path::new(&self.path).ends_with(test.name())
    }

    /// Whether the test's name points at this file.
    fn is_home_of(&self, test: &TestName) -> bool {
        let group = group_of(test);
        if !group.is_empty() && Path::new(&self.path).ends_with(group) {
            return true;
        }
        let names_a_file = !group.ends_with(')') && group.rsplit_once('/').is_some_and(|(_, last)| last.contains('.'));
        // In Go the folder is the package, and in Rust it may be the module.
        let module = match self.path.ends_with("_test.go") || self.stem() == "mod" {
            true => self.path.rsplit('/').nth(1),
            false => Some(self.stem()),
        };
        !names_a_file && module.is_none_or(|name| has_word(test.class(), name) || has_word(test.name(), name))
    }

    /// Whether the test is in `one` side and not in the `other`, which lacks `own_lines`.
    fn has_only_in(&self, test: &TestName, own_lines: &str, one: &Option<String>, other: &Option<String>) -> bool {
        let function = function_of(test);
        match other {
            None => {
                one.is_some() && (self.is_test(test) || self.path == group_of(test) || has_word(own_lines, function))
            }
            Some(other) => has_word(own_lines, function) && !has_word(other, function),
        }
    }

    fn removes(&self, test: &TestName) -> bool {
        self.has_only_in(test, &self.removed, &self.before, &self.after)
    }

    fn adds(&self, test: &TestName) -> bool {
        self.has_only_in(test, &self.added, &self.after, &self.before)
    }
}

/// The files that one car changes.
pub struct CarChanges(pub Vec<ChangedFile>);

impl CarChanges {
    /// Whether it changes a file that the test's name points at.
    pub fn changes_file_of(&self, test: &TestName) -> bool {
        self.0.iter().any(|file| file.is_home_of(test))
    }

    /// Whether it takes the test's name out of the test's file, or deletes that.
    pub fn removes(&self, test: &TestName) -> bool {
        self.0.iter().any(|file| file.is_home_of(test) && file.removes(test))
    }

    /// Whether it puts the test's name into the test's file.
    pub fn adds(&self, test: &TestName) -> bool {
        self.0.iter().any(|file| file.is_home_of(test) && file.adds(test))
    }

    /// Whether it puts the test's name into any file.
    pub fn mentions(&self, test: &TestName) -> bool {
        self.0.iter().any(|file| file.adds(test))
    }

    pub(super) fn body_before(&self, test: &TestName) -> Option<String> {
        let files = self.0.iter().filter(|file| has_word(&file.removed, function_of(test)) || file.removes(test));
        let file = files.max_by_key(|file| file.is_home_of(test))?;
        body(file, file.before.as_ref()?, &file.removed, test)
    }

    pub(super) fn body_after(&self, test: &TestName) -> Option<String> {
        let files = self.0.iter().filter(|file| has_word(&file.added, function_of(test)) || file.adds(test));
        let file = files.max_by_key(|file| file.is_home_of(test))?;
        body(file, file.after.as_ref()?, &file.added, test)
    }
}

/// The words that follow the test's name, up to the next line that is indented no deeper. One word is on each line.
fn body(file: &ChangedFile, text: &str, changed_lines: &str, test: &TestName) -> Option<String> {
    let function = function_of(test);
    let source = if file.is_test(test) {
        text.to_owned()
    } else {
        let head = changed_lines.lines().find(|line| has_word(line, function))?;
        let depth = |line: &str| line.len() - line.trim_start().len();
        let rest = text.lines().skip_while(|line| *line != head).skip(1);
        let inside = rest.take_while(|line| line.trim().is_empty() || depth(line) > depth(head));
        Vec::from_iter([&head[find_word(head, function)? + function.len()..]].into_iter().chain(inside)).join("\n")
    };
    let words = source.split(|character| !is_in_word(character)).filter(|word| !word.is_empty());
    Some(words.take(MOST_WORDS_COMPARED).flat_map(|word| [word, "\n"]).collect())
}

pub(super) fn is_same_body(one: &str, other: &str) -> bool {
    TextDiff::from_lines(one, other).ratio() >= SAME_BODY
}

pub(super) fn group_of(test: &TestName) -> &str {
    test.class().split("::").next().unwrap_or_default()
}

/// What the source calls the test: its name without groups, modules and parameters.
pub(super) fn function_of(test: &TestName) -> &str {
    let name = test.name().rsplit(" > ").next().unwrap_or_default();
    let (path, rest) =
        name.split_at(name.find(|character| !is_in_word(character) && character != ':').unwrap_or(name.len()));
    let has_parameters =
        rest.starts_with(['[', '(']) || (rest.starts_with('/') && path.starts_with(char::is_uppercase));
    match path.rsplit("::").next() {
        Some(function) if !function.is_empty() && (rest.is_empty() || has_parameters) => function,
        _ => name,
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn find_word(text: &str, word: &str) -> Option<usize> {
    let stands_alone =
        |&at: &usize| !text[..at].ends_with(is_in_word) && !text[at + word.len()..].starts_with(is_in_word);
    text.match_indices(word).map(|(at, _)| at).find(stands_alone).filter(|_| !word.is_empty())
}

fn has_word(text: &str, word: &str) -> bool {
    text.contains(word) && find_word(text, word).is_some()
}
