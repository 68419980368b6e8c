//! The gated step from staging to main.

use super::pauses::how_it_failed;
use super::publish::{Mover, Published};
use super::{interrupted, upstream};
use crate::config::{self, Check, Loaded};
use crate::error::{Error, Result};
use crate::failpoint;
use crate::gate::{self, Caches, Green, Job};
use crate::git::Checkout;
use crate::lock::{Line, Party, Ticket};
use crate::model::{CommitId, Entry, Purpose, Run};
use crate::project::Project;
use crate::store::MoveKind;

pub struct Promotion<'a> {
    pub project: &'a Project,
    pub agent: &'a str,
    /// A commit of staging; its tip if absent.
    pub to: Option<CommitId>,
    /// Accept earlier greens for the same tree and gate.
    pub reuse: bool,
    /// Push to this branch of the remote, and leave main alone.
    pub branch: Option<&'a str>,
    /// The lease's, when the runner promotes.
    pub epoch: Option<i64>,
    pub should_stop: &'a dyn Fn() -> bool,
}

/// What a promote would move.
#[derive(Debug, Clone)]
pub struct Itinerary {
    pub loaded: Loaded,
    pub target: CommitId,
    /// Oldest first.
    pub commits: Vec<CommitId>,
    pub entries: Vec<Entry>,
    /// Main has commits that the target lacks.
    pub main_is_ahead: bool,
    /// The tip of the branch to be pushed, on the remote.
    remote_tip: Option<CommitId>,
}

#[derive(Debug, Clone)]
pub enum Promoted {
    AlreadyThere,
    /// With the run, unless earlier greens were reused.
    Moved(Option<Run>),
    Red {
        run: Run,
        cause: String,
    },
}

