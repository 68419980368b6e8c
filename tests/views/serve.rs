//! Who may talk to `land serve`, and what it makes of bad requests and bad clients.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::Signal;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::json;

use super::http::Server;
use crate::support::TestRepo;

const NO_TOKEN: &[(&str, &str)] = &[("Authorization", "")];

fn mode(path: &str) -> u32 {
    std::fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn every_described_path_under_v1_needs_the_token_and_it_is_never_logged() {
    let repo = TestRepo::new();
    repo.sandbox.set_env("LAND_LOG", "trace");
    let server = Server::start(&repo);
    let description = server.ask("GET /openapi.json", NO_TOKEN, "").json(200);
    assert_eq!(description, repo.json(["serve", "--openapi"])["openapi"]);
    let almost = format!("Bearer {}", &server.token[1..]);
    for (path, methods) in description["paths"].as_object().unwrap() {
        let method = methods.as_object().unwrap().keys().next().unwrap().to_uppercase();
        let request = format!("{method} {}?token={}", path.replace(['{', '}'], ""), server.token);
        if path.starts_with("/v1/") {
            server.ask(&request, NO_TOKEN, "").fails_with(401, "unauthorized");
            server.ask(&request, &[("Authorization", &almost)], "").fails_with(401, "unauthorized");
        } else {
            assert_eq!(server.ask(&request, NO_TOKEN, "").json(200), json!({"ok": true}));
        }
    }
    assert_eq!(server.get("/v1/status")["paused"], json!(null), "a refused request did something");
    server.ask("POST /sign-in", NO_TOKEN, r#"{"code": ""}"#).fails_with(401, "unauthorized");
    server.process.signal(Signal::SIGTERM);
    let ended = server.process.finish().success().says("served");
    assert!(!ended.stdout.contains(&server.token) && !ended.stderr.contains(&server.token));
}

#[test]
fn the_token_is_private_and_lasts_until_others_could_read_it() {
    let repo = TestRepo::new();
    let first = Server::start(&repo);
    assert_eq!((mode(&first.token_file), &Server::start(&repo).token), (0o600, &first.token));
    std::fs::set_permissions(&first.token_file, PermissionsExt::from_mode(0o644)).unwrap();
    assert_ne!(Server::start(&repo).token, first.token);
    assert_eq!(mode(&first.token_file), 0o600);
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    for host in ["example.invalid", "localhost.example.invalid", ""] {
        server.ask("GET /healthz", &[("Host", host)], "").fails_with(403, "foreign_host");
    }
    for origin in ["http://example.invalid", "null", "http://127.0.0.1:1"] {
        server.ask("POST /v1/pause", &[("Origin", origin)], "").fails_with(403, "foreign_origin");
    }
    // As through a forwarded port.
    server.ask("GET /v1/status", &[("Host", "localhost:8080"), ("Origin", "http://localhost:8080")], "").json(200);
    assert!(server.ask("GET /", NO_TOKEN, "").head.contains("content-security-policy: default-src 'none'"));
}

#[test]
fn a_bad_request_gets_a_4xx_in_the_usual_shape() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    let (long, huge) = (json!({"reason": "x".repeat(17 << 10)}).to_string(), " ".repeat((16 << 20) + 1));
    for (request, body, status, code) in [
        ("GET /nothing", "", 404, "not_found"),
        ("GET /v1/nothing", "", 404, "not_found"),
        ("GET /v1/pause", "", 405, "method_not_allowed"),
        ("GET /v1/entries/7", "", 404, "unknown_entry"),
        ("GET /v1/entries/%ff", "", 400, "bad_request"),
        ("GET /v1/entries/a%00b", "", 400, "bad_text"),
        ("GET /v1/runs/first/log", "", 404, "unknown_run"),
        ("GET /v1/events?after=x", "", 400, "bad_request"),
        ("GET /v1/events?limit=1001", "", 400, "bad_request"),
        ("GET /v1/events/stream?colour=red", "", 400, "bad_request"),
        ("GET /v1/stats?since=soon", "", 400, "bad_request"),
        ("POST /v1/cancel", "{", 400, "bad_request"),
        ("POST /v1/cancel", "[[1]]", 400, "bad_request"),
        ("POST /v1/enqueue", r#"{"branches": []}"#, 400, "bad_request"),
        ("POST /v1/enqueue", r#"{"branches": ["nowhere"]}"#, 404, "unknown_branch"),
        ("POST /v1/pause", r#"{"reasons": "typo"}"#, 400, "bad_request"),
        ("POST /v1/pause", &long, 400, "too_long"),
        ("POST /v1/pause", &huge, 413, "too_large"),
    ] {
        server.ask(request, &[], body).fails_with(status, code);
    }
    assert_eq!(server.get("/v1/status")["paused"], json!(null));
}

#[test]
fn no_text_in_a_request_is_the_servers_fault() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    let config =
        ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let checked = TestRunner::new(config).run(&"[-a1#@{}^~:/.*\\[\\\\ \0\né]{1,6}", |text| {
        let escaped: String = text.bytes().map(|byte| format!("%{byte:02x}")).collect();
        for (request, body) in [
            (format!("GET /v1/entries/{escaped}"), json!({})),
            (format!("GET /v1/events?kind={escaped}&agent={escaped}"), json!({})),
            ("POST /v1/enqueue".into(), json!({"branches": [text], "no_run": true})),
            ("POST /v1/claim".into(), json!({"scopes": [text], "intent": text})),
        ] {
            let response = server.ask(&request, &[], body.to_string());
            prop_assert!(response.status < 500, "{request} {body}: {}", response.body);
        }
        Ok(())
    });
    checked.unwrap();
}

#[test]
fn a_port_in_use_is_a_usage_error() {
    let (repo, taken) = (TestRepo::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    repo.land_json(["serve", "--port", &taken.local_addr().unwrap().port().to_string()]).fails_with(2, "port_in_use");
}

#[test]
fn under_a_broken_policy_it_is_healthy_but_not_ready() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    repo.commit_file(".land.toml", "[gate\n");
    server.ask("GET /readyz", NO_TOKEN, "").fails_with(503, "not_ready");
    server.ask("GET /healthz", NO_TOKEN, "").json(200);
    assert_eq!(server.get("/v1/status")["attention"]["code"], "bad_policy");
}

#[test]
fn slow_and_vanished_clients_hold_nobody_up_and_miss_nothing() {
    let repo = TestRepo::new();
    // More than any socket's buffer takes, so the server is left in the middle of sending.
    let flood = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
                 INSERT INTO events SELECT NULL, 0, 'filler', NULL, NULL, '\"' || hex(zeroblob(5000)) || '\"', '', '' FROM n";
    repo.database().execute(flood, ()).unwrap();
    let server = Server::start(&repo);
    let slow = server.stream("?after=0", &[]);
    drop(server.stream("?after=0", &[]));
    let _half_sent = server.send("POST /v1/pause", &[("Content-Length", "100")], b"{");

    repo.enqueue_all(&repo.quick_branches([("feature", "fine")]));
    repo.land(["run"]).success();
    assert_eq!(server.get("/v1/entries/1")["entry"]["state"], "landed");
    let last = server.get("/v1/status")["last_event"].as_i64().unwrap();
    assert!(slow.take(last as usize).map(|event| event["id"].as_i64().unwrap()).eq(1..=last));
}
