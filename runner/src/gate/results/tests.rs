use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::*;
use crate::config::Framework;

const REPORT: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testcase classname="top" name="bare" time="1,000.5"/>
  <testsuite name="outer"><testsuite name="inner">
    <testcase classname="café" name="a &lt;b&gt;"><system-out><![CDATA[<failure/>]]></system-out></testcase>
    <testcase classname="c" name="fails"><failure message="1 &amp; 2">the trace</failure></testcase>
    <testcase classname="c" name="errs"><error>x &lt; <![CDATA[y]]></error></testcase>
    <testcase classname="c" name="skips"><skipped/></testcase>
    <testcase classname="c" name="off" status="notrun"/>
    <testcase classname="c" name="retried"><flakyFailure message="once"/></testcase>
    <testcase classname="c" name="fails"/>
  </testsuite></testsuite>
</testsuites>"#;

fn read(framework: Option<Framework>, bytes: &[u8]) -> Result<Vec<String>, NoResults> {
    let mut tally = Tally::default();
    match framework {
        Some(framework) => tools::of(framework).read(bytes, Path::new("/slot"), &mut tally)?,
        None => junit::read(bytes, &mut |case| tally.add_case(&case))?,
    }
    let line = |(test, outcome): (TestName, TestOutcome)| match outcome {
        TestOutcome::Failed { message } => format!("{test} failed: {message}"),
        outcome => format!("{test} {outcome:?}"),
    };
    Ok(tally.into_results().0.into_iter().map(line).collect())
}

fn check(framework: Framework, command: &str) -> Check {
    Check { framework: Some(framework), ..Check::always("gate", &CommandLine::Shell(command.into())) }
}

#[test]
fn junit_gives_each_test_once_with_its_outcome() {
    assert_eq!(
        read(None, REPORT.as_bytes()).unwrap(),
        [
            "c::errs failed: x < y",
            "c::fails failed: 1 & 2",
            "c::off Skipped",
            "c::retried Passed",
            "c::skips Skipped",
            "café::a <b> Passed",
            "top::bare Passed"
        ]
    );
}

