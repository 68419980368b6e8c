//! The syntax of `gate.env_file`.
//!
//! The usual libraries fill in `$NAME` from the process, and quote a bad line in their errors. Here the values must not
//! depend on who reads the file, and an error is stored, so it must hold no secret.

use std::collections::BTreeMap;

use crate::error::EnvFileFlaw;
use crate::text::decode;

type Variables = BTreeMap<String, String>;

const BLANKS: [char; 2] = [' ', '\t'];

/// Reads lines of `NAME=value`. A later line replaces an earlier one of the same name.
pub(super) fn parse(bytes: &[u8]) -> Result<Variables, EnvFileFlaw> {
    let text = decode(bytes).filter(|text| !text.contains('\0')).ok_or(EnvFileFlaw::NotText)?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut variables = Variables::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let line = text[..text.len() - rest.len()].matches('\n').count() + 1;
        let after = match rest.starts_with('#') {
            true => split_line(rest).1,
            false => read_assignment(rest, line, &mut variables)?,
        };
        rest = after.trim_start();
    }
    Ok(variables)
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// Gives the text after the assignment.
fn read_assignment<'a>(text: &'a str, line: usize, variables: &mut Variables) -> Result<&'a str, EnvFileFlaw> {
    let (name, value) = text.split_once('=').ok_or(EnvFileFlaw::NoAssignment { line })?;
    let name = name.strip_prefix("export ").unwrap_or(name).trim_matches(BLANKS);
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)) {
        return Err(EnvFileFlaw::NoAssignment { line });
    }
    let (written, quote, rest) = split_value(value, line)?;
    let value = match quote {
        Some('\'') => written.to_owned(),
        _ => expand(written, quote.is_some(), variables).ok_or(EnvFileFlaw::UnknownVariable { line })?,
    };
    variables.insert(name.to_owned(), value);
    Ok(rest)
}

/// Gives the value as it is written, its kind of quote, and the text after its last line.
fn split_value(text: &str, line: usize) -> Result<(&str, Option<char>, &str), EnvFileFlaw> {
    let start = text.trim_start_matches(BLANKS);
    let Some(quote @ ('"' | '\'')) = start.chars().next() else {
        let (value, rest) = split_line(text);
        let comment = value.match_indices('#').map(|(at, _)| at).find(|&at| value[..at].ends_with(BLANKS));
        return Ok((value[..comment.unwrap_or(value.len())].trim_matches(BLANKS), None, rest));
    };
    let inside = &start[1..];
    let mut is_escaped = false;
    let is_closing = |c: char| {
        let is_closing = c == quote && !is_escaped;
        is_escaped = quote == '"' && c == '\\' && !is_escaped;
        is_closing
    };
    let (value, after) = inside.split_once(is_closing).ok_or(EnvFileFlaw::OpenQuote { line })?;
    let (trailer, rest) = split_line(after);
    if !matches!(trailer.trim_start().chars().next(), None | Some('#')) {
        return Err(EnvFileFlaw::TextAfterQuote { line });
    }
    Ok((value, Some(quote), rest))
}

/// Fills in each `${NAME}`. It gives `None` if one is not known.
fn expand(written: &str, has_escapes: bool, variables: &Variables) -> Option<String> {
    let mut value = String::new();
    let mut chars = written.chars();
    while let Some(c) = chars.next() {
        match (c, chars.clone().next()) {
            ('\\', Some(escaped @ ('n' | '"' | '\\' | '$'))) if has_escapes => {
                value.push(if escaped == 'n' { '\n' } else { escaped });
                chars.next();
            }
            ('$', Some('{')) => {
                let (name, rest) = chars.as_str()[1..].split_once('}')?;
                value.push_str(variables.get(name)?);
                chars = rest.chars();
            }
            _ => value.push(c),
        }
    }
    Some(value)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::parse;

    #[test]
    fn values_are_read_as_people_write_them() {
        let cases = [
            ("A=plain words # why", "plain words"),
            ("# first\n\n  export A = x#y\n", "x#y"),
            ("A= # nothing", ""),
            ("A=pa$$word\\n=", "pa$$word\\n="),
            ("A='${B} # \\' # why", "${B} # \\"),
            (r#"A="a\n\"b\" \${B} \\""#, "a\n\"b\" ${B} \\"),
            ("A=\"two\r\nlines\"\r\nB=1\r\n", "two\nlines"),
            ("\u{feff}B=hé\nA=old\nA=\"//${B}/${A}\"", "//hé/old"),
        ];
        for (text, value) in cases {
            assert_eq!(parse(text.as_bytes()).expect(text)["A"], value, "{text}");
        }
        let utf16 = Vec::from_iter("\u{feff}A=é\r\n".encode_utf16().flat_map(u16::to_le_bytes));
        assert_eq!(parse(&utf16).expect("UTF-16")["A"], "é");
    }

    #[test]
    fn a_flaw_names_its_line_and_nothing_on_it() {
        for bad in ["secret\nB=1", "B='secret", "B=\"x\"secret", "B=${secret}", "B=${secret", "=secret", "B=${HOME}"] {
            let flaw = parse(format!("A='1\n'\n{bad}").as_bytes()).expect_err(bad).to_string();
            assert!(flaw.contains("line 3") && !flaw.contains("secret"), "{flaw}");
        }
        assert!([&b"A=\xe9"[..], b"A\0=\0"].iter().all(|bytes| parse(bytes).is_err()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_value_can_be_quoted_and_no_text_panics(value in r#"[aé=#$'"{} \\\n]{0,12}"#) {
            let _ = parse(format!("a=1\na={value}").as_bytes());
            let quoted = value.replace('\\', r"\\").replace('"', r#"\""#).replace('$', r"\$");
            prop_assert_eq!(&parse(format!("A=\"{quoted}\"").as_bytes()).expect("a quoted value")["A"], &value);
        }
    }
}
