//! Tests that are skipped or gone are traced to their car.

use super::{CART, WHOLE, WITH_PROBES, names, project, whole_runs};
use crate::support::TestRepo;

/// Each branch that has lost tests, with their names.
fn losses(repo: &TestRepo) -> Vec<String> {
    let entries = repo.entries().into_iter().filter(|entry| !names(&entry["lost_tests"]).is_empty());
    entries
        .map(|entry| format!("{}: {}", entry["branch"].as_str().unwrap(), names(&entry["lost_tests"]).join(" ")))
        .collect()
}

#[test]
fn a_skipped_test_is_told_when_it_lands_and_when_it_is_promoted() {
    let repo = project(WHOLE);
    repo.branch("skips").write("a/cart.tests", CART.replace("three", "BAD SKIP")).enqueue();
    repo.land(["run"]).success().says("it skips or removes 1 test that passed without it: a/cart.tests::total");
    assert_eq!(
        repo.entry("skips")["lost_tests"],
        serde_json::json!([{"name": "a/cart.tests::total", "skipped": true}])
    );
    repo.land(["promote", "--dry-run"]).says("it skips or removes a/cart.tests::total");
}

#[test]
fn each_loss_goes_to_the_car_that_causes_it_and_not_to_one_that_edits_the_file() {
    for gate in [WHOLE, WITH_PROBES] {
        let repo = project(gate);
        repo.branch("edits").write("a/cart.tests", format!("{CART}large\tmany items\n")).enqueue();
        repo.branch("skips").write("skipped", "total\n").enqueue();
        repo.branch("other").write("other.txt", "fine").enqueue();
        repo.branch("deletes").write("b/tax.tests", "rate\ta fifth on top\n").enqueue();
        repo.branch("deselects").write("deselected", "empty\n").enqueue();
        repo.land(["run"]).success();
        let expected =
            ["skips: a/cart.tests::total", "deletes: b/tax.tests::rounding", "deselects: a/cart.tests::empty"];
        assert_eq!(losses(&repo), expected, "{gate}");
    }
}

#[test]
fn a_renamed_or_moved_test_is_not_lost_and_a_replaced_one_is() {
    let repo = project(WHOLE);
    repo.branch("renames").write("a/cart.tests", CART.replace("total", "sum")).enqueue();
    let moves = repo.branch("moves");
    moves.git(["mv", "b/tax.tests", "a/vat.tests"]);
    moves.git(["commit", "--quiet", "--message", "Move"]);
    moves.enqueue();
    repo.land(["run"]).success();
    repo.branch_from("replaces", "staging").write("a/vat.tests", "rate\ta fifth on top\ntrivial\ttrue\n").enqueue();
    let before = whole_runs(&repo);
    repo.land(["run"]).success();
    assert_eq!(losses(&repo), ["replaces: a/vat.tests::rounding"]);
    assert_eq!(whole_runs(&repo), before + 1, "the base's tests were known");
}

#[test]
fn an_entry_that_loses_tests_waits_for_an_approval_while_the_others_land() {
    let repo = project(&format!("{WITH_PROBES}\n[review]\nlost_tests = true"));
    repo.branch("first").write("first.txt", "fine").enqueue();
    let id = repo.branch("skips").write("skipped", "rate\n").enqueue();
    repo.branch("last").write("last.txt", "fine").enqueue();
    repo.land(["run"])
        .says("waiting for a review: it skips or removes tests that passed without it: b/tax.tests::rate");
    assert_eq!(repo.landed(), ["first", "last"]);
    repo.land(["review", &id.to_string(), "--approve", "--agent", "reviewer"]).success();
    repo.land(["wait", "skips"]).success();
    assert_eq!(losses(&repo), ["skips: b/tax.tests::rate"]);
}

#[test]
fn a_test_that_main_removes_is_no_cars_loss() {
    let repo = project(WITH_PROBES);
    repo.branch("first").write("first.txt", "fine").enqueue();
    repo.land(["run"]).success();
    repo.commit_file("a/cart.tests", "total\tone plus two is three\n");
    repo.commit_file("skipped", "rate\n");
    repo.branch("second").write("second.txt", "fine").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["first", "second"]);
    assert_eq!(losses(&repo), [""; 0]);
}

