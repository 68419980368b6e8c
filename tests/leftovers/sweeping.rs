//! Which ignored files a gate finds again.

use super::{is_green, project};
use crate::support::TestRepo;

/// The gate makes `files`. Returns those of them that the next run finds.
fn survivors(repo: &TestRepo, files: &[&str], change: &str) -> Vec<String> {
    repo.sandbox.write("files", files.join("\n") + "\n");
    assert!(is_green(repo, "first", "true"));
    repo.sandbox.write("found", "");
    assert!(is_green(repo, "second", change));
    repo.sandbox.read("found").lines().map(str::to_owned).collect()
}

const LITTERING: &str = r#"[gate]
command = '''while read -r f; do
    if [ -e "$f" ]; then echo "$f" >>"$SANDBOX/found"; fi
    mkdir -p "$(dirname "$f")" && touch "$f"
done <"$SANDBOX/files"'''
"#;

#[test]
fn only_dependencies_and_caches_that_track_their_inputs_stay() {
    let ignored = "dist\nnode_modules\n__pycache__\nenv\n*.egg-info\n.mypy_cache\n.husky/_\nclone\n*.gen\n";
    let repo = project(
        LITTERING,
        &[(".gitignore", ignored), ("package.json", "{}"), ("p/a/package.json", "{}"), ("fixture/a", "")],
    );
    let stay = [
        "node_modules/left-pad/package.json",
        "node_modules/left-pad/index.js",
        "node_modules/.bin/tool",
        "p/a/node_modules/.pnpm/x/index.js",
        ".husky/_/h",
        "env/pyvenv.cfg",
        "env/lib/__pycache__/x.pyc",
        "p/shop.egg-info/PKG-INFO",
        ".mypy_cache/x",
    ];
    let go = [
        "dist/old.js",
        "node_modules/@generated/client/index.js",
        "fixture/node_modules/x/package.json",
        "dist/node_modules/bundled/index.js",
        "p/a/x.gen",
        "p/a/.git/HEAD",
        "p/__pycache__/m.pyc",
        "node_modules/.cache/babel/x",
        "p/a/node_modules/.vite/results.json",
        "clone/.git/HEAD",
        "clone/env/pyvenv.cfg",
    ];
    assert_eq!(survivors(&repo, &[&stay[..], &go].concat(), "true"), stay);
}

#[test]
fn what_the_policy_names_stays_at_any_depth_and_its_neighbours_go() {
    let policy = format!("{LITTERING}keep = ['out/**/*.o', 'node_modules/.cache']");
    let repo = project(&policy, &[(".gitignore", "out\nnode_modules\n")]);
    let files = ["out/a/b/x.o", "out/a/b/x.bin", "node_modules/.cache/x", "node_modules/x/index.js"];
    assert_eq!(survivors(&repo, &files, "echo {} >package.json"), ["out/a/b/x.o", "node_modules/.cache/x"]);
}

#[test]
fn what_the_new_tree_no_longer_ignores_goes() {
    let repo = project(&format!("{LITTERING}keep = ['out']"), &[(".gitignore", "out\nnode_modules\n")]);
    assert_eq!(survivors(&repo, &["out/x", "node_modules/x/index.js"], "echo out >.gitignore"), ["out/x"]);
}

#[test]
fn submodules_are_swept_by_the_same_rules() {
    let repo = project(LITTERING, &[("a", "")]);
    let library = crate::support::Place::new(&repo.sandbox, "library");
    library.git(["init", "--quiet"]);
    library.commit_file(".gitignore", "dist\nnode_modules\n");
    library.commit_file("package.json", "{}");
    let url = library.path("").display().to_string();
    repo.git(["-c", "protocol.file.allow=always", "submodule", "--quiet", "add", &url, "lib"]);
    repo.commit_all("Add a submodule");
    assert_eq!(
        survivors(&repo, &["lib/dist/x", "lib/node_modules/x/package.json"], "true"),
        ["lib/node_modules/x/package.json"]
    );
}

#[test]
fn a_link_is_removed_and_never_followed() {
    let gate = r#"test ! -e out && ln -s "$SANDBOX/outside" out && ln -sfn "$SANDBOX/outside" node_modules"#;
    let repo = project(&format!("[gate]\ncommand = '{gate}'"), &[(".gitignore", "out\nnode_modules\n")]);
    std::fs::create_dir_all(repo.sandbox.path("outside/.cache")).unwrap();
    repo.sandbox.write("outside/.cache/precious", "here");
    assert!(is_green(&repo, "first", "true") && is_green(&repo, "second", "true"));
    assert_eq!(repo.sandbox.read("outside/.cache/precious"), "here");
}

#[test]
fn a_changed_file_is_newer_by_whole_seconds_than_kept_output_even_when_it_changes_back() {
    let policy = r#"[gate]
        keep = ["out"]
        command = '''seconds() { date -r "$1" +%s; }
            if [ ! -e out ] || [ "$(seconds value)" -gt "$(seconds out)" ]; then cp value out; fi
            grep -q 1 out'''"#;
    let repo = project(policy, &[(".gitignore", "out\n"), ("value", "1\n")]);
    assert!(is_green(&repo, "good", "true"));
    assert!(!is_green(&repo, "bad", "echo 2 >value"));
    assert!(is_green(&repo, "back", "true"));
}

#[test]
fn an_edit_of_the_same_size_never_has_the_same_second() {
    let repo = project(r#"gate.command = 'date -r value +%s >>"$SANDBOX/times"'"#, &[("value", "0\n")]);
    for number in 1..=3 {
        assert!(is_green(&repo, &format!("edit{number}"), &format!("echo {number} >value")));
    }
    let times = repo.sandbox.read("times");
    assert_eq!(std::collections::BTreeSet::from_iter(times.lines()).len(), 3, "{times}");
}
