//! When the set-up runs again.

use super::{count, is_green, project};
use crate::support::TestRepo;

fn with_setup(setup: &str, gate: &str, more: &str) -> TestRepo {
    let policy = format!(
        "[gate]\nsetup = '''echo >>\"$SANDBOX/setups\"; {setup}'''\nsetup_inputs = ['package.json']\n\
         command = '{gate}'\n{more}"
    );
    let files = [
        (".gitignore", "node_modules\ndist\n.venv\n*.egg-info\n__pycache__\n"),
        ("package.json", r#"{"dependencies": {"lib": "file:./src"}}"#),
        ("p/a/package.json", "{}"),
        ("src/value", "good"),
        ("generated", ""),
    ];
    project(&policy, &files)
}

#[test]
fn an_install_runs_once_until_any_manifest_changes_and_then_starts_from_nothing() {
    let install = "test ! -e node_modules && mkdir -p node_modules/x .husky/_ src/shop.egg-info src/__pycache__ \
                   && echo '*' >.husky/_/.gitignore && ln -s ../src node_modules/lib";
    let repo = with_setup(install, "test -e node_modules/x -a -e .husky/_ -a -e src/shop.egg-info", "");
    assert!(is_green(&repo, "one", "true") && is_green(&repo, "two", "echo other >src/value"));
    assert_eq!(count(&repo, "setups"), 1);
    assert!(is_green(&repo, "member", "echo '{ }' >p/a/package.json"));
    assert_eq!(count(&repo, "setups"), 2);
}

#[test]
fn nothing_that_a_set_up_made_from_another_tree_decides() {
    let python = r#"site=.venv/lib/python3/site-packages; mkdir -p $site/shop-1.dist-info; touch .venv/pyvenv.cfg
        echo "{\"url\": \"file://$PWD\", \"dir_info\": {}}" >$site/shop-1.dist-info/direct_url.json
        cp src/value .venv/built"#;
    for (setup, output) in [
        ("mkdir -p node_modules/x dist; cp src/value dist", "dist/value"),
        ("mkdir -p node_modules/.made; cp src/value node_modules/.made", "node_modules/.made/value"),
        ("mkdir -p node_modules/lib; cp src/value node_modules/lib/built", "node_modules/lib/built"),
        ("mkdir -p node_modules/own; cp src/value node_modules/own", "node_modules/own/value"),
        ("cp src/value generated", "generated"),
        (python, ".venv/built"),
    ] {
        let repo = with_setup(setup, &format!("grep -q good {output}"), "may_modify = ['generated']");
        assert!(is_green(&repo, "good", "true"), "{setup}");
        assert!(!is_green(&repo, "bad", "echo bad >src/value"), "{setup}");
        assert!(is_green(&repo, "good-again", "true"), "{setup}");
    }
}

#[test]
fn the_log_says_why_a_set_up_runs_each_time_and_keep_ends_that() {
    let repo = with_setup("mkdir -p dist", "true", "");
    repo.branch("topic").write("a", "").land(["enqueue", "--wait"]).success();
    repo.land(["show", "topic", "--log"]).success().says("may depend on any file: dist").says("gate.keep");

    let repo = with_setup("mkdir -p dist", "test -d dist", "keep = ['dist']");
    assert!(is_green(&repo, "one", "true") && is_green(&repo, "two", "true"));
    assert_eq!(count(&repo, "setups"), 1);
}

#[test]
fn a_set_up_that_failed_halfway_leaves_no_dependencies() {
    let repo = with_setup("mkdir node_modules && test ! -e broken", "true", "");
    assert!(!is_green(&repo, "broken", "touch broken"));
    assert!(is_green(&repo, "whole", "true"));
}

#[test]
fn the_settings_and_hooks_of_a_skipped_set_up_are_there_and_those_of_a_check_are_not() {
    let setup = "git config core.hooksPath .husky/_; git config --unset app.old; echo true >.git/hooks/pre-commit";
    let gate = "git config core.hooksPath && test -e .git/hooks/pre-commit && ! git config app.old \
                && ! git config app.check && git config app.check 1";
    let repo = with_setup(setup, gate, "");
    repo.git(["config", "app.old", "1"]);
    assert!(is_green(&repo, "one", "true") && is_green(&repo, "two", "git config app.unrelated 1"));
    assert_eq!(count(&repo, "setups"), 1);
}

#[test]
fn a_set_up_that_makes_a_tag_runs_each_time() {
    let repo = with_setup("git tag v0", "git describe --tags --exact-match", "");
    assert!(is_green(&repo, "one", "true") && is_green(&repo, "two", "true"));
}

#[test]
fn the_files_that_a_set_up_names_and_lists_of_requirements_are_its_inputs() {
    let repo = with_setup("test ! -e install || sh ./install", "true", "");
    assert!(is_green(&repo, "whole", "echo true >install"));
    assert!(!is_green(&repo, "broken", "echo false >install"));
    assert!(is_green(&repo, "none", "true"));
    for (number, file) in ["dev-requirements.txt", "p/requirements.in", "constraints-3.txt"].iter().enumerate() {
        let before = count(&repo, "setups");
        assert!(is_green(&repo, &format!("list{number}"), &format!("touch {file}; git add {file}")));
        assert!(is_green(&repo, &format!("plain{number}"), "true"));
        assert_eq!(count(&repo, "setups"), before + 2, "{file}");
    }
}

#[test]
fn what_a_check_adds_to_the_dependencies_goes_and_what_it_changes_is_installed_again() {
    let install = "mkdir -p node_modules/x; echo whole >node_modules/x/index.js";
    let look = "grep -q whole node_modules/x/index.js && mkdir node_modules/@gen node_modules/x/made";
    let repo = with_setup(install, &format!("{look} && if [ -e harm ]; then echo >node_modules/x/index.js; fi"), "");
    assert!(is_green(&repo, "one", "true") && is_green(&repo, "two", "touch harm"));
    assert_eq!(count(&repo, "setups"), 1);
    assert!(is_green(&repo, "three", "true"));
    assert_eq!(count(&repo, "setups"), 2);
}

#[test]
fn a_retry_installs_for_its_own_tree() {
    // Nothing tells that the set-up reads the files in `wanted`.
    let install = "mkdir -p node_modules/x; git ls-files wanted >node_modules/x/list";
    let repo = with_setup(install, r#"test "$(git ls-files wanted)" = "$(cat node_modules/x/list)""#, "");
    assert!(is_green(&repo, "first", "true"));
    repo.branch("good").write("wanted/more", "").land(["enqueue", "--wait"]).success();
}

#[test]
fn a_file_that_an_install_script_names_is_an_input() {
    for script in ["sh ./tools/after.sh", "cd tools && sh after.sh", "sh tools/*.sh"] {
        let manifest = format!(r#"{{"scripts": {{"postinstall": "{script}"}}}}"#);
        let files = [("package.json", manifest.as_str()), ("tools/after.sh", "true")];
        let repo = project("[gate]\nsetup = 'sh tools/$(echo after).sh'\ncommand = 'true'", &files);
        assert!(is_green(&repo, "whole", "true"));
        assert!(!is_green(&repo, "gone", "rm tools/after.sh"), "{script}");
    }
}

#[test]
fn a_new_file_in_a_folder_that_the_set_up_copies_is_copied_too() {
    let policy = "[gate]\nsetup = 'mkdir node_modules && cp -r plug node_modules/'\n\
                  command = 'cat node_modules/plug/*.sh | sh -e'";
    let repo = project(policy, &[(".gitignore", "node_modules\n"), ("plug/a.sh", "true\n")]);
    assert!(is_green(&repo, "whole", "true"));
    assert!(!is_green(&repo, "more", "echo false >plug/b.sh"));
}
