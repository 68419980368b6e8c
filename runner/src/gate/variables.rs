//! The variables that the policy gives a gate, and those that it asks of whoever starts one.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::env_file;
use super::environment::value_for_gates;
use crate::config::Policy;
use crate::error::{EnvFileFlaw, Result, StarterError};
use crate::git::Repo;

/// Those of `gate.env_file` as it is now, then `gate.env`. It fails if the gate would lack one of `gate.needs_env`.
pub fn variables(repo: &Repo, policy: &Policy) -> Result<BTreeMap<String, String>> {
    let gate = &policy.gate;
    if gate.env_file.is_none() && gate.needs_env.is_empty() {
        return Ok(gate.env.clone());
    }
    let roots = repo.worktree_roots();
    let mut variables = BTreeMap::new();
    // The file is often the one that people develop with, so it is trusted no further than their environment.
    for (name, value) in read_env_file(repo, policy)? {
        if let Some(value) = value_for_gates(name.as_ref(), value.as_ref(), &roots)
            && name != "CI"
            && !name.starts_with("LAND_")
        {
            variables.insert(name, value.to_string_lossy().into_owned());
        }
    }
    variables.extend(gate.env.clone());

    // A client that forwards a variable which it does not have sends it empty.
    let is_set = |name: &str| match variables.get(name) {
        Some(value) => !value.is_empty(),
        None => std::env::var_os(name)
            .and_then(|value| value_for_gates(name.as_ref(), &value, &roots))
            .is_some_and(|value| !value.is_empty()),
    };
    let names = Vec::from_iter(gate.needs_env.iter().filter(|name| !is_set(name)).cloned());
    if names.is_empty() { Ok(variables) } else { Err(StarterError::LacksVariables { names }.into()) }
}

fn read_env_file(repo: &Repo, policy: &Policy) -> Result<BTreeMap<String, String>> {
    let Some(name) = &policy.gate.env_file else { return Ok(BTreeMap::new()) };
    let Some(root) = repo.policy_worktree(&policy.target.main)? else {
        return Err(StarterError::EnvFile { path: PathBuf::from(name), flaw: EnvFileFlaw::NoWorktree }.into());
    };
    let path = root.join(name);
    let bytes = std::fs::read(&path).map_err(|cause| EnvFileFlaw::Unreadable(Arc::new(cause)));
    bytes.and_then(|bytes| env_file::parse(&bytes)).map_err(|flaw| StarterError::EnvFile { path, flaw }.into())
}

/// Fails if this process lacks something without which a gate could be red through no fault of the tree.
pub fn check_can_gate(repo: &Repo, policy: &Policy) -> Result<()> {
    variables(repo, policy)?;
    let folder = repo.scratch_dir();
    match std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)) {
        // A full disk is the same for everyone, and the run tells of it.
        Err(cause) if cause.kind() != std::io::ErrorKind::StorageFull => {
            Err(StarterError::CacheUnusable { folder, cause: Arc::new(cause) }.into())
        }
        _ => Ok(()),
    }
}
