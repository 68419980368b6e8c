//! A slot holds exactly the candidate's submodules, here or on a worker.

use super::far::Far;
use crate::support::{Branch, Place, TestRepo};

/// Lists every file with its text, and every repository, and then litters each folder.
const LIST: &str = r#"command = '''
find . -name .git -prune -print -o -type f ! -name '.*' ! -name README -exec grep -H . {} + | LC_ALL=C sort >"$SANDBOX/seen"
find . -name .git -prune -o -type d -exec sh -c 'echo litter >"$0/litter"' {} \;
'''"#;

struct Family {
    repo: TestRepo,
    /// The servers' repositories. `lib` has `inner` as a submodule.
    lib: Place,
    branch: Branch,
}

fn project(repo: &TestRepo, name: &str) -> Place {
    let place = Place::new(&repo.sandbox, name);
    place.git(["init", "--quiet", "--template="]);
    place.commit_file("file", name);
    place
}

fn add_submodule(parent: &Place, child: &Place, path: &str) {
    parent.git(["submodule", "--quiet", "add", child.root.to_str().unwrap(), path]);
    parent.commit_all("Add a submodule");
}

impl Family {
    fn new(is_launched: bool) -> Self {
        let repo = TestRepo::plain(&[]);
        let repo = if is_launched { repo.launched(LIST) } else { repo.managed(&format!("[gate]\n{LIST}")) };
        let lib = project(&repo, "lib");
        add_submodule(&lib, &project(&repo, "inner"), "inner");
        let branch = repo.branch("feature");
        add_submodule(&branch, &lib, "lib");
        Self { repo, lib, branch }
    }

    #[track_caller]
    fn slot_holds(&self, expected: &str) {
        self.branch.land(["try"]).success();
        let seen = self.repo.sandbox.read("seen").replace("./", "");
        assert_eq!(Vec::from_iter(seen.lines().skip(1)).join(" "), expected, "{}", self.repo.last_log());
    }
}

fn nested_unpushed_and_unfetched_commits(is_launched: bool) {
    let family = Family::new(is_launched);
    let (branch, config) = (&family.branch, family.repo.read(".git/config"));
    // Nobody here has fetched `inner` yet.
    family.slot_holds("lib/.git lib/file:lib lib/inner/.git lib/inner/file:inner");
    assert_eq!(family.repo.read(".git/config"), config);

    branch.git(["submodule", "--quiet", "update", "--init", "--recursive"]);
    branch.at("lib/inner").commit_file("file", "unpushed");
    branch.at("lib").commit_all("Move inner on");
    branch.commit_all("Move lib on");
    family.slot_holds("lib/.git lib/file:lib lib/inner/.git lib/inner/file:unpushed");

    let on_server = family.lib.commit_file("file", "on the server");
    branch.git(["update-index", "--cacheinfo", &format!("160000,{on_server},lib")]);
    branch.git(["commit", "--quiet", "--message=Follow the server"]);
    branch.git(["update-index", "--assume-unchanged", "lib"]);
    family.slot_holds("lib/.git lib/file:on the server lib/inner/.git lib/inner/file:inner");
}

#[test]
fn nested_unpushed_and_unfetched_commits_are_in_the_slot() {
    nested_unpushed_and_unfetched_commits(false);
}

#[test]
fn nested_unpushed_and_unfetched_commits_reach_a_worker() {
    nested_unpushed_and_unfetched_commits(true);
}

#[test]
fn a_submodule_that_is_moved_replaced_or_removed_leaves_nothing_behind() {
    let family = Family::new(false);
    let branch = &family.branch;
    family.slot_holds("lib/.git lib/file:lib lib/inner/.git lib/inner/file:inner");

    branch.git(["mv", "lib", "moved"]);
    branch.commit_all("Move it");
    family.slot_holds("moved/.git moved/file:lib moved/inner/.git moved/inner/file:inner");

    branch.at("moved").git(["rm", "--quiet", "inner"]);
    branch.at("moved").commit_file("inner/own", "plain");
    branch.at("moved").commit_all("Take inner in");
    branch.commit_all("Follow");
    family.slot_holds("moved/.git moved/file:lib moved/inner/own:plain");

    branch.git(["rm", "--quiet", "--force", "moved"]);
    branch.save("moved/own", "plain");
    branch.commit_all("Take it in");
    family.slot_holds("moved/own:plain");
}

#[test]
fn a_repository_added_in_place_needs_no_server_and_an_optional_one_no_copy() {
    let repo = TestRepo::plain(&[]).launched(LIST);
    let family = Family { lib: project(&repo, "lib"), branch: repo.branch("feature"), repo };
    std::fs::rename(&family.lib.root, family.branch.path("lib")).unwrap();
    let nowhere = family.repo.sandbox.path("nowhere").display().to_string();
    family.branch.save(
        ".gitmodules",
        format!(
            "[submodule \"a/lib\"]\npath = lib\nurl = {nowhere}\n\
             [submodule \"private\"]\npath = private\nurl = {nowhere}\nupdate = none\n"
        ),
    );
    family.branch.git(["add", "--all"]);
    family.branch.git(["update-index", "--add", "--cacheinfo", &format!("160000,{},private", "1".repeat(40))]);
    family.branch.git(["commit", "--quiet", "--message=Add two"]);
    family.slot_holds("lib/.git lib/file:lib");
}

#[test]
fn a_commit_that_is_nowhere_rejects_its_branch_by_name() {
    for is_launched in [false, true] {
        let Family { repo, branch, .. } = Family::new(is_launched);
        branch.git(["update-index", "--cacheinfo", &format!("160000,{},lib", "1".repeat(40))]);
        branch.git(["commit", "--quiet", "--message=Point at nothing"]);
        repo.land(["enqueue", "--no-run", "--allow-dirty", "feature"]).success();
        repo.land(["run"]).success();
        assert_eq!(repo.entry("feature")["reason"], "gate");
        repo.land(["show", "feature"]).says("submodule path 'lib'");
    }
}

#[test]
fn a_gate_that_edits_a_submodule_is_red() {
    let repo = TestRepo::with_policy("[gate]\ncommand = 'echo changed >lib/file'");
    let branch = repo.branch("feature");
    add_submodule(&branch, &project(&repo, "lib"), "lib");
    branch.land(["try"]).exits(3).says("gate.may_modify: lib");
}
