//! `land events`.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::{TestRepo, wait_until};

/// Two entries by two agents, of which the second is cancelled, and a pause.
fn recorded() -> TestRepo {
    let repo = TestRepo::new();
    for (agent, branch) in ["ann", "bob"].iter().zip(repo.quick_branches([("a", "a"), ("b", "b")])) {
        repo.land(["enqueue", "--no-run", "--agent", agent, &branch]).success();
    }
    repo.land(["cancel", "b"]).success();
    repo.land(["pause"]).success();
    repo
}

fn kinds(repo: &TestRepo, flags: &[&str]) -> Vec<String> {
    let reply = repo.json([&["events"], flags].concat());
    reply["events"].as_array().unwrap().iter().map(|event| event["kind"].as_str().unwrap().into()).collect()
}

#[test]
fn the_record_is_filtered_and_paged() {
    let repo = recorded();
    assert_eq!(kinds(&repo, &["--entry", "b"]), ["enqueued", "cancelled"]);
    assert_eq!(kinds(&repo, &["--by", "ann"]), ["enqueued"]);
    assert_eq!(kinds(&repo, &["--agent", "bob", "--kind", "cancelled"]), ["cancelled"]);
    assert_eq!(kinds(&repo, &["--kind", "paused,cancelled", "--kind", "queued"]), ["cancelled", "paused"]);
    assert_eq!(kinds(&repo, &["--last", "2"]), ["cancelled", "paused"]);

    let page = repo.json(["events", "--limit", "2"]);
    let rest = kinds(&repo, &["--after", &page["resume_after"].to_string()]);
    assert_eq!((&page["more"], [kinds(&repo, &["--limit", "2"]), rest].concat()), (&json!(true), kinds(&repo, &[])));
    repo.land(["events"]).says("#1 a agent=ann");
    repo.land_json(["events", "--entry", "nobody"]).fails_with(2, "unknown_entry");
    repo.land_json(["events", "--after=-1"]).fails_with(2, "usage");
}

#[test]
fn following_resumes_from_an_id_and_tells_each_event_once() {
    let repo = recorded();
    let cancelled = repo.json(["events", "--kind", "cancelled"])["events"][0]["id"].to_string();
    let follower = repo.spawn(["events", "--follow", "--json", "--after", &cancelled]);
    wait_until("the past is told", || follower.stdout().contains("paused"));
    repo.land(["resume", "--no-run"]).success();
    wait_until("the news is told", || follower.stdout().contains("resumed"));
    follower.signal(Signal::SIGTERM);
    let told = follower.finish().success().stdout;
    let lines = told.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let lines: Vec<Value> = lines.map(|line| json!([line["ok"], line["kind"]])).collect();
    assert_eq!(lines, [json!([true, "paused"]), json!([true, "resumed"])]);
}

#[test]
fn verifying_names_the_first_broken_link() {
    let repo = recorded();
    let last = repo.json(["events", "--last", "1"])["events"][0].clone();
    let sound = repo.json(["events", "--verify"]);
    assert_eq!((&sound["verified"], &sound["hash"]), (&last["id"], &last["hash"]));
    let last = last["id"].as_i64().unwrap();
    for (damage, id, cause) in [
        ("DELETE FROM events WHERE id = ?", last, "is missing"),
        ("UPDATE events SET agent = 'eve' WHERE id = ?", last - 1, "does not match its hash"),
        ("DELETE FROM events WHERE id = ?", last - 2, "is missing"),
    ] {
        repo.database().execute(damage, [id]).unwrap();
        let reply = repo.land_json(["events", "--verify"]).fails_with(3, "chain_broken");
        assert_eq!(reply["broken"], json!({"id": id, "cause": cause}));
    }
}

#[test]
fn a_misspelt_kind_is_pointed_out() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    repo.land(["events", "--kind", "enqued"]).success().says("so far it has enqueued");
}
