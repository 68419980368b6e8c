//! Settles a conflict in generated files by generating them again.

use std::collections::BTreeMap;

use super::affected;
use crate::config::{Check, Policy, Regenerate};
use crate::error::{Error, GateError, Result};
use crate::gate::{self, Caches, Job, Log, Pool, Report, Slot, Verdict};
use crate::git::{Repo, is_in_conflict};
use crate::lock::{FairLock, LockRequest};
use crate::model::{CommitId, EntryId, GateDigest, Purpose, TreeId};
use crate::process::{Ending, Watch};
use crate::project::Project;
use crate::store::NewRun;

/// Of a failed command's output, this much of the end is quoted.
const QUOTED_BYTES: usize = 600;

/// A conflict that `[[regenerate]]` rules cover whole. Two of the same trees and files are equal.
#[derive(Debug, Clone)]
pub struct Regeneration {
    /// The commit whose copies of the conflicting files the commands start from.
    tip: CommitId,
    key: RegenerationKey,
}

/// All that decides the result of a regeneration, so that the result can be kept.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct RegenerationKey {
    tip_tree: TreeId,
    /// The merged tree, with the tip's copy of each conflicting file.
    start: TreeId,
    files: Vec<String>,
}

/// What came of a regeneration.
#[derive(Debug, Clone)]
pub enum Regenerated {
    Settled(TreeId),
    /// The conflict stays, for this reason.
    Failed(String),
    /// The commands cannot work just now, whatever the branch, so nothing is known.
    OutOfOrder(Error),
}

impl Regeneration {
    /// It is `None` unless rules cover every one of the conflicting `files` of the `merged` tree.
    pub fn of_conflict(
        repo: &Repo,
        policy: &Policy,
        tip: &CommitId,
        merged: &TreeId,
        files: &[String],
    ) -> Result<Option<Self>> {
        if files.is_empty() || !files.iter().all(|file| policy.is_generated(file)) {
            return Ok(None);
        }
        let tip_tree = repo.tree_of(tip)?;
        let mut tips_copies = BTreeMap::new();
        for change in repo.changes(Some(&tip_tree), merged)? {
            let path = change.path.to_string();
            if is_in_conflict(&path, files) {
                tips_copies.insert(path, change.old);
            }
        }
        let key = RegenerationKey { start: repo.edit_tree(merged, &tips_copies)?, tip_tree, files: files.to_vec() };
        Ok(Some(Self { tip: tip.clone(), key }))
    }

    pub(super) fn key(&self) -> &RegenerationKey {
        &self.key
    }

    /// Runs the commands. `entries` and `epoch` go into the record of each run, which `land status` shows.
    ///
    /// A failure counts against the branch only if it happens twice, and the commands work without the branch in between.
    /// Those later runs start in an empty slot, so that no leftover decides.
    #[tracing::instrument(name = "regenerate", skip_all, fields(files = ?self.key.files))]
    pub fn run(
        &self,
        project: &Project,
        policy: &Policy,
        entries: &[EntryId],
        epoch: Option<i64>,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Regenerated> {
        let covers = |rule: &&Regenerate| self.key.files.iter().any(|file| rule.paths.matches(file));
        let commands = Commands {
            project,
            policy,
            rules: policy.regenerate.iter().filter(covers).collect(),
            entries,
            epoch,
            should_stop,
        };
        let with_branch = project.repo.scaffold_commit(&self.key.start, std::slice::from_ref(&self.tip))?;
        let mut result = commands.run_on(&with_branch, Caches::Warm)?;
        if result.is_err() {
            if let Err(failure) = commands.run_on(&self.tip, Caches::Wiped)? {
                return commands.explain_failure_on(&self.tip, &self.key.files, &failure);
            }
            result = commands.run_on(&with_branch, Caches::Wiped)?;
        }
        Ok(match result {
            // A change made only in the generated file would vanish, and be called landed.
            Ok(tree) if tree == self.key.tip_tree => {
                Regenerated::Failed("regenerating would drop the whole change".into())
            }
            Ok(tree) => Regenerated::Settled(tree),
            Err(failure) => Regenerated::Failed(failure),
        })
    }
}

/// The commands of the rules that one conflict needs.
struct Commands<'a> {
    project: &'a Project,
    policy: &'a Policy,
    rules: Vec<&'a Regenerate>,
    entries: &'a [EntryId],
    epoch: Option<i64>,
    should_stop: &'a dyn Fn() -> bool,
}

