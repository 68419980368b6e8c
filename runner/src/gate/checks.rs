//! One run in one slot: checkout, set-up, then each check until one is red.

use std::collections::HashSet;
use std::path::Path;

use super::Caches;
use super::copies::{copy_ignored_files, remove_copies};
use super::environment::LOCK_WAIT_VARIABLE;
use super::job::{Job, Report, Verdict};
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

impl SlotRun<'_> {
    pub(super) fn run(mut self) -> Result<Report> {
        let mut passed = Vec::new();
        let verdict = self.steps(&mut passed)?;
        if verdict == Verdict::Green {
            self.slot.set_note(note::TRUSTED, "")?;
        }
        Ok(Report { verdict, passed, host: None })
    }

    fn steps(&mut self, passed: &mut Vec<String>) -> Result<Verdict> {
        let slot = self.slot;
        let job = self.job;
        wait_until_changes_show(self.repo, slot, job);
        if job.caches == Caches::Wiped || (job.caches == Caches::Trusted && slot.note(note::TRUSTED).is_none()) {
            slot.wipe()?;
        }
        slot.clear_note(note::TRUSTED);
        let limit = Limit::for_git(job.timeout.map(|limit| limit.0), self.should_stop);
        match slot.check_out(&job.commit, limit) {
            Ok(()) => passed.push(Check::CHECKOUT.into()),
            Err(error) if error.is_interrupted() => return Ok(Verdict::Stopped),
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
            match self.step(Check::SETUP, setup)? {
                Verdict::Green => passed.push(Check::SETUP.into()),
                other => return Ok(other),
            }
            let built = swept.finish_setup(&started)?;
            if !built.is_empty() {
                self.say(&format!(
                    "the set-up will run again next time, since what it made may depend on any file: {}. \
                     To save that time, build in the gate's command, or list in gate.keep what is safe to keep",
                    some_of(&built)
                ))?;
            }
        }
        for check in &job.checks {
            match self.step(&check.name, &check.command)? {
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

    fn step(&mut self, name: &str, line: &CommandLine) -> Result<Verdict> {
        let slot = self.slot;
        let job = self.job;
        if (self.should_stop)() {
            return Ok(Verdict::Stopped);
        }
        self.say(&format!("{name}: {}", line.to_string().replace('\n', " ")))?;
        let lock_wait = open_lock_file(&slot.note_path(note::LOCK_WAIT))?;
        let mut command = slot.command(line);
        command
            .env("LAND_COMMIT", job.commit.as_str())
            .env("LAND_BASE", job.base.as_str())
            .env("LAND_BRANCHES", job.branches.join("\n"))
            .env("LAND_SLOT", slot.number.to_string())
            .env(LOCK_WAIT_VARIABLE, slot.note_path(note::LOCK_WAIT))
            .envs(&job.env);
        let watch = Watch {
            timeout: job.timeout.map(|limit| limit.0),
            clock_paused: &|| lock_wait.try_lock().is_err() || lock_wait.unlock().is_err(),
            should_stop: self.should_stop,
            output: self.output,
        };
        let ending = slot.group()?.run(command, watch)?;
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
        let look = |checkout| changed_files(&checkout, &self.job.commit, &self.job.may_modify);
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
