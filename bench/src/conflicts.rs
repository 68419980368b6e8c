//! How many real conflicts settle themselves, and how many of those resolutions are right.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, Table};

const CHANGELOG_BRANCHES: usize = 8;

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    workload: Workload,
}

#[derive(clap::Subcommand)]
enum Workload {
    /// Eight branches that each add a line to the changelog
    Changelog,
    /// Every conflicting pair of some branches, under a test command
    Pairs {
        repository: PathBuf,
        /// The branches to pair, such as 'feature/*'
        branches: String,
        /// The gate, as a shell command
        #[arg(long)]
        test: String,
    },
    /// The conflicting merges of a history, compared with what the maintainer committed
    History {
        repository: PathBuf,
        /// Which merges, after `--`, as `git rev-list` takes them
        #[arg(last = true, default_values = ["--max-count=2000", "HEAD"])]
        revisions: Vec<String>,
    },
}

pub fn run(land: &Path, options: &Options) -> Result<()> {
    let table = match &options.workload {
        Workload::Changelog => changelog(land)?,
        Workload::Pairs { repository, branches, test } => pairs(&Replay::new(land, repository, test)?, branches)?,
        Workload::History { repository, revisions } => history(&Replay::new(land, repository, "true")?, revisions)?,
    };
    print!("{table}");
    Ok(())
}

fn changelog(land: &Path) -> Result<Table> {
    let mut table = Table::new(&["`auto`", "branches", "landed", "gate runs"]);
    let file = |added: &str| vec![("CHANGES.md".to_owned(), format!("# Changes\n\n{added}- The first release.\n"))];
    for auto in [false, true] {
        let sandbox = Sandbox::new(land)?;
        let runs = sandbox.root.join("runs");
        let gate = json!(["sh", "-c", "echo run >> \"$0\"", runs]);
        sandbox.create_repo(&format!("[gate]\ncommand = {gate}\n[conflicts]\nauto = {auto}\n"), 0)?;
        sandbox.commit([("start".to_owned(), file(""))], Some("main"))?;
        sandbox.land(["enqueue", "--no-run", "start"]).run()?;
        sandbox.land(["run"]).run()?;
        std::fs::write(&runs, "")?;

        let branches: Vec<_> = (1..=CHANGELOG_BRANCHES).map(|number| format!("change-{number}")).collect();
        sandbox
            .commit(branches.iter().map(|name| (name.clone(), file(&format!("- Make {name}.\n")))), Some("start"))?;
        sandbox.land(["enqueue", "--no-run"]).args(&branches).run()?;
        sandbox.land(["run"]).run()?;
        let entries = entries(&sandbox)?;
        let landed = entries.iter().filter(|entry| entry["branch"] != "start" && entry["state"] == "landed").count();
        table.row(&[&auto, &branches.len(), &landed, &std::fs::read_to_string(&runs)?.lines().count()]);
    }
    Ok(table)
}

fn pairs(replay: &Replay, pattern: &str) -> Result<Table> {
    let tips = replay.source(&["for-each-ref", "--format=%(objectname)", &format!("refs/heads/{pattern}")])?;
    let tips: Vec<_> = tips.lines().collect();
    let mut pairs = Vec::new();
    for (index, ahead) in tips.iter().enumerate() {
        for behind in &tips[index + 1..] {
            if !replay.conflicts(ahead, behind)?.is_empty() {
                pairs.push((ahead, behind));
            }
        }
    }
    ensure!(!pairs.is_empty(), "no two branches that match {pattern} conflict");

    let mut table = Table::new(&["`auto`", "conflicting pairs", "landed", "resolved, but red"]);
    for auto in [false, true] {
        let mut landed = 0;
        let mut red = 0;
        for (ahead, behind) in &pairs {
            match replay.land(ahead, behind, auto)? {
                Outcome::Landed => landed += 1,
                Outcome::Red => red += 1,
                Outcome::Conflict => {}
            }
        }
        table.row(&[&auto, &pairs.len(), &share(landed, pairs.len()), &share(red, landed + red)]);
    }
    Ok(table)
}

fn history(replay: &Replay, revisions: &[String]) -> Result<Table> {
    let mut arguments = vec!["rev-list", "--min-parents=2", "--max-parents=2", "--parents"];
    arguments.extend(revisions.iter().map(String::as_str));
    let listing = replay.source(&arguments)?;
    let mut merges = Vec::new();
    for line in listing.lines() {
        let [merge, ahead, behind] = line.split(' ').collect::<Vec<_>>()[..] else { bail!("not a merge: {line}") };
        let files = replay.conflicts(ahead, behind)?;
        if !files.is_empty() {
            merges.push((merge, ahead, behind, files));
        }
    }
    ensure!(!merges.is_empty(), "none of these merges conflicts");

    let mut table = Table::new(&["`auto`", "conflicting merges", "settled", "with the maintainer's lines"]);
    for auto in [false, true] {
        let mut settled = 0;
        let mut same = 0;
        for (merge, ahead, behind, files) in &merges {
            if replay.land(ahead, behind, auto)? != Outcome::Landed {
                continue;
            }
            settled += 1;
            if replay.lines("staging", files)? == replay.lines(merge, files)? {
                same += 1;
            } else {
                eprintln!("{merge} has other lines in {}", files.join(", "));
            }
        }
        table.row(&[&auto, &merges.len(), &share(settled, merges.len()), &share(same, settled)]);
    }
    Ok(table)
}

