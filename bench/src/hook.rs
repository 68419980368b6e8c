//! The write-time hook as a whole process, beside the cheapest thing that a hook could ask git.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, Table, percentile, timed};

const AGENTS: usize = 10;
const TARGET: f64 = 3.0;
/// One car a train and a short gate, so that the runner keeps writing to the store.
const POLICY: &str = "[gate]\ncommand = 'sleep 0.2'\n[train]\nmax_cars = 1\n";

#[derive(clap::Args)]
pub struct Options {
    /// Live claims, shared among ten agents; one in ten is a glob
    #[arg(long, default_value_t = 1000)]
    claims: usize,
    /// Calls of each kind
    #[arg(long, default_value_t = 500)]
    calls: usize,
}

pub fn run(land: &Path, options: &Options) -> Result<()> {
    ensure!(options.claims >= AGENTS && options.calls > 0, "it takes at least {AGENTS} claims and one call");
    let sandbox = Sandbox::new(land)?;
    sandbox.create_repo(POLICY, 1000)?;
    hand_out_claims(&sandbox, options.claims)?;
    let branches: Vec<String> = (0..options.calls.max(100)).map(|n| format!("branch{n}")).collect();
    sandbox.commit(branches.iter().map(|name| (name.clone(), vec![(name.clone(), name.clone())])), Some("main"))?;
    sandbox.land(["enqueue", "--no-run"]).args(&branches).run()?;
    let mut runner = sandbox.land(["run"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let landed = || -> Result<usize> {
        let status: Value = serde_json::from_str(&sandbox.land(["status", "--all", "--json"]).run()?)?;
        Ok(status["entries"]
            .as_array()
            .context("no entries")?
            .iter()
            .filter(|entry| entry["state"] == "landed")
            .count())
    };
    land_runner::process::wait_until(Duration::from_secs(60), || landed().is_ok_and(|landed| landed > 0));

    let writer = sandbox.root.join("agent1");
    let cases =
        [("a free file", "dir1/file1.txt"), ("the writer's own file", "src/m1/f1.rs"), ("a held file", "src/m2/f2.rs")];
    let mut payloads = Vec::new();
    for (number, (_, file)) in cases.iter().enumerate() {
        let payload = json!({"cwd": writer, "hook_event_name": "PreToolUse", "tool_name": "Edit",
            "tool_input": {"file_path": writer.join(file), "old_string": "a", "new_string": "b"}});
        payloads.push(sandbox.root.join(format!("payload{number}.json")));
        std::fs::write(&payloads[number], payload.to_string())?;
    }
    let (mut git, mut hooks, landed_before) = (Vec::new(), cases.map(|_| Vec::new()), landed()?);
    for _ in 0..options.calls {
        let mut baseline = sandbox.git(["rev-parse", "--git-common-dir"]);
        git.push(timed(|| baseline.current_dir(&writer).run())?);
        for (((name, _), payload), samples) in cases.iter().zip(&payloads).zip(&mut hooks) {
            let (mut hook, mut said) = (sandbox.command("land"), String::new());
            hook.args(["hook", "claude"]).current_dir(&writer).stdin(std::fs::File::open(payload)?);
            samples.push(timed(|| hook.run().map(|output| said = output))?);
            ensure!(said.contains("\"deny\"") == name.contains("held"), "the hook misjudged {name}: {said}");
        }
    }
    ensure!(runner.try_wait()?.is_none(), "the runner ran out of work before the end");
    let landings = landed()? - landed_before;
    runner.kill().and_then(|()| runner.wait())?;

    let ms = |samples: &[f64], percent| format!("{:.1} ms", percentile(samples, percent) * 1000.0);
    let mut table = Table::new(&["process", "median", "p95", "p95 over git's", "target", "met"]);
    table.row(&[&"`git rev-parse --git-common-dir`", &ms(&git, 50), &ms(&git, 95), &"1.0 ×", &"", &""]);
    for ((name, _), samples) in cases.iter().zip(&hooks) {
        let ratio = percentile(samples, 95) / percentile(&git, 95);
        let (name, met) = (format!("`land hook claude`, {name}"), if ratio <= TARGET { "yes" } else { "no" });
        table.row(&[
            &name,
            &ms(samples, 50),
            &ms(samples, 95),
            &format!("{ratio:.1} ×"),
            &format!("≤ {TARGET} ×"),
            &met,
        ]);
    }
    println!(
        "{} live claims, {} calls of each kind, {landings} landings meanwhile.\n\n{table}",
        options.claims, options.calls
    );
    Ok(())
}

fn hand_out_claims(sandbox: &Sandbox, claims: usize) -> Result<()> {
    for agent in 0..AGENTS {
        let worktree = sandbox.root.join(format!("agent{agent}"));
        sandbox.git(["worktree", "add", "--quiet"]).arg(&worktree).run()?;
        let scope = |n: usize| match n / AGENTS % 10 {
            9 => format!("lib/m{n}/**/*.rs"),
            _ => format!("src/m{}/f{n}.rs", n % 100),
        };
        let scopes: Vec<String> = (agent..claims).step_by(AGENTS).map(scope).collect();
        for some in scopes.chunks(1000) {
            sandbox.land(["claim", "-i", "benchmark"]).args(some).current_dir(&worktree).run()?;
        }
    }
    Ok(())
}
