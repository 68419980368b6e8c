//! What stands in for a broken policy, where only the branches' names and rules are needed.

use super::load::{POLICY_FILE, guess_main, named_main, overlay, read_file, read_overrides};
use super::parse::parse;
use super::policy::Policy;
use crate::git::Repo;

const VERSIONS_SEARCHED: usize = 50;

/// Main's newest policy that can be read, under the overrides if those can be. Nothing may be gated by it.
///
/// `last_staging` names staging where no version can be read.
pub fn stand_in(repo: &Repo, last_staging: Option<String>) -> Policy {
    let overrides = read_overrides(repo).unwrap_or_default();
    let main = named_main(&overrides).or_else(|| guess_main(repo).ok()).unwrap_or_else(|| "main".into());
    let uncommitted = || keys_in(read_file(&repo.policy_worktree(&main).ok()??.join(POLICY_FILE)).ok()?);
    let mut keys = last_readable(repo, &main)
        .or_else(uncommitted)
        .unwrap_or_else(|| last_staging.into_iter().map(|name| ("staging".into(), name.into())).collect());
    overlay(&mut keys, &overrides);
    keys.entry("main").or_insert(main.as_str().into());
    keys.try_into().unwrap_or_else(|_| Policy::default().with_main(&main))
}

fn last_readable(repo: &Repo, main: &str) -> Option<toml::Table> {
    let tip = repo.branch_tip(main).ok()??;
    let versions = repo.versions_of(POLICY_FILE, &tip, VERSIONS_SEARCHED).ok()?;
    versions.into_iter().find_map(|commit| keys_in(repo.file_at(&commit, POLICY_FILE).ok()?))
}

fn keys_in(bytes: Option<Vec<u8>>) -> Option<toml::Table> {
    parse(&bytes?, POLICY_FILE).ok().map(|(_, keys)| keys)
}
