//! What one line of a tool's output says, and the paths in it.

const FAILURE_WORDS: [&str; 18] = [
    "error",
    "errors",
    "fail",
    "fails",
    "failed",
    "failing",
    "failure",
    "failures",
    "fatal",
    "panic",
    "panicked",
    "traceback",
    "exception",
    "assert",
    "assertion",
    "undefined",
    "broken",
    "reformat",
];
const PASSING_WORDS: [&str; 5] = ["ok", "pass", "passed", "skipped", "success"];
/// First words of lines that name a file only to report progress.
const PROGRESS_WORDS: [&str; 9] =
    ["running", "compiling", "checking", "building", "collecting", "doc-tests", "rootdir", "configfile", "subtest"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::gate) enum Says {
    Failure,
    Warning,
    /// A test passed, or a step began.
    AllIsWell,
    Nothing,
}

/// Words outside paths, flags and test names, so that `src/error.rs`, `-Werror` or `handles_failure` is no failure.
fn words(line: &str) -> Vec<&str> {
    let plain = line.split_whitespace().filter(|word| !word.starts_with('-'));
    let trimmed = plain.filter_map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()).split('[').next());
    trimmed.filter(|word| !word.is_empty() && !word.contains(['/', '.', '_', ':'])).collect()
}

fn is_among(word: Option<&&str>, list: &[&str]) -> bool {
    word.is_some_and(|word| list.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

pub(in crate::gate) fn classify(line: &str) -> Says {
    let (line, words) = (line.trim_start(), words(line));
    let tells_of_failure = |position: usize| {
        let word = words[position];
        let is_none = is_among(words[..position].last(), &["0", "no"]) || words.get(position + 1) == Some(&"0");
        (is_among(Some(&word), &FAILURE_WORDS) || word.ends_with("Error") || word.ends_with("Exception")) && !is_none
    };
    if line.starts_with(['✓', '✔', '√']) {
        Says::AllIsWell
    } else if line.starts_with(['✗', '✖', '✕', '×', '●'])
        || line.starts_with("not ok")
        || (!words.is_empty() && tells_of_failure(0))
        || words.last() == Some(&"FAILED")
    {
        Says::Failure
    } else if is_among(words.first(), &PASSING_WORDS)
        || is_among(words.last(), &PASSING_WORDS)
        || is_among(words.first(), &PROGRESS_WORDS)
        || words.contains(&"PASSED")
        // A row of pytest's dots, or a compiler's command line.
        || line.ends_with("%]")
        || line.contains(" -o ")
    {
        Says::AllIsWell
    } else if (0..words.len()).any(tells_of_failure) {
        Says::Failure
    } else if words.iter().any(|word| word.ends_with("Warning") || is_among(Some(word), &["warning", "warnings"])) {
        Says::Warning
    } else if is_bare_diagnostic(line) {
        Says::Failure
    } else {
        Says::Nothing
    }
}

/// `cart.go:5:42: too many arguments`, as Go and many linters word an error.
fn is_bare_diagnostic(line: &str) -> bool {
    let Some((place, complaint)) = line.split_once(": ") else { return false };
    let numbers = place.rsplit(':').take_while(|part| part.parse::<u32>().is_ok()).count();
    numbers == 2 && !place.contains(' ') && place.contains('.') && !complaint.starts_with("note")
}

/// The last parts of the module paths that a line quotes: `price`, for `crate::price`, 'shop.price' or "./price".
pub(super) fn quoted_modules(line: &str) -> impl Iterator<Item = &str> {
    let is_name = |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let quoted = line.split(['`', '\'', '"']).skip(1).filter(|text| !text.contains(' '));
    quoted.filter_map(|text| text.rsplit_once([':', '.', '/'])).map(|(_, name)| name).filter(is_name)
}

/// Each path-like word, and whether a line number follows it.
pub(super) fn mentions(line: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_part_of_path = |c: char| c.is_alphanumeric() || "/._-+@~".contains(c);
    let mut rest = line;
    std::iter::from_fn(move || {
        let start = rest.find(is_part_of_path)?;
        let length = rest[start..].find(|c| !is_part_of_path(c)).unwrap_or(rest.len() - start);
        let word = rest[start..start + length].trim_end_matches('.');
        rest = &rest[start + length..];
        let after = [":", "(", "\", line "].iter().find_map(|mark| rest.strip_prefix(mark));
        Some((word, after.is_some_and(|after| after.starts_with(|c: char| c.is_ascii_digit()))))
    })
}
