//! The remote, and commits that did not come through `land`.

use land_runner::config::{Loaded, POLICY_FILE};
use land_runner::gate;
use land_runner::git::Remote;
use land_runner::store::MoveKind;
use land_runner::text::count;
use land_runner::{Project, train};

use super::{Found, failure, warning};
use crate::error::Result;

const MOVES_LOOKED_AT: u32 = 200;
const COMMITS_SHOWN: usize = 5;

pub fn remote(project: &Project, loaded: &Loaded, should_stop: &dyn Fn() -> bool) -> Result<Found> {
    let (repo, main) = (&project.repo, &loaded.policy.target.main);
    let Some(name) = &loaded.policy.remote else {
        return Ok(Found::Fine("none is set, so nothing is fetched or pushed".into()));
    };
    let [tip] = Remote { repo, name, should_stop }.fetch([main])?;
    match tip {
        None => warning(format!("{name} answers, but has no {main}"), "land promote"),
        Some(tip) if repo.holds(&loaded.main_tip, &tip)? => Ok(Found::Fine(format!("{name} answers"))),
        Some(_) => Ok(Found::Fine(format!("{name} answers; its {main} is ahead, and the next train takes that in"))),
    }
}

fn report(commits: &[String], branch: &str) -> String {
    let shown = commits[..commits.len().min(COMMITS_SHOWN)].join("\n");
    format!("{} on {branch} did not come through land\n{shown}", count(commits.len(), "commit"))
}

/// Looks at what main does not have yet, since a promote gates all the rest.
pub fn staging(project: &Project, loaded: &Loaded, should_stop: &dyn Fn() -> bool) -> Result<Found> {
    let (Project { repo, store }, policy) = (project, &loaded.policy);
    let Some(tip) = repo.branch_tip(&policy.target.staging)? else {
        return warning(format!("{} does not exist", policy.target.staging), "land init");
    };
    if policy.push_staging {
        return Ok(Found::Fine("it is shared with other clones, whose landings this one has no record of".into()));
    }
    // Each gap lies between where one move ended and where the next began, newest first.
    let (mut strangers, mut gap_end) = (Vec::new(), Some(tip.clone()));
    let moves = store.completed_moves(MoveKind::Landing, MOVES_LOOKED_AT)?;
    for landing in &moves {
        if let Some(end) = gap_end.take().filter(|end| *end != landing.to) {
            strangers.extend(repo.summaries_beyond(&end, &[&landing.to, &loaded.main_tip], &[])?);
        }
        gap_end.clone_from(&landing.from);
    }
    if moves.is_empty() {
        strangers = repo.summaries_beyond(&tip, &[&loaded.main_tip], &[])?;
    }
    let is_gated = || -> Result<bool> {
        let has_passed = |commit: &_| gate::has_passed_every_check(project, policy, commit);
        Ok(moves.first().is_some_and(|last| last.to == tip)
            || has_passed(&tip)?
            || has_passed(&train::next_base(project, loaded, should_stop)?)?)
    };
    match strangers.as_slice() {
        [] => Ok(Found::Fine("every commit beyond main came through land".into())),
        _ if is_gated()? => {
            warning(report(&strangers, &policy.target.staging), "the gate has passed since; land promote ends this")
        }
        _ => failure(
            report(&strangers, &policy.target.staging),
            "land doctor --gate, to test them; from now on, land enqueue",
        ),
    }
}

/// Main may move without `land`, so this only warns. A change of policy alone is the usual way.
pub fn main(project: &Project, loaded: &Loaded) -> Result<Found> {
    let (Project { repo, store }, policy) = (project, &loaded.policy);
    if policy.promote.branch.is_some() {
        return Ok(Found::Fine("it takes only pull requests, and the runner takes in what it gains".into()));
    }
    let promoted = store.completed_moves(MoveKind::Promotion, 1)?.pop().map(|promotion| promotion.to);
    let staging = repo.branch_tip(&policy.target.staging)?;
    let first_landing = store.completed_moves(MoveKind::Landing, u32::MAX)?.pop().and_then(|landing| landing.from);
    let Some(known) = promoted.or(first_landing).or(staging.clone()) else {
        return Ok(Found::Fine("land has not moved it yet".into()));
    };
    let paths = [":/", &format!(":(top,exclude){POLICY_FILE}")];
    let strangers = repo.summaries_beyond(&loaded.main_tip, &[&known], &paths)?;
    let is_taken_in = staging.map_or(Ok(false), |staging| repo.is_ancestor(&loaded.main_tip, &staging))?;
    match strangers.as_slice() {
        [] => Ok(Found::Fine(format!("every change since {} came through land, the policy aside", known.short()))),
        _ if is_taken_in => {
            warning(report(&strangers, &policy.target.main), "staging has them; the next land promote ends this")
        }
        _ => warning(report(&strangers, &policy.target.main), "land run, which gates them and takes them into staging"),
    }
}
