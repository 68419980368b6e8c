//! Carries out the engine's effects in the imagined world, as the real runner does with git and the store.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use super::history::{History, duration_of};
use super::{Judgement, Scenario, StartedRun, Story, Trial};
use crate::cars::Car;
use crate::engine::{
    BaseReport, Effect, Engine, Evidence, Input, Look, MainState, Obstacle, PauseInForce, Queue, Unpromoted,
};
use crate::experiment::{Experiment, Failure, PAST_ENTRIES_USED, PastEntry, Verdict};
use crate::flakes::RunTests;
use crate::id::{EntryId, RunId};
use crate::name::CheckName;
use crate::word::{PauseReason, Purpose};

/// A tree, whatever the order in which its changes were made.
type TreeKey = Vec<EntryId>;

fn key_of(tree: &[EntryId]) -> TreeKey {
    let mut key = tree.to_vec();
    key.sort();
    key
}

/// Work that takes time.
enum Task {
    Run(RunId),
    Promote,
}

struct Runner<Gate> {
    scenario: Scenario,
    gate: Gate,
    arrivals: VecDeque<(f64, Car)>,
    future_hotfixes: VecDeque<(f64, EntryId)>,
    open: Vec<Car>,
    has_queue_changed: bool,
    staging: Vec<EntryId>,
    /// The hotfixes that main has and staging lacks.
    hotfixes: Vec<EntryId>,
    base: Vec<EntryId>,
    passes: HashMap<TreeKey, BTreeSet<CheckName>>,
    hinted: HashSet<EntryId>,
    probed: HashSet<EntryId>,
    /// The base that the queue is paused for.
    red_base: Option<Vec<EntryId>>,
    /// Each task under way with the time at which it ends, earliest first.
    tasks: VecDeque<(f64, Task)>,
    history: History,
    story: Story,
}

