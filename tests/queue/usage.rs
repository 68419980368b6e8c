//! What every command has in common.

use std::process::Stdio;

use crate::support::{Finished, TestRepo};

#[test]
fn usage_errors_are_json_too() {
    let repo = TestRepo::new();
    for words in [&["frobnicate"][..], &["enqueue", "--nope"], &["wait", "--timeout", "soon"], &["cancel"], &[]] {
        repo.land_json(words).fails_with(2, "usage");
    }
    assert_eq!(repo.land(["cancel", "--json"]).json()["error"]["hint"], "land cancel --help");
    repo.land_json(["wait", "404"]).fails_with(2, "unknown_entry");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    for words in [&["status"][..], &["status", "--json"], &["events"], &["--help"], &["run"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = repo.command("land", words);
        let status = command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert!(status.success(), "{words:?}: {status}");
    }
}

#[test]
fn control_characters_never_reach_a_terminal_raw() {
    let repo = TestRepo::with_policy("[gate]\ncommand = '! cat evil 2>/dev/null'");
    let branch = repo.branch("topic").write("evil", "error: \x1b]0;title\x07\x1b[2J\u{9b}31m\x08\n");
    let evil = "\x1b[2J\u{9b}x\u{202e}";
    branch.land(["enqueue", "--no-run", "-m", evil, "--agent", evil]).success();
    let commands: [&[&str]; 8] = [
        &["run"],
        &["show", "1"],
        &["show", "1", "--log"],
        &["show", "1", "--json"],
        &["pause", "--reason", evil],
        &["status"],
        &["events"],
        &[evil],
    ];
    for words in commands {
        let Finished { stdout, stderr, .. } = repo.land(words);
        let said = stdout + &stderr;
        assert!(
            !said.is_empty() && !said.contains(|c: char| (c.is_control() && !"\n\t".contains(c)) || c == '\u{202e}'),
            "{said:?}"
        );
    }
}

#[test]
fn land_log_turns_tracing_on() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    let traced = Finished::of(repo.command("land", ["run", "--json"]).env("LAND_LOG", "debug")).success();
    assert!(traced.stderr.contains("update-ref"));
    assert_eq!(traced.json()["entries"][0]["state"], "landed");
}
