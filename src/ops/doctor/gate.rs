//! Whether the gate can start where it will run: in a scratch slot, or behind the launcher.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use land_runner::clock::brief;
use land_runner::config::{Check, CommandLine, Loaded, Policy};
use land_runner::gate::{self, Attempt, Caches, Job};
use land_runner::model::Purpose;
use land_runner::text::{count, quote, sha256_hex};
use land_runner::{Project, train};

use super::{Found, failure, probes, warning};
use crate::error::Result;

/// A scheduler may keep a job waiting for much longer than anybody waits for a checklist.
const PATIENCE: Duration = Duration::from_secs(120);
const SEARCH_FOR_PROGRAMS: &str = "doctor";

/// After a green run of the `whole` gate, `reports` gets what was found about each check's tests.
pub fn check(
    project: &Project,
    loaded: &Loaded,
    whole: bool,
    reports: &mut Vec<Result<Found>>,
    should_stop: &dyn Fn() -> bool,
) -> Result<Found> {
    let (repo, policy) = (&project.repo, &loaded.policy);
    let commit = match repo.branch_tip(&policy.target.staging)? {
        Some(_) => train::next_base(project, loaded, should_stop)?,
        None => loaded.main_tip.clone(),
    };
    let job = Job { caches: Caches::Trusted, ..Job::new(policy, commit.clone(), repo.tree_of(&commit)?, commit) };
    if !whole && project.store.live_runs()?.len() >= policy.gate.slots.get() {
        return Ok(Found::Fine("every slot is running a gate now, so none was tried".into()));
    }
    gate::check_can_gate(repo, policy)?;
    let job = if whole { job } else { looking_for_programs(policy, job) };
    let began = Instant::now();
    let is_overdue = || !whole && began.elapsed() > PATIENCE;
    let Attempt { run, is_green, checks: ran } =
        match gate::run_now(project, policy, (Purpose::Doctor, None), &job, &|| should_stop() || is_overdue()) {
            Err(error) if error.is_interrupted() && is_overdue() => {
                return warning(format!("a trial job did not end within {}", brief(PATIENCE)), "land doctor --gate");
            }
            Err(error) if !policy.gate.launcher.is_empty() => {
                let launcher: Vec<String> = policy.gate.launcher.iter().map(|word| quote(word)).collect();
                return failure(error.to_string(), format!("make this work: {} land --version", launcher.join(" ")));
            }
            attempt => attempt?,
        };
    let host = run.end.as_ref().and_then(|end| end.host.as_ref());
    let place = host.map_or("in a scratch slot".into(), |host| format!("on {host}, through the launcher"));
    let (check, cause) = run.failure().map(|failed| (failed.check.as_str(), failed.cause.as_str())).unwrap_or_default();
    let log = gate::read_plain(&run.log);
    match (is_green, whole) {
        (true, true) => {
            let (checks, took) = (count(job.checks.len(), "check"), brief(began.elapsed()));
            reports.extend(ran.iter().filter_map(|ran| probes::check(project, policy, &job, ran, should_stop)));
            Ok(Found::Fine(format!("{checks} passed on {} {place}, in {took}", policy.target.staging)))
        }
        (true, false) => Ok(Found::Fine(format!("can start {place}; land doctor --gate runs it"))),
        (false, false) if check == SEARCH_FOR_PROGRAMS => {
            let missing: Vec<&str> = log.lines().filter(|line| line.starts_with("cannot find ")).collect();
            let message = format!("{} {place}", missing.join(", "));
            match policy.gate.setup {
                Some(_) => warning(format!("{message}, unless gate.setup provides it"), "land doctor --gate"),
                None => failure(message, "install or commit it, or correct [gate] in .land.toml on main"),
            }
        }
        (false, _) => failure(
            format!("{check} {cause} on {}\n{}", policy.target.staging, gate::excerpt(&log)),
            format!("read {}, then enqueue a branch that mends it", run.log.display()),
        ),
    }
}

/// A job that only looks for the programs. Its own digest keeps its green from standing for the gate's.
fn looking_for_programs(policy: &Policy, job: Job) -> Job {
    let commands = job.setup.iter().chain(job.checks.iter().map(|check| &check.command)).chain(&policy.promote.command);
    let script = r#"for program; do command -v "$program" >/dev/null || { echo "cannot find $program"; status=1; }; done
exit "${status:-0}""#;
    let programs = BTreeSet::from_iter(commands.filter_map(program_of));
    let argv = ["sh", "-c", script, "sh"].map(String::from).into_iter().chain(programs);
    let checks = vec![Check::always(SEARCH_FOR_PROGRAMS, &CommandLine::Argv(argv.collect()))];
    Job { checks, setup: None, digest: sha256_hex(format!("{SEARCH_FOR_PROGRAMS} {}", job.digest)).into(), ..job }
}

/// `None` where only a shell could tell.
fn program_of(command: &CommandLine) -> Option<String> {
    let is_plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "/._-+".contains(c));
    match command {
        CommandLine::Shell(line) => line.split_whitespace().next().filter(is_plain).map(str::to_owned),
        CommandLine::Argv(words) => words.first().cloned(),
    }
}
