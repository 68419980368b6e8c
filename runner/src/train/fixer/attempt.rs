//! One start of the fixer, from its record to its repair.

use std::cell::Cell;
use std::time::{Duration, Instant};

use land_core::repair::{Case, Exit, Flaw, Verdict, judge};

use super::scratch::Scratch;
use super::start::Start;
use super::{FixFiles, brief, history, work};
use crate::config::Loaded;
use crate::error::{IoContext, Result};
use crate::failpoint;
use crate::gate::{self, Log};
use crate::lock::Ticket;
use crate::model::{CommitId, Entry, FixResult, Hold};
use crate::process::Ending;
use crate::queue::{self, Repair};
use crate::store::Tx;
use crate::text::{shorten, some_of};
use crate::train::runner::OnDuty;

pub(super) const CUT_OFF: &str = "its runner ended first";
const ANSWERED: &str = "it was ended, since somebody else has answered the rejection";
/// How soon a fixer is ended once the author has enqueued again or cancelled.
const LOOK_EVERY: Duration = Duration::from_millis(200);
const LONGEST_QUOTE: usize = 200;

pub(super) struct Attempt<'a> {
    duty: &'a OnDuty<'a>,
    loaded: &'a Loaded,
    case: &'a Case,
    turn: &'a Ticket,
    entry: Entry,
    run: i64,
    files: FixFiles,
    has_started: Cell<bool>,
    last_look: Cell<Instant>,
    is_answered: Cell<bool>,
}

/// How a start of the fixer has ended. Each text says why.
enum End {
    Repaired(Repair),
    Failed(String),
    NotRun(String),
    /// The entry's work cannot be put on staging at all, so no fixer can help.
    Hopeless(String),
    Stopped,
}

impl<'a> Attempt<'a> {
    pub(super) fn begin(duty: &'a OnDuty<'a>, loaded: &'a Loaded, case: &'a Case, turn: &'a Ticket) -> Result<Self> {
        let project = duty.project;
        let entry = project.store.entry(case.entry)?;
        let run = duty.lease.write(&project.store, |tx| tx.insert_fix_run(entry.id))?;
        failpoint::reach("fix-recorded");
        Ok(Self {
            duty,
            loaded,
            case,
            turn,
            entry,
            run,
            files: FixFiles::of(&project.repo, run),
            has_started: Cell::new(false),
            last_look: Cell::new(Instant::now()),
            is_answered: Cell::new(false),
        })
    }

    #[tracing::instrument(name = "fix", skip_all, fields(entry = %self.entry.id, run = self.run))]
    pub(super) fn carry_out(&self) -> Result<()> {
        let end = Log::create(&self.files.log).and_then(|mut log| {
            let end = self.repair(&mut log);
            log.finish()?;
            end
        });
        let end = match end {
            Ok(end) => end,
            Err(_) if self.should_stop() => End::Stopped,
            Err(error) if self.has_started.get() => End::Failed(format!("its work could not be taken: {error}")),
            Err(error) => End::NotRun(format!("its checkout could not be prepared: {error}")),
        };
        self.write(|tx| self.record(tx, end))?;
        failpoint::reach("fix-settled");
        Ok(())
    }

