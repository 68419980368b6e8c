//! What the user's code sees when `land` starts it, and what `land` makes of the user's variables.

use std::collections::BTreeSet;

use super::{git_is_at_least, with_origin};
use crate::support::TestRepo;

const NOTE_VARIABLES: &str = r#"env >"$SANDBOX/seen""#;

/// What the last hook saw, but for what keeps git from asking for a password.
fn seen(repo: &TestRepo) -> BTreeSet<String> {
    let ignored =
        ["GIT_TERMINAL_PROMPT=", "GIT_ASKPASS=", "SSH_ASKPASS", "GCM_", "LAND_", "PWD=", "OLDPWD=", "SHLVL=", "_="];
    let text = repo.sandbox.read("seen");
    repo.sandbox.remove("seen");
    text.lines().filter(|line| !ignored.iter().any(|start| line.starts_with(start))).map(str::to_owned).collect()
}

#[test]
fn the_pre_push_hook_sees_what_a_plain_push_shows_it() {
    let repo = with_origin();
    repo.sandbox.set_env("LANG", "C.UTF-8");
    repo.sandbox.set_env("LANGUAGE", "de");
    repo.sandbox.write_script(&repo.path(".git/hooks/pre-push"), NOTE_VARIABLES);
    repo.git(["push", "--quiet", "origin", "main:side"]);
    let plain = seen(&repo);
    repo.land(["init"]).success();
    repo.branch("topic").write("a.txt", "a").land(["enqueue", "--wait"]).success();
    repo.land(["promote"]).success();
    assert_eq!(seen(&repo), plain);
}

#[test]
fn the_post_checkout_hook_sees_what_a_plain_worktree_add_shows_it() {
    let repo = TestRepo::new();
    repo.sandbox.write_script(&repo.path(".git/hooks/post-checkout"), r#"ARGUMENTS="$*" env >"$SANDBOX/seen""#);
    repo.branch("plain");
    let without_path = |mut seen: BTreeSet<String>| {
        // Git puts its own folder first once for each git that runs another.
        seen.retain(|line| !line.starts_with("PATH="));
        seen
    };
    let plain = without_path(seen(&repo));
    repo.land(["worktree", "add", "ours"]).success();
    assert_eq!(without_path(seen(&repo)), plain);
}

#[test]
fn hooks_and_filters_keep_the_users_locale() {
    let repo = TestRepo::new();
    repo.sandbox.set_env("LC_ALL", "C.UTF-8");
    repo.git(["config", "filter.note.smudge", r#"echo "$LC_ALL" >>"$SANDBOX/filtered"; cat"#]);
    repo.sandbox.write_script(&repo.path(".git/hooks/pre-rebase"), NOTE_VARIABLES);
    let behind = repo.branch("behind").write("b.txt", "b");
    let topic = repo.branch("topic").write(".gitattributes", "a.txt filter=note\n").write("a.txt", "a");
    topic.land(["enqueue", "--wait"]).success();
    behind.land(["sync"]).success();
    assert!(seen(&repo).contains("LC_ALL=C.UTF-8"));
    assert_eq!(BTreeSet::from_iter(repo.sandbox.read("filtered").lines()), BTreeSet::from(["C.UTF-8"]));
}

#[test]
fn variables_that_steer_git_change_nothing_for_us() {
    let repo = with_origin();
    let (one, other) = (repo.branch("one").write("a.txt", "a"), repo.branch("other").write("b.txt", "b"));
    other.save("announced", "");
    other.git(["add", "--intent-to-add", "announced"]);
    let variables = "GIT_GLOB_PATHSPECS=1 GIT_ICASE_PATHSPECS=1 GIT_TRACE=1 GIT_TRACE_PACKET=1 GIT_FLUSH=0 \
                     GIT_EXTERNAL_DIFF=false GIT_ATTR_SOURCE=nowhere GIT_REFERENCE_BACKEND=nothing";
    let variables = Vec::from_iter(variables.split_whitespace().filter_map(|variable| variable.split_once('=')));
    for (place, args) in [(&one, "enqueue --wait"), (&other, "sync"), (&one, "promote"), (&one, "worktree add new")] {
        crate::support::Finished::of(place.command("land", args.split(' ')).envs(variables.clone())).success();
    }
    assert_eq!(repo.read("a.txt"), "a");
    assert_eq!(other.git(["status", "--porcelain"]), " A announced");
}

#[test]
fn hooks_in_the_configuration_run_only_where_git_would_run_them_for_the_user() {
    if !git_is_at_least(54) {
        return;
    }
    let repo = with_origin();
    repo.branch("topic").write("a.txt", "a");
    for event in ["post-checkout", "post-index-change", "reference-transaction", "pre-push"] {
        repo.git(["config", &format!("hook.on-{event}.event"), event]);
        repo.git(["config", &format!("hook.on-{event}.command"), &format!("echo {event} >>\"$SANDBOX/ran\"; true")]);
    }
    let times = |event| repo.sandbox.read("ran").lines().filter(|line| *line == event).count();
    repo.land(["enqueue", "--wait", "topic"]).success();
    assert_eq!(repo.sandbox.read("ran"), "");
    repo.land(["promote"]).success();
    repo.land(["worktree", "add", "new"]).success();
    repo.git(["config", "hook.on-post-checkout.enabled", "false"]);
    repo.land(["worktree", "add", "newer"]).success();
    assert_eq!((times("pre-push"), times("post-checkout")), (1, 1));
}

#[test]
fn the_guard_holds_under_a_worktrees_own_hooks_path() {
    let repo = with_origin();
    repo.land(["init"]).success();
    repo.git(["config", "extensions.worktreeConfig", "true"]);
    let topic = repo.branch("topic").write("a.txt", "a");
    repo.sandbox.write_script(&repo.sandbox.path("own/pre-push"), NOTE_VARIABLES);
    topic.git(["config", "--worktree", "core.hooksPath", repo.sandbox.path("own").to_str().unwrap()]);
    let settings = repo.read(".git/worktrees/topic/config.worktree");
    topic.enqueue();
    topic.try_git(["push", "origin", "HEAD:main"]).exits(1).says("land refuses this push");
    topic.git(["push", "--quiet", "origin", "topic"]);
    assert!(!seen(&repo).is_empty());
    assert_eq!(repo.json(["install", "git"])["changes"], serde_json::json!([]));
    repo.land(["uninstall", "git"]).success();
    assert_eq!(repo.read(".git/worktrees/topic/config.worktree"), settings);
}
