//! The files that decide what the set-up installs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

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
    let named = job.setup.as_ref().map(files_named_in).unwrap_or_default();
    let scripts = if job.setup.is_some() { files_of_install_scripts(root, listing) } else { HashSet::new() };
    let is_input = |path: &str| {
        job.setup_inputs.matches(path)
            || MANIFESTS.matches(path)
            || named.is_match(path)
            || scripts.contains(Path::new(path))
    };
    let files: Vec<_> = listing.tracked.iter().filter(|(path, _)| is_input(path)).collect();
    sha256_hex(serde_json::json!([job.setup, job.env, job.keep, files]).to_string())
}

/// The paths that the words of those scripts would be.
fn files_of_install_scripts(root: &Path, listing: &Listing) -> HashSet<PathBuf> {
    let mut files = HashSet::new();
    for path in listing.named("package.json") {
        let manifest = read_json(&root.join(path));
        let scripts = INSTALL_SCRIPTS.iter().filter_map(|name| manifest["scripts"][name].as_str());
        let folder = path.parent().unwrap_or(path);
        files.extend(scripts.flat_map(words_of).map(|word| normalized(&folder.join(word))));
    }
    files
}

fn words_of(command: &str) -> impl Iterator<Item = &str> {
    let words = command.split(|letter: char| letter.is_whitespace() || "'\"`;&|()<>=,:".contains(letter));
    // A name with a space in it stands between quotes.
    words.chain(command.split(['\'', '"']))
}

/// Matches the paths that end in a word of the command, since it may change folders before it uses the word.
fn files_named_in(command: &CommandLine) -> GlobSet {
    let mut globs = GlobSetBuilder::new();
    for argument in command.argv() {
        for word in words_of(&argument) {
            let implied = IMPLIED_SCRIPTS.iter().find(|(program, _)| *program == word);
            let parts = implied.map_or(word, |(_, script)| script).split('/');
            let known: Vec<&str> =
                parts.skip_while(|part| matches!(*part, "" | "." | "..") || part.starts_with('$')).collect();
            // A bare `*` would make every file an input.
            if known.iter().any(|part| part.contains(char::is_alphanumeric))
                && let Ok(glob) = GlobBuilder::new(&format!("**/{}", known.join("/"))).literal_separator(true).build()
            {
                globs.add(glob);
            }
        }
    }
    globs.build().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_names_files_however_it_spells_them_but_not_whole_folders() {
        let script = r#"cd web && ./setup.sh; sh "$PWD/ci/two words.sh" --from=deps/*.list|make deps; echo '*'"#;
        let named = files_named_in(&CommandLine::Shell(script.into()));
        for path in ["web/setup.sh", "ci/two words.sh", "deps/a.list", "Makefile"] {
            assert!(named.is_match(path), "{path}");
        }
        for path in ["web/index.js", "my-setup.sh", "deps/README"] {
            assert!(!named.is_match(path), "{path}");
        }
    }
}
