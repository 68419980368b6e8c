//! The worktree that a call acts in, when its paths say so.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use land_runner::git::Repo;
use rmcp::model::JsonObject;
use serde_json::Value;

use crate::error::{McpError, Result};
use crate::ops::real_path;

/// The other worktree that the call's `scopes` lie in, for a server that started in `start`.
///
/// Scopes that lead there are made absolute, so that they keep their meaning when the call moves.
pub fn worktree_of_scopes(start: &Path, arguments: &mut JsonObject) -> Result<Option<PathBuf>> {
    let Some(scopes) = arguments.get_mut("scopes").and_then(Value::as_array_mut) else { return Ok(None) };
    let mut absolute = scopes.iter().filter_map(Value::as_str).map(Path::new).filter(|path| path.is_absolute());
    // A server may have been started outside the repository, such as in the folder above it.
    let around = |path: &Path| path.ancestors().find(|above| above.is_dir()).and_then(|it| Repo::discover(it).ok());
    let own = Repo::discover(start).ok();
    let own_root = own.as_ref().and_then(Repo::work_tree).map(Path::to_owned);
    let Some(repo) = own.or_else(|| absolute.find_map(around)) else { return Ok(None) };

    let (roots, mut found) = (repo.worktree_roots(), BTreeSet::new());
    for scope in scopes {
        let Some(typed) = scope.as_str().map(|text| start.join(text)) else { continue };
        // A link is a file of the worktree that has it, wherever it leads.
        let real =
            typed.parent().filter(|_| typed.is_symlink() && !typed.is_dir()).map_or(real_path(&typed), real_path);
        let root = roots.iter().filter(|root| real.starts_with(root)).max_by_key(|root| root.as_os_str().len());
        if let Some(root) = root.filter(|root| Some(*root) != own_root.as_ref()) {
            found.insert(root.clone());
            *scope = typed.to_string_lossy().into();
        }
    }
    match found.len() {
        0 | 1 => Ok(found.pop_first()),
        _ => {
            Err(McpError::SeveralWorktrees { roots: found.iter().map(|it| it.display().to_string()).collect() }.into())
        }
    }
}
