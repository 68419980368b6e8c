//! How a branch's commits become staging's.

use crate::support::{Finished, GATE, TestRepo};

/// A repository whose staging is one entry ahead of main, so that branches from main are replayed.
fn moved_on(settings: &str) -> TestRepo {
    let repo = TestRepo::with_settings(settings);
    repo.enqueue_all(&repo.quick_branches([("ahead", "")]));
    repo
}

#[test]
fn authors_dates_and_messages_stay_byte_for_byte() {
    let repo = moved_on("");
    let branch = repo.branch("odd");
    branch.save("a.txt", "a");
    branch.git(["add", "a.txt"]);
    let commit = ["-c", "i18n.commitEncoding=ISO-8859-1", "commit", "--cleanup=verbatim", "-F", "-"];
    let mut command = branch.command("git", commit);
    command.args(["--author", "Zoe O'Neill <zoe@example.invalid>", "--date", "1234567890 -0330"]);
    Finished::with_input(&mut command, b"# caf\xe9  \n\n\n trailing \r\nno newline").success();
    branch.git(["commit", "--allow-empty", "-m", "Empty on purpose"]);
    branch.enqueue();
    repo.land(["run"]).success();

    let opened = git2::Repository::open(&repo.root).unwrap();
    let written = |revision: &str| {
        let commit = opened.revparse_single(revision).unwrap().peel_to_commit().unwrap();
        let header = |name: &str| commit.header_field_bytes(name).map(|bytes| bytes.to_vec()).ok();
        (header("author"), header("encoding"), commit.message_raw_bytes().to_vec())
    };
    assert_ne!(repo.rev("staging"), branch.head());
    assert_eq!(written("staging~"), written("odd~"));
    assert_eq!(written("staging"), written("odd"));
}

#[test]
fn a_patch_that_staging_has_lands_with_no_empty_commit() {
    let repo = moved_on("");
    repo.branch("first").write("a.txt", "same").enqueue();
    repo.land(["run"]).success();
    let before = repo.rev("staging");
    let twin = repo.branch("twin").write("a.txt", "draft").write("a.txt", "same");
    twin.land(["enqueue", "--wait"]).success().says("already on staging");
    assert_eq!(repo.rev("staging"), before);
}

#[test]
fn a_conflict_that_the_author_settled_in_a_merge_stays_settled() {
    let repo = TestRepo::new();
    let branch = repo.branch("merged").write("README", "ours\n");
    repo.commit_file("README", "theirs\n");
    branch.try_git(["merge", "main"]).exits(1);
    branch.save("README", "both\n");
    branch.save("extra.txt", "made inside the merge");
    branch.commit_all("Merge main");
    branch.enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.file_on("staging", "README").unwrap(), "both\n");
    assert!(repo.file_on("staging", "extra.txt").is_some());
    assert_eq!(repo.git(["rev-list", "--merges", "staging"]), "");
    repo.land(["show", "merged"]).success().says("net change");
}

#[test]
fn a_child_is_replayed_from_its_squashed_parents_recorded_head() {
    let repo = moved_on("[train]\nstrategy = 'squash'");
    repo.branch("parent").write("README", "one\n").write("README", "two\n").enqueue();
    let child = repo.branch_from("child", "parent").write("README", "three\n");
    repo.land(["run"]).success();
    child.land(["enqueue", "--wait"]).success();
    assert_eq!(repo.file_on("staging", "README").unwrap(), "three\n");
    assert_eq!(repo.staged_subjects().len(), 3);
}

#[test]
fn an_author_who_keeps_committing_lands_only_what_is_new() {
    for strategy in ["rebase", "squash", "merge"] {
        let repo = moved_on(&format!("[train]\nstrategy = '{strategy}'"));
        let branch = repo.branch("ongoing").write("a.txt", "1\n").write("a.txt", "2\n").write("b.txt", "mine\n");
        branch.enqueue();
        repo.land(["run"]).success();
        repo.branch_from("other", "staging").write("b.txt", "changed since\n").enqueue();
        let enqueued = branch.write("a.txt", "3\n").json(["enqueue", "--no-run"]);
        assert!(enqueued["warnings"].is_null(), "{enqueued}");
        repo.land(["run"]).success();
        assert!(repo.rejected().is_empty(), "{strategy}");
        assert_eq!(repo.file_on("staging", "a.txt").unwrap(), "3\n");
        assert_eq!(repo.file_on("staging", "b.txt").unwrap(), "changed since\n");
    }
}

#[test]
fn the_merge_strategy_makes_one_merge_commit_a_car() {
    let repo = moved_on("[train]\nstrategy = 'merge'");
    let branch = repo.branch("topic").write("a.txt", "a").write("b.txt", "b");
    branch.enqueue();
    repo.land(["run"]).success();
    assert_eq!(
        repo.git(["log", "--first-parent", "--format=%s", "main..staging"]),
        "Merge branch 'topic'\nMerge branch 'ahead'"
    );
    assert_eq!(repo.rev("staging^2"), branch.head());
}