/// Plays the scenario until nothing more can be done.
pub fn simulate(mut scenario: Scenario, gate: impl FnMut(Trial<'_>) -> Judgement) -> Story {
    let mut passes = HashMap::new();
    if scenario.base_known_green {
        passes.insert(Vec::new(), scenario.checks.iter().map(|check| check.name.clone()).collect());
    }
    let mut runner = Runner {
        arrivals: std::mem::take(&mut scenario.arrivals).into(),
        future_hotfixes: std::mem::take(&mut scenario.hotfixes).into(),
        scenario,
        gate,
        open: Vec::new(),
        has_queue_changed: true,
        staging: Vec::new(),
        hotfixes: Vec::new(),
        base: Vec::new(),
        passes,
        hinted: HashSet::new(),
        probed: HashSet::new(),
        red_base: None,
        tasks: VecDeque::new(),
        history: History::default(),
        story: Story::default(),
    };
    let mut engine = Engine::default();
    let mut next = runner.carry_out(Effect::Finish);
    while let Some(input) = next {
        next = engine.step(input).into_iter().fold(None, |_, effect| runner.carry_out(effect));
    }
    runner.story
}

impl<Gate: FnMut(Trial<'_>) -> Judgement> Runner<Gate> {
    fn carry_out(&mut self, effect: Effect) -> Option<Input> {
        match effect {
            Effect::LoadBase => return Some(Input::BaseLoaded(self.load_base())),
            Effect::Look => return Some(Input::Looked(self.look())),
            Effect::StartRun(experiment) => return Some(self.start_run(experiment)),
            Effect::Assemble(cars) => return Some(self.find_conflict(&cars).unwrap_or(Input::Assembled)),
            Effect::CompareTrees { car, run } => {
                let is_same = key_of(&self.on_base(&[car])) == key_of(&self.story.runs[run.0 as usize].tree);
                return Some(Input::TreesCompared { run, is_same });
            }
            Effect::LookForMainCommits { car, run } => {
                return Some(Input::MainCommitsSought { car, run, found: false });
            }
            Effect::StartOwnHeadRun { .. } => unreachable!("the imagined world settles no conflict by rule"),
            Effect::Land(cars) => return Some(self.land(cars)),
            Effect::Wait => return self.wait(),
            Effect::Finish => {
                self.let_time_pass_until(self.next_outside_change()?);
                return Some(Input::Wake { by_hand: false });
            }
            Effect::Reject { car, evidence } => self.reject(car, evidence),
            Effect::MarkProbed(car) => drop(self.probed.insert(car)),
            Effect::MarkTried(tried) => {
                for car in self.open.iter_mut().filter(|car| car.id == tried) {
                    car.was_tried_on_red_base = true;
                }
            }
            Effect::Pause(_) => {
                self.story.pauses += 1;
                self.red_base = Some(self.base.clone());
            }
            Effect::EndPause => {
                self.red_base = None;
                for car in &mut self.open {
                    car.was_tried_on_red_base = false;
                }
                self.has_queue_changed = true;
            }
            Effect::StartPromote => {
                self.story.promoted.push((self.staging.clone(), self.now()));
                self.start(Task::Promote, 1.0);
            }
            Effect::StopRun(run) => self.tasks.retain(|(_, task)| !matches!(task, Task::Run(other) if *other == run)),
            Effect::DropBase => self.tasks.retain(|(_, task)| matches!(task, Task::Promote)),
            // This world has no remote, no generated files and nobody who watches.
            Effect::MarkLanded(_)
            | Effect::ShowStandings(_)
            | Effect::Fetch
            | Effect::BackOff { .. }
            | Effect::StartRegeneration(_)
            | Effect::StopRegeneration(_) => {}
        }
        None
    }

    fn now(&self) -> f64 {
        self.story.ended_at
    }

    fn start(&mut self, task: Task, takes: f64) {
        let end = self.now() + takes;
        self.tasks.insert(self.tasks.partition_point(|(other, _)| *other <= end), (end, task));
    }

    fn on_base(&self, cars: &[EntryId]) -> Vec<EntryId> {
        [&self.base, cars].concat()
    }

    fn passes_of(&self, tree: &[EntryId]) -> BTreeSet<CheckName> {
        self.passes.get(&key_of(tree)).cloned().unwrap_or_default()
    }

    fn load_base(&mut self) -> BaseReport {
        self.base = [self.staging.as_slice(), &self.hotfixes].concat();
        self.has_queue_changed = true;
        let past = &self.scenario.past;
        let last_promoted = self.story.promoted.last().map_or(&[][..], |(tree, _)| tree);
        let unpromoted = if last_promoted == self.staging { Unpromoted::Nothing } else { Unpromoted::Commit };
        BaseReport {
            settings: self.scenario.settings,
            past: past[past.len().saturating_sub(PAST_ENTRIES_USED)..].to_vec(),
            main: if self.hotfixes.is_empty() { MainState::Included } else { MainState::Ahead },
            green_checks: self.passes_of(&self.base),
            failed_in_last_control: None,
            pause: self
                .red_base
                .as_ref()
                .map(|red| PauseInForce { reason: PauseReason::BaseRed, is_about_this_base: *red == self.base }),
            auto_promote: self.scenario.auto_promote.then_some(unpromoted),
        }
    }

    fn look(&mut self) -> Look {
        let mut queue = None;
        if std::mem::take(&mut self.has_queue_changed) {
            queue = Some(Queue { cars: self.open.clone(), ..Queue::default() });
        }
        let has_main_moved = self.hotfixes.iter().any(|hotfix| !self.base.contains(hotfix));
        Look { queue, is_base_outdated: false, has_main_moved }
    }

    fn find_conflict(&self, cars: &[EntryId]) -> Option<Input> {
        cars.iter().enumerate().find_map(|(position, &car)| {
            let conflicts =
                |other: &EntryId| self.scenario.conflicts.iter().any(|pair| key_of(pair) == key_of(&[car, *other]));
            let with: Vec<EntryId> = cars[..position].iter().copied().filter(conflicts).collect();
            if with.is_empty() && (self.scenario.conflicts.is_empty() || !self.base.iter().any(conflicts)) {
                return None;
            }
            Some(Input::NotAssembled { cars: cars.to_vec(), car, obstacle: Obstacle::Conflict { with } })
        })
    }

    fn start_run(&mut self, experiment: Experiment) -> Input {
        if let Some(conflict) = self.find_conflict(&experiment.cars) {
            return conflict;
        }
        let tree = self.on_base(&experiment.cars);
        let changes = &tree[self.staging.len()..];
        let is_for_blame = matches!(experiment.purpose, Purpose::Control | Purpose::Retry);
        let cached = if is_for_blame { BTreeSet::new() } else { self.passes_of(&tree) };
        let mut checks = Vec::new();
        for check in &self.scenario.checks {
            let applies = check.only_for.as_ref().is_none_or(|only| changes.iter().any(|change| only.contains(change)));
            if (applies && !cached.contains(&check.name)) || experiment.forced.contains(&check.name) {
                checks.push(check.name.clone());
            }
        }
        let probe_time = self.scenario.probe_time.filter(|_| experiment.purpose == Purpose::Probe);
        if probe_time.is_some() {
            checks = Vec::from_iter(experiment.first.clone());
        }
        if checks.is_empty() {
            return Input::PassedBefore(experiment.cars);
        }
        checks.sort_by_key(|check| Some(check) != experiment.first.as_ref());
        let run = RunId(self.story.runs.len() as i64);
        let takes = probe_time.unwrap_or(1.0);
        self.story.runs.push(StartedRun { experiment: experiment.clone(), tree, checks, at: self.now(), takes });
        self.start(Task::Run(run), takes);
        Input::RunStarted { run, experiment, areas: Vec::new(), resolved: Vec::new() }
    }

    fn land(&mut self, cars: Vec<EntryId>) -> Input {
        self.base = self.on_base(&cars);
        self.staging = self.base.clone();
        self.hotfixes.retain(|hotfix| !self.staging.contains(hotfix));
        self.story.published.push(self.staging.clone());
        self.history.note_landed(&cars);
        for &car in &cars {
            self.story.landed.push((car, self.now()));
            self.scenario.past.push(PastEntry { bad: false, hinted: self.hinted.contains(&car) });
        }
        self.open.retain(|car| !cars.contains(&car.id));
        for car in &mut self.open {
            car.parents.retain(|parent| !cars.contains(parent));
        }
        self.has_queue_changed = true;
        Input::Landed { cars, green_checks: self.passes_of(&self.staging) }
    }

    fn reject(&mut self, car: EntryId, evidence: Evidence) {
        match evidence {
            Evidence::RedRun(_) | Evidence::RedResolution(_) => {
                self.story.rejected.push((car, self.now()));
                if !self.probed.contains(&car) {
                    self.scenario.past.push(PastEntry { bad: true, hinted: self.hinted.contains(&car) });
                }
            }
            Evidence::NotAssembled => self.story.conflicted.push(car),
        }
        let mut gone = vec![car];
        for open in &self.open {
            if open.parents.iter().any(|parent| gone.contains(parent)) {
                gone.push(open.id);
            }
        }
        self.open.retain(|open| !gone.contains(&open.id));
        self.has_queue_changed = true;
    }

    /// When the next car arrives or the next hotfix is made.
    fn next_outside_change(&self) -> Option<f64> {
        let arrival = self.arrivals.front().map(|(at, _)| *at);
        let hotfix = self.future_hotfixes.front().map(|(at, _)| *at);
        arrival.into_iter().chain(hotfix).min_by(f64::total_cmp)
    }

    fn let_time_pass_until(&mut self, time: f64) {
        self.story.ended_at = time;
        while let Some((_, car)) = self.arrivals.pop_front_if(|(at, _)| *at <= time) {
            self.open.push(car);
            self.has_queue_changed = true;
        }
        while let Some((_, hotfix)) = self.future_hotfixes.pop_front_if(|(at, _)| *at <= time) {
            self.hotfixes.push(hotfix);
        }
    }

    fn wait(&mut self) -> Option<Input> {
        let (end, _) = *self.tasks.front()?;
        if let Some(time) = self.next_outside_change().filter(|time| *time < end) {
            self.let_time_pass_until(time);
            return Some(Input::QueueChanged);
        }
        self.story.ended_at = end;
        Some(match self.tasks.pop_front()?.1 {
            Task::Promote => Input::PromoteEnded,
            Task::Run(run) => {
                self.let_time_pass_until(end);
                self.judge(run)
            }
        })
    }

    fn judge(&mut self, run: RunId) -> Input {
        let number = run.0 as usize;
        let started = &self.story.runs[number];
        let StartedRun { experiment, tree, checks, .. } = started;
        let trial = Trial { number, tree, cars: &experiment.cars, checks, tests: &experiment.tests };
        let verdict = match (self.gate)(trial) {
            Judgement::Probed(results) => {
                let tests = results.as_ref().map(|results| RunTests::of_probe(&checks[0], results));
                self.history.add(started, Vec::new(), None, tests);
                return Input::ProbeEnded { run, results, took: duration_of(started) };
            }
            Judgement::Green => {
                self.history.add(started, checks.clone(), None, None);
                Verdict { passed: checks.clone(), failure: None }
            }
            Judgement::Red { check, hint, tests } => {
                // In a train of one, a hint says nothing.
                let hint = hint.filter(|_| experiment.cars.len() > 1);
                self.hinted.extend(hint);
                let (passed, check) = (checks[..check].to_vec(), checks[check].clone());
                self.history.add(started, passed.clone(), Some(check.clone()), RunTests::of_red(&check, &tests));
                let failure = Failure::new(check, tests, self.scenario.probe_time.is_some(), self.history.latest());
                Verdict { passed, failure: Some(Failure { hint, ..failure }) }
            }
        };
        self.passes.entry(key_of(tree)).or_default().extend(verdict.passed.iter().cloned());
        Input::RunEnded { run, verdict }
    }
}
