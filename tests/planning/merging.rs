//! The merge that `land` makes in process, against git's.

use std::collections::BTreeMap;

use land_runner::git::Repo;
use land_runner::model::CommitId;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::{Finished, TestRepo};

const CASES: usize = 600;

/// Each path's mode, and the number of its text.
type Files = BTreeMap<String, (&'static str, u8)>;

#[derive(Debug, Clone)]
enum Edit {
    Add(String, &'static str, u8),
    Change(Index, &'static str, u8),
    Delete(Index),
    MoveFile(Index, String),
    MoveFolder(Index, String),
}

/// Git sorts the folder `a` between `a.x` and `a0`.
fn path() -> impl Strategy<Value = String> {
    vec(select(&["a", "a.x", "a0", "é"][..]), 1..4).prop_map(|names| names.join("/"))
}

fn mode() -> impl Strategy<Value = &'static str> {
    select(&["100644", "100644", "100644", "100755", "120000", "160000"][..])
}

fn addition() -> impl Strategy<Value = Edit> {
    (path(), mode(), 0..8_u8).prop_map(|(path, mode, text)| Edit::Add(path, mode, text))
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        addition(),
        (any::<Index>(), mode(), 0..8_u8).prop_map(|(file, mode, text)| Edit::Change(file, mode, text)),
        any::<Index>().prop_map(Edit::Delete),
        (any::<Index>(), path()).prop_map(|(file, to)| Edit::MoveFile(file, to)),
        (any::<Index>(), path()).prop_map(|(file, to)| Edit::MoveFolder(file, to)),
    ]
}

/// Also removes the file or folder that is in the way.
fn put(files: &mut Files, path: String, file: (&'static str, u8)) {
    files.retain(|other, _| !other.starts_with(&format!("{path}/")) && !path.starts_with(&format!("{other}/")));
    files.insert(path, file);
}

fn edited(mut files: Files, edits: Vec<Edit>) -> Files {
    for edit in edits {
        let before = Vec::from_iter(files.clone());
        match edit {
            Edit::Add(path, mode, text) => put(&mut files, path, (mode, text)),
            _ if before.is_empty() => {}
            Edit::Change(file, mode, text) => put(&mut files, file.get(&before).0.clone(), (mode, text)),
            Edit::Delete(file) => _ = files.remove(&file.get(&before).0),
            Edit::MoveFile(file, to) => {
                files.remove(&file.get(&before).0);
                put(&mut files, to, file.get(&before).1);
            }
            Edit::MoveFolder(file, to) => {
                let Some((folder, _)) = file.get(&before).0.rsplit_once('/') else { continue };
                for (path, file) in before.iter().filter(|(path, _)| path.starts_with(&format!("{folder}/"))) {
                    files.remove(path);
                    put(&mut files, path.replacen(folder, &to, 1), *file);
                }
            }
        }
    }
    files
}

fn import(branch: &str, from: Option<&str>, files: &Files) -> String {
    let from = from.map(|from| format!("from refs/heads/{from}\n")).unwrap_or_default();
    let file = |(path, (mode, text)): (&String, &(&str, u8))| match *mode {
        "160000" => format!("M {mode} {:040} {path}\n", text + 1),
        // Texts 2n and 2n + 1 are alike enough for git to see a rename.
        _ => format!("M {mode} inline {path}\ndata <<END\n{}{text}\nEND\n", format!("line {}\n", text / 2).repeat(9)),
    };
    let files = String::from_iter(files.iter().map(file));
    format!("commit refs/heads/{branch}\ncommitter T <t@example.invalid> 1 +0000\ndata 0\n{from}deleteall\n{files}\n")
}

#[test]
fn a_merge_made_in_process_gives_the_tree_that_git_gives() {
    let (repo, mut random, mut script) = (TestRepo::plain(&[]), TestRunner::deterministic(), String::new());
    let strategy = (vec(addition(), 4..14), vec(edit(), 1..4), vec(edit(), 1..4));
    let mut cases = Vec::new();
    for case in 0..CASES {
        let (base, ours, theirs) = strategy.new_tree(&mut random).unwrap().current();
        let base = edited(Files::new(), base);
        let (ours, theirs) = (edited(base.clone(), ours), edited(base.clone(), theirs));
        for (name, from, files) in
            [("base", None, &base), ("ours", Some("base"), &ours), ("theirs", Some("base"), &theirs)]
        {
            script += &import(&format!("{name}-{case}"), from.map(|from| format!("{from}-{case}")).as_deref(), files);
        }
        cases.push([base, ours, theirs]);
    }
    Finished::with_input(&mut repo.command("git", ["fast-import", "--quiet"]), script).success();

    let (in_process, mut compared) = (Repo::discover(&repo.root).unwrap(), 0);
    for (case, files) in cases.iter().enumerate() {
        let tips: [CommitId; 3] =
            ["base", "ours", "theirs"].map(|name| in_process.branch_tip(&format!("{name}-{case}")).unwrap().unwrap());
        let [base, ours, theirs] = tips.each_ref().map(|tip| in_process.tree_of(tip).unwrap());
        let Some(merged) = in_process.merge_disjoint(&base, &ours, &theirs).unwrap() else { continue };
        let by_git = repo.try_git(["merge-tree", "--write-tree", tips[1].as_str(), tips[2].as_str()]);
        assert!(by_git.status.success() && by_git.stdout.trim() == merged.as_str(), "{files:#?}\n{by_git:?}");
        compared += usize::from(merged != ours && merged != theirs);
    }
    assert!(compared > CASES / 5, "only {compared} merges were made in process");
}
