//! Git's hooks: any status but 0 refuses, and the words go to stderr.

use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use land_runner::error::IoContext;
use land_runner::git::Repo;
use land_runner::model::CommitId;

use crate::error::Result;
use crate::ops::hooks::push::{self, Update};
use crate::ops::hooks::{checkout, writes};
use crate::problem::{Kind, Problem};
use crate::terminal::{Screen, Tone};

/// Git may have been pointed at its repository from any folder.
fn repository(folder: &Path) -> Result<Repo> {
    let named = std::env::var_os("GIT_DIR").and_then(|git_dir| folder.join(git_dir).canonicalize().ok());
    match (Repo::discover(folder), named) {
        (Ok(repo), Some(named)) if repo.git_dir() == named => Ok(repo),
        (_, Some(named)) => Ok(Repo::discover(&named)?),
        (found, None) => Ok(found?),
    }
}

pub fn pre_push(folder: &Path) -> ExitCode {
    let mut input = Vec::new();
    let read =
        std::io::stdin().read_to_end(&mut input).doing("read", "the refs to push").map_err(crate::error::Error::from);
    finish(read.and_then(|_| push::guard(repository(folder)?, &updates(&String::from_utf8_lossy(&input)))))
}

pub fn pre_commit(folder: &Path, agent: Option<&str>) -> ExitCode {
    let index = std::env::var_os("GIT_INDEX_FILE").map(|index| folder.join(index).into_os_string());
    forgiving(repository(folder).and_then(|repo| writes::before_commit(repo, index.as_deref(), agent)))
}

pub fn post_checkout(folder: &Path) -> ExitCode {
    forgiving(repository(folder).and_then(checkout::guard_new_worktree))
}

/// Trouble of our own must not keep anybody from saving their work.
fn forgiving(verdict: Result<()>) -> ExitCode {
    match verdict {
        Err(trouble) if !trouble.is_held() => {
            Screen::err().toned(Tone::Warning, "warning: ").line(format!("land's hook was skipped: {trouble}"));
            ExitCode::SUCCESS
        }
        verdict => finish(verdict),
    }
}

fn finish(verdict: Result<()>) -> ExitCode {
    let Err(problem) = verdict else { return ExitCode::SUCCESS };
    Screen::err().problem(&problem);
    ExitCode::from(if Problem::from(&problem).kind == Kind::Refused { 3 } else { 1 })
}

/// Lines of `LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID`, read from the right: the first field is any
/// expression, and may hold spaces.
fn updates(input: &str) -> Vec<Update> {
    let update = |line: &str| {
        let mut fields = line.rsplit(' ').skip(1);
        let branch = fields.next()?.strip_prefix("refs/heads/")?.to_owned();
        let commit = fields.next().filter(|hex| hex.bytes().any(|digit| digit != b'0')).and_then(CommitId::parse);
        Some(Update { branch, commit })
    };
    input.lines().filter_map(update).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_local_expression_hides_the_remote_branch(local in "(?s).{0,40}", id in "[1-9a-f]{40}") {
            let found = updates(&format!("{local} {id} refs/heads/main {id}\n"));
            prop_assert_eq!(found.last(), Some(&Update { branch: "main".into(), commit: CommitId::parse(&id) }));
        }
    }
}
