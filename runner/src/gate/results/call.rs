//! Finds the call of a test tool in a check's command, and changes its arguments. The rest stays as written.

use std::ops::Range;

use crate::config::CommandLine;
use crate::text::quote;

/// One simple command of a script: the one that names the tool, or else the last.
#[derive(Clone)]
pub(super) struct Call {
    original: CommandLine,
    before: String,
    /// As written, quotes included.
    words: Vec<String>,
    after: String,
    /// Where the tool's arguments begin in `words`. It is `None` for a wrapper, such as `npm test`.
    first_argument: Option<usize>,
    takes_arguments: bool,
    is_changed: bool,
    options: Vec<(&'static str, String)>,
}

impl Call {
    /// `program` is the words that name the tool, such as `["go", "test"]`.
    pub(super) fn find(line: &CommandLine, program: &[&str]) -> Self {
        let script = line.to_string();
        let commands = simple_commands(&script);
        let words_of =
            |spans: &[Range<usize>]| Vec::from_iter(spans.iter().map(|span| script[span.clone()].to_owned()));
        let named = commands.iter().rev().find_map(|spans| Some((spans, end_of(program, &words_of(spans))?)));
        let spans = named.map(|(spans, _)| spans).or(commands.last()).map_or(&[][..], Vec::as_slice);
        let words = words_of(spans);
        Self {
            original: line.clone(),
            before: script[..spans.first().map_or(script.len(), |span| span.start)].to_owned(),
            after: script[spans.last().map_or(script.len(), |span| span.end)..].to_owned(),
            first_argument: named.map(|(_, end)| end),
            takes_arguments: named.is_some() || passes_arguments_on(&words),
            words,
            is_changed: false,
            options: Vec::new(),
        }
    }

    /// For `rerun`, which is there to be given arguments.
    pub(super) fn known_to_take_arguments(self) -> Self {
        Self { takes_arguments: true, ..self }
    }

    /// Whether the command names the tool itself.
    pub(super) fn names_tool(&self) -> bool {
        self.first_argument.is_some()
    }

    /// Whether the script names the tool, and nothing follows the tool's arguments.
    pub(super) fn ends_with_tool(&self) -> bool {
        self.names_tool() && self.after.trim().is_empty()
    }

    /// Whether it has the option, with a value or without.
    pub(super) fn has(&self, option: &str) -> bool {
        self.words.iter().any(|word| is_option(word, option))
    }

    /// Adds arguments at the end. A command that would not pass them on, such as `make test`, gets none.
    pub(super) fn add<W: AsRef<str>>(&mut self, words: impl IntoIterator<Item = W>) {
        match program_of(&self.words).filter(|_| !self.names_tool()) {
            Some("npm") if !self.has("--") => self.insert(self.words.len(), ["--"]),
            // Before version 10, pnpm takes the options after `test` for its own, and not those after `run test`.
            Some("pnpm") if !self.has("run") => {
                if let Some(script) = self.words.iter().rposition(|word| word == "test") {
                    self.insert(script, ["run"]);
                }
            }
            _ => {}
        }
        self.insert(self.words.len(), words);
    }

    /// Adds arguments ahead of `separator`, which begins those that are meant for the tests themselves.
    pub(super) fn add_before<W: AsRef<str>>(&mut self, separator: &str, words: impl IntoIterator<Item = W>) {
        let first = self.first_argument.unwrap_or(0);
        match self.words[first..].iter().position(|word| word == separator) {
            Some(position) => self.insert(first + position, words),
            None => self.add(words),
        }
    }

    /// Adds arguments ahead of all that the tool is given.
    pub(super) fn add_first<W: AsRef<str>>(&mut self, words: impl IntoIterator<Item = W>) {
        match self.first_argument {
            Some(first) => self.insert(first, words),
            None => self.add(words),
        }
    }

    fn insert<W: AsRef<str>>(&mut self, position: usize, words: impl IntoIterator<Item = W>) {
        if self.takes_arguments {
            self.words.splice(position..position, words.into_iter().map(|word| quote_argument(word.as_ref())));
            self.is_changed = true;
        }
    }

    /// Adds words to a variable from which the tool takes options. That reaches it through any wrapper.
    pub(super) fn add_to_variable(&mut self, name: &'static str, words: String) {
        self.options.push((name, words));
    }

    /// Removes options of the tool that take no value.
    pub(super) fn remove_flags(&mut self, flags: &[&str]) {
        self.retain(|_, word| !flags.iter().any(|flag| is_option(word, flag)));
    }

    /// Removes options of the tool, each with its value.
    pub(super) fn remove_options(&mut self, options: &[&str]) {
        self.retain(|previous, word| {
            let is_value = options.contains(&previous) && !word.starts_with('-');
            !is_value && !options.iter().any(|option| is_option(word, option))
        });
    }

    /// Removes the files or packages that the tool is told to test. A word after an option may be that option's
    /// value, and so stays, unless the option `is_flag`.
    pub(super) fn remove_targets(&mut self, is_flag: impl Fn(&str) -> bool) {
        self.retain(|previous, word| {
            let is_value = previous.starts_with('-') && !previous.contains('=') && !is_flag(previous);
            word.starts_with('-') || is_value || (previous.is_empty() && word == "run")
        });
    }

