//! One run in one slot: checkout, set-up, then each check until one is red.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use super::Caches;
use super::copies::{copy_ignored_files, remove_copies};
use super::environment::LOCK_WAIT_VARIABLE;
use super::job::{CheckReport, Job, Report, Verdict};
use super::results::{Collector, NO_RESULTS, clear_reports, set_report_path};
use super::slot::{Slot, note};
use super::tampering::changed_files;
use super::warm::{SweptSlot, wait_until_changes_show};
use crate::config::{Check, CommandLine};
use crate::error::{Error, GateError, Result};
use crate::failpoint;
use crate::git::Repo;
use crate::lock::open_lock_file;
use crate::process::{Ending, Limit, Watch};
use crate::text::some_of;

/// Lines of our own in a log begin with this.
pub(super) const OWN_LINE: &str = "[land] ";
/// The note of trust that a passing probe leaves. It has run too little to vouch for the slot's caches in a whole run.
const FOR_PROBES: &str = "for probes";

pub(super) fn failed_checkout(error: &Error, output: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<Verdict> {
    let check = Check::CHECKOUT;
    let cause = "could not put the files in place";
    output(format!("{OWN_LINE}{check}\n{}\n{OWN_LINE}{check} {cause}\n", error).as_bytes())?;
    Ok(Verdict::Red { check: check.into(), cause: cause.into(), looks_killed: false })
}

pub(super) struct SlotRun<'a> {
    pub repo: &'a Repo,
    pub slot: &'a Slot<'a>,
    pub job: &'a Job,
    /// The folder and files of `worktree.copy`.
    pub copies: Option<(&'a Path, &'a [String])>,
    pub should_stop: &'a dyn Fn() -> bool,
    pub output: &'a mut dyn FnMut(&[u8]) -> Result<()>,
}

impl<'a> SlotRun<'a> {
    pub(super) fn run(mut self) -> Result<Report> {
        let (mut passed, mut checks) = (Vec::new(), Vec::new());
        let verdict = match self.steps(&mut passed, &mut checks) {
            Err(error) if error.is_interrupted() => Verdict::Stopped,
            verdict => verdict?,
        };
        if verdict == Verdict::Green {
            self.slot.set_note(note::TRUSTED, if self.job.probe.is_some() { FOR_PROBES } else { "" })?;
        }
        Ok(Report { verdict, passed, checks, host: None })
    }

