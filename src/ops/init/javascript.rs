//! What `package.json` and `deno.json` say of how a project is installed and tested.

use super::folder::Folder;
use super::signs::Sign;

pub(super) const NPM_LOCK_FILES: &[&str] = &["package-lock.json", "npm-shrinkwrap.json"];
pub(super) const BUN_LOCK_FILES: &[&str] = &["bun.lock", "bun.lockb"];
const DENO_MANIFESTS: &[&str] = &["deno.json", "deno.jsonc"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manager {
    Npm,
    Pnpm,
    Yarn1,
    /// Version 2 or later.
    Yarn,
    Bun,
    Deno,
}

/// Most telling first. A `package-lock.json` is often left over from before a move to another manager.
const BY_FILE: &[(Sign, Manager)] = &[
    (Sign::Has(&["pnpm-lock.yaml"]), Manager::Pnpm),
    (Sign::Has(BUN_LOCK_FILES), Manager::Bun),
    (Sign::Any(&[Sign::Holds("yarn.lock", "__metadata:"), Sign::Has(&[".yarnrc.yml"])]), Manager::Yarn),
    (Sign::Has(&["yarn.lock"]), Manager::Yarn1),
    (Sign::Has(NPM_LOCK_FILES), Manager::Npm),
    (Sign::Has(&["pnpm-workspace.yaml"]), Manager::Pnpm),
    (Sign::Has(&["bunfig.toml"]), Manager::Bun),
    (Sign::Has(&["deno.lock"]), Manager::Deno),
];

impl Manager {
    pub(super) fn of(folder: &Folder<'_>) -> Option<Self> {
        let has_deno_manifest = Sign::Has(DENO_MANIFESTS).is_in(folder);
        if !folder.has("package.json") {
            return has_deno_manifest.then_some(Self::Deno);
        }
        let manifest = folder.read_json("package.json");
        Some(match manifest["packageManager"].as_str().and_then(|named| named.split_once('@')) {
            Some(("npm", _)) => Self::Npm,
            Some(("pnpm", _)) => Self::Pnpm,
            Some(("yarn", version)) if version.starts_with("1.") => Self::Yarn1,
            Some(("yarn", _)) => Self::Yarn,
            Some(("bun", _)) => Self::Bun,
            _ => match BY_FILE.iter().find(|(sign, _)| sign.is_in(folder)) {
                Some((_, manager)) => *manager,
                None if has_deno_manifest && test_script(folder).is_none() => Self::Deno,
                None => Self::Npm,
            },
        })
    }
}

/// `None` also for a script that only prints something, as the one that `npm init` writes does.
pub(super) fn test_script(folder: &Folder<'_>) -> Option<String> {
    let script = folder.read_json("package.json")["scripts"]["test"].as_str()?.to_owned();
    let only_talks = |step: &str| matches!(step.split_whitespace().next(), None | Some("echo" | "true" | "exit" | ":"));
    (!script.split(['&', ';']).all(only_talks)).then_some(script)
}

pub(super) fn is_workspace(folder: &Folder<'_>) -> bool {
    folder.read_json("package.json").get("workspaces").is_some()
        || Sign::Holds("pnpm-workspace.yaml", "packages:").is_in(folder)
}

pub(super) fn has_member_with_tests(folder: &Folder<'_>) -> bool {
    let mut members = folder.files().filter_map(|path| path.strip_suffix("/package.json"));
    is_workspace(folder) && members.any(|member| test_script(&folder.inside(member)).is_some())
}

/// Deno also runs the scripts of `package.json` as tasks.
pub(super) fn has_deno_task(folder: &Folder<'_>) -> bool {
    DENO_MANIFESTS.iter().any(|name| !folder.read_json(name)["tasks"]["test"].is_null())
        || test_script(folder).is_some()
}

pub(super) fn npm_install(folder: &Folder<'_>) -> Option<String> {
    if Sign::Has(NPM_LOCK_FILES).is_in(folder) {
        return Some("npm ci".into());
    }
    let manifest = folder.read_json("package.json");
    let has_packages = ["dependencies", "devDependencies", "workspaces"].iter().any(|key| manifest.get(key).is_some());
    has_packages.then(|| "npm install --no-package-lock".into())
}
