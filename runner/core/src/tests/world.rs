//! A queue and a gate with known faults, and the record of what the engine made of them.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::cars::Car;
use crate::engine::Settings;
use crate::experiment::PastEntry;
use crate::id::EntryId;
use crate::name::CheckName;
use crate::simulation::{Check, Judgement, Scenario, Story, Trial, simulate};
use crate::word::Purpose;

/// Hotfixes are numbered from here, beyond every car.
const FIRST_HOTFIX: usize = 1000;

pub type Cars = BTreeSet<usize>;

/// Whose file a red log names.
#[derive(Debug, Clone, Copy)]
pub enum Log {
    Silent,
    Culprit,
    Innocent,
    Anyone,
}

#[derive(Debug, Clone)]
pub struct World {
    pub cars: usize,
    /// A tree is red if it holds all the cars of any of these.
    pub faults: Vec<Vec<usize>>,
    /// Child and parent. The two arrive together.
    pub stacks: Vec<(usize, usize)>,
    /// Cars arrive in batches of this size, 1.5 gate runs apart.
    pub batch: usize,
    /// The runs that are red whatever they test, counted as they end.
    pub outage: Range<usize>,
    pub flake_rate: f64,
    /// Pairs of cars that cannot be in one tree.
    pub conflicts: Vec<(usize, usize)>,
    /// How many checks there are. Each fault fails one of them, and all but the first apply only to its cars.
    pub checks: usize,
    /// The times at which a good commit is made directly on main.
    pub hotfixes: Vec<f64>,
    pub auto_promote: bool,
    pub log: Log,
    pub settings: Settings,
    pub history: Vec<PastEntry>,
    pub base_known_green: bool,
    pub seed: u64,
}

/// A run that came to a verdict.
#[derive(Debug)]
pub struct Seen {
    pub tree: Cars,
    pub is_green: bool,
    pub purpose: Purpose,
    pub start: f64,
    pub end: f64,
}

pub struct Played {
    pub story: Story,
    pub seen: Vec<Seen>,
    pub landed: Cars,
    pub rejected: Cars,
}

pub fn set_of<'a>(cars: impl IntoIterator<Item = &'a EntryId>) -> Cars {
    cars.into_iter().map(|car| car.0 as usize).collect()
}

fn name_of_check(number: usize) -> CheckName {
    format!("check-{number}").into()
}

impl World {
    /// A backlog in a new repository, with the default settings and a silent gate.
    pub fn backlog(cars: usize, bad: impl IntoIterator<Item = usize>) -> Self {
        Self {
            cars,
            faults: bad.into_iter().map(|car| vec![car]).collect(),
            stacks: Vec::new(),
            batch: usize::MAX,
            outage: 0..0,
            flake_rate: 0.0,
            conflicts: Vec::new(),
            checks: 1,
            hotfixes: Vec::new(),
            auto_promote: false,
            log: Log::Silent,
            settings: Settings { max_cars: 64, retries: 1, slots: 1 },
            history: Vec::new(),
            base_known_green: false,
            seed: 0,
        }
    }

    pub fn fault_in(&self, tree: &Cars) -> Option<&Vec<usize>> {
        self.faults.iter().find(|fault| fault.iter().all(|car| tree.contains(car)))
    }

    pub fn is_conflict(&self, one: usize, other: usize) -> bool {
        self.conflicts.contains(&(one, other)) || self.conflicts.contains(&(other, one))
    }

    pub fn parents_of(&self, car: usize) -> impl Iterator<Item = usize> {
        self.stacks.iter().filter(move |(child, _)| *child == car).map(|(_, parent)| *parent)
    }

    pub fn play(&self) -> Played {
        let id = |car| EntryId(car as i64);
        let arrival = |car| {
            let parents = self.parents_of(car).map(id).collect();
            ((car / self.batch) as f64 * 1.5, Car { parents, ..Car::new(id(car)) })
        };
        let check = |number: usize| {
            let faults = self.faults.iter().skip(number).step_by(self.checks);
            let only_for = (number > 0).then(|| faults.flatten().copied().map(id).collect());
            Check { name: name_of_check(number), only_for }
        };
        let scenario = Scenario {
            past: self.history.clone(),
            base_known_green: self.base_known_green,
            checks: (0..self.checks).map(check).collect(),
            conflicts: self.conflicts.iter().map(|&(one, other)| [id(one), id(other)]).collect(),
            hotfixes: self.hotfixes.iter().copied().zip((FIRST_HOTFIX..).map(id)).collect(),
            auto_promote: self.auto_promote,
            ..Scenario::new(self.settings, (0..self.cars).map(arrival).collect())
        };
        let (mut verdicts, mut random) = (Vec::new(), fastrand::Rng::with_seed(self.seed));
        let story = simulate(scenario, |trial| {
            assert!(trial.number < 20 * (self.cars + 1) * self.settings.slots, "the search does not end");
            let judgement = self.judge(&trial, verdicts.len(), &mut random);
            verdicts.push((trial.number, matches!(judgement, Judgement::Green)));
            judgement
        });
        let seen = verdicts.into_iter().map(|(run, is_green)| {
            let run = &story.runs[run];
            Seen {
                tree: set_of(&run.tree),
                is_green,
                purpose: run.experiment.purpose,
                start: run.at,
                end: run.at + 1.0,
            }
        });
        let [landed, rejected] = [&story.landed, &story.rejected].map(|fates| set_of(fates.iter().map(|(car, _)| car)));
        Played { seen: seen.collect(), landed, rejected, story }
    }

    fn judge(&self, trial: &Trial<'_>, ended_before: usize, random: &mut fastrand::Rng) -> Judgement {
        let tree = set_of(trial.tree);
        let fault_of_check = |name: &CheckName| {
            let mut faults =
                self.faults.iter().enumerate().filter(|(number, _)| name_of_check(number % self.checks) == *name);
            faults.find(|(_, fault)| fault.iter().all(|car| tree.contains(car))).map(|(_, fault)| fault)
        };
        let check = trial.checks.iter().position(|name| fault_of_check(name).is_some()).unwrap_or(0);
        let fault = fault_of_check(&trial.checks[check]);
        if fault.is_none() && !self.outage.contains(&ended_before) && random.f64() >= self.flake_rate {
            return Judgement::Green;
        }
        let may_be_named = |car: &EntryId| match self.log {
            Log::Silent => false,
            Log::Culprit => fault.and_then(|fault| fault.last()) == Some(&(car.0 as usize)),
            Log::Innocent => !self.faults.iter().flatten().any(|bad| *bad == car.0 as usize),
            Log::Anyone => true,
        };
        let hint = random.choice(Vec::from_iter(trial.cars.iter().copied().filter(may_be_named)));
        Judgement::Red { check, hint, tests: Vec::new() }
    }
}
