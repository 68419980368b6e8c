//! `land check` among few live claims and among many.

use std::path::Path;

use anyhow::{Result, ensure};

use super::verdict;
use crate::support::{Run, Sandbox, Table, percentile, timed};

const ROUNDS: usize = 100;
const AGENTS: usize = 10;
const TARGET: f64 = 2.0;

/// Eight in ten are files, one is a folder and one a glob.
fn scope(n: usize) -> String {
    match n % 10 {
        8 => format!("src/part{}/folder{n}/", n / 100),
        9 => format!("src/part{}/generated{n}/**/*.rs", n / 100),
        _ => format!("src/part{}/file{n}.rs", n / 100),
    }
}

fn with_claims(land: &Path, claims: usize) -> Result<Sandbox> {
    let sandbox = Sandbox::new(land)?;
    sandbox.create_repo("[gate]\ncommand = 'true'\n", 100)?;
    for agent in 0..AGENTS {
        let name = format!("agent{agent}");
        sandbox.git(["worktree", "add", "--quiet", &format!("../{name}")]).run()?;
        let own = (agent * claims / AGENTS..(agent + 1) * claims / AGENTS).map(scope);
        sandbox.land(["claim", "-i", "some work"]).args(own).current_dir(sandbox.root.join(name)).run()?;
    }
    let listed: serde_json::Value = serde_json::from_str(&sandbox.land(["claims", "--json"]).run()?)?;
    ensure!(listed["total"] == claims, "{} claims are live, not {claims}", listed["total"]);
    Ok(sandbox)
}

pub fn run(land: &Path) -> Result<()> {
    let sandboxes = [with_claims(land, 10)?, with_claims(land, 10_000)?];
    let mut table = Table::new(&["`land check` of", "10 claims", "10,000 claims", "ratio", "target: at most 2 ×"]);
    for (what, path, status) in [("a free file", "src/part0/free.rs", 0), ("a held file", "src/part0/file3.rs", 3)] {
        let mut samples = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            for (sandbox, samples) in sandboxes.iter().zip(&mut samples) {
                samples.push(timed(|| {
                    let ended = sandbox.land(["check", path]).output()?.status;
                    ensure!(ended.code() == Some(status), "land check {path}: {ended}");
                    Ok(())
                })?);
            }
        }
        let [few, many] = samples.map(|samples| percentile(&samples, 50) * 1000.0);
        let ratio = many / few;
        table.row(&[
            &what,
            &format!("{few:.1} ms"),
            &format!("{many:.1} ms"),
            &format!("{ratio:.2} ×"),
            &verdict(ratio <= TARGET),
        ]);
    }
    println!("{table}");
    Ok(())
}