#[test]
fn what_a_limited_gate_leaves_out_is_not_lost_and_what_it_loses_is() {
    let repo = project("command = 'sh suite.sh affected'\n[review]\nlost_tests = true");
    let land = |name: &str, file: &str, text: &str| {
        let before = whole_runs(&repo);
        repo.branch_from(name, "staging").write(file, text).enqueue();
        repo.land(["run"]);
        whole_runs(&repo) - before
    };
    land("cart", "a/cart.tests", &format!("{CART}large\tmany items\n"));
    assert_eq!(land("new", "c/new.tests", "fresh\tjust added\n"), 1, "it has learned that the gate is limited");
    land("tax", "b/tax.tests", "rate\ta fifth on top\n");
    assert_eq!(repo.landed(), ["cart", "new"]);
    assert_eq!(losses(&repo), ["tax: b/tax.tests::rounding"]);
}

#[test]
fn the_store_keeps_who_brought_a_test_and_no_row_for_the_others() {
    let repo = project(WHOLE);
    repo.branch("other").write("a/cart.tests", CART.replace("three", "3")).enqueue();
    repo.branch("brings").write("c/new.tests", "fresh\tjust added\n").enqueue();
    repo.land(["run"]).success();
    let store = land_runner::store::Store::open(&repo.state_dir().join("state.sqlite3")).unwrap();
    let bringer = |class, name| {
        let entry = store.entry_that_brought_test("gate", &land_runner::model::TestName::new(class, name));
        entry.unwrap().map(|entry| entry.branch.to_string())
    };
    assert_eq!(bringer("c/new.tests", "fresh").as_deref(), Some("brings"));
    assert_eq!(bringer("a/cart.tests", "total"), None);
    assert_eq!(repo.database().query_row("SELECT count(*) FROM new_tests", [], |row| row.get(0)), Ok(1));
}

#[test]
fn a_command_that_merely_names_the_base_hides_no_loss_from_review() {
    let repo = project("command = 'git diff --check $LAND_BASE && sh suite.sh'\n[review]\nlost_tests = true");
    repo.branch("hides").write("deselected", "rate\nrounding\n").enqueue();
    repo.land(["run"]).says("waiting for a review");
    assert_eq!(losses(&repo), ["hides: b/tax.tests::rate b/tax.tests::rounding"]);
}

#[test]
fn a_test_that_skips_itself_once_is_nobodys_loss() {
    let repo = project("command = 'mv \"$SANDBOX/skipped\" . 2>/dev/null; sh suite.sh'\n[review]\nlost_tests = true");
    repo.sandbox.write("skipped", "rate\n");
    repo.branch("docs").write("notes.md", "fine").enqueue();
    repo.land(["run"]).success();
    assert_eq!((repo.landed(), losses(&repo)), (vec!["docs".to_owned()], vec![]));
}

#[test]
fn another_test_of_the_same_name_is_no_move() {
    let repo = project(WHOLE);
    let branch = repo.branch("replaces").write("b/tax.tests", "rate\ta fifth on top\n");
    branch.write("c/report.tests", "rounding\tthe corners of each box\n").enqueue();
    repo.land(["run"]).success();
    assert_eq!(losses(&repo), ["replaces: b/tax.tests::rounding"]);
}

#[test]
fn a_merge_of_main_is_not_held_for_what_main_has_changed() {
    let repo = project(&format!("{WHOLE}\n[review]\nlost_tests = true\npaths = ['ci/**']"));
    repo.branch("landed").write("notes", "staging's").land(["enqueue", "--wait"]).success();
    repo.wait_for_runner_to_end();
    repo.git(["rm", "--quiet", "b/tax.tests"]);
    repo.save("ci/steps", "");
    repo.save("notes", "main's");
    repo.commit_all("A hotfix");
    repo.land(["run"]).exits(4);
    let merge = repo.branch_from("merge", "staging");
    merge.git(["merge", "--quiet", "--strategy-option=ours", "--no-edit", "main"]);
    merge.enqueue();
    repo.land(["run"]).success();
    assert_eq!((repo.landed().len(), losses(&repo).len()), (2, 0));
}

#[test]
fn a_merge_of_main_is_held_if_it_drops_a_test_of_staging() {
    let repo = project(&format!("{WHOLE}\n[review]\nlost_tests = true"));
    repo.branch("landed").write("a/cart.tests", format!("{CART}rights\tonly the owner pays\n")).enqueue();
    repo.land(["run"]).success();
    repo.commit_file("a/cart.tests", format!("{CART}coupon\thalf is taken off\n"));
    repo.land(["run"]).exits(4);
    let merge = repo.branch_from("merge", "staging");
    merge.git(["merge", "--quiet", "--strategy-option=theirs", "--no-edit", "main"]);
    merge.enqueue();
    repo.land(["run"]);
    assert_eq!(
        (repo.in_state("queued"), losses(&repo)),
        (vec!["merge".into()], vec!["merge: a/cart.tests::rights".into()])
    );
}
