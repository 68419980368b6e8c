//! The exit status and JSON of every command, along one story.

use super::ledger::Ledger;
use super::manual::help_pages;
use crate::support::{Place, TestRepo, wait_until};

/// These speak another program's protocol, or only hold other commands.
const WITHOUT_A_REPLY: [&str; 5] = ["", "worktree", "mcp", "hook", "gate-worker"];

#[derive(Default)]
struct Story {
    ledger: Ledger,
    typed: Vec<String>,
}

impl Story {
    /// `case` tells two uses of the same command line apart.
    fn run_as(&mut self, case: &str, place: &Place, line: &str) {
        let finished = place.land_json(line.split(' '));
        let (subject, reply) = (format!("{line} {case}>"), finished.json());
        self.ledger.note(&subject, format!("exit:{}", finished.status.code().unwrap()));
        reply["error"]["code"].as_str().into_iter().for_each(|code| self.ledger.note(&subject, format!("code:{code}")));
        self.ledger.note_shape(&subject, &reply);
        self.typed.push(format!("{line} "));
    }

    fn run(&mut self, place: &Place, lines: &[&str]) {
        lines.iter().for_each(|line| self.run_as("", place, line));
    }
}

#[test]
fn every_command_keeps_its_exit_status_and_its_fields() {
    let (repo, mut story) = (TestRepo::new(), Story::default());
    story.run(&repo, &["init", "install claude", "worktree add spare", "completions bash", "demo", "nonsense"]);
    let ann = repo.branch("ann").write("README", "Ann's\n").write("left.half", "");
    let bob = repo.branch("bob").write("README", "Bob's\n");
    repo.quick_branches([("bad", "BAD"), ("idle", "")]);

    story.run(&ann, &["claim README symbol:Foo=modify -i edit", "extend"]);
    story.run(&bob, &["claim README -i too", "check README", "check other", "claim symbol:Foo=remove -i drop"]);
    story.run(&bob, &["claims", "radar", "enqueue", "resolve 1 --reason agreed", "release"]);
    story.run(&ann, &["try", "try bad", "enqueue --no-run -m summary --meta model=m", "enqueue --no-run bob bad idle"]);
    story
        .run(&bob, &["review ann --checkout", "review ann --approve --no-run -m fine", "cancel idle", "pause", "wait"]);
    story.run_as("(paused) ", &repo, "status");
    story.run(&repo, &["resume --no-run"]);

    repo.hold_gate();
    let (runs_before, runner) = (repo.gate_runs().len(), repo.spawn(["run"]));
    repo.wait_for_gate(runs_before + 1);
    wait_until("the conflict is shown", || repo.entry("bob")["waiting_for"] == "conflict");
    story.run_as("(busy) ", &repo, "status");
    story.run_as("(busy) ", &repo, "run");
    story.run(&repo, &["wait ann --timeout 0"]);
    repo.release_gate();
    runner.finish().success();

    story.run(&ann, &["wait ann", "wait bob", "wait bad", "show ann", "show bad --log --why", "notices", "sync"]);
    story.run(&bob, &["sync --onto staging"]);
    story.run(&repo, &["promote --dry-run", "promote", "revert ann --no-run", "run", "status --all", "stats"]);
    story.run(&repo, &["events", "events --verify", "doctor", "worktree list", "worktree remove bob"]);
    story.run(&repo, &["worktree remove spare", "worktree prune", "uninstall all"]);
    let maintained = TestRepo::new();
    maintained.git(["branch", "stable"]);
    maintained.commit_file(".land.toml", maintained.read(".land.toml") + "[[targets]]\nmain = 'stable'\n");
    maintained.branch("fix").write("fix.txt", "").land(["enqueue", "--wait"]).success();
    story.run(&maintained, &["backport fix --target stable --wait", "status --target stable"]);
    let _holder = repo.spawn(["build-lock", "sleep", "600"]);
    wait_until("the lock is held", || repo.json(["build-lock", "--status"])["locks"][0].is_object());
    story.run(&repo, &["build-lock --status"]);
    let server = repo.spawn(["serve", "--port", "0", "--json"]);
    wait_until("it is serving", || server.stdout().ends_with('\n'));
    story.ledger.note_shape("serve >", &serde_json::from_str(&server.stdout()).unwrap());
    story.typed.push("serve ".into());

    for (command, _) in help_pages().iter().filter(|(command, _)| !WITHOUT_A_REPLY.contains(&command.as_str())) {
        let is_told =
            command.starts_with("hook ") || story.typed.iter().any(|line| line.starts_with(&format!("{command} ")));
        assert!(is_told, "land {command} has no part in this story");
    }
    story.ledger.assert_keeps("replies");
}
