//! Finds the policy in force: main's committed copy, under this machine's overrides.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::parse::{LARGEST_FILE, parse};
use super::policy::Policy;
use crate::error::{ConfigError, IoContext, PolicyFlaw, PolicyPlace, Result};
use crate::git::Repo;
use crate::model::{CommitId, TargetId};
use crate::text::{sha256_hex, unique_name};

/// The name of the policy's file, at the root of the repository.
pub const POLICY_FILE: &str = ".land.toml";

/// Where a policy was read from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Committed,
    /// Committed on the remote's main, which has changed it since this clone's main left.
    Fetched,
    /// Main has no policy yet, so the main worktree's file stands in.
    File(PathBuf),
    Missing,
}

/// A checked policy, with where it came from.
#[derive(Debug, Clone)]
pub struct Loaded {
    pub policy: Policy,
    pub source: Source,
    pub main_tip: CommitId,
    /// Changes whenever any key does.
    pub fingerprint: String,
    /// The file's bytes, before any override.
    pub bytes: Vec<u8>,
}

impl Loaded {
    /// Refuses a policy under which nothing could land.
    pub fn with_gate(self) -> Result<Self> {
        match &self.source {
            _ if !self.policy.checks().is_empty() => Ok(self),
            Source::Missing => Err(ConfigError::NotSetUp { main: self.policy.target.main }.into()),
            _ => Err(ConfigError::NoGate.into()),
        }
    }

    /// A warning when the caller's copy of the policy is not the one in force.
    pub fn drift(&self, repo: &Repo) -> Option<String> {
        let working_copy = read_file(&repo.work_tree()?.join(POLICY_FILE)).ok()??;
        let keys = |bytes| parse(bytes, POLICY_FILE).ok().map(|(_, keys)| keys);
        let main = &self.policy.target.main;
        if working_copy == self.bytes || keys(&working_copy) == keys(&self.bytes) {
            return None;
        }
        Some(match self.source {
            Source::Fetched => {
                format!("{POLICY_FILE} here differs from the policy in force, which is on the remote's {main}")
            }
            _ if self.policy.target.id != TargetId::DEFAULT => format!(
                "{POLICY_FILE} here differs from the one on {main}; its [gate] takes effect once it is there, \
                 and every other key is the main branch's"
            ),
            _ => format!("{POLICY_FILE} here differs from the policy in force; it takes effect once it is on {main}"),
        })
    }
}

/// The file whose keys overrule the policy on this machine.
pub fn override_file(repo: &Repo) -> PathBuf {
    repo.state_dir().join("config.toml")
}

/// Reads the policy in force.
pub fn load(repo: &Repo) -> Result<Loaded> {
    load_with(repo, || guess_main(repo))
}

/// Like `load`, for `land init`, which may be told the main branch.
pub fn load_from(repo: &Repo, main: String) -> Result<Loaded> {
    load_with(repo, || Ok(main))
}

fn load_with(repo: &Repo, first_main: impl FnOnce() -> Result<String>) -> Result<Loaded> {
    let overrides = read_overrides(repo)?;
    let mut main = named_main(&overrides).map_or_else(first_main, Ok)?;
    let mut found = read_policy(repo, &main, &overrides)?;
    if let Some(named) = named_main(&found.keys).filter(|named| *named != main) {
        if repo.branch_tip(&named)?.is_none() {
            return Err(ConfigError::NamedMainMissing {
                main: named.as_str().into(),
                named_on: main.as_str().into(),
                override_file: override_file(repo),
            }
            .into());
        }
        main = named;
        found = read_policy(repo, &main, &overrides)?;
    }

    let mend = |complaint: String| {
        if overrides.is_empty() {
            return PolicyFlaw::BadKeys { origin: POLICY_FILE.into(), complaint }.at(committed_on(repo, &main));
        }
        let origin = format!("{POLICY_FILE}, under {}", override_file(repo).display());
        PolicyFlaw::BadKeys { origin, complaint }.at(PolicyPlace::Overridden { main: main.as_str().into() })
    };
    let (policy, fingerprint) = checked(found.keys, &main).map_err(mend)?;
    let local = Loaded { policy, source: found.source, main_tip: found.main_tip, fingerprint, bytes: found.bytes };
    Ok(super::incoming::newer_on_remote(repo, &local).unwrap_or(local))
}

pub(super) fn read_overrides(repo: &Repo) -> Result<toml::Table> {
    let path = override_file(repo);
    let (Some(bytes), origin) = (read_file(&path)?, path.display().to_string()) else { return Ok(toml::Table::new()) };
    let (_, keys) = parse(&bytes, &origin).map_err(|flaw| flaw.at(PolicyPlace::OverrideFile))?;
    Ok(keys)
}

/// The policy that these keys make, and its fingerprint.
pub(super) fn checked(keys: toml::Table, main: &str) -> Result<(Policy, String), String> {
    let fingerprint = sha256_hex(format!("{main} {keys:?}"));
    let policy = keys.try_into().map_err(|error: toml::de::Error| error.message().to_owned())?;
    let policy = Policy::with_main(policy, main);
    policy.check().map(|()| (policy, fingerprint))
}

