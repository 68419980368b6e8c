//! An entry's settings, its name, and whether it counts as landed.

use serde_json::json;

use super::land;
use crate::support::TestRepo;

#[test]
fn a_new_head_keeps_the_settings_that_are_not_given_again() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("bad", "BAD")]));
    let mine = repo.branch("mine").write("a.txt", "1");
    mine.json(["enqueue", "--no-run", "--after", "bad", "--priority", "5", "-m", "Why", "--meta", "k=v"]);
    mine.write("a.txt", "2").enqueue();
    mine.write("a.txt", "3").json(["enqueue", "--no-run", "--priority", "1"]);
    repo.land(["run"]).success();
    let settings = || ["priority", "summary", "meta", "reason"].map(|field| repo.entry("mine")[field].clone());
    assert_eq!(settings(), [json!(1), json!("Why"), json!({"k": "v"}), json!("dependency")]);
    land(&mine.write("a.txt", "4"));
    assert_eq!(repo.entry("mine")["summary"], "Why");
    land(&mine.write("a.txt", "later work"));
    assert_eq!(settings(), [json!(0), json!(null), json!({}), json!(null)]);
}

#[test]
fn a_number_that_is_both_a_branch_and_an_id_has_to_be_spelled_out() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("other", ""), ("1", "")]));
    repo.land_json(["cancel", "1"]).fails_with(2, "ambiguous_name");
    repo.land(["cancel", "refs/heads/1"]).success();
    assert_eq!(repo.in_state("cancelled"), ["1"]);
    assert_eq!(repo.json(["show", "#1"])["entry"]["branch"], "other");
}

#[test]
fn a_stack_is_stored_link_by_link_in_either_order() {
    for is_reversed in [false, true] {
        let repo = TestRepo::new();
        let top = repo.branch("top");
        let mut names = Vec::from_iter((0..12).map(|level| format!("s{level}")));
        for name in &names {
            top.write(name, "x").git(["branch", name]);
        }
        if is_reversed {
            names.reverse();
        }
        repo.enqueue_all(&names);
        let rows = |table: &str| -> i64 {
            repo.database().query_row(&format!("SELECT count(*) FROM {table}"), (), |row| row.get(0)).unwrap()
        };
        assert_eq!((rows("dependencies"), rows("entry_commits")), (11, 23));
        repo.land(["cancel", "s3"]).success();
        repo.land(["run"]).success();
        assert_eq!((repo.rev("staging"), repo.rejected().len()), (repo.rev("s2"), 8));
    }
}

#[test]
fn peers_hear_of_work_that_a_reset_took_off_staging() {
    let repo = TestRepo::new();
    let (author, peer) = (repo.branch("author").write("a.txt", "a"), repo.branch("peer"));
    land(&author);
    repo.git(["branch", "--force", "staging", "main"]);
    author.land(["claim", "a.txt", "-i", "more"]).success();
    peer.land(["claim", "a.txt", "-i", "mine"]).exits(3);
    author.land(["release"]).success();
    peer.land(["notices"]).success().says("has not landed");
}

#[test]
fn reverted_commits_under_another_name_are_not_called_landed() {
    let repo = TestRepo::new();
    land(&repo.branch("topic").write("a.txt", "a"));
    repo.land(["revert", "topic", "--wait"]).success();
    repo.branch_from("again", "topic").land(["enqueue", "--wait"]).exits(3).says("were reverted");
}

#[test]
fn a_new_head_is_told_that_what_it_was_to_follow_has_failed() {
    let repo = TestRepo::new();
    repo.branch("first").write("first.txt", "BAD").enqueue();
    let second = repo.branch("second").write("second.txt", "");
    second.land(["enqueue", "--no-run", "--after", "first"]).success();
    repo.land(["run"]).success();
    let again = second.write("more.txt", "").land(["enqueue", "--no-run"]).success();
    again.says("first (#1) is rejected already, so --after has no effect");
}

#[test]
fn a_rejection_whose_branch_is_gone_says_how_to_get_it_back() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("gone", "BAD")]));
    let head = repo.rev("gone");
    repo.git(["branch", "--delete", "--force", "gone"]);
    repo.land(["run"]).success();
    repo.land(["show", "1"]).says(&format!("git switch -c gone {}", &head[..10]));
}
