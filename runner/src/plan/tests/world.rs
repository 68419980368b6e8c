//! A queue and a gate with known faults, and the record of what the planner made of them.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::model::{EntryId, Purpose};
use crate::plan::simulation::{Judgement, Scenario, Story, Trial, simulate};
use crate::plan::{Car, Outcome, Settings};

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
    pub log: Log,
    pub settings: Settings,
    pub history: Vec<Outcome>,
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

    pub fn parents_of(&self, car: usize) -> impl Iterator<Item = usize> {
        self.stacks.iter().filter(move |(child, _)| *child == car).map(|(_, parent)| *parent)
    }

    pub fn play(&self) -> Played {
        let id = |car| EntryId(car as i64);
        let arrival = |car| {
            let parents = self.parents_of(car).map(id).collect();
            ((car / self.batch) as f64 * 1.5, Car { id: id(car), parents, tried: false })
        };
        let scenario = Scenario {
            settings: self.settings,
            history: self.history.clone(),
            base_known_green: self.base_known_green,
            arrivals: (0..self.cars).map(arrival).collect(),
        };
        let (mut verdicts, mut random) = (Vec::new(), fastrand::Rng::with_seed(self.seed));
        let story = simulate(scenario, |trial| {
            assert!(trial.number < 20 * (self.cars + 1) * self.settings.slots, "the search does not end");
            let judgement = self.judge(&trial, verdicts.len(), &mut random);
            verdicts.push((trial.number, matches!(judgement, Judgement::Green)));
            judgement
        });
        let seen = verdicts.into_iter().map(|(run, is_green)| {
            let ((experiment, tree), start) = (&story.runs[run], story.started_at[run]);
            Seen { tree: set_of(tree), is_green, purpose: experiment.purpose, start, end: start + 1.0 }
        });
        let [landed, rejected] = [&story.landed, &story.rejected].map(|fates| set_of(fates.iter().map(|(car, _)| car)));
        Played { seen: seen.collect(), landed, rejected, story }
    }

    fn judge(&self, trial: &Trial<'_>, ended_before: usize, random: &mut fastrand::Rng) -> Judgement {
        let fault = self.fault_in(&set_of(trial.tree));
        if fault.is_none() && !self.outage.contains(&ended_before) && random.f64() >= self.flake_rate {
            return Judgement::Green;
        }
        let may_be_named = |car: &EntryId| match self.log {
            Log::Silent => false,
            Log::Culprit => fault.and_then(|fault| fault.last()) == Some(&(car.0 as usize)),
            Log::Innocent => !self.faults.iter().flatten().any(|bad| *bad == car.0 as usize),
            Log::Anyone => true,
        };
        Judgement::Red(random.choice(Vec::from_iter(trial.cars.iter().copied().filter(may_be_named))))
    }
}
