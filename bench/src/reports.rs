//! What a large test report costs the runner, in time, memory and the store's size.

use std::fmt::Write;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::support::{Run, Sandbox, Table, peak_memory_mib, percentile, timed};

/// It only copies a report, so nearly all of the time is ours.
const GATE: &str = r#"[gate]
command = 'if [ -e bad ]; then cp "$SANDBOX/red.xml" "$LAND_REPORT"; exit 1; fi; cp "$SANDBOX/green.xml" "$LAND_REPORT"'
"#;
const BRANCHES: usize = 5;

#[derive(clap::Args)]
pub struct Options {
    /// Tests in the large report
    #[arg(long, default_value_t = 100_000)]
    tests: usize,
}

pub fn run(land: &Path, options: &Options) -> Result<()> {
    let mut table = Table::new(&["tests", "a landing", "a red run", "the runner's peak", "the store"]);
    for tests in [10, options.tests] {
        let sandbox = Sandbox::new(land)?;
        sandbox.create_repo(GATE, 100)?;
        std::fs::write(sandbox.root.join("green.xml"), report(tests, false)?)?;
        std::fs::write(sandbox.root.join("red.xml"), report(tests, true)?)?;
        let names = Vec::from_iter((0..BRANCHES).map(|number| format!("good{number}")).chain(["bad".into()]));
        sandbox.commit(names.iter().map(|name| (name.clone(), vec![(name.clone(), name.clone())])), Some("main"))?;

        let mut runner = sandbox.land(["run", "--watch"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let enqueue = |name: &String| {
            sandbox.land(["enqueue", "--no-run", name]).run()?;
            sandbox.land(["wait", name]).run()
        };
        let landings = names[..BRANCHES].iter().map(|name| timed(|| enqueue(name))).collect::<Result<Vec<_>>>()?;
        ensure!(enqueue(&names[BRANCHES]).is_err(), "the bad branch landed");
        let red = timed(|| Ok(sandbox.land(["try", "bad"]).output()?))?;
        let story: Value = serde_json::from_str(&sandbox.land(["show", "--json", "bad"]).run()?)?;
        ensure!(story["entry"]["failed_tests"][0].is_object(), "the report was not read: {story}");
        let peak = peak_memory_mib(runner.id()).context("cannot read the runner's memory")?;
        runner.kill().and_then(|()| runner.wait())?;

        let size = |name: &str| sandbox.repo.join(".git/land").join(name).metadata().map_or(0, |file| file.len());
        table.row(&[
            &tests,
            &format!("{:.2} s", percentile(&landings, 50)),
            &format!("{red:.2} s"),
            &format!("{peak:.0} MiB"),
            &format!("{} KiB", (size("state.sqlite3") + size("state.sqlite3-wal")) >> 10),
        ]);
    }
    println!("{table}");
    Ok(())
}

/// As pytest writes it. In a red one, every tenth test fails with a trace of 500 bytes.
fn report(tests: usize, is_red: bool) -> Result<String> {
    let trace = "&gt;       assert total(cart) == expected_total(cart)\n".repeat(10);
    let failure = format!("<failure message=\"assert 6 == 4\">{trace}</failure>");
    let mut xml = String::from("<testsuites><testsuite name=\"pytest\">");
    for number in 0..tests {
        let class = format!("tests.checkout.test_module_{}.TestTotals", number / 100);
        let outcome = if is_red && number % 10 == 0 { failure.as_str() } else { "" };
        writeln!(
            xml,
            r#"<testcase classname="{class}" name="test_adds_up[case-{number}]" time="0.001">{outcome}</testcase>"#
        )?;
    }
    Ok(xml + "</testsuite></testsuites>")
}
