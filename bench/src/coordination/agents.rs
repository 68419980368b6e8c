//! Scripted agents that work at the same time, in four ways. They are scripts, not models.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::tasks::{self, Scenario, Task};
use super::{in_parallel, verdict};
use crate::support::{Run, Sandbox, Table};

const MOST_TRIES: usize = 3;
const PATIENCE: Duration = Duration::from_secs(120);

/// Each has all that the one before has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Alone,
    Claims,
    CatchUp,
    Train,
}

const WAYS: [(Way, &str); 4] = [
    (Way::Alone, "no coordination"),
    (Way::Claims, "claims alone"),
    (Way::CatchUp, "claims and catch-up"),
    (Way::Train, "all of it, with the train"),
];

/// What came of one run.
#[derive(Default)]
struct Tally {
    conflicts: usize,
    /// Landings after which the project's check was red.
    broken: usize,
    /// Conflicts and broken landings that no agent mended.
    interventions: usize,
    /// Branches that the gate sent back to their agents.
    sent_back: usize,
    tasks: usize,
    completed: usize,
}

pub fn run(land: &Path, runs: u64) -> Result<()> {
    let headings = [
        "way of working",
        "runs with a conflict",
        "broken landings",
        "human interventions",
        "sent back by the gate",
        "tasks completed",
    ];
    let mut totals = Table::new(&headings);
    let mut by_scenario = Table::new(&[&["tasks completed"][..], &Scenario::ALL.map(Scenario::name)].concat());
    let mut is_met = false;
    for (way, name) in WAYS {
        let results = in_parallel(&Vec::from_iter(0..runs), |&seed| {
            let scenario = Scenario::ALL[seed as usize % Scenario::ALL.len()];
            Ok((scenario, one_run(land, way, scenario, seed).with_context(|| format!("{name}, run {seed}"))?))
        })?;
        let sum = |field: fn(&Tally) -> usize| results.iter().map(|(_, tally)| field(tally)).sum::<usize>();
        let conflicted = sum(|tally| tally.conflicts.min(1));
        let (completed, tasks) = (sum(|tally| tally.completed), sum(|tally| tally.tasks));
        totals.row(&[
            &name,
            &format!("{conflicted} of {runs} ({}%)", conflicted * 100 / results.len()),
            &sum(|tally| tally.broken),
            &sum(|tally| tally.interventions),
            &sum(|tally| tally.sent_back),
            &format!("{completed} of {tasks}"),
        ]);
        let [a, b, c, d, e] = Scenario::ALL.map(|scenario| {
            let own = results.iter().filter(|(of, _)| *of == scenario);
            let (completed, tasks) =
                own.fold((0, 0), |sums, (_, tally)| (sums.0 + tally.completed, sums.1 + tally.tasks));
            format!("{completed} of {tasks}")
        });
        by_scenario.row(&[&name, &a, &b, &c, &d, &e]);
        is_met = conflicted == 0 && completed == tasks;
    }
    println!("The agents are scripts, not models.\n\n{totals}\n{by_scenario}");
    println!("Target, with the train: no conflict, and every task done: {}", verdict(is_met));
    Ok(())
}

