//! Work beside the queue, and faults of single entries, hold up no other entry.

use crate::support::{Background, Finished, GATE, TestRepo, is_alive, wait_for, wait_until};

/// `a` has landed, and `b` is ready to conflict with it in the generated file `lock`.
fn with_a_clash(command: &str) -> TestRepo {
    let repo = TestRepo::plain(&[]);
    repo.commit_file("lock", "");
    let repo = repo.managed(&format!("[gate]\n{GATE}\n[[regenerate]]\npaths = ['lock']\ncommand = '{command}'"));
    ["a", "b", "c"].into_iter().for_each(|name| drop(clashing(&repo, name)));
    repo.land(["enqueue", "--wait", "a"]).success();
    repo.wait_for_runner_to_end();
    repo
}

fn clashing(repo: &TestRepo, name: &str) -> String {
    let branch = repo.branch(name);
    branch.save(&format!("{name}.dep"), "");
    branch.save("lock", format!("{name}.dep\n"));
    branch.commit_all(name)
}

#[test]
fn an_outage_while_regenerating_blames_nobody_and_the_others_land() {
    let repo = with_a_clash(r#"test ! -e "$SANDBOX/down" && test ! -e "$SANDBOX/outage" && ls *.dep >lock"#);
    repo.sandbox.write("outage", "");
    repo.enqueue_all(&["b".into()]);
    repo.land(["run"]).exits(4).says("nobody is blamed");
    repo.sandbox.remove("outage");
    repo.land(["wait", "b"]).success();
    repo.wait_for_runner_to_end();

    // The command has worked now, so its failure alone shows an outage.
    repo.sandbox.write("down", "");
    repo.enqueue_all(&[vec!["c".into()], repo.quick_branches([("other", "")])].concat());
    repo.land(["run"]).exits(4).says("gate_unavailable");
    assert_eq!((repo.in_state("queued"), repo.landed().len()), (vec!["c".into()], 3));
}

#[test]
fn status_shows_a_regeneration_and_a_cancel_ends_it() {
    let repo = with_a_clash(r#"echo $$ >"$SANDBOX/pid"; exec sleep 600"#);
    repo.enqueue_all(&[vec!["b".into()], repo.quick_branches([("other", "")])].concat());
    let runner = repo.spawn(["run"]);
    let pid = wait_for("the command runs", || repo.sandbox.read("pid").trim().parse().ok());
    wait_until("the entry is shown as tested", || repo.entry("b")["state"] == "testing");
    repo.land(["status"]).success().says("regenerating");
    repo.land(["cancel", "b"]).success();
    runner.finish().success();
    assert!(repo.landed() == ["a", "other"] && !is_alive(pid));
}

#[test]
fn a_generated_file_that_both_sides_renamed_is_regenerated() {
    let lines: String = (0..50).map(|number| format!("line {number}\n")).collect();
    let repo = TestRepo::plain(&[]);
    repo.commit_file("out/0.js", &lines);
    let rule = "[[regenerate]]\npaths = ['out/**']\ncommand = 'rm -rf out; mkdir out; ls *.src >out/all.js'";
    let repo = repo.managed(&format!("[gate]\n{GATE}\n{rule}"));
    for name in ["a", "b"] {
        let branch = repo.branch(name);
        branch.git(["mv", "out/0.js", &format!("out/{name}.js")]);
        branch.save(&format!("{name}.src"), "");
        branch.commit_all(name);
        branch.enqueue();
    }
    repo.land(["run"]).success();
    assert_eq!(repo.git(["ls-tree", "-r", "--name-only", "staging", "out"]), "out/all.js");
    assert_eq!(repo.file_on("staging", "out/all.js").unwrap(), "a.src\nb.src\n");
}

#[test]
fn trains_land_while_an_automatic_promote_runs_and_the_next_takes_them_all() {
    let held = r#"echo >>"$SANDBOX/promotes"; while [ -e "$SANDBOX/hold-promote" ]; do sleep 0.02; done"#;
    let repo = TestRepo::with_settings(&format!("slots = 2\n[promote]\nauto = true\ncommand = '{held}'"));
    repo.sandbox.write("hold-promote", "");
    let before = repo.rev("main");
    for name in repo.quick_branches([("a", ""), ("b", ""), ("c", "")]) {
        repo.land(["enqueue", "--wait", &name]).success();
        wait_until("the first promote runs", || !repo.sandbox.read("promotes").is_empty());
    }
    assert_eq!(repo.rev("main"), before);
    repo.sandbox.remove("hold-promote");
    repo.wait_for_runner_to_end();
    assert_eq!((repo.rev("main"), repo.sandbox.read("promotes").lines().count()), (repo.rev("staging"), 2));
}

#[test]
fn a_runner_that_was_replaced_before_its_promote_moves_nothing() {
    let repo = TestRepo::with_settings("[promote]\nauto = true");
    repo.enqueue_all(&repo.quick_branches([("a", "")]));
    let before = repo.rev("main");
    let old = Background::start(repo.command("land", ["run"]).env("LAND_FAILPOINT", "before-intent:stop:2"));
    super::wait_until_stopped(&old);
    repo.land(["pause"]).success();
    repo.land(["run", "--takeover"]).exits(4);
    old.signal(nix::sys::signal::Signal::SIGCONT);
    old.finish().exits(4).says("taken over");
    assert_eq!((repo.landed().len(), repo.rev("main")), (1, before));
}

#[test]
fn a_panic_in_a_gates_thread_is_no_verdict() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("a", "")]));
    Finished::of(repo.command("land", ["run"]).env("LAND_FAILPOINT", "slot-ready:panic")).success();
    let results = repo.json(["show", "a"])["runs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|run| run["result"].clone())
        .collect::<Vec<_>>();
    assert_eq!(results, ["unavailable", "green"]);
}
