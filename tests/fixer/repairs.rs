//! Rejections that are repaired, and what lands.

use serde_json::json;

use super::{FIX, MEND, bad_branch, fates, playing, second_of_two_sides, starts, wait_for_fixer, with_fixer};
use crate::support::{GATE, TestRepo, wait_until};

#[test]
fn a_red_entry_is_repaired_on_stagings_tip_and_lands_under_its_authors_name() {
    let repo = with_fixer(&format!("test -e good.txt\n{MEND}"), "");
    repo.branch("good").write("good.txt", "").enqueue();
    let author = repo.branch("bad");
    author.land(["claim", "bad.txt", "-i", "Say hello"]).success();
    author.save("bad.txt", "BAD\n");
    author.git(["add", "bad.txt"]);
    author.git(["commit", "-qm", "Greet", "--author", "Ann <ann@example.invalid>"]);
    let head = author.head();
    author.enqueue();
    repo.land(["run"]).success();

    assert_eq!(fates(&repo), ["good landed", "bad rejected", "bad landed"]);
    assert_eq!(starts(&repo), ["2 gate"]);
    let repair = repo.entry("bad");
    assert_eq!((&repair["fixes"], &repair["agent"]), (&json!(2), &json!("bad")));
    assert_eq!(repo.git(["log", "-2", "--format=%an: %s", "staging"]), "Tester: Repair bad\nAnn: Greet");
    assert!(repo.was_gated("staging"));
    assert_eq!((author.head(), author.read("bad.txt")), (head, "BAD\n".into()));

    let brief = repo.sandbox.read("brief");
    for words in ["Say hello", "Greet", "exited with status 1", "gate.sh", "Weaken no test"] {
        assert!(brief.contains(words), "{words} is not in {brief}");
    }
    repo.land(["show", "2"]).success().says("the fixer's repair, #3, landed").says("repaired #2");
    author.land(["notices"]).success().says("the fixer's repair of #2, landed").says("land sync");
    author.land(["sync"]).success();
    assert_eq!(author.head(), repo.rev("staging"));
}

#[test]
fn a_conflict_is_given_with_both_sides_and_no_commit_lands_with_markers() {
    let check = "test \"$(git show :2:a.txt) $(git show :3:a.txt)\" = 'one three'; grep -q '^<<<<<<<' a.txt";
    let repo = with_fixer(&format!("{check}\n{MEND}\ngit commit -qam 'Keep both'"), "");
    let author = second_of_two_sides(&repo, "a.txt").write("b.txt", "").write("a.txt", "three\n");
    author.enqueue();
    repo.land(["run"]).success();

    assert_eq!(starts(&repo), ["2 conflict"]);
    assert_eq!(repo.staged_subjects(), ["Write a.txt", "Write a.txt", "Write b.txt", "Write a.txt"]);
    assert_eq!(repo.file_on("staging", "a.txt").unwrap(), "one\nthree\n");
    assert_eq!(repo.git(["log", "--oneline", "-G", "<<<<<<<", "staging"]), "");
    let brief = repo.sandbox.read("brief");
    assert!(brief.contains("The other side: first (#1)") && brief.contains("Count from one"), "{brief}");

    author.write("later.txt", "");
    author.land(["sync"]).success();
    assert_eq!(author.git(["log", "--format=%s", "staging.."]), "Write later.txt");
}

#[test]
fn every_strategy_lands_a_repair_once_and_lets_the_author_sync() {
    for strategy in ["squash", "merge"] {
        let repo = with_fixer(MEND, &format!("[train]\nstrategy = '{strategy}'"));
        let authors = [second_of_two_sides(&repo, "a.txt"), bad_branch(&repo, "bad")];
        for author in &authors {
            author.enqueue();
        }
        repo.land(["run"]).success();
        assert_eq!(repo.landed().len(), 3, "{strategy}");
        assert_eq!(repo.file_on("staging", "a.txt").unwrap(), "one\ntwo\n");
        for author in authors {
            author.land(["sync"]).success();
            assert_eq!(author.head(), repo.rev("staging"), "{strategy}");
        }
    }
}

#[test]
fn conflicts_in_one_file_are_repaired_one_on_top_of_the_other() {
    let repo = with_fixer(MEND, "attempts = 1");
    second_of_two_sides(&repo, "a.txt").enqueue();
    repo.branch("third").write("a.txt", "three\n").enqueue();
    repo.branch("fourth").write("a.txt", "four\n").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.file_on("staging", "a.txt").unwrap(), "one\ntwo\nthree\nfour\n");
}

#[test]
fn a_file_that_staging_has_deleted_reaches_the_fixer_as_a_conflict() {
    let repo = with_fixer("git status --short | grep -q '^DU README'; cat README >>MANUAL; git rm -q README", "");
    let first = repo.branch("first");
    first.git(["rm", "-q", "README"]);
    first.commit_all("Drop it");
    first.enqueue();
    repo.branch("second").write("README", "More.\n").enqueue();
    repo.land(["run"]).success();
    assert_eq!((repo.file_on("staging", "README"), repo.file_on("staging", "MANUAL")), (None, Some("More.\n".into())));
    assert!(repo.sandbox.read("brief").contains("README (staging has deleted or moved it)"));
}

