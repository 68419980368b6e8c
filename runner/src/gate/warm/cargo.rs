//! The parts of cargo's target folder that cargo never brings up to date.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::kinds::{Kind, is_real_folder};
use super::listing::Listing;
use crate::folder::entries_of;
use crate::gate::copies::normalized;

/// Cargo's own records and intermediate files.
const OWN: &[&str] = &[".rustc_info.json", "CACHEDIR.TAG", ".fingerprint", "build", "deps", "incremental"];

#[derive(Default)]
pub(super) struct Contents {
    /// Such as `target/debug`.
    profiles: Vec<PathBuf>,
    /// Finished programs and libraries, which outlive their sources. They are links to files that stay.
    pub programs: Vec<PathBuf>,
    /// What tests, scripts and other tools have put there.
    pub strangers: Vec<PathBuf>,
}

impl Contents {
    pub(super) fn of(target: &Path) -> Self {
        let mut contents = Self::default();
        contents.add(target);
        contents
    }

    fn add(&mut self, folder: &Path) {
        for entry in entries_of(folder) {
            if is_profile(&entry) {
                self.add_profile(entry);
            } else if is_real_folder(&entry) && entries_of(&entry).iter().any(|inner| is_profile(inner)) {
                // The folder of one platform, or of a tool that runs cargo.
                self.add(&entry);
            } else if entry.is_dir() || !is_own(&entry) {
                self.strangers.push(entry);
            }
        }
    }

    fn add_profile(&mut self, profile: PathBuf) {
        for entry in entries_of(&profile).into_iter().filter(|entry| !is_own(entry)) {
            if !is_real_folder(&entry) {
                self.programs.push(entry);
            } else if entry.ends_with("examples") {
                self.programs.extend(entries_of(&entry).into_iter().filter(|file| without_hash(file).is_none()));
            } else {
                self.strangers.push(entry);
            }
        }
        self.profiles.push(profile);
    }
}

fn is_profile(folder: &Path) -> bool {
    is_real_folder(folder) && folder.join(".fingerprint").is_dir()
}

fn is_own(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    OWN.contains(&&*name) || name.starts_with(".cargo-")
}

/// `name` for `name-0123456789abcdef`, with any extensions.
fn without_hash(path: &Path) -> Option<&str> {
    let (name, hash) = path.file_name()?.to_str()?.split('.').next()?.rsplit_once('-')?;
    if hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()) { Some(name) } else { None }
}

/// Whether a changed file makes a pair of `name.rs` and `name/mod.rs`. Cargo watches only the one that it has compiled.
pub(super) fn has_module_twice(changed: &BTreeSet<String>, listing: &Listing) -> bool {
    let mut modules = changed.iter().filter_map(|path| path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs")));
    modules.any(|name| [".rs", "/mod.rs"].iter().all(|end| listing.tracked.contains_key(&format!("{name}{end}"))))
}

/// The folders of the project's own build scripts that are about to run again. Cargo would leave in them
/// the files that the script no longer writes.
pub(super) fn outdated_script_outputs(
    root: &Path,
    listing: &Listing,
    kept: &[PathBuf],
    changed: &BTreeSet<String>,
) -> Vec<PathBuf> {
    let targets = kept.iter().map(|path| root.join(path)).filter(|path| is_real_folder(path));
    let runs: Vec<PathBuf> = targets
        .filter(|path| Kind::of(path, 0) == Some(Kind::CargoTarget))
        .flat_map(|target| Contents::of(&target).profiles)
        .map(|profile| profile.join("build"))
        .filter(|build| is_real_folder(build))
        .flat_map(|build| entries_of(&build))
        .filter(|run| !entries_of(&run.join("out")).is_empty())
        .collect();
    if runs.is_empty() {
        return runs;
    }
    let packages: Vec<Package> = listing.named("Cargo.toml").filter_map(|path| Package::at(&root.join(path))).collect();
    let changed: Vec<PathBuf> = changed.iter().map(|path| root.join(path)).collect();
    let is_outdated = |run: &PathBuf| {
        let owners = packages.iter().filter(|package| without_hash(run) == Some(&package.name));
        let mut inputs = owners.flat_map(|package| package.script_inputs(run));
        // A changed submodule stands for all the files in it.
        inputs.any(|input| changed.iter().any(|path| path.starts_with(&input) || input.starts_with(path)))
    };
    runs.into_iter().filter(is_outdated).collect()
}

struct Package {
    name: String,
    folder: PathBuf,
    script: PathBuf,
}

impl Package {
    fn at(manifest: &Path) -> Option<Self> {
        let table: toml::Table = fs::read_to_string(manifest).ok()?.parse().ok()?;
        let package = table.get("package")?;
        let folder = manifest.parent()?.to_owned();
        let script = folder.join(package.get("build").and_then(toml::Value::as_str).unwrap_or("build.rs"));
        Some(Self { name: package.get("name")?.as_str()?.to_owned(), folder, script })
    }

    /// The paths that one run of its build script said it depends on, or else the whole package.
    fn script_inputs(&self, run: &Path) -> Vec<PathBuf> {
        let output = fs::read_to_string(run.join("output")).unwrap_or_default();
        let named = output.lines().filter_map(|line| line.split_once(":rerun-if-changed="));
        let mut inputs: Vec<PathBuf> = named.map(|(_, path)| normalized(&self.folder.join(path))).collect();
        if !output.contains(":rerun-if-") {
            inputs.push(self.folder.clone());
        }
        inputs.push(normalized(&self.script));
        inputs
    }
}
