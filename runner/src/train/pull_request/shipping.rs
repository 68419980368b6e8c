//! What main has of staging, by any kind of merge.

use super::outcome::last_merged;
use crate::config::Policy;
use crate::error::Result;
use crate::model::CommitId;
use crate::project::Project;
use crate::train::staging;

/// The tips that count as main: the remote's as last fetched, and the local one unless it cannot be pushed.
fn tips_of_main(project: &Project, policy: &Policy) -> Result<Vec<CommitId>> {
    let Project { repo, .. } = project;
    let remote = staging::remote(repo, policy, &|| false);
    let mut tips = Vec::from_iter(remote.map(|remote| remote.last_seen(&policy.target.main)).transpose()?.flatten());
    if tips.is_empty() || policy.promote.branch.is_none() {
        tips.extend(repo.branch_tip(&policy.target.main)?);
    }
    tips.dedup();
    Ok(tips)
}

/// The tip of main that moves when work ships: the remote's if it takes only pull requests, and else the local one.
pub fn newest_main(project: &Project, policy: &Policy) -> Result<Option<CommitId>> {
    Ok(tips_of_main(project, policy)?.pop())
}

/// Marks the entries whose own commits main has. It does little unless main has moved, and never waits long.
pub fn note_shipped(project: &Project, policy: &Policy) -> Result<()> {
    let Project { repo, store } = project;
    let mut mains = tips_of_main(project, policy)?;
    let has_moved = store.searched_mains()?.as_ref() != Some(&mains);
    let mut landings = Vec::new();
    if has_moved {
        for commit in store.landings_to_ship(None)? {
            landings.extend(repo.has_object(commit.as_str())?.then_some(commit));
        }
        if !landings.is_empty() {
            let unshipped = repo.graph(&Vec::from_iter(&landings), &Vec::from_iter(&mains))?;
            landings.retain(|commit| !unshipped.contains(commit));
        }
    }
    // An entry that added no commit may have landed as one that had shipped already.
    let searched = mains.clone();
    mains.extend(store.merged_pull_requests(1)?.into_iter().map(|merged| merged.outcome));
    landings.extend(store.landings_to_ship(Some(&mains))?);
    if has_moved || !landings.is_empty() {
        store.write_if_free(|tx| tx.mark_shipped(&landings, &searched))?;
    }
    Ok(())
}

/// The commits on the first-parent line of `staging` that main has in no form, oldest first.
pub fn unshipped_commits(project: &Project, policy: &Policy, staging: &CommitId) -> Result<Vec<CommitId>> {
    let repo = &project.repo;
    let merged = last_merged(project, staging)?;
    if merged.is_none() && policy.promote.branch.is_none() {
        return repo.branch_tip(&policy.target.main)?.map_or(Ok(Vec::new()), |main| repo.first_parents(&main, staging));
    }
    let mut shipped = tips_of_main(project, policy)?;
    // Taking main in leaves merge commits, which no pull request would carry by themselves.
    if shipped.first().map_or(Ok(true), |main| Ok::<_, crate::Error>(repo.tree_of(staging)? == repo.tree_of(main)?))? {
        return Ok(Vec::new());
    }
    shipped.extend(merged.map(|merged| merged.outcome));
    let graph = repo.graph(&[staging], &Vec::from_iter(&shipped))?;
    let line = std::iter::successors(Some(staging), |commit| graph.parents(commit)?.first());
    let mut commits = Vec::from_iter(line.take_while(|commit| graph.contains(commit)).cloned());
    commits.reverse();
    Ok(commits)
}
