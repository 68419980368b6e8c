//! What agents are told, once.

use serde_json::json;

use super::{Agent, age_claims, each};
use crate::support::{TestRepo, wait_until};

#[test]
fn verdicts_reach_their_authors_once() {
    let repo = TestRepo::new();
    let (good, bad) = (repo.branch("good").write("a", "a"), repo.branch("bad").write("b", "BAD"));
    good.enqueue();
    bad.enqueue();
    repo.land(["run"]).success();
    assert!(bad.land_json(["status"]).success().stderr.contains("1 notice waiting (rejected): land notices"));
    assert_eq!(each(&bad.json(["notices", "--peek"])["notices"], "kind"), ["rejected"]);
    assert_eq!(each(&bad.notices(), "kind"), ["rejected"]);
    assert_eq!((bad.notices(), repo.notices()), (json!([]), json!([])));
    assert!(!bad.land(["status"]).stderr.contains("notice"));

    let readers = Vec::from_iter((0..4).map(|_| good.spawn(["notices", "--json"])));
    let read = readers.into_iter().flat_map(|reader| each(&reader.finish().json()["notices"], "kind"));
    assert_eq!(Vec::from_iter(read), ["landed"]);
}

#[test]
fn wait_blocks_for_the_next_one() {
    let repo = TestRepo::new();
    let agent = repo.branch("agent").write("a", "a");
    agent.land_json(["notices", "--wait", "--timeout", "10ms"]).fails_with(4, "timeout");
    let waiter = agent.spawn(["notices", "--wait"]);
    wait_until("it waits", || waiter.stderr().contains("waiting"));
    agent.enqueue();
    repo.land(["run"]).success();
    waiter.finish().success().says("agent (#1) landed as");
}

#[test]
fn a_holder_is_warned_once_before_its_claim_expires() {
    let repo = TestRepo::new();
    let refused = repo.branch("refused");
    repo.claim(&["a"]);
    refused.land(["claim", "a", "-i", "x"]).exits(3);
    age_claims(&repo, 20);
    assert_eq!(repo.notices(), json!([]));
    age_claims(&repo, 7);
    assert_eq!(each(&repo.notices(), "kind"), ["claim_expiring"]);
    assert_eq!(repo.notices(), json!([]));
    age_claims(&repo, 4);
    assert_eq!(each(&repo.notices(), "kind"), ["claim_expired"]);
    assert_eq!(each(&refused.notices(), "kind"), ["claim_freed"]);
}

#[test]
fn staging_changed_is_not_sent_for_additions_that_the_rules_join() {
    let repo = TestRepo::with_settings("[conflicts]\nauto = true");
    repo.commit_file("list.md", "- one\n");
    let [added, rival, edited] = ["added", "rival", "edited"].map(|name| repo.branch(name));
    added.save("list.md", "- one\n- something else\n");
    rival.save("list.md", "- one\n- Teach the parser\n");
    edited.save("list.md", "- won\n");
    repo.branch("author").write("list.md", "- one\n- teach the parser\n").enqueue();
    repo.land(["run"]).success();
    assert_eq!(added.notices(), json!([]));
    for agent in [rival, edited] {
        assert_eq!(each(&agent.notices(), "kind"), ["staging_changed"]);
    }
}

#[test]
fn staging_changed_reaches_only_those_who_change_the_same_file() {
    let repo = TestRepo::new();
    let [edited, committed, elsewhere] = ["edited", "committed", "elsewhere"].map(|name| repo.branch(name));
    edited.save("shared", "uncommitted");
    committed.write("shared", "committed");
    elsewhere.write("other", "other").enqueue();
    let author = repo.branch("author").write("shared", "landed");
    author.enqueue();
    repo.land(["run"]).success();
    for agent in [edited, committed] {
        let message = "staging changed shared, which you are changing too; it came with author (#2)";
        assert_eq!(each(&agent.notices(), "message"), [message]);
        assert_eq!(agent.notices(), json!([]));
    }
    assert_eq!([each(&author.notices(), "kind"), each(&elsewhere.notices(), "kind")], [["landed"], ["landed"]]);
}

#[test]
fn looking_does_not_wait_for_a_stuck_writer() {
    let repo = TestRepo::new();
    let agent = repo.branch("agent");
    agent.claim(&["a"]);
    age_claims(&repo, 31);
    let database = repo.database();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert!(repo.holders("a").is_empty());
}
