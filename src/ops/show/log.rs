//! A gate's output as plain text, a piece at a time.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};

use land_runner::error::IoContext;
use land_runner::model::RunId;
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Result, UsageError};
use crate::json::Run;
use crate::ops::{Caller, Reply};

const LARGEST_PIECE: u64 = 256 * 1024;
/// A colour code is no longer than this.
const LONGEST_ESCAPE: usize = 48;

#[derive(Serialize, JsonSchema)]
pub struct LogPiece {
    pub run: RunId,
    /// At most 256 KiB of the log, without colour codes.
    pub text: String,
    /// The byte at which it starts.
    pub from: u64,
    /// The byte to go on from.
    pub next: u64,
    /// The log's size so far.
    pub size: u64,
    /// The run has ended, and this is the last of its log.
    pub complete: bool,
}

impl Reply for LogPiece {}

/// A negative `from` counts back from the end.
pub fn read(caller: &Caller, run: &str, from: i64) -> Result<LogPiece> {
    piece_of(&super::run::find(&caller.project.store, run)?.into(), from)
}

/// Read `run` first: the log of one that had ended by then is whole.
pub(super) fn piece_of(run: &Run, from: i64) -> Result<LogPiece> {
    let has_ended = run.ended_at.is_some();
    let mut file = match File::open(&run.log) {
        Err(cause) if cause.kind() == ErrorKind::NotFound && has_ended => {
            return Err(UsageError::LogCleared { run: run.id }.into());
        }
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            return Ok(LogPiece { run: run.id, text: String::new(), from: 0, next: 0, size: 0, complete: false });
        }
        opened => opened.doing("read", &run.log)?,
    };
    let size = file.metadata().doing("read", &run.log)?.len();
    let from = u64::try_from(from).map_or(size.saturating_sub(from.unsigned_abs()), |from| from.min(size));
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(from))
        .and_then(|_| file.take(LARGEST_PIECE.min(size - from)).read_to_end(&mut bytes))
        .doing("read", &run.log)?;
    let complete = has_ended && from + bytes.len() as u64 == size;
    let whole = if complete { &bytes } else { without_unfinished_end(&bytes) };
    Ok(LogPiece { run: run.id, text: plain(whole), from, next: from + whole.len() as u64, size, complete })
}

/// Without colour codes, and with each redraw of a progress bar on a line of its own.
pub fn plain(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
    // Line by line, so that an escape that is never ended swallows no more than its own line.
    text.split('\n').map(|line| anstream::adapter::strip_str(line).to_string()).collect::<Vec<_>>().join("\n")
}

/// Holds back half a character, half a colour code or half a line end, for the next piece.
fn without_unfinished_end(bytes: &[u8]) -> &[u8] {
    let window = bytes.len().saturating_sub(LONGEST_ESCAPE);
    if let Some(start) = bytes[window..].iter().rposition(|&byte| byte == 0x1b).map(|index| window + index) {
        let is_unfinished = match &bytes[start + 1..] {
            [] => true,
            [b'[', parameters @ ..] => parameters.iter().all(|byte| (0x20..0x40).contains(byte)),
            _ => false,
        };
        if is_unfinished {
            return &bytes[..start];
        }
    }
    let cut_character = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
    bytes.strip_suffix(b"\r").unwrap_or(&bytes[..bytes.len() - cut_character])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_log_reads_the_same_wherever_it_is_cut(
            parts in prop::collection::vec(prop::sample::select(vec!["a", "é", "語", "🚂", "\n", "\r\n", "\r", "\x1b[1;31m", "\x1b[0m"]), 0..30),
            cut: prop::sample::Index,
        ) {
            let log = parts.concat().into_bytes();
            let first = without_unfinished_end(&log[..cut.index(log.len() + 1)]);
            prop_assert_eq!(plain(first) + &plain(&log[first.len()..]), plain(&log));
        }

        #[test]
        fn any_bytes_make_progress_and_keep_no_escape(bytes: Vec<u8>) {
            prop_assert!(bytes.len() - without_unfinished_end(&bytes).len() <= LONGEST_ESCAPE);
            prop_assert!(!plain(&bytes).contains(['\x1b', '\r']), "a control character is left");
        }
    }
}
