//! A store of each released format opens whole, and its queue goes on. `stores/capture` records one.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::ledger::in_checkout;
use crate::support::{Finished, Place, Sandbox, TestRepo};

use land_runner::model::QueueEvent;

fn fixtures() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(in_checkout("tests/compat/stores")).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect()
}

fn restore(fixture: &Path) -> TestRepo {
    let (repo, read) =
        (TestRepo(Place::new(&Sandbox::new(), "repo")), |name| std::fs::read_to_string(fixture.join(name)).unwrap());
    repo.git(["init", "--quiet"]);
    Finished::with_input(&mut repo.command("git", ["fast-import"]), read("repository.fast-import")).success();
    repo.git(["reset", "--hard"]);
    std::fs::create_dir(repo.state_dir()).unwrap();
    repo.database().execute_batch(&(read("store.sql") + "PRAGMA journal_mode = WAL;")).unwrap();
    repo
}

#[test]
fn todays_format_has_a_fixture() {
    let format: u32 = TestRepo::new().database().pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    assert!(fixtures().iter().any(|fixture| fixture.ends_with(format.to_string())), "run tests/compat/stores/capture");
}

#[test]
fn every_released_store_opens_whole_and_its_queue_goes_on() {
    for fixture in fixtures() {
        let repo = restore(&fixture);
        // Claims and notices expire, so theirs are moved to the present.
        let now = "CAST(unixepoch() AS INTEGER) * 1000";
        let renew =
            format!("UPDATE notices SET at = {now}; UPDATE claims SET expires_at = {now} + ttl, due_at = {now} + ttl");
        repo.database().execute_batch(&renew).unwrap();

        let then: Value = serde_json::from_slice(&std::fs::read(fixture.join("status.json")).unwrap()).unwrap();
        let status = repo.json(["status", "--all"]);
        for (position, entry) in then["entries"].as_array().unwrap().iter().enumerate() {
            entry
                .as_object()
                .unwrap()
                .iter()
                .for_each(|(name, value)| assert_eq!(&status["entries"][position][name], value));
        }
        for field in ["/staging", "/main", "/paused/message", "/claim_count", "/findings/0/scope", "/last_event"] {
            assert_eq!(status.pointer(field).unwrap(), then.pointer(field).unwrap(), "{field}");
        }
        repo.land(["events", "--verify"]).success();
        assert_eq!(repo.json(["show", "parent"])["reviews"][0]["note"], "Reads well");
        assert_eq!(repo.land_json(["check", "other.lock"]).exits(3).json()["holders"][0]["agent"], "ann");
        repo.land(["notices", "--agent", "ann"]).success().says("symbol:Session");

        repo.land(["resume", "--no-run"]).success();
        repo.land(["run"]).success();
        assert_eq!([&repo.entry("parent")["state"], &repo.entry("child")["state"]], [&json!("landed"); 2]);
        repo.land(["events", "--verify"]).success();
    }
}

#[test]
fn a_store_from_before_a_migration_gains_what_it_lacks() {
    let repo = TestRepo::new();
    repo.quick_branches([("topic", "")]);
    std::fs::remove_dir_all(repo.state_dir()).unwrap();
    std::fs::create_dir(repo.state_dir()).unwrap();
    let first = std::fs::read_to_string(in_checkout("runner/src/store/migrations/0001_queue.sql")).unwrap();
    repo.database().execute_batch(&(first + "PRAGMA user_version = 1")).unwrap();
    let entry = "INSERT INTO entries (branch, head, agent, enqueued_at) VALUES ('topic', ?, 'ann', 0)";
    repo.database().execute(entry, [repo.rev("topic")]).unwrap();
    repo.land(["claim", "src", "-i", "Use a later table"]).success();
    repo.land(["wait", "topic"]).success();
}

