//! The environment of a project's command: ours, less whatever would make it use other code.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::config::CommandLine;
use crate::git::{REPOSITORY_VARIABLES, Repo};

/// The tickets of the build locks that a command runs under.
pub const LOCK_TOKENS_VARIABLE: &str = "LAND_BUILD_LOCK";
/// A file that `land build-lock` locks while it waits, which stops the gate's clock.
pub const LOCK_WAIT_VARIABLE: &str = "LAND_GATE_WAIT";

/// How many detached runners in a row have died before this one.
pub const RESTARTS_VARIABLE: &str = "LAND_RESTARTS";

/// These belong to one caller, and never pass to a detached runner or a gate.
pub const PRIVATE_VARIABLES: [&str; 5] =
    ["LAND_AGENT", "LAND_OVERRIDE", LOCK_TOKENS_VARIABLE, LOCK_WAIT_VARIABLE, RESTARTS_VARIABLE];

/// A shared build folder lets a broken tree pass on another tree's artefacts.
const SHARED_BUILD_VARIABLES: [&str; 3] = ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];

pub(super) fn is_kept_from_gates(name: &OsStr) -> bool {
    REPOSITORY_VARIABLES.iter().chain(&PRIVATE_VARIABLES).chain(&SHARED_BUILD_VARIABLES).any(|listed| name == *listed)
}

/// A command to run in `folder` that sees no other worktree of the repository.
pub fn isolated_command(repo: &Repo, line: &CommandLine, folder: &Path) -> Command {
    let argv = line.argv();
    let (program, args) = argv.split_first().map_or(("", &[][..]), |(program, args)| (program.as_str(), args));
    let mut command = Command::new(if program.contains('/') { folder.join(program) } else { program.into() });
    command.args(args).current_dir(folder);

    let roots = repo.worktree_roots();
    for (name, value) in std::env::vars_os() {
        match value_for_gates(&name, &value, &roots) {
            None => drop(command.env_remove(name)),
            Some(rest) if rest != value => drop(command.env(name, rest)),
            Some(_) => {}
        }
    }
    command.env("PWD", folder).env_remove("LAND_FAILPOINT");
    command
}

/// What a gate gets of an inherited variable, if anything. `roots` are the repository's worktrees.
pub(super) fn value_for_gates(name: &OsStr, value: &OsStr, roots: &[PathBuf]) -> Option<OsString> {
    if is_kept_from_gates(name) {
        return None;
    }
    let may_point_anywhere = name == "HOME" || name == "LAND_CACHE_DIR";
    match without_worktrees(name, value, roots).filter(|_| !may_point_anywhere) {
        Some(rest) => Some(rest).filter(|rest| !rest.is_empty()),
        None => Some(value.to_owned()),
    }
}

/// What is left of a value that points into a worktree: the rest of a list of paths, and of a URL nothing.
fn without_worktrees(name: &OsStr, value: &OsStr, roots: &[PathBuf]) -> Option<OsString> {
    let inside = |path: &Path| roots.iter().any(|root| path.starts_with(root));
    let points_inside =
        |path: &Path| path.is_absolute() && (inside(path) || path.canonicalize().is_ok_and(|real| inside(&real)));
    let (dropped, kept): (Vec<_>, Vec<_>) = std::env::split_paths(value).partition(|part| points_inside(part));
    let is_list = name.to_string_lossy().contains("PATH")
        || kept.iter().all(|part| part.is_absolute() || part.as_os_str().is_empty());
    if dropped.is_empty() {
        return None;
    }
    Some(std::env::join_paths(kept).ok().filter(|_| is_list).unwrap_or_default())
}