    fn limit_for_git(&self) -> Limit<'a> {
        Limit::for_git(self.job.timeout.map(|limit| limit.0), self.should_stop)
    }

    fn is_slot_trusted(&self) -> bool {
        self.slot.note(note::TRUSTED).is_some_and(|trust| trust != FOR_PROBES || self.job.probe.is_some())
    }

    fn steps(&mut self, passed: &mut Vec<String>, checks: &mut Vec<CheckReport>) -> Result<Verdict> {
        let slot = self.slot;
        let job = self.job;
        wait_until_changes_show(self.repo, slot, job);
        if job.caches == Caches::Wiped || (job.caches == Caches::Trusted && !self.is_slot_trusted()) {
            slot.wipe()?;
        }
        slot.clear_note(note::TRUSTED);
        let limit = self.limit_for_git();
        match slot.check_out(&job.commit, limit) {
            Ok(()) => passed.push(Check::CHECKOUT.into()),
            // It may be the candidate's doing, as with a lost submodule commit; staging's own run will tell.
            Err(error) if error.is_git_failure() && self.repo.has_object(job.commit.as_str())? => {
                return failed_checkout(&error, self.output);
            }
            Err(error) => return Err(error),
        }
        let files = self.copies.map_or(&[][..], |(_, files)| files);
        let mut swept = match SweptSlot::sweep(self.repo, slot, job, files) {
            Ok(swept) => swept,
            Err(error) => {
                self.say(&format!("starting from nothing, since the last run's files would not go: {}", error))?;
                slot.wipe()?;
                slot.check_out(&job.commit, limit)?;
                SweptSlot::sweep(self.repo, slot, job, files)?
            }
        };
        self.bring_copies()?;
        failpoint::reach("slot-ready");

        if let Some(setup) = &job.setup
            && !swept.reuse_setup()?
        {
            let started = swept.start_setup()?;
            clear_reports(slot)?;
            let ending = self.run_command(Check::SETUP, setup, None)?;
            match self.judge(Check::SETUP, &ending)? {
                Verdict::Green => passed.push(Check::SETUP.into()),
                other => return Ok(other),
            }
            let built = swept.finish_setup(&started, limit)?;
            if !built.is_empty() {
                self.say(&format!(
                    "the set-up will run again next time, since what it made may depend on any file: {}. \
                     To save that time, build in the gate's command, or list in gate.keep what is safe to keep",
                    some_of(&built)
                ))?;
            }
        }
        for check in &job.checks {
            match self.run_check(check, checks)? {
                Verdict::Green if job.probe.is_some() => {}
                Verdict::Green => passed.push(check.name.clone()),
                other => return Ok(other),
            }
        }
        Ok(Verdict::Green)
    }

    /// A copy in a folder that stays would otherwise outlive its original.
    fn bring_copies(&self) -> Result<()> {
        let slot = self.slot;
        let (from, files) = self.copies.unwrap_or((Path::new(""), &[]));
        let before = slot.note(note::COPIES).unwrap_or_default();
        let now = files.join("\0");
        if before != now {
            let wanted: HashSet<&str> = files.iter().map(String::as_str).collect();
            let gone = before.split_terminator('\0').filter(|old| !wanted.contains(old));
            remove_copies(&Vec::from_iter(gone), &slot.work_tree)?;
            slot.set_note(note::COPIES, &now)?;
        }
        copy_ignored_files(from, files, &slot.work_tree)
    }

    fn run_check(&mut self, check: &Check, reports: &mut Vec<CheckReport>) -> Result<Verdict> {
        let name = &check.name;
        let mut collector = Collector::prepare(self.slot, check, self.job)?;
        let began = Instant::now();
        let ending = match collector.line().cloned() {
            Some(line) => Some(self.run_command(name, &line, Some(&mut collector))?),
            None => {
                self.say(&format!("{name}: this tree has none of the tests to run"))?;
                None
            }
        };
        let took = began.elapsed();
        if matches!(ending, Some(Ending::Stopped)) {
            return Ok(Verdict::Stopped);
        }
        (self.output)(collector.last_output())?;
        let is_cut_short =
            ending.as_ref().is_some_and(|ending| ending.looks_killed() || matches!(ending, Ending::TimedOut(_)));
        let tests = collector.finish(!is_cut_short);
        if let Some(Err(cause)) = &tests {
            (self.output)(b"\n")?;
            self.say(&format!("{NO_RESULTS} from {name}: {cause}"))?;
        }
        reports.push(CheckReport { name: name.clone(), took, tests });
        ending.map_or(Ok(Verdict::Green), |ending| self.judge(name, &ending))
    }

    fn command(&self, line: &CommandLine) -> Command {
        let (slot, job) = (self.slot, self.job);
        let mut command = slot.command(line);
        command
            .env("LAND_COMMIT", job.commit.as_str())
            .env("LAND_BASE", job.base.as_str())
            .env("LAND_BRANCHES", job.branches.join("\n"))
            .env("LAND_SLOT", slot.number.to_string())
            .env(LOCK_WAIT_VARIABLE, slot.note_path(note::LOCK_WAIT))
            .envs(&job.env);
        set_report_path(slot, &mut command);
        command
    }

    fn run_command(&mut self, name: &str, line: &CommandLine, mut tests: Option<&mut Collector<'_>>) -> Result<Ending> {
        if (self.should_stop)() {
            return Ok(Ending::Stopped);
        }
        self.say(&format!("{name}: {}", line.to_string().replace('\n', " ")))?;
        let lock_wait = open_lock_file(&self.slot.note_path(note::LOCK_WAIT))?;
        let mut command = self.command(line);
        if let Some(collector) = &tests {
            collector.set_variables(&mut command);
        }
        let log = &mut *self.output;
        let watch = Watch {
            timeout: self.job.timeout.map(|limit| limit.0),
            clock_paused: &|| lock_wait.try_lock().is_err() || lock_wait.unlock().is_err(),
            should_stop: self.should_stop,
            output: &mut |bytes| match &mut tests {
                Some(collector) => collector.hear(bytes, log),
                None => log(bytes),
            },
        };
        self.slot.group()?.run(command, watch)
    }

    fn judge(&mut self, name: &str, ending: &Ending) -> Result<Verdict> {
        // A gate that our successor ended has failed through no fault of its own.
        if matches!(ending, Ending::Stopped) || (self.should_stop)() {
            return Ok(Verdict::Stopped);
        }
        match ending.failure().map_or_else(|| self.tampering(), |cause| Ok(Some(cause)))? {
            Some(cause) => self.red(name, cause, ending.looks_killed()),
            None => Ok(Verdict::Green),
        }
    }

    /// A check that rewrites tracked files has not tested the tree that would land.
    fn tampering(&self) -> Result<Option<String>> {
        let look = |checkout| changed_files(&checkout, &self.job.commit, &self.job.may_modify, self.limit_for_git());
        let changed = match self.slot.checkout().and_then(look) {
            Ok(changed) => changed,
            Err(error)
                if error.is_git_failure()
                    || matches!(error, Error::Gate(GateError::SlotLostGit { .. } | GateError::SlotLeadsElsewhere)) =>
            {
                return Ok(Some(format!("damaged its worktree ({})", error)));
            }
            Err(error) => return Err(error),
        };
        if changed.is_empty() {
            return Ok(None);
        }
        Ok(Some(format!("changed tracked files that are not in gate.may_modify: {}", some_of(&changed))))
    }

    fn red(&mut self, check: &str, cause: String, looks_killed: bool) -> Result<Verdict> {
        (self.output)(b"\n")?;
        self.say(&format!("{check} {cause}"))?;
        Ok(Verdict::Red { check: check.into(), cause, looks_killed })
    }

    fn say(&mut self, line: &str) -> Result<()> {
        (self.output)(format!("{OWN_LINE}{line}\n").as_bytes())
    }
}
