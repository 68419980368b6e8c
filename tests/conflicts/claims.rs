//! Shared files are never held, and `land init` finds them.

use serde_json::json;

use crate::support::{Finished, Place, TestRepo};

const SETTINGS: &str =
    "[claims]\nshared = ['docs/CHANGES.md', 'news/*']\nhot = { notes = ['**/CHANGES.md', 'VERSION'] }";

fn claim(agent: &Place, scope: &str) -> Finished {
    agent.land(["claim", scope, "-i", "some work"])
}

#[test]
fn no_claim_holds_a_shared_file() {
    let repo = TestRepo::with_settings(SETTINGS);
    repo.land(["init"]).success();
    let [ann, bob] = ["ann", "bob"].map(|name| repo.branch(name));
    for scope in ["docs/CHANGES.md", "docs/", "**/*.md", "VERSION", "."] {
        claim(&ann, scope).success();
        bob.land(["check", "docs/CHANGES.md", "news/1.md", "news/*.md"]).success();
        // The commit passes through the hook.
        bob.write("docs/CHANGES.md", scope);
        claim(&bob, "docs/CHANGES.md").success().says("keeps nobody out");
    }
    bob.land(["check", "docs/guide.md"]).exits(3);
    bob.save("docs/guide.md", "");
    bob.git(["add", "."]);
    assert!(!bob.try_git(["commit", "-m", "Add a guide"]).status.success());
}

#[test]
fn a_shared_file_brings_no_hot_class() {
    let repo = TestRepo::with_settings(SETTINGS);
    let ann = repo.branch("ann").write("docs/CHANGES.md", "");
    let reply = ann.json(["claim", "docs/CHANGES.md", "docs", "-i", "some work"]);
    assert_eq!((&reply["claims"][0]["classes"], &reply["claims"][1]["classes"]), (&json!([]), &json!([])));
    claim(&repo.branch("bob"), "VERSION").success();
}

#[test]
fn init_turns_the_rules_on_and_shares_the_changelogs() {
    let repo = TestRepo::plain(&[]);
    for file in ["CHANGES.rst", "docs/news.md", "src/history.md", "src/changelog.rs"] {
        repo.save(file, "");
    }
    for package in ["a", "b", "c", "d"] {
        repo.save(&format!("packages/{package}/CHANGELOG.md"), "");
    }
    repo.commit_all("Add files");
    repo.land(["init", "--no-hooks", "--gate", "true"]).success();
    let policy = repo.read(".land.toml");
    assert!(policy.contains("[conflicts]\nauto = true"), "{policy}");
    assert!(policy.contains(r#"shared = ["**/CHANGELOG.md", "CHANGES.rst", "docs/news.md"]"#), "{policy}");
}
