//! Handshakes, schemas, progress, cancellation and bad input.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::client::Client;
use crate::support::{Place, Sandbox, TestRepo};

#[test]
fn the_ten_tools_are_described_even_outside_a_repository() {
    let nowhere = Place::new(&Sandbox::new(), "nowhere");
    let mut client = Client::connect(&nowhere);
    let listed = client.request("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    let names = |is_wanted: &dyn Fn(&Value) -> bool| {
        Vec::from_iter(tools.iter().filter(|tool| is_wanted(tool)).map(|tool| tool["name"].as_str().unwrap())).join(" ")
    };
    let all = "claim release check extend report_intent status radar sync enqueue_land land_status";
    assert_eq!(names(&|_| true), all);
    assert_eq!(names(&|tool| tool["inputSchema"]["properties"]["worktree"]["type"] == "string"), all);
    assert_eq!(names(&|tool| tool["outputSchema"]["type"] == "object" && tool["description"].is_string()), all);
    assert_eq!(names(&|tool| tool["annotations"]["readOnlyHint"] == true), "check status radar");
    assert_eq!(names(&|tool| tool["annotations"]["destructiveHint"] == true), "claim sync");
    assert_eq!(names(&|tool| tool["inputSchema"].to_string().contains("null")), "");
    assert_eq!(client.error_of("status", json!({})), "no_repository");
    client.hang_up().success();
    Client::start(&nowhere).hang_up().success();
}

#[test]
fn the_newer_protocol_needs_no_initialize() {
    let repo = TestRepo::new();
    let mut client = Client::start(&repo);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let discovered = client.request("server/discover", json!({"_meta": meta}));
    assert!(discovered["result"]["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28")));
    let called = client.request("tools/call", json!({"name": "status", "_meta": meta}));
    assert_eq!(called["result"]["structuredContent"]["staging"]["commit"], repo.rev("staging"));
}

#[test]
fn bad_input_is_answered_and_the_server_goes_on() {
    let repo = TestRepo::new();
    let mut client = Client::connect(&repo);
    client.write_line("not json");
    assert_eq!(client.request("tools/call", json!({"name": "promote"}))["error"]["code"], -32602);
    for arguments in [json!({}), json!({"scopes": "a"}), json!({"scopes": []}), json!({"scopes": ["a"], "worktree": 1})]
    {
        assert_eq!(client.error_of("check", arguments), "bad_arguments");
    }
    assert_eq!(client.error_of("enqueue_land", json!({"skip_gate": true})), "bad_arguments");
    assert_eq!(client.error_of("extend", json!({"ttl": "soon"})), "bad_duration");
    assert_eq!(client.error_of("status", json!({"worktree": "missing"})), "no_repository");

    let padding = "x".repeat(16 << 20);
    client.write_line(&format!(r#"{{"jsonrpc":"2.0","id":99,"method":"ping","params":{{"pad":"{padding}"}}}}"#));
    assert_eq!(client.receive(|message| message["id"] == 99)["error"]["code"], -32600);
    assert_eq!(client.call("release", json!({"scopes": null}))["ok"], true);
}

#[test]
fn a_wait_reports_progress_blocks_no_other_call_and_loses_no_notice_when_cancelled() {
    let repo = TestRepo::new();
    let branch = repo.branch("one").write("a.txt", "a");
    let mut client = Client::connect(&branch);
    repo.hold_gate();
    client.call("enqueue_land", json!({}));
    let timed_out = client.call("land_status", json!({"wait": true, "timeout_seconds": 0}));
    assert_eq!(timed_out["error"]["code"], "timeout");
    assert!(timed_out["error"]["hint"].as_str().unwrap().contains("call land_status again"));

    let wait = json!({"name": "land_status", "arguments": {"wait": true}, "_meta": {"progressToken": "p"}});
    let waiting = client.send("tools/call", wait);
    let progress = client.receive(|message| message["params"]["progressToken"] == "p");
    assert!(progress["params"]["message"].as_str().unwrap().contains("one (#1)"));
    client.notify("notifications/cancelled", json!({"requestId": waiting}));
    assert_eq!(client.call("land_status", json!({}))["ok"], true);
    repo.release_gate();
    repo.land(["wait", "one"]).success();
    assert_eq!(client.call("status", json!({}))["notices"][0]["kind"], "landed");
}

#[test]
fn a_runner_outlives_the_server_and_a_dead_one_is_started_again() {
    let repo = TestRepo::new();
    let mut client = Client::connect(&repo.branch("one").write("a.txt", "a"));
    repo.hold_gate();
    client.call("enqueue_land", json!({}));
    repo.wait_for_gate(1);
    crate::support::signal(repo.runner_pid().unwrap(), Signal::SIGKILL);
    repo.wait_for_runner_to_end();
    client.call("extend", json!({}));
    repo.wait_for_gate(2);
    drop(client);
    repo.release_gate();
    repo.wait_for_runner_to_end();
    assert_eq!(repo.landed(), ["one"]);
}
