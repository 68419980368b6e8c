//! One run of a command: its caller going in, and its reply and exit status coming out.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::error::{Error, Result};
use crate::ops::{Answer, Caller, Reply};
use crate::terminal::{Screen, Tone};

/// How a reply reads without `--json`.
pub trait Render: Reply {
    fn render(&self, out: &mut Screen);

    /// Whether `render` has told the reply's problem, so that it need not be told again.
    fn tells_its_problem(&self) -> bool {
        false
    }
}

impl Render for () {
    fn render(&self, _: &mut Screen) {}
}

pub struct Invocation {
    pub folder: PathBuf,
    pub agent: Option<String>,
    pub json: bool,
}

impl Invocation {
    pub fn open(&self) -> Result<Caller> {
        Caller::open(&self.folder, self.agent.as_deref())
    }

    /// Runs an operation in the caller's repository, and prints what comes of it.
    pub fn perform<R: Render>(&self, operation: impl FnOnce(&Caller) -> Result<R>) -> ExitCode {
        match self.open() {
            Ok(caller) => self.finish(Some(&caller), operation(&caller)),
            Err(error) => self.fail(error),
        }
    }

    pub fn fail(&self, error: Error) -> ExitCode {
        self.finish::<()>(None, Err(error))
    }

    pub fn finish<R: Render>(&self, caller: Option<&Caller>, result: Result<R>) -> ExitCode {
        let result = result.map_err(|error| match (error, caller) {
            (Error::Runner(error), Some(caller)) => caller.project.repo.explain_read_only(blame_old_git(error)).into(),
            (Error::Runner(error), None) => blame_old_git(error).into(),
            (other, _) => other,
        });
        caller.into_iter().for_each(|caller| self.show_warnings(caller));
        let mut answer = Answer::new(&result, &caller.map(Caller::take_warnings).unwrap_or_default());
        caller.into_iter().for_each(|caller| answer.name_target_in_hints(caller));
        let target = caller.and_then(|caller| caller.project.store.target_in_events().ok()?);
        if self.json {
            Screen::out().json(&answer.json);
        } else {
            result.iter().for_each(|reply| reply.render(&mut Screen::out().about(target.as_ref())));
            let is_told = result.as_ref().is_ok_and(Render::tells_its_problem);
            answer
                .problem
                .iter()
                .filter(|_| !is_told)
                .for_each(|problem| Screen::err().about(target.as_ref()).problem(problem));
        }
        if let (Some(caller), Ok(reply)) = (caller, &result) {
            crate::coordination::note_shown(caller, &reply.verdicts());
        }
        if let Some(mention) = caller.and_then(crate::coordination::mention_of_notices) {
            Screen::err().toned(Tone::Quiet, &mention).end();
        }
        ExitCode::from(answer.exit_status())
    }

    /// Prints the warnings so far. Under `--json` they stay for the reply.
    pub fn show_warnings(&self, caller: &Caller) {
        for warning in if self.json { Vec::new() } else { caller.take_warnings() } {
            Screen::err().toned(Tone::Warning, "warning: ").line(warning);
        }
    }
}

/// Git's version costs a spawn, so most commands ask for it only once git has failed them.
fn blame_old_git(error: land_runner::Error) -> land_runner::Error {
    let is_unexplained_io =
        matches!(error.root(), land_runner::Error::Io { .. }) && !error.is_disk_full() && !error.is_access_denied();
    if (error.is_git_failure() || is_unexplained_io)
        && let Err(bad_git) = land_runner::git::check_version()
    {
        return bad_git;
    }
    error
}
