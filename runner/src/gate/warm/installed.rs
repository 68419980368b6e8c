//! Finds the project's own files among installed dependencies, where an installer copied them instead of linking.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::kinds::is_real_folder;
use super::listing::Listing;
use crate::folder::entries_of;
use crate::gate::copies::normalized;

/// Whether the installed dependencies hold a copy of a file that has `changed`.
pub(super) fn copies_any_of(changed: &BTreeSet<String>, root: &Path, listing: &Listing, kept: &[PathBuf]) -> bool {
    if changed.is_empty() || kept.is_empty() {
        return false;
    }
    if kept.iter().any(|folder| has_local_python_package(&root.join(folder))) {
        return true;
    }
    let mut sources = listing.named("package.json").flat_map(|manifest| copied_node_packages(root, manifest));
    // A changed submodule stands for all the files in it.
    sources.any(|source| changed.iter().any(|path| Path::new(path).starts_with(&source) || source.starts_with(path)))
}

/// The tracked files that are in `folders` too, with the same name and contents, whatever put them there.
/// A folder that was copied whole is listed too, since a new file in it would be copied as well.
pub(super) fn copied_files<'a>(
    root: &Path,
    listing: &Listing,
    folders: impl Iterator<Item = &'a PathBuf>,
) -> BTreeSet<String> {
    let mut by_name: HashMap<&OsStr, Vec<&String>> = HashMap::new();
    for path in listing.tracked.keys() {
        by_name.entry(Path::new(path).file_name().unwrap_or_default()).or_default().push(path);
    }
    let mut sizes = HashMap::new();
    let mut copied = BTreeSet::new();
    let mut pending: Vec<PathBuf> = folders.map(|path| root.join(path)).filter(|path| is_real_folder(path)).collect();
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path());
                continue;
            }
            let Some(namesakes) = by_name.get(entry.file_name().as_os_str()) else { continue };
            // Empty files are alike by chance.
            let Some(size) = size_of_file(&entry.path()).filter(|size| *size > 0) else { continue };
            for &path in namesakes {
                let tracked_size = *sizes.entry(path).or_insert_with(|| size_of_file(&root.join(path)));
                if tracked_size == Some(size) && fs::read(root.join(path)).ok() == fs::read(entry.path()).ok() {
                    copied.insert(path.clone());
                }
            }
        }
    }
    let folders_above =
        |path: &String| Vec::from_iter(path.match_indices('/').map(|(slash, _)| path[..slash].to_owned()));
    let mut folders = BTreeSet::from_iter(copied.iter().flat_map(folders_above));
    folders.retain(|folder| {
        let inside = format!("{folder}/");
        let mut files =
            listing.tracked.range(inside.clone()..).map(|(path, _)| path).take_while(|path| path.starts_with(&inside));
        files.all(|path| copied.contains(path) || size_of_file(&root.join(path)) == Some(0))
    });
    copied.append(&mut folders);
    copied
}

/// What is in a `node_modules` as if it were a package, though no package manager put it there.
pub(super) fn false_packages(node_modules: &Path) -> Vec<PathBuf> {
    let name_of = |path: &Path| path.strip_prefix(node_modules).unwrap_or(path).to_string_lossy().into_owned();
    let mut packages = Vec::new();
    for entry in entries_of(node_modules) {
        if name_of(&entry).starts_with('@') && is_real_folder(&entry) {
            packages.extend(entries_of(&entry));
        } else if !name_of(&entry).starts_with('.') {
            packages.push(entry);
        }
    }
    // Npm lists what it has installed.
    let record = read_json(&node_modules.join(".package-lock.json"));
    let is_listed = |package: &Path| {
        let key = format!("node_modules/{}", name_of(package));
        record["packages"].as_object().is_none_or(|listed| listed.contains_key(&key))
    };
    packages
        .retain(|package| !(package.is_symlink() || (package.join("package.json").is_file() && is_listed(package))));
    packages
}

fn size_of_file(path: &Path) -> Option<u64> {
    path.symlink_metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
}

pub(super) fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default()
}

/// Installers record where a package came from, unless that was an index (PEP 610).
fn has_local_python_package(environment: &Path) -> bool {
    let versions = entries_of(&environment.join("lib"));
    let packages = versions.iter().flat_map(|version| entries_of(&version.join("site-packages")));
    packages.map(|package| read_json(&package.join("direct_url.json"))).any(|origin| {
        origin["url"].as_str().is_some_and(|url| url.starts_with("file:")) && origin["dir_info"]["editable"] != true
    })
}

/// The folders and archives that a manifest depends on by path, and that were not installed as links to them.
fn copied_node_packages(root: &Path, manifest: &Path) -> Vec<PathBuf> {
    let folder = manifest.parent().unwrap_or(Path::new(""));
    let manifest = read_json(&root.join(manifest));
    let sections = ["dependencies", "devDependencies", "optionalDependencies"];
    let mut sources = Vec::new();
    for (name, version) in sections.iter().filter_map(|section| manifest[section].as_object()).flatten() {
        let version = version.as_str().unwrap_or_default();
        let source = match version.strip_prefix("file:") {
            Some(path) => normalized(&folder.join(path)),
            None if version.starts_with("./") || version.starts_with("../") => normalized(&folder.join(version)),
            // Pnpm copies this one from somewhere in the workspace.
            None if manifest["dependenciesMeta"][name]["injected"] == true => PathBuf::new(),
            None => continue,
        };
        let mut places = folder.ancestors().map(|above| root.join(above).join("node_modules").join(name));
        let installed = places.find_map(|place| place.canonicalize().ok());
        if installed.is_some() && installed != root.join(&source).canonicalize().ok() {
            sources.push(source);
        }
    }
    sources
}
