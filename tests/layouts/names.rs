//! Names that git or the disk reads in a way of its own.

use super::with_origin;
use crate::support::TestRepo;

#[test]
fn a_new_worktree_continues_a_branch_that_only_the_remote_has() {
    let repo = with_origin();
    repo.quick_branches([("work", "theirs")]);
    repo.git(["push", "--quiet", "origin", "work:theirs", "work:team/other"]);
    let added = repo.json(["worktree", "add", "theirs"]);
    assert_eq!(added["commit"], repo.rev("work"));
    assert!(added["warnings"].to_string().contains("continues origin/theirs"));
    assert_eq!(repo.git(["rev-parse", "--abbrev-ref", "theirs@{upstream}"]), "origin/theirs");
    assert_eq!(repo.json(["worktree", "add", "other"])["commit"], repo.rev("staging"));
}

#[test]
fn every_command_names_the_limit_that_a_branchs_name_is_over() {
    let repo = TestRepo::new();
    let topic = repo.branch("topic").write("a.txt", "a");
    let commands = "enqueue @, enqueue --after @, try @, wait @, show @, cancel @, revert @, sync --onto @, \
                    review @ --approve, events --entry @, promote --branch @, promote --to @, worktree add @, \
                    worktree add new --branch @, worktree add new --from @, init --main @";
    let mut faults = Vec::new();
    for name in ["x".repeat(120_000), "x/".repeat(60_000) + "x"] {
        for command in commands.split(", ") {
            let ended = topic.land_json(command.split(' ').map(|word| if word == "@" { &name } else { word }));
            if ended.status.code() != Some(2) || !ended.stdout.contains("limit of 4096") {
                faults.push(format!("{command}: {:.200}", ended.stdout));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
#[cfg(target_os = "linux")]
fn paths_that_differ_only_in_case_are_rejected_where_the_disk_ignores_it() {
    let repo = TestRepo::new();
    for file in ["Util.js", "docs/Guide", "button.js"] {
        repo.commit_file(file, file);
    }
    let [file, below, folder, harmless] =
        [("file", "util.js"), ("below", "Docs/guide"), ("folder", "DOCS"), ("harmless", "Docs/other")]
            .map(|(name, path)| repo.branch(name).write(path, name));
    let renamer = repo.branch("renamer");
    renamer.git(["mv", "button.js", "Button.js"]);
    renamer.commit_all("Rename");
    repo.git(["config", "core.ignoreCase", "true"]);
    repo.enqueue_all(&[&file, &below, &folder, &harmless, &renamer].map(|branch| branch.name.clone()));
    repo.land(["run"]).success();
    assert_eq!(repo.rejected(), ["file", "below", "folder"]);
    assert_eq!(repo.landed(), ["harmless", "renamer"]);
    repo.land(["show", "file"]).says("Util.js and util.js differ only in case");
    repo.git(["config", "core.ignoreCase", "false"]);
    file.land(["enqueue", "--wait"]).success();
}
