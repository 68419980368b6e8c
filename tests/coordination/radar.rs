//! What radar finds, and that it leaves no trace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::support::TestRepo;

/// Twenty lines, with some replaced.
fn text(changes: &[(usize, &str)]) -> String {
    let line = |n| changes.iter().find(|(at, _)| *at == n).map_or(format!("line {n}\n"), |(_, new)| format!("{new}\n"));
    (0..20).map(line).collect()
}

fn with_files(repo: TestRepo, names: &[&str]) -> TestRepo {
    names.iter().for_each(|name| repo.save(name, text(&[(19, name)])));
    repo.commit_all("Add files");
    repo.git(["branch", "--force", "staging", "main"]);
    repo
}

fn edit(place: &crate::support::Place, name: &str, line: usize, new: &str) {
    let mut lines = Vec::from_iter(place.read(name).lines().map(str::to_owned));
    lines[line] = new.into();
    place.save(name, lines.join("\n") + "\n");
}

fn pair(one: &str, other: &str, files: &[&str]) -> Value {
    json!({"between": [one, other], "files": files})
}

/// Every file below the folder with its bytes and its time, but for land's own state.
fn snapshot(folder: &Path, files: &mut BTreeMap<PathBuf, (Vec<u8>, Option<std::time::SystemTime>)>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if !path.is_dir() {
            // Git touches an object when it would have written the same again.
            let time =
                path.metadata().unwrap().modified().ok().filter(|_| !path.to_string_lossy().contains("/objects/"));
            files.insert(path.clone(), (std::fs::read(&path).unwrap(), time));
        } else if !path.ends_with(".git/land") {
            snapshot(&path, files);
        }
    }
}

#[test]
fn it_sees_committed_staged_unstaged_and_untracked_work_and_changes_nothing() {
    let repo = with_files(TestRepo::new(), &["same", "apart", "staged"]);
    let [a, b, c] = ["a", "b", "c"].map(|name| repo.branch(name));
    edit(&a, "same", 3, "a");
    a.commit_all("Edit");
    edit(&b, "same", 3, "b");
    for (agent, line) in [(&a, 1), (&b, 15)] {
        edit(agent, "apart", line, &agent.name);
        edit(agent, "staged", 5, &agent.name);
        agent.git(["add", "staged"]);
        agent.save("new/odd \"name\"\n", &agent.name);
    }
    c.save("elsewhere", "c");
    let everything = || {
        let mut files = BTreeMap::new();
        [repo.root.clone(), repo.sandbox.path("worktrees")].iter().for_each(|folder| snapshot(folder, &mut files));
        files
    };
    let before = everything();
    let reply = c.land_json(["radar"]).fails_with(3, "conflict");
    assert_eq!(reply["conflicts"], json!([pair("a", "b", &["new/odd \"name\"\n", "same", "staged"])]));
    assert_eq!(reply["overlaps"], json!([pair("a", "b", &["apart"])]));
    assert_eq!((&reply["unknown"], &reply["merged"]), (&json!([]), &json!(1)));
    assert!(everything() == before);
    b.land(["radar"]).exits(3).says("a and b conflict").says("land sync --onto a");
}

#[test]
fn a_conflict_with_staging_is_not_blamed_on_a_peer() {
    let repo = with_files(TestRepo::new(), &["file"]);
    let (old, author) = (repo.branch("old"), repo.branch("author"));
    edit(&old, "file", 3, "old");
    edit(&author, "file", 3, "landed");
    author.commit_all("Edit");
    author.enqueue();
    repo.land(["run"]).success();
    edit(&repo.branch_from("fresh", "staging"), "file", 15, "fresh");
    let reply = repo.land_json(["radar"]).fails_with(3, "conflict");
    assert_eq!(reply["conflicts"], json!([pair("old", "staging", &["file"])]));
    assert_eq!(reply["overlaps"], json!([pair("fresh", "old", &["file"])]));
}

#[test]
fn landed_and_shared_commits_are_no_conflict() {
    let repo = with_files(TestRepo::with_settings("[train]\nstrategy = 'squash'"), &["landed", "stacked"]);
    let (author, lower) = (repo.branch("author"), repo.branch("lower"));
    edit(&author, "landed", 3, "first");
    author.commit_all("First");
    author.write("more", "more").enqueue();
    repo.land(["run"]).success();
    edit(&author, "landed", 3, "second");
    edit(&lower, "stacked", 3, "lower");
    lower.commit_all("Lower");
    edit(&repo.branch_from("upper", "lower"), "stacked", 3, "upper");
    assert_eq!(repo.json(["radar"])["conflicts"], json!([]));

    edit(&lower, "stacked", 3, "second thoughts");
    assert_eq!(repo.land_json(["radar"]).json()["conflicts"], json!([pair("lower", "upper", &["stacked"])]));
}

#[test]
fn renames_deletions_links_and_folders_are_merged_as_git_would() {
    let repo = with_files(TestRepo::new(), &["moved", "dir/only"]);
    repo.commit_file("deleted", "short-lived");
    repo.git(["branch", "--force", "staging", "main"]);
    let (a, b) = (repo.branch("a"), repo.branch("b"));
    std::fs::rename(a.path("moved"), a.path("new-name")).unwrap();
    edit(&b, "moved", 3, "follows the rename");
    std::fs::remove_file(a.path("deleted")).unwrap();
    b.save("deleted", "still wanted");
    a.git(["mv", "dir", "renamed"]);
    b.save("dir/added", "in the old folder");
    [&a, &b].into_iter().for_each(|agent| std::os::unix::fs::symlink(&agent.name, agent.path("link")).unwrap());
    let reply = repo.land_json(["radar"]).fails_with(3, "conflict");
    assert_eq!(reply["conflicts"], json!([pair("a", "b", &["deleted", "link", "renamed/added"])]));
    assert_eq!(reply["overlaps"], json!([pair("a", "b", &["moved"])]));
}

