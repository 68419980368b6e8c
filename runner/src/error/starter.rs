//! What a process may lack in order to gate. None of these holds a variable's value.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crate::text::some_of;

/// This process cannot give a fair verdict, though one that was started elsewhere may.
#[derive(Debug, Clone, thiserror::Error)]
pub enum StarterError {
    #[error("cannot gate here: gate.needs_env names {}, which the gate would not get", some_of(.names))]
    LacksVariables { names: Vec<String> },
    #[error("cannot gate here: {folder} cannot be written to ({cause}); a sandbox may keep the cache read-only")]
    CacheUnusable {
        folder: PathBuf,
        #[source]
        cause: Arc<io::Error>,
    },
    #[error("cannot gate here: gate.env_file is {path}, and {flaw}")]
    EnvFile { path: PathBuf, flaw: EnvFileFlaw },
}

/// Why `gate.env_file` gives no variables.
#[derive(Debug, Clone, thiserror::Error)]
pub enum EnvFileFlaw {
    #[error("that cannot be read: {0}")]
    Unreadable(Arc<io::Error>),
    #[error("the repository has no worktree to read it from")]
    NoWorktree,
    #[error("that is not text; save it as UTF-8")]
    NotText,
    #[error("line {line} is not NAME=value")]
    NoAssignment { line: usize },
    #[error("the quote on line {line} is not closed")]
    OpenQuote { line: usize },
    #[error("the value on line {line} goes on after its closing quote")]
    TextAfterQuote { line: usize },
    #[error("line {line} uses a ${{NAME}} that no earlier line sets; single quotes keep it as text")]
    UnknownVariable { line: usize },
}