    fn write(&self, change: impl FnOnce(&Tx<'_>) -> Result<()>) -> Result<()> {
        self.duty.lease.write(&self.duty.project.store, change)
    }

    fn should_stop(&self) -> bool {
        if self.last_look.get().elapsed() >= LOOK_EVERY {
            self.last_look.set(Instant::now());
            if matches!(self.duty.project.store.is_unanswered(self.entry.id), Ok(false)) {
                self.is_answered.set(true);
            }
        }
        self.is_answered.get() || (self.duty.should_stop)() || self.turn.is_revoked()
    }

    fn repair(&self, log: &mut Log) -> Result<End> {
        let (project, policy, should_stop) = (self.duty.project, &self.loaded.policy, &|| self.should_stop());
        let start = match Start::of(project, self.loaded, &self.entry, should_stop)? {
            Ok(start) => start,
            Err(rejection) => return Ok(End::Hopeless(rejection.detail)),
        };
        if start.needs_no_fixer(project, &self.entry)? {
            log.say("no fixer is needed: what it was rejected for has changed on staging")?;
            return self.pinned(&start, start.commit.clone(), Vec::new());
        }
        let scratch = Scratch::prepare(&project.repo, policy, &start, self.turn, should_stop, log)?;
        let brief = brief::write(project, policy, &self.entry, &start, self.case, scratch.failed_setup.as_deref())?;
        std::fs::write(&self.files.brief, brief).doing("write", &self.files.brief)?;

        self.write(|tx| queue::spend_attempt(tx, &self.entry, self.run, self.case.attempts_spent() + 1))?;
        self.has_started.set(true);
        failpoint::reach("fix-started");
        let ending = scratch.run_fixer(&self.entry, &self.files.brief, log)?;
        failpoint::reach("fix-ended");
        if matches!(ending, Ending::Stopped) || self.should_stop() {
            return Ok(End::Stopped);
        }

        let exit = match &ending {
            Ending::Exited(status) if status.success() => Exit::Success,
            Ending::Exited(_) | Ending::CannotStart(_) if !ending.looks_killed() => Exit::Error,
            _ => Exit::CutShort,
        };
        let tree = scratch.result(exit == Exit::Success)?;
        let work = work::read(&project.repo, &start, &tree)?;
        if work.is_changed {
            let patch = project.repo.patch_of_files(&start.commit, &project.repo.scaffold_commit(&tree, &[])?, &[])?;
            std::fs::write(&self.files.patch, patch + "\n").doing("write", &self.files.patch)?;
        }
        Ok(match judge(exit, &work) {
            Verdict::Repair => {
                let head = history::write(project, policy, &self.entry, &start, &tree, &scratch.messages())?;
                self.pinned(&start, head, work::holds(policy, &work))?
            }
            Verdict::Flawed(flaw) => End::Failed(describe(&flaw)),
            Verdict::NotRun if !self.case.is_to_blame_for_not_running(project.store.last_time_a_fixer_ran()?) => {
                End::NotRun(self.how_it_failed(&ending))
            }
            Verdict::NotRun | Verdict::Failed => End::Failed(self.how_it_failed(&ending)),
        })
    }

    fn pinned(&self, start: &Start, head: CommitId, holds: Vec<Hold>) -> Result<End> {
        let repo = &self.duty.project.repo;
        let (commits, fork) = repo.graph(&[&head], &[&start.staging, &self.loaded.main_tip])?.commits_and_fork(&head);
        repo.prepare_pins([head.clone()]).set()?;
        failpoint::reach("repair-pinned");
        Ok(End::Repaired(Repair { head, commits, fork, stands_for: start.unlanded.commits.clone(), holds }))
    }

    /// With the command's last line, which is where a client says that it is not logged in.
    fn how_it_failed(&self, ending: &Ending) -> String {
        let log = gate::read_plain(&self.files.log);
        let last_line =
            log.lines().map(str::trim).rfind(|line| !line.is_empty()).filter(|line| !line.starts_with("[land]"));
        let quote = last_line.map(|line| format!(" ({})", shorten(line, LONGEST_QUOTE))).unwrap_or_default();
        format!("it {}{quote}", ending.failure().unwrap_or_default())
    }

    fn record(&self, tx: &Tx<'_>, end: End) -> Result<()> {
        let (entry, run, fix) = (&self.entry, self.run, &self.loaded.policy.fix);
        // Asked within the write, so that the author wins however late.
        if self.is_answered.get() || !tx.is_unanswered(entry.id)? {
            return queue::end_without_repair(tx, entry, run, FixResult::Abandoned, ANSWERED);
        }
        if self.has_started.get() && matches!(end, End::Repaired(_) | End::Failed(_)) {
            queue::resume_fixing(tx, fix, None)?;
        }
        match end {
            End::Repaired(repair) => queue::admit_repair(tx, entry, run, &repair),
            End::Failed(detail) => queue::end_without_repair(tx, entry, run, FixResult::Failed, &detail),
            End::NotRun(detail) => queue::end_as_not_run(tx, fix, entry, run, &detail),
            End::Hopeless(detail) => {
                queue::end_without_repair(tx, entry, run, FixResult::Failed, &detail)?;
                queue::give_up(tx, entry)
            }
            End::Stopped => queue::end_without_repair(tx, entry, run, FixResult::Abandoned, CUT_OFF),
        }
    }
}

fn describe(flaw: &Flaw) -> String {
    match flaw {
        Flaw::NoChange => "it changed nothing".into(),
        Flaw::Markers(files) => format!("it left conflict markers in {}", some_of(files)),
        Flaw::NothingToLand => "it undid the whole change, so nothing was left to land".into(),
        Flaw::MovedSubmodules(paths) => format!("it put {} on a commit that neither side has", some_of(paths)),
    }
}
