//! Repairs that wait for an approval.

use serde_json::json;

use super::{FIX, MEND, bad_branch, playing, second_of_two_sides, with_fixer};
use crate::support::{TestRepo, wait_until};

#[test]
fn a_fixer_that_alters_what_judges_it_is_held_while_others_land() {
    for (script, cause) in [
        ("echo weaker >tests/old", "the fixer altered tests that staging has, in tests/old"),
        ("git mv tests/old elsewhere", "the fixer altered tests that staging has, in tests/old"),
        ("echo 'exit 0' >check.sh", "check.sh"),
        ("echo '# no' >>.land.toml", ".land.toml"),
        ("mkdir ci; touch ci/new", "ci/new"),
    ] {
        let repo = TestRepo::plain(&[]);
        repo.commit_file("tests/old", "strict\n");
        repo.commit_file("check.sh", "sh \"$SANDBOX/gate.sh\"\n");
        let policy = format!("[gate]\ncommand = 'sh check.sh'\n[review]\npaths = ['ci']\n{FIX}");
        let repo = playing(&format!("{script}\n{MEND}"), repo.managed(&policy));
        bad_branch(&repo, "bad").enqueue();
        repo.land(["run"]).success();
        repo.branch("other").write("other", "").land(["enqueue", "--wait"]).success();
        assert_eq!(repo.entry("bad")["waiting_for"], "review", "{script}");
        repo.land(["show", "2"]).success().says(cause).says("its changes: ");

        repo.land(["--agent", "reviewer", "review", "2", "--approve"]).success();
        wait_until("it has landed", || repo.landed().len() == 2);
    }
}

#[test]
fn a_conflict_in_a_test_is_settled_without_an_approval() {
    let repo = with_fixer(MEND, "");
    second_of_two_sides(&repo, "tests/old").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["first", "second"]);
}

#[test]
fn a_test_that_the_entry_has_renamed_is_still_stagings() {
    let repo = with_fixer(&format!("echo skip >>tests/new\n{MEND}"), "");
    repo.commit_file("tests/old", "strict\n");
    let author = bad_branch(&repo, "bad");
    author.git(["mv", "tests/old", "tests/new"]);
    author.commit_all("Rename it");
    author.enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.entry("bad")["held_for"], json!(["the fixer altered tests that staging has, in tests/new"]));
}

#[test]
fn where_every_entry_is_reviewed_a_repair_is_too() {
    let repo = with_fixer(MEND, "[review]\nrequired = 1");
    let author = bad_branch(&repo, "bad");
    author.enqueue();
    repo.land(["--agent", "reviewer", "review", "1", "--approve", "--no-run"]).success();
    repo.land(["run"]).success();
    assert_eq!(repo.entry("bad")["waiting_for"], "review");
    author.land(["notices"]).success().says("the fixer's repair of #1, is waiting for a review");

    let late = repo.branch_from("late", "bad").write("late", "");
    late.enqueue();
    repo.land(["--agent", "reviewer", "review", "late", "--approve", "--no-run"]).success();
    repo.land(["run"]).success();
    assert_eq!(repo.entry("late")["waiting_for"], "dependency");
    let approved = repo.land(["--agent", "reviewer", "review", "2", "--approve"]).success();
    assert!(!approved.stderr.contains("has moved on"), "{}", approved.stderr);
    wait_until("both have landed", || repo.landed() == ["bad", "late"]);
}

/// Each file in `cases` is a test, which fails if it holds the word BAD and is skipped if it is empty.
const REPORTING_GATE: &str = r#"
for file in cases/*; do
    result=
    if grep -qw BAD "$file"; then result='<failure message="It is bad"/>'; fi
    if [ ! -s "$file" ]; then result='<skipped/>'; fi
    echo "<testcase classname=\"cases\" name=\"${file#cases/}\">$result</testcase>"
done | { echo '<testsuite>'; cat; echo '</testsuite>'; } >"$LAND_REPORT"
! grep -q failure "$LAND_REPORT"
"#;

#[test]
fn the_brief_names_the_failed_test_and_a_repair_that_skips_it_is_held() {
    let repo = TestRepo::plain(&[]);
    repo.commit_file("cases/sum", "fine\n");
    repo.sandbox.write("report.sh", REPORTING_GATE);
    let repo = playing(": >cases/sum", repo.managed(&format!("[gate]\ncommand = 'sh \"$SANDBOX/report.sh\"'\n{FIX}")));
    repo.branch("bad").write("cases/sum", "BAD\n").enqueue();
    repo.land(["run"]).success();
    assert!(repo.sandbox.read("brief").contains("The tests that failed:\n    cases::sum\n      It is bad"));
    assert_eq!(repo.entry("bad")["held_for"], json!(["it skips or removes tests that passed without it: cases::sum"]));
}

#[test]
fn a_repair_that_silences_the_entrys_own_failed_test_is_held_and_one_that_mends_it_is_not() {
    for (script, held_for) in [
        (": >cases/new", json!(["the fixer skipped or removed tests that failed: cases::new"])),
        ("echo fine >cases/new", json!(null)),
    ] {
        let repo = TestRepo::plain(&[]);
        repo.commit_file("cases/sum", "fine\n");
        repo.sandbox.write("report.sh", REPORTING_GATE);
        let repo = playing(script, repo.managed(&format!("[gate]\ncommand = 'sh \"$SANDBOX/report.sh\"'\n{FIX}")));
        repo.branch("bad").write("cases/new", "BAD\n").enqueue();
        repo.land(["run"]).success();
        assert_eq!(repo.landed().is_empty(), held_for.is_array());
        assert_eq!(repo.entry("bad")["held_for"].get(0), held_for.get(0));
    }
}

#[test]
fn a_fixer_that_only_stages_a_conflict_without_markers_drops_nothing() {
    let repo = with_fixer("git add --all", "");
    repo.commit_file("logo", "\0old");
    repo.branch("first").write("logo", "\0one").enqueue();
    repo.branch("second").write("logo", "\0two").write("more", "").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["first"]);
    repo.land(["show", "second"]).says("it changed nothing");
}

#[test]
fn a_repair_is_not_held_for_a_failed_test_that_a_peer_has_skipped() {
    let repo = TestRepo::plain(&[]);
    repo.commit_file("cases/sum", "fine\n");
    let breaks = "[ ! -e broken ] || echo BAD";
    let gate = REPORTING_GATE.replace(r#"grep -qw BAD "$file""#, &format!("({breaks}) | grep -q BAD"));
    repo.commit_file("cases/other", "fine\n");
    repo.sandbox.write("report.sh", gate);
    let repo = playing("rm broken", repo.managed(&format!("[gate]\ncommand = 'sh \"$SANDBOX/report.sh\"'\n{FIX}")));
    repo.sandbox.write("hold-fixer", "");
    repo.branch("bad").write("broken", "").write("work", "").land(["enqueue", "--wait"]).exits(3);
    repo.branch("peer").write("cases/sum", "").land(["enqueue", "--wait"]).success();
    std::fs::remove_file(repo.sandbox.path("hold-fixer")).unwrap();
    wait_until("the repair has landed", || repo.landed().len() == 2);
}
