//! Scripted agents, and their own record of what `land` told them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use land_runner::process::wait_until;
use serde_json::Value;

use super::{Options, Pace, land};
use crate::support::Sandbox;

/// A command that has not come to an answer by then never will.
const WEDGED: Duration = Duration::from_secs(600);

/// One commit to land. Its name is its subject, and the stem of the one file that it adds.
#[derive(Clone)]
pub struct Change {
    pub name: String,
    pub is_bad: bool,
}

pub enum Task {
    Land(Change),
    Cancel(Change),
    Supersede(Change, Change),
}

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

/// Makes a branch for each change.
pub fn prepare(sandbox: &Sandbox, options: &Options) -> Result<Vec<Task>> {
    let mut random = fastrand::Rng::with_seed(options.seed);
    let changes: Vec<_> =
        (0..options.entries).map(|n| Change { name: format!("change-{n}"), is_bad: random.u8(..20) == 0 }).collect();
    let file = |change: &Change| format!("{}.{}", change.name, if change.is_bad { "bad" } else { "txt" });
    sandbox.commit(
        changes.iter().map(|change| (change.name.clone(), vec![(file(change), String::new())])),
        Some("main"),
    )?;
    let (mut changes, mut tasks) = (changes.into_iter(), Vec::new());
    while let Some(change) = changes.next() {
        let roll = random.u8(..10);
        tasks.push(match (roll, (roll == 1).then(|| changes.next()).flatten()) {
            (0, _) => Task::Cancel(change),
            (_, Some(newer)) => Task::Supersede(change, newer),
            _ => Task::Land(change),
        });
    }
    Ok(tasks)
}

pub fn work(sandbox: &Sandbox, options: &Options, pace: &Pace, tasks: Vec<Task>) -> Result<Journal> {
    let (tasks, agent) = (Mutex::new(tasks.into_iter()), Agent { sandbox, options, pace, pauses: AtomicUsize::new(0) });
    let next_task = || tasks.lock().ok()?.next();
    let mut fates = Vec::new();
    std::thread::scope(|scope| {
        let work = || std::iter::from_fn(next_task).map(|task| agent.perform(task)).collect::<Result<Vec<_>>>();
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
    pace: &'a Pace,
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
        wait_until(Duration::from_secs(10), || self.pace.faults_due(self.options) <= 0);
        self.pace.entries_begun.fetch_add(1, Ordering::SeqCst);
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
                    let resumed = land(self.sandbox, self.options, &["resume", "--json"]).output()?;
                    let ended_it =
                        serde_json::from_slice::<Value>(&resumed.stdout).is_ok_and(|reply| reply["ended"].is_object());
                    self.pauses.fetch_add(ended_it.into(), Ordering::SeqCst);
                }
                _ => {}
            }
        }
    }
}
