//! `land doctor` finds each fault, and its fix mends it.

use serde_json::Value;

use super::guarded;
use crate::support::{Finished, Place, TestRepo};

/// The named check's status, message and fix.
#[track_caller]
fn finding(place: &Place, name: &str) -> String {
    let reply = place.land_json(["doctor"]).json();
    let checks = reply["checks"].as_array().unwrap();
    assert!(checks.iter().all(|check| (check["status"] == "ok") == check["fix"].is_null()), "{reply}");
    assert_eq!(reply["ok"], checks.iter().all(|check| check["status"] != "failed"));
    let check = checks.iter().find(|check| check["name"] == name).unwrap_or(&Value::Null);
    ["status", "message", "fix"].map(|field| check[field].as_str().unwrap_or_default()).join(" | ")
}

#[track_caller]
fn assert_finds(place: &Place, name: &str, status: &str, words: &str) {
    let found = finding(place, name);
    assert!(found.starts_with(status) && found.contains(words), "{name}: {found}");
}

#[test]
fn a_sound_repository_passes_every_check_and_keeps_its_notices() {
    let repo = guarded();
    repo.land(["install", "all"]).success();
    repo.enqueue_all(&repo.quick_branches([("work", "fine")]));
    repo.land(["run"]).success();
    let checks = repo.json(["doctor"])["checks"].as_array().unwrap().clone();
    assert!(checks.iter().all(|check| check["status"] == "ok"), "{checks:#?}");
    let names: Vec<&str> = checks.iter().map(|check| check["name"].as_str().unwrap()).collect();
    assert_eq!(
        names.join(" "),
        "git policy store runner disk gate remote staging main hooks claude codex cursor gemini copilot mcp"
    );
    assert_eq!(repo.json(["notices"])["notices"][0]["kind"], "landed");
}

#[test]
fn trying_the_slot_runs_no_check_and_caches_no_green() {
    let repo = TestRepo::new();
    repo.commit_file("a.txt", "BAD");
    repo.git(["branch", "--force", "staging", "main"]);
    assert_finds(&repo, "gate", "ok", "can start");
    assert!(repo.gate_runs().is_empty());
    let greens_of_the_gate = "SELECT count(*) FROM greens WHERE check_name = 'gate'";
    assert_eq!(repo.database().query_row(greens_of_the_gate, (), |row| row.get::<_, i64>(0)).unwrap(), 0);
    repo.land(["doctor", "--gate"]).exits(3).says("gate exited with status 1");
    assert_eq!(repo.gate_runs().len(), 1);
}

#[test]
fn a_gate_that_cannot_start_is_named() {
    let repo = TestRepo::with_policy("[gate]\ncommand = './untracked-check --all'\n");
    repo.sandbox.write_script(&repo.path("untracked-check"), "");
    assert_finds(&repo, "gate", "failed", "cannot find ./untracked-check");
}

#[test]
fn the_launcher_gets_a_round_trip() {
    let repo = TestRepo::with_settings("launcher = ['relay']");
    repo.sandbox.install_program("relay", r#"echo >>"$SANDBOX/relayed"; exec "$@""#);
    assert_finds(&repo, "gate", "ok", "through the launcher");
    assert_eq!((repo.sandbox.read("relayed").as_str(), repo.gate_runs().len()), ("\n", 0));
}

#[test]
fn it_works_where_little_else_does() {
    let repo = TestRepo::plain(&[]);
    assert_finds(&repo, "policy", "failed", "land init");
    assert!(!repo.path(".git/land").exists());
    repo.at("..").land_json(["doctor"]).fails_with(2, "no_repository");

    let repo = guarded();
    repo.land(["pause"]).success();
    repo.git(["remote", "set-url", "origin", repo.path("nowhere").to_str().unwrap()]);
    assert_finds(&repo, "remote", "failed", "cannot reach");
    repo.commit_file(".land.toml", "[gate");
    assert_finds(&repo, "policy", "failed", "commit a correct .land.toml");
    assert_finds(&repo, "runner", "warning", "land resume");
    repo.database().execute("UPDATE events SET agent = 'nobody'", ()).unwrap();
    assert_finds(&repo, "store", "failed", "does not match its hash");
    repo.sandbox.install_program("git", "echo git version 2.30.1");
    assert_finds(&repo, "git", "failed", "2.38");
}

#[test]
fn the_guard_is_checked_in_every_worktree() {
    let repo = guarded();
    let other = repo.branch("other");
    repo.git(["config", "extensions.worktreeConfig", "true"]);
    other.git(["config", "--worktree", "core.hooksPath", "nowhere"]);
    assert_finds(&repo, "hooks", "failed", "worktrees/other | there: git config --worktree --unset");
    other.git(["config", "--worktree", "--unset", "core.hooksPath"]);
    Finished::of(&mut repo.command("chmod", ["-x", ".git/hooks/pre-push"])).success();
    assert_finds(&repo, "hooks", "failed", "land install git");
    repo.land(["install", "git"]).success();
    assert_finds(&repo, "hooks", "ok", "2 worktrees");
}

#[test]
fn commits_that_went_past_land_are_listed() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("work", "fine")]));
    repo.land(["run"]).success();
    repo.commit_file("hotfix", "x");
    assert_finds(&repo, "main", "warning", "Write hotfix");
    let sneaky = repo.branch_from("sneaky", "staging").write("sneaked", "x");
    repo.git(["branch", "--force", "staging", &sneaky.head()]);
    assert_finds(&repo, "staging", "failed", "1 commit on staging did not come through land");
    repo.land(["doctor", "--gate"]).says("1 check passed");
    assert_finds(&repo, "staging", "warning", "Write sneaked");
    repo.land(["promote"]).success();
    assert_finds(&repo, "staging", "ok", "");
    assert_finds(&repo, "main", "ok", "");
}

#[test]
fn a_clients_wiring_and_its_server_are_checked() {
    let repo = TestRepo::new();
    repo.save("CLAUDE.md", "");
    assert_finds(&repo, "claude", "warning", "land install claude");
    repo.land(["install", "claude"]).success();
    std::fs::remove_file(repo.path(".mcp.json")).unwrap();
    assert_finds(&repo, "claude", "failed", ".mcp.json");
    repo.sandbox.remove("bin/land");
    repo.sandbox.install_program("land", "echo another program of that name >&2");
    assert_finds(&repo, "mcp", "failed", "another program of that name");
}
