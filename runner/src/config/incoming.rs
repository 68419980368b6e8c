//! Policies that are on their way to this clone's main: from staging, or from the remote.

use super::load::{Loaded, POLICY_FILE, Source, checked, named_main, overlay, read_overrides};
use super::parse::parse;
use crate::error::{PolicyFlaw, Result};
use crate::git::{Remote, Repo};
use crate::model::{CommitId, TargetId};

/// The policy that would be in force with main at `commit`. It fails if nothing could land under that.
pub fn load_incoming(repo: &Repo, current: &Loaded, commit: &CommitId) -> Result<Loaded> {
    if current.policy.target.id != TargetId::DEFAULT {
        return super::targets::load_incoming(repo, current, commit);
    }
    let bytes = match repo.file_at(commit, POLICY_FILE)? {
        Some(bytes) if bytes != current.bytes => bytes,
        None if matches!(current.source, Source::Committed | Source::Fetched) => Vec::new(),
        _ => return Ok(current.clone()),
    };
    let origin = format!("{POLICY_FILE} at {}", commit.short());
    let mut keys = parse(&bytes, &origin)?.1;
    overlay(&mut keys, &read_overrides(repo)?);
    let main = named_main(&keys).unwrap_or_else(|| current.policy.target.main.to_string());
    let (policy, fingerprint) =
        checked(keys, &main).map_err(|complaint| PolicyFlaw::BadKeys { origin: origin.clone(), complaint })?;
    if repo.branch_tip(&main)?.is_none() {
        return Err(PolicyFlaw::UnknownMain { origin, main: main.to_string() }.into());
    }
    if let Some(name) = policy.remote.as_ref().filter(|name| Some(*name) != current.policy.remote.as_ref())
        && !name.contains(['/', ':', '.'])
        && repo.config_value(&format!("remote.{name}.url"))?.is_none()
    {
        return Err(PolicyFlaw::UnknownRemote { origin, remote: name.to_string() }.into());
    }
    Loaded { policy, fingerprint, bytes, source: Source::Committed, main_tip: current.main_tip.clone() }.with_gate()
}

/// A clone that has not pulled must not gate by rules that the project has left behind.
pub(super) fn newer_on_remote(repo: &Repo, local: &Loaded) -> Option<Loaded> {
    let remote = Remote { repo, name: local.policy.remote.as_deref()?, should_stop: &|| false };
    let tip = remote.last_seen(&local.policy.target.main).ok()?.filter(|tip| *tip != local.main_tip)?;
    let theirs = load_incoming(repo, local, &tip).ok().filter(|theirs| theirs.bytes != local.bytes)?;
    let own = repo.graph(&[&local.main_tip], &[&tip]).ok()?;
    let fork =
        if own.contains(&local.main_tip) { own.commits_and_fork(&local.main_tip).1? } else { local.main_tip.clone() };
    let is_newer = repo.file_at(&fork, POLICY_FILE).ok()? == repo.file_at(&local.main_tip, POLICY_FILE).ok()?;
    let names_the_same =
        (&theirs.policy.target.main, &theirs.policy.remote) == (&local.policy.target.main, &local.policy.remote);
    if is_newer && names_the_same { Some(Loaded { source: Source::Fetched, ..theirs }) } else { None }
}
