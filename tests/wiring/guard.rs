//! Which pushes the guard refuses.

use super::{assert_guarded, guarded, overrides, push};
use crate::support::{Finished, GATE, Place, TestRepo};

fn on_origin(repo: &TestRepo) -> String {
    repo.git(["ls-remote", "origin"])
}

#[test]
fn only_guarded_branches_are_refused() {
    let repo = guarded();
    let work = repo.branch("work").write("a.txt", "a");
    let before = on_origin(&repo);
    push(&work, "HEAD:main").exits(1).says("land enqueue --wait, then land promote");
    push(&work, "HEAD@{0 seconds ago}:refs/heads/staging").exits(1).says("move staging");
    push(&work, ":release/1").exits(1).says("delete release/1");
    push(&work, "HEAD:refs/heads/release/2").exits(1).says("open a pull request into release/2");
    work.try_git(["push", "origin", "work", "work:main"]).exits(1);
    assert_eq!(on_origin(&repo), before);

    for refspec in ["work", "main:refs/heads/maintenance", "HEAD:refs/tags/staging", ":work", "refs/heads/main"] {
        assert_eq!(push(&work, refspec).success().stderr, "", "{refspec}");
    }
}

#[test]
fn lands_own_push_passes_and_cannot_be_repeated_by_hand() {
    let repo = guarded();
    let (old, work) = (repo.rev("main"), repo.branch("work").write("a.txt", "a"));
    work.enqueue();
    repo.land(["run"]).success();
    push(&work, "staging:main").exits(1).says("land refuses");
    repo.land(["promote"]).success();
    assert!(on_origin(&repo).contains(&format!("{}\trefs/heads/main", work.head())));

    repo.at("../origin.git").git(["update-ref", "refs/heads/main", &old]);
    push(&work, "HEAD:main").exits(1).says("land refuses");
    assert!(overrides(&repo).is_empty());
}

#[test]
fn an_override_needs_a_reason_and_is_recorded() {
    let repo = guarded();
    repo.commit_file("hotfix", "x");
    let push_with =
        |reason, refspec| Finished::of(repo.command("git", ["push", "origin", refspec]).env("LAND_OVERRIDE", reason));
    push_with(" ", "main").exits(1);
    push_with("not needed", "main:other").success();
    push_with("the site is down", "main").success();
    let recorded = overrides(&repo);
    assert_eq!(recorded.len(), 1);
    assert_eq!((&recorded[0]["hook"], &recorded[0]["reason"]), (&"pre-push".into(), &"the site is down".into()));
}

#[test]
fn without_land_the_script_refuses_and_an_override_is_recorded_later() {
    let repo = guarded();
    let script = repo.read(".git/hooks/pre-push");
    let moved_away: Vec<&str> =
        script.lines().map(|line| if line.starts_with("installer=") { "installer=/gone" } else { line }).collect();
    let tools = Place::new(&repo.sandbox, "tools");
    let link_tools = r#"for tool in git cat mkdir; do ln -s "$(command -v $tool)" .; done"#;
    Finished::of(&mut tools.command("sh", ["-c", link_tools])).success();
    let push_without_land = |refspec, reason| {
        Finished::of(
            repo.command("git", ["push", "origin", refspec]).env("PATH", &tools.root).env("LAND_OVERRIDE", reason),
        )
    };
    push_without_land("main:staging", "").exits(1).says("land refuses this push");

    repo.sandbox.write_script(&repo.path(".git/hooks/pre-push"), &moved_away.join("\n"));
    push_without_land("main:staging", "").exits(1).says("cannot find land").says("LAND_OVERRIDE");
    push_without_land("main:staging", "no land here").success();
    push(&repo, "main:other").success();
    assert_eq!(overrides(&repo)[0]["reason"], "no land here");
}

#[test]
fn a_broken_policy_or_store_neither_opens_main_nor_stops_other_pushes() {
    let repo = guarded();
    repo.commit_file(".land.toml", "[gate");
    for file in ["state.sqlite3", "state.sqlite3-wal"] {
        std::fs::write(repo.state_dir().join(file), "not a database, and long enough to be read as one").unwrap();
    }
    push(&repo, "main").exits(1).says("land refuses");
    push(&repo, "main:other").success();
}

#[test]
fn under_a_broken_policy_the_last_readable_one_says_what_is_guarded() {
    let breakages = [(".land.toml", "[gate"), (".land.toml", "stagign = 'next'"), (".git/land/config.toml", "[gate")];
    for (file, text) in breakages {
        let repo = guarded();
        repo.commit_file(".land.toml", format!("staging = 'next'\nprotected = ['live/*']\n[gate]\n{GATE}\n"));
        repo.save(file, text);
        repo.git(["commit", "--all", "--allow-empty", "--message=Break the policy"]);
        for branch in ["main", "next", "live/1"] {
            push(&repo, &format!("main:refs/heads/{branch}")).exits(1).says(&format!("move {branch}"));
        }
        push(&repo, "main:refs/heads/other").success();
    }
}

#[test]
fn a_hooks_path_that_is_set_later_is_guarded_from_the_next_enqueue() {
    let repo = guarded();
    let work = repo.branch("work").write("a.txt", "a");
    repo.git(["config", "core.hooksPath", ".husky/_"]);
    work.enqueue();
    push(&work, "work:main").exits(1).says("land refuses");
}

#[test]
fn the_guard_holds_with_sha256_and_from_outside_the_repository() {
    let repo = TestRepo::plain(&["--object-format=sha256"]).managed(&format!("[gate]\n{GATE}\n"));
    repo.git(["clone", "--quiet", "--bare", ".", "../origin.git"]);
    repo.git(["remote", "add", "origin", repo.sandbox.path("origin.git").to_str().unwrap()]);
    repo.land(["install", "git"]).success();
    repo.commit_file("a.txt", "a");
    assert_guarded(&repo);
    push(&repo, ":staging").exits(1).says("delete staging");
    repo.at("..").try_git(["--git-dir=repo/.git", "push", "origin", "main"]).exits(1).says("land refuses");
}
