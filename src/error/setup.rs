//! Failures of setting `land` up and of checking it.

use std::process::ExitStatus;

use land_runner::model::BranchName;
use land_runner::process;
use land_runner::text::count;

/// `land init`, `install`, `doctor` or `demo` did not get through.
#[derive(Debug, Clone, thiserror::Error)]
pub enum InstallError {
    #[error("this repository has no worktree to write .land.toml in")]
    NoWorktreeForPolicy { main: BranchName },
    #[error("{staging:?} cannot be the name of the staging branch")]
    BadStagingName { staging: String },
    #[error("a branch {staging} exists and differs from {main}; land will not adopt it unasked")]
    StagingExists { staging: BranchName, main: BranchName },
    #[error("land found no tests to use as the gate, and nothing lands without one")]
    NoTestsFound,
    #[error("clients' settings go into a worktree, and this is none")]
    NoWorktreeForClients,
    #[error("--worktrees is for Claude Code")]
    WorktreesNeedClaude,
    #[error("{}", left_alone(.files))]
    LeftAlone { files: Vec<String>, command: &'static str, targets: Vec<String> },
    #[error("{} failed: {}", count(.checks.len(), "check"), .checks.join(", "))]
    ChecksFailed { checks: Vec<&'static str>, first_fix: String },
    #[error("land {typed} {}", process::describe(*.status))]
    DemoFailed { typed: String, status: ExitStatus },
}

fn left_alone(files: &[String]) -> String {
    match files {
        [only] => only.clone(),
        _ => format!("{} could not be changed\n{}", count(files.len(), "file"), files.join("\n")),
    }
}
