//! `land status`.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime};

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::support::{TestRepo, signal, wait_for, wait_until};

fn attention(repo: &TestRepo) -> Value {
    repo.json(["status"])["attention"].clone()
}

fn age(path: impl AsRef<Path>, minutes: u64) {
    let then = SystemTime::now() - Duration::from_secs(60 * minutes);
    File::options().write(true).open(path).unwrap().set_modified(then).unwrap();
}

#[test]
fn an_empty_queue_has_the_promised_fields_and_says_how_to_begin() {
    let repo = TestRepo::new();
    let status = repo.json(["status"]);
    assert_eq!(status["staging"], json!({"branch": "staging", "commit": repo.rev("staging")}));
    assert_eq!(status["main"], json!({"branch": "main", "commit": repo.rev("main")}));
    for field in ["runner", "paused", "attention"] {
        assert_eq!(status.get(field), Some(&Value::Null), "{field}");
    }
    assert_eq!(status["entries"], json!([]));
    repo.land(["status"]).says("is level with main").says("land enqueue");
}

#[test]
fn waiting_entries_are_in_riding_order_and_looking_starts_nothing() {
    let repo = TestRepo::new();
    let branch = repo.branch("first").write("a.txt", "a");
    branch.enqueue();
    repo.quick_branches([("urgent", "b")]);
    repo.land(["enqueue", "urgent", "--no-run", "--priority", "5"]).success();
    // Git would rewrite an index whose files are newer than it knows.
    age(branch.path("a.txt"), 1);
    let index = branch.git(["rev-parse", "--path-format=absolute", "--git-path", "index"]);
    let before = std::fs::read(&index).unwrap();

    let status = branch.json(["status"]);
    assert_eq!((&status["queue"][0]["entry"], &status["queue"][1]["entry"]), (&json!(2), &json!(1)));
    assert_eq!((&status["attention"]["code"], &status["attention"]["hint"]), (&json!("no_runner"), &json!("land run")));
    assert_eq!(std::fs::read(&index).unwrap(), before);
    assert_eq!(repo.json(["events", "--kind", "runner_started"])["events"], json!([]));

    repo.land(["pause", "--reason", "release day"]).success();
    repo.land(["status"]).says("release day").says("next: land resume");
}

#[test]
fn a_running_train_has_its_times_and_the_queue_its_waits() {
    let repo = TestRepo::with_settings("[train]\nmax_cars = 1");
    let names = repo.quick_branches(["past", "riding", "next", "last"].map(|name| (name, "fine")));
    repo.enqueue_all(&names[..1]);
    repo.land(["run"]).success();
    repo.database().execute("UPDATE runs SET started_at = ended_at - 1000000", ()).unwrap();
    repo.hold_gate();
    repo.enqueue_all(&names[1..]);
    let _runner = repo.spawn(["run"]);
    repo.wait_for_gate(2);

    let status = repo.json(["status"]);
    assert_eq!((&status["runs"][0]["entries"], &status["usual_gate_seconds"]), (&json!([2]), &json!(1000.0)));
    assert_eq!((&status["ahead"], &status["attention"]), (&json!({"entries": 1, "commits": 1}), &Value::Null));
    let gates = |place: &Value| (place["expected_wait_seconds"].as_f64().unwrap() / 1000.0).round();
    assert_eq!(status["queue"].as_array().unwrap().iter().map(gates).collect::<Vec<_>>(), [1.0, 2.0, 3.0]);
    repo.land(["status"]).says("Testing a train of 1 car").says("of about 16m 40s").says("in ~3").says("land promote");
}

#[test]
fn a_silent_gate_and_a_lifeless_runner_are_named_and_left_alone() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("slow", "fine")]));
    repo.hold_gate();
    let runner = repo.spawn(["run"]);
    repo.wait_for_gate(1);
    let status = repo.json(["status"]);
    assert_eq!(status["attention"], Value::Null);

    let silent = wait_for("the gate counts as silent", || {
        age(status["runs"][0]["log"].as_str().unwrap(), 20);
        Some(attention(&repo)).filter(|attention| attention["code"] == "gate_silent")
    });
    assert!(silent["hint"].as_str().unwrap().starts_with("land show 1 --log; if it hangs: land cancel 1"), "{silent}");
    assert!(silent["message"].as_str().unwrap().starts_with("the gate on slow (#1) has"), "{silent}");

    signal(runner.pid(), Signal::SIGSTOP);
    wait_until("the runner counts as stuck", || {
        age(repo.state_dir().join(format!("lease/{}.lock", status["runner"]["epoch"])), 2);
        attention(&repo)["code"] == "runner_stuck"
    });
    repo.land(["status"]).says("no sign of life for 2m").says("next: land run --takeover");

    signal(runner.pid(), Signal::SIGCONT);
    repo.release_gate();
    runner.finish().success();
    assert_eq!((repo.landed(), repo.gate_runs().len()), (vec!["slow".to_owned()], 1));
}

