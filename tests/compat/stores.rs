//! A store of each released format opens whole, and its queue goes on. `stores/capture` records one.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::ledger::in_checkout;
use crate::support::{Finished, Place, Sandbox, TestRepo};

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
