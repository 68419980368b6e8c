//! Each target has its own queue, pause and promote.

use super::{commit_on_stable, stable_fix, staged_for_stable, with_stable, with_stable_and};
use crate::mcp::client::Client;
use crate::support::wait_until;
use crate::views::http::Server;

#[test]
fn one_run_lands_each_branch_on_its_own_target_and_each_promote_moves_one_main() {
    let repo = with_stable();
    stable_fix(&repo, "fix", "");
    stable_fix(&repo, "bad", "BAD");
    repo.branch("feature").write("feature.txt", "");
    repo.enqueue_all(&["fix".into(), "feature".into(), "bad".into()]);
    assert_eq!(repo.json(["run"])["entries"].as_array().unwrap().len(), 3);
    assert_eq!(staged_for_stable(&repo), ["Write fix.txt"]);
    assert_eq!(repo.staged_subjects(), ["Write feature.txt"]);
    assert_eq!((&repo.entry("bad")["state"], &repo.entry("bad")["target"]), (&"rejected".into(), &"stable".into()));
    assert_eq!(repo.entry("feature")["target"], "main");

    let status = repo.json(["status"]);
    assert_eq!((&status["main"]["branch"], &status["ahead"]["entries"]), (&"main".into(), &1.into()));
    assert_eq!(status["targets"][1]["staging"]["commit"], repo.rev("staging-stable"));
    assert_eq!(status["unanswered"][0], repo.entry("bad")["id"]);
    assert_eq!(repo.json(["status", "--target", "stable"])["entries"].as_array().unwrap().len(), 2);
    let board = repo.land(["status"]).success().says("land promote --target stable").stdout;
    assert_eq!(board.matches("nobody is taking up").count(), 1, "{board}");

    let main = repo.rev("main");
    repo.land(["promote", "--target", "stable"]).success();
    assert_eq!((repo.rev("stable"), repo.rev("main")), (repo.rev("staging-stable"), main));
}

#[test]
fn a_paused_target_stops_no_other_and_its_hint_ends_that_pause() {
    let repo = with_stable();
    repo.land(["pause", "--target", "stable"]).success().says("land resume --target stable");
    repo.land(["run"]).success();
    stable_fix(&repo, "fix", "").enqueue();
    repo.branch("feature").write("feature.txt", "").enqueue();
    let error = repo.land_json(["wait"]).fails_with(4, "paused");
    assert_eq!(error["error"]["hint"], "land resume --target stable");
    assert_eq!(repo.landed(), ["feature"]);
    assert!(repo.json(["status"])["paused"].is_null());

    repo.land(["pause"]).success();
    repo.land(["resume", "--target", "stable"]).success();
    repo.land(["wait", "fix"]).success();
    assert_eq!(repo.json(["status"])["paused"]["reason"], "manual");
}

#[test]
fn a_red_target_stops_no_other_and_its_own_sleeping_runner_heals_it() {
    let repo = with_stable();
    repo.sandbox.set_env("LAND_FIRST_RETRY", "200ms");
    commit_on_stable(&repo, "broken.txt", "BAD");
    stable_fix(&repo, "fix", "").enqueue();
    repo.branch("feature").write("feature.txt", "").enqueue();
    repo.land(["run"]).exits(4).says("land resume --target stable");
    assert_eq!((repo.landed(), repo.rejected().len()), (vec!["feature".to_owned()], 0));

    commit_on_stable(&repo, "broken.txt", "mended");
    wait_until("the fix has landed with no further command", || repo.file_on("staging-stable", "fix.txt").is_some());
}

#[test]
fn targets_share_the_slots_and_take_turns() {
    let repo = with_stable_and("[train]\nmax_cars = 1");
    repo.enqueue_all(&repo.quick_branches([("a", ""), ("b", ""), ("c", "")]));
    stable_fix(&repo, "fix", "").enqueue();
    repo.hold_gate();
    let runner = repo.spawn(["run"]);
    repo.wait_for_gate(1);
    let logs = || std::fs::read_dir(repo.state_dir().join("logs")).unwrap().flatten();
    let waits =
        |log: std::fs::DirEntry| std::fs::read_to_string(log.path()).unwrap().contains("waiting for a gate slot");
    wait_until("the other target waits for the one slot", || logs().any(waits));
    assert_eq!(repo.gate_runs().len(), 1);
    repo.release_gate();
    runner.finish().success();
    assert!(repo.gate_runs().iter().position(|run| run.branches == ["fix"]).unwrap() <= 1);
    assert_eq!(repo.landed().len(), 4);
}

