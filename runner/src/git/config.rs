//! Reading and editing git's configuration, through git.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::command::Git;
use super::git_dir::GitDir;
use super::repo::Repo;
use crate::error::Result;

/// One key of git's configuration, with one value.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ConfigEntry {
    pub key: Vec<u8>,
    /// `None` for a key that stands alone, which means true.
    pub value: Option<Vec<u8>>,
}

/// All that git reads for one repository, in its order.
#[derive(Default)]
pub(crate) struct ConfigEntries {
    /// From the system's files and the user's own, which every repository reads.
    pub global: Vec<ConfigEntry>,
    pub local: Vec<ConfigEntry>,
}

fn list(git: Git) -> Result<ConfigEntries> {
    let listing = git.args(["config", "--list", "--show-scope", "-z"]).run()?.stdout;
    let mut entries = ConfigEntries::default();
    for [scope, record] in Vec::from_iter(listing.split(|&byte| byte == 0)).as_chunks().0 {
        let mut parts = record.splitn(2, |&byte| byte == b'\n').map(<[u8]>::to_vec);
        let entry = ConfigEntry { key: parts.next().unwrap_or_default(), value: parts.next() };
        match *scope {
            b"local" | b"worktree" => entries.local.push(entry),
            b"command" => {}
            _ => entries.global.push(entry),
        }
    }
    Ok(entries)
}

/// A change to one configuration file.
pub enum ConfigEdit {
    /// Adds a value, after any that the key has.
    Add { key: String, value: String },
    /// Removes the key's values that match a regular expression.
    Remove { key: String, value_pattern: String },
}

impl ConfigEdit {
    /// Returns the arguments of `git config` that make this change.
    pub fn arguments(&self) -> [&str; 3] {
        match self {
            Self::Add { key, value } => ["--add", key, value],
            Self::Remove { key, value_pattern } => ["--unset-all", key, value_pattern],
        }
    }
}

impl GitDir<'_> {
    /// Lists this repository's whole configuration.
    pub(crate) fn config_entries(self) -> Result<ConfigEntries> {
        list(self.git())
    }
}

impl Repo {
    /// Lists the whole configuration.
    pub(crate) fn config_entries(&self) -> Result<ConfigEntries> {
        list(self.git())
    }

    /// Returns the last value of a key.
    pub fn config_value(&self, key: &str) -> Result<Option<String>> {
        Ok(self.git().args(["config", "--get", key]).ask()?.map(|output| output.text()))
    }

    /// Says whether a boolean key is set, and true.
    pub(super) fn config_is_true(&self, key: &str) -> Result<bool> {
        let answer = self.git().args(["config", "--type=bool", "--get", key]).ask()?;
        Ok(answer.is_some_and(|answer| answer.text() == "true"))
    }

    /// Lists the `includeIf` keys in `file` whose path matches a regular expression.
    pub fn conditional_includes(&self, file: &Path, path_pattern: &str) -> Result<Vec<String>> {
        let search = ["-z", "--name-only", "--get-regexp", r"^includeif\..*\.path$", path_pattern];
        let keys = self.git().args(["config", "--file"]).arg(file).args(search).ask()?;
        Ok(keys.map(|output| output.records()).unwrap_or_default())
    }

    /// Changes one configuration file.
    pub fn edit_config(&self, file: &Path, edit: &ConfigEdit) -> Result<()> {
        self.git().args(["config", "--file"]).arg(file).args(edit.arguments()).run().map(drop)
    }
}
