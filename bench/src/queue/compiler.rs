//! A Rust crate with the faults that agents make, gated by `cargo test`.

use std::collections::BTreeSet;

use super::backlog::{Backlog, CARS, Files};

/// Most files are touched by no branch, as in a real project.
const MODULES: usize = 200;

#[derive(Clone, Copy)]
enum Fault {
    /// Its caller in another file no longer compiles.
    NewParameter,
    Rename,
    /// Old tests fail: always the integration test, and the unit tests of its file and its caller's, if there are any.
    ChangedConstant,
    TypeError,
    FailingNewTest,
}

const FAULTS: [Fault; 5] =
    [Fault::ChangedConstant, Fault::NewParameter, Fault::TypeError, Fault::Rename, Fault::FailingNewTest];

fn rate(module: usize) -> usize {
    module + 10
}

fn source_of(module: usize) -> String {
    let next = (module + 1) % MODULES;
    let mut text = format!(
        "pub const RATE: usize = {};\n\npub fn price(n: usize) -> usize {{\n    n * RATE\n}}\n\n\
         pub fn bundle(n: usize) -> usize {{\n    n * RATE + crate::item{next}::price(n)\n}}\n",
        rate(module)
    );
    if module.is_multiple_of(3) {
        text += &format!("\n#[test]\nfn bundles() {{\n    assert_eq!(bundle(1), {});\n}}\n", rate(module) + rate(next));
    }
    text
}

/// A new function with its test, and perhaps a fault.
fn edited(module: usize, fault: Option<Fault>) -> String {
    let text = source_of(module)
        + "\npub fn discount(n: usize) -> usize {\n    n / 2\n}\n\n#[test]\nfn discounts() {\n    assert_eq!(discount(8), 4);\n}\n";
    match fault {
        None => text,
        Some(Fault::NewParameter) => text.replace("fn price(n: usize)", "fn price(n: usize, _member: bool)"),
        Some(Fault::Rename) => text.replace("fn price(", "fn cost("),
        Some(Fault::ChangedConstant) => text.replace("RATE: usize = ", "RATE: usize = 1"),
        Some(Fault::TypeError) => text.replace("n / 2", "n / 2.0"),
        Some(Fault::FailingNewTest) => text.replace("n / 2", "n / 3"),
    }
}

fn project() -> Files {
    let each = |line: fn(usize) -> String| String::from_iter((0..MODULES).map(line));
    let checks = each(|module| format!("    assert_eq!(shop::item{module}::RATE, {});\n", rate(module)));
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n\n[workspace]\n";
    let fixed = [
        ("Cargo.toml", manifest.into()),
        (".gitignore", "/target\n/Cargo.lock\n".into()),
        ("src/lib.rs", each(|module| format!("pub mod item{module};\n"))),
        ("tests/catalogue.rs", format!("#[test]\nfn prices_match_the_catalogue() {{\n{checks}}}\n")),
    ];
    let modules = (0..MODULES).map(|module| (format!("src/item{module}.rs"), source_of(module)));
    fixed.into_iter().map(|(path, text)| (path.to_owned(), text)).chain(modules).collect()
}

/// Each branch edits a module of its own. The bad ones take the faults in turn.
pub fn backlogs(bad_cars: &[BTreeSet<usize>]) -> Vec<Backlog> {
    let mut faults = FAULTS.into_iter().cycle();
    let one = |(seed, bad): (usize, &BTreeSet<usize>)| {
        let mut modules = Vec::from_iter(0..MODULES);
        fastrand::Rng::with_seed(!(seed as u64)).shuffle(&mut modules);
        let car = |(car, module)| {
            let fault = if bad.contains(&car) { faults.next() } else { None };
            vec![(format!("src/item{module}.rs"), edited(module, fault))]
        };
        let cars = modules.into_iter().take(CARS).enumerate().map(car).collect();
        Backlog { base: project(), cars, bad: bad.clone(), gate: "cargo test --offline\n".into() }
    };
    bad_cars.iter().enumerate().map(one).collect()
}
