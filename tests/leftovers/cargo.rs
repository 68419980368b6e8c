//! Cargo's target folder, with the real cargo.

use super::{count, is_green, project};
use crate::support::TestRepo;

const PACKAGE: &str = "[package]\nname = 'shop'\nedition = '2021'\n[dependencies]\ndep = { path = 'dep' }\n";
const MAIN: &str = "fn main() {}";
const WRITES_CODE: &str = r#"fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "").unwrap();
}"#;

#[test]
fn the_build_stays_warm_but_outputs_do_not_outlive_their_sources() {
    let policy = r#"[gate]
        command = '''cargo build --offline --bins --examples 2>"$SANDBOX/said" || exit 1
            grep 'Compiling dep' "$SANDBOX/said" >>"$SANDBOX/cold"
            test ! -e target/report && touch target/report && target/debug/tool && target/debug/examples/demo'''"#;
    let files = [
        (".gitignore", "target\nCargo.lock\n"),
        ("Cargo.toml", PACKAGE),
        ("build.rs", WRITES_CODE),
        ("src/lib.rs", r#"include!(concat!(env!("OUT_DIR"), "/made.rs"));"#),
        ("src/bin/tool.rs", MAIN),
        ("examples/demo.rs", MAIN),
        ("dep/Cargo.toml", "[package]\nname = 'dep'\nedition = '2021'\n"),
        ("dep/src/lib.rs", "mod part;"),
        ("dep/src/part.rs", ""),
    ];
    let repo = project(policy, &files);
    use_this_toolchain(&repo);
    assert!(is_green(&repo, "whole", "true"), "{}", repo.sandbox.read("said"));
    assert!(!is_green(&repo, "no-binary", "mv src/bin/tool.rs src/bin/other.rs"));
    assert!(!is_green(&repo, "no-example", "rm examples/demo.rs"));
    assert!(!is_green(&repo, "no-code", "echo 'fn main() {}' >build.rs"));
    assert!(is_green(&repo, "whole-again", "true"), "{}", repo.sandbox.read("said"));
    assert_eq!(count(&repo, "cold"), 1);
    assert!(!is_green(&repo, "module-twice", "mkdir dep/src/part; touch dep/src/part/mod.rs"));
}

/// The sandbox has a home of its own, where rustup would find no toolchain.
fn use_this_toolchain(repo: &TestRepo) {
    let cargo = std::path::Path::new(env!("CARGO"));
    let rustc = cargo.with_file_name("rustc");
    let script = format!("RUSTC='{}' exec '{}' \"$@\"", rustc.display(), cargo.display());
    repo.sandbox.install_program("cargo", &script);
}
