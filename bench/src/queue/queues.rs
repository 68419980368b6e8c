//! The three queues, each set to work on the same backlog in a repository of its own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::backlog::{Backlog, branch, marker};
use crate::support::{Mergetrain, Run, Sandbox};

const COUNT_THE_RUN: &str = r#"echo >>"${0%/*}/runs"
run=0
while read -r _; do run=$((run + 1)); done <"${0%/*}/runs"
"#;

pub struct Queues {
    land: PathBuf,
    mergetrain: Mergetrain,
}

/// What came of one backlog.
pub struct Drained {
    /// Counted by the gate itself.
    pub runs: usize,
    pub good: usize,
    pub good_rejected: usize,
}

/// A repository that holds a backlog.
pub struct Yard<'a> {
    pub sandbox: Sandbox,
    queues: &'a Queues,
    backlog: &'a Backlog,
}

impl Queues {
    pub fn install(land: &Path) -> Result<Self> {
        Ok(Self { land: land.to_owned(), mergetrain: Mergetrain::install()? })
    }

    pub fn versions(&self) -> Result<String> {
        let programs = [self.land.clone(), self.mergetrain.program(), "git".into()];
        let versions = programs.iter().map(|program| Command::new(program).arg("--version").run());
        Ok(versions.collect::<Result<Vec<_>>>()?.join(", ").replace(" version", ""))
    }

    /// `settings` are further keys of `[gate]`; `filler` is the number of files that no branch touches.
    pub fn prepare<'a>(&'a self, backlog: &'a Backlog, settings: &str, filler: usize) -> Result<Yard<'a>> {
        let sandbox = Sandbox::new(&self.land)?;
        let root = sandbox.root.display();
        std::fs::write(sandbox.root.join("gate.sh"), [COUNT_THE_RUN, &backlog.gate].concat())?;
        sandbox.create_repo(&format!("[gate]\ncommand = ['sh', '{root}/gate.sh']\n{settings}\n"), filler)?;
        let rival =
            format!("version: 2\nproject:\n  name: bench\ngates:\n  - name: gate\n    run: sh '{root}/gate.sh'\n");
        let base = backlog.base.iter().cloned().chain([(".mergetrain.yaml".into(), rival)]).collect();
        sandbox.commit([("main".into(), base)], Some("refs/heads/main"))?;
        sandbox.git(["reset", "--hard", "--quiet"]).run()?;
        sandbox.git(["branch", "--force", "staging"]).run()?;
        let cars = backlog.cars.iter().enumerate().map(|(car, files)| {
            let word = if backlog.bad.contains(&car) { "bad\n" } else { "good\n" };
            (branch(car), files.iter().cloned().chain([(marker(car), word.into())]).collect())
        });
        sandbox.commit(cars, Some("refs/heads/main"))?;
        Ok(Yard { sandbox, queues: self, backlog })
    }
}

impl Yard<'_> {
    pub fn branches(&self) -> impl Iterator<Item = String> + use<> {
        (0..self.backlog.cars.len()).map(branch)
    }

    pub fn worktree(&self, branch: &str) -> PathBuf {
        self.sandbox.root.join(branch)
    }

    /// A worktree for each branch, as agents have, and the bare `origin` that mergetrain needs.
    pub fn furnish(&self) -> Result<()> {
        self.sandbox.add_origin_and_worktrees(&Vec::from_iter(self.branches()))
    }

    pub fn enqueue_all(&self) -> Result<()> {
        self.sandbox.land(["enqueue", "--no-run"]).args(self.branches()).run().map(drop)
    }

    pub fn drain_with_land(&self) -> Result<Drained> {
        self.enqueue_all()?;
        // Two flakes in a row on staging pause the queue, and the next run takes it up again.
        self.sandbox.land(["run"]).run().or_else(|_| self.sandbox.land(["run"]).run())?;
        self.outcome("staging")
    }

    /// Needs `furnish`.
    pub fn drain_with_mergetrain(&self) -> Result<Drained> {
        self.queues.mergetrain.drain(&self.sandbox, &Vec::from_iter(self.branches()))?;
        self.outcome("origin/main")
    }

    /// Rebase one branch, gate it, and keep it or not.
    pub fn drain_serially(&self) -> Result<Drained> {
        for branch in self.branches() {
            self.sandbox.git(["cherry-pick", &branch]).run()?;
            if self.sandbox.command("sh").arg(self.sandbox.root.join("gate.sh")).run().is_err() {
                self.sandbox.git(["reset", "--hard", "--quiet", "HEAD~"]).run()?;
            }
        }
        self.outcome("main")
    }

    /// Fails if a bad branch landed.
    pub fn outcome(&self, tip: &str) -> Result<Drained> {
        let listing = self.sandbox.git(["ls-tree", "--name-only", tip, "cars/"]).run()?;
        let files = BTreeSet::from_iter(listing.lines());
        let Backlog { cars, bad, .. } = self.backlog;
        let landed = BTreeSet::from_iter((0..cars.len()).filter(|&car| files.contains(marker(car).as_str())));
        ensure!(landed.is_disjoint(bad), "a bad branch landed on {tip}");
        let runs = std::fs::read_to_string(self.sandbox.root.join("runs")).unwrap_or_default().lines().count();
        let good = cars.len() - bad.len();
        Ok(Drained { runs, good, good_rejected: good - landed.len() })
    }
}

impl Drained {
    /// For a gate that never flakes.
    pub fn in_full(self) -> Result<Self> {
        ensure!(self.good_rejected == 0, "{} good branches did not land", self.good_rejected);
        Ok(self)
    }
}
