//! The files that main tracks, as seen from one of its folders.

use std::collections::BTreeMap;

use land_runner::config::Globs;
use land_runner::git::Repo;
use land_runner::model::CommitId;
use land_runner::text::{decode_lossy, quote};

use crate::coordination::pattern::escape;
use crate::error::Result;

pub(super) struct Files<'a> {
    repo: &'a Repo,
    commit: &'a CommitId,
    /// Each path, and whether it is executable.
    tracked: BTreeMap<String, bool>,
}

impl<'a> Files<'a> {
    pub(super) fn of(repo: &'a Repo, commit: &'a CommitId) -> Result<Self> {
        let changes = repo.changes(None, &repo.tree_of(commit)?)?.into_iter();
        // A policy has no way to name a path that is not UTF-8.
        let tracked = changes.filter_map(|change| {
            Some((String::from_utf8(change.path.to_vec()).ok()?, change.new?.mode.is_executable()))
        });
        Ok(Self { repo, commit, tracked: tracked.collect() })
    }

    pub(super) fn root(&'a self) -> Folder<'a> {
        Folder { files: self, prefix: String::new() }
    }
}

/// The names and globs that its methods take and give start from the folder.
#[derive(Clone)]
pub(super) struct Folder<'a> {
    files: &'a Files<'a>,
    /// Its path with a `/` at the end. The root's is empty.
    prefix: String,
}

impl<'a> Folder<'a> {
    pub(super) fn path(&self) -> &str {
        self.prefix.trim_end_matches('/')
    }

    pub(super) fn is_root(&self) -> bool {
        self.prefix.is_empty()
    }

    pub(super) fn is_above(&self, other: &Self) -> bool {
        self.prefix != other.prefix && other.prefix.starts_with(&self.prefix)
    }

    pub(super) fn inside(&self, path: &str) -> Self {
        Self { files: self.files, prefix: format!("{}{path}/", self.prefix) }
    }

    /// Every file in it, at any depth.
    pub(super) fn files(&self) -> impl Iterator<Item = &'a str> {
        let paths = self.files.tracked.range(self.prefix.clone()..);
        paths.map_while(|(path, _)| path.strip_prefix(&self.prefix))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.files.tracked.contains_key(&format!("{}{name}", self.prefix))
    }

    pub(super) fn has_executable(&self, name: &str) -> bool {
        self.files.tracked.get(&format!("{}{name}", self.prefix)) == Some(&true)
    }

    pub(super) fn has_match(&self, glob: &str) -> bool {
        Globs::new(vec![glob.into()]).is_ok_and(|glob| self.files().any(|path| glob.matches(path)))
    }

    /// A file's text, which is empty if there is no such file.
    pub(super) fn read(&self, name: &str) -> String {
        let Files { repo, commit, .. } = self.files;
        let bytes = self.has(name).then(|| repo.file_at(commit, &format!("{}{name}", self.prefix)).ok()?).flatten();
        decode_lossy(&bytes.unwrap_or_default()).into_owned()
    }

    /// A file of JSON, which may have comments. It is `null` if it cannot be read.
    pub(super) fn read_json(&self, name: &str) -> serde_json::Value {
        jsonc_parser::parse_to_serde_value(&self.read(name), &Default::default()).unwrap_or_default()
    }

    /// The same glob, from the repository's root.
    pub(super) fn glob_from_root(&self, glob: &str) -> String {
        format!("{}{glob}", escape(&self.prefix))
    }

    /// The same command, for a shell that starts at the repository's root.
    pub(super) fn command_from_root(&self, command: &str) -> String {
        if self.is_root() { command.into() } else { format!("cd {} && {command}", quote(self.path())) }
    }
}
