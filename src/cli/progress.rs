//! One line on a terminal that says what a slow command is waiting for.

use std::cell::Cell;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use land_runner::clock::brief;
use land_runner::text::shorten;

use crate::terminal::clean;

/// A command that is done sooner shows nothing.
const QUIET_START: Duration = Duration::from_millis(400);
const REDRAW: Duration = Duration::from_millis(100);
const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
/// Short enough never to wrap, since a wrapped line cannot be drawn over.
const WIDTH: usize = 76;

pub struct Progress {
    began: Instant,
    is_wanted: bool,
    drawn: Cell<Option<Instant>>,
}

impl Progress {
    pub fn new() -> Self {
        let is_wanted = std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { began: Instant::now(), is_wanted, drawn: Cell::new(None) }
    }

    pub fn show(&self, line: &str) {
        let age = self.began.elapsed();
        if !self.is_wanted || age < QUIET_START || self.drawn.get().is_some_and(|drawn| drawn.elapsed() < REDRAW) {
            return;
        }
        let spinner = SPINNER[(age.as_millis() / REDRAW.as_millis()) as usize % SPINNER.len()];
        let _ = write!(std::io::stderr(), "\r{spinner} {}\x1b[K", shorten(&clean(line).replace('\n', " "), WIDTH));
        self.drawn.set(Some(Instant::now()));
    }

    /// Like `show`, with the time so far.
    pub fn show_timed(&self, what: &str) {
        self.show(&format!("{what} ({})", brief(self.began.elapsed())));
    }

    /// Call it before printing anything else.
    pub fn clear(&self) {
        if self.drawn.take().is_some() {
            let _ = write!(std::io::stderr(), "\r\x1b[K");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}

/// Runs a gate for the caller. `work` is given a check for Ctrl-C that also keeps the line moving.
pub fn while_gating<T>(what: &str, work: impl FnOnce(&dyn Fn() -> bool) -> T) -> T {
    let (progress, stop) = (Progress::new(), land_runner::process::Stop::on_signals());
    let _loans = crate::ops::build_lock::lend_to_gates();
    work(&|| {
        progress.show_timed(what);
        stop.is_requested()
    })
}
