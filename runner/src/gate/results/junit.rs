//! Reads JUnit XML, one test at a time.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::NoResults;
use crate::model::TestOutcome;
use crate::text::shorten;

/// One `<testcase>`.
#[derive(Default)]
pub(super) struct Case {
    pub class: String,
    pub name: String,
    pub file: String,
    is_skipped: bool,
    pub failure: Option<Failure>,
}

/// A `<failure>` or an `<error>`.
pub(super) struct Failure {
    pub message: String,
    pub text: String,
}

impl Case {
    pub(super) fn outcome(&self) -> TestOutcome {
        match &self.failure {
            Some(Failure { message, text }) if text.trim_start().starts_with(message.as_str()) => {
                TestOutcome::Failed { message: text.clone() }
            }
            Some(Failure { message, .. }) => TestOutcome::Failed { message: message.clone() },
            None if self.is_skipped => TestOutcome::Skipped,
            None => TestOutcome::Passed,
        }
    }
}

/// Calls `found` for each test. If it fails, the tests found so far do not count.
pub(super) fn read(bytes: &[u8], found: &mut dyn FnMut(Case)) -> Result<(), NoResults> {
    let text = decode(bytes);
    let mut reader = Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0_usize;
    let mut has_root = false;
    // The test that is being read, with its depth.
    let mut open: Option<(Case, usize)> = None;
    let mut is_in_failure = false;
    loop {
        let event = reader.read_event().map_err(|cause| match cause {
            quick_xml::Error::Syntax(_) if reader.buffer_position() as usize >= text.len() => NoResults::CutShort,
            cause => malformed(cause),
        })?;
        let piece: Cow<'_, str> = match event {
            Event::Start(tag) => {
                match (tag.local_name().into_inner(), &mut open) {
                    ("testsuites" | "testsuite" | "testrun", _) if depth == 0 => has_root = true,
                    (other, _) if depth == 0 => return Err(NoResults::OtherXml(other.into())),
                    ("testcase", None) => open = Some((begin_case(&tag)?, depth)),
                    ("failure" | "error", Some((case, at))) if depth == *at + 1 && case.failure.is_none() => {
                        case.failure = Some(Failure { message: attribute(&tag, "message")?, text: String::new() });
                        is_in_failure = true;
                    }
                    ("skipped", Some((case, at))) if depth == *at + 1 => case.is_skipped = true,
                    _ => {}
                }
                depth += 1;
                continue;
            }
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                is_in_failure = false;
                if let Some((case, _)) = open.take_if(|(_, at)| *at == depth) {
                    found(case);
                }
                continue;
            }
            Event::Text(piece) if is_in_failure => piece.xml10_content(),
            Event::CData(piece) if is_in_failure => piece.xml10_content(),
            Event::GeneralRef(entity) if is_in_failure => resolve(&entity),
            Event::Eof if has_root && depth == 0 => return Ok(()),
            Event::Eof if has_root || text.trim().is_empty() => return Err(NoResults::CutShort),
            Event::Eof => return Err(malformed("it is not JUnit XML")),
            _ => continue,
        };
        if let Some((Case { failure: Some(failure), .. }, _)) = &mut open {
            failure.text += &piece;
        }
    }
}

/// By the byte order mark, or else by the encoding that the first line names.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(100)]);
    let declaration = start.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>"));
    let label = declaration.and_then(|(fields, _)| fields.split_once("encoding")?.1.split(['"', '\'']).nth(1));
    // A file whose first line we could read is not in UTF-16, whatever that line says.
    label
        .and_then(|label| Encoding::for_label(label.as_bytes()))
        .map_or(UTF_8, Encoding::output_encoding)
        .decode(bytes)
        .0
}

fn begin_case(tag: &BytesStart<'_>) -> Result<Case, NoResults> {
    Ok(Case {
        class: attribute(tag, "classname")?,
        name: attribute(tag, "name")?,
        file: attribute(tag, "file")?,
        // This is how GoogleTest and CTest mark a test that is switched off.
        is_skipped: matches!(attribute(tag, "status")?.as_str(), "notrun" | "disabled"),
        failure: None,
    })
}

/// It is empty if the tag lacks it.
fn attribute(tag: &BytesStart<'_>, name: &str) -> Result<String, NoResults> {
    let Some(attribute) = tag.try_get_attribute(name).map_err(malformed)? else { return Ok(String::new()) };
    // Tools put characters in messages that XML does not allow, such as `&#0;`.
    Ok(attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or_else(|_| attribute.value.clone()).into_owned())
}

fn resolve(entity: &BytesRef<'_>) -> Cow<'static, str> {
    match entity.resolve_char_ref() {
        Ok(Some(character)) => character.to_string().into(),
        _ => resolve_predefined_entity(&entity.xml10_content()).unwrap_or("\u{fffd}").into(),
    }
}

pub(super) fn malformed(cause: impl ToString) -> NoResults {
    NoResults::Malformed(shorten(&cause.to_string(), 200).replace(char::is_control, " "))
}
