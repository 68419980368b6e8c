//! Snapshots that may grow and never shrink. `LAND_BLESS=1` adds what is new, and forgives nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

pub fn is_blessing() -> bool {
    std::env::var_os("LAND_BLESS").is_some()
}

pub fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Facts, each a word about a subject. In a file that is `subject: word word …`, a line for each subject.
#[derive(Default)]
pub struct Ledger(BTreeMap<String, BTreeSet<String>>);

impl Ledger {
    pub fn note(&mut self, subject: &str, word: impl Into<String>) {
        self.0.entry(subject.into()).or_default().insert(word.into());
    }

    /// Notes the name and type of each field, at every depth.
    pub fn note_shape(&mut self, subject: &str, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.note_shape(&format!("{subject}[]"), item)),
            Value::Object(fields) => {
                for (name, field) in fields {
                    self.note(subject, format!("{name}{}", type_of(field)));
                    self.note_shape(&format!("{subject}.{name}"), field);
                }
            }
            _ => {}
        }
    }

    /// A field that was only ever seen as `null` is still there when it has a value.
    fn has(&self, subject: &str, word: &str) -> bool {
        let typed = format!("{word}=");
        self.0.get(subject).is_some_and(|words| words.iter().any(|have| have == word || have.starts_with(&typed)))
    }

    fn beyond(&self, other: &Self) -> Vec<(String, String)> {
        let facts = self.0.iter().flat_map(|(subject, words)| words.iter().map(|word| (subject.clone(), word.clone())));
        facts.filter(|(subject, word)| !other.has(subject, word)).collect()
    }

    #[track_caller]
    pub fn assert_keeps(&self, name: &str) {
        let path = in_checkout(&format!("tests/compat/promised/{name}.txt"));
        let mut promised = Self::default();
        for (subject, words) in std::fs::read_to_string(&path).unwrap().lines().filter_map(|line| line.split_once(": "))
        {
            words.split(' ').for_each(|word| promised.note(subject, word));
        }
        assert_eq!(promised.beyond(self), [], "these were promised, and are gone or changed");
        if !is_blessing() {
            return assert_eq!(self.beyond(&promised), [], "these are new; promise them with LAND_BLESS=1");
        }
        self.beyond(&promised).into_iter().for_each(|(subject, word)| promised.note(&subject, word));
        let line =
            |(subject, words): (String, BTreeSet<String>)| format!("{subject}: {}\n", Vec::from_iter(words).join(" "));
        std::fs::write(path, promised.0.into_iter().map(line).collect::<String>()).unwrap();
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "",
        Value::Bool(_) => "=boolean",
        Value::Number(_) => "=number",
        Value::String(_) => "=string",
        Value::Array(_) => "=array",
        Value::Object(_) => "=object",
    }
}
