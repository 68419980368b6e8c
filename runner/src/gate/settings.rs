//! The configuration of a slot's git folder: a copy of the user's, less what ties it to their checkout.
//!
//! It is no `include`, because git would judge each `includeIf` by the slot's path.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use super::tree::remove_folder;
use crate::error::{IoContext, Result};
use crate::git::{ConfigEntries, ConfigEntry, GitDir, Repo, is_tracked_in};
use crate::model::CommitId;
use crate::os;
use crate::text::quote;

/// Keys that begin like this say where the user's files, hooks and stores are, or how they are laid out.
const NOT_COPIED: [&str; 10] = [
    "core.bare",
    "core.hookspath",
    "core.repositoryformatversion",
    "core.sparsecheckout",
    "core.worktree",
    "extensions.",
    "hook.",
    "include.",
    "includeif.",
    "index.sparse",
];

/// A slot holds the whole tree, keeps its own LFS contents, and leaves nothing running.
const FIXED: [(&str, &str); 8] = [
    ("core.repositoryformatversion", "1"),
    ("core.bare", "false"),
    ("core.fsmonitor", "false"),
    ("core.ignorestat", "false"),
    ("core.sparsecheckout", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("lfs.storage", "lfs"),
];

impl ConfigEntry {
    fn new(key: &str, value: &str) -> Self {
        Self { key: key.into(), value: Some(value.into()) }
    }

    fn is_under(&self, prefix: &str) -> bool {
        self.key.starts_with(prefix.as_bytes())
    }

    fn is_copied(&self) -> bool {
        self.is_under("extensions.partialclone") || !NOT_COPIED.iter().any(|prefix| self.is_under(prefix))
    }

    fn write(&self, text: &mut Vec<u8>) {
        let is_dot = |byte: &u8| *byte == b'.';
        let (Some(first), Some(last)) = (self.key.iter().position(is_dot), self.key.iter().rposition(is_dot)) else {
            return;
        };
        text.push(b'[');
        text.extend(&self.key[..first]);
        if first < last {
            text.push(b' ');
            write_quoted(&self.key[first + 1..last], text);
        }
        text.extend(b"]\n\t");
        text.extend(&self.key[last + 1..]);
        if let Some(value) = &self.value {
            text.extend(b" = ");
            write_quoted(value, text);
        }
        text.push(b'\n');
    }
}

/// To git, a colon before the first slash means another host.
fn is_relative_path(address: &[u8]) -> bool {
    let first_part = address.split(|&byte| byte == b'/').next().unwrap_or_default();
    !first_part.is_empty() && !first_part.starts_with(b"~") && !first_part.contains(&b':')
}

fn write_quoted(words: &[u8], text: &mut Vec<u8>) {
    text.push(b'"');
    for &byte in words {
        match byte {
            b'\n' => text.extend(b"\\n"),
            b'"' | b'\\' => text.extend([b'\\', byte]),
            _ => text.push(byte),
        }
    }
    text.push(b'"');
}

/// The user's git configuration, as a slot needs to know and copy it.
pub(super) struct Settings(ConfigEntries);

impl Settings {
    pub(super) fn of(repo: &Repo, commit: &CommitId) -> Result<Self> {
        let mut settings = Self(repo.config_entries()?);
        settings.make_remotes_absolute(repo)?;
        settings.make_filters_absolute(repo, commit)?;
        Ok(settings)
    }

    /// A filter may name a file that only the user's checkout has, such as `.venv/bin/nbstripout`.
    fn make_filters_absolute(&mut self, repo: &Repo, commit: &CommitId) -> Result<()> {
        let mut overrides = Vec::new();
        let filters = self.all().filter(|setting| setting.is_under("filter."));
        let in_force = BTreeMap::from_iter(filters.filter_map(|setting| Some((&setting.key, setting.value.as_ref()?))));
        for (key, command) in in_force.into_iter().filter(|(_, command)| command.contains(&b'/')) {
            let Some(home) = repo.home_of_remotes()? else { break };
            let mut words = Vec::new();
            for word in String::from_utf8_lossy(command).split(' ') {
                let path = word.trim_matches(['"', '\'']).trim_start_matches("./");
                let is_there = word.contains('/') && Path::new(path).is_relative() && home.join(path).is_file();
                let is_only_there = is_there
                    && !is_tracked_in(&home, path.as_ref()).unwrap_or(false)
                    && repo.entry_at(&repo.tree_of(commit)?, path.into())?.is_none();
                let absolute = || quote(&home.join(path).to_string_lossy());
                words.push(if is_only_there { absolute() } else { word.to_owned() });
            }
            if words.join(" ") != String::from_utf8_lossy(command) {
                overrides.push(ConfigEntry { key: key.clone(), value: Some(words.join(" ").into()) });
            }
        }
        self.0.local.extend(overrides);
        Ok(())
    }

    /// A remote's address may be a path from the user's checkout, which leads nowhere from a slot.
    fn make_remotes_absolute(&mut self, repo: &Repo) -> Result<()> {
        let rewrites = self.all().filter(|setting| setting.is_under("url."));
        let aliases: Vec<Vec<u8>> = rewrites.filter_map(|setting| setting.value.clone()).collect();
        for setting in self.0.local.iter_mut().filter(|setting| setting.is_under("remote.")) {
            if (setting.key.ends_with(b".url") || setting.key.ends_with(b".pushurl"))
                && let Some(address) = &mut setting.value
                && is_relative_path(address)
                && !aliases.iter().any(|alias| address.starts_with(alias))
            {
                let start = repo.home_of_remotes()?.unwrap_or_else(|| repo.common_dir().to_owned());
                *address = start.join(os::os_str(address)).into_os_string().into_encoded_bytes();
            }
        }
        Ok(())
    }

    fn all(&self) -> impl Iterator<Item = &ConfigEntry> {
        self.0.global.iter().chain(&self.0.local)
    }

    pub(super) fn has(&self, prefix: &str) -> bool {
        self.all().any(|setting| setting.is_under(prefix))
    }

    pub(super) fn is_partial_clone(&self) -> bool {
        self.has("extensions.partialclone") || self.all().any(|setting| setting.key.ends_with(b".promisor"))
    }

    /// The settings that decide the bytes of a file on disk.
    pub(super) fn conversions(&self) -> Vec<u8> {
        let prefixes = ["filter.", "core.autocrlf", "core.eol", "core.symlinks", "core.attributesfile"];
        let mut text = Vec::new();
        for setting in self.all().filter(|setting| prefixes.iter().any(|prefix| setting.is_under(prefix))) {
            setting.write(&mut text);
        }
        text
    }

    /// Writes the configuration of the git folder that is to hold `commit`.
    pub(super) fn copy_to(&self, git_dir: &Path, commit: &CommitId) -> Result<()> {
        let mut own = Vec::from_iter(self.0.local.iter().filter(|setting| setting.is_copied()).cloned());
        own.extend(FIXED.map(|(key, value)| ConfigEntry::new(key, value)));
        if commit.as_str().len() == 64 {
            own.push(ConfigEntry::new("extensions.objectformat", "sha256"));
        }
        // A hook installer would write into the folder that all the user's repositories share.
        if self.0.global.iter().any(|setting| setting.is_under("core.hookspath")) {
            own.push(ConfigEntry::new("core.hookspath", &git_dir.join("hooks").to_string_lossy()));
        }
        write_file(git_dir, &own)?;
        if self.0.global.iter().any(|setting| setting.is_under("includeif.")) {
            let unseen = self.global_beyond(&GitDir(git_dir).config_entries()?);
            write_file(git_dir, &[unseen, own].concat())?;
        }
        Ok(())
    }

    /// The global settings that `other` does not get. No more are repeated than the order of a key's
    /// values demands, since some keys add up, as `http.extraHeader` does.
    fn global_beyond(&self, other: &ConfigEntries) -> Vec<ConfigEntry> {
        fn values<'a>(settings: &'a [ConfigEntry], key: &[u8]) -> Vec<&'a ConfigEntry> {
            settings.iter().filter(|setting| setting.key == key).collect()
        }
        let mut unseen = Vec::new();
        for (position, setting) in self.0.global.iter().enumerate() {
            let so_far = values(&self.0.global[..=position], &setting.key);
            if setting.is_copied() && !values(&other.global, &setting.key).starts_with(&so_far) {
                unseen.push(setting.clone());
            }
        }
        unseen
    }
}

/// For its owner alone, since a remote's address can hold a password.
pub(super) fn write_file(git_dir: &Path, settings: &[ConfigEntry]) -> Result<()> {
    let mut text = Vec::new();
    for setting in settings {
        setting.write(&mut text);
    }
    let path = git_dir.join("config");
    remove_folder(&path)?;
    os::create_private_file(&path).and_then(|mut file| file.write_all(&text)).doing("write", &path)
}
