//! What whole runs and probes cost, and which of them finds a culprit sooner.

use std::time::Duration;

use crate::flakes::PastRun;
use crate::name::CheckName;
use crate::word::Purpose;

/// Each cost is the median of this many of the latest runs of its kind.
const RUNS_MEASURED: usize = 9;
/// A probe this short is always worth it, and worth repeating.
const QUICK: Duration = Duration::from_secs(1);
/// So is one of which this many fit in a whole run.
const CHEAP_PROBES_IN_A_RUN: u32 = 7;

/// The measured costs of one check.
#[derive(Debug, Clone, Copy)]
pub struct Costs {
    pub whole: Duration,
    /// A probe of another tree than the run before it, and so with a rebuild. It is `None` until there has been one.
    pub probe: Option<Duration>,
    /// A probe of the same tree as the run before it.
    pub repeat: Option<Duration>,
}

fn median_of_latest(times: impl DoubleEndedIterator<Item = Duration>) -> Option<Duration> {
    let mut times: Vec<Duration> = times.rev().take(RUNS_MEASURED).collect();
    times.sort();
    times.get(times.len() / 2).copied()
}

impl Costs {
    /// What these runs, oldest first, show of the check.
    pub fn of(check: &CheckName, runs: &[PastRun]) -> Self {
        let probes = |is_repeat: bool| {
            let pairs = runs.windows(2).filter(|pair| {
                let is_of_check = pair[1].tests.as_ref().is_some_and(|tests| tests.check == *check);
                pair[1].purpose == Purpose::Probe && is_of_check && (pair[0].tree == pair[1].tree) == is_repeat
            });
            median_of_latest(pairs.map(|pair| pair[1].took))
        };
        // A red may have stopped early, so the longest is nearest to a whole run.
        let reds = runs.iter().filter(|run| run.purpose != Purpose::Probe && run.failed.as_ref() == Some(check));
        let greens = runs.iter().filter(|run| run.purpose != Purpose::Promote && run.passed.contains(check));
        let whole = median_of_latest(greens.map(|run| run.took)).or_else(|| reds.map(|run| run.took).max());
        Self { whole: whole.unwrap_or_default(), probe: probes(false), repeat: probes(true) }
    }

    /// Whether probes are expected to settle a red train sooner than whole runs.
    ///
    /// `culprits` is how many it is thought to hold. What has not been measured is taken to be cheap, and so gets measured.
    pub(crate) fn favour_probes(self, cars: usize, culprits: usize) -> bool {
        let repeat = self.repeat.unwrap_or_default();
        let probe = self.probe.unwrap_or(repeat);
        let (halvings, culprits) = (cars.next_power_of_two().ilog2(), culprits.clamp(1, cars.max(1)) as u32);
        // Whole runs search for each culprit in turn, then make a control and a retry.
        let by_whole_runs = self.whole * culprits * (halvings + 2);
        // Probes search for all at once, make three for each culprit, and leave the rest to be gated.
        let by_probes = repeat + probe * (1 + halvings + 3 * culprits) + self.whole * u32::from(cars > 1);
        probe <= QUICK || by_probes < by_whole_runs
    }

    /// Whether a probe can be repeated many times at little cost.
    pub(crate) fn are_repeats_cheap(self) -> bool {
        self.repeat.is_none_or(|repeat| repeat <= QUICK || repeat * CHEAP_PROBES_IN_A_RUN <= self.whole)
    }
}