struct Found {
    main_tip: CommitId,
    source: Source,
    bytes: Vec<u8>,
    keys: toml::Table,
}

fn read_policy(repo: &Repo, main: &str, overrides: &toml::Table) -> Result<Found> {
    let Some(main_tip) = repo.branch_tip(main)? else {
        return Err(ConfigError::MainMissing { main: main.into() }.into());
    };
    let (source, bytes, origin) = match repo.file_at(&main_tip, POLICY_FILE)? {
        Some(bytes) => (Source::Committed, bytes, format!("{POLICY_FILE} on {main}")),
        None => {
            let path = repo.policy_worktree(main)?.map(|root| root.join(POLICY_FILE));
            let mut found = path.as_deref().map(read_file).transpose()?.flatten().zip(path);
            match &found {
                Some((bytes, _)) => keep_if_it_comes_by_pull_request(repo, bytes),
                None => found = read_file(&first_policy_file(repo))?.map(|bytes| (bytes, first_policy_file(repo))),
            }
            match found {
                Some((bytes, path)) => (Source::File(path.clone()), bytes, path.display().to_string()),
                None => (Source::Missing, Vec::new(), POLICY_FILE.to_owned()),
            }
        }
    };
    let mut keys = match parse(&bytes, &origin) {
        Ok((_, keys)) => keys,
        // An override that brings a whole gate of its own is the way out of a broken policy.
        Err(_) if brings_a_gate(overrides) => toml::Table::new(),
        Err(flaw) if source == Source::Committed => return Err(flaw.at(committed_on(repo, main))),
        Err(flaw) => return Err(flaw.at(PolicyPlace::Uncommitted)),
    };
    overlay(&mut keys, overrides);
    Ok(Found { main_tip, source, bytes, keys })
}

/// A copy of the first policy, which stands in while that is in review and no worktree has it.
pub fn first_policy_file(repo: &Repo) -> PathBuf {
    repo.state_dir().join("first-policy.toml")
}

/// It is only a copy, so a caller that may not write goes on without it.
fn keep_if_it_comes_by_pull_request(repo: &Repo, bytes: &[u8]) {
    let path = first_policy_file(repo);
    if !parse(bytes, POLICY_FILE).is_ok_and(|(policy, _)| policy.promote.branch.is_some()) {
        let _ = std::fs::remove_file(path);
    } else if std::fs::read(&path).ok().as_deref() != Some(bytes) {
        let draft = path.with_extension(unique_name());
        let _ = std::fs::write(&draft, bytes).and_then(|()| std::fs::rename(&draft, &path));
    }
}

/// The branch that these keys name as main, if they name one.
pub(super) fn named_main(keys: &toml::Table) -> Option<String> {
    keys.get("main").and_then(toml::Value::as_str).map(str::to_owned)
}

pub(super) fn brings_a_gate(keys: &toml::Table) -> bool {
    keys.get("gate").is_some_and(|gate| gate.get("command").or(gate.get("checks")).is_some())
}

pub(super) fn committed_on(repo: &Repo, main: &str) -> PolicyPlace {
    PolicyPlace::Committed { main: main.into(), override_file: override_file(repo) }
}

pub(super) fn overlay(keys: &mut toml::Table, overrides: &toml::Table) {
    for (key, value) in overrides {
        match (keys.get_mut(key), value) {
            (Some(toml::Value::Table(inner)), toml::Value::Table(inner_overrides)) => overlay(inner, inner_overrides),
            _ => drop(keys.insert(key.clone(), value.clone())),
        }
    }
}

pub(super) fn read_file(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match std::fs::File::open(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        opened => opened.and_then(|file| file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes)),
    }
    .doing("read", path)?;
    Ok(Some(bytes))
}

fn main_name_file(repo: &Repo) -> PathBuf {
    repo.state_dir().join("main-branch")
}

/// The policy names main but is read from main, so the name that `init` found is kept beside the state.
pub fn remember_main(repo: &Repo, main: &str) -> Result<()> {
    let path = main_name_file(repo);
    std::fs::create_dir_all(repo.state_dir()).and_then(|()| std::fs::write(&path, main)).doing("write", &path)
}

/// The branch to read the policy from, before any policy has named it.
pub fn guess_main(repo: &Repo) -> Result<String> {
    let exists = |name: &str| repo.branch_tip(name).map(|tip| tip.is_some());
    let remembered = std::fs::read_to_string(main_name_file(repo)).unwrap_or_default();
    if exists(&remembered)? {
        return Ok(remembered);
    }
    let remote_default = repo.symbolic_target("refs/remotes/origin/HEAD")?.unwrap_or_default();
    let candidates = [remote_default.trim_start_matches("refs/remotes/origin/"), "main", "master", "trunk"];
    for name in candidates {
        if exists(name)? {
            return Ok(name.to_owned());
        }
    }
    let checked_out = repo.symbolic_target("HEAD")?.unwrap_or_default();
    match checked_out.strip_prefix("refs/heads/") {
        Some(name) if exists(name)? => Ok(name.to_owned()),
        Some(_) => Err(ConfigError::NoCommits.into()),
        None => Err(ConfigError::MainUnknown.into()),
    }
}
