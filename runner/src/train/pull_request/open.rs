//! Running `promote.open`, once for each request.

use std::time::Duration;

use land_core::pull_request::{Opening, PullRequest, last_url};

use super::description::Description;
use super::{Proposer, follow};
use crate::config::CommandLine;
use crate::error::{Error, IoContext, MoveError, Result};
use crate::gate::isolated_command;
use crate::process::{Ending, Group, Watch};
use crate::project::Project;
use crate::train::publish::PromoteLock;
use crate::{failpoint, queue};

const TIME_LIMIT: Duration = Duration::from_secs(120);
/// Of the command's output, this much of the end is searched for an address.
const KEPT_BYTES: usize = 256 * 1024;
/// Of a failed command's output, this much of the end is quoted.
const QUOTED_BYTES: usize = 1000;

/// Whether a promote was killed between its push and the end of `promote.open`.
pub(in crate::train) fn is_opening_due(project: &Project) -> Result<bool> {
    let is_due = |request: &PullRequest| matches!(request.opening, Opening::Due | Opening::Started);
    Ok(project.store.open_pull_requests()?.iter().any(is_due) && project.policy()?.policy.promote.open.is_some())
}

/// Opens the newest request, unless that has been done. The lock keeps two from doing so.
pub(in crate::train) fn open_if_due(proposer: &Proposer<'_>, _lock: &PromoteLock) -> Result<()> {
    let Some(command) = &proposer.policy.promote.open else { return Ok(()) };
    let unopened = || -> Result<Option<PullRequest>> {
        let newest = proposer.project.store.open_pull_requests()?.into_iter().next();
        Ok(newest.filter(|request| request.opening != Opening::Done))
    };
    // A command that failed or was cut off may have opened it all the same, and so may a person.
    let after_a_look = || -> Result<Option<PullRequest>> {
        follow(proposer)?;
        match unopened()? {
            Some(request) if request.seen.forge_ref.is_some() => {
                proposer.write(|tx| queue::note_opened(tx, &request, None)).map(|()| None)
            }
            other => Ok(other),
        }
    };
    if unopened()?.is_none() {
        return Ok(());
    }
    let Some(request) = after_a_look()? else { return Ok(()) };
    proposer.write(|tx| tx.set_opening(request.id, &Opening::Started, None))?;
    failpoint::reach("opening");
    let (ending, output) = run(proposer, command, &request)?;
    failpoint::reach("open-ended");
    let Some(cause) = ending.failure() else {
        let output = String::from_utf8_lossy(&output);
        return proposer.write(|tx| queue::note_opened(tx, &request, last_url(&output)));
    };
    if matches!(ending, Ending::Stopped) {
        return Err(Error::Interrupted);
    }
    let last_words = String::from_utf8_lossy(&output[output.len().saturating_sub(QUOTED_BYTES)..]);
    let failure = format!("{cause}\n{}", last_words.trim()).trim_end().to_owned();
    proposer.write(|tx| tx.set_opening(request.id, &Opening::Failed(failure.clone()), None))?;
    match after_a_look() {
        Ok(None) => Ok(()),
        _ => Err(MoveError::NotOpened { branch: request.branch, failure }.into()),
    }
}

/// Runs it in the main worktree, where a forge's tool finds the repository.
fn run(proposer: &Proposer<'_>, line: &CommandLine, request: &PullRequest) -> Result<(Ending, Vec<u8>)> {
    let Project { repo, .. } = proposer.project;
    let Description { title, body } = Description::of(proposer.project, proposer.policy, request.latest())?;
    let folder = tempfile::tempdir_in(repo.state_dir()).doing("create a folder in", repo.state_dir())?;
    let body_file = folder.path().join("body.md");
    std::fs::write(&body_file, body).doing("write", &body_file)?;

    let mut command = isolated_command(repo, line, repo.home_of_remotes()?.as_deref().unwrap_or(repo.common_dir()));
    command.env("LAND_BRANCH", request.branch.as_str()).env("LAND_TARGET", proposer.policy.target.main.as_str());
    command.env("LAND_TITLE", title).env("LAND_BODY", &body_file);
    let mut output = Vec::new();
    let watch = Watch {
        timeout: Some(TIME_LIMIT),
        clock_paused: &|| false,
        should_stop: proposer.should_stop,
        output: &mut |bytes| {
            output.extend_from_slice(bytes);
            output.drain(..output.len().saturating_sub(KEPT_BYTES));
            Ok(())
        },
    };
    Ok((Group::start(None)?.run(command, watch)?, output))
}
