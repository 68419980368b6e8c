//! One queue at work on the backlog, in a repository that borrows the clone's objects.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use land_runner::text::quote;
use serde_json::Value;

use super::{Options, branches};
use crate::support::{Mergetrain, Run, Sandbox};

pub(super) struct Drained {
    /// Counted by the gate itself.
    pub seconds: f64,
    pub whole_runs: usize,
    pub probes: usize,
    /// The seconds from each branch's enqueue to its verdict.
    pub waits: Vec<f64>,
    /// The good branches that did not land, and the bad ones that did.
    pub wrong: Vec<String>,
}

pub(super) struct Yard<'a> {
    sandbox: Sandbox,
    names: &'a [String],
}

impl<'a> Yard<'a> {
    /// `keys` are further keys of `[gate]`.
    pub(super) fn new(land: &Path, options: &Options, names: &'a [String], keys: &str) -> Result<Self> {
        let sandbox = Sandbox::new(land)?;
        sandbox.git(["init", "--quiet"]).run()?;
        let clone = options.repo.canonicalize()?;
        let objects =
            sandbox.git(["rev-parse", "--path-format=absolute", "--git-path", "objects"]).current_dir(&clone).run()?;
        std::fs::write(sandbox.repo.join(".git/objects/info/alternates"), objects)?;
        let all = names.iter().map(|name| format!("{name}:{name}"));
        sandbox.git(["fetch", "--quiet", "--no-tags"]).arg(&clone).args(all).run()?;
        sandbox.git(["reset", "--quiet", "--hard", "good-1^"]).run()?;

        let [timer, times] =
            [std::env::current_exe()?, sandbox.root.join("times")].map(|path| path.display().to_string());
        let gate = format!("{} time-gate {} {}", quote(&timer), quote(&times), options.test);
        let gate = Value::from(gate);
        std::fs::write(sandbox.repo.join(".land.toml"), format!("[gate]\ncommand = {gate}\n{keys}\n"))?;
        let rival = format!("version: 2\nproject:\n  name: bench\ngates:\n  - name: gate\n    run: {gate}\n");
        std::fs::write(sandbox.repo.join(".mergetrain.yaml"), rival)?;
        sandbox.git(["add", "--force", ".land.toml", ".mergetrain.yaml"]).run()?;
        sandbox.git(["commit", "--quiet", "--message", "Set the queue up"]).run()?;
        Ok(Self { sandbox, names })
    }

    pub(super) fn drain_with_land(&self, every: Option<f64>) -> Result<Drained> {
        let sandbox = &self.sandbox;
        sandbox.land(["init", "--no-hooks"]).run()?;
        if let Some(every) = every {
            let began = Instant::now();
            for (number, name) in self.names.iter().enumerate() {
                std::thread::sleep(Duration::try_from_secs_f64(every * number as f64)?.saturating_sub(began.elapsed()));
                sandbox.land(["enqueue", name]).run()?;
            }
        } else {
            sandbox.land(["enqueue", "--no-run"]).args(self.names).run()?;
        }
        let (mut waits, mut landed) = (Vec::new(), Vec::new());
        for name in self.names {
            // It exits 3 for a rejection, and starts the runner if there is none.
            sandbox.land(["wait", name]).output()?;
            let shown: Value = serde_json::from_str(&sandbox.land(["show", name, "--json"]).run()?)?;
            let entry = &shown["entry"];
            let time = |field: &str| humantime::parse_rfc3339(entry[field].as_str().unwrap_or_default());
            let settled_at = time("settled_at").with_context(|| format!("{name} is not settled: {entry}"))?;
            waits.push(settled_at.duration_since(time("enqueued_at")?)?.as_secs_f64());
            landed.extend((entry["state"] == "landed").then_some(name));
        }
        let stats: Value = serde_json::from_str(&sandbox.land(["stats", "--json"]).run()?)?;
        let probes = stats["probes"].as_u64().unwrap_or(0).try_into()?;
        let whole_runs = stats["gate_runs"].as_u64().context("no count of gate runs")?.try_into()?;
        Ok(Drained { waits, probes, whole_runs, ..self.outcome(&landed)? })
    }

    pub(super) fn drain_with_mergetrain(&self, mergetrain: &Mergetrain) -> Result<Drained> {
        let sandbox = &self.sandbox;
        sandbox.add_origin_and_worktrees(self.names)?;
        mergetrain.drain(sandbox, self.names)?;
        let has_landed =
            |name: &&String| sandbox.git(["merge-base", "--is-ancestor", name, "origin/main"]).run().is_ok();
        self.outcome(&Vec::from_iter(self.names.iter().filter(has_landed)))
    }

    fn outcome(&self, landed: &[&String]) -> Result<Drained> {
        let times = std::fs::read_to_string(self.sandbox.root.join("times")).context("the gate never ran")?;
        let times = times.lines().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        let wrong = self.names.iter().filter(|name| landed.contains(name) == branches::is_bad(name)).cloned().collect();
        Ok(Drained { seconds: times.iter().sum(), whole_runs: times.len(), probes: 0, waits: Vec::new(), wrong })
    }
}
