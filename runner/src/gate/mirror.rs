//! Makes one small folder equal to another.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::tree::remove_folder;
use crate::error::{IoContext, Result};
use crate::folder::entries_of;

/// Leaves the names in `spared` alone, on both sides. A file that is equal already is not written
/// again, so a reader never finds it missing. No link in `to` is followed.
pub(super) fn mirror_folder(from: &Path, to: &Path, spared: &[&str]) -> Result<()> {
    if to.is_symlink() || !to.is_dir() {
        remove_folder(to)?;
        fs::create_dir_all(to).doing("create", to)?;
    }
    let names_in = |folder: &Path| {
        let names = entries_of(folder).into_iter().filter_map(|path| Some(path.file_name()?.to_owned()));
        Vec::from_iter(names.filter(|name| !spared.iter().any(|spared| name == spared)))
    };
    let wanted = names_in(from);
    for name in names_in(to).iter().filter(|name| !wanted.contains(name)) {
        remove_folder(&to.join(name))?;
    }
    wanted.iter().try_for_each(|name| mirror(&from.join(name), &to.join(name)))
}

/// Makes `to` the file or folder that `from` is, or removes it if there is none.
pub(super) fn mirror(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return mirror_folder(from, to, &[]);
    }
    if !from.is_file() {
        return remove_folder(to);
    }
    if to.is_symlink() || fs::read(to).ok() != fs::read(from).ok() {
        remove_folder(to)?;
        fs::copy(from, to).doing("copy", from)?;
    }
    copy_time(from, to).doing("write", to)
}

/// The files that differ between two folders, or are in only one, as paths from there.
pub(super) fn differences(one: &Path, other: &Path, spared: &[&str]) -> Vec<PathBuf> {
    let entries = [entries_of(one), entries_of(other)].concat();
    let mut names: BTreeSet<_> = entries.iter().filter_map(|path| path.file_name()).collect();
    names.retain(|name| !spared.iter().any(|spared| name == spared));
    let mut found = Vec::new();
    for name in names {
        let pair = [one.join(name), other.join(name)];
        if pair.iter().any(|path| path.is_symlink()) || fs::read(&pair[0]).ok() != fs::read(&pair[1]).ok() {
            found.push(name.into());
        } else {
            found.extend(differences(&pair[0], &pair[1], &[]).iter().map(|inner| Path::new(name).join(inner)));
        }
    }
    found
}

/// Git tells by the time of its index which files may have changed unnoticed in that same second.
fn copy_time(from: &Path, to: &Path) -> io::Result<()> {
    File::open(to)?.set_modified(from.metadata()?.modified()?)
}
