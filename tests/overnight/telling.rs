//! What needs a person is listed in the status, and `notify.command` is told of it once.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{good_branch, retrying_after, wait_for_quiet, wait_for_sleeper};
use crate::support::{TestRepo, signal, wait_for, wait_until};

const NOTIFY: &str = r#"[notify]
command = '''
test ! -e "$SANDBOX/offline" || { echo "no route to the pager" >&2; exit 7; }
test ! -e "$SANDBOX/hang" || { touch "$SANDBOX/hanging"; sleep 999; }
cat >>"$SANDBOX/messages"'''
"#;
const AT_ONCE: &str = "[fix]\nafter = '1ms'\n";

fn messages(repo: &TestRepo) -> Vec<Value> {
    repo.sandbox.read("messages").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn told(repo: &TestRepo) -> Value {
    messages(repo).iter().map(|message| json!([message["kind"], message["entry"]])).collect()
}

#[test]
fn a_rejection_is_listed_until_it_is_enqueued_again_or_dismissed() {
    let repo = TestRepo::new();
    let [mended, _] = ["mended", "dropped"].map(|name| repo.branch(name).write(name, "BAD"));
    repo.enqueue_all(&["mended".into(), "dropped".into()]);
    repo.land(["run"]).success();
    let status = repo.json(["status"]);
    assert_eq!((&status["unanswered"], &status["attention"]["code"]), (&json!([1, 2]), &json!("unanswered")));

    mended.write("mended", "fine").enqueue();
    repo.land(["status"]).says("no runner is alive").says("nobody is taking up 1 rejection: #2");
    repo.land_json(["cancel", "--dismiss", "dropped", "mended"]).fails_with(3, "not_rejected");
    assert_eq!(
        (repo.json(["status"])["unanswered"].take(), repo.in_state("queued")),
        (json!([2]), vec!["mended".into()])
    );

    for _ in 0..2 {
        repo.land(["cancel", "--dismiss", "2"]).success().says("dropped (#2) stays rejected");
    }
    assert_eq!(repo.json(["status"])["unanswered"], json!([]));
    assert_eq!(repo.rejected(), ["mended", "dropped"]);
}

#[test]
fn a_misspelt_kind_is_pointed_out() {
    let repo = TestRepo::with_settings(&format!("{NOTIFY}on = ['attention', 'claimed', 'landed', 'promotd']"));
    for command in ["status", "doctor"] {
        repo.land([command]).says(r#"notify.on has "promotd""#).says("promoted");
    }
}

#[test]
fn an_unanswered_rejection_is_told_once_and_as_text() {
    let repo = TestRepo::with_settings(&format!("{AT_ONCE}{NOTIFY}"));
    let name = "it's-$(touch${IFS}oops)-%s";
    repo.branch(name).write("a.txt", "BAD").land(["enqueue"]).success();
    wait_for_quiet(&repo);
    good_branch(&repo, "good").land(["enqueue", "--wait"]).success();
    wait_for_quiet(&repo);

    let expected = json!({
        "kind": "unanswered",
        "message": format!("{name} (#1) was rejected: the gate exited with status 1\nNobody has taken it up."),
        "hint": "land show 1, and enqueue a fix; or give it up: land cancel --dismiss 1",
        "entry": 1,
    });
    assert_eq!(messages(&repo), [expected]);
    assert!(!repo.path("oops").exists());
}

#[test]
fn nobody_is_told_of_a_rejection_that_its_author_takes_up_in_time() {
    let repo = TestRepo::with_settings(NOTIFY);
    let branch = repo.branch("a").write("a.txt", "BAD");
    branch.land(["enqueue"]).success();
    wait_for_sleeper(&repo);
    branch.write("a.txt", "fine").land(["enqueue", "--wait"]).success();
    wait_for_quiet(&repo);
    assert_eq!(told(&repo), json!([]));
}

#[test]
fn a_failing_command_is_shown_and_tried_again() {
    let repo = TestRepo::with_settings(&format!("{AT_ONCE}{NOTIFY}"));
    repo.sandbox.write("offline", "");
    repo.enqueue_all(&repo.quick_branches([("bad", "BAD"), ("good", "fine")]));
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["good"]);
    repo.land_json(["status"]).says("notify_failed").says("exited with status 7: no route to the pager");

    repo.sandbox.remove("offline");
    wait_for_quiet(&repo);
    assert_eq!(told(&repo), json!([["unanswered", 1]]));
    assert_eq!(repo.json(["status"])["attention"]["code"], "unanswered");
}

#[test]
fn a_hanging_command_holds_up_nothing_and_its_message_outlives_the_runner() {
    let repo = retrying_after("100ms", &format!("{AT_ONCE}{NOTIFY}"));
    repo.sandbox.write("hang", "");
    repo.branch("bad").write("a.txt", "BAD").land(["enqueue"]).success();
    wait_until("the command hangs", || repo.sandbox.path("hanging").exists());
    good_branch(&repo, "good").land(["enqueue", "--wait"]).success();

    let runner = wait_for("a runner is at work", || repo.runner_pid());
    repo.sandbox.remove("hang");
    signal(runner, Signal::SIGKILL);
    wait_for_quiet(&repo);
    assert_eq!(told(&repo), json!([["unanswered", 1]]));
}

#[test]
fn a_pause_that_lasts_is_told_once_however_often_it_is_tried() {
    let repo = retrying_after("100ms", &format!("{AT_ONCE}{NOTIFY}"));
    repo.sandbox.write("outage", "");
    good_branch(&repo, "a").land(["enqueue"]).success();
    wait_until("a person is told", || repo.sandbox.read("messages").ends_with('\n'));
    repo.wait_for_gate(repo.gate_runs().len() + 1);
    repo.sandbox.remove("outage");
    wait_for_quiet(&repo);
    assert_eq!((told(&repo), repo.landed()), (json!([["paused", null]]), vec!["a".into()]));
}

#[test]
fn a_review_and_then_its_objection_are_told() {
    let repo = TestRepo::with_settings(&format!("[review]\nrequired = 1\n{AT_ONCE}{NOTIFY}"));
    good_branch(&repo, "a").land(["enqueue"]).success();
    wait_for_quiet(&repo);
    repo.land(["review", "1", "--reject", "-m", "no"]).success();
    wait_for_quiet(&repo);
    assert_eq!(told(&repo), json!([["review_needed", 1], ["unanswered", 1]]));
}

#[test]
fn a_red_promote_is_told_once_though_no_runner_saw_it() {
    let repo = TestRepo::with_settings(&format!("[promote]\ncommand = 'false'\n{NOTIFY}"));
    for name in ["a", "b"] {
        good_branch(&repo, name).land(["enqueue", "--wait"]).success();
        wait_for_quiet(&repo);
        repo.land(["promote"]).exits(3);
        wait_for_quiet(&repo);
        assert_eq!(told(&repo), json!([["promote_failed", null]]));
    }
}

#[test]
fn kinds_of_event_are_told_from_when_they_are_named() {
    let repo = TestRepo::new();
    good_branch(&repo, "before").land(["enqueue", "--wait"]).success();
    wait_for_quiet(&repo);
    std::fs::write(repo.state_dir().join("config.toml"), format!("{NOTIFY}on = ['landed', 'promoted']")).unwrap();
    repo.enqueue_all(&repo.quick_branches([("bad", "BAD"), ("good", "fine")]));
    repo.land(["run"]).success();
    repo.land(["promote"]).success();
    wait_for_quiet(&repo);
    assert_eq!(told(&repo), json!([["landed", 3], ["promoted", null]]));
    assert_eq!(messages(&repo)[0]["message"], "good (#3) landed");
}

#[test]
fn each_stop_of_the_fixing_is_told_and_so_is_giving_up_afterwards() {
    let repo = TestRepo::with_settings(&format!("{AT_ONCE}command = 'test -e \"$SANDBOX/logged-in\"'\n{NOTIFY}"));
    let times_told = |kind: &str| messages(&repo).iter().filter(|message| message["kind"] == kind).count();
    repo.branch("bad").write("a.txt", "BAD").land(["enqueue"]).success();
    wait_for_quiet(&repo);
    repo.land(["resume"]).success();
    wait_for_quiet(&repo);
    repo.sandbox.write("logged-in", "");
    repo.land(["resume"]).success();
    wait_for_quiet(&repo);
    assert_eq!(["fixing_stopped", "fix_gave_up"].map(times_told), [2, 1]);
}
