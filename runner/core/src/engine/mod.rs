//! The engine: every decision of one target's queue, as `step(input) -> effects`.
//!
//! ```text
//! Wake → LoadBase → Look → StartRun … Wait → RunEnded → Look → Land or Reject → Look … → Finish
//! ```
//!
//! This file decides what spans bases: when to load one, when to try again, pause and promote.
//! `session` decides the work on one base. A session is dropped whenever its base is outdated, so nothing that
//! it knows has to survive a crash.

mod effect;
mod input;
mod resolutions;
mod session;

pub use self::effect::{Effect, Evidence, PauseCause};
pub use self::input::{BaseReport, Fault, Input, Look, MainState, Obstacle, PauseInForce, Queue, Unpromoted};
use self::session::{Next, Session};
pub use crate::entry::Standing;
pub use crate::planner::Settings;
use crate::word::PauseReason;

/// A fault that may pass is tried this many more times before the queue pauses.
const FAULT_RETRIES: u32 = 3;

/// The decisions of one target's queue.
#[derive(Debug, Default)]
pub struct Engine {
    /// The work on the current base. It is `None` while a base is being loaded, and when the queue is idle or paused.
    session: Option<Session>,
    /// Faults and lost races since an entry was last settled.
    setbacks: u32,
    promoter: Promoter,
    red_base: RedBase,
}

/// What to do about a pause for a red base, if that base is still the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum RedBase {
    #[default]
    StaysPaused,
    /// `land run` was typed, so the pause ends, and begins anew if the base is still red.
    Resume,
    /// A retry is due, so the next session gates the base again.
    Retry,
    /// The session has not been told of the pause, which ends at its first green. So a retry that fails changes nothing.
    Retrying,
}

/// When to promote automatically. One promote runs at a time, and takes all that has landed before it starts.
#[derive(Debug, Default)]
struct Promoter {
    is_enabled: bool,
    is_running: bool,
    due: Due,
    /// One has started since the last `Wake`. If it failed, it is not tried again until the next, or a landing.
    has_started: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Due {
    #[default]
    No,
    /// Main was behind before this runner landed anything. The queue goes first.
    WhenIdle,
    Now,
}

impl Engine {
    /// Takes what has happened, and gives what to do. See [`Effect`] for how the list is carried out.
    pub fn step(&mut self, input: Input) -> Vec<Effect> {
        let mut effects = Vec::new();
        self.take(input, &mut effects);
        if self.promoter.due == Due::Now && self.promoter.is_enabled && !self.promoter.is_running {
            self.promoter = Promoter { is_enabled: true, is_running: true, due: Due::No, has_started: true };
            effects.insert(0, Effect::StartPromote);
        }
        if self.promoter.is_running
            && let Some(last @ Effect::Finish) = effects.last_mut()
        {
            *last = Effect::Wait;
        }
        effects
    }

    fn take(&mut self, input: Input, effects: &mut Vec<Effect>) {
        if matches!(input, Input::PromoteEnded) {
            self.promoter.is_running = false;
        }
        match input {
            Input::Wake { by_hand: false } => self.wake(RedBase::StaysPaused, effects),
            Input::Wake { by_hand: true } => self.wake(RedBase::Resume, effects),
            Input::Retry => self.wake(RedBase::Retry, effects),
            Input::Failed(fault) => self.fail(fault, effects),
            Input::BaseLoaded(report) => self.begin_session(report, effects),
            Input::PausedForPerson => self.rest_without_promoting(effects),
            Input::MainRewritten => {
                effects.push(Effect::Pause(PauseCause::MainRewritten));
                self.rest_without_promoting(effects);
            }
            // With no session, only a promote is being waited for.
            Input::QueueChanged if self.session.is_none() => effects.push(Effect::LoadBase),
            input => match &mut self.session {
                Some(session) => {
                    let has_landed = matches!(input, Input::Landed { .. });
                    let is_green = matches!(&input, Input::RunEnded { verdict, .. } if verdict.failure.is_none());
                    let next = session.step(input, effects);
                    let has_recovered = is_green || has_landed || matches!(next, Next::Idle { is_paused: false });
                    if self.red_base == RedBase::Retrying && has_recovered {
                        self.red_base = RedBase::StaysPaused;
                        effects.insert(0, Effect::EndPause);
                    }
                    let settles = |effect: &Effect| matches!(effect, Effect::Reject { .. } | Effect::MarkLanded(_));
                    if has_landed || effects.iter().any(settles) {
                        self.setbacks = 0;
                    }
                    if has_landed {
                        self.promoter.due = Due::Now;
                    }
                    self.go_on(next, effects);
                }
                None => effects.push(Effect::Finish),
            },
        }
    }

    fn wake(&mut self, red_base: RedBase, effects: &mut Vec<Effect>) {
        self.setbacks = 0;
        self.red_base = red_base;
        self.promoter.has_started = false;
        effects.push(Effect::LoadBase);
    }

    fn begin_session(&mut self, mut report: BaseReport, effects: &mut Vec<Effect>) {
        let red_base = std::mem::take(&mut self.red_base);
        if let Some(PauseInForce { reason: PauseReason::BaseRed, is_about_this_base }) = report.pause {
            if red_base == RedBase::Resume || !is_about_this_base {
                effects.push(Effect::EndPause);
                report.pause = None;
            } else if red_base == RedBase::Retry {
                self.red_base = RedBase::Retrying;
                report.pause = None;
            }
        }
        self.promoter.is_enabled = report.auto_promote.is_some();
        if report.auto_promote == Some(Unpromoted::Commit) && !self.promoter.has_started && self.promoter.due == Due::No
        {
            self.promoter.due = Due::WhenIdle;
        }
        self.session = Some(Session::new(report));
        effects.push(Effect::Look);
    }

    fn go_on(&mut self, next: Next, effects: &mut Vec<Effect>) {
        match next {
            Next::Ask(question) => effects.push(question),
            Next::Reload => {
                self.end_session(effects);
                effects.push(Effect::LoadBase);
            }
            Next::LostRace => {
                self.end_session(effects);
                self.try_again(effects);
            }
            Next::Fail(fault) => self.fail(fault, effects),
            Next::Idle { is_paused } => {
                self.end_session(effects);
                if !is_paused && self.promoter.due == Due::WhenIdle {
                    self.promoter.due = Due::Now;
                }
                effects.push(Effect::Finish);
            }
        }
    }

    fn fail(&mut self, fault: Fault, effects: &mut Vec<Effect>) {
        self.end_session(effects);
        if fault.may_pass && self.setbacks < FAULT_RETRIES {
            self.try_again(effects);
        } else {
            effects.extend([Effect::Pause(PauseCause::Fault(fault)), Effect::Finish]);
        }
    }

    fn try_again(&mut self, effects: &mut Vec<Effect>) {
        effects.extend([Effect::BackOff { setbacks: self.setbacks }, Effect::LoadBase]);
        self.setbacks += 1;
    }

    fn rest_without_promoting(&mut self, effects: &mut Vec<Effect>) {
        self.promoter.due = Due::No;
        effects.push(Effect::Finish);
    }

    fn end_session(&mut self, effects: &mut Vec<Effect>) {
        self.session = None;
        effects.push(Effect::DropBase);
    }
}
