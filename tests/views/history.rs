//! What the dashboard asks in order to look back: the history, single runs, and what an entry holds up.

use serde_json::{Value, json};

use super::http::Server;
use crate::support::TestRepo;

fn ids(list: &Value) -> Vec<i64> {
    list.as_array().unwrap().iter().map(|item| item["id"].as_i64().unwrap()).collect()
}

#[test]
fn the_history_is_searched_and_filtered() {
    let repo = TestRepo::new();
    let names = repo.quick_branches([("shipped", "fine"), ("Staged_one", "fine"), ("bad", "BAD"), ("open", "fine")]);
    repo.land(["enqueue", "--no-run", &names[0], "-m", r#"Take 10% "off""#]).success();
    repo.land(["run"]).success();
    repo.land(["promote"]).success();
    repo.land(["enqueue", "--no-run", &names[1], &names[2]]).success();
    repo.land(["run"]).success();
    repo.land(["enqueue", "--no-run", &names[3]]).success();
    let server = Server::start(&repo);
    let commit = repo.json(["show", "2"])["entry"]["landed_commit"].as_str().unwrap()[..10].to_owned();

    for (query, expected) in [
        ("settled=true", &[3, 2, 1][..]),
        ("settled=false", &[4]),
        ("ahead=true", &[2]),
        ("target=main&search=", &[4, 3, 2, 1]),
        ("search=sTAGED_", &[2]),
        ("search=%25", &[1]),
        ("search=%22off%22+shipped", &[1]),
        ("search=%22off%22+bad", &[]),
        ("search=%233", &[3]),
        ("search=%5B", &[]),
        (&format!("search={commit}"), &[2]),
        ("settled=true&before=3&limit=1", &[2]),
    ] {
        assert_eq!(ids(&server.get(&format!("/v1/entries?{query}"))["entries"]), expected, "{query}");
    }
    for path in ["status", "entries", "runs", "stats"] {
        server.ask(&format!("GET /v1/{path}?target=nowhere"), &[], "").fails_with(400, "unknown_target");
    }

    let runs = server.get("/v1/runs");
    let promote = runs["runs"].as_array().unwrap().iter().find(|run| run["purpose"] == "promote").unwrap();
    assert_eq!(&server.get(&format!("/v1/runs/{}", promote["id"]))["run"], promote);
    assert_eq!(ids(&server.get("/v1/runs/1")["entries"]), [1]);
    server.ask("GET /v1/runs/999", &[], "").fails_with(404, "unknown_run");
}

#[test]
fn a_story_names_all_that_a_cancel_would_reject() {
    let repo = TestRepo::new();
    let names = repo.quick_branches([("first", "fine"), ("second", "fine"), ("third", "fine"), ("apart", "fine")]);
    repo.land(["enqueue", "--no-run", &names[0]]).success();
    repo.land(["enqueue", "--no-run", &names[1], "--after", "1"]).success();
    repo.land(["enqueue", "--no-run", &names[2], "--after", "2"]).success();
    repo.land(["enqueue", "--no-run", &names[3]]).success();
    assert_eq!(ids(&repo.json(["show", "1"])["dependents"]), [2, 3]);
    assert_eq!(repo.json(["show", "3"])["dependents"], json!([]));
    assert_eq!(ids(&repo.json(["cancel", "1"])["entries"]), [1, 2, 3]);
}
