//! Which gate runs the queue makes, whom it blames, and what it says of them afterwards.

mod affected;
mod blame;
mod cache;
mod flakes;
mod merging;
mod probes;
mod red_base;
mod regenerate;
mod search;
mod slots;
mod stats;
mod suite;
mod trials;

use crate::support::TestRepo;

/// Enqueues `c0`, `c1`, …, each adding one file. Those numbered in `bad` are red.
fn backlog(repo: &TestRepo, cars: usize, bad: &[usize]) -> Vec<String> {
    let car = |number| (format!("c{number}"), if bad.contains(&number) { "BAD" } else { "fine" });
    let names = repo.quick_branches((0..cars).map(car));
    repo.enqueue_all(&names);
    names
}

/// The branches in each gate run so far, by the gate's own account.
fn trains(repo: &TestRepo) -> Vec<String> {
    repo.gate_runs().into_iter().map(|run| run.branches.join(" ")).collect()
}

/// The usual gate, after these lines of shell.
fn gate_after(lines: &str) -> String {
    format!("command = '''\n{lines}\nsh \"$SANDBOX/gate.sh\"'''")
}

/// The usual gate, which also runs these lines of shell when it is red.
fn repo_that_says(lines: &str) -> TestRepo {
    TestRepo::with_policy(&format!("[gate]\ncommand = '''\nsh \"$SANDBOX/gate.sh\" && exit\n{lines}\nexit 1'''\n"))
}

/// Makes the gate's log name the first bad file.
const NAME_THE_CULPRIT: &str = r#"printf '\033[31merror\033[0m: %s:1\n' "$PWD/$(grep -l BAD *.txt | head -n 1)""#;