impl Promotion<'_> {
    fn mover(&self) -> Mover<'_> {
        Mover { project: self.project, lease: None, agent: Some(self.agent), should_stop: self.should_stop }
    }

    fn join_line(&self) -> Result<Ticket> {
        let line = Line::new(self.project.repo.state_dir().join("promotes"));
        self.epoch.into_iter().for_each(|epoch| line.revoke_before(epoch));
        line.join(&Party { epoch: self.epoch, ..Party::new(self.agent, 1) })
    }

    fn recover(&self) -> Result<()> {
        [MoveKind::Promotion, MoveKind::Proposal]
            .into_iter()
            .try_for_each(|kind| self.mover().recover(kind).map_err(|error| self.explain_pending(kind, error)))
    }

    /// A failure after the point of no return must not read as if the promote were off.
    fn explain_pending(&self, kind: MoveKind, error: Error) -> Error {
        let Ok(Some(pending)) = self.project.store.pending_move(kind) else { return error };
        let (branch, to) = (&pending.branch, pending.to.short());
        let message = format!("{error}\nThe move of {branch} to {to} has passed the gate and stays pending.");
        let hint = match error.code {
            "interrupted" => "land promote completes it".into(),
            _ => format!("{}; then land promote completes it", error.hint),
        };
        Error { message, hint, ..error }
    }

    /// Completes a promote that was killed, unless another is under way and will.
    pub(super) fn recover_if_idle(&self) {
        let is_pending = |kind| self.project.store.pending_move(kind).is_ok_and(|pending| pending.is_some());
        if (is_pending(MoveKind::Promotion) || is_pending(MoveKind::Proposal))
            && let Ok(ticket) = self.join_line()
            && ticket.wait(|_| false)
            && let Err(error) = self.recover()
        {
            tracing::warn!(%error, "an unfinished promote is still pending");
        }
    }

    /// Fetches, and changes no branch.
    pub fn itinerary(&self) -> Result<Itinerary> {
        let Project { repo, store } = self.project;
        let mut loaded = self.project.policy()?.with_gate()?;
        let policy = &loaded.policy;
        let (mut remote_main, mut remote_tip) = (None, None);
        if let Some(remote) = upstream::remote(repo, policy, self.should_stop) {
            let branch = self.branch.unwrap_or(&policy.main);
            let shared = if policy.push_staging { &policy.staging } else { &policy.main };
            [remote_main, remote_tip, _] = remote.fetch([&policy.main, branch, shared])?;
            loaded = self.project.policy()?.with_gate()?;
        }
        let staging = upstream::latest_staging(self.project, &loaded)?;
        let target = self.to.clone().unwrap_or(staging.clone());
        if !repo.is_ancestor(&target, &staging)? {
            let message = format!("{} is not a commit of {}", target.short(), loaded.policy.staging);
            return Err(Error::usage("not_on_staging", message, "land promote --dry-run"));
        }
        // What is new to the main that is furthest behind.
        let (mut commits, mut main_is_ahead) = (Vec::new(), false);
        for main in remote_main.iter().chain([&loaded.main_tip]) {
            main_is_ahead |= !repo.is_ancestor(main, &target)?;
            commits = std::cmp::max_by_key(commits, repo.graph(&[&target], &[main])?.reachable_from(&target), Vec::len);
        }
        let entries =
            commits.iter().filter_map(|commit| store.entry_landed_as(commit).transpose()).collect::<Result<_>>()?;
        Ok(Itinerary { loaded, target, commits, entries, main_is_ahead, remote_tip })
    }

    /// Whether staging has all that main had, here and on the remote, when that was last asked.
    pub fn staging_has_main(&self) -> Result<bool> {
        let (repo, loaded) = (&self.project.repo, self.project.policy()?);
        upstream::has_all_upstreams(repo, &loaded, &upstream::latest_staging(self.project, &loaded)?)
    }

    /// Fails with `main_ahead` if the runner has to take main into staging first.
    pub fn run(&self) -> Result<(Itinerary, Promoted)> {
        let ticket = self.join_line()?;
        if !ticket.wait(|_| !(self.should_stop)()) {
            return Err(interrupted());
        }
        self.recover()?;
        let itinerary = self.itinerary()?;
        if itinerary.commits.is_empty() && !self.is_due_on_remote(&itinerary)? {
            return Ok((itinerary, Promoted::AlreadyThere));
        }
        self.check_way_is_clear(&itinerary)?;
        let (green, run) = self.gate(&itinerary)?;
        let promoted = match (green, run) {
            (Some(_), _) if ticket.is_revoked() => return Err(interrupted()),
            (Some(green), run) => self.move_to(&itinerary, &green).map(|()| Promoted::Moved(run))?,
            (None, Some(run)) => Promoted::Red { cause: how_it_failed(&run), run },
            (None, None) => return Err(changed_meanwhile("the record of earlier greens")),
        };
        Ok((itinerary, promoted))
    }

    /// Though staging has nothing new, the remote may lack main, or one side a hotfix of the other's.
    fn is_due_on_remote(&self, Itinerary { loaded, remote_tip, .. }: &Itinerary) -> Result<bool> {
        let lacks_main = loaded.policy.remote.is_some() && remote_tip.is_none() && self.branch.is_none();
        Ok(lacks_main || (self.to.is_none() && upstream::remote_main_differs(&self.project.repo, &loaded.policy)?))
    }

    /// Fails with whatever would stop the promote even after a green gate.
    pub fn check_way_is_clear(
        &self,
        Itinerary { loaded, target, main_is_ahead, remote_tip, .. }: &Itinerary,
    ) -> Result<()> {
        let (repo, main) = (&self.project.repo, &loaded.policy.main);
        if *main_is_ahead {
            let message = format!("{main} has commits that {} lacks, and it only ever moves forward", target.short());
            return Err(Error::refused("main_ahead", message, "land run, then land promote"));
        }
        // The policy is read from main, so a broken one there would stop the very queue that could mend it.
        if let Err(fault) = config::load_incoming(repo, loaded, target) {
            let message = format!("{main} would get a policy under which nothing can land: {fault}");
            return Err(Error::refused("policy_broken", message, "land enqueue a fix, then land promote"));
        }
        match (self.branch, remote_tip) {
            (None, _) => Checkout { repo, branch: main, from: &loaded.main_tip, to: target }.check(),
            (Some(branch), Some(tip)) if !repo.is_ancestor(tip, target)? => {
                let message =
                    format!("the remote's {branch} has commits that staging lacks, and they are never overwritten");
                Err(Error::refused("branch_diverged", message, "land promote --branch ANOTHER-NAME"))
            }
            _ => Ok(()),
        }
    }

    /// Every check, whatever its `paths`, and then `promote.command`.
    fn gate(&self, Itinerary { loaded, target, entries, .. }: &Itinerary) -> Result<(Option<Green>, Option<Run>)> {
        let (project, policy) = (self.project, &loaded.policy);
        let mut job = Job::new(policy, target.clone(), project.repo.tree_of(target)?, loaded.main_tip.clone());
        job.checks.extend(policy.promote.command.iter().map(|command| Check::always(Check::PROMOTE, command)));
        job.branches = entries.iter().map(|entry| entry.branch.clone()).collect();
        job.caches = Caches::Wiped;
        let required = job.checks.clone();
        // A tree that is green in a warm slot may have been red in a clean checkout since.
        if self.reuse && !project.store.has_failed_its_last_promote(&job.tree)? {
            let cached = project.store.green_checks(&job.tree, &job.digest)?;
            job.checks.retain(|check| !cached.contains(&check.name));
        }
        let attempt = match job.checks.is_empty() {
            true => None,
            false => Some(gate::run_now(project, policy, (Purpose::Promote, self.epoch), &job, self.should_stop)?),
        };
        let is_green = attempt.as_ref().is_none_or(|attempt| attempt.is_green);
        let green = Green::prove(project, target, &required, &job.digest)?.filter(|_| is_green);
        Ok((green, attempt.map(|attempt| attempt.run)))
    }

    fn move_to(&self, itinerary: &Itinerary, green: &Green) -> Result<()> {
        let (Project { repo, store }, Itinerary { loaded, remote_tip, .. }) = (self.project, itinerary);
        let (policy, now) = (&loaded.policy, self.project.policy()?);
        if now.main_tip != loaded.main_tip {
            return Err(changed_meanwhile(&policy.main));
        }
        if now.fingerprint != loaded.fingerprint {
            return Err(changed_meanwhile("the policy"));
        }
        if !repo.is_ancestor(green.commit(), &upstream::latest_staging(self.project, &now)?)? {
            return Err(changed_meanwhile(&policy.staging));
        }
        self.check_way_is_clear(itinerary)?;

        let kind = if self.branch.is_some() { MoveKind::Proposal } else { MoveKind::Promotion };
        let (remote, branch) = (policy.remote.as_deref(), self.branch.unwrap_or(&policy.main));
        let from = if remote.is_some() { remote_tip.as_ref() } else { Some(&loaded.main_tip) };
        failpoint::reach("before-intent");
        let intent = store.write(|tx| tx.intend(kind, (remote, branch), from, green, &[]))?;
        failpoint::reach("intent-recorded");
        match self.mover().complete(kind, &intent).map_err(|error| self.explain_pending(kind, error))? {
            Published::Done => Ok(()),
            Published::LostRace | Published::Withdrawn => Err(changed_meanwhile(branch)),
        }
    }
}

fn changed_meanwhile(what: &str) -> Error {
    Error::refused(
        "changed_meanwhile",
        format!("{what} changed while the gate ran, so nothing was promoted"),
        "land promote",
    )
}
