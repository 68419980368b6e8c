//! Keeps the faults spread over the whole run, however fast the machine is.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use land_runner::process::wait_until;

use super::Options;

#[derive(Default)]
pub struct Pace {
    entries: usize,
    faults: usize,
    entries_begun: AtomicUsize,
    faults_done: AtomicUsize,
    agents_at_work: AtomicUsize,
    is_over: AtomicBool,
}

impl Pace {
    pub fn new(options: &Options) -> Self {
        Self { entries: options.entries.max(1), faults: options.faults, ..Self::default() }
    }

    /// Lets the faults catch up first, unless nobody is at work: an idle queue offers no victim.
    pub fn work<T>(&self, entries: usize, task: impl FnOnce() -> T) -> T {
        wait_until(Duration::from_secs(10), || self.faults_due() <= 0 || self.agents_at_work.load(SeqCst) == 0);
        self.agents_at_work.fetch_add(1, SeqCst);
        self.entries_begun.fetch_add(entries, SeqCst);
        let outcome = task();
        self.agents_at_work.fetch_sub(1, SeqCst);
        outcome
    }

    pub fn is_ahead_with_faults(&self) -> bool {
        self.faults_due() < -1
    }

    pub fn owes_faults(&self) -> bool {
        self.faults_done.load(SeqCst) < self.faults
    }

    pub fn count_fault(&self) {
        self.faults_done.fetch_add(1, SeqCst);
    }

    pub fn end(&self) {
        self.is_over.store(true, SeqCst);
    }

    pub fn is_over(&self) -> bool {
        self.is_over.load(SeqCst)
    }

    /// How many more faults should have come by now.
    fn faults_due(&self) -> isize {
        let due = self.entries_begun.load(SeqCst).min(self.entries) * self.faults / self.entries;
        due as isize - self.faults_done.load(SeqCst) as isize
    }
}
