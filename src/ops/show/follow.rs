//! Streaming each gate run that an entry rides in, until the entry is settled.

use std::time::{Duration, Instant};

use land_runner::model::{EntryId, RunId};

use super::log::{LogPiece, piece_of};
use crate::error::{Error, Result, UsageError};
use crate::json::{self, Run};
use crate::ops::Caller;
use crate::ops::status::{Attention, of_one_target};

const POLL: Duration = Duration::from_millis(100);
/// A runner that has just been started holds the lease within this time.
const ASK_WHY_EVERY: Duration = Duration::from_secs(2);

pub enum News<'a> {
    Started(&'a Run),
    Output(&'a LogPiece),
    Ended(&'a Run),
    /// What may be holding it up.
    Standstill(&'a Attention),
}

/// Starts no runner. Ends early once `tell` answers `false`.
pub fn follow(caller: &Caller, id: EntryId, tell: &mut dyn FnMut(News<'_>) -> bool) -> Result<()> {
    let store = &caller.project.store;
    let entry = store.entry(id)?;
    let past: Vec<RunId> = store.runs_of(&entry)?.iter().filter(|run| run.end.is_some()).map(|run| run.id).collect();
    let mut follower = Follower { past, current: None };
    let (mut asked_why, mut standstill) = (Instant::now(), None);
    loop {
        let (is_open, runs) = store.read(|store| Ok((store.entry(id)?.state.is_open(), store.runs_of(&entry)?)))?;
        if !follower.catch_up(&json::list(runs), tell)? || !is_open {
            return Ok(());
        }
        if asked_why.elapsed() >= ASK_WHY_EVERY {
            let attention = of_one_target(&caller.for_target(entry.target), false)?
                .attention
                .filter(|one| one.code.may_delay_entries());
            let code = attention.as_ref().map(|attention| attention.code);
            if code != standstill && attention.is_some_and(|attention| !tell(News::Standstill(&attention))) {
                return Ok(());
            }
            (asked_why, standstill) = (Instant::now(), code);
        }
        std::thread::sleep(POLL);
    }
}

struct Follower {
    /// Runs that there is nothing more to tell of.
    past: Vec<RunId>,
    /// How far the log of the run under way has been told.
    current: Option<u64>,
}

impl Follower {
    /// Tells one run at a time, so that the output of runs side by side is not mixed.
    fn catch_up(&mut self, runs: &[Run], tell: &mut dyn FnMut(News<'_>) -> bool) -> Result<bool> {
        for run in runs {
            if self.past.contains(&run.id) {
                continue;
            }
            let mut from = match self.current {
                Some(from) => from,
                None if tell(News::Started(run)) => 0,
                None => return Ok(false),
            };
            loop {
                let piece = match piece_of(run, from.cast_signed()) {
                    Err(Error::Usage(UsageError::LogCleared { .. })) => break,
                    piece => piece?,
                };
                if piece.next <= from {
                    break;
                }
                if !piece.text.is_empty() && !tell(News::Output(&piece)) {
                    return Ok(false);
                }
                from = piece.next;
            }
            if run.ended_at.is_none() {
                self.current = Some(from);
                return Ok(true);
            }
            self.current = None;
            self.past.push(run.id);
            if !tell(News::Ended(run)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
