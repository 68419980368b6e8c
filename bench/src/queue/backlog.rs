//! Branches that wait to land, and the gate that judges them.

use std::collections::BTreeSet;

pub const CARS: usize = 64;
/// More gate runs than any queue spends on a backlog.
const MOST_RUNS: usize = 500;

/// Paths and their contents.
pub type Files = Vec<(String, String)>;

#[derive(Clone, Default)]
pub struct Backlog {
    pub base: Files,
    /// What each branch writes, beside the file that `marker` names.
    pub cars: Vec<Files>,
    pub bad: BTreeSet<usize>,
    /// Lines of `sh`. `$run` counts from 1.
    pub gate: String,
}

/// What a red gate prints.
#[derive(Clone, Copy)]
pub enum Log {
    Silent,
    Culprit,
    Innocent,
}

pub fn branch(car: usize) -> String {
    format!("car{car}")
}

/// A file that only this car adds, which shows whether it has landed.
pub fn marker(car: usize) -> String {
    format!("cars/{}.txt", branch(car))
}

/// The bad cars of `seeds` backlogs. Their numbers follow the binomial distribution quantile by
/// quantile, so that a few backlogs have nearly its mean; their places are random.
pub fn bad_cars(rate: f64, seeds: usize) -> Vec<BTreeSet<usize>> {
    let one = |seed: usize| {
        let quantile = (seed as f64 + 0.5) / seeds as f64;
        let mut chance = (1.0 - rate).powi(CARS as i32);
        let (mut bad, mut at_most) = (0, chance);
        while at_most < quantile {
            chance *= (CARS - bad) as f64 / (bad + 1) as f64 * rate / (1.0 - rate);
            (bad, at_most) = (bad + 1, at_most + chance);
        }
        let mut cars = Vec::from_iter(0..CARS);
        fastrand::Rng::with_seed(seed as u64).shuffle(&mut cars);
        cars.into_iter().take(bad).collect()
    };
    (0..seeds).map(one).collect()
}

impl Backlog {
    /// Each branch adds one file, and the gate does nothing.
    pub fn good(cars: usize) -> Self {
        Self { cars: vec![Files::new(); cars], ..Self::default() }
    }

    /// The gate is red if a bad branch's file is there.
    pub fn with_bad(bad: &BTreeSet<usize>, log: Log) -> Self {
        let message = match log {
            Log::Silent => "",
            Log::Culprit => r#"echo "error: $file:1""#,
            // One of the train's good cars, and another in the next run.
            Log::Innocent => {
                r#"set -- $(for car in $LAND_BRANCHES; do read -r word <"cars/$car.txt"; [ "$word" = bad ] || echo "$car"; done)
                   [ $# = 0 ] || { shift $((run * 7 % $#)); echo "error: cars/$1.txt:1"; }"#
            }
        };
        let gate = format!("for file in $(grep -lsx bad cars/*); do\n{message}\nexit 1\ndone\n");
        Self { bad: bad.clone(), gate, ..Self::good(CARS) }
    }

    /// Each run is also red with this chance, whatever it tests.
    pub fn flaky(self, rate: f64, seed: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(!(seed as u64));
        let flakes = String::from_iter((1..MOST_RUNS).filter(|_| random.f64() < rate).map(|run| format!("{run}|")));
        Self { gate: format!("case $run in {flakes}0) exit 1 ;; esac\n{}", self.gate), ..self }
    }

    pub fn slow(self, seconds: f64) -> Self {
        Self { gate: format!("sleep {seconds}\n{}", self.gate), ..self }
    }
}
