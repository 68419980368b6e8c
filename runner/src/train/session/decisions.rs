//! What the planner decides without a gate run: landing, rejecting and pausing.

use super::{End, Session};
use crate::error::Result;
use crate::gate::Green;
use crate::model::{EntryId, Reason, Rejection};
use crate::plan::Decision;
use crate::train::assemble::Assembler;
use crate::train::jobs::required_checks;
use crate::train::pauses;
use crate::train::publish::{Published, publish};
use crate::train::upstream::{self, Footing};

const LONG_TRAIN: usize = 32;

impl Session<'_> {
    pub(super) fn carry_out(&mut self, decision: Decision) -> Result<Option<End>> {
        let project = self.runner.project;
        tracing::info!(?decision);
        match decision {
            Decision::Land(cars) => return self.land(&cars),
            Decision::Compare { car, run } => {
                let built = self.build(&[car])?.ok().map(|train| project.repo.tree_of(train.tip())).transpose()?;
                self.planner.compared(run, built == Some(project.store.run(run)?.tree));
            }
            Decision::Reject { car, .. } if self.carries_news_of_main(car)? => return Ok(Some(End::Outdated)),
            Decision::Reject { car, run } => {
                let run = project.store.run(run)?;
                let rejection = Rejection {
                    log: Some(run.log.clone()),
                    ..Rejection::new(Reason::Gate, pauses::how_it_failed(&run))
                };
                self.settle(|tx| tx.reject(car, &rejection))?;
                self.planner.rejected(car);
            }
            Decision::BaseRed { run } => {
                let run = project.store.run(run)?;
                let pause = pauses::base_red(&project.repo, self.loaded, &self.footing, &run, self.runner.starter())?;
                self.runner.write(|tx| tx.set_pause(&pause, None))?;
                return Ok(Some(End::Outdated));
            }
        }
        Ok(None)
    }

    /// Each early return leaves the planner to ask for these cars again, and that cannot go round in
    /// a circle: a car that does not build is then held or rejected, a check that `prove` misses is
    /// one that `job_for` runs, and a withdrawn car is not in the next lineup.
    fn land(&mut self, cars: &[EntryId]) -> Result<Option<End>> {
        let (runner, policy) = (self.runner, &self.loaded.policy);
        let project = runner.project;
        self.planner.forget_green(cars);
        let Ok(train) = self.build(cars)? else { return Ok(None) };
        let required = required_checks(&project.repo, policy, &self.footing.staging, train.tip())?;
        let Some(green) = Green::prove(project, train.tip(), &required, &self.digest)? else { return Ok(None) };

        self.revision = None;
        match publish((project, &runner.lease), policy, &self.footing, &green, &train.landings(), self.should_stop)? {
            Published::Withdrawn => return Ok(None),
            Published::LostRace => return Ok(Some(End::LostRace)),
            Published::Done => runner.note_progress(),
        }
        runner.end_pause()?;
        let must_start_afresh = self.base_is_red || self.footing.divergence.is_some();
        self.footing = Footing { staging: green.commit().clone(), base: green.commit().clone(), divergence: None };
        self.base_is_red = false;
        self.planner.landed(cars, project.store.green_checks(&project.repo.tree_of(green.commit())?, &self.digest)?);
        self.planner.take_obsolete().into_iter().for_each(|run| self.flights.stop(run));
        if cars.len() >= LONG_TRAIN && self.flights.is_empty() {
            // What it remembers of landed cars is small, but lies between large freed buffers and pins the heap.
            self.assembler = Assembler::new(project, policy, self.should_stop);
        }
        runner.promote_if_automatic(policy)?;
        if self.lineup.entries.len() > cars.len() {
            upstream::fetch(&project.repo, policy, self.should_stop)?;
        }
        Ok(must_start_afresh.then_some(End::Outdated))
    }

    /// Whether the car holds commits that reached main after this session began. A red may be their doing.
    fn carries_news_of_main(&mut self, car: EntryId) -> Result<bool> {
        if !self.is_behind()? {
            return Ok(false);
        }
        let project = self.runner.project;
        let head = project.store.entry(car)?.head;
        for (_, tip) in upstream::upstreams(&project.repo, &project.policy()?)? {
            if let Some(fork) = project.repo.merge_base(&head, &tip)?
                && !project.repo.is_ancestor(&fork, &self.footing.base)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
