//! What travels to a worker, and what does not.

use land_runner::text::sha256_hex;

use super::far::{Far, far_repo};
use crate::support::{Finished, GATE, TestRepo};

/// About 32 bytes a line, however it is compressed.
fn noise(seed: &str, lines: usize) -> String {
    (0..lines).map(|line| sha256_hex(format!("{seed}{line}")) + "\n").collect()
}

#[test]
fn a_warm_worker_is_sent_the_change_alone_and_keeps_its_caches() {
    let repo = TestRepo::plain(&[]);
    repo.commit_file(".gitignore", "cache\n");
    repo.commit_file("large", noise("large", 4000));
    let repo = repo.launched(
        "keep = ['cache']\ncommand = 'echo run >>cache; echo runs: $(cat cache); test ! -e litter; touch litter'",
    );
    let branch = repo.branch("feature").write("new", noise("new", 1000));
    branch.land(["try"]).success();
    assert!(repo.bytes_sent() > 150_000);

    // The amended commit does not descend from the one that the worker has.
    branch.save("small", "one line");
    branch.git(["add", "small"]);
    branch.git(["commit", "--quiet", "--amend", "--no-edit"]);
    branch.land(["try"]).success();
    assert!(repo.bytes_sent() < 1000, "{}", repo.last_log());
    assert!(repo.last_log().contains("runs: run run"), "{}", repo.last_log());
}

#[test]
fn secrets_travel_only_when_the_policy_says_so() {
    let gate = "command = 'echo \"[$TOKEN][$OTHER][$FIXED][$LAND_OVERRIDE][$(cat .env)]\"'\nenv = { FIXED = 'policy' }";
    let repo = TestRepo::plain(&[]);
    repo.commit_file(".gitignore", ".env\n");
    let repo = repo.launched(&format!("{gate}\n[worktree]\ncopy = ['.env']"));
    repo.save(".env", "key");
    for name in ["TOKEN", "OTHER", "FIXED", "LAND_OVERRIDE"] {
        repo.sandbox.set_env(name, "ours");
    }
    let branch = repo.branch("feature");
    let sees = |overrides: &str, expected: &str| {
        std::fs::write(repo.state_dir().join("config.toml"), overrides).unwrap();
        branch.write("a.txt", repo.launches().len().to_string()).land(["try"]).success();
        assert!(repo.last_log().contains(expected), "{}", repo.last_log());
    };
    sees("", "[][][policy][][]");
    sees(
        "[gate]\nsend_copies = true\nsend_env = ['TOKEN', 'FIXED', 'LAND_OVERRIDE', 'UNSET']",
        "[ours][][policy][][key]",
    );
    sees("", "[][][policy][][]");
    repo.save(".env.test", "TOKEN=file\nFIXED=file\n");
    sees("[gate]\nenv_file = '.env.test'", "[file][][policy][][]");
}

#[test]
fn the_gate_sees_history_tags_and_its_base() {
    let repo = TestRepo::plain(&["--object-format=sha256"]);
    let repo = repo.launched("command = 'git describe; git diff --name-only $LAND_BASE; git log --format=%s'");
    let branch = repo.branch("feature").write("a.txt", "a");
    repo.git(["tag", "--annotate", "--message=First", "v1", "main~"]);
    branch.land(["try"]).success();
    let log = repo.last_log();
    assert!(["\nv1-2-g", "\na.txt\n", "\nWrite README\n"].iter().all(|seen| log.contains(seen)), "{log}");
    repo.git(["tag", "--annotate", "--message=Second", "v2", "main"]);
    branch.write("b.txt", "b").land(["try"]).success();
    assert!(repo.last_log().contains("\nv2-2-g"), "{}", repo.last_log());
}

#[test]
fn shallow_and_partial_clones_send_what_they_have() {
    for option in ["--depth=1", "--filter=blob:none"] {
        let origin = TestRepo::plain(&[]);
        origin.git(["config", "uploadpack.allowFilter", "true"]);
        origin.commit_file("README", "Rewritten, so that the first text is history alone.\n");
        origin.git(["clone", "--quiet", option, &format!("file://{}", origin.root.display()), "../clone"]);
        let repo = TestRepo(origin.at("../clone")).launched(GATE);
        std::fs::rename(&origin.root, origin.sandbox.path("away")).unwrap();
        let repo = TestRepo(repo.at(repo.sandbox.path("clone")));
        for name in ["first", "second"] {
            repo.branch(name).write(name, name).enqueue();
            repo.land(["run"]).success();
        }
        repo.land(["promote"]).success();
        assert_eq!((repo.landed().len(), repo.launches().len()), (2, 3), "{option}: {}", repo.last_log());
    }
}

#[test]
fn the_runner_checks_nothing_out() {
    let repo = far_repo("");
    repo.branch("feature").write("a.txt", "a").land(["try"]).success();
    assert_eq!(Finished::of(&mut repo.command("find", ["../cache", "-name", "README"])).success().stdout, "");
}

#[test]
fn a_worker_empties_what_another_project_has_not_used_for_fourteen_days() {
    let repo = far_repo("");
    let branch = repo.branch("feature").write("a.txt", "a");
    branch.land(["try"]).success();
    repo.git(["clone", "--quiet", ".", "../clone"]);
    let clone = repo.at("../clone");
    clone.git(["switch", "--quiet", "--create", "topic"]);
    clone.git(["branch", "--force", "main", "HEAD"]);
    let copies_on_worker = |age: &str| {
        let far = repo.sandbox.path("far").display().to_string();
        let find = |args: &[&str]| Finished::of(repo.command("find", [&far]).args(args)).success().stdout;
        find(&["(", "-name", "owner", "-o", "-name", "users.lock", ")", "-exec", "touch", "-t", age, "{}", "+"]);
        clone.commit_file("b.txt", age);
        clone.land(["try"]).success();
        (find(&["-name", "repository"]).lines().count(), find(&["-name", "README"]).lines().count())
    };
    assert_eq!(copies_on_worker("206801010000"), (2, 2));
    assert_eq!(copies_on_worker("200001010000"), (1, 1));
    branch.write("c.txt", "c").land(["try"]).success();
}
