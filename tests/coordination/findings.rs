//! Named scopes, and the findings between them.

use serde_json::json;

use super::{Agent, each};
use crate::support::TestRepo;

const OPERATIONS: [&str; 6] = ["read", "extend", "modify", "rename", "replace", "remove"];

#[test]
fn every_pair_of_operations_has_the_documented_severity() {
    let repo = TestRepo::new();
    let pairs = || OPERATIONS.into_iter().flat_map(|one| OPERATIONS.map(|other| (one, other)));
    let claim = |agent: &str, scopes: Vec<String>| {
        repo.json(["--agent", agent, "claim", "-i", "x"].map(String::from).into_iter().chain(scopes))
    };
    claim("one", pairs().map(|(one, other)| format!("api:{one}-{other}={one}")).collect());
    let reply = claim("other", pairs().map(|(one, other)| format!("api:{one}-{other}={other}")).collect());
    let severity = |one: &str, other: &str| {
        let found =
            reply["findings"].as_array().unwrap().iter().find(|found| found["scope"] == format!("api:{one}-{other}"));
        found.map_or("none", |found| found["severity"].as_str().unwrap())
    };
    for one in OPERATIONS {
        let row = format!("| **{one}** | {} |", OPERATIONS.map(|other| severity(one, other)).join(" | "));
        assert!(include_str!("../../docs/coordination.md").contains(&row), "{row}");
    }
}

#[test]
fn a_name_overlaps_its_parts_and_nothing_else() {
    let repo = TestRepo::new();
    let other = repo.branch("other");
    other.claim(&["schema:users=remove"]);
    for unrelated in ["schema:users_old=read", "symbol:users=read", "users", "."] {
        assert_eq!(repo.claim(&[unrelated])["findings"], json!([]), "{unrelated}");
    }
    assert_eq!(other.claim(&["schema:users=read"])["findings"], json!([]), "one's own plans");
    assert_eq!(each(&repo.json(["check", "schema:users.email"])["related"], "agent"), ["other", "other"]);
    assert_eq!(each(&repo.claim(&["schema:Users.email=read"])["findings"], "severity"), ["high"]);
}

#[test]
fn a_high_finding_holds_both_sides_until_it_is_resolved() {
    let repo = TestRepo::new();
    let [renamer, user, third] = ["renamer", "user", "third"].map(|name| repo.branch(name).write(name, name));
    renamer.claim(&["symbol:Cart=rename"]);
    let finding = user.claim(&["symbol:Cart=extend"])["findings"][0].take();
    assert_eq!(finding["agents"], json!(["renamer", "user"]));
    assert_eq!(user.claim(&["symbol:Cart=extend"])["findings"], json!([finding]), "the same one again");
    assert_eq!(each(&renamer.notices(), "kind"), ["finding"]);

    user.json(["release"]);
    for place in [&renamer, &user] {
        place.land_json(["enqueue", "--no-run"]).says("land resolve 1").fails_with(3, "unresolved_finding");
    }
    repo.land_json(["enqueue", "--no-run", "user"]).fails_with(3, "unresolved_finding");
    third.enqueue();

    user.land_json(["resolve", "1", "--reason", ""]).fails_with(2, "empty_text");
    user.land_json(["resolve", "9", "--reason", "x"]).fails_with(2, "unknown_finding");
    user.json(["resolve", "1", "--reason", "the old name stays as an alias"]);
    renamer.land(["notices"]).success().says("the old name stays as an alias");
    renamer.enqueue();
    user.enqueue();
}

#[test]
fn lesser_findings_hold_nobody_and_end_with_their_claims() {
    let repo = TestRepo::new();
    let agent = repo.branch("agent").write("a", "a");
    repo.claim(&["config:port=modify"]);
    assert_eq!(each(&agent.claim(&["config:port=modify"])["findings"], "severity"), ["medium"]);
    agent.enqueue();
    repo.json(["release", "config:port"]);
    assert_eq!(repo.json(["claims"])["findings"], json!([]));
}
