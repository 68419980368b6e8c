//! The telling part of a red log.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::checks::OWN_LINE;
use super::hints::{Says, classify};
use super::results::NO_RESULTS;
use crate::text::shorten;

/// Of each end of a log, this much is read.
const READ: u64 = 512 * 1024;
const FIRST_FAILURE_LINES: usize = 30;
const LAST_LINES: usize = 15;
const LINES_BEFORE_FAILURE: usize = 2;
const LONGEST_LINE: usize = 300;

/// Both ends of a log as plain text, without colour codes. Empty if the log is gone.
pub fn read_plain(path: &Path) -> String {
    let read = || -> std::io::Result<Vec<u8>> {
        let mut file = File::open(path)?;
        let mut bytes = Vec::new();
        (&mut file).take(READ).read_to_end(&mut bytes)?;
        if file.metadata()?.len() > 2 * READ {
            bytes.push(b'\n');
            file.seek(SeekFrom::End(-(READ as i64)))?;
        }
        file.take(READ).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    anstream::adapter::strip_str(&String::from_utf8_lossy(&read().unwrap_or_default())).to_string()
}

/// The output of the step that ran last, which in a red log is the one that failed.
pub(super) fn last_step(log: &str) -> Vec<&str> {
    // A progress bar overwrites its line.
    let mut lines: Vec<&str> = log.lines().map(|line| line.trim_end().rsplit('\r').next().unwrap_or(line)).collect();
    lines.retain(|line| !line.strip_prefix(OWN_LINE).is_some_and(|said| said.starts_with(NO_RESULTS)));
    let before_verdict = &lines[..lines.len().saturating_sub(1)];
    let start = before_verdict.iter().rposition(|line| line.starts_with(OWN_LINE)).unwrap_or(0);
    lines[start..].to_vec()
}

/// The excerpt of the log in a file. `None` if that is gone.
pub fn excerpt_of(path: &Path) -> Option<String> {
    Some(read_plain(path)).filter(|log| !log.is_empty()).map(|log| excerpt(&log))
}

/// The first failure and the end of the failing step's output.
pub fn excerpt(log: &str) -> String {
    let mut lines = last_step(log);
    lines.retain(|line| !line.is_empty());
    let tail_start = lines.len().saturating_sub(LAST_LINES);
    let shown = match lines.iter().skip(1).position(|line| classify(line) == Says::Failure && !is_tally(line)) {
        Some(failure) => {
            let start = (failure + 1).saturating_sub(LINES_BEFORE_FAILURE).min(tail_start);
            if start + FIRST_FAILURE_LINES >= tail_start {
                lines[start..].to_vec()
            } else {
                [&lines[start..start + FIRST_FAILURE_LINES], &["…"], &lines[tail_start..]].concat()
            }
        }
        None => lines[tail_start.saturating_sub(FIRST_FAILURE_LINES)..].to_vec(),
    };
    shown.iter().map(|line| shorten(line, LONGEST_LINE)).collect::<Vec<_>>().join("\n")
}

/// One test's line in a long list of results, which says that it failed but not why.
fn is_tally(line: &str) -> bool {
    line.ends_with("... FAILED")
}
