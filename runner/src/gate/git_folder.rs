//! A slot's own git folder. It borrows the user's objects and has copies of all else, so that
//! whatever git is told to do in the slot stays in the slot.

use std::fs;
use std::path::{Path, PathBuf};

use super::keys::copy_keys;
use super::mirror::mirror;
use super::settings::Settings;
use super::tree::remove_folder;
use crate::error::{IoContext, Result};
use crate::git::{RefEdit, Repo};
use crate::model::CommitId;
use crate::os;
use crate::text::sha256_hex;

const ALTERNATES: &str = "objects/info/alternates";
/// Stands for the filters and attributes under which the files were written.
const CONVERSIONS: &str = "land-conversions";
const COPIED_FILES: [&str; 4] = ["info/attributes", "info/exclude", "info/grafts", "shallow"];
/// The refs below these belong to the user's worktree, or to us.
const PRIVATE_REFS: [&str; 4] = ["refs/bisect/", "refs/worktree/", "refs/rewritten/", "refs/land/"];

/// Starts one whose `HEAD` is `commit`. It is whole after `refresh`.
pub(super) fn create(git_dir: &Path, commit: &CommitId) -> Result<()> {
    write(&git_dir.join("HEAD"), format!("{commit}\n"))
}

/// Brings it up to date with the user's repository. The result says whether files would now be
/// written otherwise than the last time, as after `git-crypt unlock`.
pub(super) fn refresh(git_dir: &Path, repo: &Repo, settings: &Settings, commit: &CommitId) -> Result<bool> {
    for name in ["objects", "lfs", "refs", "logs"] {
        remove_folder(&git_dir.join(name))?;
    }
    for name in ["objects/pack", "refs/heads", "refs/tags", "hooks", "info"] {
        fs::create_dir_all(git_dir.join(name)).doing("create", git_dir.join(name))?;
    }
    write(&git_dir.join(ALTERNATES), format!("{}\n", repo.common_dir().join("objects").display()))?;
    for name in COPIED_FILES {
        mirror(&repo.common_dir().join(name), &git_dir.join(name))?;
    }
    copy_keys(git_dir, repo, settings.has("filter."))?;
    copy_refs(git_dir, repo)?;
    settings.copy_to(git_dir, commit)?;

    let attributes = fs::read(git_dir.join("info/attributes")).unwrap_or_default();
    let conversions = sha256_hex([settings.conversions(), attributes].concat());
    let have_changed = fs::read_to_string(git_dir.join(CONVERSIONS)).is_ok_and(|last| last != conversions);
    write(&git_dir.join(CONVERSIONS), conversions)?;
    Ok(have_changed)
}

/// One file holds them all, whatever their number and the format that the user keeps them in.
fn copy_refs(git_dir: &Path, repo: &Repo) -> Result<()> {
    let mut packed = Vec::new();
    for found in repo.all_refs()? {
        if found.name == b"refs/stash" || PRIVATE_REFS.iter().any(|prefix| found.name.starts_with(prefix.as_bytes())) {
            continue;
        }
        match &found.symbolic_target {
            None => packed.extend([&found.id[..], b" ", &found.name, b"\n"].concat()),
            Some(target) => write(&git_dir.join(os::os_str(&found.name)), [b"ref: ", &target[..], b"\n"].concat())?,
        }
    }
    write(&git_dir.join("packed-refs"), packed)
}

fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, content)).doing("write", path)
}

/// The common git folder of the repository that it borrows from.
pub(super) fn lender(git_dir: &Path) -> Option<PathBuf> {
    let objects = fs::read_to_string(git_dir.join(ALTERNATES)).ok()?;
    Some(Path::new(objects.trim_end_matches('\n')).parent()?.to_owned())
}

fn pin_name(slot_name: &str) -> String {
    format!("refs/land/slots/{slot_name}")
}

/// Keeps the user's `git gc` from pruning the commit that a slot holds, which may be on no branch.
pub(super) fn pin(repo: &Repo, slot_name: &str, commit: &CommitId) -> Result<()> {
    let name = pin_name(slot_name);
    if repo.uses_reftable() {
        // One lock covers all refs there, so it must be on record as ours.
        return repo.transaction(&[RefEdit::set(&name, commit.as_str())]).commit();
    }
    let set = || repo.set_own_ref(&name, commit);
    // Only the slot's owner writes this ref, so a lock that stays was left by a git of ours that was killed.
    set().or_else(|_| {
        remove_folder(&repo.common_dir().join(format!("{name}.lock")))?;
        set()
    })
}

pub(super) fn unpin(repo: &Repo, slot_name: &str) -> Result<()> {
    repo.transaction(&[RefEdit::delete(&pin_name(slot_name))]).commit()
}
