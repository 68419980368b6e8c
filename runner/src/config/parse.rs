//! Turns a policy file's bytes into keys, with errors that name the line and the fix.

use super::policy::Policy;
use crate::error::{PolicyFlaw, Result};

pub(super) const LARGEST_FILE: usize = 1024 * 1024;

/// Reads one file on its own. `origin` names it in errors.
pub fn parse(bytes: &[u8], origin: &str) -> Result<(Policy, toml::Table), PolicyFlaw> {
    let text = decode(bytes).map_err(|reason| PolicyFlaw::NotText { origin: origin.into(), reason })?;
    let explain = |error: toml::de::Error| {
        let line = error.span().and_then(|span| text.get(..span.start)).map(|before| before.matches('\n').count());
        let cause = in_plain_words(&name_nearest_key(error.message()));
        match line {
            Some(line) => {
                let written = crate::text::shorten(text.lines().nth(line).unwrap_or_default().trim(), 100);
                let advice = match &written {
                    written if written.contains(['“', '”', '‘', '’']) => "; use straight quotes",
                    written if written.contains('\u{a0}') => "; the line has a non-breaking space",
                    _ => "",
                };
                PolicyFlaw::BadLine {
                    origin: origin.into(),
                    line: line + 1,
                    complaint: format!("{cause}{advice}"),
                    written,
                }
            }
            None => PolicyFlaw::BadKeys { origin: origin.into(), complaint: cause },
        }
    };
    Ok((toml::from_str(&text).map_err(explain)?, toml::from_str(&text).map_err(explain)?))
}

fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    if bytes.len() > LARGEST_FILE {
        return Err("is over the limit of 1 MiB for a config file");
    }
    let text = crate::text::decode(bytes).filter(|text| !text.contains('\0'));
    Ok(text.ok_or("is not UTF-8 text; save it as UTF-8")?.replace("\r\n", "\n"))
}

/// Serde names Rust's types.
fn in_plain_words(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message.to_owned() };
    let expected = match expected {
        "a nonzero usize" => "a whole number, 1 or more",
        "u32" => "a whole number, 0 or more",
        "a boolean" => "true or false",
        "a sequence" => "a list in square brackets",
        _ if expected == "a map" || expected.starts_with("struct ") => "a table of keys",
        _ => expected,
    };
    format!("{found}, expected {expected}")
}

/// Rewrites serde's "unknown field `x`, expected one of `a`, `b`".
fn name_nearest_key(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let (true, Some(unknown)) = (message.starts_with("unknown field"), names.next()) else {
        return message.to_owned();
    };
    let known: Vec<&str> = names.collect();
    let likeness = |key: &str| strsim::jaro_winkler(&unknown.to_lowercase(), key);
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => {
            format!("unknown key `{unknown}`; the nearest is `{nearest}` (keys here: {})", known.join(", "))
        }
        None => format!("unknown key `{unknown}`"),
    }
}
