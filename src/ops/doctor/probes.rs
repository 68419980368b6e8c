//! Whether a check reports its tests, and whether a few of them can be run alone.

use land_runner::Project;
use land_runner::clock::brief;
use land_runner::config::Policy;
use land_runner::gate::{self, Caches, CheckReport, Job};
use land_runner::model::{Purpose, TestName, TestResults};
use land_runner::text::{count, some_tests};

use super::{Found, failure, warning};
use crate::error::Result;

/// More than one, since a test may pass only in the whole suite.
const TESTS_PROBED: usize = 3;
const MEND_THE_KEYS: &str = "correct framework, report or rerun in .land.toml on main";

/// `ran` is one check's part of a green run of `job`. It gives `None` for a check that is not meant to report tests.
pub fn check(
    project: &Project,
    policy: &Policy,
    job: &Job,
    ran: &CheckReport,
    should_stop: &dyn Fn() -> bool,
) -> Option<Result<Found>> {
    let name = &ran.name;
    let results = match ran.tests.as_ref()? {
        Ok(results) => results,
        Err(cause) => return Some(failure(format!("{name} gave no test results, since {cause}"), MEND_THE_KEYS)),
    };
    let reports = format!("{name} reports {}", count(results.0.len(), "test"));
    let failed = Vec::from_iter(results.failed().map(|(test, _)| test));
    let tests = Vec::from_iter(results.passed().take(TESTS_PROBED).cloned());
    Some(if !failed.is_empty() {
        let message = format!("{name} exits with 0, though it reports that {} failed", some_tests(failed));
        warning(message, "make the command fail when a test does; a pipe or `|| true` may hide that")
    } else if !job.checks.iter().any(|check| check.name == *name && check.can_probe()) {
        warning(format!("{reports}, but cannot run a few alone"), "set framework or rerun in .land.toml on main")
    } else if tests.is_empty() {
        warning(format!("{reports}, and none passed, so no probe was tried"), "land doctor --gate, once it runs a test")
    } else {
        let job = Job { caches: Caches::Warm, ..job.clone() }.into_probe(name, tests.clone());
        probe(project, policy, &job, should_stop).and_then(|probed| judge(ran, &reports, &tests, &probed))
    })
}

/// How a probe went.
struct Probed {
    check: Option<CheckReport>,
    fix: String,
}

fn probe(project: &Project, policy: &Policy, job: &Job, should_stop: &dyn Fn() -> bool) -> Result<Probed> {
    let mut attempt = gate::run_now(project, policy, (Purpose::Probe, None), job, should_stop)?;
    Ok(Probed { check: attempt.checks.pop(), fix: format!("read {}, then {MEND_THE_KEYS}", attempt.run.log.display()) })
}

fn judge(whole: &CheckReport, reports: &str, tests: &[TestName], Probed { check, fix }: &Probed) -> Result<Found> {
    let name = &whole.name;
    let has_a_pass = |results: &TestResults| results.passed().next().is_some();
    match check {
        Some(CheckReport { tests: Some(Ok(results)), took, .. }) if has_a_pass(results) => Ok(Found::Fine(format!(
            "{reports}, and a probe of {} passed in {}, against {} for all",
            results.passed().count(),
            brief(*took),
            brief(whole.took)
        ))),
        Some(CheckReport { tests: Some(Err(cause)), .. }) => {
            failure(format!("a probe of {name} gave no results, since {cause}"), fix)
        }
        _ => failure(format!("a probe of {name} passed none of its tests: {}", some_tests(tests)), fix),
    }
}