#[test]
fn a_conflict_that_has_gone_needs_no_fixer() {
    let repo = playing("exit 1", TestRepo::new());
    second_of_two_sides(&repo, "a.txt").enqueue();
    repo.land(["run"]).success();
    repo.land(["revert", "first", "--no-run"]).success();
    repo.land(["run"]).success();
    repo.commit_file(".land.toml", format!("[gate]\n{GATE}\n{FIX}"));
    repo.land(["run"]).success();
    assert_eq!((repo.file_on("staging", "a.txt").unwrap().as_str(), starts(&repo).len()), ("two\n", 0));
}

#[test]
fn entries_that_only_depended_on_it_follow_through_every_repair() {
    let second_time = format!("if [ -e tried ]; then\n{MEND}\nelse touch tried; fi");
    let repo = with_fixer(&second_time, "");
    bad_branch(&repo, "bad").enqueue();
    repo.branch_from("child", "bad").write("child.txt", "").enqueue();
    let grandchild = repo.branch_from("grandchild", "child").write("grandchild.txt", "");
    grandchild.enqueue();
    repo.branch("after").write("after.txt", "").land(["enqueue", "--no-run", "--after", "bad"]).success();
    repo.land(["run"]).success();

    let mut landed = repo.staged_subjects();
    landed.sort();
    let written = ["Write after.txt", "Write bad.txt", "Write child.txt", "Write grandchild.txt"];
    assert_eq!(landed, [&["Repair bad"; 2], &written[..]].concat());
    assert_eq!(starts(&repo).len(), 2);
    assert_eq!(repo.json(["status"])["unanswered"], json!([]));
    grandchild.land(["sync"]).success();
    assert_eq!(grandchild.head(), repo.rev("staging"));
}

#[test]
fn a_sleeping_runner_starts_the_fixer_and_others_land_while_it_works() {
    let repo = playing(MEND, TestRepo::with_settings(&FIX.replace("0s", "700ms")));
    repo.sandbox.write("hold-fixer", "");
    let waited = bad_branch(&repo, "bad").land(["enqueue", "--wait"]).exits(3);
    assert!(waited.stderr.contains("the fixer") || waited.stdout.contains("the fixer"));
    wait_for_fixer(&repo, 1);
    let delay = "SELECT started_at - settled_at FROM fix_runs JOIN entries ON entries.id = entry";
    assert!(repo.database().query_row(delay, [], |row| row.get::<_, i64>(0)).unwrap() >= 700);

    bad_branch(&repo, "worse").land(["enqueue", "--wait"]).exits(3);
    repo.branch("good").write("good.txt", "").land(["enqueue", "--wait"]).success();
    assert_eq!(starts(&repo), ["1 gate"]);
    repo.sandbox.remove("hold-fixer");
    wait_until("all have landed", || repo.landed() == ["good", "bad", "worse"]);
    wait_until("no process is left", || repo.sandbox.processes().is_empty());
}

#[test]
fn a_child_that_was_red_only_for_its_parents_commits_needs_no_fixer_of_its_own() {
    let repo = playing(MEND, TestRepo::new());
    bad_branch(&repo, "bad").enqueue();
    repo.land(["run"]).success();
    repo.branch_from("child", "bad").write("child.txt", "").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.entry("child")["reason"], "gate");
    repo.commit_file(".land.toml", format!("[gate]\n{GATE}\n{FIX}"));
    repo.land(["run"]).success();
    assert_eq!(repo.staged_subjects(), ["Write bad.txt", "Repair bad", "Write child.txt"]);
    assert_eq!(starts(&repo), ["1 gate"]);
}

#[test]
fn a_file_that_meets_a_folder_has_to_get_a_name() {
    let repo =
        with_fixer("if [ $(wc -l <\"$SANDBOX/fixers\") = 1 ]; then touch note; else mv docs~* docs/more; fi", "");
    repo.branch("first").write("docs/one", "one\n").enqueue();
    repo.branch("second").write("docs", "two\n").enqueue();
    repo.land(["run"]).success();
    repo.land(["show", "2"]).success().says("it left conflict markers in docs~");
    assert_eq!(repo.git(["diff", "--name-only", "main", "staging"]), "docs/more\ndocs/one");
}

#[test]
fn a_backport_that_conflicts_is_repaired_without_the_rest_of_main() {
    let repo = TestRepo::plain(&[]);
    repo.commit_file("a.txt", "old\n");
    repo.branch("stable").write("a.txt", "stable\n");
    repo.commit_file("feature.txt", "");
    let repo = playing(MEND, repo.managed(&format!("[gate]\n{GATE}\n{FIX}\n[[targets]]\nmain = 'stable'")));
    repo.branch("mend").write("a.txt", "new\n").land(["enqueue", "--wait"]).success();
    repo.land(["backport", "1", "--target", "stable"]).success();
    wait_until("the repair has landed", || repo.landed().len() == 2);

    assert_eq!(starts(&repo), ["2 conflict"]);
    let repair = &repo.entries()[2];
    assert_eq!((&repair["target"], &repair["backports"]), (&json!("stable"), &json!(1)));
    assert_eq!(repo.git(["diff", "--name-only", "stable", "staging-stable"]), "a.txt");
    assert_eq!(repo.file_on("staging-stable", "a.txt").unwrap(), "stable\nnew\n");
    assert!(repo.git(["log", "-1", "staging-stable"]).contains("cherry picked from"));
}
