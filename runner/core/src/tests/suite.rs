//! A project whose gate reports single tests and can probe them, with tests that behave in known ways.

use std::ops::Range;

use super::world::{Cars, set_of};
use crate::cars::Car;
use crate::engine::Settings;
use crate::id::EntryId;
use crate::simulation::{Judgement, Scenario, Story, Trial, simulate};
use crate::test_result::{TestName, TestOutcome, TestResults};
use crate::word::Purpose;

/// How a test behaves when it runs without the rest of the suite.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Alone {
    #[default]
    AsInTheSuite,
    Passes,
    Fails,
    IsNotReported,
    /// The whole probe leaves no report.
    BreaksTheBuild,
}

#[derive(Debug, Clone, Default)]
pub struct Test {
    /// It is broken in a tree that holds all the cars of any of these.
    pub broken_by: Vec<Vec<usize>>,
    /// The chance that it passes although it is broken.
    pub luck: f64,
    /// The chance that it fails on any tree.
    pub flake_rate: f64,
    /// The car that adds it. With `None` the first base has it.
    pub added_by: Option<usize>,
    pub alone: Alone,
}

impl Test {
    pub fn broken_by(car: usize) -> Self {
        Self { broken_by: vec![vec![car]], ..Self::default() }
    }

    pub fn flaky(flake_rate: f64) -> Self {
        Self { flake_rate, ..Self::default() }
    }

    fn is_in(&self, tree: &Cars) -> bool {
        self.added_by.is_none_or(|car| tree.contains(&car))
    }

    fn is_broken_in(&self, tree: &Cars) -> bool {
        self.is_in(tree) && self.broken_by.iter().any(|cars| cars.iter().all(|car| tree.contains(car)))
    }
}

#[derive(Debug, Clone)]
pub struct Suite {
    pub cars: usize,
    pub tests: Vec<Test>,
    /// Child and parent.
    pub stacks: Vec<(usize, usize)>,
    /// The time between two cars' arrivals.
    pub gap: f64,
    pub stops_at_first_failure: bool,
    pub has_reports: bool,
    pub probe_time: Option<f64>,
    /// The runs, counted as they end, in which every test fails.
    pub outage: Range<usize>,
    pub settings: Settings,
    pub seed: u64,
}

pub struct Outcome {
    pub story: Story,
    pub landed: Cars,
    pub rejected: Cars,
    /// The trees on which a whole run was green.
    pub greens: Vec<Cars>,
}

impl Outcome {
    pub fn probes(&self) -> usize {
        self.story.runs.iter().filter(|run| run.experiment.purpose == Purpose::Probe).count()
    }

    pub fn whole_runs(&self) -> usize {
        self.story.runs.len() - self.probes()
    }
}

impl Suite {
    /// A backlog with the default settings, and probes that take a twentieth of a whole run.
    pub fn backlog(cars: usize, tests: impl IntoIterator<Item = Test>) -> Self {
        Self {
            cars,
            tests: tests.into_iter().collect(),
            stacks: Vec::new(),
            gap: 0.0,
            stops_at_first_failure: false,
            has_reports: true,
            probe_time: Some(0.05),
            outage: 0..0,
            settings: Settings { max_cars: 64, retries: 1, slots: 1 },
            seed: 0,
        }
    }

    pub fn is_broken(&self, tree: &Cars) -> bool {
        self.tests.iter().any(|test| test.is_broken_in(tree))
    }

    pub fn play(&self) -> Outcome {
        let id = |car| EntryId(car as i64);
        let arrival = |car| {
            let parents = self.stacks.iter().filter(|(child, _)| *child == car).map(|(_, parent)| id(*parent));
            (car as f64 * self.gap, Car { parents: parents.collect(), ..Car::new(id(car)) })
        };
        let scenario = Scenario::new(self.settings, (0..self.cars).map(arrival).collect());
        let mut random = fastrand::Rng::with_seed(self.seed);
        let (mut ended, mut greens) = (0, Vec::new());
        let story = simulate(Scenario { probe_time: self.probe_time, ..scenario }, |trial| {
            assert!(trial.number < 400 * (self.cars + 1), "the search does not end");
            let judgement = self.judge(&trial, self.outage.contains(&ended), &mut random);
            ended += 1;
            greens.extend(matches!(judgement, Judgement::Green).then(|| set_of(trial.tree)));
            judgement
        });
        let [landed, rejected] = [&story.landed, &story.rejected].map(|fates| set_of(fates.iter().map(|(car, _)| car)));
        Outcome { story, landed, rejected, greens }
    }

    fn judge(&self, trial: &Trial<'_>, is_down: bool, random: &mut fastrand::Rng) -> Judgement {
        let (tree, is_probe) = (set_of(trial.tree), !trial.tests.is_empty());
        let mut results = TestResults::default();
        for (number, test) in self.tests.iter().enumerate().filter(|(_, test)| test.is_in(&tree)) {
            let name = TestName::new("suite", &format!("test_{number}"));
            if is_probe && !trial.tests.contains(&name) {
                continue;
            }
            let fails = match if is_probe { test.alone } else { Alone::AsInTheSuite } {
                Alone::IsNotReported => continue,
                Alone::BreaksTheBuild => return Judgement::Probed(None),
                Alone::Passes => is_down,
                Alone::Fails => true,
                Alone::AsInTheSuite => {
                    is_down || (test.is_broken_in(&tree) && random.f64() >= test.luck) || random.f64() < test.flake_rate
                }
            };
            results
                .0
                .insert(name, if fails { TestOutcome::Failed { message: String::new() } } else { TestOutcome::Passed });
            if fails && self.stops_at_first_failure {
                break;
            }
        }
        let failed: Vec<TestName> = results.failed().map(|(test, _)| test.clone()).collect();
        if is_probe {
            Judgement::Probed(Some(results))
        } else if failed.is_empty() {
            Judgement::Green
        } else {
            Judgement::Red { check: 0, hint: None, tests: if self.has_reports { failed } else { Vec::new() } }
        }
    }
}
