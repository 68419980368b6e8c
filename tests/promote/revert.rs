//! A revert goes through the queue like any branch.

use super::stage;
use crate::support::TestRepo;

#[test]
fn a_revert_undoes_all_of_one_entry_once_and_can_itself_be_reverted() {
    for strategy in ["rebase", "squash", "merge"] {
        let repo = TestRepo::with_settings(&format!("[train]\nstrategy = '{strategy}'"));
        repo.branch("both").write("one.txt", "1").write("README", "Changed.\n").enqueue();
        stage(&repo, &["later"]);
        repo.land(["revert", "both", "--no-run"]).success();
        repo.land(["run"]).success();
        assert_eq!(repo.git(["diff", "--name-only", "main", "staging"]), "later.txt", "{strategy}");
        assert!(repo.was_gated("staging"));

        assert_eq!(repo.json(["revert", "1"])["entries"][0]["id"], 3, "asking again adds nothing");
        repo.land(["revert", "3", "--no-run"]).success();
        repo.land(["run"]).success();
        assert_eq!(repo.git(["diff", "--name-only", "main", "staging"]), "README\nlater.txt\none.txt", "{strategy}");
    }
}

#[test]
fn a_revert_that_conflicts_or_is_red_is_rejected() {
    let repo = TestRepo::new();
    let branch = repo.branch("work").write("a.txt", "1").write("left.half", "");
    branch.enqueue();
    repo.land_json(["revert", "1"]).fails_with(3, "not_landed");
    repo.land(["run"]).success();
    std::fs::remove_file(branch.path("left.half")).unwrap();
    branch.commit_all("Remove the left half");
    branch.land(["enqueue", "--wait"]).success();
    branch.write("a.txt", "2").write("right.half", "").land(["enqueue", "--wait"]).success();

    let staging = repo.rev("staging");
    for (id, reason) in [("1", "conflict"), ("2", "gate")] {
        assert_eq!(repo.land_json(["revert", id, "--wait"]).fails_with(3, "rejected")["entries"][0]["reason"], reason);
    }
    assert_eq!(repo.rev("staging"), staging);
}