/// The runner of the release with format 2 keeps its connection, and goes on with these very statements.
#[test]
fn a_runner_that_is_at_work_during_the_upgrade_loses_and_doubles_nothing() {
    let repo = restore(&in_checkout("tests/compat/stores/2"));
    let old_runner = repo.database();
    let run = |sql: &str| old_runner.prepare_cached(sql).unwrap().execute(()).unwrap();
    let number =
        |sql: &str| -> i64 { old_runner.prepare_cached(sql).unwrap().query_row((), |row| row.get(0)).unwrap() };
    let process = r#"{"pid":0,"start_time":0,"boot_id":"","pid_namespace":"","host":""}"#;
    let take_lease = format!("REPLACE INTO lease VALUES (1, 3, '{process}', 'old', 0, 0)");
    run(&take_lease);
    let revision = number("SELECT revision FROM queue");
    let epoch = || -> i64 {
        old_runner.prepare_cached("SELECT * FROM lease").unwrap().query_row((), |row| row.get("epoch")).unwrap()
    };
    assert_eq!(epoch(), 3);

    repo.quick_branches([("newcomer", "")]);
    repo.land(["enqueue", "--no-run", "newcomer"]).success();
    assert!(number("PRAGMA user_version") > 2);
    assert_eq!(epoch(), 3, "it still has the lease");
    assert!(number("SELECT revision FROM queue") > revision, "it hears of the new entry");

    run("REPLACE INTO pause VALUES (1, 'machine_fault', 'the old runner said so', 'land resume', NULL, 0, '')");
    assert_eq!(repo.json(["status"])["paused"]["message"], "the old runner said so");
    run("DELETE FROM pause");
    assert_eq!(repo.json(["status"])["paused"], Value::Null);
    assert_eq!(run(&take_lease), 1);
    assert_eq!(run(&format!("UPDATE queue SET handled = {revision}")), 1);

    // It records the intent to land `parent`, and dies.
    let parent = repo.entry("parent");
    let on = repo.rev("staging");
    let tree = repo.git(["merge-tree", "--write-tree", "staging", "parent"]);
    let commit = repo.git(["commit-tree", "-p", &on, "-m", "Gated by the old runner", &tree]);
    let landings =
        json!([{"entry": parent["id"], "on": on, "commit": commit, "brings": [parent["head"]], "note": null}]);
    let intend = "INSERT INTO moves VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL) RETURNING id";
    let intent = ("landing", "staging", None::<&str>, &on, &commit, landings.to_string(), r#"["gate"]"#, 0);
    old_runner.query_row(intend, intent, |_| Ok(())).unwrap();
    repo.land(["cancel", "parent"]).exits(3).says("too late");

    repo.land(["run"]).success();
    assert_eq!(repo.entry("parent")["landed_commit"], commit);
    for branch in ["parent", "child", "newcomer"] {
        let landings = repo.json(["events", "--entry", branch, "--kind", "landed"]);
        assert_eq!(landings["events"].as_array().unwrap().len(), 1, "{branch}");
    }
    assert_eq!(repo.staged_subjects().iter().filter(|subject| *subject == "Gated by the old runner").count(), 1);
    assert_eq!(number("SELECT count(*) FROM moves WHERE outcome IS NULL"), 0);
    assert!(epoch() > 3, "it would find itself fenced off");
    repo.land(["events", "--verify"]).success();
}

#[test]
fn the_queues_events_are_read_and_written_as_they_were_released() {
    let repo = restore(&in_checkout("tests/compat/stores/2"));
    let database = repo.database();
    let mut statement = database.prepare("SELECT kind, data FROM events").unwrap();
    let rows = statement.query_map((), |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?))).unwrap();
    let mut compared = 0;
    for (kind, data) in rows.map(Result::unwrap) {
        let stored = format!(r#"{{"kind":"{kind}","data":{data}}}"#);
        match serde_json::from_str::<QueueEvent>(&stored) {
            Ok(event) => {
                assert_eq!(serde_json::to_string(&event).unwrap(), stored);
                compared += 1;
            }
            Err(error) => assert!(kind.starts_with("claim") || kind == "finding", "{stored}: {error}"),
        }
    }
    assert!(compared > 0);
}
