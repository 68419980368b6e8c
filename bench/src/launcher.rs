//! What a launched gate costs beyond its launcher's own round trip, and how many bytes it sends.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::support::{Run, Sandbox, Table, percentile, timed};

const TARGET_SECONDS: f64 = 1.0;
/// Bytes of new content that no compression shrinks.
const CHANGES: [usize; 4] = [100, 10_000, 100_000, 1_000_000];
/// A run may send a fifth more than its change, which zlib loses on hex digits, and this much for the order and the trees.
const ALLOWANCE: usize = 4096;

#[derive(clap::Args)]
pub struct Options {
    /// Files in the tree
    #[arg(long, default_value_t = 10_000)]
    files: usize,
    /// Timed runs of each kind
    #[arg(long, default_value = "15")]
    runs: std::num::NonZeroUsize,
    /// The launcher, after `--`; the same land has to be on the far side's PATH
    #[arg(last = true, default_value = "env")]
    launcher: Vec<String>,
}

struct Project {
    sandbox: Sandbox,
    branches: usize,
}

impl Project {
    fn new(land: &Path, files: usize, launcher: &[String]) -> Result<Self> {
        let sandbox = Sandbox::new(land)?;
        sandbox.create_repo(&format!("[gate]\ncommand = [\"true\"]\nlauncher = {}\n", json!(launcher)), files)?;
        Ok(Self { sandbox, branches: 0 })
    }

    /// The seconds that `land try` takes on a new branch with this much new content.
    fn gate(&mut self, bytes: usize) -> Result<f64> {
        self.branches += 1;
        let mut random = fastrand::Rng::with_seed(self.branches as u64);
        let text = (0..bytes * 2).map(|_| random.digit(16)).collect();
        let branch = format!("change-{}", self.branches);
        self.sandbox.commit([(branch.clone(), vec![("dir0/new.txt".into(), text)])], Some("main"))?;
        timed(|| {
            let reply: serde_json::Value = serde_json::from_str(&self.sandbox.land(["--json", "try", &branch]).run()?)?;
            ensure!(reply["cached"] == false, "no gate ran: {reply}");
            Ok(())
        })
    }
}

pub fn run(land: &Path, options: &Options) -> Result<()> {
    println!("{}\n{}", time(land, options)?, count_bytes(land, options)?);
    Ok(())
}

fn met(is_met: bool) -> &'static str {
    if is_met { "met" } else { "missed" }
}

fn time(land: &Path, Options { files, runs, launcher }: &Options) -> Result<Table> {
    let (mut local, mut far) = (Project::new(land, *files, &[])?, Project::new(land, *files, launcher)?);
    let (program, args) = launcher.split_first().context("the launcher is empty")?;
    let (_, cold) = (local.gate(CHANGES[0])?, far.gate(CHANGES[0])?);
    let [mut bare, mut here, mut there] = [const { Vec::new() }; 3];
    for _ in 0..runs.get() {
        bare.push(timed(|| far.sandbox.command(program).args(args).arg("true").run())?);
        here.push(local.gate(CHANGES[0])?);
        there.push(far.gate(CHANGES[0])?);
    }
    let added: Vec<f64> = there.iter().zip(&bare).map(|(whole, trip)| whole - trip).collect();

    let mut table = Table::new(&[&format!("{files} files, {runs} runs"), "median", "slowest", "target"]);
    let mut row = |name: &str, samples: &[f64], target: &str| {
        let [median, slowest] = [50, 100].map(|percent| format!("{:.3} s", percentile(samples, percent)));
        table.row(&[&name, &median, &slowest, &target]);
    };
    row(&format!("the launcher's round trip: `{} true`", launcher.join(" ")), &bare, "");
    row("`land try`, warm local slot", &here, "");
    row("`land try`, cold worker (one run)", &[cold], "");
    row("`land try`, warm worker", &there, "");
    let is_met = percentile(&added, 50) <= TARGET_SECONDS;
    row("warm worker less the round trip", &added, &format!("at most {TARGET_SECONDS} s: {}", met(is_met)));
    Ok(table)
}

/// Counted outside `land`, on the launcher's stdin.
fn count_bytes(land: &Path, options: &Options) -> Result<Table> {
    let counter = ["sh", "-c", r#"tee "$SANDBOX/sent" | "$@""#, "sh"].map(String::from);
    let mut project = Project::new(land, options.files, &[&counter, options.launcher.as_slice()].concat())?;
    let mut sent_for = |bytes| -> Result<usize> {
        project.gate(bytes)?;
        Ok(std::fs::metadata(project.sandbox.root.join("sent"))?.len().try_into()?)
    };
    let mut table = Table::new(&["worker", "new content, bytes", "sent, bytes", "target"]);
    table.row(&[&"cold", &CHANGES[0], &sent_for(CHANGES[0])?, &""]);
    for change in CHANGES {
        let (sent, limit) = (sent_for(change)?, change + change / 5 + ALLOWANCE);
        table.row(&[&"warm", &change, &sent, &format!("at most {limit}: {}", met(sent <= limit))]);
    }
    Ok(table)
}
