//! Submodules that the user does without, and what a gate does inside one.

use super::{passes, scripted};
use crate::launcher::far::Far;
use crate::support::{GATE, Place, TestRepo};

fn point_docs_at(place: &Place, digit: &str) {
    place.git(["update-index", "--add", "--cacheinfo", &format!("160000,{},docs", digit.repeat(40))]);
    place.git(["commit", "--quiet", "--message=Point at the docs"]);
}

#[test]
fn one_that_is_out_of_reach_stays_empty_unless_the_train_changes_it() {
    for is_launched in [false, true] {
        let repo = TestRepo::plain(&[]);
        let url = repo.sandbox.path("nowhere");
        repo.commit_file(".gitmodules", format!("[submodule \"docs\"]\npath = docs\nurl = {}\n", url.display()));
        point_docs_at(&repo, "1");
        std::fs::create_dir(repo.path("docs")).unwrap();
        let repo = if is_launched { repo.launched(GATE) } else { repo.managed(&format!("[gate]\n{GATE}")) };
        repo.branch("plain").write("a.txt", "a").enqueue();
        let moved = repo.branch("moved");
        point_docs_at(&moved, "2");
        moved.enqueue();
        repo.land(["run"]).success();
        assert_eq!((repo.landed(), repo.rejected()), (vec!["plain".to_owned()], vec!["moved".to_owned()]));
        repo.land(["promote"]).success();
    }
}

#[test]
fn what_a_gate_does_with_git_inside_one_lasts_for_one_run() {
    let repo = scripted(TestRepo::plain(&[]));
    let lib = Place::new(&repo.sandbox, "lib");
    lib.git(["init", "--quiet"]);
    lib.commit_file("file", "lib");
    repo.git(["submodule", "--quiet", "add", lib.root.to_str().unwrap(), "lib"]);
    repo.commit_all("Add a submodule");
    let script = r#"cd lib; test -z "$(git tag)$(git stash list)$(git config gate.was)"
                    git tag gate; git config gate.was here; echo edit >file; git stash"#;
    passes(&repo, "one", script);
    passes(&repo, "two", script);
    assert_eq!(repo.at("lib").git(["tag"]), "");
}

#[test]
fn a_list_of_submodules_that_git_cannot_read_is_red_in_a_warm_slot_too() {
    let repo = scripted(TestRepo::plain(&[]));
    passes(&repo, "warming", "true");
    repo.branch("marked").write(".gitmodules", "<<<<<<< HEAD\n").land(["try"]).exits(3).says("bad config line");
}
