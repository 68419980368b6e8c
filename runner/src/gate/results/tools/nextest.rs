//! `cargo nextest run`. A test's class is the id of its program: `shop`, `shop::api` or `shop::bin/tool`.

use std::collections::BTreeSet;
use std::path::Path;

use super::super::junit;
use super::cargo::{build_only, has_file};
use super::{Call, NoResults, Source, Tally, Tool, Tree};
use crate::error::{IoContext, Result};
use crate::model::TestName;

pub(super) struct Nextest;

impl Tool for Nextest {
    fn program(&self) -> &'static [&'static str] {
        &["nextest", "run"]
    }

    fn source(&self) -> Source {
        Source::Junit
    }

    fn ask_for_report(&self, call: &mut Call, report: &Path) -> Result<()> {
        let settings = report.with_file_name("nextest.toml");
        let path = toml::Value::from(report.to_string_lossy().as_ref());
        std::fs::write(&settings, format!("[profile.default.junit]\npath = {path}\n")).doing("write", &settings)?;
        call.add_before("--", [format!("--tool-config-file=land:{}", settings.display())]);
        Ok(())
    }

    fn select(&self, call: &mut Call, tests: &[&TestName], tree: Option<&Tree<'_>>) -> Result<()> {
        if let Some(tree) = tree {
            let tracked = (tree.tracked)()?;
            if let Some(targets) = tests.iter().map(|test| target_of(test, &tracked)).collect() {
                build_only(call, targets);
            }
        }
        // A filter that names a program which the tree lacks is an error, so it names only tests.
        let names = tests.iter().map(|test| test.name().replace('\\', r"\\").replace(')', r"\)").replace(',', r"\,"));
        call.remove_options(&["-E", "--filterset", "--filter-expr"]);
        for name in BTreeSet::from_iter(names) {
            call.add_before("--", ["-E", &format!("test(={name})")]);
        }
        Ok(())
    }

    fn keep_going(&self, call: &mut Call) {
        call.remove_flags(&["--fail-fast", "--ff", "--no-fail-fast", "--nff"]);
        call.remove_options(&["--max-fail"]);
        call.add_before("--", ["--no-fail-fast"]);
    }

    fn read(&self, report: &[u8], _root: &Path, tally: &mut Tally) -> Result<(), NoResults> {
        junit::read(report, &mut |case| tally.add_case(&case))
    }
}

/// It is `None` unless the tree surely has that target.
fn target_of(test: &TestName, tracked: &[String]) -> Option<String> {
    let has = |file: &str| has_file(tracked, file);
    match test.class().split_once("::") {
        None => has("src/lib.rs").then(|| "--lib".into()),
        Some((_, program)) if program.starts_with("bin/") => Some("--bins".into()),
        Some((_, program)) => (has(&format!("tests/{program}.rs")) || has(&format!("tests/{program}/main.rs")))
            .then(|| format!("--test={program}")),
    }
}
