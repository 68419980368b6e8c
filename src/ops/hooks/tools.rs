//! Telling the MCP server where its caller works. A client has one server for all its agents, and never moves it.

use std::path::{Path, PathBuf};

use super::Speaker;
use super::session::open_at;
use crate::error::Result;

/// The worktree in which the speaker's call should act, unless the server, which started in `start`, acts there anyway.
///
/// That is the one that holds `folder`. But a subagent stays in the folder of its main agent, so one that works in
/// just one other worktree acts there.
pub fn worktree_for_call(folder: &Path, start: Option<&Path>, speaker: &Speaker) -> Result<Option<PathBuf>> {
    let Some(here) = open_at(folder, None)? else { return Ok(None) };
    if start.map(root_of).transpose()?.flatten().is_none_or(|start| start != here.folder) {
        return Ok(Some(here.folder));
    }
    if speaker.subagent.is_none() {
        return Ok(None);
    }
    let repo = &here.project.repo;
    let mut own = repo.worktrees()?;
    own.retain(|other| other.git_dir != repo.git_dir() && other.is_present() && speaker.has_settled_in(&other.git_dir));
    Ok(own.pop().filter(|_| own.is_empty()).map(|worktree| worktree.path))
}

/// Notes that the speaker works in the worktree that holds `path`.
pub fn note_work_at(path: &Path, speaker: &Speaker) -> Result<()> {
    if let Some(caller) = open_at(path, None)? {
        speaker.settle_in(caller.project.repo.git_dir());
    }
    Ok(())
}

/// The worktree that holds `file`, if that is not the one that holds `folder`.
pub fn other_worktree_of(file: &Path, folder: &Path) -> Result<Option<PathBuf>> {
    let here = root_of(folder)?;
    Ok(root_of(file)?.filter(|root| Some(root) != here.as_ref()))
}

fn root_of(path: &Path) -> Result<Option<PathBuf>> {
    Ok(open_at(path, None)?.map(|caller| caller.folder))
}
