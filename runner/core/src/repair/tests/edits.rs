//! What a fixer's edits come to.

use crate::hold::Hold;
use crate::repair::{Edit, Exit, Flaw, Guards, Verdict, Work, holds_for, is_renamed_test, judge};

const OLD_TESTS: &str = "def test_one():\n    assert one() == 1\n\ndef test_two():\n    assert two() == 2\n";
const NEW_TEST: &str = "\ndef test_three():\n    assert three() == 3\n";

fn edit(path: &str, on_staging: &str, given: &str, left: &str) -> Edit {
    let file = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    Edit { path: path.into(), on_staging: file(on_staging), given: file(given), left: file(left), ..Edit::default() }
}

/// Two sides that have each changed the line between `before` and `after`.
fn conflict(path: &str, [before, after]: [&str; 2], left: &str) -> Edit {
    let sides = ["ours\n", "theirs\n"].map(|line| format!("{before}{line}{after}"));
    let given = format!("{before}<<<<<<< a\nours\n=======\ntheirs\n>>>>>>> b\n{after}");
    Edit { sides: Some(sides.clone().map(Some)), ..edit(path, &sides[0], &given, left) }
}

fn holds(command: &str, edit: Edit) -> Vec<Hold> {
    holds_for(&[edit], &Guards { commands: vec![command.into()], is_listed: &|path| path == ".land.toml" })
}

fn altered_tests(path: &str) -> Vec<Hold> {
    vec![Hold::FixerAlteredTests(vec![path.into()])]
}

fn verdict(edit: Edit) -> Verdict {
    judge(Exit::Success, &Work { edits: vec![edit], is_changed: true, ..Work::default() })
}

#[test]
fn only_an_error_that_changed_nothing_is_a_failure_to_run() {
    let (idle, busy) = (Work::default(), Work { is_changed: true, ..Work::default() });
    assert_eq!(judge(Exit::Error, &idle), Verdict::NotRun);
    assert_eq!(judge(Exit::Error, &busy), Verdict::Failed);
    assert_eq!(judge(Exit::CutShort, &idle), Verdict::Failed);
    assert_eq!(judge(Exit::Success, &idle), Verdict::Flawed(Flaw::NoChange));
    assert_eq!(judge(Exit::Success, &busy), Verdict::Repair);
    assert_eq!(judge(Exit::Success, &Work { is_empty: true, ..busy }), Verdict::Flawed(Flaw::NothingToLand));
}

#[test]
fn any_marker_that_is_left_counts_but_not_those_that_the_file_had() {
    let marked = Verdict::Flawed(Flaw::Markers(vec!["a".into()]));
    for left in ["<<<<<<< a\nours\n", "ours\n=======\ntheirs\n", "theirs\r\n>>>>>>> b\r\n"] {
        assert_eq!(verdict(conflict("a", ["", ""], left)), marked, "{left:?}");
    }
    assert_eq!(verdict(conflict("a", ["Changes\n=======\n", ""], "Changes\n=======\nboth\n")), Verdict::Repair);
    assert_eq!(verdict(edit("a", "", "<<<<<<< sample\n", "<<<<<<< sample\nChanges\n=======\n")), Verdict::Repair);
    assert_eq!(verdict(edit("a", "", "", "<<<<<<< copied\n")), marked);
}

#[test]
fn every_change_to_a_test_of_staging_is_held() {
    for left in [
        OLD_TESTS.replace("== 2", "== 3"),
        OLD_TESTS.replace("def test_two", "@skip\ndef test_two"),
        OLD_TESTS.replace("    assert two", "    return\n    assert two"),
        format!("{OLD_TESTS}\ndef test_one():\n    pass\n"),
        format!("{OLD_TESTS}\npytestmark = skip\n"),
        String::new(),
    ] {
        assert_eq!(
            holds("pytest", edit("test_a.py", OLD_TESTS, OLD_TESTS, &left)),
            altered_tests("test_a.py"),
            "{left}"
        );
    }
}

#[test]
fn new_tests_may_be_mended_and_added_but_not_deleted() {
    let given = format!("{OLD_TESTS}{NEW_TEST}");
    let path = "tests/a.py";
    assert_eq!(holds("pytest", edit(path, OLD_TESTS, &given, &given.replace("three()", "third()"))), []);
    assert_eq!(holds("pytest", edit(path, OLD_TESTS, OLD_TESTS, &given)), []);
    assert_eq!(holds("pytest", edit(path, "", NEW_TEST, OLD_TESTS)), []);
    assert_eq!(holds("pytest", edit(path, "", NEW_TEST, "")), [Hold::FixerRemovedTests(vec![path.into()])]);

    // A line that the entry has changed or added inside an old test is still part of that test.
    let changed = OLD_TESTS.replace("== 2", "== 22");
    assert_eq!(holds("pytest", edit(path, OLD_TESTS, &changed, &changed.replace("22", "23"))), altered_tests(path));
}

