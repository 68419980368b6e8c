//! Local main moves only once the remote holds the commit.

use super::Origin;
use crate::promote::{count_events, stage};

#[test]
fn promote_pushes_main_and_nothing_else_through_the_users_hook() {
    let (repo, origin) = Origin::with_clone("");
    repo.git(["config", "push.followTags", "true"]);
    repo.git(["tag", "--annotate", "--message", "private", "private"]);
    repo.sandbox.write_script(&repo.path(".git/hooks/pre-push"), r#"cat >"$SANDBOX/pushed""#);
    let staging = stage(&repo, &["a"]);
    repo.branch("elsewhere").land(["promote"]).success().says("pushed to origin");
    assert_eq!(origin.git(["for-each-ref", "--format=%(refname) %(objectname)"]), format!("refs/heads/main {staging}"));
    assert_eq!([repo.rev("main"), repo.rev("origin/main")], [staging.clone(), staging.clone()]);
    assert!(repo.sandbox.read("pushed").contains(&staging));
}

#[test]
fn a_remote_without_main_gets_it() {
    let (repo, origin) = Origin::with_clone("");
    origin.git(["update-ref", "-d", "refs/heads/main"]);
    repo.land(["promote"]).success();
    assert!(origin.rev("main") == repo.rev("main") && repo.was_gated("main"));
}

#[test]
fn a_refusal_shows_the_remotes_words_and_moves_nothing() {
    let (repo, origin) = Origin::with_clone("");
    origin.install_hook("pre-receive", "echo 'main takes only pull requests' >&2; exit 1");
    let before = repo.rev("main");
    stage(&repo, &["a"]);
    repo.land_json(["promote"]).says("main takes only pull requests").says("--branch").fails_with(3, "push_refused");
    origin.remove_hook("pre-receive");
    repo.land(["run"]).success();
    assert_eq!((repo.rev("main"), origin.rev("main"), count_events(&repo, "promoted")), (before.clone(), before, 0));
    assert!(!repo.path("a.txt").exists());
}

#[test]
fn a_push_by_someone_else_is_taken_in_and_never_overwritten() {
    let (repo, origin) = Origin::with_clone("");
    let (before, other) = (repo.rev("main"), origin.another_clone("other"));
    stage(&repo, &["a"]);
    repo.hold_gate();
    let promote = repo.spawn(["promote", "--json"]);
    repo.wait_for_gate(2);
    let hotfix = other.commit_file("hotfix.txt", "urgent");
    other.git(["push", "--quiet"]);
    repo.release_gate();
    promote.finish().fails_with(3, "changed_meanwhile");
    assert_eq!((origin.rev("main"), repo.rev("main")), (hotfix.clone(), before));

    repo.land(["promote"]).success();
    assert_eq!((origin.rev("main^2"), origin.rev("main")), (hotfix, repo.rev("main")));
    assert!(repo.was_gated("main") && repo.path("hotfix.txt").exists());
}

#[test]
fn when_the_connection_breaks_the_remote_is_asked_what_happened() {
    let (repo, origin) = Origin::with_clone("");
    // The hook's parent is the receiving end of this very push.
    origin.install_hook("reference-transaction", r#"[ "$1" != committed ] || kill -s KILL $PPID"#);
    let staging = stage(&repo, &["arrived"]);
    repo.land(["promote", "--reuse"]).success();
    assert_eq!([origin.rev("main"), repo.rev("main")], [staging.clone(), staging]);

    origin.remove_hook("reference-transaction");
    origin.install_hook("pre-receive", r#"rm "$0"; kill -s KILL $PPID"#);
    let staging = stage(&repo, &["lost-once"]);
    repo.land(["promote", "--reuse"]).success();
    assert_eq!((origin.rev("main"), count_events(&repo, "promoted")), (staging, 2));
}

#[test]
fn a_push_whose_outcome_nobody_can_tell_stays_pending() {
    let (repo, origin) = Origin::with_clone("");
    let (before, staging) = (repo.rev("main"), stage(&repo, &["a"]));
    let go_away = r#"[ "$1" != committed ] || { mv "$SANDBOX/origin.git" "$SANDBOX/away"; kill -s KILL $PPID; }"#;
    origin.install_hook("reference-transaction", go_away);
    repo.land_json(["promote", "--reuse"]).says("stays pending").fails_with(3, "remote_unreachable");
    assert_eq!(repo.rev("main"), before);
    std::fs::rename(repo.sandbox.path("away"), &origin.root).unwrap();
    repo.land(["run"]).success();
    assert_eq!((repo.rev("main"), count_events(&repo, "promoted")), (staging, 1));
}

#[test]
fn the_push_guard_lets_a_promote_and_a_shared_landing_through() {
    let (repo, origin) = Origin::with_clone("push_staging = true");
    repo.land(["install", "git"]).success();
    let staging = stage(&repo, &["a"]);
    repo.try_git(["push", "origin", "staging:main"]).exits(1);
    repo.land(["promote", "--reuse"]).success();
    assert_eq!([origin.rev("main"), origin.rev("staging")], [staging.clone(), staging]);
}

#[test]
fn a_hotfix_is_gated_and_pushed_though_nothing_else_is_new() {
    for (keys, command) in [("", "promote"), ("promote.auto = true", "run")] {
        let (repo, origin) = Origin::with_clone(keys);
        let hotfix = repo.commit_file("hotfix.txt", "fine");
        repo.land([command]).success();
        assert!(origin.rev("main") == hotfix && repo.was_gated("main"), "{command}");
        repo.commit_file("hotfix.txt", "BAD");
        repo.land([command]).exits(4).says("base_red");
        assert_eq!(origin.rev("main"), hotfix);
    }
}

#[test]
fn promote_brings_in_a_hotfix_that_only_the_remote_has() {
    let (repo, origin) = Origin::with_clone("");
    let other = origin.another_clone("other");
    let hotfix = other.commit_file("hotfix.txt", "fine");
    other.git(["push", "--quiet", "origin", "main"]);
    repo.land(["promote"]).success();
    assert!(repo.rev("main") == hotfix && repo.was_gated("main"));
}

#[test]
fn a_stricter_policy_on_the_remote_counts_before_it_is_pulled() {
    let (repo, origin) = Origin::with_clone("");
    repo.branch("early").write("banned.txt", "x").land(["enqueue", "--wait"]).success();
    repo.wait_for_runner_to_end();
    let other = origin.another_clone("other");
    let stricter = other.commit_file(".land.toml", "remote = 'origin'\n[gate]\ncommand = '! test -e banned.txt'\n");
    other.git(["push", "--quiet", "origin", "main"]);
    repo.commit_file("hotfix.txt", "so that the two mains have diverged");
    repo.land(["promote"]).exits(4).says("base_red");
    assert_eq!(origin.rev("main"), stricter);

    let fix = repo.branch_from("fix", "staging");
    fix.git(["rm", "--quiet", "banned.txt"]);
    fix.commit_all("Remove it");
    fix.land(["enqueue", "--wait"]).success().says("on the remote's main");
    repo.land(["promote"]).success();
}