#[test]
fn what_the_train_would_settle_is_an_overlap() {
    let repo = TestRepo::with_settings("[[regenerate]]\npaths = ['lock']\ncommand = 'true'");
    repo.save(".gitattributes", "docs/changes merge=union\n");
    let repo = with_files(repo, &["lock", "docs/changes"]);
    for agent in [repo.branch("a"), repo.branch("b")] {
        ["lock", "docs/changes"].into_iter().for_each(|file| edit(&agent, file, 3, &agent.name));
    }
    assert_eq!(repo.json(["radar"])["overlaps"], json!([pair("a", "b", &["docs/changes", "lock"])]));
}

#[test]
fn what_cannot_be_judged_is_unknown_and_hides_nothing_else() {
    let repo = TestRepo::new();
    let [a, b, away, orphan] = ["a", "b", "away", "orphan"].map(|name| repo.branch(name));
    a.save("new", "a");
    b.save("new", "b");
    std::fs::remove_dir_all(&away.root).unwrap();
    orphan.git(["checkout", "--quiet", "--orphan", "unrelated"]);
    orphan.commit_all("Start over");
    let reply = repo.land_json(["radar"]).fails_with(3, "conflict");
    assert_eq!(reply["conflicts"], json!([pair("a", "b", &["new"])]));
    let cause = |between: [&str; 2]| {
        let unknown = reply["unknown"].as_array().unwrap().iter().find(|unknown| unknown["between"] == json!(between));
        unknown.unwrap()["cause"].as_str().unwrap()
    };
    assert!(cause(["away", "a"]).contains("is missing"));
    assert!(cause(["unrelated", "staging"]).contains("no history in common"));
}

#[test]
fn it_works_with_sha256_and_with_a_git_that_takes_no_batches() {
    let policy = format!("[gate]\n{}\n", crate::support::GATE);
    let repo = TestRepo::plain(&["--object-format=sha256"]).managed(&policy);
    [repo.branch("a"), repo.branch("b")].iter().for_each(|agent| agent.save("new", &agent.name));
    let conflicts = || repo.land_json(["radar"]).json()["conflicts"].take();
    assert_eq!(conflicts(), json!([pair("a", "b", &["new"])]));
    let old_git = r#"case "$*" in *merge-tree*--stdin*) exit 129;; esac; PATH=${PATH#*:} exec git "$@""#;
    repo.sandbox.install_program("git", old_git);
    assert_eq!(conflicts(), json!([pair("a", "b", &["new"])]));
}

#[test]
fn a_crowd_gets_the_verdicts_of_git_and_is_grouped_by_file() {
    const AGENTS: usize = 14;
    let repo = TestRepo::new();
    // Few different lines, so that diffs are ambiguous and edits often come to the same.
    let start = ["a\n", "b\n", "a\n", "\n", "c\n", "c\n", "d\n", "\n", "e\n", "a\n", "f\n", "g"];
    let files = ["notes", "one", "two"];
    files.iter().for_each(|file| repo.save(file, start.concat()));
    repo.save(".gitattributes", "notes merge=union\n");
    repo.commit_all("Add files");
    repo.git(["branch", "--force", "staging", "main"]);
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut below = |limit: usize| random.next_u32() as usize % limit;
    let names = Vec::from_iter((0..AGENTS).map(|number| format!("agent{number:02}")));
    for agent in names.iter().map(|name| repo.branch(name)) {
        for file in files {
            let mut lines = start.to_vec();
            let from = below(lines.len());
            let to = (from + below(3)).min(lines.len());
            let new = Vec::from_iter((0..below(3)).map(|_| ["a\n", "c\n", "x\n", "y\n"][below(4)]));
            lines.splice(from..to, new);
            agent.save(file, lines.concat());
        }
        agent.save("added", ["same\n", "other\n"][usize::from(below(7) == 0)]);
        agent.commit_all("Edit");
    }
    let mut expected = Vec::new();
    for (position, one) in names.iter().enumerate() {
        for other in &names[position + 1..] {
            let merged = repo.try_git(["merge-tree", "--write-tree", "--name-only", "--no-messages", one, other]);
            if !merged.status.success() {
                expected.push(pair(one, other, &Vec::from_iter(merged.stdout.lines().skip(1))));
            }
        }
    }
    let count_merges = r#"case "$*" in *merge-tree*--stdin*) tee -a "$SANDBOX/merges" | PATH=${PATH#*:} git "$@";;
                          *) PATH=${PATH#*:} exec git "$@";; esac"#;
    repo.sandbox.install_program("git", count_merges);
    let reply = repo.land_json(["radar"]).fails_with(3, "conflict");
    assert_eq!(reply["conflicts"], json!(expected));
    assert!(repo.sandbox.read("merges").lines().count() < AGENTS * (AGENTS - 1) / 4);
    assert_eq!(reply["files"][1]["path"], "notes");
    assert_eq!(reply["files"][1]["conflicting"], json!([]));
    assert_eq!(reply["files"][0]["changed_by"], json!(names));
    repo.land(["radar"]).exits(3).says("added: 14 change it");
}
