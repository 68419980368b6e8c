//! The JSON API does what the commands do.

use serde_json::{Value, json};

use super::http::Server;
use crate::support::TestRepo;

fn ids(list: &Value) -> Vec<i64> {
    list.as_array().unwrap().iter().map(|item| item["id"].as_i64().unwrap()).collect()
}

#[test]
fn a_queue_is_worked_and_read_through_the_api() {
    let repo = TestRepo::new();
    let names = repo.quick_branches([("team/good", "fine"), ("bad", "BAD"), ("unwanted", "fine")]);
    let server = Server::start(&repo);
    let mut verdicts = server.stream("?kind=landed,rejected", &[]);

    assert_eq!(server.post("/v1/pause", json!({}))["paused"]["reason"], "manual");
    let body = json!({"branches": names, "summary": "By API", "no_run": true}).to_string();
    let entry = &server.ask("POST /v1/enqueue", &[("Land-Agent", "robot")], body).json(200)["entries"][0];
    assert_eq!((&entry["agent"], &entry["summary"]), (&json!("robot"), &json!("By API")));
    assert_eq!(server.post("/v1/cancel", json!({"entries": [3]}))["entries"][0]["state"], "cancelled");
    server.post("/v1/resume", json!({}));
    let (landed, rejected) = (verdicts.next().unwrap(), verdicts.next().unwrap());
    assert_eq!((&landed["entry"], &rejected["entry"]), (&json!(1), &json!(2)));
    repo.wait_for_runner_to_end();

    assert_eq!(server.get("/v1/status"), repo.json(["status"]));
    assert_eq!(server.get("/v1/entries/team%2Fgood?log=true"), repo.json(["show", "1", "--log"]));
    assert_eq!(server.get("/v1/stats?since=1h")["landed"], 1);
    server.ask("POST /v1/cancel", &[], r#"{"entries": ["team/good"]}"#).fails_with(409, "too_late");

    let page = server.get("/v1/entries?limit=2");
    assert_eq!(ids(&page["entries"]), [3, 2]);
    assert_eq!(ids(&server.get(&format!("/v1/entries?before={}", page["next_before"]))["entries"]), [1]);
    assert_eq!(ids(&server.get("/v1/entries?state=rejected&agent=robot")["entries"]), [2]);

    let runs = server.get("/v1/runs");
    assert_eq!(runs["searches"], json!([{"runs": ids(&runs["runs"]), "entries": [1, 2]}]));
    let (whole, end) = (server.get("/v1/runs/1/log"), server.get("/v1/runs/1/log?from=-9"));
    assert_eq!(whole["text"], std::fs::read_to_string(runs["runs"][0]["log"].as_str().unwrap()).unwrap());
    assert_eq!((&end["text"], &end["complete"]), (&json!("status 1\n"), &json!(true)));

    let (mut paged, mut after) = (Vec::new(), json!(0));
    loop {
        let page = server.get(&format!("/v1/events?limit=7&after={after}"));
        paged.extend(ids(&page["events"]));
        after = page["resume_after"].clone();
        if page["more"] == false {
            break;
        }
    }
    assert_eq!(paged, ids(&repo.json(["events"])["events"]));
    let mut resumed = server.stream("?after=0&entry=bad", &[("Last-Event-ID", &landed["id"].to_string())]);
    assert!(resumed.next().unwrap()["id"].as_i64() > landed["id"].as_i64());
}

#[test]
fn claims_and_the_radar_are_there_too() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    let claim = json!({"scopes": ["src/a.rs"], "intent": "tidy"}).to_string();
    server.ask("POST /v1/claim", &[("Land-Agent", "ann")], &claim).json(200);
    assert_eq!(server.ask("POST /v1/claim", &[("Land-Agent", "bob")], &claim).json(409)["holders"][0]["agent"], "ann");
    assert_eq!(server.get("/v1/claims")["claims"], repo.json(["status"])["claims"]);
    assert_eq!(
        server.ask("POST /v1/release", &[("Land-Agent", "ann")], "").json(200)["released"][0]["scope"],
        "src/a.rs"
    );

    repo.branch("left").write("a.txt", "left");
    repo.branch("right").write("a.txt", "right");
    let radar = server.get("/v1/radar");
    assert_eq!((&radar["ok"], &radar["conflicts"][0]["files"]), (&json!(false), &json!(["a.txt"])));
}
