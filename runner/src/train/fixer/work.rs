//! Reads what a fixer has left, for the core to judge.

use std::collections::BTreeSet;

use land_core::repair::{Edit, Guards, Work, holds_for, is_renamed_test};

use super::start::Start;
use crate::config::{POLICY_FILE, Policy};
use crate::error::Result;
use crate::git::{Repo, TreeEntry};
use crate::model::{Hold, TreeId};

pub(super) fn read(repo: &Repo, start: &Start, left: &TreeId) -> Result<Work> {
    let (staging, given) = (repo.tree_of(&start.staging)?, repo.tree_of(&start.commit)?);
    let text = |file: Option<TreeEntry>| -> Result<Option<String>> {
        let Some(file) = file.filter(|file| !file.mode.is_tree()) else { return Ok(None) };
        let bytes = if file.mode.is_commit() { file.id.to_string().into_bytes() } else { repo.read_blob(file.id)? };
        Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
    };
    let mut deleted_by_entry = repo.changes(Some(&staging), &given)?;
    deleted_by_entry.retain(|change| change.new.is_none());

    let mut work = Work { is_changed: *left != given, is_empty: *left == staging, ..Work::default() };
    let changed = repo.changes(Some(&given), left)?.into_iter().map(|change| change.path);
    for name in BTreeSet::from_iter(changed.chain(start.unmerged.keys().map(|name| name.as_str().into()))) {
        let path = name.to_string();
        let [on_staging, before, after] = [&staging, &given, left].map(|tree| repo.entry_at(tree, name.as_ref()));
        let (before, after) = (before?, after?);
        let sides = start.unmerged.get(&path).map(|versions| [versions.ours, versions.theirs]);
        if after.is_some_and(|file| file.mode.is_commit()) && !sides.is_some_and(|sides| sides.contains(&after)) {
            work.moved_submodules.push(path.clone());
        }
        let mut edit = Edit {
            path,
            on_staging: text(on_staging?)?,
            given: text(before)?,
            left: text(after)?,
            sides: sides.map(|[ours, theirs]| Ok::<_, crate::Error>([text(ours)?, text(theirs)?])).transpose()?,
            is_executable: before.is_some_and(|file| file.mode.is_executable()),
        };
        if let (None, Some(new)) = (&edit.on_staging, &edit.given) {
            for deleted in &deleted_by_entry {
                let old = text(deleted.old)?.filter(|old| is_renamed_test(&deleted.path.to_string(), old, new));
                edit.on_staging = edit.on_staging.or(old);
            }
        }
        work.edits.push(edit);
    }
    Ok(work)
}

pub(super) fn holds(policy: &Policy, work: &Work) -> Vec<Hold> {
    let checks = policy.checks();
    let of_checks = checks.iter().flat_map(|check| [Some(&check.command), check.rerun.as_ref()]).flatten();
    let others = [&policy.gate.setup, &policy.promote.command, &policy.fix.command].into_iter().flatten();
    let others = others.chain(&policy.notify.command).chain(policy.regenerate.iter().map(|rule| &rule.command));
    let guards = Guards {
        commands: of_checks.chain(others).map(ToString::to_string).chain([policy.gate.launcher.join(" ")]).collect(),
        is_listed: &|path| {
            path == POLICY_FILE || policy.gate.env_file.as_deref() == Some(path) || policy.review.paths.matches(path)
        },
    };
    holds_for(&work.edits, &guards)
}
