//! What a foreground runner says while it works, drawn from the record.

use std::cell::Cell;

use land_runner::clock::{WallClock, brief};
use land_runner::model::{Purpose, QueueEvent, Run, RunResult};
use land_runner::store::{Event, EventFilter};
use land_runner::text::some_of;

use super::replies::outcome;
use crate::cli::progress::Progress;
use crate::cli::{Screen, Tone};
use crate::error::Result;
use crate::ops::{Caller, Outcome};

pub(super) struct Journal<'a> {
    caller: &'a Caller,
    is_wanted: bool,
    /// A runner that stays has no reply in sight, so it tells outcomes as they come.
    tells_outcomes: bool,
    seen: Cell<i64>,
    progress: Progress,
}

impl<'a> Journal<'a> {
    pub(super) fn new(caller: &'a Caller, is_wanted: bool, tells_outcomes: bool) -> Result<Self> {
        let seen = Cell::new(caller.project.store.last_event_id()?);
        Ok(Self { caller, is_wanted, tells_outcomes, seen, progress: Progress::new() })
    }

    pub(super) fn tick(&self) {
        self.catch_up();
        match self.caller.project.store.oldest_live_run_of_any_target().unwrap_or_default().as_ref() {
            Some(run) => self.progress.show(&format!("{} ({})", self.subject(run), brief(run.started_at.elapsed()))),
            None => self.progress.clear(),
        }
    }

    pub(super) fn catch_up(&self) {
        if !self.is_wanted {
            return;
        }
        let filter = EventFilter { after: self.seen.get(), ..EventFilter::default() };
        for event in self.caller.project.store.events(&filter).unwrap_or_default() {
            self.seen.set(event.id);
            self.progress.clear();
            self.tell(&event);
        }
    }

    fn tell(&self, event: &Event) -> Option<()> {
        let (store, mut out) = (&self.caller.project.store, Screen::err());
        match event.read()? {
            QueueEvent::GateEnded { run, .. } => {
                let run = store.run(run).ok()?;
                let (tone, verdict) = match run.result() {
                    // It ran only a few tests, and must not look like a pass.
                    RunResult::Green if run.purpose == Purpose::Probe => (Tone::Quiet, "ok"),
                    RunResult::Green => (Tone::Good, "green"),
                    RunResult::Red => (Tone::Bad, "red"),
                    _ => (Tone::Quiet, "ended"),
                };
                let time = brief(run.end.as_ref()?.at.since(run.started_at));
                out.toned(tone, format!("{verdict:<5}"))
                    .toned(Tone::Quiet, format!(" {time:>6}  "))
                    .line(self.subject(&run));
            }
            QueueEvent::Landed { .. } | QueueEvent::Rejected { .. } if self.tells_outcomes => {
                outcome(&mut out, &Outcome::of(store.entry(event.entry?).ok()?))
            }
            QueueEvent::Paused { detail, .. } | QueueEvent::PromoteFailed { detail, .. } if self.tells_outcomes => {
                out.toned(Tone::Warning, format!("{}: ", event.kind.replace('_', " "))).line(detail);
            }
            QueueEvent::NoTestResults { detail, .. } => out.toned(Tone::Warning, "warning: ").line(detail),
            QueueEvent::FixStarted { branch, attempt } => out.line(format!(
                "the fixer is at work on {branch} (attempt {attempt}); its log: land show {}",
                event.entry?
            )),
            QueueEvent::FixFailed { branch, detail, .. } => {
                out.toned(Tone::Warning, format!("no repair of {branch}: ")).line(detail)
            }
            QueueEvent::FixingStopped { detail, hint } => {
                out.line(detail);
                out.next_step(hint);
            }
            QueueEvent::Promoted(moved) => out.line(format!("promoted {}", moved.branch)),
            _ => {}
        }
        Some(())
    }

    fn subject(&self, run: &Run) -> String {
        let store = &self.caller.project.store;
        let cars =
            some_of(&run.entries.iter().filter_map(|&id| Some(store.entry(id).ok()?.branch)).collect::<Vec<_>>());
        match run.purpose {
            Purpose::Control => "staging alone, as a control".into(),
            Purpose::LostTests => "to see which tests pass before the train".into(),
            Purpose::Sync => "staging with main's new commits".into(),
            Purpose::Probe if run.entries.is_empty() => "a probe of staging".into(),
            Purpose::Probe => format!("a probe of {cars}"),
            Purpose::Retry => format!("{cars}, once more"),
            Purpose::Rescue => format!("{cars}, as a fix for staging"),
            Purpose::Regenerate if run.entries.is_empty() => "regenerating files".into(),
            Purpose::Regenerate => format!("regenerating files for {cars}"),
            purpose if run.entries.is_empty() => format!("a run for land {purpose}"),
            _ => cars,
        }
    }
}
