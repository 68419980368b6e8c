//! The planner's gate runs: building their trains, starting them, and taking their verdicts.

use super::Session;
use crate::error::{Error, Result};
use crate::failpoint;
use crate::gate::{Report, Verdict};
use crate::model::{EntryId, Purpose, Reason, RunId, State};
use crate::plan::{Experiment, Failure};
use crate::train::assemble::Derailment;
use crate::train::jobs::{Flight, job_for};
use crate::train::publish::may_land;

impl Session<'_> {
    pub(super) fn start(&mut self, experiment: Experiment) -> Result<()> {
        let (runner, policy) = (self.runner, &self.loaded.policy);
        let project = runner.project;
        let train = match self.build(&experiment.cars)? {
            Ok(train) => train,
            Err(derailment) => return self.derail(&experiment.cars, derailment),
        };
        // A car that staging already holds needs no gate.
        let landings = train.landings();
        let in_place =
            &landings[..landings.iter().take_while(|landing| landing.commit == self.footing.staging).count()];
        if !in_place.is_empty() {
            return self.settle(|tx| match may_land(tx, policy, in_place)? {
                true => in_place.iter().try_for_each(|landing| tx.land(landing, &[])),
                false => Ok(()),
            });
        }
        let Some(job) = job_for(project, policy, &self.footing.staging, &train, &experiment)? else {
            self.planner.known_green(experiment.cars);
            return Ok(());
        };
        let epoch = runner.lease.epoch();
        let run = runner.write(|tx| {
            if !self.base_is_red {
                tx.end_pause(None)?;
            }
            self.lineup
                .entries_of(&experiment.cars)
                .iter()
                .try_for_each(|entry| tx.set_standing(entry, State::Testing, None))?;
            tx.start_run(&job.as_run(experiment.purpose, &experiment.cars, Some(epoch)), &project.repo.logs_dir())
        })?;
        failpoint::reach("run-recorded");
        tracing::info!(run = run.id.0, ?experiment);
        self.has_run_a_train |= experiment.purpose == Purpose::Train;
        self.planner.started(run.id, experiment);
        self.flights.start((&project.repo, policy, epoch), run, train, job);
        Ok(())
    }

    /// A car that cannot go on staging is rejected. One that only cannot go behind others waits for their fate.
    fn derail(&mut self, cars: &[EntryId], Derailment { car, rejection }: Derailment) -> Result<()> {
        let stack = self.lineup.stack_of(car);
        let ahead = match self.build(&stack)? {
            Err(alone) if alone.car != car => return self.derail(&stack, alone),
            Err(alone) if stack.len() == 1 || alone.rejection.reason == Reason::Unreplayable => {
                let entry = self.runner.project.store.entry(car)?;
                let rejection = self.assembler.explain_conflict(&self.footing.base, &entry, alone.rejection)?;
                return self.settle(|tx| tx.reject(car, &rejection));
            }
            Err(_) => stack.into_iter().filter(|ahead| *ahead != car).collect(),
            Ok(_) if rejection.with.is_empty() => cars.iter().copied().take_while(|ahead| *ahead != car).collect(),
            Ok(_) => rejection.with,
        };
        self.planner.conflict(car, ahead);
        Ok(())
    }

    pub(super) fn conclude(&mut self, flight: &Flight, report: Report) -> Result<()> {
        let (run, hint): (RunId, _) = (flight.run.id, flight.hinted_car(&report));
        let is_red = matches!(report.verdict, Verdict::Red { .. });
        let has_had_its_try = flight.run.entries.last().filter(|_| is_red && flight.run.purpose == Purpose::Rescue);
        failpoint::reach("gate-ended");
        self.runner.write(|tx| {
            has_had_its_try.into_iter().try_for_each(|&entry| tx.mark_tried(entry))?;
            report.record(tx, &flight.run, &self.digest, hint)
        })?;
        failpoint::reach("verdict-recorded");
        match report.verdict {
            Verdict::Green => self.planner.finished(run, &report.passed, None),
            Verdict::Red { check, .. } => self.planner.finished(run, &report.passed, Some(Failure { check, hint })),
            Verdict::Unavailable(cause) if flight.is_wanted() => {
                return Err(Error::pending(
                    "gate_unavailable",
                    format!("the gate could not run: {cause}"),
                    "land doctor",
                ));
            }
            Verdict::Stopped | Verdict::Unavailable(_) => self.planner.abandoned(run),
        }
        Ok(())
    }
}
