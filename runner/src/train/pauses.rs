//! The words for a queue that cannot go on.

use super::upstream::{Footing, upstreams};
use crate::config::{Check, Loaded};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::{Pause, PauseReason, Run};
use crate::text::sha256_hex;

pub fn interrupted() -> Error {
    Error::pending("interrupted", "interrupted before it was done; nothing was lost", "land run")
}

/// Stands for the refs and the policy that a `base_red` pause was about.
pub fn base_context(repo: &Repo, loaded: &Loaded) -> Result<String> {
    let staging = repo.branch_tip(&loaded.policy.staging)?;
    Ok(sha256_hex(format!("{} {staging:?} {:?}", loaded.fingerprint, upstreams(repo, loaded)?)))
}

/// `the gate exited with status 1`, `the check "web" timed out after 5m`.
pub(super) fn how_it_failed(run: &Run) -> String {
    let step = match run.failed_check.as_deref().unwrap_or(Check::GATE) {
        Check::GATE => "the gate".to_owned(),
        Check::SETUP => "gate.setup".to_owned(),
        Check::CHECKOUT => "git".to_owned(),
        Check::PROMOTE => "promote.command".to_owned(),
        name => format!("the check {name:?}"),
    };
    format!("{step} {}", run.cause.as_deref().unwrap_or("failed"))
}

fn whose_environment(starter: &str) -> String {
    format!("The runner has the environment of {starter}, who started it.")
}

pub(super) fn base_red(repo: &Repo, loaded: &Loaded, footing: &Footing, run: &Run, starter: &str) -> Result<Pause> {
    let policy = &loaded.policy;
    let base = match footing.base == footing.staging {
        true => format!("{} itself", policy.staging),
        false => format!("{} with {}'s new commits", policy.staging, policy.main),
    };
    let message = format!("{base} is red, so nobody is blamed: {}. {}", how_it_failed(run), whose_environment(starter));
    let mut lacking = Vec::new();
    for (_, tip) in upstreams(repo, loaded)? {
        lacking.extend((!repo.is_ancestor(&tip, &footing.staging)?).then(|| format!(" {}", tip.short())));
    }
    lacking.dedup();
    let fix = match lacking.concat() {
        tips if tips.is_empty() => "land enqueue a fix".to_owned(),
        tips => format!("land enqueue a fix, made after: land sync && git merge{tips}"),
    };
    let hint = format!(
        "{fix}; or mend the machine, then land resume; if the gate needs your terminal's environment: land run --watch"
    );
    let pause = Pause::new(PauseReason::BaseRed, message, hint);
    Ok(Pause { log: Some(run.log.clone()), context: base_context(repo, loaded)?, ..pause })
}

/// A fault that is no car's.
pub(super) fn for_error(error: &Error, starter: &str) -> Pause {
    let reason = match error.code {
        "checkout_blocked" => PauseReason::CheckoutBlocked,
        "main_diverged" => PauseReason::MainDiverged,
        "remote_unreachable" | "push_refused" => PauseReason::RemoteUnavailable,
        "gate_unavailable" | "bad_config" | "no_gate" | "no_main" => PauseReason::GateUnavailable,
        _ => PauseReason::MachineFault,
    };
    let message = match reason {
        PauseReason::CheckoutBlocked | PauseReason::MainDiverged => error.message.clone(),
        _ => format!("{}\n{}", error.message, whose_environment(starter)),
    };
    let names_next_command = error.hint.contains("land run") || error.hint.contains("land enqueue");
    Pause::new(
        reason,
        message,
        if names_next_command { error.hint.clone() } else { format!("{}; then land resume", error.hint) },
    )
}
