//! Where the repository and its checkouts are, in each layout that git allows.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use land_runner::git::Repo;

use super::{git_is_at_least, policy};
use crate::support::{Place, TestRepo};

/// A repository that has its policy, and that `land` has not seen yet.
fn project(init_options: &[&str]) -> TestRepo {
    let repo = TestRepo::plain(init_options);
    repo.commit_file(".land.toml", policy());
    repo.commit_file("deep/er/file", "text");
    repo
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// The git folder, the common one and the root, as found from each folder below `place`, in and out of `.git`.
#[track_caller]
fn finds_what_git_finds(place: &Place) {
    for below in ["", "deep/er", ".git", ".git/refs"].map(|below| place.at(below)) {
        if !below.root.is_dir() {
            continue;
        }
        let ask = |what| {
            let answer = below.try_git(["rev-parse", "--path-format=absolute", what]);
            answer.status.success().then(|| PathBuf::from(answer.stdout.trim_end()).canonicalize().unwrap())
        };
        let ours = Repo::discover(&below.root).map_or([None, None, None], |repo| {
            [Some(repo.git_dir()), Some(repo.common_dir()), repo.work_tree()].map(|path| path.map(Path::to_owned))
        });
        assert_eq!(ours, ["--git-dir", "--git-common-dir", "--show-toplevel"].map(ask), "in {}", below.root.display());
    }
}

/// `main` is where git runs for the checkout of main. A promote from another worktree has to move those files.
#[track_caller]
fn agrees_with_git(main: &Place) {
    let repo = TestRepo(main.clone());
    repo.land(["init", "--no-hooks"]).success();
    let topic = repo.branch("topic").write("new.txt", "new");
    finds_what_git_finds(main);
    finds_what_git_finds(&topic);
    let root = main.git(["rev-parse", "--show-toplevel"]);
    for place in [main, &topic] {
        let worktrees = Repo::discover(&place.root).unwrap().worktrees().unwrap();
        let listed = Vec::from_iter(worktrees.iter().map(|one| (text(&one.path), one.branch.as_deref().unwrap())));
        assert_eq!(listed, [(root.as_str(), "main"), (text(&topic.root), "topic")]);
    }
    topic.land(["enqueue", "--wait"]).success();
    topic.land(["promote"]).success();
    assert_eq!(main.at(&root).read("new.txt"), "new");
    assert_eq!(main.git(["status", "--porcelain"]), "");
}

/// The worktree `hub/main` of a bare clone.
fn bare_clone(git_dir: &str) -> Place {
    let origin = project(&[]);
    let hub = Place::new(&origin.sandbox, "hub");
    hub.git(["clone", "--quiet", "--bare", text(&origin.root), git_dir]);
    hub.git(["--git-dir", git_dir, "worktree", "add", "--quiet", "main", "main"]);
    finds_what_git_finds(&hub);
    finds_what_git_finds(&hub.at(git_dir));
    hub.at("main")
}

#[test]
fn the_usual_layout_in_each_format() {
    agrees_with_git(&project(&[]));
    agrees_with_git(&project(&["--object-format=sha256"]));
    if git_is_at_least(45) {
        agrees_with_git(&project(&["--ref-format=reftable"]));
    }
}

#[test]
fn a_bare_repository_under_any_name() {
    agrees_with_git(&bare_clone("project.git"));
    agrees_with_git(&bare_clone(".git"));
}

#[test]
fn a_bare_flag_that_git_has_moved_to_the_worktrees_own_settings() {
    let main = bare_clone(".git");
    main.git(["sparse-checkout", "set", "deep"]);
    agrees_with_git(&main);
    finds_what_git_finds(&main.at(".."));
    assert!(!main.path("../new.txt").exists());
}

#[test]
fn a_git_folder_elsewhere_behind_a_file_or_a_link() {
    for name in ["store/project.git", "store/.git"] {
        for is_link in [false, true] {
            let repo = project(&[]);
            let (store, git_dir) = (Place::new(&repo.sandbox, "store"), repo.sandbox.path(name));
            fs::rename(repo.path(".git"), &git_dir).unwrap();
            if is_link {
                symlink(&git_dir, repo.path(".git")).unwrap();
            } else {
                repo.save(".git", format!("gitdir: ../{name}\n"));
            }
            agrees_with_git(&repo);
            assert!(!store.path("new.txt").exists());
        }
    }
}

#[test]
fn files_where_core_worktree_says() {
    for scope in ["--local", "--worktree"] {
        let repo = project(&[]);
        let holder = Place::new(&repo.sandbox, "holder");
        repo.git(["config", "extensions.worktreeConfig", "true"]);
        repo.git(["config", scope, "core.worktree", text(&repo.root)]);
        fs::rename(repo.path(".git"), holder.path(".git")).unwrap();
        if scope == "--local" {
            holder.git(["config", "--unset", "extensions.worktreeConfig"]);
        }
        agrees_with_git(&holder);
        assert!(!holder.path("new.txt").exists());
    }
}

#[test]
fn a_submodule_and_a_repository_inside_another() {
    let repo = project(&[]);
    let outer = Place::new(&repo.sandbox, "outer");
    outer.git(["init", "--quiet"]);
    outer.git(["submodule", "--quiet", "add", text(&repo.root), "part"]);
    agrees_with_git(&outer.at("part"));
    outer.git(["clone", "--quiet", text(&repo.root), "nested"]);
    finds_what_git_finds(&outer.at("nested"));
    outer.git(["clone", "--quiet", "--bare", text(&repo.root), "nested.git"]);
    finds_what_git_finds(&outer.at("nested.git"));
}

#[test]
fn worktrees_linked_by_relative_paths() {
    let repo = project(&[]);
    repo.git(["config", "worktree.useRelativePaths", "true"]);
    agrees_with_git(&repo);
}

#[test]
fn refs_in_a_folder_of_their_own() {
    if !git_is_at_least(54) {
        return;
    }
    for format in ["files", "reftable"] {
        let origin = project(&[]);
        let (refs, clone) = (Place::new(&origin.sandbox, "refs"), Place::new(&origin.sandbox, "clone"));
        let mut command = clone.command("git", ["clone", "--quiet", text(&origin.root), "."]);
        command.env("GIT_REFERENCE_BACKEND", format!("{format}://{}", text(&refs.root)));
        crate::support::Finished::of(&mut command).success();
        assert!(clone.git(["config", "extensions.refStorage"]).contains("://"));
        agrees_with_git(&clone);
    }
}

#[test]
fn broken_and_moved_worktrees_inside_the_repository() {
    let repo = project(&[]);
    repo.land(["init", "--no-hooks"]).success();
    let [dead, garbled, headless, moved] = ["dead", "garbled", "headless", "moved"].map(|name| {
        repo.git(["worktree", "add", "--quiet", name]);
        repo.at(name)
    });
    repo.git(["switch", "--quiet", "--create", "unfinished"]);
    repo.commit_file("draft", "draft");
    fs::remove_dir_all(repo.path(".git/worktrees/dead")).unwrap();
    garbled.save(".git", "nonsense");
    fs::remove_file(repo.path(".git/worktrees/headless/HEAD")).unwrap();
    fs::rename(&moved.root, repo.path("elsewhere")).unwrap();
    fs::create_dir_all(repo.path("empty/.git")).unwrap();
    for place in [dead, garbled, headless] {
        finds_what_git_finds(&place);
        place.land_json(["enqueue", "--no-run"]).fails_with(2, "no_repository");
    }
    finds_what_git_finds(&repo.at("elsewhere"));
    finds_what_git_finds(&repo.at("empty"));
    assert!(repo.entries().is_empty());
}

#[test]
fn a_ceiling_ends_the_search() {
    let repo = project(&[]);
    repo.land(["init", "--no-hooks"]).success();
    for ceiling in [repo.root.clone(), repo.path("deep"), repo.path("deep/er")] {
        repo.sandbox.set_env("GIT_CEILING_DIRECTORIES", ceiling);
        for place in [repo.0.clone(), repo.at("deep"), repo.at("deep/er")] {
            assert_eq!(place.land(["status"]).status.success(), place.try_git(["status"]).status.success());
        }
    }
}

#[test]
fn another_repository_in_a_worktrees_place_is_never_written_to() {
    let repo = TestRepo::new();
    repo.git(["switch", "--quiet", "--detach"]);
    repo.git(["worktree", "add", "--quiet", "../checkout", "main"]);
    fs::remove_dir_all(repo.path("../checkout")).unwrap();
    repo.git(["clone", "--quiet", "--branch=main", ".", "../checkout"]);
    repo.branch("topic").write("new.txt", "new").land(["enqueue", "--wait"]).success();
    repo.land_json(["promote"]).fails_with(3, "checkout_blocked");
    assert!(!repo.path("../checkout/new.txt").exists());
}

#[test]
fn a_cherry_pick_is_seen_where_refs_are_not_files() {
    let repo = project(if git_is_at_least(45) { &["--ref-format=reftable"] } else { &[] });
    repo.branch("topic").write("README", "theirs");
    repo.commit_file("README", "ours");
    let operation = || Repo::discover(&repo.root).unwrap().operation();
    assert_eq!(operation(), None);
    repo.try_git(["cherry-pick", "topic"]).exits(1);
    assert_eq!(operation(), Some("cherry-pick"));
}

#[test]
fn logs_move_with_the_repository() {
    let repo = TestRepo::with_policy("[gate]\ncommand = 'echo some words; test ! -e bad'");
    repo.branch("topic").write("bad", "").enqueue();
    repo.land(["run"]).success();
    fs::rename(&repo.root, repo.sandbox.path("moved")).unwrap();
    let moved = TestRepo(repo.at(repo.sandbox.path("moved")));
    moved.land(["show", "topic", "--log"]).success().says("some words");
    assert!(Path::new(moved.entry("topic")["log"].as_str().unwrap()).is_file());
}
