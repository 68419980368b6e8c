//! The recipe for tests in a `justfile` or a `Makefile`.

use super::folder::Folder;

const NAMES: [&str; 2] = ["test", "check"];

pub(super) fn make(folder: &Folder<'_>) -> Option<String> {
    let text = folder.read(["GNUmakefile", "makefile", "Makefile"].into_iter().find(|name| folder.has(name))?);
    let has_rule = |name: &&str| heads(&text).any(|head| head.split_whitespace().any(|target| target == *name));
    NAMES.into_iter().find(has_rule).map(|name| format!("make {name}"))
}

pub(super) fn just(folder: &Folder<'_>) -> Option<String> {
    let text = folder.read(["justfile", "Justfile", ".justfile"].into_iter().find(|name| folder.has(name))?);
    let has_recipe = |name: &&str| {
        heads(&text).filter(|head| !head.starts_with(' ')).any(|head| {
            let mut words = head.trim_start_matches('@').split_whitespace();
            // Only the first parameter has to be looked at, since none that needs a value follows one that does not.
            words.next() == Some(name) && words.next().is_none_or(|first| first.starts_with('*') || first.contains('='))
        })
    };
    NAMES.into_iter().find(has_recipe).map(|name| format!("just {name}"))
}

/// What stands before the colon of each rule.
fn heads(text: &str) -> impl Iterator<Item = &str> {
    let rules = text.lines().filter(|line| !line.starts_with(['\t', '#'])).filter_map(|line| line.split_once(':'));
    rules.filter(|(_, rest)| !rest.starts_with('=')).map(|(head, _)| head)
}
