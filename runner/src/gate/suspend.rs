//! A machine that sleeps breaks the connections and time limits of whatever runs on it, so such a red is no verdict.

use std::cell::Cell;
use std::time::{Duration, Instant, SystemTime};

use super::log::Log;
use crate::clock::brief;
use crate::error::{GateError, Result};

/// A smaller step of the clock is a correction of the time.
const SHORTEST_SLEEP: Duration = Duration::from_secs(5);
/// Then the queue pauses and tries again later, in case it is the gate itself that sets the clock.
const MOST_RUNS: u32 = 3;

/// Notices sleep, in which the time of day goes on while `Instant` stands still, on Linux and macOS alike.
struct SleepWatch {
    last_look: Cell<(SystemTime, Instant)>,
    slept: Cell<Duration>,
}

impl SleepWatch {
    fn start() -> Self {
        Self { last_look: Cell::new((SystemTime::now(), Instant::now())), slept: Cell::default() }
    }

    /// Whether the machine has slept since the last look. Frequent looks keep small corrections from adding up.
    fn look(&self) -> bool {
        let now = (SystemTime::now(), Instant::now());
        let then = self.last_look.replace(now);
        let missed = now.0.duration_since(then.0).unwrap_or_default().saturating_sub(now.1 - then.1);
        let has_slept = missed >= SHORTEST_SLEEP;
        if has_slept {
            self.slept.set(self.slept.get() + missed);
        }
        has_slept
    }
}

/// Calls `run` again if it was red and the machine slept meanwhile. `run` should use the `should_stop` that it is given.
pub(crate) fn repeat_after_sleep<T>(
    log: &mut Log,
    should_stop: &dyn Fn() -> bool,
    is_red: impl Fn(&T) -> bool,
    run: impl Fn(&dyn Fn() -> bool, &mut Log) -> Result<T>,
) -> Result<T> {
    let log_file = log.share_file()?;
    for _ in 0..MOST_RUNS {
        let watch = SleepWatch::start();
        let look_and_ask = || {
            if watch.look() {
                // `land status` would otherwise take the sleep for a gate that hangs.
                let _ = log_file.set_modified(SystemTime::now());
            }
            should_stop()
        };
        let outcome = run(&look_and_ask, log)?;
        watch.look();
        if !is_red(&outcome) || watch.slept.get().is_zero() {
            return Ok(outcome);
        }
        log.say(&format!("no verdict: the machine slept for {} during this attempt", brief(watch.slept.get())))?;
    }
    Err(GateError::KeepsSleeping { runs: MOST_RUNS }.into())
}
