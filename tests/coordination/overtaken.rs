//! Notices that are not delivered: a reply has shown them, or events have overtaken them.

use serde_json::json;

use super::{Agent, age_claims, each};
use crate::support::TestRepo;

#[test]
fn a_verdict_that_a_reply_has_shown_is_not_delivered_to_that_agent() {
    let repo = TestRepo::new();
    let good = repo.branch("good").write("a", "a");
    assert!(!good.land(["enqueue", "--wait"]).success().stderr.contains("notice"));
    assert_eq!(good.notices(), json!([]));

    let bad = repo.branch("bad").write("b", "BAD");
    bad.land(["enqueue"]).success();
    repo.land(["wait", "bad"]).exits(3);
    assert_eq!(each(&bad.json(["notices", "--peek"])["notices"], "kind"), ["rejected"]);
    bad.land(["show", "bad"]).success();
    assert_eq!(bad.notices(), json!([]));
}

#[test]
fn enqueueing_again_overtakes_a_rejection_and_syncing_a_change_of_staging() {
    let repo = TestRepo::new();
    repo.branch("start").write("both", "1\n2\n3\n").land(["enqueue", "--wait"]).success();
    repo.wait_for_runner_to_end();
    let [retried, synced, rebased] = ["retried", "synced", "rebased"].map(|name| repo.branch_from(name, "staging"));
    retried.write("a", "BAD").enqueue();
    synced.write("both", "1\n2\nsynced\n");
    rebased.write("both", "1\n2\nrebased\n");
    repo.branch_from("first", "staging").write("both", "first\n2\n3\n").enqueue();
    repo.land(["run"]).success();
    for (agent, kind) in [(&retried, "rejected"), (&synced, "staging_changed"), (&rebased, "staging_changed")] {
        assert_eq!(each(&agent.json(["notices", "--peek"])["notices"], "kind"), [kind]);
    }
    retried.write("a", "fine").enqueue();
    let said = synced.land(["sync"]).success().says("has caught up with staging");
    assert!(!said.stderr.contains("notice"), "{}", said.stderr);
    rebased.git(["rebase", "staging"]);
    assert_eq!([retried, synced, rebased].map(|agent| agent.notices()), [json!([]), json!([]), json!([])]);
}

#[test]
fn a_freed_file_that_is_taken_again_is_announced_when_it_is_really_free() {
    let repo = TestRepo::new();
    let [first, quick, slow] = ["first", "quick", "slow"].map(|name| repo.branch(name));
    first.claim(&["a"]);
    [&quick, &slow].iter().for_each(|agent| drop(agent.land(["claim", "a", "-i", "x"]).exits(3)));
    first.land(["release"]).success();
    quick.claim(&["a"]);
    assert_eq!([quick.notices(), slow.notices()], [json!([]), json!([])]);
    quick.land(["release"]).success();
    assert!(each(&slow.notices(), "message").concat().contains("quick released it"));
}

#[test]
fn claiming_again_overtakes_an_expiry_and_settling_a_finding() {
    let repo = TestRepo::new();
    let (one, other) = (repo.branch("one"), repo.branch("other"));
    one.claim(&["a"]);
    age_claims(&repo, 31);
    one.claim(&["a", "symbol:parse=remove"]);
    let finding = other.claim(&["symbol:parse=extend"])["findings"][0]["id"].to_string();
    other.land(["resolve", &finding, "--reason", "agreed"]).success();
    assert_eq!(each(&one.notices(), "kind"), ["finding_resolved"]);
}
