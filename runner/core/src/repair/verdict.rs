//! Whether what a fixer has left is a repair.

use crate::id::CommitId;

/// A file that the fixer has changed, or that was in conflict. A version is `None` where there is no such file.
#[derive(Debug, Clone, Default)]
pub struct Edit {
    pub path: String,
    pub on_staging: Option<String>,
    /// As the fixer got it, with any conflict markers.
    pub given: Option<String>,
    /// As the fixer left it.
    pub left: Option<String>,
    /// If it was in conflict: staging's version and the entry's.
    pub sides: Option<[Option<String>; 2]>,
    pub is_executable: bool,
}

/// How the fixer's command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success,
    Error,
    /// It was killed, or ran out of time.
    CutShort,
}

/// What the fixer has left in its checkout.
#[derive(Debug, Clone, Default)]
pub struct Work {
    pub edits: Vec<Edit>,
    /// Whether it differs from what the fixer was given.
    pub is_changed: bool,
    /// Whether it is the same as staging.
    pub is_empty: bool,
    /// The submodules that it has put on a commit that neither side had.
    pub moved_submodules: Vec<String>,
}

/// Why the work of a fixer that reported success is no repair.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Flaw {
    NoChange,
    /// These files have conflict markers.
    Markers(Vec<String>),
    NothingToLand,
    /// The commits of these submodules may exist only in the scratch checkout.
    MovedSubmodules(Vec<String>),
}

/// What a start of the fixer comes to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Repair,
    /// It spends an attempt.
    Flawed(Flaw),
    /// The command failed, which spends an attempt.
    Failed,
    /// The command failed before it did anything, as for a quota or a login. That spends no attempt.
    NotRun,
}

/// Judges one start of the fixer.
pub fn judge(exit: Exit, work: &Work) -> Verdict {
    let marked = Vec::from_iter(work.edits.iter().filter(|edit| edit.has_markers()).map(|edit| edit.path.clone()));
    match exit {
        Exit::Error if !work.is_changed => Verdict::NotRun,
        Exit::Error | Exit::CutShort => Verdict::Failed,
        Exit::Success if !work.is_changed => Verdict::Flawed(Flaw::NoChange),
        Exit::Success if !marked.is_empty() => Verdict::Flawed(Flaw::Markers(marked)),
        Exit::Success if work.is_empty => Verdict::Flawed(Flaw::NothingToLand),
        Exit::Success if !work.moved_submodules.is_empty() => {
            Verdict::Flawed(Flaw::MovedSubmodules(work.moved_submodules.clone()))
        }
        Exit::Success => Verdict::Repair,
    }
}

/// Whether the line is the conflict marker that is made of `sign`.
pub(super) fn is_marker(line: &str, sign: char) -> bool {
    let rest = line.trim_start_matches(sign);
    let length = line.len() - rest.len();
    // A heading is underlined with any number of equals signs.
    if sign == '=' { length == 7 && rest.is_empty() } else { length >= 7 && (rest.is_empty() || rest.starts_with(' ')) }
}

impl Edit {
    /// Lines that look like markers count only beyond those that the file had of its own, as a manual on git may.
    fn has_markers(&self) -> bool {
        let count = |text: &Option<String>, sign| {
            text.as_deref().unwrap_or_default().lines().filter(|line| is_marker(line, sign)).count()
        };
        match &self.sides {
            // Where a file meets a folder, git's marker is the file's name.
            Some(_) if self.path.rsplit_once('~').is_some_and(|(_, side)| CommitId::parse(side).is_some()) => {
                self.left.is_some()
            }
            Some([one, other]) => {
                "<|=>".chars().any(|sign| count(&self.left, sign) > count(one, sign) + count(other, sign))
            }
            None => "<>".chars().any(|sign| count(&self.left, sign) > count(&self.given, sign)),
        }
    }
}
