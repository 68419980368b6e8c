//! Gate runs that land nothing: `land try` and `land show --why`.

use land_core::experiment::Experiment;

use super::assemble::{Assembler, Train};
use super::base::Base;
use super::jobs::job_for;
use super::pauses::rejection_for_red;
use super::{flakes, staging};
use crate::config::{Loaded, Policy};
use crate::error::Result;
use crate::gate::{self, Attempt};
use crate::model::{CommitId, Entry, LandedAs, PauseReason, Purpose, Reason, Rejection, Run, Target};
use crate::project::Project;

#[derive(Debug, Clone)]
pub enum Tried {
    /// With the run, unless this tree had passed before.
    Green { commit: CommitId, run: Option<Run> },
    /// What the queue would say.
    Failed(Rejection),
}

/// What a rejected entry fails with.
#[derive(Debug, Clone)]
pub enum Culprit {
    Alone,
    Together(Box<Entry>),
    /// It is green on top of every entry that landed before its rejection.
    Unknown,
    /// The commit that it was red on is red without it too, in this run.
    BaseRed(Box<Run>),
    /// It was red and then green on the same commit.
    Flaky,
}

struct Trials<'a> {
    project: &'a Project,
    policy: &'a Policy,
    assembler: Assembler<'a>,
    entry: &'a Entry,
    purpose: Purpose,
    should_stop: &'a dyn Fn() -> bool,
}

impl<'a> Trials<'a> {
    fn new(
        project: &'a Project,
        loaded: &'a Loaded,
        entry: &'a Entry,
        purpose: Purpose,
        should_stop: &'a dyn Fn() -> bool,
    ) -> Self {
        let policy = &loaded.policy;
        Self { project, policy, assembler: Assembler::new(project, policy), entry, purpose, should_stop }
    }

    fn on(&mut self, staging: &CommitId, base: &CommitId) -> Result<Tried> {
        let train = match self.assembler.build_alone(base, self.entry, self.should_stop)? {
            Ok(train) => train,
            Err(rejection) => {
                return Ok(Tried::Failed(self.assembler.explain_conflict(base, self.entry, rejection)?));
            }
        };
        let commit = train.tip().clone();
        let resolved: Vec<String> = train.cars.iter().flat_map(|car| car.landing.resolved.clone()).collect();
        Ok(match self.gate(staging, &train, &Experiment::of(Vec::new(), self.purpose))? {
            Some(Attempt { run, is_green: false, .. }) => Tried::Failed(rejection_for_red(&run, resolved)),
            attempt => Tried::Green { commit, run: attempt.map(|attempt| attempt.run) },
        })
    }

    /// `None` if the tree has passed before.
    fn gate(&self, staging: &CommitId, train: &Train, experiment: &Experiment) -> Result<Option<Attempt>> {
        let run =
            |job| flakes::run_past_flakes(self.project, self.policy, (self.purpose, None), &job, self.should_stop);
        job_for(self.project, self.policy, staging, train, experiment)?.map(run).transpose()
    }

    fn is_red_on(&mut self, base: &CommitId) -> Result<bool> {
        Ok(matches!(self.on(base, base)?, Tried::Failed(Rejection { reason: Reason::Gate, .. })))
    }

    /// Holds a red on `base` to the standard of a rejection, and gives `finding` if it stands.
    fn confirm(&mut self, base: &CommitId, finding: Culprit) -> Result<Culprit> {
        let Ok(train) = self.assembler.build_alone(base, self.entry, self.should_stop)? else {
            return Ok(Culprit::Unknown);
        };
        let checks = gate::checks_for_staging(&self.project.repo, self.policy, base, train.tip())?;
        let forced = checks.into_iter().map(|check| check.name.into()).collect();
        let control = Experiment { forced, ..Experiment::of(Vec::new(), self.purpose) };
        let without_it = self.gate(base, &Train { base: base.clone(), cars: Vec::new() }, &control)?;
        if let Some(Attempt { run, is_green: false, .. }) = without_it {
            return Ok(Culprit::BaseRed(Box::new(run)));
        }
        for _ in 0..self.policy.gate.retries {
            if !self.is_red_on(base)? {
                return Ok(Culprit::Flaky);
            }
        }
        Ok(finding)
    }
}

/// Gates the entry as the next train would, and caches a green for that train to use.
pub fn try_on_staging(
    project: &Project,
    loaded: &Loaded,
    entry: &Entry,
    should_stop: &dyn Fn() -> bool,
) -> Result<Tried> {
    let base = Base::find(project, loaded, should_stop)?;
    let mut tried = Trials::new(project, loaded, entry, Purpose::Try, should_stop).on(&base.staging, &base.commit)?;
    if let Tried::Failed(rejection) = &mut tried {
        let Target { main, staging, .. } = &loaded.policy.target;
        if base.commit != base.staging {
            rejection.detail += &format!(" (tried with {main}'s new commits, which land run takes into {staging})");
        }
        // A control run would double the cost of every red try, so the doubt is only told.
        if rejection.reason == Reason::Gate
            && (!gate::has_passed_every_check(project, &loaded.policy, &base.commit)?
                || project.store.pause()?.is_some_and(|pause| pause.reason == PauseReason::BaseRed))
        {
            rejection.detail += "; the gate may be red without it too, which land doctor --gate shows";
        }
    }
    Ok(tried)
}

/// Searches the entries that landed between the branch's fork and its rejection for the first on which it is red.
pub fn find_culprit(
    project: &Project,
    loaded: &Loaded,
    entry: &Entry,
    should_stop: &dyn Fn() -> bool,
) -> Result<Culprit> {
    let (Project { repo, store }, staging) = (project, staging::ensure(project, loaded)?);
    let Some(fork) = repo.merge_base(&entry.head, &staging)? else { return Ok(Culprit::Unknown) };
    let mut trials = Trials::new(project, loaded, entry, Purpose::Why, should_stop);
    if trials.is_red_on(&fork)? {
        return trials.confirm(&fork, Culprit::Alone);
    }
    let mut landed = Vec::new();
    for commit in repo.first_parents(&fork, &staging)? {
        if let Some(other) = store.entry_landed_as(&commit)?
            && other.state.settled_at() <= entry.state.settled_at()
        {
            landed.push((commit, other));
        }
    }
    let (mut green_before, mut first_red) = (0, landed.len());
    while green_before < first_red {
        let middle = green_before.midpoint(first_red);
        if trials.is_red_on(&landed[middle].0)? { first_red = middle } else { green_before = middle + 1 }
    }
    let Some((commit, other)) = landed.get(first_red) else { return Ok(Culprit::Unknown) };
    // Commits from main may lie between this entry and the last one known to be innocent.
    let last_innocent = first_red.checked_sub(1).map_or(&fork, |before| &landed[before].0);
    Ok(match other.landed() {
        Some(LandedAs { on, .. }) if on != last_innocent && trials.is_red_on(on)? => Culprit::Unknown,
        _ => trials.confirm(commit, Culprit::Together(Box::new(other.clone())))?,
    })
}
