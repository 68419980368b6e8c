//! Small pieces of wording and hashing that many modules share.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// `1 entry`, `2 entries`, `3 files`.
pub fn count(n: usize, noun: &str) -> String {
    match (n, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{n} {stem}ies"),
        (_, None) if noun.ends_with("ch") => format!("{n} {noun}es"),
        (_, None) => format!("{n} {noun}s"),
    }
}

/// The first few items, and how many more there are.
pub fn some_of<T: ToString>(items: &[T]) -> String {
    const SHOWN: usize = 8;
    let shown = items.iter().take(SHOWN).map(T::to_string).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The first few of some tests' names, each short and on one line, and how many more there are.
pub fn some_tests<T: ToString>(names: impl IntoIterator<Item = T>) -> String {
    const LONGEST_NAME: usize = 120;
    let brief = |name: T| shorten(&name.to_string(), LONGEST_NAME).replace(['\n', '\r'], " ");
    some_of(&Vec::from_iter(names.into_iter().map(brief)))
}

/// Quotes one word for a shell, so that a hint can be pasted whatever a name holds.
pub fn quote(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), String::from)
}

/// Cuts `text` to at most `max` characters, marking the cut.
pub fn shorten(text: &str, max: usize) -> String {
    if text.chars().nth(max).is_none() {
        return text.to_owned();
    }
    text.chars().take(max.saturating_sub(1)).chain(['…']).collect()
}

/// Decodes a text file: UTF-8, or what its byte order mark says. `None` if it is not valid in that encoding.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed { None } else { Some(text) }
}

/// Decodes UTF-8 that may begin with a byte order mark. Invalid bytes become `\u{fffd}`.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_with_bom_removal(bytes).0
}

/// The SHA-256 of the bytes, in hexadecimal.
pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

/// The bytes in lower-case hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A name that no other process will pick. It is no secret.
pub(crate) fn unique_name() -> String {
    format!("{:x}{:012x}", std::process::id(), fastrand::u64(..1 << 48))
}
