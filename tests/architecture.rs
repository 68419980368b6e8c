//! The shape of the code: calls go one way among each crate's top modules, and the core does no I/O.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use toml_edit::DocumentMut;

const WORKSPACE: &str = env!("CARGO_MANIFEST_DIR");

/// For each top module of a crate, the other top modules that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// The text of each Rust file below `folder`, by its path from `root`.
fn read_sources(root: &Path, folder: &Path, sources: &mut Vec<(String, String)>) {
    for entry in fs::read_dir(folder).expect("a folder of sources") {
        let path = entry.expect("a file of the folder").path();
        if path.is_dir() {
            read_sources(root, &path, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(root).expect("a path below the root").display().to_string();
            sources.push((name, fs::read_to_string(&path).expect("a source file")));
        }
    }
}

/// The source without its comments. A string is one token, so nothing in it is taken for a path.
fn tokens_of(source: &str) -> Vec<TokenTree> {
    source.parse::<TokenStream>().expect("valid Rust").into_iter().collect()
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

/// What follows `word::`, if the tokens begin with that.
fn after<'a>(word: &str, tokens: &'a [TokenTree]) -> Option<&'a [TokenTree]> {
    match tokens {
        [first, one, two, rest @ ..] if is(first, word) && is(one, ":") && is(two, ":") => Some(rest),
        _ => None,
    }
}

/// The first name of a path, or of each path in `{a::b, c}`.
fn first_names(path: &[TokenTree]) -> Vec<String> {
    match path.first() {
        Some(TokenTree::Ident(name)) => vec![name.to_string()],
        Some(TokenTree::Group(list)) => {
            let tokens = Vec::from_iter(list.stream());
            tokens.split(|token| is(token, ",")).flat_map(first_names).collect()
        }
        _ => Vec::new(),
    }
}

/// The names that code `depth` modules below the crate's root takes from that root, by `crate::` or by `super::`.
fn names_from_root(tokens: &[TokenTree], depth: usize) -> Vec<String> {
    let mut names = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        let rest = &tokens[position..];
        if let Some(path) = after("crate", rest).or_else(|| (0..depth).try_fold(rest, |rest, _| after("super", rest))) {
            names.extend(first_names(path));
        }
        if let TokenTree::Group(group) = token {
            let is_module = group.delimiter() == Delimiter::Brace && position >= 2 && is(&tokens[position - 2], "mod");
            names.extend(names_from_root(&Vec::from_iter(group.stream()), depth + usize::from(is_module)));
        }
    }
    names
}

/// For each name that the crate's root imports, the module that it comes from.
fn reexports(root: &str) -> BTreeMap<String, String> {
    let mut homes = BTreeMap::new();
    for statement in tokens_of(root).split(|token| is(token, ";")) {
        let Some(start) = statement.iter().position(|token| is(token, "use")) else { continue };
        let path = &statement[start + 1..];
        let path = after("crate", path).unwrap_or(path);
        for name in first_names(&path[path.len() - 1..]) {
            homes.insert(name, path[0].to_string());
        }
    }
    homes
}

fn imports_of(sources: &[(String, String)]) -> Imports {
    let (roots, modules): (Vec<_>, Vec<_>) =
        sources.iter().partition(|(path, _)| path == "lib.rs" || path == "main.rs");
    let homes: BTreeMap<String, String> = roots.iter().flat_map(|(_, text)| reexports(text)).collect();
    let mut imports = Imports::new();
    for (path, text) in modules {
        let module: Vec<&str> = path.trim_end_matches(".rs").split('/').filter(|part| *part != "mod").collect();
        let named = imports.entry(module[0].to_owned()).or_default();
        for name in names_from_root(&tokens_of(text), module.len()) {
            named.insert(homes.get(&name).cloned().unwrap_or(name));
        }
        named.remove(module[0]);
    }
    imports
}

/// The shortest way from a module back to itself, as `a → b → a`.
fn circle_through(start: &str, imports: &Imports) -> Option<String> {
    let mut seen = BTreeSet::new();
    let mut ways = std::collections::VecDeque::from([(start, start.to_owned())]);
    while let Some((module, way)) = ways.pop_front() {
        for next in imports.get(module).into_iter().flatten() {
            let way = format!("{way} → {next}");
            if next == start {
                return Some(way);
            }
            if seen.insert(next) {
                ways.push_back((next, way));
            }
        }
    }
    None
}

fn circles(imports: &Imports) -> Vec<String> {
    imports.keys().filter_map(|module| circle_through(module, imports)).collect()
}

#[test]
fn calls_go_one_way_among_the_top_modules_of_each_crate() {
    for folder in ["src", "runner/src", "runner/core/src"] {
        let root = Path::new(WORKSPACE).join(folder);
        let mut sources = Vec::new();
        read_sources(&root, &root, &mut sources);
        let imports = imports_of(&sources);
        assert!(imports.values().any(|named| !named.is_empty()), "no import was found in {folder}");
        let found = circles(&imports);
        assert!(found.is_empty(), "modules of {folder} import each other:\n{}", found.join("\n"));
    }
}

#[test]
fn a_circle_is_found_and_named_however_its_imports_are_written() {
    let circles_with = |in_c: &str| {
        let files = [
            ("lib.rs", "mod a; mod b; mod c; pub use a::{Other, Thing};"),
            ("a.rs", "use crate::b::inner;"),
            ("b/inner.rs", "fn f() { super::super::c::g() }"),
            ("c/mod.rs", in_c),
        ];
        circles(&imports_of(&files.map(|(path, text)| (path.to_owned(), text.to_owned()))))
    };
    let closing =
        ["use crate::{c::g, a::Thing};", "use crate::Thing;", "use super::a;", "mod x { use super::super::a::Thing; }"];
    for import in closing {
        assert_eq!(circles_with(import), ["a → b → c → a", "b → c → a → b", "c → a → b → c"], "{import}");
    }
    for harmless in ["// crate::a", r#"const TEXT: &str = "crate::a";"#, "mod tests { use super::a; }"] {
        assert_eq!(circles_with(harmless), [""; 0], "{harmless}");
    }
}

#[test]
fn the_core_depends_on_no_crate_that_does_io() {
    const WITHOUT_IO: [&str; 7] = ["humantime", "schemars", "serde", "serde_json", "similar", "strum", "thiserror"];
    let manifest =
        fs::read_to_string(Path::new(WORKSPACE).join("runner/core/Cargo.toml")).expect("the core's manifest");
    let manifest: DocumentMut = manifest.parse().expect("valid TOML");
    assert!(!manifest.contains_key("target"), "land-core is the same on every system");
    for (name, _) in manifest["dependencies"].as_table().expect("a table of dependencies") {
        assert!(WITHOUT_IO.contains(&name), "land-core depends on {name}; list it here only if it does no I/O");
    }
}
