//! `land sync` does not stop for a conflict that the train would settle.

use serde_json::json;

use crate::support::{Branch, GATE, TestRepo};

const AUTO: &str = "[conflicts]\nauto = true\n";
const START: &str = "# Changes\n";
const THEIRS: &str = "# Changes\n- Faster start\n";
const MINE: &str = "# Changes\n- Colours can be turned off\n";
const BOTH: &str = "# Changes\n- Faster start\n- Colours can be turned off\n";

fn regenerating(command: &str) -> String {
    format!("[[regenerate]]\npaths = ['deps.list']\ncommand = '{command}'\n")
}

/// Staging has changed the changelog, the README and the generated list since `mine` began.
fn behind(settings: &str) -> (TestRepo, Branch) {
    let repo = TestRepo::plain(&[]);
    repo.save("deps.list", "");
    repo.save("CHANGES.md", START);
    repo.commit_all("Add files");
    let repo = repo.managed(&format!("[gate]\n{GATE}\n{settings}"));
    let theirs = repo.branch("theirs");
    theirs.save("CHANGES.md", THEIRS);
    theirs.save("README", "Theirs.\n");
    add_dependency(&theirs);
    theirs.enqueue();
    repo.land(["run"]).success();
    let mine = repo.branch("mine");
    (repo, mine)
}

fn add_dependency(branch: &Branch) {
    branch.save(&format!("deps/{}", branch.name), "");
    branch.save("deps.list", format!("{}\n", branch.name));
    branch.commit_all("Add a dependency");
}

#[test]
fn each_file_is_settled_in_its_own_way_and_the_commits_stay_as_written() {
    let (repo, mine) = behind(&format!("{AUTO}{}", regenerating("ls deps >deps.list")));
    mine.save("CHANGES.md", MINE);
    add_dependency(&mine);
    mine.git(["commit", "--quiet", "--amend", "--author=Ann <ann@example.invalid>", "-m", "Add\n\n#1 asked for it"]);
    mine.write("later.txt", "later\n");
    let commits = || mine.git(["log", "--format=%an %ad %B", "staging..HEAD"]);
    let before = commits();

    let reply = mine.json(["sync"]);
    assert_eq!((&reply["resolved"], &reply["regenerated"]), (&json!(["CHANGES.md"]), &json!(["deps.list"])));
    assert_eq!((mine.read("CHANGES.md"), mine.read("deps.list")), (BOTH.into(), "mine\ntheirs\n".into()));
    assert_eq!((commits(), mine.rev("HEAD~2")), (before, repo.rev("staging")));
    assert_eq!(mine.git(["status", "--porcelain"]), "");
}

#[test]
fn uncommitted_work_is_settled_and_stays_staged() {
    let (repo, mine) = behind(AUTO);
    mine.save("CHANGES.md", MINE);
    mine.git(["add", "CHANGES.md"]);
    mine.land(["sync"]).success().says("settled a conflict in CHANGES.md by rule");
    assert_eq!((mine.read("CHANGES.md"), mine.head()), (BOTH.into(), repo.rev("staging")));
    assert_eq!(mine.git(["status", "--porcelain"]), "M  CHANGES.md");
    assert_eq!(repo.git(["stash", "list"]), "");
}

#[test]
fn a_branch_with_merges_is_settled_with_staging_first() {
    let (repo, mine) = behind(AUTO);
    mine.write("CHANGES.md", MINE);
    repo.branch("side").write("side.txt", "side\n");
    mine.git(["merge", "--quiet", "--no-edit", "side"]);
    assert_eq!(mine.json(["sync"])["resolved"], json!(["CHANGES.md"]));
    assert_eq!((mine.read("CHANGES.md"), mine.rev("HEAD^2")), (BOTH.into(), repo.rev("staging")));
}

#[test]
fn only_the_real_conflict_is_left_and_an_abort_brings_everything_back() {
    let (_repo, mine) = behind(AUTO);
    mine.save("CHANGES.md", MINE);
    mine.save("README", "Mine.\n");
    let head = mine.commit_all("Change both");
    mine.save("README", "Mine, edited.\n");
    let reply = mine.land_json(["sync"]).fails_with(3, "conflict");
    assert_eq!((&reply["files"], &reply["resolved"]), (&json!(["README"]), &json!(["CHANGES.md"])));
    assert_eq!(mine.read("CHANGES.md"), BOTH);
    mine.git(["rebase", "--abort"]);
    assert_eq!((mine.head(), mine.read("README")), (head, "Mine, edited.\n".into()));
}

#[test]
fn the_rules_need_the_key_and_uncommitted_work_is_never_regenerated() {
    let (_repo, mine) = behind(&regenerating("ls deps >deps.list"));
    mine.save("deps.list", "by hand\n");
    assert_eq!(mine.land_json(["sync"]).fails_with(3, "conflict")["files"], json!(["deps.list"]));
    mine.git(["rebase", "--abort"]);
    assert_eq!(mine.read("deps.list"), "by hand\n");
    mine.write("CHANGES.md", MINE);
    assert_eq!(mine.land_json(["sync"]).fails_with(3, "conflict")["files"], json!(["CHANGES.md"]));
}

#[test]
fn a_command_that_fails_leaves_the_conflict_and_says_why() {
    let (_repo, mine) = behind(&regenerating("echo no network; false"));
    add_dependency(&mine);
    mine.land(["sync"]).exits(3).says("no network");
    assert_eq!(mine.git(["diff", "--name-only", "--diff-filter=U"]), "deps.list");
}
