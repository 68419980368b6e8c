//! A main that takes only pull requests, and merges them under other hashes.

use super::Origin;
use crate::promote::stage;
use crate::support::{Place, TestRepo};

#[track_caller]
fn land_line(repo: &TestRepo, author: &Place, line: &str) {
    author.commit_file("README", line);
    author.land(["enqueue", "--no-run"]).success();
    repo.land(["run"]).success();
}

#[test]
fn a_proposal_moves_only_its_own_branch_and_only_forward() {
    let (repo, origin) = Origin::with_clone("");
    let (before, staging) = (repo.rev("main"), stage(&repo, &["a"]));
    repo.land(["promote", "--branch", "release"]).success().says("open a pull request from release into main");
    assert_eq!([origin.rev("release"), origin.rev("main"), repo.rev("main")], [staging, before.clone(), before]);
    let staging = stage(&repo, &["b"]);
    repo.land(["promote", "--reuse", "--branch", "release"]).success();
    assert_eq!(origin.rev("release"), staging);

    repo.quick_branches([("theirs", "somebody's work")]);
    repo.git(["push", "--quiet", "origin", "theirs"]);
    repo.land_json(["promote", "--branch", "theirs"]).fails_with(3, "branch_diverged");
    repo.land_json(["promote", "--branch", "main"]).fails_with(2, "bad_branch");
}

#[test]
fn a_squashed_or_rebased_proposal_is_the_merge_base() {
    for merge in [&["merge", "--squash", "origin/pr"][..], &["cherry-pick", "HEAD..origin/pr"]] {
        let (repo, origin) = Origin::with_clone("");
        let (author, forge) = (repo.branch("author"), origin.another_clone("forge"));
        let push_hotfix = |name: &str, content: &str| {
            forge.commit_file(name, content);
            forge.git(["push", "--quiet"]);
            repo.land(["run"]).success();
        };
        land_line(&repo, &author, "one\n");
        land_line(&repo, &author, "two\n");
        repo.land(["promote", "--reuse", "--branch", "pr"]).success();
        land_line(&repo, &author, "three\n");
        push_hotfix("hotfix.txt", "1\n");
        let improver = repo.branch_from("improver", "staging").write("hotfix.txt", "2\n");
        improver.enqueue();
        repo.land(["run"]).success();

        forge.git(["fetch", "--quiet"]);
        forge.git(merge);
        push_hotfix("hotfix-2.txt", "after the merge\n");
        let files = ["README", "hotfix.txt", "hotfix-2.txt"].map(|name| repo.file_on("staging", name).unwrap());
        assert_eq!(files, ["three\n", "2\n", "after the merge\n"]);
        repo.git(["merge-base", "--is-ancestor", &origin.rev("main"), "staging"]);
        assert!(repo.was_gated("staging"));
    }
}

#[test]
fn a_proposal_counts_as_the_base_only_once() {
    let (repo, origin) = Origin::with_clone("");
    let forge = origin.another_clone("forge");
    land_line(&repo, &repo.branch("author"), "proposed\n");
    repo.land(["promote", "--reuse", "--branch", "pr"]).success();
    for line in ["proposed\n", "hotfix\n", "proposed\n"] {
        forge.save("README", line);
        forge.commit_all("On the forge");
        forge.git(["push", "--quiet"]);
        repo.land(["run"]).success();
        assert_eq!(repo.file_on("staging", "README").unwrap(), line);
    }
}
