//! The write-time hook, in each client's protocol.

use serde_json::{Value, json};

use super::{hook, overrides};
use crate::support::{Branch, Finished, Place, TestRepo};

const CLIENTS: [&str; 5] = ["claude", "codex", "cursor", "gemini", "copilot"];

fn two_agents() -> (TestRepo, Branch, Branch) {
    let repo = TestRepo::new();
    let (holder, other) = (repo.branch("holder"), repo.branch("other"));
    holder.land(["--agent", "ada", "claim", "README", "api/", "-i", "rework the API"]).success();
    (repo, holder, other)
}

pub fn edit(client: &str, place: &Place, file: &str) -> Value {
    let (cwd, absolute) = (&place.root, place.path(file));
    match client {
        "claude" => {
            json!({"session_id": "s", "cwd": cwd, "hook_event_name": "PreToolUse", "permission_mode": "default",
            "tool_name": "Edit", "tool_input": {"file_path": absolute, "old_string": "a", "new_string": "b"}})
        }
        "codex" => json!({"session_id": "s", "cwd": cwd, "hook_event_name": "PreToolUse", "tool_name": "apply_patch",
            "tool_input": {"command": format!("*** Begin Patch\n*** Update File: {file}\n@@\n-a\n+b\n*** End Patch")}}),
        "copilot" => json!({"session_id": "s", "cwd": cwd, "hook_event_name": "PreToolUse", "tool_name": "Write",
            "tool_input": {"path": absolute, "file_text": "b"}}),
        "cursor" => json!({"conversation_id": "c", "cursor_version": "3.0", "workspace_roots": [cwd],
            "hook_event_name": "preToolUse", "tool_name": "Write", "tool_input": {"file_path": absolute}}),
        _ => json!({"session_id": "s", "cwd": cwd, "hook_event_name": "BeforeTool", "tool_name": "write_file",
            "tool_input": {"file_path": file, "content": "b"}}),
    }
}

fn pass(client: &str) -> Value {
    if client == "cursor" { json!({"permission": "allow"}) } else { Value::Null }
}

#[track_caller]
fn denial<'a>(client: &str, reply: &'a Value) -> &'a str {
    let (decision, reason) = match client {
        "cursor" => (&reply["permission"], &reply["agent_message"]),
        "copilot" => (&reply["permissionDecision"], &reply["permissionDecisionReason"]),
        "gemini" => (&reply["decision"], &reply["reason"]),
        _ => (
            &reply["hookSpecificOutput"]["permissionDecision"],
            &reply["hookSpecificOutput"]["permissionDecisionReason"],
        ),
    };
    assert_eq!(decision, "deny", "{client}: {reply}");
    reason.as_str().unwrap()
}

#[test]
fn each_client_is_denied_a_held_file_and_told_how_to_go_on() {
    let (repo, holder, other) = two_agents();
    let elsewhere = repo.at("..");
    for client in CLIENTS {
        for (bom, file) in [("", "README"), ("\u{feff}", "api/not/there/yet.rs")] {
            let reply = hook(&elsewhere, client, format!("{bom}{}", edit(client, &other, file)));
            let reason = denial(client, &reply);
            assert!(
                ["ada", "rework the API", "--wait", "keep your task"].iter().all(|part| reason.contains(part)),
                "{reason}"
            );
        }
        assert_eq!(hook(&elsewhere, client, edit(client, &other, "free.txt")), pass(client));
        assert_eq!(hook(&elsewhere, client, edit(client, &holder, "README")), pass(client));
    }
    denial("cursor", &hook(&other, "claude", edit("cursor", &other, "README")));
}

#[test]
fn copilot_is_answered_by_one_hook_though_it_runs_claude_codes_too() {
    let (_repo, _holder, other) = two_agents();
    let own_event = json!({"cwd": other.root, "toolName": "edit", "toolArgs": {"path": "README"}});
    denial("copilot", &hook(&other, "copilot", own_event));
    other.sandbox.set_env("COPILOT_PROJECT_DIR", &other.root);
    denial("copilot", &hook(&other, "claude", edit("copilot", &other, "README")));
    other.land(["install", "copilot"]).success();
    assert_eq!(hook(&other, "claude", edit("copilot", &other, "README")), Value::Null);
}

#[test]
fn the_files_own_worktree_says_whose_edit_it_is() {
    let (_repo, holder, other) = two_agents();
    let from = |cwd: &Place, file: &str| {
        hook(
            cwd,
            "claude",
            json!({"cwd": cwd.root, "hook_event_name": "PreToolUse", "tool_name": "NotebookEdit",
            "tool_input": {"notebook_path": cwd.path(file)}}),
        )
    };
    assert_eq!(from(&other, "../holder/README"), Value::Null);
    std::os::unix::fs::symlink("README", other.path("link")).unwrap();
    other.git(["init", "--quiet", "api/vendored"]);
    for file in ["README", "link", "new/../README", "api/vendored/lib.rs"] {
        denial("claude", &from(&holder, &format!("../other/{file}")));
    }
    let mut read = edit("claude", &other, "README");
    read["tool_name"] = "Read".into();
    assert_eq!(hook(&other, "claude", read), Value::Null);
}