#[test]
fn a_takeover_of_one_target_leaves_the_gate_of_another_running() {
    let repo = with_stable_and("slots = 2");
    repo.hold_gate();
    stable_fix(&repo, "fix", "").land(["enqueue"]).success();
    repo.wait_for_gate(1);
    // The second runner of the default target has a higher epoch than the first of stable, and follows a death.
    repo.branch("feature").write("feature.txt", "").land(["enqueue"]).success();
    repo.wait_for_gate(2);
    crate::support::signal(repo.runner_pid().unwrap(), nix::sys::signal::Signal::SIGKILL);
    let waiter = repo.spawn(["wait"]);
    repo.wait_for_gate(3);
    repo.release_gate();
    waiter.finish().success();
    assert_eq!(repo.gate_runs().iter().filter(|run| run.branches == ["fix"]).count(), 1);
}

#[test]
fn commands_that_name_an_entry_act_on_its_target() {
    let repo = with_stable_and("[review]\nrequired = 1");
    let (kept, dropped) = (stable_fix(&repo, "kept", "").enqueue(), stable_fix(&repo, "dropped", "").enqueue());
    let feature = repo.branch("feature").write("feature.txt", "");
    feature.land_json(["enqueue", "--after", &kept.to_string()]).fails_with(2, "wrong_target");
    repo.land(["cancel", &dropped.to_string()]).success().says("land enqueue dropped --target stable");
    repo.land(["review", "kept", "--approve"]).success();
    repo.land(["wait", "kept"]).success();
    assert_eq!(repo.json(["show", &repo.rev("staging-stable")])["entry"]["id"], kept);

    let revert = repo.json(["revert", "kept"])["entries"][0].clone();
    assert_eq!(revert["target"], "stable");
    repo.land(["--agent", "other", "review", &revert["id"].to_string(), "--approve"]).success();
    repo.land(["wait"]).success();
    assert_eq!(repo.file_on("staging-stable", "kept.txt"), None);
    assert_eq!(repo.rev("staging"), repo.rev("main"));
}

#[test]
fn a_watch_serves_every_target_until_it_is_stopped() {
    let repo = with_stable();
    let watch = repo.spawn(["run", "--watch"]);
    wait_until("it runs stable", || repo.json(["status"])["targets"][1]["runner"]["pid"] == watch.pid());
    stable_fix(&repo, "fix", "").enqueue();
    wait_until("the fix has landed", || repo.landed() == ["fix"]);
    watch.signal(nix::sys::signal::Signal::SIGTERM);
    watch.finish().success();
}

#[test]
fn an_enqueue_starts_a_runner_for_another_target_that_has_none() {
    let repo = with_stable();
    stable_fix(&repo, "fix", "").enqueue();
    repo.branch("feature").write("feature.txt", "").land(["enqueue", "--wait"]).success();
    wait_until("the fix has landed too", || repo.entry("fix")["state"] == "landed");
}

#[test]
fn a_rejected_branch_that_goes_to_another_target_is_left_to_nobody_for_the_first() {
    let repo = with_stable();
    let misdirected = repo.branch_from("misdirected", "cut").write("unreleased/file", "clashes");
    misdirected.land(["enqueue", "--wait"]).exits(3);
    assert_eq!(repo.json(["status"])["unanswered"][0], 1);
    misdirected.land(["enqueue", "--wait", "--target", "stable"]).success().says("takes the place of #1");
    assert_eq!(repo.json(["status"])["unanswered"], serde_json::json!([]));
}

#[test]
fn mcp_and_the_api_take_a_target() {
    let repo = with_stable();
    let by_mcp = repo.branch_from("by-mcp", "cut").write("mcp.txt", "");
    repo.branch_from("by-api", "cut").write("api.txt", "");
    let reply = Client::connect(&by_mcp).call("enqueue_land", serde_json::json!({"target": "stable"}));
    assert_eq!(reply["entries"][0]["target"], "stable");
    let server = Server::start(&repo);
    server.post("/v1/enqueue", serde_json::json!({"branches": ["by-api"], "target": "stable"}));
    repo.land(["wait", "by-mcp", "by-api"]).success();
    assert_eq!(server.get("/v1/stats?target=stable")["landed"], 2);
    assert_eq!(server.get("/v1/stats")["landed"], 0);
}
