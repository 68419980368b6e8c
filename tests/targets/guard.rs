//! What may reach a target's branches on the remote.

use super::{STABLE, diverge};
use crate::remotes::Origin;
use crate::support::TestRepo;

fn with_origin(keys: &str) -> (TestRepo, Origin) {
    let (repo, origin) = Origin::with_clone(keys);
    let repo = diverge(repo);
    repo.git(["push", "--quiet", "origin", "main", "stable"]);
    repo.land(["init"]).success();
    (repo, origin)
}

#[test]
fn the_guards_hint_for_a_target_brings_none_of_mains_work_there() {
    let (repo, origin) = with_origin(STABLE);
    let work = repo.branch("work").write("work.txt", "");
    work.try_git(["push", "../../origin.git", "HEAD:refs/heads/staging-stable"])
        .exits(1)
        .says("land sync --target stable");
    let refusal = repo.try_git(["push", "--force", "origin", "work:stable"]).exits(1);
    let steps = refusal.stderr.split("on your branch: ").nth(1).unwrap().split(" (a person").next().unwrap();
    for step in steps.split(", then ") {
        work.land(step.split(' ').skip(1)).success();
    }
    assert_eq!(origin.git(["ls-tree", "--name-only", "stable"]), ".land.toml\nREADME\nnotes.md\nversion\nwork.txt");
    assert_eq!(origin.rev("main"), repo.rev("main"));
}

#[test]
fn a_promote_to_a_branch_refuses_a_protected_one_and_any_of_a_target() {
    let (repo, origin) = with_origin(&format!("protected = ['release/*']\n{STABLE}"));
    repo.branch("work").write("work.txt", "").land(["enqueue", "--wait"]).success();
    for branch in ["stable", "staging-stable", "release/1"] {
        repo.land_json(["promote", "--branch", branch]).fails_with(2, "bad_branch");
    }
    let refusal = repo.land_json(["promote", "--target", "stable", "--branch", "main"]).fails_with(2, "bad_branch");
    assert!(refusal["error"]["hint"].as_str().unwrap().starts_with("land promote --target stable"), "{refusal}");
    assert_eq!(origin.git(["branch", "--format=%(refname:short)"]), "main\nstable");
}
