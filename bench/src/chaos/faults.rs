//! Kills, stops and takeovers, aimed only at the sandbox's own processes.

use std::collections::BTreeMap;
use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::Result;
use land_runner::os::ProcessId;
use land_runner::process::wait_until;
use nix::sys::signal::Signal;

use super::pace::Pace;
use super::{Options, land};
use crate::support::Sandbox;

#[derive(Clone, Copy, PartialEq)]
enum Victim {
    Runner,
    Gate,
    Git,
    /// An agent's `enqueue` or `cancel`.
    Command,
}

#[derive(Clone, Copy, PartialEq)]
enum Blow {
    Kill,
    Stop,
    Takeover,
}

const FAULTS: [(&str, Victim, Blow); 8] = [
    ("runners stopped and taken over", Victim::Runner, Blow::Takeover),
    ("runners killed", Victim::Runner, Blow::Kill),
    ("runners stopped for a while", Victim::Runner, Blow::Stop),
    ("gates killed", Victim::Gate, Blow::Kill),
    ("gates stopped for a while", Victim::Gate, Blow::Stop),
    ("git children killed", Victim::Git, Blow::Kill),
    ("git children stopped for a while", Victim::Git, Blow::Stop),
    ("agents' commands killed", Victim::Command, Blow::Kill),
];

#[derive(Default)]
pub struct Dealt {
    /// How often each fault found a victim.
    pub counts: BTreeMap<&'static str, usize>,
    /// The branches of each gate that was killed, or whose own git was.
    pub killed_trains: Vec<Vec<String>>,
}

pub fn inject(sandbox: &Sandbox, options: &Options, pace: &Pace) -> Result<Dealt> {
    let mut random = fastrand::Rng::with_seed(options.seed);
    let (mut dealt, mut successors) = (Dealt::default(), Vec::<Child>::new());
    while !pace.is_over() {
        std::thread::sleep(Duration::from_millis(random.u64(5..200)));
        successors.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
        if pace.is_ahead_with_faults() {
            continue;
        }
        // Only a takeover can show a missing fence.
        let (name, victim, blow) = FAULTS[if options.no_fence { 0 } else { random.usize(..FAULTS.len()) }];
        let mut target = None;
        if !wait_until(Duration::from_millis(300), || {
            target = random.choice(find(sandbox, victim));
            target.is_some()
        }) {
            continue;
        }
        let Some(target) = target else { continue };
        // It reads as empty in the middle of an `exec`, and a gate killed unnoticed would look like unfair blame.
        let environment = std::fs::read(format!("/proc/{}/environ", target.pid)).unwrap_or_default();
        if environment.is_empty() {
            continue;
        }
        dealt.killed_trains.extend(train_in(&String::from_utf8_lossy(&environment)).filter(|_| blow == Blow::Kill));
        target.signal(if blow == Blow::Kill { Signal::SIGKILL } else { Signal::SIGSTOP });
        if blow == Blow::Takeover {
            let lease = || git2::Repository::open(&sandbox.repo).ok()?.refname_to_id("refs/land/lease").ok();
            let (before, mut takeover) = (lease(), land(sandbox, options, &["run", "--takeover"]));
            successors.push(takeover.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
            wait_until(Duration::from_secs(10), || lease() != before);
        }
        if blow != Blow::Kill {
            std::thread::sleep(Duration::from_millis(random.u64(..400)));
            target.signal(Signal::SIGCONT);
        }
        *dealt.counts.entry(name).or_default() += 1;
        pace.count_fault();
    }
    // The checker reports any that do not end.
    wait_until(Duration::from_secs(30), || successors.iter_mut().all(|child| !matches!(child.try_wait(), Ok(None))));
    Ok(dealt)
}

fn train_in(environment: &str) -> Option<Vec<String>> {
    let branches = environment.split('\0').find_map(|variable| variable.strip_prefix("LAND_BRANCHES="))?;
    Some(branches.lines().map(str::to_owned).collect())
}

fn find(sandbox: &Sandbox, wanted: Victim) -> Vec<ProcessId> {
    let role = |pid: u32| {
        let command_line = std::fs::read_to_string(format!("/proc/{pid}/cmdline")).ok()?;
        match command_line.split('\0').collect::<Vec<_>>()[..] {
            ["git", ..] => Some(Victim::Git),
            ["sh", "-c", script, ..] if script.contains("greens") => Some(Victim::Gate),
            [_, "run", ..] => Some(Victim::Runner),
            [_, "enqueue" | "cancel", ..] => Some(Victim::Command),
            _ => None,
        }
    };
    sandbox.processes().into_iter().filter(|&pid| role(pid) == Some(wanted)).map(ProcessId::of).collect()
}