#[test]
fn the_very_lines_of_a_conflict_are_free_and_no_others() {
    for (path, hold) in [("a_test.go", Hold::FixerAlteredTests as fn(_) -> _), (".land.toml", Hold::FixerAlteredGate)] {
        let around = ["one\n", "two\n"];
        assert_eq!(holds("true", conflict(path, around, "one\nours\ntheirs\ntwo\n")), []);
        assert_eq!(holds("true", conflict(path, around, "one\nours\ntheirs\n")), [hold(vec![path.into()])]);
        assert_eq!(holds("true", conflict(path, around, "one\nours\ntwo\nexit\n")), [hold(vec![path.into()])]);
    }
    let deleted = |left| Edit { sides: Some([Some("new\n".into()), None]), ..edit("tests/a", "new\n", "new\n", left) };
    assert_eq!(holds("true", deleted("")), []);
    assert_eq!(holds("true", deleted("weaker\n")), altered_tests("tests/a"));
}

#[test]
fn a_script_that_the_gate_names_is_held_and_a_file_that_it_checks_is_not() {
    let is_held = |command: &str, path: &str| !holds(command, edit(path, "old\n", "old\n", "new\n")).is_empty();
    for (command, path) in [
        ("./check.sh --all", "check.sh"),
        ("lint&&python 'ci/run.py'", "ci/run.py"),
        ("cd web && sh check.sh", "web/check.sh"),
        ("sh \"$PWD/check.sh\"", "check.sh"),
        ("sh 'my check.sh'", "my check.sh"),
        ("make check", "Makefile"),
        ("/usr/bin/make check", "Makefile"),
        ("/bin/sh -eu ci/check", "ci/check"),
        (". ./settings && true", "settings"),
        ("pytest", "conftest.py"),
    ] {
        assert!(is_held(command, path), "{command}");
    }
    for (command, path) in
        [("grep -q ok value.txt", "value.txt"), ("sh check.sh", "other/check.sh"), ("true", "Makefile")]
    {
        assert!(!is_held(command, path), "{command}");
    }
    for path in ["src/latest.py", "docs/spec.md", "contest/a.c"] {
        assert!(!is_held("true", path), "{path}");
    }
    for path in ["a.test.ts", "src/AppTest.java", "pkg/testdata/golden", "src/tests.rs"] {
        assert!(is_held("true", path), "{path}");
    }
}

#[test]
fn only_the_guarded_part_of_a_rust_file_or_a_package_is_held() {
    let code = "fn one() { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_one() { check(2) }\n}\n";
    assert_eq!(holds("cargo test", edit("a.rs", code, code, &code.replace('1', "2"))), []);
    assert_eq!(holds("cargo test", edit("a.rs", code, code, &code.replace('2', "1"))), altered_tests("a.rs"));
    for start in [
        "#[cfg(all(test, unix))]\nmod tests {\n",
        "#[cfg(test)]\n// Why.\n#[allow(unused)]\nmod tests {\n",
        "#[test]\n",
    ] {
        let code = format!("#[cfg(test)]\nuse helper;\nfn one() {{ 1 }}\n{start}fn is_one() {{ check(2) }}\n");
        assert_eq!(holds("cargo test", edit("a.rs", &code, &code, &code.replace('1', "2"))), [], "{start}");
        assert_eq!(holds("cargo test", edit("a.rs", &code, &code, &code.replace('2', "1"))), altered_tests("a.rs"));
    }

    let package = "{\n  \"files\": [\"scripts\"],\n  \"engines\": {},\n  \"scripts\": {\n    \"test\": \"jest\"\n  },\n  \"version\": \"1\"\n}\n";
    let with = |old, new| holds("npm test", edit("package.json", package, package, &package.replace(old, new)));
    assert_eq!(with("1", "2"), []);
    assert_eq!(with("jest", "true"), [Hold::FixerAlteredGate(vec!["package.json".into()])]);
}

#[test]
fn a_renamed_test_is_known_by_its_lines() {
    assert!(is_renamed_test("test_a.py", OLD_TESTS, &format!("{OLD_TESTS}{NEW_TEST}")));
    assert!(!is_renamed_test("test_a.py", OLD_TESTS, NEW_TEST));
}
