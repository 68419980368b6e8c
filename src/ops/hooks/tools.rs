//! Telling the MCP server where its caller works. A client has one server for all its agents, and never moves it.

use std::path::{Path, PathBuf};

use super::session::open_at;
use crate::error::Result;

/// The worktree that holds `folder`, unless the server, which started in `start`, acts there anyway.
pub fn worktree_for_call(folder: &Path, start: Option<&Path>) -> Result<Option<PathBuf>> {
    let root_of = |folder| open_at(folder, None).map(|caller| caller.map(|caller| caller.folder));
    let Some(root) = root_of(folder)? else { return Ok(None) };
    let is_start = start.map(root_of).transpose()?.flatten().is_some_and(|start| start == root);
    Ok((!is_start).then_some(root))
}
