//! What the hooks say to an agent that stops too soon, and how they tell a client's agents apart.

use serde_json::{Value, json};

use super::edits::edit;
use super::hook;
use crate::support::{Finished, Place, TestRepo};

fn event(name: &str, place: &Place, subagent: Option<&str>) -> Value {
    json!({"hook_event_name": name, "session_id": "s", "cwd": place.root, "agent_id": subagent})
}

/// Empty if the agent may stop.
fn stop(place: &Place, subagent: Option<&str>) -> String {
    let name = if subagent.is_some() { "SubagentStop" } else { "Stop" };
    hook(place, "claude", event(name, place, subagent))["reason"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn an_open_entry_is_mentioned_once_unless_a_fixer_would_take_over() {
    let repo = TestRepo::new();
    let (mine, idle) = (repo.branch("mine").write("a", "a"), repo.branch("idle"));
    repo.land(["pause"]).success();
    mine.enqueue();
    let reason = stop(&mine, None);
    assert!(["mine (#1) is queued", "land wait 1", "paused"].iter().all(|part| reason.contains(part)), "{reason}");
    assert_eq!([stop(&mine, None), stop(&idle, None)], ["", ""]);
    mine.write("a", "b").enqueue();
    assert!(stop(&mine, None).contains("land wait 2"));

    for (attempts, is_silent) in [(2, true), (0, false)] {
        let repo = TestRepo::with_settings(&format!("[fix]\ncommand = 'true'\nattempts = {attempts}"));
        let mine = repo.branch("mine").write("a", "a");
        repo.land(["pause"]).success();
        mine.enqueue();
        assert_eq!(stop(&mine, None).is_empty(), is_silent);
    }
}

#[test]
fn a_dismissed_rejection_is_not_mentioned() {
    let repo = TestRepo::new();
    let mine = repo.branch("mine").write("a.txt", "BAD");
    mine.enqueue();
    repo.land(["run"]).success();
    repo.land(["cancel", "--dismiss", "1"]).success();
    assert_eq!(stop(&mine, None), "");
}

#[test]
fn a_sync_that_was_left_half_done_is_mentioned() {
    let repo = TestRepo::new();
    let mine = repo.branch("mine").write("README", "mine");
    repo.branch("first").write("README", "first").enqueue();
    repo.land(["run"]).success();
    mine.land(["sync"]).exits(3);
    assert!(stop(&mine, None).contains("git rebase --continue"));
    assert_eq!(stop(&mine, None), "");
}

#[test]
fn a_rejection_that_a_wait_has_shown_is_no_news_but_still_holds_a_stop() {
    let repo = TestRepo::new();
    let mine = repo.branch("mine").write("a", "BAD");
    mine.land(["enqueue", "--wait"]).exits(3);
    assert_eq!(hook(&mine, "claude", edit("claude", &mine, "free.txt")), Value::Null);
    assert!(stop(&mine, None).contains("was rejected"));
    assert_eq!(stop(&mine, None), "");
}

#[test]
fn each_agent_of_a_session_hears_of_the_worktree_that_it_edited() {
    let repo = TestRepo::new();
    let [parents, childs] = ["parents", "childs"].map(|name| repo.branch(name).write(name, "BAD"));
    for (worktree, subagent) in [(&parents, None), (&childs, Some("child"))] {
        let mut payload = edit("claude", worktree, "free.txt");
        (payload["cwd"], payload["agent_id"]) = (json!(repo.root), json!(subagent));
        hook(&repo, "claude", payload);
        worktree.enqueue();
    }
    repo.land(["run"]).success();
    assert_eq!(stop(&repo, Some("another")), "");
    let (to_child, to_parent) = (stop(&repo, Some("child")), stop(&repo, None));
    assert!(to_child.contains("childs (#2) was rejected") && !to_child.contains("parents"), "{to_child}");
    assert!(to_parent.contains("parents (#1) was rejected") && !to_parent.contains("childs"), "{to_parent}");
}

#[test]
fn a_subagent_is_briefed_and_leaves_its_main_agents_notices_alone() {
    let repo = TestRepo::new();
    let (shared, own) = (repo.branch("shared").write("a", "BAD"), repo.branch("own").write("b", "BAD"));
    hook(&shared, "claude", event("SessionStart", &shared, None));
    shared.enqueue();
    own.enqueue();
    repo.land(["run"]).success();
    let briefing = hook(&shared, "claude", event("SubagentStart", &shared, Some("guest")))["hookSpecificOutput"].take();
    assert_eq!(briefing["hookEventName"], "SubagentStart");
    assert!(briefing["additionalContext"].as_str().unwrap().contains("You share this worktree"));
    let mut guests_edit = edit("claude", &shared, "free.txt");
    guests_edit["agent_id"] = "guest".into();
    assert_eq!(hook(&shared, "claude", guests_edit), Value::Null);
    assert_eq!(stop(&shared, Some("guest")), "");
    assert!(stop(&shared, None).contains("shared (#1) was rejected"));
    assert!(stop(&own, Some("isolated")).contains("own (#2) was rejected"));
}

#[test]
fn a_call_from_another_worktree_is_told_to_act_there() {
    let repo = TestRepo::new();
    let mine = repo.branch("mine").write("src/a", "a");
    let answer = |from: &Place, input: Value| {
        let mut payload = event("PreToolUse", from, None);
        (payload["tool_name"], payload["tool_input"]) = ("mcp__land__claim".into(), input);
        let mut command = repo.command("land", ["hook", "claude"]);
        Finished::with_input(command.env("CLAUDE_PROJECT_DIR", &repo.root), payload.to_string()).success().stdout
    };
    let moved: Value = serde_json::from_str(&answer(&mine.at("src"), json!({"scopes": ["src/a"]}))).unwrap();
    let arguments = json!({"scopes": ["src/a"], "worktree": mine.root});
    assert_eq!(moved["hookSpecificOutput"], json!({"hookEventName": "PreToolUse", "updatedInput": arguments}));
    assert_eq!(answer(&repo, json!({})), "");
    assert_eq!(answer(&mine, json!({"worktree": repo.root})), "");
    assert_eq!(answer(&mine, json!({"scopes": [repo.path("README")]})), "");
}

#[test]
fn a_subagent_in_the_main_checkout_is_known_by_the_worktree_of_its_calls() {
    let repo = TestRepo::new();
    let mine = repo.branch("mine").write("src/a", "a");
    let call = |tool: &str, input: Value| {
        let mut payload = event("PreToolUse", &repo, Some("helper"));
        (payload["tool_name"], payload["tool_input"]) = (format!("mcp__land__{tool}").into(), input);
        let mut command = repo.command("land", ["hook", "claude"]);
        Finished::with_input(command.env("CLAUDE_PROJECT_DIR", &repo.root), payload.to_string()).success().stdout
    };
    repo.land(["pause"]).success();
    mine.enqueue();
    call("status", json!({"worktree": mine.root}));
    assert_eq!([call("claim", json!({"scopes": ["src/a"]})), stop(&repo, Some("helper"))], ["", ""]);

    call("enqueue_land", json!({"worktree": mine.root}));
    let moved: Value = serde_json::from_str(&call("claim", json!({"scopes": ["src/a"]}))).unwrap();
    assert_eq!(moved["hookSpecificOutput"]["updatedInput"]["worktree"], json!(mine.root));
    assert!(stop(&repo, Some("helper")).contains("mine (#1) is queued"));

    repo.land(["claim", "src/a", "-i", "in the wrong folder"]).success();
    let mut payload = event("PreToolUse", &repo, Some("helper"));
    (payload["tool_name"], payload["tool_input"]) = ("Edit".into(), json!({"file_path": mine.path("src/a")}));
    assert!(hook(&repo, "claude", payload).to_string().contains(&format!("land -C {}", mine.root.display())));
}
