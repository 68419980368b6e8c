//! How often a flaky test gets a good branch rejected, when branches arrive one by one in a new repository.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::support::{Run, Sandbox, Table};

/// Two tests, of which one fails when the next line of a seeded list says so. It serves as `rerun` too.
const TESTS: &str = r#"echo >>"$SANDBOX/runs"
failure=$(sed -n "$(wc -l <"$SANDBOX/runs")p" "$SANDBOX/luck")
[ -z "${LAND_REPORT-}" ] || [ "$1" = silent ] ||
    echo "<testsuite><testcase name='steady'/><testcase name='flaky'>$failure</testcase></testsuite>" >"$LAND_REPORT"
[ -z "$failure" ]
"#;
const RUNS_FOR_A_BRANCH: usize = 200;

#[derive(clap::Args)]
pub struct Options {
    /// Each begins with no history of the flake
    #[arg(long, default_value_t = 25)]
    repositories: u64,
    /// Branches in each, all good
    #[arg(long, default_value_t = 80)]
    branches: usize,
    /// How often in a hundred runs the test fails
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u8).range(0..100))]
    percent: u8,
    /// A release without probes, to play the same flakes beside it
    #[arg(long, value_name = "LAND")]
    beside: Option<PathBuf>,
}

#[derive(Default)]
struct Harm {
    rejected: usize,
    pauses: usize,
    commands: usize,
}

pub fn run(land: &Path, options: &Options) -> Result<()> {
    let silent = "command = 'sh \"$SANDBOX/tests.sh\" silent'";
    let reporting = "command = 'sh \"$SANDBOX/tests.sh\" report'\nrerun = 'sh \"$SANDBOX/tests.sh\" report'";
    let mut queues = vec![("with reports", land.to_owned(), reporting), ("without", land.to_owned(), silent)];
    if let Some(older) = &options.beside {
        queues.push(("older land", older.canonicalize()?, silent));
    }
    let all = options.branches * usize::try_from(options.repositories)?;
    let mut table = Table::new(&["gate", "good branches rejected", "pauses", "runs and probes a branch"]);
    for (name, land, keys) in queues {
        let mut harm = Harm::default();
        for seed in 0..options.repositories {
            play(&land, keys, options, seed, &mut harm)?;
        }
        let rejected = format!("{:.2}% ({} of {all})", 100.0 * harm.rejected as f64 / all as f64, harm.rejected);
        table.row(&[&name, &rejected, &harm.pauses, &format!("{:.1}", harm.commands as f64 / all as f64)]);
    }
    println!("{table}");
    Ok(())
}

fn play(land: &Path, keys: &str, options: &Options, seed: u64, harm: &mut Harm) -> Result<()> {
    let sandbox = Sandbox::new(land)?;
    let mut random = fastrand::Rng::with_seed(seed);
    let line = |_| if random.u8(..100) < options.percent { "<failure/>\n" } else { "\n" };
    std::fs::write(sandbox.root.join("luck"), String::from_iter((0..options.branches * RUNS_FOR_A_BRANCH).map(line)))?;
    std::fs::write(sandbox.root.join("tests.sh"), TESTS)?;
    sandbox.create_repo(&format!("[gate]\n{keys}\n"), 0)?;
    let names = Vec::from_iter((0..options.branches).map(|number| format!("good-{number}")));
    let files = names.iter().map(|name| (name.clone(), vec![(name.clone(), "good\n".to_owned())]));
    sandbox.commit(files, Some("refs/heads/main"))?;

    for name in &names {
        sandbox.land(["enqueue", "--no-run", name]).run()?;
        loop {
            let ended = sandbox.land(["run"]).output()?;
            match ended.status.code() {
                Some(0) => break,
                Some(4) => harm.pauses += 1,
                _ => bail!("land run: {}", String::from_utf8_lossy(&ended.stderr)),
            }
        }
    }
    let landed = sandbox.git(["ls-tree", "--name-only", "staging"]).run()?;
    harm.rejected += names.iter().filter(|name| !landed.lines().any(|file| file == *name)).count();
    harm.commands += std::fs::read_to_string(sandbox.root.join("runs"))?.lines().count();
    Ok(())
}