#[test]
fn an_edit_follows_a_file_that_a_car_ahead_renamed() {
    let repo = TestRepo::new();
    let lines: String = (0..20).map(|n| format!("line {n}\n")).collect();
    repo.commit_file("old.txt", &lines);
    let mover = repo.branch("mover");
    mover.git(["mv", "old.txt", "new.txt"]);
    mover.commit_all("Move");
    mover.enqueue();
    repo.branch("editor").write("old.txt", lines + "more\n").enqueue();
    repo.git(["config", "merge.renames", "false"]);
    repo.land(["run"]).success();
    assert!(repo.file_on("staging", "new.txt").unwrap().ends_with("more\n"));
}

#[test]
fn the_projects_merge_drivers_apply() {
    let repo = TestRepo::new();
    repo.commit_file("docs/.gitattributes", "NEWS merge=union\n");
    repo.commit_file("docs/NEWS", "start\n");
    repo.branch("one").write("docs/NEWS", "start\none\n").enqueue();
    repo.branch("two").write("docs/NEWS", "start\ntwo\n").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.file_on("staging", "docs/NEWS").unwrap(), "start\none\ntwo\n");
}

#[test]
fn an_orphan_and_a_branch_with_a_missing_object_are_unreplayable() {
    let repo = moved_on("");
    let orphan = repo.git(["commit-tree", "-m", "Root", "main^{tree}"]);
    repo.git(["branch", "orphan", &orphan]);
    repo.branch("holed").write("lost.txt", "soon to be lost").enqueue();
    repo.land(["enqueue", "--no-run", "orphan"]).success();
    let blob = repo.rev("holed:lost.txt");
    std::fs::remove_file(repo.path(&format!(".git/objects/{}/{}", &blob[..2], &blob[2..]))).unwrap();
    repo.land(["run"]).success().says("unrelated").says("missing");
    assert_eq!(repo.landed(), ["ahead"]);
    assert!(["orphan", "holed"].iter().all(|name| repo.entry(name)["reason"] == "unreplayable"));
}

#[test]
fn commits_are_signed_when_git_signs_and_a_failure_to_sign_blames_nobody() {
    let repo = moved_on("");
    repo.enqueue_all(&repo.quick_branches([("signed", "")]));
    repo.git(["config", "commit.gpgSign", "true"]);
    repo.sandbox.install_program("gpg", "echo 'no secret key' >&2; exit 2");
    repo.land(["run"]).exits(4).says("signing a commit failed");
    assert!(repo.rejected().is_empty());

    let signature = r"printf -- '-----BEGIN PGP SIGNATURE-----\n\nabc\n-----END PGP SIGNATURE-----\n'";
    repo.sandbox
        .install_program("gpg", &format!("cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; {signature}"));
    repo.land(["run"]).success();
    assert!(repo.git(["cat-file", "commit", "staging"]).contains("gpgsig -----BEGIN PGP SIGNATURE"));
    let author = |revision| repo.git(["log", "-1", "--format=%an %ae %ad %B", "--date=raw", revision]);
    assert_eq!(author("staging"), author("signed"));
}

#[test]
fn a_child_that_undoes_part_of_a_parent_which_landed_rebased_keeps_that_edit() {
    for strategy in ["rebase", "squash", "merge"] {
        let repo = TestRepo::with_policy(&format!("[gate]\n{GATE}\n[train]\nstrategy = '{strategy}'\n"));
        repo.enqueue_all(&repo.quick_branches([("ahead", "")]));
        repo.land(["run"]).success();
        let parent = repo.branch("parent").write("debug.txt", "on").write("README", "first").write("README", "second");
        let child = repo.branch_from("child", "parent");
        child.git(["rm", "--quiet", "debug.txt"]);
        child.git(["checkout", "main", "--", "README"]);
        child.save("child.txt", "c");
        child.commit_all("Undo the parent");
        parent.land(["sync"]).success();
        parent.land(["enqueue", "--wait"]).success();
        child.land(["enqueue", "--wait"]).success();
        assert_eq!(repo.git(["diff", "--name-only", "main", "staging"]), "ahead.txt\nchild.txt", "{strategy}");
    }
}

#[test]
fn a_file_that_is_changed_and_changed_back_beside_stagings_change_is_named() {
    for borrowed in ["fixed", "draft"] {
        let repo = TestRepo::new();
        let mine = repo.branch("mine").write("a.txt", borrowed);
        mine.git(["revert", "--no-edit", "HEAD"]);
        repo.branch("fix").write("b.txt", "b").write("a.txt", "fixed").enqueue();
        mine.write("m.txt", "m")
            .land(["enqueue", "--wait"])
            .success()
            .says("changes a.txt")
            .says("staging's change stands");
        assert_eq!(repo.file_on("staging", "a.txt").as_deref(), Some("fixed"));
    }
}

#[test]
fn a_file_that_meets_a_folder_is_named_as_it_is() {
    let repo = TestRepo::new();
    repo.branch("file").write("thing", "a file").enqueue();
    repo.branch("folder").write("thing/inside", "a folder").enqueue();
    repo.land(["run"]).success();
    let rejected = repo.entry("folder");
    assert_eq!((&rejected["files"], &rejected["with"]), (&serde_json::json!(["thing"]), &serde_json::json!([1])));
}