impl Commands<'_> {
    /// The commands fail without the branch too. That is an outage if they have ever worked, or if the gate is down
    /// as well. Otherwise the rule is wrong, and waiting would not help.
    fn explain_failure_on(&self, tip: &CommitId, files: &[String], failure: &str) -> Result<Regenerated> {
        let Project { repo, store } = self.project;
        if !store.has_ever_regenerated()? {
            let mut job =
                Job { force_setup: true, ..Job::new(self.policy, tip.clone(), repo.tree_of(tip)?, tip.clone()) };
            affected::show_as_changed(repo, &mut job, files.iter())?;
            if gate::run_now(self.project, self.policy, (Purpose::Control, self.epoch), &job, self.should_stop)?
                .is_green
            {
                return Ok(Regenerated::Failed(format!(
                    "{failure}; it has never worked here, so check the [[regenerate]] rule"
                )));
            }
        }
        Ok(Regenerated::OutOfOrder(Error::from(GateError::CannotRegenerate { failure: failure.to_string() })))
    }

    /// One recorded run of the commands on a commit. It gives the tree that they leave, or how one failed.
    fn run_on(&self, commit: &CommitId, caches: Caches) -> Result<Result<TreeId, String>> {
        let Project { repo, store } = self.project;
        let tree = repo.tree_of(commit)?;
        let new_run = NewRun {
            purpose: Purpose::Regenerate,
            entries: self.entries,
            base: commit,
            commit,
            tree: &tree,
            epoch: self.epoch,
        };
        let run = store.write(|tx| tx.start_run(&new_run, &repo.logs_dir()))?;
        let result = Log::create(&run.log).and_then(|mut log| {
            let run = |_: &dyn Fn() -> bool, log: &mut Log| self.run_in_slot(commit, caches, log);
            let result = gate::repeat_after_sleep(&mut log, self.should_stop, std::result::Result::is_err, run);
            log.finish()?;
            result
        });
        let verdict = match &result {
            Ok(Ok(_)) => Verdict::Green,
            Ok(Err(_)) => Verdict::Red { check: Check::REGENERATE.into(), cause: "failed".into(), looks_killed: false },
            Err(_) if (self.should_stop)() => Verdict::Stopped,
            Err(error) => Verdict::Unavailable(error.to_string()),
        };
        store.write(|tx| Report::without_verdict(verdict).record(tx, &run, &GateDigest::default(), None))?;
        result
    }

    fn run_in_slot(&self, commit: &CommitId, caches: Caches, log: &mut Log) -> Result<Result<TreeId, String>> {
        let repo = &self.project.repo;
        let ticket =
            FairLock::new(repo.state_dir().join("regenerating")).join(&LockRequest::new("regenerate", usize::MAX))?;
        let slot = Slot::acquire(repo, Pool::Regenerate, &ticket)?;
        let job = Job { caches, ..Job::new(self.policy, commit.clone(), repo.tree_of(commit)?, commit.clone()) };
        match gate::prepare_slot(repo, self.policy, job, &slot, self.should_stop, log)? {
            Verdict::Green => {}
            Verdict::Red { check, cause, .. } => return Ok(Err(format!("the {check} for regenerating {cause}"))),
            Verdict::Stopped => return Err(Error::Interrupted),
            Verdict::Unavailable(cause) => return Err(GateError::Unavailable { cause }.into()),
        }
        for rule in &self.rules {
            if let Some(failure) = self.run_rule(&slot, rule, log)? {
                return Ok(Err(format!("`{}` {failure}", rule.command)));
            }
        }
        let checkout = slot.checkout()?;
        let mut touched = [checkout.unstaged_files()?, checkout.new_files_in_forced_folders()?].concat();
        touched.retain(|path| self.rules.iter().any(|rule| rule.paths.matches(path)));
        checkout.stage(&touched)?;
        slot.write_tree().map(Ok)
    }

    /// How the command failed, if it did.
    fn run_rule(&self, slot: &Slot<'_>, rule: &Regenerate, log: &mut Log) -> Result<Option<String>> {
        log.say(&format!("{}: {}", Check::REGENERATE, rule.command))?;
        let mut command = slot.command(&rule.command);
        command.envs(gate::variables(&self.project.repo, self.policy)?);
        let mut last_output = Vec::new();
        let watch = Watch {
            timeout: self.policy.gate.timeout.map(|limit| limit.0),
            clock_paused: &|| false,
            should_stop: self.should_stop,
            output: &mut |bytes| {
                last_output.extend_from_slice(bytes);
                last_output.drain(..last_output.len().saturating_sub(QUOTED_BYTES));
                log.write(bytes)
            },
        };
        match slot.group()?.run(command, watch)? {
            Ending::Stopped => Err(Error::Interrupted),
            ending => {
                Ok(ending.failure().map(|cause| format!("{cause}: {}", String::from_utf8_lossy(&last_output).trim())))
            }
        }
    }
}
