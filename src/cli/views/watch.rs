//! `land status --watch`.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use land_runner::process::{Stop, wait_until};

use super::lines::screen_size;
use super::status::Board;
use crate::cli::Screen;
use crate::cli::invocation::{Invocation, Render};
use crate::error::Result;
use crate::ops::status::{Status, status};
use crate::ops::{Answer, Caller};

const FRAME: Duration = Duration::from_millis(500);

pub fn watch(invocation: &Invocation, caller: &Caller, all: bool) -> Result<()> {
    let stop = Stop::on_signals();
    let is_drawn = std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let (mut canvas, mut told) = (None, None);
    while !stop.is_requested() {
        let board = Board { status: status(caller, all)?, all };
        invocation.show_warnings(caller);
        let is_read = if is_drawn && !invocation.json {
            canvas.get_or_insert_with(Canvas::open).draw(&board)
        } else {
            let gist = Some(gist(&board.status));
            std::mem::replace(&mut told, gist.clone()) == gist || append(invocation, caller, board)
        };
        if !is_read {
            break;
        }
        wait_until(FRAME, || stop.is_requested());
    }
    Ok(())
}

/// Changes when more has happened than time passing.
fn gist(status: &Status) -> String {
    let targets = status.targets.iter().map(|target| {
        let (runner, attention) =
            (target.runner.as_ref().map(|one| one.epoch), target.attention.as_ref().map(|one| one.code));
        (runner, attention, &target.main.commit, &target.staging.commit)
    });
    format!("{:?}", (status.last_event, Vec::from_iter(targets)))
}

fn append(invocation: &Invocation, caller: &Caller, board: Board) -> bool {
    let mut out = Screen::out();
    if invocation.json {
        out.json(&Answer::new(&Ok(board), &caller.take_warnings()).json);
    } else {
        board.render(&mut out);
        out.end();
    }
    out.flush()
}

/// The terminal's second screen, without a cursor or wrapped lines. Dropping it gives the first back.
struct Canvas;

impl Canvas {
    fn open() -> Self {
        steer("\x1b[?1049h\x1b[?25l\x1b[?7l");
        Self
    }

    fn draw(&self, board: &Board) -> bool {
        let (width, rows) = screen_size();
        // The last row stays free, since a line end there would scroll.
        let height = rows.saturating_sub(1);
        steer("\x1b[H");
        let mut out = Screen::out();
        for line in board.lines(width, height).iter().take(height) {
            // Not flushed, so that it reaches the terminal together with the line.
            let _ = write!(std::io::stdout(), "\x1b[2K");
            line.print(&mut out);
            out.flush();
        }
        steer("\x1b[J")
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        steer("\x1b[?7h\x1b[?25h\x1b[?1049l");
    }
}

fn steer(codes: &str) -> bool {
    let mut terminal = std::io::stdout();
    terminal.write_all(codes.as_bytes()).and_then(|()| terminal.flush()).is_ok()
}
