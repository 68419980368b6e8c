//! An agent's sandbox, which keeps `.git` read-only.

use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::os::unix::process::CommandExt;

use super::paths_below;
use crate::support::{Finished, GATE, LAND, Place, TestRepo};

const NOBODY: u32 = 65534;

/// Root may write anywhere, so under root the sandbox goes to another user, who runs the commands.
struct ReadOnlyGit<'a> {
    repo: &'a TestRepo,
    user: Option<u32>,
}

impl<'a> ReadOnlyGit<'a> {
    fn new(repo: &'a TestRepo) -> Self {
        let root = &repo.sandbox.root;
        let user = (root.metadata().unwrap().uid() == 0).then_some(NOBODY);
        if user.is_some() {
            repo.sandbox.remove("bin/land");
            paths_below(root).iter().chain([root]).for_each(|path| lchown(path, user, user).unwrap());
            // That user may have no way to the build folder.
            Finished::of(&mut repo.command("sh", ["-c", r#"ln "$0" ../bin/land || cp "$0" ../bin/land"#, LAND]))
                .success();
        }
        let sealed = Self { repo, user };
        sealed.set_modes(|mode| mode & !0o222);
        sealed
    }

    fn set_modes(&self, change: fn(u32) -> u32) {
        let git_dir = self.repo.path(".git");
        for path in paths_below(&git_dir).iter().chain([&git_dir]).filter(|path| !path.is_symlink()) {
            std::fs::set_permissions(path, PermissionsExt::from_mode(change(path.metadata().unwrap().mode()))).unwrap();
        }
    }

    fn land(&self, place: &Place, line: &str) -> Finished {
        let mut command = place.command(self.repo.sandbox.path("bin/land").to_str().unwrap(), line.split(' '));
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        Finished::of(command.arg("--json"))
    }

    /// The commands that do not give the cause and both ways out, with what they give.
    fn unhelpful<'l>(&self, place: &Place, lines: &[&'l str], may_succeed: bool) -> Vec<(&'l str, String)> {
        let judge = |line: &&'l str| {
            let reply = self.land(place, line).json();
            let hint = reply["error"]["hint"].as_str().unwrap_or_default();
            let is_helpful = reply["error"]["code"] == "state_not_writable"
                && hint.contains("MCP")
                && hint.contains("writable root");
            (!(is_helpful || may_succeed && reply["ok"] == true)).then(|| (*line, reply["error"].to_string()))
        };
        lines.iter().filter_map(judge).collect()
    }
}

impl Drop for ReadOnlyGit<'_> {
    fn drop(&mut self) {
        self.set_modes(|mode| mode | 0o200);
    }
}

const WRITING: [&str; 12] = [
    "enqueue",
    "enqueue --wait",
    "wait queued",
    "cancel queued",
    "run",
    "try",
    "claim a.txt -i why",
    "release",
    "extend",
    "sync",
    "worktree add new",
    "promote",
];
const READING: [&str; 6] = ["status", "show queued", "check a.txt", "notices", "radar", "worktree list"];

#[test]
fn before_any_state_exists_each_command_names_the_cause_and_the_ways_out() {
    let repo = TestRepo::plain(&[]);
    repo.commit_file(".land.toml", format!("[gate]\n{GATE}\n"));
    let work = repo.branch("work").write("a.txt", "a");
    assert_eq!(ReadOnlyGit::new(&repo).unhelpful(&work, &[&WRITING[..], &READING, &["init"]].concat(), false), []);
}

#[test]
fn once_the_state_exists_they_still_do() {
    let repo = TestRepo::new();
    let work = repo.branch("work").write("a.txt", "a");
    let branches = repo.quick_branches([("landed", "x"), ("queued", "x")]);
    repo.enqueue_all(&branches[..1]);
    repo.land(["run"]).success();
    repo.enqueue_all(&branches[1..]);
    work.land(["claim", "b.txt", "-i", "why"]).success();
    let sealed = ReadOnlyGit::new(&repo);
    assert_eq!([sealed.unhelpful(&work, &WRITING, false), sealed.unhelpful(&work, &READING, true)].concat(), []);
    sealed.land(&work, "doctor").exits(3).says("writable root");
}
