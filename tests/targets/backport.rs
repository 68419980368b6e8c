//! `land backport`.

use super::{add_worktree, commit_on_stable, staged_for_stable, with_stable, with_stable_and};
use crate::support::{TestRepo, wait_until};

const BACKPORT: [&str; 5] = ["backport", "1", "--target", "stable", "--wait"];

fn land_on_main(repo: &TestRepo, notes: &str) {
    repo.branch("fix").write("notes.md", notes).write("fix.txt", "").land(["enqueue", "--wait"]).success();
}

#[test]
fn it_brings_only_the_entrys_change_under_every_strategy_and_only_once() {
    for strategy in ["rebase", "squash", "merge"] {
        let repo = with_stable_and(&format!("[train]\nstrategy = '{strategy}'"));
        land_on_main(&repo, "one\n2\nthree\n");
        let entry = repo.json(BACKPORT)["entries"][0].clone();
        assert_eq!((&entry["backports"], &entry["target"]), (&1.into(), &"stable".into()));
        assert_eq!(repo.git(["diff", "--name-only", "stable", "staging-stable"]), "fix.txt\nnotes.md", "{strategy}");
        assert_eq!(repo.git(["merge-base", "staging", "staging-stable"]), repo.rev("cut"), "{strategy}");
        let message = repo.git(["log", "-1", "--format=%B", "staging-stable"]);
        assert!(message.contains(&format!("(cherry picked from commit {})", repo.rev("staging"))), "{message}");
        assert!(message.contains("Write fix.txt"), "{message}");
        assert!(repo.was_gated("staging-stable"));
        assert_eq!(repo.json(BACKPORT)["entries"][0]["id"], entry["id"]);
    }
}

#[test]
fn it_counts_in_the_stats_of_its_own_target() {
    let repo = with_stable();
    land_on_main(&repo, "one\n2\nthree\n");
    repo.branch("other").write("other.txt", "").land(["enqueue", "--wait"]).success();
    repo.land(BACKPORT).success();
    assert_eq!(repo.json(["stats"])["landed"], 2);
    assert_eq!(repo.json(["stats", "--target", "stable"])["landed"], 1);
}

#[test]
fn the_explanation_of_a_red_one_keeps_the_way_to_mend_it() {
    let repo = with_stable();
    land_on_main(&repo, "one\n2\nthree\n");
    commit_on_stable(&repo, ".land.toml", "[gate]\ncommand = 'test ! -e fix.txt'\n");
    repo.land(BACKPORT).exits(3);
    repo.land(["show", "2", "--why"]).says("git cherry-pick");
}

#[test]
fn it_needs_a_landed_entry_of_another_target() {
    let repo = with_stable();
    repo.branch("fix").write("fix.txt", "").enqueue();
    repo.land_json(BACKPORT).fails_with(3, "not_landed");
    repo.land(["run"]).success();
    repo.land_json(["backport", "1", "--target", "main"]).fails_with(2, "wrong_target");
    repo.land_json(["backport", "1"]).fails_with(2, "usage");
}

#[test]
fn the_rules_settle_a_conflict_that_needs_no_judgement() {
    let repo = with_stable_and("[conflicts]\nauto = true");
    commit_on_stable(&repo, "notes.md", "one\ntwo\nthree\n- released\n");
    land_on_main(&repo, "one\ntwo\nthree\n- fixed\n");
    assert_eq!(repo.json(BACKPORT)["entries"][0]["resolved"][0], "notes.md");
    assert_eq!(repo.file_on("staging-stable", "notes.md").unwrap(), "one\ntwo\nthree\n- released\n- fixed\n");
}

#[test]
fn any_other_conflict_is_a_rejection_whose_hint_leads_to_a_landing() {
    let repo = with_stable();
    commit_on_stable(&repo, "notes.md", "one\nzwei\nthree\n");
    land_on_main(&repo, "one\n2\nthree\n");
    let entry = repo.land_json(BACKPORT).fails_with(3, "rejected")["entries"][0].clone();
    assert_eq!((&entry["reason"], &entry["files"][0]), (&"conflict".into(), &"notes.md".into()));
    let hint = entry["hint"].as_str().unwrap();
    assert!(hint.starts_with("land worktree add backport-1-stable --target stable"), "{hint}");

    let work = add_worktree(&repo, &["backport-1-stable", "--target", "stable"]);
    let range = hint.split([' ', ',']).find(|word| word.contains("..")).unwrap();
    work.try_git(["cherry-pick", range]).exits(1);
    work.save("notes.md", "one\nboth\nthree\n");
    work.git(["add", "notes.md"]);
    work.git(["-c", "core.editor=true", "cherry-pick", "--continue"]);
    work.land(["enqueue", "--wait"]).success();
    assert_eq!(staged_for_stable(&repo), ["Write notes.md", "Write fix.txt"]);
    assert_eq!(repo.json(["status"])["unanswered"], serde_json::json!([]));
}

#[test]
fn the_fixer_takes_up_a_conflict_and_brings_nothing_else_of_main() {
    let repo = with_stable_and("[fix]\nafter = '1ms'\ncommand = \"printf 'one\\nzwei 2\\nthree\\n' > notes.md\"");
    commit_on_stable(&repo, "notes.md", "one\nzwei\nthree\n");
    land_on_main(&repo, "one\n2\nthree\n");
    repo.land(&BACKPORT[..4]).success();
    wait_until("the repair has landed", || repo.file_on("staging-stable", "fix.txt").is_some());
    assert_eq!(repo.git(["diff", "--name-only", "stable", "staging-stable"]), "fix.txt\nnotes.md");
    assert_eq!(repo.git(["merge-base", "staging", "staging-stable"]), repo.rev("cut"));
    assert_eq!(repo.json(BACKPORT)["entries"][0]["fixes"], 2);
}

#[test]
fn an_entry_that_merged_main_into_staging_is_refused() {
    let repo = with_stable();
    land_on_main(&repo, "one\n2\nthree\n");
    repo.commit_file("notes.md", "one\nzwei\nthree\n");
    repo.land(["run"]).exits(4);
    let settles = repo.branch_from("settles", "staging");
    settles.git(["merge", "--quiet", "--no-edit", "--strategy-option=ours", "main"]);
    settles.land(["enqueue", "--wait"]).success();
    repo.land_json(["backport", "settles", "--target", "stable"]).fails_with(3, "nothing_to_backport");
}