fn one_run(land: &Path, way: Way, scenario: Scenario, seed: u64) -> Result<Tally> {
    let sandbox = Sandbox::new(land)?;
    sandbox.create_repo(tasks::POLICY, 0)?;
    sandbox.commit([("main".to_owned(), tasks::project())], Some("refs/heads/main"))?;
    sandbox.git(["reset", "--hard", "--quiet"]).run()?;
    sandbox.git(["branch", "--force", "staging", "main"]).run()?;

    let mut agents = Vec::new();
    for (n, task) in scenario.tasks(&mut fastrand::Rng::with_seed(seed)).into_iter().enumerate() {
        let (name, root) = (format!("agent{n}"), sandbox.root.join(format!("agent{n}")));
        sandbox.land(["worktree", "add", &name, "--path"]).arg(&root).run()?;
        // Agents forget to declare their plans, which leaves it to the gate.
        agents.push(Agent {
            sandbox: &sandbox,
            name,
            root,
            task,
            way,
            declares_plans: way == Way::Train && seed.is_multiple_of(2),
        });
    }
    let (tally, finished) = (Mutex::new(Tally { tasks: agents.len(), ..Tally::default() }), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        let working = Vec::from_iter(agents.iter().map(|agent| scope.spawn(|| agent.work(&tally, &finished))));
        working.into_iter().try_for_each(|agent| agent.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;

    let mut tally = std::mem::take(&mut *locked(&tally));
    let is_green = || sandbox.command("sh").arg("check.sh").output().map(|output| output.status.success());
    if way == Way::Train {
        let status: Value = serde_json::from_str(&sandbox.land(["status", "--all", "--json"]).run()?)?;
        let entries = status["entries"].as_array().context("land status gave no entries")?;
        for commit in entries.iter().filter_map(|entry| entry["landed_commit"].as_str()) {
            sandbox.git(["checkout", "--quiet", "--detach", commit]).run()?;
            tally.broken += usize::from(!is_green()?);
        }
        sandbox.git(["checkout", "--quiet", "--detach", "staging"]).run()?;
    } else {
        for branch in locked(&finished).iter() {
            let before = sandbox.git(["rev-parse", "HEAD"]).run()?;
            let is_clean = sandbox.git(["merge", "--quiet", "--no-edit", branch]).output()?.status.success();
            if !is_clean || !is_green()? {
                *(if is_clean { &mut tally.broken } else { &mut tally.conflicts }) += 1;
                tally.interventions += 1;
                sandbox.git(["reset", "--hard", "--quiet", &before]).run()?;
            }
        }
    }
    if is_green()? {
        tally.completed = agents.iter().filter(|agent| agent.task.is_done_in(&sandbox.repo)).count();
    }
    Ok(tally)
}

fn locked<T>(shared: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

struct Agent<'a> {
    sandbox: &'a Sandbox,
    name: String,
    root: PathBuf,
    task: Task,
    way: Way,
    declares_plans: bool,
}

impl Agent<'_> {
    /// The reply, unless it is an error other than a refusal.
    fn land(&self, args: &[&str]) -> Result<Value> {
        let output = self.sandbox.land(["--json"]).args(args).current_dir(&self.root).output()?;
        let reply = serde_json::from_slice(&output.stdout)?;
        ensure!(matches!(output.status.code(), Some(0 | 3)), "land {args:?}: {reply}");
        Ok(reply)
    }

    fn edit_and_commit(&self) -> Result<()> {
        self.task.perform(&self.root)?;
        self.sandbox.git(["add", "--all"]).current_dir(&self.root).run()?;
        self.sandbox
            .git(["commit", "--quiet", "--allow-empty", "-m", &self.name])
            .current_dir(&self.root)
            .run()
            .map(drop)
    }

    /// `finished` gets the branches in the order in which they are ready to be merged.
    fn work(&self, tally: &Mutex<Tally>, finished: &Mutex<Vec<String>>) -> Result<()> {
        if self.way >= Way::Claims {
            self.take_turn()?;
        }
        self.edit_and_commit()?;
        locked(finished).push(self.name.clone());
        match self.way {
            Way::Alone => Ok(()),
            Way::Claims | Way::CatchUp => self.land(&["release"]).map(drop),
            Way::Train => self.see_it_landed(tally),
        }
    }

    fn take_turn(&self) -> Result<()> {
        let (paths, named) = (self.task.paths(), self.task.named_scope().filter(|_| self.declares_plans));
        let scopes = Vec::from_iter(paths.iter().chain(&named).map(String::as_str));
        let granted = self.land(&[&["claim", "-i", &self.name, "--timeout", "2m"], &scopes[..]].concat())?;
        ensure!(granted["ok"] == true, "{granted}");
        for advice in granted["catch_up"].as_array().into_iter().flatten().filter(|_| self.way >= Way::CatchUp) {
            self.land(&Vec::from_iter(advice["hint"].as_str().unwrap_or_default().split(' ').skip(1)))?;
        }
        if let Some(named) = named.filter(|_| granted["findings"][0]["severity"] == "high") {
            self.settle(&granted["findings"][0]["id"])?;
            let other_has_landed = || self.land(&["check", &named]).is_ok_and(|reply| reply["related"][0].is_null());
            ensure!(land_runner::process::wait_until(PATIENCE, other_has_landed), "the other side never landed");
            self.land(&["sync"])?;
        }
        Ok(())
    }

    fn settle(&self, finding: &Value) -> Result<()> {
        self.land(&["resolve", &finding.to_string(), "--reason", "whoever claimed first lands first"]).map(drop)
    }

    fn see_it_landed(&self, tally: &Mutex<Tally>) -> Result<()> {
        for _ in 0..MOST_TRIES {
            let reply = self.land(&["enqueue", "--timeout", "2m"])?;
            match (reply["error"]["code"].as_str(), reply["entries"][0]["reason"].as_str()) {
                (None, _) => return Ok(()),
                (Some("unresolved_finding"), _) => {
                    let open = self.land(&["claims"])?;
                    open["findings"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .try_for_each(|finding| self.settle(&finding["id"]))?;
                }
                (_, Some("gate")) => {
                    locked(tally).sent_back += 1;
                    self.land(&["sync"])?;
                    self.edit_and_commit()?;
                }
                (_, Some("conflict")) => {
                    locked(tally).conflicts += 1;
                    break;
                }
                _ => bail!("land enqueue: {reply}"),
            }
        }
        locked(tally).interventions += 1;
        self.land(&["release"]).map(drop)
    }
}
