//! Scripted agents, and their own record of what `land` told them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use super::backlog::{Backlog, Change, Task};
use super::pace::Pace;
use super::{Options, land};
use crate::support::Sandbox;

/// A command that has not come to an answer by then never will.
const WEDGED: Duration = Duration::from_secs(600);

pub struct Fate {
    pub change: Change,
    pub branch: String,
    /// The final state that `land wait` reported.
    pub state: String,
    pub message: String,
    /// Its agent tried to cancel or supersede it.
    pub was_withdrawn: bool,
    /// `land cancel` exited 0.
    pub was_cancelled: bool,
}

pub struct Journal {
    pub fates: Vec<Fate>,
    pub pauses: usize,
}

pub fn work(sandbox: &Sandbox, options: &Options, pace: &Pace, backlog: Backlog) -> Result<Journal> {
    let backlog = Mutex::new(backlog);
    let agent = Agent { sandbox, options, pauses: AtomicUsize::new(0) };
    let next_task = || backlog.lock().ok()?.next_task(pace);
    let perform =
        |task: Task| pace.work(if matches!(task, Task::Supersede(..)) { 2 } else { 1 }, || agent.perform(task));
    let mut fates = Vec::new();
    std::thread::scope(|scope| {
        let work = || std::iter::from_fn(next_task).map(perform).collect::<Result<Vec<_>>>();
        for thread in Vec::from_iter((0..options.agents).map(|_| scope.spawn(work))) {
            fates.extend(thread.join().map_err(|_| anyhow!("an agent panicked"))??.into_iter().flatten());
        }
        anyhow::Ok(())
    })?;
    Ok(Journal { fates, pauses: agent.pauses.into_inner() })
}

struct Agent<'a> {
    sandbox: &'a Sandbox,
    options: &'a Options,
    pauses: AtomicUsize,
}

impl Agent<'_> {
    fn perform(&self, task: Task) -> Result<Vec<Fate>> {
        let (Task::Land(first) | Task::Cancel(first) | Task::Supersede(first, _)) = &task;
        let branch = first.name.as_str();
        let id = self.enqueue(branch)?;
        let linger = || std::thread::sleep(Duration::from_millis(fastrand::u64(..1500)));
        let fate = |change: &Change, id: &str, was_withdrawn, was_cancelled| {
            let reply = self.ask(&["wait", id, "--timeout=10s"])?;
            let field = |name: &str| reply["entries"][0][name].as_str().map(str::to_owned).context("no entry");
            let (state, message) = (field("state")?, field("message")?);
            anyhow::Ok(Fate {
                change: change.clone(),
                branch: branch.into(),
                state,
                message,
                was_withdrawn,
                was_cancelled,
            })
        };
        match &task {
            Task::Land(_) => Ok(vec![fate(first, &id, false, false)?]),
            Task::Cancel(_) => {
                linger();
                let was_cancelled = self.ask(&["cancel", &id])?["ok"] == true;
                Ok(vec![fate(first, &id, true, was_cancelled)?])
            }
            Task::Supersede(_, newer) => {
                linger();
                let repo = git2::Repository::open(&self.sandbox.repo)?;
                repo.reference(
                    &format!("refs/heads/{branch}"),
                    repo.revparse_single(&newer.name)?.id(),
                    true,
                    "rewrite",
                )?;
                let newer_id = self.enqueue(branch)?;
                Ok(vec![fate(first, &id, true, false)?, fate(newer, &newer_id, false, false)?])
            }
        }
    }

    fn enqueue(&self, branch: &str) -> Result<String> {
        Ok(self.ask(&["enqueue", branch])?["entries"][0]["id"].to_string())
    }

    /// Repeats a command that was killed or is still pending, as its hint would tell an agent to.
    fn ask(&self, args: &[&str]) -> Result<Value> {
        let began = Instant::now();
        loop {
            let output = land(self.sandbox, self.options, args).arg("--json").output()?;
            let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
            match output.status.code() {
                Some(0 | 3) => return Ok(reply),
                Some(2 | 101) => bail!("land {args:?}: {reply} {}", String::from_utf8_lossy(&output.stderr)),
                _ if began.elapsed() > WEDGED => bail!("the queue is wedged: land {args:?}: {reply}"),
                _ if reply["error"]["code"] == "paused" => {
                    let target = reply["entries"][0]["target"].as_str().context("no entry")?;
                    let resumed =
                        land(self.sandbox, self.options, &["resume", "--json", "--target", target]).output()?;
                    let ended_it =
                        serde_json::from_slice::<Value>(&resumed.stdout).is_ok_and(|reply| reply["ended"].is_object());
                    self.pauses.fetch_add(ended_it.into(), Ordering::SeqCst);
                }
                _ => {}
            }
        }
    }
}
