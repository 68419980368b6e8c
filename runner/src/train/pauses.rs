//! The words for a queue that cannot go on.

use land_core::engine::Fault;

use super::base::{Base, Divergence};
use super::upstream;
use crate::clock::{Timestamp, WallClock};
use crate::config::{Check, Loaded, Policy};
use crate::error::{Advise, ConfigError, Error, GateError, GitError, MoveError, RemoteError, Result};
use crate::git::Repo;
use crate::model::{FailedCheck, Pause, PauseReason, Reason, Rejection, Run};
use crate::project::Project;
use crate::text::{quote, sha256_hex, some_of};

/// Stands for the refs and the policy that a `base_red` pause was about.
pub fn base_context(repo: &Repo, loaded: &Loaded) -> Result<String> {
    let staging = repo.branch_tip(&loaded.policy.target.staging)?;
    let upstreams: Vec<_> =
        upstream::all(repo, loaded)?.into_iter().map(|upstream| (upstream.name, upstream.tip)).collect();
    Ok(sha256_hex(format!("{} {staging:?} {upstreams:?}", loaded.fingerprint)))
}

/// `the gate exited with status 1`, `the check "web" timed out after 5m`.
pub(super) fn how_it_failed(run: &Run) -> String {
    let Some(FailedCheck { check, cause, .. }) = run.failure() else { return "the gate failed".into() };
    let step = match check.as_str() {
        Check::GATE => "the gate".to_owned(),
        Check::SETUP => "gate.setup".to_owned(),
        Check::CHECKOUT => "git".to_owned(),
        Check::PROMOTE => "promote.command".to_owned(),
        name => format!("the check {name:?}"),
    };
    format!("{step} {cause}")
}

fn how_it_failed_after(run: &Run, resolved: &[String]) -> String {
    match resolved {
        [] => how_it_failed(run),
        _ => format!(
            "{}, after a conflict in {} was settled by keeping both sides",
            how_it_failed(run),
            some_of(resolved)
        ),
    }
}

/// The rejection of an entry that was red in this run, in a tree in which `resolved` were settled by rule.
pub(super) fn rejection_for_red(run: &Run, resolved: Vec<String>) -> Rejection {
    let detail = how_it_failed_after(run, &resolved);
    let failed_tests = crate::gate::failed_tests_of(run);
    Rejection { log: Some(run.log.clone()), resolved, failed_tests, ..Rejection::new(Reason::Gate, detail) }
}

fn whose_environment(starter: &str) -> String {
    format!("The runner has the environment of {starter}, who started it.")
}

pub(super) fn base_red(repo: &Repo, loaded: &Loaded, base: &Base, run: &Run, starter: &str) -> Result<Pause> {
    let policy = &loaded.policy;
    let what = match base.commit == base.staging {
        true => format!("{} itself", policy.target.staging),
        false => format!("{} with {}'s new commits", policy.target.staging, policy.target.main),
    };
    let failure = how_it_failed_after(run, &base.resolved);
    let message = format!("{what} is red, so nobody is blamed: {failure}. {}", whose_environment(starter));
    let lacking = upstream::missing_from(repo, loaded, &base.staging)?;
    let mut lacking: Vec<String> = lacking.iter().map(|upstream| format!(" {}", upstream.tip.short())).collect();
    lacking.dedup();
    let fix = match lacking.concat() {
        tips if tips.is_empty() => "land enqueue a fix".to_owned(),
        tips => format!("land enqueue a fix, made after: land sync && git merge{tips}"),
    };
    let hint = format!(
        "{fix}; or mend the machine, then land resume; if the gate needs your terminal's environment: land run --watch"
    );
    let pause = Pause::new(PauseReason::BaseRed, message, hint, Timestamp::now());
    Ok(Pause { log: Some(run.log.clone()), context: base_context(repo, loaded)?, ..pause })
}

pub(super) fn diverged(Divergence { upstream, files, note, may_have_request }: &Divergence, policy: &Policy) -> Pause {
    let cause = match files.as_slice() {
        [] => "has no history in common with".to_owned(),
        _ => format!("has moved and conflicts, in {}, with", some_of(files)),
    };
    let note = note.as_ref().map(|note| format!("; {note}")).unwrap_or_default();
    let if_merged = match may_have_request {
        true => format!("if {0} merged the pull request: land promote --merged {0}; otherwise: ", upstream.tip.short()),
        false => String::new(),
    };
    let hint = format!(
        "{if_merged}git switch -c merge-{0} {1} && git merge {0}, settle the conflict, commit, then land enqueue",
        upstream.tip.short(),
        quote(&policy.target.staging)
    );
    Pause::new(
        PauseReason::MainDiverged,
        format!("{} {cause} {}{note}", upstream.name, policy.target.staging),
        hint,
        Timestamp::now(),
    )
}

/// What an error means for the queue, in the engine's terms.
pub(super) fn fault_of(error: &Error, project: &Project, advise: Advise) -> Fault {
    let reason = match error.root() {
        Error::Move(MoveError::CheckoutBlocked { .. }) => PauseReason::CheckoutBlocked,
        Error::Remote(_) => PauseReason::RemoteUnavailable,
        Error::Config(ConfigError::NoCommits) => PauseReason::MachineFault,
        Error::Config(_)
        | Error::Starter(_)
        | Error::Gate(GateError::Unavailable { .. } | GateError::CannotRegenerate { .. }) => {
            PauseReason::GateUnavailable
        }
        _ => PauseReason::MachineFault,
    };
    let may_pass = match error.root() {
        // A launcher has had its retries already.
        Error::Gate(GateError::Unavailable { .. }) => {
            project.policy().is_ok_and(|loaded| loaded.policy.gate.launcher.is_empty())
        }
        Error::Remote(RemoteError::Unreachable { .. }) => true,
        Error::Git(GitError::RefLocked { .. } | GitError::IndexLocked { .. } | GitError::SigningFailed { .. }) => false,
        _ => error.is_malfunction(),
    };
    Fault { reason, may_pass, message: error.to_string(), hint: advise(error).hint_when_paused }
}

pub(super) fn for_fault(Fault { reason, message, hint, .. }: Fault, starter: &str) -> Pause {
    match reason {
        PauseReason::CheckoutBlocked => Pause::new(reason, message, hint, Timestamp::now()),
        _ => Pause::new(reason, format!("{message}\n{}", whose_environment(starter)), hint, Timestamp::now()),
    }
}
