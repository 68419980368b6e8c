//! Choosing the pairs that need a merge, merging them, and sorting the results.
//!
//! Two sides are each put on top of staging before they meet, as in a train. So neither is blamed
//! for what has landed between their starts.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use land_runner::Project;
use land_runner::config::Policy;
use land_runner::conflicts::{ByRule, Rules, settle_by_rule};
use land_runner::git::{Draft, Edit, Merged, Overlay, Worktree};
use land_runner::model::{CommitId, Target, TargetId};
use land_runner::project::targets::Targets;
use schemars::JsonSchema;
use serde::Serialize;

use super::crowds::Crowds;
use super::footprint::{Footprint, GitPath};
use super::merges::merge_pairs;
use super::parallel;
use super::sides::{self, Side, footprint_of_staging, on_disk};
use crate::error::{Result, Unjudgeable};

/// A larger file that nobody else touches is not read just to see whether it is another's new name.
const LARGEST_RENAME: u64 = 8 << 20;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Pair {
    /// Two branches. A worktree without one goes by its own name.
    pub between: [String; 2],
    pub files: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Unknown {
    pub between: [String; 2],
    pub cause: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SharedFile {
    pub path: String,
    /// All that meet in it, named as in the pairs.
    pub changed_by: Vec<String>,
    /// Those of them that conflict there with at least one other.
    pub conflicting: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Sweep {
    /// The conflicts and overlaps, by file.
    pub files: Vec<SharedFile>,
    /// Files that cannot be merged without judgement.
    pub conflicts: Vec<Pair>,
    /// Files that both change, and that merge cleanly or settle themselves.
    pub overlaps: Vec<Pair>,
    /// Those of the overlaps that conflict for git, and that the train would settle by rule or by regenerating.
    pub settles: Vec<Pair>,
    /// Pairs that could not be judged.
    pub unknown: Vec<Unknown>,
    /// How many were looked at.
    pub worktrees: usize,
    /// How many pairs touched the same paths, and so were compared.
    pub merged: usize,
}

/// Two changes that touch the same paths.
struct Meeting {
    side: usize,
    /// Staging, if absent.
    other: Option<usize>,
    /// They have unlanded commits in common, and meet as they are.
    is_stacked: bool,
    shared: Vec<String>,
}

/// The files in which a meeting conflicts for git.
#[derive(Default)]
struct Clash {
    /// The rules settle these.
    settled: Vec<String>,
    remaining: Vec<String>,
}

/// Compares the worktrees of each target among themselves, and with that target's staging.
pub fn sweep(project: &Project) -> Result<Sweep> {
    let (mut sweep, targets) = (Sweep::default(), Targets::of(project));
    let mut by_target: BTreeMap<TargetId, Vec<Worktree>> = BTreeMap::new();
    for worktree in project.repo.worktrees()? {
        // A damaged history is reported with the default target's worktrees.
        let target = targets.of_worktree(&worktree).map_or(TargetId::DEFAULT, |target| target.id);
        by_target.entry(target).or_default().push(worktree);
    }
    for (target, worktrees) in by_target {
        let project = &project.for_target(target);
        // Only the names of a further target's branches and main's rules matter here, so its own policy may be broken.
        let policy = project.policy().map_or_else(|_| project.stand_in_policy(), |loaded| loaded.policy);
        let Target { main, staging, .. } = &policy.target;
        if let Some(staging) = project.repo.branch_tip(staging)?.or(project.repo.branch_tip(main)?) {
            sweep_target(project, &policy, &staging, worktrees, &mut sweep)?;
        }
    }
    sweep.files = by_file(&sweep);
    Ok(sweep)
}

fn sweep_target(
    project: &Project,
    policy: &Policy,
    staging: &CommitId,
    worktrees: Vec<Worktree>,
    sweep: &mut Sweep,
) -> Result<()> {
    let mut sides = read_sides(project, policy, staging, worktrees, sweep)?;
    let (meetings, contested) = find_meetings(project, staging, &mut sides)?;
    if meetings.is_empty() {
        return Ok(());
    }
    sweep.merged += meetings.len();
    for (meeting, merged) in meetings.iter().zip(merge(project, policy, staging, &sides, &contested, &meetings)?) {
        let other = meeting.other.map_or(policy.target.staging.as_str(), |other| &sides[other].name);
        let between = [sides[meeting.side].name.clone(), other.to_owned()];
        let Clash { mut settled, remaining: mut conflicting } = match merged {
            Ok(clash) => clash,
            Err(error) => {
                sweep.unknown.push(Unknown { between, cause: error.to_string() });
                continue;
            }
        };
        if conflicting.iter().all(|file| policy.regenerate.iter().any(|rule| rule.paths.matches(file))) {
            settled.append(&mut conflicting);
            settled.sort();
        }
        let is_conflicting = BTreeSet::from_iter(&conflicting);
        let overlapping = Vec::from_iter(meeting.shared.iter().filter(|file| !is_conflicting.contains(file)).cloned());
        for (list, files) in
            [(&mut sweep.conflicts, conflicting), (&mut sweep.overlaps, overlapping), (&mut sweep.settles, settled)]
        {
            if !files.is_empty() {
                list.push(Pair { between: between.clone(), files });
            }
        }
    }
    Ok(())
}

fn by_file(sweep: &Sweep) -> Vec<SharedFile> {
    let mut files: BTreeMap<&String, HashMap<&String, bool>> = BTreeMap::new();
    for (pairs, is_conflict) in [(&sweep.overlaps, false), (&sweep.conflicts, true)] {
        for pair in pairs {
            for path in &pair.files {
                files.entry(path).or_default().extend(pair.between.iter().map(|name| (name, is_conflict)));
            }
        }
    }
    let describe = |(path, names): (&String, HashMap<&String, bool>)| {
        let mut changed_by = Vec::from_iter(names.keys().map(ToString::to_string));
        changed_by.sort();
        let conflicting = changed_by.iter().filter(|name| names[name]).cloned().collect();
        SharedFile { path: path.clone(), changed_by, conflicting }
    };
    files.into_iter().map(describe).collect()
}

/// The worktrees that have any work, by name. Those that cannot be read go into `sweep`.
fn read_sides(
    project: &Project,
    policy: &Policy,
    staging: &CommitId,
    mut worktrees: Vec<Worktree>,
    sweep: &mut Sweep,
) -> Result<Vec<Side>> {
    let Project { repo, store } = project;
    let name_of = |worktree: &Worktree| {
        let branch = worktree.branch.clone().or_else(|| worktree.branch_in_progress());
        let branch = branch.filter(|branch| *branch != policy.target.staging && branch != "detached HEAD");
        branch.unwrap_or_else(|| repo.name_of_worktree(&worktree.git_dir, &worktree.path))
    };
    worktrees.sort_by_cached_key(name_of);
    sweep.worktrees += worktrees.len();
    let heads = Vec::from_iter(worktrees.iter().filter_map(|worktree| worktree.head.as_ref()));
    // One damaged history must not hide the others.
    let graph = repo.graph(&heads, &[staging]).ok();

    let (mut sides, mut unreadable) = (Vec::new(), Vec::new());
    for (worktree, edits) in worktrees.iter().zip(parallel::map(&worktrees, sides::read_edits)) {
        let name = name_of(worktree);
        let side = edits.and_then(|edits| match &graph {
            Some(graph) => Side::read(project, graph, staging, &name, worktree, edits),
            None => Side::read(
                project,
                &repo.graph(&Vec::from_iter(&worktree.head), &[staging])?,
                staging,
                &name,
                worktree,
                edits,
            ),
        });
        match side {
            Ok(side) if side.footprint.files.is_empty() => {}
            // A reviewer's checkout would only repeat its author's conflicts.
            Ok(side)
                if worktree.branch.is_none()
                    && side.edits.is_empty()
                    && !store.entries_with_head(&side.head)?.is_empty() => {}
            Ok(side) => sides.push(side),
            Err(error) => unreadable.push((name, error.to_string())),
        }
    }
    for (position, (name, cause)) in unreadable.iter().enumerate() {
        let later = unreadable[position + 1..].iter().map(|(name, _)| name);
        for other in
            [&policy.target.staging.to_string()].into_iter().chain(sides.iter().map(|side| &side.name)).chain(later)
        {
            sweep.unknown.push(Unknown { between: [name.clone(), other.clone()], cause: format!("{name}: {cause}") });
        }
    }
    Ok(sides)
}

/// The meetings, and for each side the uncommitted paths that matter in any of them.
fn find_meetings(
    project: &Project,
    staging: &CommitId,
    sides: &mut [Side],
) -> Result<(Vec<Meeting>, Vec<BTreeSet<GitPath>>)> {
    let (mut meetings, mut contested) = (Vec::new(), vec![BTreeSet::new(); sides.len()]);
    let mut contest = |position: usize, side: &Side, other: &Footprint| {
        contested[position].extend(side.edits.keys().filter(|path| other.touches(path)).cloned());
    };
    let mut landed_since: BTreeMap<CommitId, Footprint> = BTreeMap::new();
    for (position, side) in sides.iter_mut().enumerate() {
        if !landed_since.contains_key(&side.start) {
            landed_since.insert(side.start.clone(), footprint_of_staging(&project.repo, &side.start, staging)?);
        }
        let landed = &landed_since[&side.start];
        if side.footprint.meets(landed) {
            contest(position, side, landed);
            meetings.push(Meeting {
                side: position,
                other: None,
                is_stacked: false,
                shared: side.footprint.shared_files(landed),
            });
        }
        // Staging may have renamed a file that this side changes.
        if !side.footprint.files.is_disjoint(&landed.deleted) {
            side.footprint.reach.extend(landed.files.iter().cloned());
        }
    }
    for (position, side) in sides.iter().enumerate() {
        for (other_position, other) in sides.iter().enumerate().skip(position + 1) {
            let since =
                |base| Ok((side.footprint_since(&project.repo, base)?, other.footprint_since(&project.repo, base)?));
            let beyond_shared = side.last_shared_with(other).map::<Result<_>, _>(since).transpose()?;
            let (ours, theirs) =
                beyond_shared.as_ref().map_or((&side.footprint, &other.footprint), |(ours, theirs)| (ours, theirs));
            if ours.meets(theirs) {
                contest(position, side, theirs);
                contest(other_position, other, ours);
                let (is_stacked, shared) = (beyond_shared.is_some(), ours.shared_files(theirs));
                meetings.push(Meeting { side: position, other: Some(other_position), is_stacked, shared });
            }
        }
    }
    Ok((meetings, contested))
}

/// The uncommitted edits that can change the outcome of a merge.
fn relevant_edits<'a>(side: &'a Side, contested: &BTreeSet<GitPath>) -> Vec<(&'a GitPath, &'a Edit)> {
    let may_be_renamed = |path: &GitPath| {
        !side.footprint.deleted.is_empty()
            && !on_disk(&side.worktree, path).symlink_metadata().is_ok_and(|found| found.len() > LARGEST_RENAME)
    };
    side.edits.iter().filter(|(path, _)| contested.contains(*path) || may_be_renamed(path)).collect()
}

/// The conflicting files of each meeting.
fn merge(
    project: &Project,
    policy: &Policy,
    staging: &CommitId,
    sides: &[Side],
    contested: &[BTreeSet<GitPath>],
    meetings: &[Meeting],
) -> Result<Vec<Result<Clash>>> {
    let involved =
        BTreeSet::from_iter(meetings.iter().flat_map(|meeting| meeting.other.into_iter().chain([meeting.side])));
    let involved = Vec::from_iter(involved);
    let overlay = Overlay::new(
        &project.repo,
        staging,
        involved.iter().flat_map(|&side| &sides[side].footprint.files).map(Vec::as_slice),
    )?;
    let commit = |drafts| in_one_go(drafts, |drafts| Ok(overlay.commit(drafts)?.into_iter().map(Ok).collect()));
    // The rules read what the merges have written, and must leave nothing behind either.
    let objects = LazyCell::new(|| overlay.as_repo(staging));
    let settle = |merged: Merged| -> Result<ByRule> {
        if !policy.conflicts.auto || matches!(merged, Merged::Clean(_)) {
            return Ok(ByRule { merged, resolved: Vec::new() });
        }
        Ok(settle_by_rule(objects.as_ref().map_err(Clone::clone)?, policy, merged)?)
    };
    let merge = |pairs| {
        in_one_go(pairs, |pairs| {
            let merged = merge_pairs(&overlay, staging, pairs)?;
            Ok(merged.into_iter().map(|merged| settle(merged?)).collect())
        })
    };

    let live = commit(BTreeMap::from_iter(parallel::map(&involved, |&position| {
        let side = &sides[position];
        let draft = overlay.draft_edits(&side.head, &side.worktree, &relevant_edits(side, &contested[position]));
        (position, draft.map_err(crate::error::Error::from))
    })))?;

    // Staging's tree as a child of the side's start makes that start the base of their merge.
    let staging_tree = project.repo.tree_of(staging)?;
    let behind = involved.iter().filter(|&&side| sides[side].start != *staging);
    let stand_ins =
        commit(behind.map(|&side| (side, Ok(Draft::of_tree(&sides[side].start, &staging_tree)))).collect())?;
    let pair = |one: &Result<CommitId>, other: &Result<CommitId>| Ok([one.clone()?, other.clone()?]);
    let with_staging = merge(stand_ins.iter().map(|(&side, stand_in)| (side, pair(stand_in, &live[&side]))).collect())?;

    let on_top =
        |ByRule { merged: Merged::Clean(tree) | Merged::Conflict { tree, .. }, .. }| Draft::of_tree(staging, &tree);
    let rebased = commit(with_staging.iter().map(|(&side, merged)| (side, merged.clone().map(on_top))).collect())?;
    let on_staging = |side: usize| rebased.get(&side).unwrap_or(&live[&side]);
    let sound = involved.iter().filter_map(|&side| Some((side, on_staging(side).as_ref().ok()?)));
    // Whatever git cannot diff, it explains for each pair when it merges them.
    let crowds = Crowds::read(&overlay, staging, sides, &sound.collect()).unwrap_or_default();

    let (mut results, mut in_doubt) = (Vec::new(), BTreeMap::new());
    for (position, &Meeting { side, other, is_stacked, .. }) in meetings.iter().enumerate() {
        let mut result = Ok(Clash::default());
        match other {
            None => result = with_staging[&side].clone().and_then(clash_in),
            Some(other) if is_stacked => drop(in_doubt.insert(position, pair(&live[&side], &live[&other]))),
            Some(other) => match crowds.conflicts(side, other) {
                // The rules need the merge itself.
                Some(files) if files.is_empty() || !policy.conflicts.auto => {
                    result = Ok(Clash { settled: Vec::new(), remaining: files });
                }
                _ => drop(in_doubt.insert(position, pair(on_staging(side), on_staging(other)))),
            },
        }
        results.push(result);
    }
    // Nothing is built on these merges, so the joined files are not stored.
    let mut rules = None;
    let merge_plainly =
        |pairs: &[_]| Ok(merge_pairs(&overlay, staging, pairs)?.into_iter().map(|merged| Ok(merged?)).collect());
    for (position, merged) in in_one_go(in_doubt, merge_plainly)? {
        results[position] = merged.and_then(|merged| match &merged {
            Merged::Conflict { files, .. } if policy.conflicts.auto && !files.is_empty() => {
                let objects = objects.as_ref().map_err(Clone::clone)?;
                let settled = rules.get_or_insert_with(|| Rules::new(objects, policy)).would_settle(&merged)?;
                Ok(Clash { remaining: files.iter().filter(|file| !settled.contains(file)).cloned().collect(), settled })
            }
            _ => clash_in(ByRule { merged, resolved: Vec::new() }),
        });
    }
    Ok(results)
}

fn clash_in(ByRule { merged, resolved }: ByRule) -> Result<Clash> {
    match merged {
        Merged::Clean(_) => Ok(Clash { settled: resolved, remaining: Vec::new() }),
        Merged::Conflict { files, .. } if files.is_empty() => Err(Unjudgeable::RenamedFolder.into()),
        Merged::Conflict { files, .. } => Ok(Clash { settled: resolved, remaining: files }),
    }
}

/// Hands all the inputs that exist to `work` at once; the failures pass through.
fn in_one_go<T, R>(
    inputs: BTreeMap<usize, Result<T>>,
    work: impl FnOnce(&[T]) -> Result<Vec<Result<R>>>,
) -> Result<BTreeMap<usize, Result<R>>> {
    let (mut keys, mut sound, mut outputs) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (key, input) in inputs {
        match input {
            Ok(input) => {
                keys.push(key);
                sound.push(input);
            }
            Err(error) => drop(outputs.insert(key, Err(error))),
        }
    }
    outputs.extend(keys.into_iter().zip(work(&sound)?));
    Ok(outputs)
}
