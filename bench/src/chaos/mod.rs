//! Agents enqueue, cancel and supersede while the processes under them are killed, stopped and
//! taken over. A checker that never opens the store then judges what git holds.

mod agents;
mod backlog;
mod checker;
mod faults;
mod forge;
mod mess;
mod pace;

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, anyhow, bail, ensure};

use crate::support::{Run, Sandbox, Table};

const RETRIES: usize = 1;
/// An unfenced runner does harm only when it wins a race, so a short run may pass by luck.
const UNFENCED_RUNS: usize = 8;

/// A main branch with its staging.
#[derive(Clone, Copy, PartialEq)]
struct Target {
    main: &'static str,
    staging: &'static str,
    /// A ref that stays where the target began.
    start: &'static str,
}

const MAIN: Target = Target { main: "main", staging: "staging", start: "refs/heads/main" };
const STABLE: Target = Target { main: "stable", staging: "staging-stable", start: "refs/tags/v1" };
const TARGETS: &str = "[[targets]]\nmain = 'stable'\n";

/// Notes each tree that it passes.
const GATE: &str = r#"
tree=$(git rev-parse 'HEAD^{tree}') || exit
sleep 0.05
for file in *.bad; do [ -e "$file" ] && exit 1; done
echo "$tree" >>"$SANDBOX/greens"
"#;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 32)]
    agents: usize,
    /// At least this many; the agents go on until every fault has been dealt
    #[arg(long, default_value_t = 1000)]
    entries: usize,
    /// At least this many kills, stops and takeovers
    #[arg(long, default_value_t = 500)]
    faults: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Let the gates leave ignored files about and run git commands, and gate each landed tree again in a fresh clone
    #[arg(long)]
    messy_gates: bool,
    /// Let main take only pull requests, which the runner opens and a reviewer adds to and squashes
    #[arg(long)]
    pull_requests: bool,
    /// Remove the lease's fence, and succeed only if the checker notices. Needs a debug build of land
    #[arg(long)]
    no_fence: bool,
}

pub fn run(land: &Path, options: &Options) -> Result<()> {
    if !options.no_fence {
        ensure!(violations_in_a_run(land, options)? == 0, "a guarantee was broken");
        return Ok(());
    }
    for _ in 0..UNFENCED_RUNS {
        if violations_in_a_run(land, options)? > 0 {
            return Ok(());
        }
    }
    bail!("the checker did not notice that the fence was gone")
}

fn violations_in_a_run(land: &Path, options: &Options) -> Result<usize> {
    let sandbox = Sandbox::new(land)?;
    let gate = if options.messy_gates { mess::GATE } else { GATE };
    let (remote, promote) = if options.pull_requests { (forge::REMOTE_KEY, forge::PROMOTE_TABLE) } else { ("", "") };
    let policy = format!("{remote}[gate]\ncommand = '''{gate}'''\nslots = 2\nretries = {RETRIES}\n{promote}{TARGETS}");
    sandbox.create_repo(&policy, 10)?;
    if options.messy_gates {
        mess::furnish(&sandbox)?;
    }
    let mut forge = options.pull_requests.then(|| forge::Forge::set_up(&sandbox)).transpose()?;
    // A commit of its own, by which `land` knows the branches that are meant for it.
    sandbox.commit([(STABLE.main.to_owned(), vec![("version".into(), "1.0.1".into())])], Some(MAIN.main))?;
    sandbox.git(["branch", STABLE.staging, STABLE.main]).run()?;
    sandbox.git(["update-ref", STABLE.start, STABLE.main]).run()?;
    let backlog = backlog::Backlog::prepare(&sandbox, options)?;
    let belongings = mess::Belongings::of(&sandbox)?;
    let (pace, began) = (pace::Pace::new(options), Instant::now());
    let (journal, faults::Dealt { counts: faults, killed_trains }) = std::thread::scope(|scope| {
        let faults = scope.spawn(|| faults::inject(&sandbox, options, &pace));
        let reviews = forge.as_mut().map(|forge| scope.spawn(|| forge.review_until_over(&pace)));
        let journal = agents::work(&sandbox, options, &pace, backlog);
        pace.end();
        reviews.map_or(Ok(()), |reviews| reviews.join().map_err(|_| anyhow!("the forge panicked"))?)?;
        anyhow::Ok((journal?, faults.join().map_err(|_| anyhow!("the fault injector panicked"))??))
    })?;
    let on_forge = forge.as_mut().map(|forge| forge.finish(&journal.fates)).transpose()?;
    let mut findings = checker::check(&sandbox, &journal, &killed_trains)?;
    findings.violations.extend(on_forge.into_iter().flatten());
    findings.violations.extend(belongings.violations(&sandbox, &journal.fates)?);
    if options.messy_gates {
        findings.gate_again(&sandbox)?;
    }
    sandbox.git(["fsck", "--no-dangling"]).run()?;

    let mut table = Table::new(&["measure", "count"]);
    for state in ["landed", "rejected", "cancelled", "superseded"] {
        table.row(&[&format!("entries {state}"), &journal.fates.iter().filter(|fate| fate.state == state).count()]);
    }
    let is_on_stable = |fate: &&agents::Fate| fate.state == "landed" && fate.change.target == STABLE;
    table.row(&[&"entries landed on the second target", &journal.fates.iter().filter(is_on_stable).count()]);
    faults.iter().for_each(|(fault, count)| table.row(&[fault, count]));
    table.row(&[&"faults in all", &faults.values().sum::<usize>()]);
    table.row(&[&"pauses that an agent resumed", &journal.pauses]);
    table.row(&[&"good entries rejected after two of their gates were killed", &findings.killed_twice]);
    table.row(&[&"moves of staging", &findings.moves.len()]);
    forge.iter().for_each(|forge| table.row(&[&"pull requests merged", &forge.merged]));
    table.row(&[&"seconds", &began.elapsed().as_secs()]);
    table.row(&[&"violations", &findings.violations.len()]);
    println!("{table}");
    findings.violations.iter().take(10).for_each(|violation| println!("violation: {violation}"));

    ensure!(!pace.owes_faults(), "the spare entries ran out before the faults had found their victims");
    Ok(findings.violations.len())
}

/// `land`, without its fence if the run is to show the checker failing.
fn land(sandbox: &Sandbox, options: &Options, args: &[&str]) -> std::process::Command {
    let mut command = sandbox.land(args);
    command.envs(options.no_fence.then_some(("LAND_FAILPOINT", "no-fence")));
    command
}
