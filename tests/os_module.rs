//! Calls that are particular to Unix stay in the runner's `os` module.

use std::path::{Path, PathBuf};

use land_runner::folder::entries_of;

/// `std::os` has `unix`, `linux`, `macos` and `fd`.
const UNIX_PATHS: [&str; 7] = ["nix::", "signal_hook", "libc", "rustix", "std::os", "os::unix", "signal::unix"];

fn rust_files(path: &Path) -> Vec<PathBuf> {
    if path.extension().is_some_and(|extension| extension == "rs") {
        return vec![path.to_owned()];
    }
    entries_of(path).iter().flat_map(|entry| rust_files(entry)).collect()
}

/// Each as `FILE:LINE`. Comments may name what they like.
fn unix_calls_in(file: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for (index, line) in std::fs::read_to_string(file).unwrap().lines().enumerate() {
        if !line.trim_start().starts_with("//") && UNIX_PATHS.iter().any(|path| line.contains(path)) {
            found.push(format!("{}:{}", file.display(), index + 1));
        }
    }
    found
}

#[test]
fn unix_calls_are_all_in_the_os_module() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = ["src", "runner/src", "runner/core/src"].iter().flat_map(|folder| rust_files(&root.join(folder)));
    let (inside, outside): (Vec<_>, Vec<_>) = files.partition(|file| file.starts_with(root.join("runner/src/os")));
    assert!(inside.iter().any(|file| !unix_calls_in(file).is_empty()), "the search finds nothing at all");
    let strays = Vec::from_iter(outside.iter().flat_map(|file| unix_calls_in(file)));
    assert!(strays.is_empty(), "move these into runner/src/os: {strays:#?}");
}
