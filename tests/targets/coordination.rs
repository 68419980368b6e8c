//! Claims, findings, notices and radar stay within a target.

use super::{stable_fix, with_stable};

#[test]
fn a_claim_holds_only_against_work_for_the_same_target() {
    let repo = with_stable();
    let (feature, fix, other) =
        (repo.branch("feature"), repo.branch_from("fix", "stable"), repo.branch_from("other", "stable"));
    feature.land(["claim", "notes.md", "symbol:parse=remove", "-i", "rewrite"]).success();
    assert_eq!(fix.json(["claim", "notes.md", "symbol:parse=modify", "-i", "mend"])["findings"], serde_json::json!([]));
    let holders = other.land_json(["claim", "notes.md", "-i", "too"]).exits(3).json()["holders"].clone();
    assert_eq!((holders.as_array().unwrap().len(), &holders[0]["agent"]), (1, &"fix".into()));

    fix.write("notes.md", "mended\n").land(["enqueue", "--wait"]).success();
    let advice = other.json(["claim", "notes.md", "-i", "too"])["catch_up"].clone();
    assert_eq!(advice[0]["hint"], "land sync");
    assert_eq!(feature.json(["claim", "notes.md", "-i", "rewrite"])["catch_up"], serde_json::json!([]));
}

#[test]
fn the_radar_compares_only_work_for_the_same_target() {
    let repo = with_stable();
    repo.branch("feature").write("notes.md", "feature\n");
    repo.branch_from("fix", "stable").write("notes.md", "fix\n");
    assert_eq!(repo.json(["radar"])["merged"], 0);
    repo.branch_from("other", "stable").write("notes.md", "other\n");
    let conflicts = repo.land_json(["radar"]).exits(3).json()["conflicts"].clone();
    assert_eq!(conflicts, serde_json::json!([{"between": ["fix", "other"], "files": ["notes.md"]}]));
}

#[test]
fn a_landing_is_news_only_for_its_own_target_and_a_rejection_reaches_its_author() {
    let repo = with_stable();
    let feature = repo.branch("feature").write("notes.md", "feature\n");
    let other = repo.branch_from("other", "stable").write("notes.md", "other\n");
    repo.branch_from("fix", "stable").write("notes.md", "fix\n").enqueue();
    let bad = stable_fix(&repo, "bad", "BAD");
    bad.enqueue();
    repo.land(["run"]).success();
    assert_eq!(feature.json(["notices"])["notices"], serde_json::json!([]));
    assert_eq!(other.json(["notices"])["notices"][0]["kind"], "staging_changed");
    assert_eq!(bad.json(["notices"])["notices"][0]["kind"], "rejected");
}