#[test]
fn a_report_reads_the_same_in_any_encoding() {
    let utf16 = format!("\u{feff}{REPORT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = REPORT.replace("UTF-8", "ISO-8859-1").chars().map(|character| character as u8).collect();
    let mislabelled = REPORT.replace("UTF-8", "utf-16").into_bytes();
    let from_windows = format!("\u{feff}{}", REPORT.replace('\n', "\r\n")).into_bytes();
    for bytes in [utf16, latin1, mislabelled, from_windows] {
        assert_eq!(read(None, &bytes), read(None, REPORT.as_bytes()));
    }
}

#[test]
fn what_is_not_junit_is_no_result() {
    assert_eq!(read(None, b"<html></html>"), Err(NoResults::OtherXml("html".into())));
    for text in ["3 tests passed", "<testsuite><testcase name='a'></testsuite>"] {
        assert!(matches!(read(None, text.as_bytes()), Err(NoResults::Malformed(_))), "{text}");
    }
    assert_eq!(read(None, b""), Err(NoResults::CutShort));
    assert_eq!(read(None, b"<testsuite><testcase name='a'/>"), Err(NoResults::CutShort));
    assert_eq!(read(Some(Framework::Jest), br#"{"testResults": ["#), Err(NoResults::CutShort));
}

#[test]
fn pytest_names_are_node_ids() {
    let report = r#"<testsuite>
        <testcase classname="v1.2.test_a.TestA" name="test_x[a.b]" file="v1.2/test_a.py"/>
        <testcase classname="tests.test_b.TestB" name="test_inherited" file="tests/base.py"/>
        <testcase classname="" name="tests.test_c" file="tests/test_c.py"><error message="collection failure">trace
E   ImportError: no x</error></testcase><testcase time="0"/></testsuite>"#;
    assert_eq!(
        read(Some(Framework::Pytest), report.as_bytes()).unwrap(),
        [
            "tests/test_b.py::TestB::test_inherited Passed",
            "tests/test_c.py::(loading the file) failed: ImportError: no x",
            "v1.2/test_a.py::TestA::test_x[a.b] Passed"
        ]
    );
}

#[test]
fn what_a_rust_test_prints_is_not_taken_for_a_result() {
    let output = "     Running unittests src/lib.rs (target/debug/deps/shop-1a)\n\
        test slow ... a child's line\nok\nopen linetest quick ... ok\ntest bad ... FAILED\n\nfailures:\n\n\
        ---- bad stdout ----\ntest fake ... ok\n\nthread 'bad' panicked\n\nfailures:\n    bad\n\ntest result: FAILED.\n     \
        Running tests/crash.rs (target/debug/deps/crash-2b)\ntest aborts ... ";
    assert_eq!(
        read(Some(Framework::Cargo), output.as_bytes()).unwrap(),
        [
            "src/lib.rs (shop)::bad failed: thread 'bad' panicked",
            "src/lib.rs (shop)::quick Passed",
            "src/lib.rs (shop)::slow Passed"
        ]
    );
    assert_eq!(read(Some(Framework::Cargo), b"error: could not compile"), Err(NoResults::Missing));
}

#[test]
fn arguments_go_to_the_tool_wherever_the_script_calls_it() {
    let test = TestName::new("t/a.py", "x");
    for (script, expected) in [
        ("A=\"b c\" pytest -q tests -m 'not slow' # all", "A=\"b c\" pytest -q -m 'not slow' t/a.py::x # all"),
        ("(cd api && python -m pytest t 2>&1 | tee log)", "(cd api && python -m pytest t/a.py::x 2>&1 | tee log)"),
        ("uv run --with pytest pytest $(ls t | head) && lint", "uv run --with pytest pytest t/a.py::x && lint"),
        ("pytest -qx t -nauto u -vk word --strict-markers v", "pytest -qx -nauto -vk word --strict-markers t/a.py::x"),
        ("make test", "PYTEST_ADDOPTS=\"-o 'python_files=t/a.py' -k x\" make test"),
    ] {
        assert_eq!(check(Framework::Pytest, script).command_for(&test).unwrap(), expected);
    }
    let command = |framework, script, class| check(framework, script).command_for(&TestName::new(class, "x")).unwrap();
    assert_eq!(
        command(Framework::Cargo, "cargo test --all-targets -- --nocapture", "tests/api.rs (api)"),
        "cargo test --test=api -- --nocapture --exact x"
    );
    assert!(
        command(Framework::Go, "go test -race -tags db ./...", "m/a").starts_with("go test -race -tags db m/a -run ")
    );
    assert!(command(Framework::Jest, "pnpm test", "a.js").starts_with("pnpm run test '--testNamePattern="));
    assert!(command(Framework::Jest, "npm test", "a.js").starts_with("npm test -- '--testNamePattern="));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_report_that_is_cut_anywhere_is_no_result(at: Index) {
        prop_assert!(read(None, &REPORT.as_bytes()[..at.index(REPORT.len())]).is_err());
    }

    #[test]
    fn a_damaged_report_ends_no_reader(at: Index, noise: Vec<u8>) {
        let (start, end) = REPORT.as_bytes().split_at(at.index(REPORT.len()));
        let damaged = [start, &noise, end].concat();
        for framework in [None, Some(Framework::Pytest), Some(Framework::Cargo), Some(Framework::Go), Some(Framework::Jest)] {
            prop_assert!(read(framework, &damaged).map_or(0, |tests| tests.len()) <= 8);
        }
    }

    #[test]
    fn any_name_stays_one_word_of_the_command(name in "[ -~\té\n]{1,30}") {
        let test = TestName::new("a.py", &name);
        let words = shlex::split(&check(Framework::Pytest, "pytest").command_for(&test).unwrap());
        prop_assert_eq!(words, Some(vec!["pytest".to_owned(), test.to_string()]));
    }

    #[test]
    fn any_script_is_left_as_it_was_until_something_is_added(script in "[a-c \\\\'\"`$()#;&|<>2é\n]{0,30}") {
        let line = CommandLine::Shell(script);
        prop_assert_eq!(Call::find(&line, &["a"]).line(), line);
    }
}

#[test]
fn a_script_that_names_nodes_reporters_gets_no_framework() {
    let of_script = |script| super::framework_of(&crate::config::CommandLine::Shell("npm test".into()), Some(script));
    assert!(of_script("node --test").is_some());
    assert!(of_script("node --test --test-reporter=spec").is_none());
}
