//! Reading one's notices.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;

use super::Notice;
use crate::coordination::notices::waiting;
use crate::coordination::tables::{self, Recipient};
use crate::error::{Error, Result, Timeout};
use crate::ops::wait::Patience;
use crate::ops::{Caller, Reply};

const POLL: Duration = Duration::from_millis(100);

#[derive(Serialize, JsonSchema)]
pub struct Notices {
    /// Oldest first.
    pub notices: Vec<Notice>,
    #[serde(skip)]
    timed_out: bool,
}

impl Reply for Notices {
    fn problem(&self) -> Option<Error> {
        self.timed_out.then(|| Error::from(Timeout::Notice))
    }
}

/// Delivers the caller's notices, or with `peek` only shows them. With `patience`, waits until there is one.
pub fn notices(caller: &Caller, peek: bool, patience: Option<Patience<'_>>) -> Result<Notices> {
    let (recipient, began) = (Recipient { agent: &caller.agent, worktree: None }, Instant::now());
    loop {
        let mut notices = waiting(&caller.project, recipient)?;
        if !peek && !notices.is_empty() {
            notices = caller.project.store.write(|tx| tables::take_notices(tx, &caller.agent, notices))?;
        }
        let Some(patience) = patience.filter(|_| notices.is_empty()) else {
            return Ok(Notices { notices, timed_out: false });
        };
        (patience.on_progress)("waiting for a notice");
        std::thread::sleep(patience.timeout.map_or(POLL, |limit| limit.saturating_sub(began.elapsed()).min(POLL)));
        // Asked last, so that nothing is delivered to a caller who has left.
        if (patience.should_stop)() || patience.timeout.is_some_and(|limit| began.elapsed() >= limit) {
            return Ok(Notices { notices, timed_out: true });
        }
    }
}

/// Delivers at most `most` of the caller's notices, and says how many are still waiting.
pub fn oldest_notices(caller: &Caller, most: usize) -> Result<(Vec<Notice>, usize)> {
    let mut notices = waiting(&caller.project, Recipient { agent: &caller.agent, worktree: None })?;
    if notices.is_empty() {
        return Ok((notices, 0));
    }
    let rest = notices.split_off(most.min(notices.len())).len();
    Ok((
        caller.project.store.write_if_free(|tx| tables::take_notices(tx, &caller.agent, notices))?.unwrap_or_default(),
        rest,
    ))
}