#[test]
fn it_works_under_a_broken_policy_and_says_how_to_mend_it() {
    let repo = TestRepo::with_policy("staging = 'next'\n[gate]\ncommand = 'true'\n");
    repo.enqueue_all(&repo.quick_branches([("done", "fine")]));
    repo.land(["run"]).success();
    repo.commit_file(".land.toml", "[gate\n");
    let status = repo.json(["status"]);
    assert_eq!((&status["staging"]["branch"], &status["entries"][0]["state"]), (&json!("next"), &json!("landed")));
    assert_eq!(status["attention"]["code"], "bad_policy");
    repo.land(["status"]).success().says("commit a correct .land.toml");
    repo.land(["show", "done"]).success();
}

#[test]
fn a_failed_automatic_promote_is_shown_until_one_succeeds() {
    let repo = TestRepo::with_settings("[promote]\nauto = true\ncommand = 'test -e \"$SANDBOX/mended\"'");
    repo.enqueue_all(&repo.quick_branches([("one", "fine")]));
    repo.land(["run"]).success();
    let failed = attention(&repo);
    assert_eq!((&failed["code"], &failed["stops_the_queue"]), (&json!("promote_failed"), &json!(false)));
    repo.land(["status"]).says("the last promote was red").says("exited with status 1");
    repo.sandbox.write("mended", "");
    repo.land(["promote"]).success();
    assert_eq!(attention(&repo), Value::Null);
}

#[test]
fn an_automatic_promote_that_is_blocked_says_by_what() {
    let repo = TestRepo::with_settings("[promote]\nauto = true");
    repo.enqueue_all(&repo.quick_branches([("one", "fine")]));
    repo.save("one.txt", "in the way");
    repo.land(["run"]).success();
    repo.land(["status"]).says("the automatic promote failed").says("one.txt");
    std::fs::remove_file(repo.path("one.txt")).unwrap();
    repo.land(["promote"]).success();
    assert_eq!(attention(&repo), Value::Null);
}

#[test]
fn an_entry_that_lacks_a_review_needs_a_reviewer_and_no_runner() {
    let repo = TestRepo::with_settings("[review]\nrequired = 1");
    repo.enqueue_all(&repo.quick_branches([("unseen", "fine")]));
    assert_eq!(attention(&repo)["code"], "review_needed");
    repo.land(["status"]).says("needs a review").says("land review 1");
}

#[test]
fn any_text_fits_80_columns_and_steers_no_terminal() {
    let repo = TestRepo::new();
    let long = "枝".repeat(50);
    let names = repo.quick_branches((0..30).map(|n| (format!("{long}-{n}"), "fine")));
    let text = format!("\x1b[2J\x07{}\nmore", "summary ".repeat(30));
    let flags = ["enqueue", "--no-run", "--agent", &long, "-m", &text];
    repo.land(flags.into_iter().chain(names.iter().map(String::as_str))).success();
    repo.land(["cancel", "1"]).success();
    repo.land(["claim", &format!("src/{long}"), "-i", &text]).success();
    let shown = repo.land(["status"]).says("Claims").says("Recent").says("and 9 more").stdout;
    for line in shown.lines() {
        assert!(line.width() <= 80 && !line.contains(char::is_control), "{line:?}");
    }
    assert!(repo.land(["status", "--all"]).stdout.contains("#30"));
}

#[test]
fn only_recent_entries_are_listed_unless_all_are_asked_for() {
    let repo = TestRepo::new();
    let names = repo.quick_branches((0..25).map(|n| (format!("b{n}"), "fine")));
    repo.enqueue_all(&names);
    repo.land(["cancel"].into_iter().chain(names[1..].iter().map(String::as_str))).success();
    let recent = repo.json(["status"])["entries"].as_array().unwrap().clone();
    assert_eq!((recent.len(), &recent[0]["state"], repo.entries().len()), (21, &json!("queued"), 25));
    assert!(recent.is_sorted_by_key(|entry| entry["id"].as_i64()));
}

#[test]
fn watching_prints_one_line_for_each_change() {
    let repo = TestRepo::new();
    let watcher = repo.spawn(["status", "--watch", "--json"]);
    wait_until("the first status is there", || watcher.stdout().ends_with('\n'));
    repo.land(["pause"]).success();
    wait_until("the pause is told", || watcher.stdout().contains("manual"));
    watcher.signal(Signal::SIGINT);
    let told = watcher.finish().success().stdout;
    let paused = told.lines().map(|line| !serde_json::from_str::<Value>(line).unwrap()["paused"].is_null());
    assert_eq!(paused.collect::<Vec<_>>(), [false, true]);
}
