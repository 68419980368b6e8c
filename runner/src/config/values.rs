//! The kinds of value that a policy holds. Each checks itself while it is read, so that an error
//! carries its line.

use std::fmt;
use std::time::Duration;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::clock::parse_duration;
use crate::text::quote;

/// A string runs under `sh -c`; an array runs as it is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum CommandLine {
    Shell(String),
    Argv(Vec<String>),
}

impl CommandLine {
    pub fn argv(&self) -> Vec<String> {
        match self {
            Self::Shell(script) => vec!["sh".into(), "-c".into(), script.clone()],
            Self::Argv(words) => words.clone(),
        }
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shell(script) => f.write_str(script),
            Self::Argv(words) => f.write_str(&words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")),
        }
    }
}

impl<'de> Deserialize<'de> for CommandLine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a command is a string, or an array of strings")]
        enum Written {
            Shell(String),
            Argv(Vec<String>),
        }
        match Written::deserialize(deserializer)? {
            // A multi-line string saved on Windows would hand `sh` a carriage return on each line.
            Written::Shell(script) if !script.trim().is_empty() => Ok(Self::Shell(script.replace("\r\n", "\n"))),
            Written::Argv(words) if words.first().is_some_and(|word| !word.trim().is_empty()) => Ok(Self::Argv(words)),
            _ => Err(D::Error::custom("the command is empty")),
        }
    }
}

/// Reads a length of time, which may be zero.
pub(super) fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let text = String::deserialize(deserializer)
        .map_err(|_| D::Error::custom("a duration needs quotes and a unit, like \"90s\" or \"1h30m\""))?;
    parse_duration(&text).map_err(D::Error::custom)
}

/// A length of time above zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span(pub Duration);

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{}ms", self.0.as_millis().max(1)))
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match duration(deserializer)? {
            Duration::ZERO => Err(D::Error::custom("the duration must be above zero")),
            duration => Ok(Self(duration)),
        }
    }
}

/// Patterns for paths from the repository's root. `*` stays within a folder, `**` crosses them,
/// and a pattern that names a folder covers all that is in it.
#[derive(Debug, Clone, Default)]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    pub fn new(patterns: Vec<String>) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        for pattern in &patterns {
            let plain = Self::from_root(pattern);
            if plain.is_empty() || plain.split('/').any(|part| part == "..") {
                return Err(format!("{pattern:?} names no path inside the repository"));
            }
            for form in [plain.to_owned(), format!("{plain}/**")] {
                let glob = GlobBuilder::new(&form).literal_separator(true).build();
                set.add(glob.map_err(|cause| format!("{pattern:?} is not a glob: {}", cause.kind()))?);
            }
        }
        Ok(Self { patterns, set: set.build().map_err(|cause| cause.to_string())? })
    }

    /// A pattern without the `./` or `/` that people put around it.
    pub fn from_root(pattern: &str) -> &str {
        pattern.trim().trim_start_matches("./").trim_matches('/')
    }

    pub fn matches(&self, path: &str) -> bool {
        self.set.is_match(path)
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }
}

impl Serialize for Globs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.patterns.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Globs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Vec::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
