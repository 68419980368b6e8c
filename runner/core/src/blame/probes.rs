//! Fair blame on probes. A car is rejected for a test that failed in a whole run with it only after all of this:
//!
//! 1. The test failed with the car alone on the base.
//! 2. It then passed on the base.
//! 3. It failed with the car again, in a clean slot, `retries` times or more, until a flake is an unlikely cause.
//! 4. It passed on the base after the last of those.
//!
//! A test that the base lacks can give neither step 2 nor step 4. It only makes the car a suspect for whole runs.

use crate::experiment::Caches;
use crate::id::RunId;

/// A known flake is ruled out when it would give as many failures in a row less often than this.
const UNLIKELY_IN_A_ROW: f64 = 1e-4;
/// A test that sometimes passes with the car counts against it when luck would spare the base less often than this.
const UNLIKELY_SPLIT: f64 = 1e-3;
const MOST_PROBES_OF_CAR: u32 = 24;
const MOST_PROBES_OF_BASE: u32 = 72;
/// After this many probes of the base in a row without a pass, the test proves nothing.
const MOST_MISSED_CONTROLS: u32 = 8;

/// How often a test has passed and failed on one tree.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub passes: u32,
    pub fails: u32,
}

impl Tally {
    pub(crate) fn runs(self) -> u32 {
        self.passes + self.fails
    }
}

/// What is known of a test apart from any car.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct TestRecord {
    /// Its rate of flakes in earlier runs.
    pub past_rate: Option<f64>,
    pub on_base: Tally,
    /// The base lacks it.
    pub is_new: bool,
}

impl TestRecord {
    /// The chance that it fails on a good tree. It is `None` if that has never been seen.
    pub(crate) fn flake_rate(self) -> Option<f64> {
        let fails = self.on_base.fails;
        let rate_now = (fails > 0).then(|| (f64::from(fails) + 0.5) / (f64::from(self.on_base.runs()) + 1.0));
        self.past_rate.into_iter().chain(rate_now).reduce(f64::max)
    }
}

/// How much evidence to ask for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Standard {
    pub retries: u32,
    pub are_repeats_cheap: bool,
}

impl Standard {
    /// For a test with no history of flakes: the least failures with the car, and the least passes on the base.
    fn least_fails_and_passes(self) -> (u32, u32) {
        if self.are_repeats_cheap { (4, 5) } else { (2, 2) }
    }
}

/// What the evidence against a car calls for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    ProbeCar(Caches),
    ProbeBase,
    /// The four steps are complete. This run was the first.
    Reject(RunId),
    /// The test fails steadily with the car, as in this run, but the base lacks it.
    WholeRuns(RunId),
    /// Nothing: the test may well be a flake.
    Flaky,
}

/// The probes of one test with one car, from its first failure on.
#[derive(Debug, Clone)]
pub(crate) struct ProbeEvidence {
    first_red: RunId,
    on_car: Tally,
    /// Step 2 is done.
    has_control: bool,
    /// The failures since step 2.
    repeats: u32,
    /// The test has passed on the base since it last failed with the car.
    has_last_control: bool,
    missed_controls: u32,
}

impl ProbeEvidence {
    /// Step 1. `on_car` counts this failure and the probes of the same tree before it.
    pub(crate) fn new(first_red: RunId, on_car: Tally) -> Self {
        Self { first_red, on_car, has_control: false, repeats: 0, has_last_control: false, missed_controls: 0 }
    }

    pub(crate) fn note_probe_of_car(&mut self, has_failed: bool) {
        if has_failed {
            self.on_car.fails += 1;
            self.repeats += u32::from(self.has_control);
            self.has_last_control = false;
        } else {
            self.on_car.passes += 1;
        }
    }

    pub(crate) fn note_probe_of_base(&mut self, has_passed: bool) {
        self.has_control |= has_passed;
        self.has_last_control |= has_passed;
        self.missed_controls = if has_passed { 0 } else { self.missed_controls + 1 };
    }

    /// Whether the test needs more passes on the base than step 4 will give it.
    pub(crate) fn lacks_passes(&self, test: TestRecord, standard: Standard) -> bool {
        !self.has_control || test.on_base.passes + 1 < standard.least_fails_and_passes().1
    }

    pub(crate) fn need(&self, test: TestRecord, standard: Standard) -> Need {
        let Standard { retries, are_repeats_cheap } = standard;
        let is_steady = self.on_car.passes == 0;
        let may_be_the_cars_flake = are_repeats_cheap && !test.is_new && test.flake_rate().is_none();
        if !(is_steady || may_be_the_cars_flake) || self.missed_controls >= MOST_MISSED_CONTROLS {
            return Need::Flaky;
        }
        let (least_fails, least_passes) = standard.least_fails_and_passes();
        if test.is_new {
            let is_enough = self.on_car.fails >= least_fails;
            return if is_enough { Need::WholeRuns(self.first_red) } else { Need::ProbeCar(Caches::Warm) };
        }
        if !self.has_control {
            return Need::ProbeBase;
        }

        let is_split_unlikely = |passes_on_base| chance_of_split(self.on_car, passes_on_base) <= UNLIKELY_SPLIT;
        let (has_enough_fails, has_enough_passes) = match test.flake_rate() {
            Some(rate) => (rate.powf(self.on_car.fails.into()) <= UNLIKELY_IN_A_ROW, true),
            None if is_steady => (self.on_car.fails >= least_fails, test.on_base.passes >= least_passes),
            None => (is_split_unlikely(MOST_PROBES_OF_BASE), is_split_unlikely(test.on_base.passes)),
        };
        if !has_enough_fails || self.repeats < retries.max(1) {
            if self.on_car.runs() >= MOST_PROBES_OF_CAR + retries {
                return Need::Flaky;
            }
            return Need::ProbeCar(if self.repeats == 0 { Caches::Trusted } else { Caches::Warm });
        }
        if has_enough_passes && self.has_last_control { Need::Reject(self.first_red) } else { Need::ProbeBase }
    }
}

/// The chance that a test which flakes alike on both trees has all its failures with the car: Fisher's exact test.
fn chance_of_split(on_car: Tally, passes_on_base: u32) -> f64 {
    let (with_car, all) = (on_car.runs(), on_car.runs() + passes_on_base);
    (0..on_car.fails).map(|placed| f64::from(with_car - placed) / f64::from(all - placed)).product()
}
