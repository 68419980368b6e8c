//! The one mapping from errors to what was released: a code, an exit status, an HTTP status and a hint.
//!
//! Codes and hints are only ever told. Code that has to decide something looks at the error's type.

mod operations;
mod runner;
mod targets;

use std::fmt::Display;

use land_runner::error::Advice;

/// The class of a problem, which decides the exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The machine or `land` itself failed.
    Internal,
    /// Wrong usage or configuration.
    Usage,
    /// The request was understood, and the answer is no.
    Refused,
    /// Not done yet.
    Pending,
}

/// Where a hint leads, for those who would repeat it needlessly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NextStep {
    /// It only says to run `land doctor`.
    Doctor,
    /// It ends with a command that sets a paused queue going again.
    Runner,
    Other,
}

/// An error as a person or a program is told of it.
#[derive(Debug, Clone)]
pub struct Problem {
    pub kind: Kind,
    /// A stable snake_case word.
    pub code: &'static str,
    /// What happened.
    pub message: String,
    /// What to run next.
    pub hint: String,
    pub next: NextStep,
    pub http_status: u16,
}

impl Problem {
    /// The status that a command ends with.
    pub fn exit_status(&self) -> u8 {
        match self.kind {
            Kind::Internal => 1,
            Kind::Usage => 2,
            Kind::Refused => 3,
            Kind::Pending => 4,
        }
    }

    fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), next: NextStep::Other, ..self }
    }

    fn with_http_status(self, http_status: u16) -> Self {
        Self { http_status, ..self }
    }

    fn starts_the_runner(self) -> Self {
        Self { next: NextStep::Runner, ..self }
    }

    fn leads_to_doctor(self) -> Self {
        Self { next: NextStep::Doctor, ..self }
    }
}

/// The mapping, in the form in which the runner takes it.
pub fn advise(error: &land_runner::Error) -> Advice {
    let Problem { code, hint, next, .. } = Problem::from(error);
    let hint_when_paused = if next == NextStep::Runner { hint.clone() } else { format!("{hint}; then land resume") };
    Advice { code, hint, hint_when_paused }
}

/// The hint for a wait that timed out inside an MCP tool.
pub fn call_again(tool: &str) -> String {
    format!("nothing is lost: call {tool} again with the same arguments")
}

/// The hint for a pull request whose fate only a person knows.
pub const SAY_WHAT_BECAME_OF_IT: &str =
    "if it was merged: land promote --merged COMMIT; if it was closed: land promote --closed";
/// The hint for a policy that has to reach main by a pull request.
pub const PROPOSE_THE_POLICY: &str = "git switch -c land-policy && git add .land.toml && git commit -m 'Set up land' \
                                      .land.toml && land enqueue --wait && land promote";
const SET_A_LAUNCHER: &str = r#"set gate.launcher in .land.toml, such as ["ssh", "buildbox"], then run: land doctor"#;

fn problem(kind: Kind, http_status: u16, error: impl Display, code: &'static str, hint: impl Into<String>) -> Problem {
    Problem { kind, code, message: error.to_string(), hint: hint.into(), next: NextStep::Other, http_status }
}

fn internal(error: impl Display, code: &'static str) -> Problem {
    problem(Kind::Internal, 500, error, code, "land doctor").leads_to_doctor()
}

fn usage(error: impl Display, code: &'static str, hint: impl Into<String>) -> Problem {
    problem(Kind::Usage, 400, error, code, hint)
}

fn refused(error: impl Display, code: &'static str, hint: impl Into<String>) -> Problem {
    problem(Kind::Refused, 409, error, code, hint)
}

fn pending(error: impl Display, code: &'static str, hint: impl Into<String>) -> Problem {
    problem(Kind::Pending, 503, error, code, hint)
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;
    use std::io;

    use land_runner::Error;
    use land_runner::error::{IoContext, LeaseError};

    use super::{Problem, advise};

    fn failed_write(kind: io::ErrorKind) -> Error {
        Err::<(), _>(io::Error::new(kind, "No space left on device")).doing("write", "log").expect_err("a failure")
    }

    #[test]
    fn an_io_error_keeps_its_source_and_gets_its_code_from_its_kind_and_not_its_words() {
        use io::ErrorKind::{Other, PermissionDenied, StorageFull};
        for (kind, code) in [(StorageFull, "disk_full"), (PermissionDenied, "not_writable"), (Other, "io")] {
            let error = failed_write(kind);
            assert_eq!(Problem::from(&error).code, code);
            assert_eq!(error.source().map(ToString::to_string).as_deref(), Some("No space left on device"));
        }
    }

    #[test]
    fn what_a_caller_adds_to_an_error_changes_only_its_message() {
        let error = Error::OpeningState { path: "state".into(), source: Box::new(LeaseError::Lost.into()) };
        let problem = Problem::from(&error);
        assert_eq!((problem.code, problem.exit_status(), problem.http_status), ("lease_lost", 4, 503));
        assert_eq!(problem.hint, "land wait");
        assert!(problem.message.starts_with("state: another runner"), "{}", problem.message);
    }

    #[test]
    fn the_hint_of_a_pause_ends_with_a_command_that_ends_the_pause() {
        let when_paused = |kind| advise(&failed_write(kind)).hint_when_paused;
        assert_eq!(when_paused(io::ErrorKind::Other), "land doctor; then land resume");
        assert_eq!(when_paused(io::ErrorKind::StorageFull), "free some disk space, then run: land run");
    }
}
