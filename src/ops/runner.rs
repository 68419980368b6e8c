//! A runner that outlives its starter. Each target has its own.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use land_runner::error::IoContext;
use land_runner::gate::PRIVATE_VARIABLES;
use land_runner::git::{REPOSITORY_VARIABLES, Repo};
use land_runner::model::TargetId;
use land_runner::process::{self, Stop};
use land_runner::train::Start;
use land_runner::{Project, lease, sleeper, starter, train};

use super::Caller;
use super::duties::DUTIES;
use super::standby::{self, Standby};
use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::program::own_program;

/// Past this size the log starts anew, and the one before is kept beside it.
const LARGEST_LOG: u64 = 4 * 1024 * 1024;
/// How long `land run` waits to see the runner that it leaves behind fall asleep.
const FALLING_ASLEEP: Duration = Duration::from_secs(5);

/// The other half of `start_unless_alive`. It has nobody to tell of a fault, so it pauses the queue with it.
pub fn run_detached(common_dir: &Path, agent: Option<&str>, target: TargetId, asleep: bool) -> Result<()> {
    let Caller { project, agent, .. } =
        Caller::in_repo(Repo::at_common_dir(common_dir)?, common_dir, agent)?.for_target(target);
    let (stop, on_tick) = (Stop::on_signals(), &|| ());
    let restarts = standby::restarts(&project)?;
    if restarts > 0 && !standby::wait_for_turn(&project, restarts, &stop)? {
        return Ok(());
    }
    let asleep = if restarts > 0 { !project.store.has_unhandled_work()? } else { asleep };
    let standby = Standby::start(restarts)?;
    let ended = train::run(
        &project,
        &train::Options {
            agent: &agent,
            watch: false,
            takeover: false,
            start: if asleep { Start::Asleep } else { Start::Detached },
            duties: DUTIES,
            stop,
            on_tick,
            advise: crate::problem::advise,
        },
    );
    // After a fault that could not even be stored as a pause, such as a full disk, the standby tries again.
    if !ended.as_ref().is_err_and(|error| !error.is_interrupted() && !matches!(error, land_runner::Error::Lease(_))) {
        standby.dismiss();
    }
    Ok(ended?)
}

/// Hands what is due later, such as the retry of a pause or a message for a person, to a detached runner.
pub fn leave_a_sleeper(caller: &Caller) {
    if let Err(error) = start_sleeper_if_needed(caller) {
        caller.warn(format!("no runner could be left for what is due later: {error}\n  next: land run --watch"));
    }
}

fn start_sleeper_if_needed(caller: &Caller) -> Result<()> {
    let project = &caller.project;
    let has_runner =
        || Ok::<_, Error>(lease::live_runner(project)?.is_some() || sleeper::sleeping_runner(project)?.is_some());
    if !has_runner()? && train::is_anything_due(project, DUTIES)? {
        let mut started = start(caller, &["--asleep"])?;
        process::wait_until(FALLING_ASLEEP, || started.has_failed().is_some() || has_runner().unwrap_or(true));
    }
    Ok(())
}

/// Starts a runner for each target that has work and none, as after a reboot. Those in `served` are left out.
pub fn revive(caller: &Caller, served: &[TargetId]) -> Result<()> {
    let may_need_one = |project: &&Project| !served.contains(&project.store.target()) && !project.is_target_dropped();
    for project in caller.project.every_target()?.iter().filter(may_need_one) {
        let (store, caller) = (&project.store, &caller.for_target(project.store.target()));
        let has_work = store.has_unhandled_work()? || can_do_better(project)?;
        if has_work && !store.open_entries()?.is_empty() && !store.is_paused_for_person()? {
            start_unless_alive(caller)?;
        } else {
            start_sleeper_if_needed(caller)?;
        }
    }
    Ok(())
}

/// Where a detached runner writes.
pub fn log_path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("runner.log")
}

/// A detached runner that this process started. It is reaped whenever it ends.
pub struct Started(Option<Child>);

impl Started {
    pub fn pid(&self) -> Option<u32> {
        self.0.as_ref().map(Child::id)
    }

    /// `None` while it runs; then whether it died of a fault of its own.
    pub fn has_failed(&mut self) -> Option<bool> {
        let status = self.0.as_mut()?.try_wait().ok()??;
        Some(matches!(status.code(), Some(1 | 2 | 101)))
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = std::thread::Builder::new().spawn(move || child.wait());
        }
    }
}

/// Whether the queue is paused under a runner that cannot gate, and one started here could.
pub fn can_do_better(project: &Project) -> Result<bool> {
    Ok(starter::outdoes_last_runner(project)? && train::next_retry(project)?.is_some())
}

/// Like `start_if_needed`, for a command that may not wait. It warns if the work will be left undone.
pub fn start_unless_alive(caller: &Caller) -> Result<Option<Started>> {
    let project = &caller.project;
    let awake = lease::live_runner(project)?.map(|runner| runner.holder.process.pid);
    let asleep = sleeper::sleeping_runner(project)?.map(|runner| runner.pid);
    if !awake.or(asleep).is_some_and(|pid| starter::can_gate(project, pid))
        && project.store.pause()?.is_none()
        && let Some(obstacle) = starter::obstacle(project)
    {
        caller.warn(format!("{obstacle}\n  next: {}", Problem::from(&obstacle).hint));
    }
    start_if_needed(caller)
}

/// A runner that is asleep does not count, and ends when it sees the new one. Nor does one that cannot gate, if ours can.
pub(super) fn start_if_needed(caller: &Caller) -> Result<Option<Started>> {
    let project = &caller.project;
    if lease::live_runner(project)?.is_some() && !starter::outdoes_last_runner(project)? {
        return Ok(None);
    }
    start(caller, &[]).map(Some)
}

fn start(caller: &Caller, flags: &[&str]) -> Result<Started> {
    let repo = &caller.project.repo;
    let path = log_path(repo);
    if path.metadata().is_ok_and(|log| log.len() > LARGEST_LOG) {
        let _ = std::fs::rename(&path, path.with_extension("log.old"));
    }
    let log = File::options().create(true).append(true).open(&path).doing("open", &path)?;
    let mut command = Command::new(own_program()?);
    for variable in PRIVATE_VARIABLES.into_iter().chain(REPOSITORY_VARIABLES) {
        command.env_remove(variable);
    }
    // Not the caller's folder, which may be a worktree that is about to be removed.
    command.current_dir(repo.common_dir()).env("LAND_CACHE_DIR", land_runner::os::cache_dir());
    command.args(["run", "--detached", &format!("--agent={}", caller.agent)]).args(flags);
    let target = caller.project.store.target();
    command.args((target != TargetId::DEFAULT).then(|| format!("--target-id={target}")));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log);
    let mut child = process::spawn(&mut command).doing("start", command.get_program())?;
    // It closes this pipe once it has left our session, after which our end cannot take it along.
    let _ = child.stdout.take().map(|mut pipe| pipe.read_to_end(&mut Vec::new()));
    Ok(Started(Some(child)))
}
