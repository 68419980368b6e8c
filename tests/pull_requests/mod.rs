//! A main that takes only pull requests, on a mock forge: a bare repository, and a clone in which reviewers work.

mod crashes;
mod doubts;
mod first_policy;
mod merging;
mod proposing;
mod removals;
mod targets;

use std::ops::Deref;

use serde_json::Value;

use crate::remotes::Origin;
use crate::support::{GATE, TestRepo};

const BRANCH: &str = "land/batch";

/// Gives the request the next number and a ref, and notes what it was told.
const OPEN: &str = r#"
set -eu
[ ! -e "$SANDBOX/logged-out" ] || { echo "please log in"; exit 4; }
echo "$LAND_BRANCH $LAND_TARGET $LAND_TITLE" >>"$SANDBOX/opened"
number=$(grep -c . "$SANDBOX/opened")
git -C "$SANDBOX/origin.git" update-ref "refs/pull/$number/head" "refs/heads/$LAND_BRANCH"
cp "$LAND_BODY" "$SANDBOX/body"
echo "See https://forge.example/help"
echo "https://forge.example/team/app/pull/$number"
"#;

/// A hook by which the first request's ref follows its branch, as it does on a forge while the request is open.
const FOLLOW_BRANCH: &str = "git update-ref refs/pull/1/head refs/heads/land/batch";

const PROTECT_MAIN: &str = r#"[ "$1" != refs/heads/main ] || [ -n "${BY_THE_FORGE:-}" ]"#;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Style {
    Squash,
    Rebase,
    Merge,
}

struct Team {
    repo: TestRepo,
    origin: Origin,
    /// The clone of the reviewers, the colleagues and the forge's merges.
    desk: TestRepo,
}

impl Deref for Team {
    type Target = TestRepo;

    fn deref(&self) -> &TestRepo {
        &self.repo
    }
}

impl Team {
    fn new() -> Self {
        Self::with("")
    }

    /// `keys` follow those of `[promote]`.
    fn with(keys: &str) -> Self {
        Self::around(Origin::with_clone(""), &format!("[promote]\nbranch = '{BRANCH}'\nopen = 'open-request'\n{keys}"))
    }

    fn around((repo, origin): (TestRepo, Origin), tables: &str) -> Self {
        repo.save("NEWS", "News\n\n- the start\n");
        repo.save(".land.toml", format!("remote = 'origin'\n[gate]\n{GATE}\n{tables}\n"));
        repo.commit_all("Take only pull requests");
        repo.git(["push", "--quiet", "origin", "main"]);
        repo.git(["branch", "--force", "staging", "main"]);
        repo.sandbox.install_program("open-request", OPEN);
        repo.sandbox.write_script(&origin.path("hooks/update"), PROTECT_MAIN);
        Self { desk: origin.another_clone("desk"), repo, origin }
    }

    /// Lands a branch from staging with one commit, which writes these files.
    #[track_caller]
    fn land_files(&self, name: &str, files: &[(&str, &str)]) {
        let branch = self.branch_from(name, "staging");
        files.iter().for_each(|(file, content)| branch.save(file, content));
        branch.commit_all(&format!("Add {name}"));
        branch.enqueue();
        self.settle();
        assert_eq!(self.entry(name)["state"], "landed");
    }

    /// Lands a branch for each name, which adds `NAME.txt`.
    #[track_caller]
    fn land_each(&self, names: &[&str]) {
        names.iter().for_each(|name| self.land_files(name, &[(&format!("{name}.txt"), &format!("{name} helo\n"))]));
    }

    /// `land run`, until the queue has nothing left to do.
    #[track_caller]
    fn settle(&self) {
        self.wait_for_runner_to_end();
        self.land(["run"]).success();
    }

    fn opened(&self) -> usize {
        self.sandbox.read("opened").lines().count()
    }

    fn request_ref(&self) -> String {
        format!("refs/pull/{}/head", self.opened())
    }

    /// A reviewer checks the branch out, changes it, and pushes it.
    fn review(&self, change: impl FnOnce(&TestRepo)) {
        self.desk.git(["fetch", "--quiet"]);
        self.desk.git(["checkout", "--quiet", "--detach", &format!("origin/{BRANCH}")]);
        change(&self.desk);
        self.desk.git(["push", "--quiet", "--force", "origin", &format!("HEAD:refs/heads/{BRANCH}")]);
        if self.opened() > 0 {
            self.origin.git(["update-ref", &self.request_ref(), &self.desk.rev("HEAD")]);
        }
    }

    /// Something happens on the forge's main. It gives the new tip.
    fn on_main(&self, change: impl FnOnce(&TestRepo)) -> String {
        self.desk.git(["fetch", "--quiet"]);
        self.desk.git(["checkout", "--quiet", "--detach", "origin/main"]);
        change(&self.desk);
        let mut push = self.desk.command("git", ["push", "--quiet", "--force", "origin", "HEAD:main"]);
        crate::support::Finished::of(push.env("BY_THE_FORGE", "yes")).success();
        self.desk.rev("HEAD")
    }

    fn merge(&self, style: Style) -> String {
        let head = self.origin.rev(BRANCH);
        self.on_main(|desk| match style {
            Style::Squash => {
                desk.git(["merge", "--quiet", "--squash", &head]);
                desk.commit_all("The squash");
            }
            Style::Rebase => {
                // Another committer, so that the copies differ even within the same second.
                desk.git(["-c", "user.name=Forge", "cherry-pick", &format!("HEAD..{head}")]);
            }
            Style::Merge => drop(desk.git(["merge", "--quiet", "--no-ff", "--no-edit", &head])),
        })
    }

    fn delete_branch(&self) {
        self.origin.git(["branch", "--quiet", "-D", BRANCH]);
    }

    /// The subjects of the commits that the request's branch has beyond the forge's main, oldest first.
    fn proposed(&self) -> Vec<String> {
        let log = self.origin.git(["log", "--reverse", "--format=%s", &format!("main..{BRANCH}")]);
        log.lines().map(str::to_owned).collect()
    }

    /// The branches of the entries of which this field is true.
    fn with_flag(&self, field: &str) -> Vec<String> {
        let entries = self.entries().into_iter().filter(|entry| entry[field] == true);
        entries.map(|entry| entry["branch"].as_str().unwrap().to_owned()).collect()
    }

    fn status(&self) -> Value {
        self.json(["status"])
    }

    /// The kind of each notice that waits for the agent, but `landed`.
    fn notices_for(&self, agent: &str) -> Vec<Value> {
        let notices = self.json(["--agent", agent, "notices"])["notices"].as_array().unwrap().clone();
        notices.into_iter().filter(|notice| notice["kind"] != "landed").collect()
    }
}

fn commit_named(desk: &TestRepo, name: &str) -> String {
    desk.rev(&format!("HEAD^{{/^Add {name}}}"))
}

/// As `git rebase -i` would.
fn drop_commit(desk: &TestRepo, name: &str) {
    let commit = commit_named(desk, name);
    desk.git(["rebase", "--quiet", "--onto", &format!("{commit}^"), &commit]);
}