#[test]
fn a_patch_is_denied_for_every_held_file_that_it_names() {
    let (_repo, _holder, other) = two_agents();
    other.save("src/lib.rs", "");
    let patch = "*** Begin Patch\n*** Add File: free.rs\n+*** Delete File: ../api/decoy\n  *** Delete File: ../README  \n\
                 *** Update File: lib.rs\n*** Move to: ../api/my lib.rs\n*** End Patch\n";
    let payload = json!({"cwd": other.path("src"), "hook_event_name": "PreToolUse", "tool_name": "apply_patch",
        "tool_input": {"command": patch}});
    let reply = hook(&other, "codex", payload);
    let reason = denial("codex", &reply);
    assert!(reason.contains("README") && reason.contains("api/my lib.rs"), "{reason}");
    assert!(!reason.contains("free.rs") && !reason.contains("decoy"), "{reason}");
}

#[test]
fn trouble_of_its_own_lets_the_edit_through() {
    let (repo, _holder, other) = two_agents();
    let unmanaged = Place::new(&repo.sandbox, "unmanaged");
    unmanaged.git(["init", "--quiet"]);
    for client in CLIENTS {
        for payload in
            ["", "{not json", "[]", r#"{"tool_name": "Edit", "tool_input": 7}"#, r#"{"hook_event_name": "New"}"#]
        {
            assert_eq!(hook(&other, client, payload), pass(client), "{payload}");
        }
        for place in [&repo.at("../tmp"), &unmanaged] {
            assert_eq!(hook(place, client, edit(client, place, "README")), pass(client));
        }
        let mut from_the_future = other.command("land", ["-C", "hook", "hook", client, "--new-flag"]);
        let said =
            Finished::with_input(&mut from_the_future, edit(client, &other, "README").to_string()).success().stdout;
        assert_eq!(serde_json::from_str(&said).unwrap_or(Value::Null), pass(client));
    }
    assert!(!unmanaged.path(".git/land").exists());
    other.land(["hook", "new-client"]).exits(1);
    other.land(["hook", "pre-push", "--new-flag"]).exits(2);

    let over_the_limit = edit("claude", &other, "README").to_string() + &" ".repeat(16 << 20);
    assert_eq!(hook(&other, "claude", over_the_limit), Value::Null);
}

#[test]
fn a_locked_store_holds_no_edit_up() {
    let (repo, _holder, other) = two_agents();
    let writer = repo.database();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(hook(&other, "claude", edit("claude", &other, "free.txt")), Value::Null);
    denial("claude", &hook(&other, "claude", edit("claude", &other, "README")));
    drop(writer);

    let owner = repo.database();
    owner.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").unwrap();
    assert_eq!(hook(&other, "claude", edit("claude", &other, "README")), Value::Null);
}

#[test]
fn an_override_passes_on_the_record() {
    let (repo, _holder, other) = two_agents();
    let mut command = other.command("land", ["hook", "claude"]);
    let passed =
        Finished::with_input(command.env("LAND_OVERRIDE", "pairing"), edit("claude", &other, "README").to_string());
    assert_eq!(passed.success().stdout, "");
    assert_eq!(overrides(&repo)[0]["reason"], "pairing");
}

#[test]
fn an_edit_renews_the_writers_claims() {
    let (repo, holder, _other) = two_agents();
    let database = repo.database();
    let expiry = || database.query_row("SELECT min(expires_at) FROM claims", (), |row| row.get::<_, i64>(0)).unwrap();
    let fresh = expiry();
    database.execute("UPDATE claims SET expires_at = expires_at - 20 * 60000", ()).unwrap();
    hook(&holder, "gemini", edit("gemini", &holder, "free.txt"));
    assert!(expiry() >= fresh);
}

#[test]
fn each_client_hears_once_that_the_file_is_free() {
    let (_repo, holder, other) = two_agents();
    for (client, event) in CLIENTS.into_iter().zip(["PreToolUse", "PreToolUse", "postToolUse", "AfterTool"]) {
        holder.land(["claim", "wanted", "-i", "for a moment"]).success();
        denial(client, &hook(&other, client, edit(client, &other, "wanted")));
        holder.land(["release", "wanted"]).success();
        let mut payload = edit(client, &other, "wanted");
        if payload["hook_event_name"] != event {
            assert_eq!(hook(&other, client, &payload), pass(client));
            payload["hook_event_name"] = event.into();
        }
        let reply = hook(&other, client, &payload);
        let news = reply.get("additional_context").unwrap_or(&reply["hookSpecificOutput"]["additionalContext"]);
        assert!(news.as_str().is_some_and(|news| news.contains("wanted")), "{client}: {reply}");
        assert!(!reply.to_string().contains("\"permission"), "news grants nothing: {reply}");
        assert_eq!(hook(&other, client, &payload), pass(client));
    }
}

#[test]
fn news_of_a_landing_is_put_off_in_a_burst_of_edits_but_not_lost() {
    let repo = TestRepo::new();
    let writer = repo.branch("writer");
    let note = repo.path(".git/worktrees/writer/land-caught-up");
    let set_last_look = |time| std::fs::File::options().write(true).open(&note).unwrap().set_modified(time).unwrap();
    let news = || hook(&writer, "claude", edit("claude", &writer, "free.txt")).to_string();
    let land_a_file = |name: &str| {
        writer.save(&format!("{name}.txt"), "the writer's own version");
        repo.enqueue_all(&repo.quick_branches([(name, "x")]));
        repo.land(["run"]).success();
    };
    land_a_file("first");
    assert!(news().contains("first.txt"));
    land_a_file("second");
    set_last_look(std::time::SystemTime::now() + std::time::Duration::from_secs(3600));
    assert_eq!(news(), "null");
    set_last_look(std::time::UNIX_EPOCH);
    assert!(news().contains("second.txt"));
}
