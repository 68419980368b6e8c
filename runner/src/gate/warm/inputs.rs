//! The files that decide what the set-up installs.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

use super::installed::read_json;
use super::kinds::MANIFESTS;
use super::listing::Listing;
use crate::config::CommandLine;
use crate::gate::copies::normalized;
use crate::gate::job::Job;
use crate::text::sha256_hex;

/// Programs that read their script from a file which the command does not name.
const IMPLIED_SCRIPTS: [(&str, &str); 2] = [("make", "{GNUmakefile,[Mm]akefile}"), ("just", "[Jj]ustfile")];

/// The scripts of a `package.json` that an install runs.
const INSTALL_SCRIPTS: [&str; 4] = ["preinstall", "install", "postinstall", "prepare"];

/// Stands for the set-up's command and all its inputs, as they are in the checkout at `root`.
pub(super) fn digest(job: &Job, root: &Path, listing: &Listing) -> String {
    let patterns = |setup: &CommandLine| {
        let of_setup = setup.argv().into_iter().flat_map(|argument| files_anywhere(&argument));
        glob_set(of_setup.chain(files_of_install_scripts(root, listing)))
    };
    let named = job.setup.as_ref().map(patterns).unwrap_or_default();
    let is_input = |path: &str| job.setup_inputs.matches(path) || MANIFESTS.matches(path) || named.is_match(path);
    let files: Vec<_> = listing.tracked.iter().filter(|(path, _)| is_input(path)).collect();
    sha256_hex(serde_json::json!([job.setup, job.env, job.keep, files]).to_string())
}

/// Patterns for the words of those scripts. One that stays in its package's folder names files from there.
fn files_of_install_scripts(root: &Path, listing: &Listing) -> Vec<String> {
    let mut patterns = Vec::new();
    for path in listing.named("package.json") {
        let manifest = read_json(&root.join(path));
        let folder = PathBuf::from(globset::escape(&path.parent().unwrap_or(path).to_string_lossy()));
        for script in INSTALL_SCRIPTS.iter().filter_map(|name| manifest["scripts"][name].as_str()) {
            if words_of(script).any(|word| ["cd", "-C"].contains(&word) || word.starts_with('$')) {
                patterns.extend(files_anywhere(script));
            } else {
                let paths = file_names_in(script).map(|name| normalized(&folder.join(name)));
                patterns.extend(paths.map(|path| path.to_string_lossy().into_owned()));
            }
        }
    }
    patterns
}

fn words_of(command: &str) -> impl Iterator<Item = &str> {
    let words = command.split(|letter: char| letter.is_whitespace() || "'\"`;&|()<>=,:".contains(letter));
    // A name with a space in it stands between quotes.
    words.chain(command.split(['\'', '"']))
}

/// The words of a command that may name files. A bare `*` would make every file an input.
fn file_names_in(command: &str) -> impl Iterator<Item = &str> {
    let names = words_of(command).map(|word| {
        IMPLIED_SCRIPTS.into_iter().find(|(program, _)| *program == word).map_or(word, |(_, script)| script)
    });
    names.filter(|name| name.contains(char::is_alphanumeric))
}

/// Patterns for the paths that end in a word of the command, since it may change folders before it uses the word.
fn files_anywhere(command: &str) -> Vec<String> {
    let known_end = |name: &str| {
        let parts = name.split('/').skip_while(|part| matches!(*part, "" | "." | "..") || part.starts_with('$'));
        Vec::from_iter(parts).join("/")
    };
    let ends = file_names_in(command).map(known_end).filter(|end| end.contains(char::is_alphanumeric));
    ends.map(|end| format!("**/{end}")).collect()
}

/// What is no glob is left out.
fn glob_set(patterns: impl IntoIterator<Item = String>) -> GlobSet {
    let glob = |pattern: String| GlobBuilder::new(&pattern).literal_separator(true).build().ok();
    GlobSet::new(patterns.into_iter().filter_map(glob)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_names_files_however_it_spells_them_but_not_whole_folders() {
        let script = r#"cd web && ./setup.sh; sh "$PWD/ci/two words.sh" --from=deps/*.list|make deps; echo '*'"#;
        let named = glob_set(files_anywhere(script));
        for path in ["web/setup.sh", "ci/two words.sh", "deps/a.list", "Makefile"] {
            assert!(named.is_match(path), "{path}");
        }
        for path in ["web/index.js", "my-setup.sh", "deps/README"] {
            assert!(!named.is_match(path), "{path}");
        }
    }
}