    /// `keep` is given each of the tool's arguments, after the one before it.
    fn retain(&mut self, keep: impl Fn(&str, &str) -> bool) {
        let Some(first) = self.first_argument else { return };
        let mut previous = String::new();
        for word in self.words.split_off(first) {
            if keep(&previous, &word) {
                self.words.push(word.clone());
            } else {
                self.is_changed = true;
            }
            previous = word;
        }
    }

    /// A path from the repository's root, as seen from the folder that the script has changed to.
    pub(super) fn path_to<'a>(&self, file: &'a str) -> &'a str {
        let folder = self.before.rsplit_once("cd ").and_then(|(_, rest)| rest.split([' ', ';', '&', '\n']).next());
        let folder = folder.map(|folder| folder.trim_start_matches("./").trim_end_matches('/'));
        folder.and_then(|folder| file.strip_prefix(folder)?.strip_prefix('/')).unwrap_or(file)
    }

    pub(super) fn line(&self) -> CommandLine {
        match self.is_changed {
            true => CommandLine::Shell(format!("{}{}{}", self.before, self.words.join(" "), self.after)),
            false => self.original.clone(),
        }
    }

    /// The whole script, with the variables that it needs.
    pub(super) fn for_person(&self) -> String {
        let variables: String = self.options.iter().map(|(name, words)| format!("{name}={} ", quote(words))).collect();
        format!("{}{variables}{}{}", self.before, self.words.join(" "), self.after).trim().to_owned()
    }

    pub(super) fn into_options(self) -> Vec<(&'static str, String)> {
        self.options
    }
}

/// Leaves `--name=value` bare where that is safe, since people read these commands.
fn quote_argument(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=./:".contains(c));
    if is_plain { word.to_owned() } else { quote(word) }
}

fn is_option(word: &str, option: &str) -> bool {
    word.strip_prefix(option).is_some_and(|rest| rest.is_empty() || rest.starts_with('='))
}

/// The first word that sets no variable.
fn program_of(words: &[String]) -> Option<&str> {
    words.iter().map(String::as_str).find(|word| !word.contains('='))
}

/// Scripts, and the package managers that run them.
fn passes_arguments_on(words: &[String]) -> bool {
    match program_of(words) {
        Some("npm" | "pnpm" | "yarn" | "bun") => true,
        Some("sh" | "bash") => !words.iter().any(|word| word == "-c"),
        Some(program) => program.contains('/') && !["/make", "/tox", "/nox"].iter().any(|end| program.ends_with(end)),
        None => false,
    }
}

/// The position after the words that name the tool.
fn end_of(program: &[&str], words: &[String]) -> Option<usize> {
    let (first, rest) = program.split_first()?;
    let is_first = |word: &str| {
        let name = word.trim_matches(['"', '\'']).rsplit('/').next().unwrap_or(word);
        name.strip_prefix(first).is_some_and(|ending| matches!(ending, "" | ".js" | ".mjs"))
    };
    let start = (0..words.len()).find(|&at| is_first(&words[at]) && (at == 0 || words[at - 1] != "--with"))?;
    if words[..start].iter().any(|word| matches!(word.as_str(), "install" | "add" | "echo" | "cd")) {
        return None;
    }
    let mut end = start + 1;
    for word in rest {
        // Options may come between them, as in `cargo +nightly --locked test`.
        end += words[end..].iter().position(|found| found == word)? + 1;
    }
    Some(end)
}

/// The words of each simple command in a script, up to its first redirection.
fn simple_commands(script: &str) -> Vec<Vec<Range<usize>>> {
    let bytes = script.as_bytes();
    let mut commands = vec![Vec::new()];
    let mut is_redirected = false;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b' ' | b'\t' => {}
            b'\\' if bytes.get(at) == Some(&b'\n') => at += 1,
            b'#' => at = script[at..].find('\n').map_or(script.len(), |length| at + length),
            b'<' | b'>' => {
                is_redirected = true;
                at += usize::from(bytes.get(at) == Some(&b'&'));
            }
            b';' | b'&' | b'|' | b'(' | b')' | b'\n' => {
                is_redirected = false;
                commands.push(Vec::new());
            }
            _ => {
                at = end_of_word(bytes, start);
                let is_descriptor = at == start + 1 && byte.is_ascii_digit() && bytes.get(at) == Some(&b'>');
                if let Some(words) = commands.last_mut().filter(|_| !is_redirected && !is_descriptor) {
                    words.push(start..at);
                }
            }
        }
    }
    commands.retain(|words| !words.is_empty());
    commands
}

fn end_of_word(bytes: &[u8], mut at: usize) -> usize {
    // What has to come to close each quote or substitution that is open.
    let mut closers = Vec::new();
    while let Some(&byte) = bytes.get(at) {
        match (closers.last().copied(), byte) {
            (Some(closer), _) if closer == byte => drop(closers.pop()),
            (Some(b'\''), _) => {}
            (_, b'\\') => at += 1,
            (_, b'$') if bytes.get(at + 1) == Some(&b'(') => {
                closers.push(b')');
                at += 1;
            }
            (Some(b'"'), _) => {}
            (_, b'\'' | b'"' | b'`') => closers.push(byte),
            (Some(_), b'(') => closers.push(b')'),
            (None, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>') => break,
            _ => {}
        }
        at += 1;
    }
    at.min(bytes.len())
}
