//! A remote that is away, silent or asks for a password never hangs anything.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener};

use super::Origin;
use crate::promote::stage;

#[test]
fn work_lands_without_the_remote_but_is_not_promoted() {
    let (repo, origin) = Origin::with_clone("");
    std::fs::remove_dir_all(&origin.root).unwrap();
    let before = repo.rev("main");
    assert_ne!(stage(&repo, &["a"]), before);
    repo.land_json(["promote"]).says("origin.git").fails_with(3, "remote_unreachable");
    assert_eq!((repo.rev("main"), repo.gate_runs().len()), (before, 1));
}

#[test]
fn a_silent_remote_holds_up_a_detached_runner_only_once() {
    let (repo, _origin) = Origin::with_clone("");
    repo.sandbox.install_program("silent", r#"echo $$ >>"$SANDBOX/calls"; exec sleep 999"#);
    repo.git(["config", "remote.origin.uploadpack", "silent"]);
    repo.sandbox.set_env("LAND_REMOTE_TIMEOUT", "1s");
    for name in repo.quick_branches([("a", "a"), ("b", "b")]) {
        repo.land(["enqueue", "--wait", &name]).success();
    }
    assert!(repo.sandbox.read("calls").lines().count() <= 1);
    repo.land_json(["promote"]).says("no answer for 1").fails_with(3, "remote_unreachable");
    for pid in repo.sandbox.read("calls").lines() {
        crate::support::wait_until("the call has ended", || !crate::support::is_alive(pid.parse().unwrap()));
    }
}

#[test]
fn a_demand_for_a_password_pauses_a_shared_queue_and_blames_nobody() {
    let (repo, origin) = Origin::with_clone("push_staging = true");
    let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    repo.git(["remote", "set-url", "origin", &format!("http://{}/app.git", server.local_addr().unwrap())]);
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            let demand =
                "HTTP/1.1 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"git\"\r\nContent-Length: 0\r\n\r\n";
            let _ = client.write_all(demand.as_bytes());
        }
    });
    repo.sandbox.install_program("dialog", r#"touch "$SANDBOX/asked"; exec sleep 999"#);
    repo.git(["config", "core.askPass", "dialog"]);
    repo.sandbox.set_env("SSH_ASKPASS", "dialog");

    let branch = repo.branch("a").write("a.txt", "a");
    let reply = branch.land_json(["enqueue", "--wait"]).says("Username").fails_with(4, "paused");
    assert_eq!([&reply["paused"]["reason"], &reply["entries"][0]["state"]], ["remote_unavailable", "queued"]);
    assert!(!repo.sandbox.path("asked").exists());

    repo.git(["remote", "set-url", "origin", "../origin.git"]);
    branch.land(["wait"]).success();
    assert_eq!(origin.rev("staging"), branch.head());
}
