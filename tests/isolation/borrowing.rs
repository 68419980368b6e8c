//! A slot sees what the user's checkout sees, as it is now.

use super::{passes, scripted};
use crate::support::{Place, TestRepo};

#[test]
fn it_sees_the_current_refs_in_every_format() {
    let probe = Place::new(&crate::support::Sandbox::new(), "probe");
    for format in ["--object-format=sha1", "--object-format=sha256", "--ref-format=reftable"] {
        if !probe.try_git(["init", format, &format[2..]]).status.success() {
            // Git before 2.45 has no reftable.
            continue;
        }
        let repo = scripted(TestRepo::plain(&[format]));
        repo.git(["tag", "--annotate", "--message=One", "v1"]);
        repo.git(["update-ref", "refs/remotes/origin/main", "main"]);
        repo.git(["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main"]);
        let first = r#"git describe | grep ^v1-1-; git diff --name-only origin...HEAD | grep one.txt
                       test "$(git symbolic-ref refs/remotes/origin/HEAD)" = refs/remotes/origin/main"#;
        passes(&repo, "one", first);
        repo.git(["tag", "--delete", "v1"]);
        repo.git(["tag", "v2"]);
        passes(&repo, "two", r#"test "$(git tag)" = v2; git rev-parse two staging; git fsck"#);
    }
}

#[test]
fn it_sees_settings_that_depend_on_where_the_repository_is() {
    let repo = scripted(TestRepo::plain(&[]));
    repo.sandbox.write("work.config", "[user]\nemail = work@example.invalid\n[http]\nextraHeader = second\n");
    repo.git(["config", "--global", "http.extraHeader", "first"]);
    repo.git(["config", "--global", &format!("includeIf.gitdir:{}/.path", repo.root.display()), "../work.config"]);
    repo.save(".git/more", "[odd \"a.\\\"b\\\\\"]\nalone\ntext = \" x\\n\\\"#;\\\\ \"\n");
    repo.git(["config", "include.path", "more"]);
    repo.git(["config", "core.worktree", repo.root.to_str().unwrap()]);
    let ask = r#"git config user.email; git config --get-all http.extraHeader; git config --get-regexp '^odd'"#;
    passes(&repo, "topic", &format!("({ask}) >$SANDBOX/seen; test \"$(git rev-parse --show-toplevel)\" = \"$PWD\""));
    assert_eq!(
        repo.sandbox.read("seen"),
        "work@example.invalid\nfirst\nsecond\nodd.a.\"b\\.alone\nodd.a.\"b\\.text  x\n\"#;\\ \n"
    );
}

#[test]
fn a_filter_finds_its_key_and_a_warm_slot_follows_when_it_is_switched_on() {
    let repo = scripted(TestRepo::plain(&[]));
    repo.commit_file("secret", "uryyb\n");
    passes(&repo, "locked", "grep uryyb secret");

    let cipher = r#"test -f "$(git rev-parse --git-dir)/git-crypt/keys/default" && tr a-z n-za-m"#;
    for (key, value) in [("smudge", cipher), ("clean", cipher), ("required", "true")] {
        repo.git(["config", &format!("filter.git-crypt.{key}"), value]);
    }
    repo.save(".git/git-crypt/keys/default", "key");
    repo.save(".git/info/attributes", "secret filter=git-crypt\n");
    repo.save(".git/info/exclude", "private\n");
    repo.save(".git/other-tool.key", "key");
    repo.save(".git/other-store/large", vec![0; 2 << 20]);
    passes(&repo, "unlocked", "grep hello secret; git check-ignore private; test -f .git/other-tool.key");
    std::fs::remove_file(repo.path(".git/other-tool.key")).unwrap();
    passes(&repo, "later", "test ! -e .git/other-tool.key; test ! -e .git/other-store");
}

#[test]
fn a_train_survives_a_gc_that_prunes_everything() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("one", "1"), ("two", "2")]));
    repo.hold_gate();
    let runner = repo.spawn(["run"]);
    repo.wait_for_gate(1);
    repo.git(["gc", "--quiet", "--prune=now"]);
    repo.release_gate();
    runner.finish().success();
    assert_eq!((repo.landed().len(), repo.gate_runs().len()), (2, 1));
    repo.git(["fsck"]);
}

#[test]
fn a_slot_is_sound_after_what_it_once_held_is_pruned() {
    let repo = scripted(TestRepo::plain(&[]));
    passes(&repo, "gone", "true");
    passes(&repo, "next", "true");
    repo.git(["branch", "--delete", "--force", "gone"]);
    repo.git(["gc", "--quiet", "--prune=now"]);
    passes(&repo, "last", "git fsck; git log --all --reflog");
}

#[test]
fn a_partial_clone_downloads_a_file_once() {
    let origin = scripted(TestRepo::plain(&[]));
    origin.commit_file("deep/file", "far away");
    origin.git(["config", "uploadpack.allowFilter", "true"]);
    let clone = TestRepo(Place::new(&origin.sandbox, "clone"));
    let url = format!("file://{}", origin.root.display());
    clone.git(["clone", "--quiet", "--filter=blob:none", "--sparse", "--depth=1", &url, "."]);
    clone.land(["init", "--no-hooks"]).success();
    passes(&clone, "online", "grep far deep/file");
    std::fs::remove_dir_all(&origin.root).unwrap();
    passes(&clone, "offline", "git show HEAD:deep/file; git log");
}

#[test]
fn commands_run_as_in_ci_unless_the_policy_says_otherwise() {
    for (setting, expected) in [("", "true\ntrue\n"), ("env = { CI = 'no' }", "no\nno\n")] {
        let note = "'echo $CI >>$SANDBOX/seen'";
        let repo = TestRepo::with_policy(&format!("[gate]\nsetup = {note}\ncommand = {note}\n{setting}"));
        repo.sandbox.set_env("CI", "false");
        repo.branch("topic").write("a.txt", "a").land(["try"]).success();
        assert_eq!(repo.sandbox.read("seen"), expected);
    }
}

#[test]
fn a_remote_with_a_relative_address_can_be_fetched_from() {
    let repo = TestRepo::with_policy("gate.command = 'git fetch --quiet beside'");
    repo.git(["clone", "--quiet", "--bare", ".", "../beside.git"]);
    repo.git(["remote", "add", "beside", "../beside.git"]);
    repo.branch("topic").write("a", "").land(["try"]).success();
}

#[test]
fn a_filter_that_only_the_users_checkout_has_runs_in_a_slot() {
    let repo = TestRepo::plain(&[]);
    repo.sandbox.write_script(&repo.path(".git/info/turn"), "tr a-z n-za-m");
    for key in ["filter.turn.clean", "filter.turn.smudge"] {
        repo.git(["config", key, ".git/info/turn"]);
    }
    repo.save(".gitattributes", "turned filter=turn\n");
    repo.save("turned", "plain\n");
    repo.commit_all("Filter a file");
    passes(&scripted(repo), "one", "grep -q plain turned");
}
