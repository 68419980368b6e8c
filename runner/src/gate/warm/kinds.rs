//! The ignored files that stay in a slot without `gate.keep` naming them. docs/environment.md lists them too.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::config::Globs;
use crate::folder::entries_of;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Installed packages, with tools' caches among them.
    NodeModules,
    /// Other installed dependencies, and what installers leave beside them.
    Installed,
    /// A cache that tracks its own inputs, with finished programs in it that it does not.
    CargoTarget,
    /// Another cache that tracks its own inputs.
    Cache,
}

/// Known by how their path ends.
const BY_NAME: &[(&str, Kind)] = &[
    ("node_modules", Kind::NodeModules),
    (".husky/_", Kind::Installed),
    (".pnp.cjs", Kind::Installed),
    (".pnp.loader.mjs", Kind::Installed),
    (".pnpm-store", Kind::Installed),
    (".yarn/cache", Kind::Installed),
    (".yarn/install-state.gz", Kind::Installed),
    (".yarn/unplugged", Kind::Installed),
    ("package-lock.json", Kind::Installed),
    ("pnpm-lock.yaml", Kind::Installed),
    ("yarn.lock", Kind::Installed),
    ("uv.lock", Kind::Installed),
    ("poetry.lock", Kind::Installed),
    ("Gemfile.lock", Kind::Installed),
    (".bundle", Kind::Installed),
    ("vendor/bundle", Kind::Installed),
    (".gradle", Kind::Cache),
    (".mypy_cache", Kind::Cache),
    (".zig-cache", Kind::Cache),
];

/// Known by a file that they hold.
const BY_CONTENT: &[(&str, Kind)] = &[
    ("pyvenv.cfg", Kind::Installed),
    ("conda-meta/history", Kind::Installed),
    ("composer/installed.json", Kind::Installed),
    ("Manifest.lock", Kind::Installed),
    (".rustc_info.json", Kind::CargoTarget),
    ("debug/.fingerprint", Kind::CargoTarget),
    ("release/.fingerprint", Kind::CargoTarget),
];

/// The files that decide what gets installed, in any folder. They count whatever `gate.setup_inputs` lists.
const MANIFEST_NAMES: &[&str] = &[
    "package.json",
    "package-lock.json",
    "npm-shrinkwrap.json",
    ".npmrc",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    ".pnpmfile.cjs",
    "yarn.lock",
    ".yarnrc",
    ".yarnrc.yml",
    "bun.lock",
    "bun.lockb",
    "deno.{json,jsonc,lock}",
    "patches/*.patch",
    "*.prisma",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "*requirements*.{txt,in,lock}",
    "*constraints*.{txt,in}",
    "{requirements,constraints}/**/*.{txt,in}",
    "pylock*.toml",
    "uv.lock",
    "uv.toml",
    "poetry.lock",
    "pdm.lock",
    "Pipfile",
    "Pipfile.lock",
    ".python-version",
    "environment*.{yml,yaml}",
    "Gemfile",
    "Gemfile.lock",
    "composer.json",
    "composer.lock",
    "Podfile",
    "Podfile.lock",
];

pub(super) static MANIFESTS: LazyLock<Globs> = LazyLock::new(|| {
    Globs::new(MANIFEST_NAMES.iter().map(|name| format!("**/{name}")).collect()).expect("the table holds globs")
});

/// Whoever needs it makes it again, so a set-up that left one need not run again.
pub(super) const MADE_ON_DEMAND: &str = "__pycache__";

/// The hidden folders of `node_modules` that are the package manager's. The others are tools' caches.
const PACKAGE_MANAGER_FOLDERS: &[&str] = &[".bin", ".pnpm", ".pnpm-config", ".store", ".bun", ".deno"];

impl Kind {
    /// `depth` counts the untracked folders above `path`. Dependencies deep inside a build's output are
    /// part of that output.
    pub(super) fn of(path: &Path, depth: usize) -> Option<Self> {
        for (name, kind) in BY_NAME {
            if path.ends_with(name) && depth < name.split('/').count() {
                return Some(*kind);
            }
        }
        if depth == 0 && path.extension().is_some_and(|extension| extension == "egg-info") {
            return Some(Self::Installed);
        }
        if depth > 1 {
            return None;
        }
        BY_CONTENT.iter().find(|(file, _)| path.join(file).exists()).map(|(_, kind)| *kind)
    }
}

/// What tools other than the package manager have put in a `node_modules`.
pub(super) fn tool_caches(node_modules: &Path) -> Vec<PathBuf> {
    let mut entries = entries_of(node_modules);
    entries.retain(|entry| {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        let is_hidden_folder = name.starts_with('.') && entry.is_dir();
        name.ends_with(".tsbuildinfo") || (is_hidden_folder && !PACKAGE_MANAGER_FOLDERS.contains(&&*name))
    });
    entries
}

/// False for a link to a folder, which could lead out of the slot.
pub(super) fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}
