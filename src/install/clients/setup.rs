//! What a client's files depend on, besides the client.

use std::path::Path;

use land_runner::config::Policy;

/// What git needs to sign commits and to reach a remote.
const USUAL_VARIABLES: [&str; 1] = ["SSH_AUTH_SOCK"];

#[derive(Debug, Default)]
pub struct Setup {
    /// Claude Code makes and removes its worktrees through land.
    pub makes_worktrees: bool,
    /// Where `land worktree add` puts worktrees, from the main one.
    pub worktrees_folder: Option<String>,
    /// The variables that the MCP server needs in order to start a runner. Only their names are ever written.
    pub variables: Vec<String>,
}

impl Setup {
    pub fn new(policy: Option<&Policy>, main_worktree: Option<&Path>, worktrees_folder: &Path) -> Self {
        let named = policy.into_iter().flat_map(|policy| policy.gate.needs_env.iter().chain(&policy.gate.send_env));
        let mut variables = Vec::new();
        for name in USUAL_VARIABLES.map(String::from).into_iter().chain(named.cloned()) {
            variables.extend((!variables.contains(&name)).then_some(name));
        }
        // In other layouts the worktrees share a folder with whatever else the user keeps there.
        let is_beside = main_worktree.is_some_and(|main| main.parent() == worktrees_folder.parent());
        let name = worktrees_folder.file_name().filter(|_| is_beside);
        let worktrees_folder = name.map(|name| format!("../{}", name.to_string_lossy()));
        Self { makes_worktrees: false, worktrees_folder, variables }
    }
}
