//! Scopes that name a thing rather than a path: `KIND:NAME=OP`.

use crate::error::{Error, NameFlaw, Result, ScopeError};

const KINDS: [&str; 12] = [
    "symbol",
    "api",
    "schema",
    "config",
    "infra",
    "test",
    "migration",
    "env",
    "file",
    "component",
    "contract",
    "domain",
];

/// From the least disruptive to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Read,
    Extend,
    Modify,
    Rename,
    Replace,
    Remove,
}

impl Operation {
    pub const ALL: [Self; 6] = [Self::Read, Self::Extend, Self::Modify, Self::Rename, Self::Replace, Self::Remove];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Extend => "extend",
            Self::Modify => "modify",
            Self::Rename => "rename",
            Self::Replace => "replace",
            Self::Remove => "remove",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Named {
    pub kind: &'static str,
    pub name: String,
    /// Needed to claim, but not to check or release.
    pub operation: Option<Operation>,
}

/// The error for a named scope with this flaw.
pub fn malformed(text: &str, flaw: NameFlaw) -> Error {
    let operations = Operation::ALL.map(Operation::as_str).into();
    ScopeError::BadName { text: text.into(), flaw, kinds: &KINDS, operations }.into()
}

impl Named {
    /// Whether the text starts with a word and a colon.
    pub fn is_meant_by(text: &str) -> bool {
        text.split_once(':').is_some_and(|(word, _)| word.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-'))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let (kind, rest) = text.split_once(':').ok_or_else(|| malformed(text, NameFlaw::NoKind))?;
        let kind = KINDS.into_iter().find(|known| known.eq_ignore_ascii_case(kind));
        let kind = kind.ok_or_else(|| malformed(text, NameFlaw::UnknownKind))?;
        let (name, operation) = match rest.rsplit_once('=') {
            None => (rest, None),
            Some((name, word)) => {
                let known = Operation::ALL.into_iter().find(|known| known.as_str().eq_ignore_ascii_case(word.trim()));
                (name, Some(known.ok_or_else(|| malformed(text, NameFlaw::UnknownOperation))?))
            }
        };
        match name.trim() {
            "" => Err(malformed(text, NameFlaw::NoName)),
            name => Ok(Self { kind, name: name.into(), operation }),
        }
    }

    /// `KIND:NAME`
    pub fn thing(&self) -> String {
        format!("{}:{}", self.kind, self.name)
    }

    /// The name as a path, so that `Cart::total` lies within `cart`. No real path starts with a slash.
    pub fn anchor(&self) -> String {
        let separates = |c| c == '/' || (self.kind != "file" && matches!(c, ':' | '.' | '#'));
        let name = self.name.to_lowercase();
        let parts = Vec::from_iter(name.split(separates).map(str::trim).filter(|part| !matches!(*part, "" | ".")));
        format!("/{}/{}", self.kind, parts.join("/"))
    }
}

impl std::fmt::Display for Named {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.thing())?;
        self.operation.map_or(Ok(()), |operation| write!(f, "={}", operation.as_str()))
    }
}