fn share(part: usize, whole: usize) -> String {
    if whole == 0 { "0".to_owned() } else { format!("{part} ({:.0}%)", 100.0 * part as f64 / whole as f64) }
}

fn entries(sandbox: &Sandbox) -> Result<Vec<Value>> {
    let status: Value = serde_json::from_str(&sandbox.land(["status", "--all", "--json"]).run()?)?;
    status["entries"].as_array().cloned().context("the status lists no entries")
}

#[derive(PartialEq)]
enum Outcome {
    Landed,
    /// The conflict was settled, and the gate failed.
    Red,
    Conflict,
}

/// A clone that borrows the objects of the user's repository, and gets a new queue for each merge.
struct Replay {
    sandbox: Sandbox,
    repository: PathBuf,
    test: String,
}

impl Replay {
    fn new(land: &Path, repository: &Path, test: &str) -> Result<Self> {
        let repository = repository.canonicalize().with_context(|| format!("cannot find {}", repository.display()))?;
        let sandbox = Sandbox::new(land)?;
        sandbox.git(["clone", "--quiet", "--shared", "--no-checkout"]).arg(&repository).arg(".").run()?;
        // A submodule must not be fetched from its host.
        sandbox.git(["config", "--global", "protocol.allow", "never"]).run()?;
        sandbox.git(["config", "--global", "protocol.file.allow", "always"]).run()?;
        sandbox.git(["symbolic-ref", "HEAD", "refs/heads/unborn"]).run()?;
        Ok(Self { sandbox, repository, test: test.to_owned() })
    }

    fn source(&self, arguments: &[&str]) -> Result<String> {
        self.sandbox.git(["-C"]).arg(&self.repository).args(arguments).run()
    }

    /// The files that git alone cannot merge.
    fn conflicts(&self, ahead: &str, behind: &str) -> Result<Vec<String>> {
        let arguments = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ahead, behind];
        let output = self.sandbox.git(arguments).output()?;
        Ok(String::from_utf8_lossy(&output.stdout).split_terminator('\0').skip(1).map(str::to_owned).collect())
    }

    /// Sends `behind` through a queue whose staging is at `ahead`.
    fn land(&self, ahead: &str, behind: &str, auto: bool) -> Result<Outcome> {
        let sandbox = &self.sandbox;
        let state = sandbox.repo.join(".git/land");
        let gated = sandbox.root.join("gated");
        if state.exists() {
            std::fs::remove_dir_all(&state)?;
        }
        std::fs::create_dir(&state)?;
        std::fs::write(&gated, "")?;
        let gate = json!(["sh", "-c", "echo run >> \"$0\" && exec sh -c \"$1\"", gated, self.test]);
        let policy =
            format!("main = 'trunk'\nstaging = 'staging'\n[gate]\ncommand = {gate}\n[conflicts]\nauto = {auto}\n");
        std::fs::write(state.join("config.toml"), &policy)?;
        std::fs::write(sandbox.repo.join(".land.toml"), &policy)?;
        let moves = format!(
            "update refs/heads/trunk {ahead}\nupdate refs/heads/staging {ahead}\nupdate refs/heads/topic {behind}\n"
        );
        sandbox.git(["update-ref", "--stdin"]).run_with(moves.as_bytes())?;
        sandbox.land(["init", "--no-hooks", "--staging", "staging"]).run()?;

        // A refusal at the door and a queue that pauses are outcomes too, so the exit statuses decide nothing.
        let enqueued = sandbox.land(["enqueue", "--no-run", "topic"]).output()?;
        sandbox.land(["run"]).output()?;
        let entries = entries(sandbox)?;
        if entries.is_empty() {
            eprintln!("{behind} was refused: {}", String::from_utf8_lossy(&enqueued.stderr).trim_end());
        }
        if entries.iter().any(|entry| entry["state"] == "landed") {
            return Ok(Outcome::Landed);
        }
        Ok(if std::fs::read(&gated)?.is_empty() { Outcome::Conflict } else { Outcome::Red })
    }

    /// How often each line that is not blank stands in each file.
    fn lines(&self, commit: &str, files: &[String]) -> Result<BTreeMap<(String, String), usize>> {
        let mut counts = BTreeMap::new();
        for file in files {
            let output = self.sandbox.git(["cat-file", "blob", &format!("{commit}:{file}")]).output()?;
            for line in String::from_utf8_lossy(&output.stdout).lines().filter(|line| !line.trim().is_empty()) {
                *counts.entry((file.clone(), line.to_owned())).or_default() += 1;
            }
        }
        Ok(counts)
    }
}
