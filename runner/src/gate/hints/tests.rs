//! Hints and excerpts on the output of real tools. Each sample is one run, with its folder renamed.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::suspect;
use crate::gate::{excerpt, read_plain};

struct Sample {
    output: &'static str,
    /// Files that the failure points at.
    guilty: &'static [&'static str],
    /// Files that the output names in passing.
    innocent: &'static [&'static str],
    /// What an author has to see.
    cause: &'static str,
}

const PYTHON_BYSTANDERS: &[&str] = &["tests/test_a_search.py", "tests/test_z_search.py", "shop/search.py"];
const GO_BYSTANDERS: &[&str] = &["search/search_test.go", "search/search.go", "testing/testing.go"];

macro_rules! samples {
    ($($name:ident: $file:literal, $guilty:expr, $innocent:expr, $cause:literal;)+) => {$(
        #[test]
        fn $name() {
            let output = include_str!(concat!("samples/", $file, ".txt"));
            check(&Sample { output, guilty: $guilty, innocent: $innocent, cause: $cause });
        }
    )+};
}

samples! {
    a_rust_compile_error_in_colour: "cargo-compile", &["src/cart.rs", "src/price.rs"], &["src/search.rs"], "takes 1 argument";
    a_rust_test: "cargo-test", &["tests/total.rs", "src/total.rs"],
        &["tests/a_search.rs", "src/search.rs", "src/lib.rs", "src/panicking.rs"], "right: 21";
    pytest_in_colour: "pytest", &["tests/test_price.py", "shop/price.py"], PYTHON_BYSTANDERS, "'RATE' is not defined";
    verbose_pytest: "pytest-verbose", &["tests/test_price.py", "shop/price.py"], PYTHON_BYSTANDERS, "return n * RATE";
    a_python_traceback: "unittest", &["tests/test_price.py", "shop/price.py"], &["other/price2.py"], "line 2, in price";
    node_as_tap: "node-tap", &["src/price.js", "test/price.test.js"], &["test/a_search.test.js"], "RATE is not defined";
    node_in_colour: "node-spec", &["src/price.js", "test/price.test.js"], &["test/a_search.test.js"], "RATE is not defined";
    tsc: "tsc", &["src/cart.ts", "web/src/cart.ts"], &["lib/cart.ts"], "Expected 1 arguments";
    tsc_in_colour: "tsc-pretty", &["src/cart.ts", "src/price.ts"], &["src/cart.css"], "Expected 1 arguments";
    gcc_in_colour: "gcc", &["src/cart.c", "src/price.h"], &["src/a_search.c", "src/z_other.c"], "too many arguments";
    a_go_compile_error: "go-compile", &["cart/cart.go"], GO_BYSTANDERS, "too many arguments";
    a_verbose_go_test: "go-test", &["price/price_test.go", "price/price.go"], GO_BYSTANDERS, "want 21";
    a_go_panic: "go-panic", &["price/price_test.go", "price/price.go"], GO_BYSTANDERS, "index out of range";
    the_linker: "ld", &["src/cart.c"], &["src/a_search.c", "src/z_other.c"], "undefined reference to `price'";
}

/// The output as `land` would read it back from a gate's log.
fn logged(output: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    let log = [b"[land] gate: make check\n", output, b"\n[land] gate exited with status 1\n"].concat();
    std::fs::write(file.path(), log).unwrap();
    read_plain(file.path())
}

/// Among cars that each changed one of `paths`.
fn pointed_at<'a>(log: &str, paths: &[&'a str]) -> Option<&'a str> {
    let changed = Vec::from_iter(paths.iter().map(|path| BTreeSet::from([(*path).to_owned()])));
    suspect(log, &Vec::from_iter(&changed)).map(|car| paths[car])
}

fn check(sample: &Sample) {
    let chatter =
        "   Compiling thiserror v2.0.0\ngcc -Werror -c a.c\ntest reports an error ... ok\n# fail 0\n".repeat(40);
    let log = logged([&chatter, sample.output, &chatter].concat().as_bytes());
    assert_eq!(pointed_at(&log, sample.innocent), None);
    for guilty in sample.guilty {
        assert_eq!(pointed_at(&log, &[sample.innocent, &[guilty]].concat()), Some(*guilty));
    }
    let shown = excerpt(&log);
    assert!(shown.contains(sample.cause) && !shown.contains('\u{1b}'), "{shown}");
}

#[test]
fn a_failing_test_that_nobody_changed_points_at_the_file_that_it_is_named_after() {
    let tests = ["tests/price.rs", "test_price.py", "pkg/price_test.go", "price.spec.ts", "spec/price_spec.rb"];
    for test in tests {
        let log = format!("FAILED {test}:3");
        assert_eq!(pointed_at(&log, &["src/cart.x", "src/price.x"]), Some("src/price.x"), "{test}");
        assert_eq!(pointed_at(&log, &[test, "src/price.x"]), Some(test));
    }
    assert_eq!(pointed_at("FAILED tests/main.rs:3", &["src/main.rs"]), None);
    assert_eq!(pointed_at("error in docs/price.md:3", &["src/price.rs"]), None);
}

#[test]
fn a_broken_call_in_a_file_that_nobody_changed_points_at_the_module_that_it_quotes() {
    let errors = [
        "error[E0425]: cannot find function `cost` in module `crate::price`\n --> src/cart.rs:2:19",
        r#"src/cart.ts(1,10): error TS2305: Module '"./price"' has no exported member 'cost'."#,
        "E   AttributeError: module 'shop.price' has no attribute 'cost'",
    ];
    for log in errors {
        assert_eq!(pointed_at(log, &["src/cost.x", "src/price.x"]), Some("src/price.x"), "{log}");
    }
}

#[test]
fn a_file_that_many_cars_changed_points_at_nobody() {
    assert_eq!(pointed_at("error: Cargo.toml:3", &["Cargo.toml"; 4]), None);
    let paths = ["a.rs", "Cargo.toml", "Cargo.toml", "Cargo.toml", "Cargo.toml"];
    assert_eq!(pointed_at("error: Cargo.toml:3\nerror: a.rs:1", &paths), Some("a.rs"));
}

#[test]
fn only_the_step_that_failed_counts() {
    let log = "[land] lint: x\nerror: a.rs:1\n[land] test: sh b.sh\n[ERROR] c.rs\n[land] test changed files: d.rs\n";
    assert_eq!(pointed_at(log, &["a.rs", "b.sh", "d.rs"]), None);
    assert_eq!(pointed_at(log, &["a.rs", "b.sh", "c.rs"]), Some("c.rs"));
}

const PIECES: &[&str] = &[
    "error", "ok", "0", "FAILED", "warning", "[land] ", "tests/", "a.rs", "test_", ":1", "\u{1b}[", " ", "\n", "\n",
    "\r", "/", ".", "(", "[", "é", "✖", "-", "`", "",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_output_gives_a_short_excerpt_and_no_panic(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..600),
        noise in prop::collection::vec(any::<u8>(), 0..40),
        paths in prop::collection::vec(prop::sample::select(PIECES), 0..4),
    ) {
        let text = pieces.concat();
        let log = logged(&[&noise, text.as_bytes()].concat());
        for log in [&log, &text] {
            pointed_at(log, &paths);
            let shown = excerpt(log);
            prop_assert!(shown.lines().count() <= 46 && shown.lines().all(|line| line.chars().count() <= 300));
        }
    }
}
