//! Drives the real planner against an imagined gate, for property tests and the simulation.

use std::collections::BTreeSet;

use super::{Base, Car, Decision, Experiment, Failure, Outcome, Planner, Settings};
use crate::model::{EntryId, RunId};

const CHECK: &str = "gate";

/// One finished run, as the imagined gate sees it.
pub struct Trial<'a> {
    /// Runs are numbered as they start, from 0.
    pub number: usize,
    /// Every car in the tree: the landed ones first.
    pub tree: &'a [EntryId],
    /// Those that had not landed when the run began.
    pub cars: &'a [EntryId],
}

pub enum Judgement {
    Green,
    /// With the car that the log points at.
    Red(Option<EntryId>),
}

pub struct Scenario {
    pub settings: Settings,
    pub history: Vec<Outcome>,
    pub base_known_green: bool,
    /// Each car with the time at which it arrives, in order. A gate run takes one unit.
    pub arrivals: Vec<(f64, Car)>,
}

#[derive(Debug, Default)]
pub struct Story {
    /// Each car with the time of its fate.
    pub landed: Vec<(EntryId, f64)>,
    pub rejected: Vec<(EntryId, f64)>,
    /// Every run started, with the tree that it tested.
    pub runs: Vec<(Experiment, Vec<EntryId>)>,
    /// When each of `runs` began.
    pub started_at: Vec<f64>,
    /// The trees that were published.
    pub published: Vec<Vec<EntryId>>,
    pub pauses: usize,
    pub ended_at: f64,
}

struct Simulation {
    settings: Settings,
    planner: Planner,
    open: Vec<Car>,
    base_is_red: bool,
    /// Each run under way, with the time at which it ends.
    running: Vec<(f64, RunId)>,
    story: Story,
}

/// Runs until nothing more can be done.
pub fn simulate(scenario: Scenario, mut gate: impl FnMut(Trial<'_>) -> Judgement) -> Story {
    let Scenario { settings, history, base_known_green, arrivals } = scenario;
    let green_checks = base_known_green.then(|| CHECK.to_owned()).into_iter().collect();
    let planner = Planner::new(settings, history, Base { green_checks, ..Base::default() });
    let mut world = Simulation {
        settings,
        planner,
        open: Vec::new(),
        base_is_red: false,
        running: Vec::new(),
        story: Story::default(),
    };
    let mut arrivals = arrivals.into_iter().peekable();
    loop {
        let now = world.story.ended_at;
        world.open.extend(std::iter::from_fn(|| arrivals.next_if(|(at, _)| *at <= now)).map(|(_, car)| car));
        world.act();
        let next_arrival = arrivals.peek().map(|(at, _)| *at);
        match world.running.first().copied().filter(|(end, _)| next_arrival.is_none_or(|at| *end <= at)) {
            Some((end, run)) => {
                world.story.ended_at = end;
                world.running.remove(0);
                world.finish(run, &mut gate);
            }
            None => match next_arrival {
                Some(at) => world.story.ended_at = at,
                None => return world.story,
            },
        }
    }
}

impl Simulation {
    fn staging(&self) -> Vec<EntryId> {
        self.story.landed.iter().map(|(car, _)| *car).collect()
    }

    fn act(&mut self) {
        self.planner.set_queue(self.open.clone());
        while let Some(decision) = self.planner.decide() {
            self.carry_out(decision);
            self.planner.set_queue(self.open.clone());
        }
        let obsolete = self.planner.take_obsolete();
        self.running.retain(|(_, run)| !obsolete.contains(run));
        while let Some(experiment) = self.planner.next() {
            let run = RunId(self.story.runs.len() as i64);
            self.story.runs.push((experiment.clone(), [self.staging(), experiment.cars.clone()].concat()));
            self.story.started_at.push(self.story.ended_at);
            self.planner.started(run, experiment);
            self.running.push((self.story.ended_at + 1.0, run));
        }
    }

    fn carry_out(&mut self, decision: Decision) {
        let now = self.story.ended_at;
        match decision {
            Decision::Land(cars) => {
                self.story.landed.extend(cars.iter().map(|&car| (car, now)));
                self.story.published.push(self.staging());
                self.open.retain(|car| !cars.contains(&car.id));
                for car in &mut self.open {
                    car.parents.retain(|parent| !cars.contains(parent));
                    car.tried = false;
                }
                self.base_is_red = false;
                self.planner.landed(&cars, BTreeSet::from([CHECK.to_owned()]));
            }
            Decision::Compare { car, run } => {
                let built: BTreeSet<EntryId> = self.staging().into_iter().chain([car]).collect();
                self.planner.compared(run, built == self.story.runs[run.0 as usize].1.iter().copied().collect());
            }
            Decision::Reject { car, .. } => {
                let mut gone = vec![car];
                self.open.retain(|open| {
                    let goes = open.id == car || open.parents.iter().any(|parent| gone.contains(parent));
                    gone.extend(goes.then_some(open.id));
                    !goes
                });
                self.story.rejected.push((car, now));
                self.planner.rejected(car);
            }
            Decision::BaseRed { .. } => {
                self.story.pauses += 1;
                self.base_is_red = true;
                self.running.clear();
                self.planner = Planner::new(self.settings, Vec::new(), Base { red: true, ..Base::default() });
            }
        }
    }

    fn finish(&mut self, run: RunId, gate: &mut impl FnMut(Trial<'_>) -> Judgement) {
        let number = run.0 as usize;
        let (experiment, tree) = &self.story.runs[number];
        match gate(Trial { number, tree, cars: &experiment.cars }) {
            Judgement::Green => self.planner.finished(run, &[CHECK.to_owned()], None),
            Judgement::Red(hint) => {
                for car in
                    self.open.iter_mut().filter(|car| self.base_is_red && experiment.cars.last() == Some(&car.id))
                {
                    car.tried = true;
                }
                let hint = hint.filter(|_| experiment.cars.len() > 1);
                self.planner.finished(run, &[], Some(Failure { check: CHECK.to_owned(), hint }));
            }
        }
    }
}
