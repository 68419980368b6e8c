//! The briefing, the reminder, and Claude Code's worktrees.

use serde_json::{Value, json};

use super::hook;
use crate::support::{Finished, TestRepo};

#[test]
fn a_session_starts_with_the_claims_and_ones_own_entries() {
    let repo = TestRepo::new();
    let (holder, mine) = (repo.branch("holder").write("h", "h"), repo.branch("mine").write("m", "m"));
    holder.land(["claim", "README", "-i", "reword \u{1b}[31mit"]).success();
    holder.enqueue();
    mine.enqueue();
    let start = json!({"cwd": mine.root, "hook_event_name": "SessionStart", "source": "startup"});
    let briefing =
        || hook(&repo, "claude", &start)["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned();
    let text = briefing();
    assert!(
        ["you are mine", "README, by holder: reword", "mine (#2) is queued"].iter().all(|part| text.contains(part)),
        "{text}"
    );
    assert!(!text.contains("holder (#1)"), "{text}");
    let start_in_cursor = json!({"workspace_roots": [mine.root], "hook_event_name": "sessionStart"});
    assert_eq!(hook(&repo, "cursor", start_in_cursor)["additional_context"], text);

    let many = (0..100).map(|n| format!("file{n}"));
    holder.land(["claim".into(), "-i".into(), "long ".repeat(3000)].into_iter().chain(many)).success();
    assert!(briefing().chars().count() < 10_000 && briefing().contains("86 more"));
}

#[test]
fn stopping_with_a_rejection_unread_is_mentioned_once() {
    let repo = TestRepo::new();
    let cases = [
        ("claude", "Stop", "decision", "block", "reason"),
        ("codex", "Stop", "decision", "block", "reason"),
        ("copilot", "Stop", "decision", "block", "reason"),
        ("gemini", "AfterAgent", "decision", "deny", "reason"),
        ("cursor", "stop", "decision", "", "followup_message"),
    ];
    let branches = cases.map(|(client, ..)| repo.branch(client).write("README", client));
    let retried = repo.branch("retried").write("README", "retried");
    repo.branch("first").write("README", "first").enqueue();
    branches.iter().chain([&retried]).for_each(|branch| drop(branch.land(["enqueue", "--no-run"]).success()));
    repo.land(["run"]).success();
    for ((client, event, key, decision, reason), branch) in cases.into_iter().zip(&branches) {
        let stop = |again: bool| hook(branch, client, json!({"hook_event_name": event, "stop_hook_active": again}));
        assert!(stop(true).get(reason).is_none());
        let reply = stop(false);
        assert_eq!(reply[key].as_str().unwrap_or_default(), decision);
        assert!(reply[reason].as_str().unwrap().contains("was rejected"), "{reply}");
        assert!(stop(false).get(reason).is_none());
    }
    retried.write("README", "A project.\n").enqueue();
    assert!(!hook(&retried, "claude", json!({"hook_event_name": "Stop"})).to_string().contains("was rejected"));
    assert_eq!(hook(&repo.at("../worktrees/first"), "claude", json!({"hook_event_name": "Stop"})), Value::Null);
}

#[test]
fn claude_codes_worktrees_go_through_land() {
    let repo = TestRepo::new();
    let send =
        |payload: Value| Finished::with_input(&mut repo.command("land", ["hook", "claude"]), payload.to_string());
    let create = |name| send(json!({"cwd": repo.root, "hook_event_name": "WorktreeCreate", "name": name}));
    let said = create("bold-oak").success().stdout;
    let worktree = repo.at(said.trim_end());
    assert_eq!(worktree.git(["branch", "--show-current"]), "bold-oak");
    assert_eq!(create("bold-oak").success().stdout, said);
    assert_eq!(create("..").exits(1).stdout, "");

    let remove =
        || send(json!({"cwd": worktree.root, "hook_event_name": "WorktreeRemove", "worktree_path": worktree.root}));
    worktree.save("draft.txt", "unsaved work");
    remove().exits(1).says("draft.txt");
    std::fs::remove_file(worktree.path("draft.txt")).unwrap();
    remove().success();
    assert!(!worktree.root.exists());
}
