//! The files that decide what the set-up installs.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::kinds::MANIFESTS;
use super::listing::Listing;
use crate::config::CommandLine;
use crate::gate::job::Job;
use crate::text::sha256_hex;

/// Programs that read their script from a file which the command does not name.
const IMPLIED_SCRIPTS: [(&str, &str); 2] = [("make", "{GNUmakefile,[Mm]akefile}"), ("just", "[Jj]ustfile")];

/// Stands for the set-up's command and all its inputs.
pub(super) fn digest(job: &Job, listing: &Listing) -> String {
    let named = job.setup.as_ref().map(files_named_in).unwrap_or_default();
    let is_input = |path: &str| job.setup_inputs.matches(path) || MANIFESTS.matches(path) || named.is_match(path);
    let files: Vec<_> = listing.tracked.iter().filter(|(path, _)| is_input(path)).collect();
    sha256_hex(serde_json::json!([job.setup, job.env, job.keep, files]).to_string())
}

/// Matches the paths that end in a word of the command, since it may change folders before it uses the word.
fn files_named_in(command: &CommandLine) -> GlobSet {
    let mut globs = GlobSetBuilder::new();
    for argument in command.argv() {
        let words = argument.split(|letter: char| letter.is_whitespace() || "'\"`;&|()<>=,:".contains(letter));
        // A name with a space in it stands between quotes.
        for word in words.chain(argument.split(['\'', '"'])) {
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
