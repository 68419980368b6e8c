//! What recent entries teach about train sizes and about hints.

use std::collections::VecDeque;

use crate::experiment::{PAST_ENTRIES_USED, PastEntry};

/// The rate of bad cars is taken over at least this many entries, so that one early failure does not shrink trains to nothing.
const MIN_ENTRIES_FOR_RATE: usize = 16;
/// A queue this much longer than the best size still goes as one train.
const STRETCH: f64 = 1.5;
/// With hints that work, a bad car costs the same in a long train as in a short one.
const STRETCH_WITH_HINTS: f64 = 5.0;
/// From this rate of bad cars on, a train of two is red too often to save anything.
const ONE_AT_A_TIME: f64 = 0.37;
/// A train this short is unlikely to hold a third bad car.
const SHORT_TRAIN: usize = 8;

/// The latest entries that the gate has judged, oldest first.
#[derive(Debug, Clone)]
pub(super) struct History(VecDeque<PastEntry>);

#[derive(Debug, Clone, Copy)]
pub(super) struct Odds {
    /// The chance that a car is bad.
    rate: f64,
    pub follow_hints: bool,
    hints_never_wrong: bool,
    hints_proven: bool,
}

impl History {
    pub(super) fn new(history: Vec<PastEntry>) -> Self {
        Self(history.into())
    }

    pub(super) fn add(&mut self, entry: PastEntry) {
        self.0.push_back(entry);
        self.0.drain(..self.0.len().saturating_sub(PAST_ENTRIES_USED));
    }

    /// The odds from the history and from `suspects`, which count as bad before they are rejected.
    pub(super) fn odds(&self, suspects: impl Iterator<Item = PastEntry>) -> Odds {
        let all: Vec<PastEntry> = self.0.iter().copied().chain(suspects).collect();
        let count = |wanted: fn(&&PastEntry) -> bool| all.iter().filter(wanted).count();
        let bad = count(|entry| entry.bad);
        // A hint is scored even when it is not followed, so trust can come back.
        let hits = count(|entry| entry.hinted && entry.bad);
        let misses = count(|entry| entry.hinted && !entry.bad);
        Odds {
            rate: bad as f64 / all.len().max(MIN_ENTRIES_FOR_RATE) as f64,
            follow_hints: hits >= misses,
            hints_never_wrong: misses == 0,
            hints_proven: hits > 3 * misses && 4 * hits >= 3 * bad,
        }
    }
}

impl Odds {
    /// The size at which a train is green about half the time.
    pub(super) fn train_size(self, waiting: usize, max_cars: usize) -> usize {
        if self.rate >= ONE_AT_A_TIME {
            return waiting.min(1);
        }
        let even_odds = 0.5_f64.ln() / (1.0 - self.rate.max(1e-6)).ln();
        let size = if self.hints_proven { even_odds * STRETCH_WITH_HINTS } else { even_odds };
        let size = if waiting as f64 <= size * STRETCH { waiting } else { size.round() as usize };
        size.max(1).min(waiting).min(max_cars)
    }

    /// How many cars may be left out of a red train on the word of logs, before one of them is tested.
    pub(super) fn hints_on_trust(self, red: usize) -> usize {
        if self.hints_never_wrong && red <= SHORT_TRAIN { 2 } else { 1 }
    }

    /// The chance that `cars` untested cars are all good.
    pub(super) fn all_good(self, cars: usize) -> f64 {
        // No record is long enough to prove that nothing ever fails.
        (1.0 - self.rate.clamp(0.01, 0.99)).powf(cars as f64)
    }

    /// The chance that the first `prefix` cars of a red train are good.
    pub(super) fn prefix_good(self, prefix: usize, red: usize) -> f64 {
        (self.all_good(prefix) - self.all_good(red)) / (1.0 - self.all_good(red))
    }

    /// The prefix of a red train that is as likely green as red.
    pub(super) fn split(self, red: usize) -> usize {
        let distance = |prefix: &usize| (self.prefix_good(*prefix, red) - 0.5).abs();
        (1..red).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(1)
    }
}
