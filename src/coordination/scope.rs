//! From what a user typed, in any folder, to scopes from the repository's root.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use land_runner::config::{Globs, Policy};
use land_runner::git::Repo;
use serde::{Deserialize, Serialize};

use super::named::Named;
use super::pattern::{LONGEST_PATTERN, Pattern, escape};
use super::shared;
use crate::caller::Caller;
use crate::error::{Error, PathFlaw, Result, ScopeError};

const MOST_SCOPES: usize = 1000;

/// A file, a folder or a glob.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Area {
    /// As it is shown. The whole repository is `.`.
    pub scope: String,
    /// With real names escaped, and `/**` after a folder.
    pub glob: String,
    /// The hot classes that it has a member of, each with its patterns.
    pub classes: BTreeMap<String, Vec<String>>,
}

impl Area {
    pub fn file(path: &str) -> Self {
        Self { scope: path.into(), glob: escape(path), classes: BTreeMap::new() }
    }

    pub fn pattern(&self) -> Pattern {
        stored_pattern(&self.glob)
    }
}

/// For a glob that was checked before it was stored.
pub fn stored_pattern(glob: &str) -> Pattern {
    Pattern::parse(glob).unwrap_or_else(|_| Pattern::literal(glob))
}

#[derive(Debug, Default)]
pub struct Scopes {
    pub areas: Vec<Area>,
    pub named: Vec<Named>,
}

fn bad(text: &str, flaw: PathFlaw) -> Error {
    ScopeError::BadPath { text: text.into(), flaw }.into()
}

impl Scopes {
    /// Repeats are dropped.
    pub fn parse(caller: &Caller, typed: &[String]) -> Result<Self> {
        if typed.len() > MOST_SCOPES {
            return Err(ScopeError::TooMany { given: typed.len() }.into());
        }
        let roots = caller.project.repo.worktree_roots();
        let mut scopes = Self::default();
        for text in typed {
            if text.trim().is_empty() || text.contains('\0') {
                return Err(bad(text, PathFlaw::Empty));
            } else if text.len() > LONGEST_PATTERN {
                return Err(bad(&land_runner::text::shorten(text, 40), PathFlaw::TooLong));
            } else if Named::is_meant_by(text) && !caller.folder.join(text).exists() {
                let named = Named::parse(text)?;
                scopes.named.extend((!scopes.named.contains(&named)).then_some(named));
            } else {
                let area = area(caller, &roots, text)?;
                scopes.areas.extend((!scopes.areas.contains(&area)).then_some(area));
            }
        }
        Ok(scopes)
    }

    /// Like `parse`, for a command that needs at least one, and their hot classes.
    pub fn with_classes(caller: &Caller, policy: &Policy, typed: &[String]) -> Result<Self> {
        if typed.is_empty() {
            return Err(ScopeError::NoneGiven.into());
        }
        let mut scopes = Self::parse(caller, typed)?;
        let shared = &policy.claims.shared;
        let mut tracked = None;
        for (class, globs) in &policy.claims.hot {
            let mut members = Vec::from_iter(globs.patterns().iter().map(|glob| Globs::from_root(glob).to_owned()));
            members.retain(|glob| !shared::covers(shared, glob));
            for area in scopes.areas.iter_mut().filter(|area| !shared::covers(shared, &area.glob)) {
                if has_member(&caller.project.repo, &area.pattern(), &members, shared, &mut tracked)? {
                    area.classes.insert(class.clone(), members.clone());
                }
            }
        }
        Ok(scopes)
    }
}

/// Any folder could come to hold a `**/package.json`; it counts only if it has one.
fn has_member(
    repo: &Repo,
    area: &Pattern,
    members: &[String],
    shared: &Globs,
    tracked: &mut Option<Vec<String>>,
) -> Result<bool> {
    for member in members.iter().map(|glob| stored_pattern(glob)).filter(|member| member.overlaps(area)) {
        if area.is_literal() || member.is_literal() || member.covers(&area.anchor()) {
            return Ok(true);
        }
        let files = match tracked {
            Some(files) => files,
            None => tracked.insert(repo.tracked_files()?),
        };
        let anchor = area.anchor();
        let is_in_both = |file: &&String| file.starts_with(&anchor) && member.covers(file) && area.covers(file);
        if files.iter().filter(is_in_both).any(|file| !shared.matches(file)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn area(caller: &Caller, roots: &[PathBuf], text: &str) -> Result<Area> {
    let repo = &caller.project.repo;
    // A bare repository has no folders, so a relative path can only be from the root.
    let bare_root = repo.work_tree().is_none().then_some(&caller.folder).filter(|_| Path::new(text).is_relative());
    let within = |(real, rest): (PathBuf, Vec<String>)| {
        let root = roots
            .iter()
            .chain(bare_root)
            .filter(|root| real.starts_with(root))
            .max_by_key(|root| root.as_os_str().len())?;
        let inside = real.strip_prefix(root).ok()?.to_string_lossy().into_owned();
        Some((real.is_dir() && rest.is_empty(), inside, rest))
    };
    let typed = caller.folder.join(text);
    // A link that leads out of the repository is still a file of it.
    let found = within(locate(&typed, |_| true))
        .or_else(|| within(locate(&typed, |link| !roots.iter().any(|root| link.starts_with(root)))));
    let Some((is_folder, inside, rest)) = found else {
        return Err(ScopeError::OutsideRepository { text: text.to_string() }.into());
    };
    let join = |start: String| {
        Vec::from_iter([start].into_iter().filter(|start| !start.is_empty()).chain(rest.iter().cloned())).join("/")
    };
    let (mut glob, scope) = (join(escape(&inside)), join(inside));
    if scope.split('/').any(|name| name == ".git") {
        return Err(bad(text, PathFlaw::InGitFolder));
    }
    if is_folder || text.ends_with('/') {
        glob += "/**";
    }
    Pattern::parse(&glob).map_err(|fault| bad(text, PathFlaw::TooWide { reason: fault.to_string() }))?;
    Ok(Area { scope: if scope.is_empty() { ".".into() } else { scope }, glob, classes: BTreeMap::new() })
}

/// The part of an absolute path that exists, with the links resolved that `follows` allows, and the names after it.
fn locate(path: &Path, follows: impl Fn(&Path) -> bool) -> (PathBuf, Vec<String>) {
    let (mut real, mut rest) = (PathBuf::new(), Vec::new());
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if rest.is_empty() => drop(real.pop()),
            Component::ParentDir => drop(rest.pop()),
            _ => match real.join(part) {
                next if !rest.is_empty() || next.symlink_metadata().is_err() => {
                    rest.push(part.as_os_str().to_string_lossy().into_owned());
                }
                next if next.is_symlink() && follows(&next) => real = next.canonicalize().unwrap_or(next),
                // Where names ignore case, the file system knows the true spelling.
                next if land_runner::os::IS_MACOS && !next.is_symlink() => real = next.canonicalize().unwrap_or(next),
                next => real = next,
            },
        }
    }
    (real, rest)
}
