//! Which files, and which parts of them, a fixer may not alter unseen.

use super::verdict::Edit;

const TEST_FOLDERS: [&str; 9] =
    ["t", "test", "tests", "__tests__", "__snapshots__", "spec", "specs", "testdata", "e2e"];
/// How the names of the files begin that tell a test tool what to run.
const TEST_SETTINGS: [&str; 5] = ["conftest.py", "pytest.ini", "jest.config.", "vitest.config.", "nextest.toml"];
const SCRIPT_ENDINGS: [&str; 11] = [".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".mk"];
/// Programs that take their commands from a file without being told its name.
const IMPLIED_SCRIPTS: [(&str, &[&str]); 5] = [
    ("make", &["Makefile", "makefile", "GNUmakefile"]),
    ("gmake", &["Makefile", "makefile", "GNUmakefile"]),
    ("just", &["justfile", "Justfile"]),
    ("tox", &["tox.ini"]),
    ("nox", &["noxfile.py"]),
];
/// Words that run the file that is named next, whatever that is called.
const INTERPRETERS: [&str; 11] =
    ["sh", "bash", "zsh", "dash", ".", "source", "python", "python3", "node", "ruby", "perl"];
const PACKAGE_MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];

/// What the policy guards.
pub struct Guards<'a> {
    /// The commands of the gate, and the fixer's own.
    pub commands: Vec<String>,
    /// Whether a file is the policy, or is in `review.paths`.
    pub is_listed: &'a dyn Fn(&str) -> bool,
}

/// What a file, or a part of it, is guarded as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Guarded {
    Gate,
    /// The `scripts` of a `package.json`.
    PackageScripts,
    Tests,
    /// A Rust file from its first test on.
    InlineTests,
}

impl Guarded {
    /// The part of the file that is guarded.
    pub(super) fn part_of(self, text: &str) -> Vec<&str> {
        let lines = Vec::from_iter(text.lines());
        match self {
            Self::Gate | Self::Tests => lines,
            Self::InlineTests => {
                let mut ends = (0..lines.len()).map(|start| &lines[start..]);
                ends.find(|end| begins_with_rust_tests(end)).unwrap_or_default().to_vec()
            }
            Self::PackageScripts => {
                let opens = |line: &&str| String::from_iter(line.split_whitespace()).contains(r#""scripts":{"#);
                let Some(start) = lines.iter().position(opens) else { return Vec::new() };
                let length = lines[start..].iter().position(|line| line.trim_end_matches([',', ' ']).ends_with('}'));
                lines[start..length.map_or(lines.len(), |length| start + length + 1)].to_vec()
            }
        }
    }
}

/// Whether the first of these lines marks a test, or a module of tests that is written out there.
fn begins_with_rust_tests(lines: &[&str]) -> bool {
    let Some(attribute) = lines.first().and_then(|line| line.trim().strip_prefix("#[")) else { return false };
    let name = attribute.split([']', '(']).next().unwrap_or_default();
    if name == "test" || name.ends_with("::test") {
        return true;
    }
    let is_for_tests = name == "cfg" && attribute.split(['(', ')', ',', ' ']).any(|word| word == "test");
    let mut rest = lines[1..].iter().map(|line| line.trim());
    let item = rest.find(|line| !line.is_empty() && !line.starts_with(['#', '/']));
    is_for_tests && item.is_some_and(|item| item.contains("mod ") && item.ends_with('{'))
}

impl Guards<'_> {
    pub(super) fn of(&self, edit: &Edit) -> Option<Guarded> {
        let path = edit.path.as_str();
        let name = name_of(path);
        let is_test = is_test_file(path);
        if (self.is_listed)(path)
            || TEST_SETTINGS.iter().any(|start| name.starts_with(start))
            || IMPLIED_SCRIPTS.iter().any(|(program, files)| files.contains(&name) && self.has_word(program))
            || (is_script(edit) && self.names(path) && (!is_test || name.ends_with(".sh")))
            || (self.interprets(path) && !is_test)
        {
            Some(Guarded::Gate)
        } else if is_test {
            Some(Guarded::Tests)
        } else if name == "package.json" && PACKAGE_MANAGERS.iter().any(|program| self.has_word(program)) {
            Some(Guarded::PackageScripts)
        } else {
            name.ends_with(".rs").then_some(Guarded::InlineTests)
        }
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        let is_gap = |letter: char| letter.is_whitespace() || "'\"`;&|()<>=".contains(letter);
        self.commands.iter().flat_map(move |command| command.split(is_gap)).map(|word| word.trim_start_matches("./"))
    }

    fn has_word(&self, wanted: &str) -> bool {
        self.words().any(|word| name_of(word) == wanted)
    }

    fn interprets(&self, path: &str) -> bool {
        let words = Vec::from_iter(self.words().filter(|word| !word.is_empty() && !word.starts_with('-')));
        words.windows(2).any(|pair| INTERPRETERS.contains(&name_of(pair[0])) && self.stands_for(pair[1], path))
    }

    fn names(&self, path: &str) -> bool {
        self.words().any(|word| self.stands_for(word, path))
            || (path.contains(' ') && self.commands.iter().any(|command| command.contains(path)))
    }

    /// A command may put a folder before the path, as in `$PWD/check.sh`, or enter one first.
    fn stands_for(&self, word: &str, path: &str) -> bool {
        let ends_with = |whole: &str, end: &str| whole.strip_suffix(end).is_some_and(|folder| folder.ends_with('/'));
        word == path || ends_with(word, path) || (ends_with(path, word) && self.has_word("cd"))
    }
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A gate also names the files that it checks, and those are the fixer's to mend.
fn is_script(edit: &Edit) -> bool {
    edit.is_executable
        || edit.given.as_ref().is_some_and(|text| text.starts_with("#!"))
        || SCRIPT_ENDINGS.iter().any(|ending| edit.path.ends_with(ending))
}

/// Goes by the names that test tools look for.
pub(super) fn is_test_file(path: &str) -> bool {
    let name = name_of(path);
    let stem = name.split('.').next().unwrap_or(name);
    let is_prose = [".md", ".rst"].iter().any(|ending| name.ends_with(ending));
    let has_test_word = name.split(['_', '.', '-']).any(|word| ["test", "tests", "spec", "snap"].contains(&word));
    path.split('/').rev().skip(1).any(|folder| TEST_FOLDERS.contains(&folder))
        || (!is_prose && (has_test_word || ["Test", "Tests", "Spec"].iter().any(|ending| stem.ends_with(ending))))
}
