//! The gated step from staging to main.

use super::pauses::how_it_failed;
use super::publish::{Destination, Fence, Mover, PromoteLock, Published};
use super::pull_request::{self, Draft, Proposer};
use super::{flakes, rewrite, staging, upstream};
use crate::config::{self, Loaded, Policy};
use crate::error::{Advise, Changed, Error, MoveError, Result};
use crate::gate::{self, Caches, ForMain, Green, Job};
use crate::git::{BranchMove, Remote};
use crate::lease::Lease;
use crate::model::{BranchName, CommitId, Entry, Purpose, QueueEvent, Run};
use crate::project::Project;
use crate::store::MoveKind;

/// A request to promote.
pub struct Promotion<'a> {
    pub project: &'a Project,
    pub agent: &'a str,
    /// The commit of staging to promote. With `None` it is the tip.
    pub to: Option<CommitId>,
    /// Skip the checks that have passed on this tree before, also in a warm slot.
    pub reuse: bool,
    /// Push to this branch of the remote, and leave main alone. With `None` it is `promote.branch`, if that is set.
    pub branch: Option<&'a str>,
    /// The runner's lease, when the runner promotes.
    pub lease: Option<&'a Lease>,
    pub should_stop: &'a dyn Fn() -> bool,
}

/// What a promote would move.
#[derive(Debug, Clone)]
pub struct PromotePlan {
    pub loaded: Loaded,
    /// The commit of staging that main would move to, or whose tree would be proposed.
    pub commit: CommitId,
    /// The commits that main would gain, oldest first.
    pub commits: Vec<CommitId>,
    /// The entries that landed as those commits.
    pub entries: Vec<Entry>,
    /// Main has commits that `commit` lacks.
    pub main_is_ahead: bool,
    /// What would be pushed for review, if main is to be left alone.
    pub draft: Option<Draft>,
    /// Where the branch to be pushed is on the remote.
    remote_tip: Option<CommitId>,
}

impl PromotePlan {
    /// The commit that main, or the branch of the pull request, would move to.
    pub fn new_tip(&self) -> &CommitId {
        self.draft.as_ref().map_or(&self.commit, |draft| &draft.head)
    }
}

/// How a promote ended.
#[derive(Debug, Clone)]
pub enum Promoted {
    /// Main has the commit already.
    AlreadyThere,
    /// Main has moved. There is no run if earlier passes were reused.
    Moved(Option<Run>),
    /// The gate was red, and nothing has moved.
    Red { run: Run, cause: String },
}

/// The runner's own promote. One that fails holds up no landing, and `land status` shows it.
pub(super) fn automatically(
    project: &Project,
    lease: &Lease,
    agent: &str,
    advise: Advise,
    should_stop: &dyn Fn() -> bool,
) -> Result<()> {
    let promotion = Promotion { project, agent, to: None, reuse: false, branch: None, lease: Some(lease), should_stop };
    // The open request is left alone. What has landed since goes into the next.
    if project.policy()?.policy.promote.branch.is_some() && !project.store.open_pull_requests()?.is_empty() {
        return Ok(());
    }
    match promotion.run() {
        Ok(_) => Ok(()),
        // The request itself says so, for as long as it is true.
        Err(Error::Move(MoveError::NotOpened { .. })) => Ok(()),
        // The runner takes main in first, and promotes after that.
        Err(error) if error.is_main_ahead() || should_stop() => Ok(()),
        Err(error) => {
            let advice = advise(&error);
            let staging = project.repo.branch_tip(&project.policy()?.policy.target.staging)?;
            let event = QueueEvent::PromoteFailed {
                commit: staging,
                code: advice.code.into(),
                detail: error.to_string(),
                hint: advice.hint,
            };
            lease.write(&project.store, |tx| tx.record(None, None, &event))
        }
    }
}

/// Completes a promote that was killed after its intent, unless another promote is under way and will.
pub(super) fn finish_if_nobody_else_will(
    project: &Project,
    lease: &Lease,
    agent: &str,
    should_stop: &dyn Fn() -> bool,
) {
    let finish = || -> Result<()> {
        let store = &project.store;
        let is_pending = store.pending_move(MoveKind::Promotion)?.or(store.pending_move(MoveKind::Proposal)?).is_some();
        let is_pending = is_pending || pull_request::is_opening_due(project)?;
        if is_pending && let Some(lock) = PromoteLock::take(project, agent, Some(lease), || false)? {
            finish_pending(&Mover { project, fence: Fence::Runner(lease), agent: Some(agent), should_stop })?;
            let policy = &project.policy()?.policy;
            pull_request::open_if_due(&Proposer { project, policy, lease: Some(lease), should_stop }, &lock)?;
        }
        Ok(())
    };
    if let Err(error) = finish() {
        tracing::warn!(%error, "an unfinished promote is still pending");
    }
}

fn finish_pending(mover: &Mover<'_>) -> Result<()> {
    for kind in [MoveKind::Promotion, MoveKind::Proposal] {
        mover.finish_pending(kind).map_err(|error| explain_pending(mover.project, kind, error))?;
    }
    Ok(())
}

/// A failure after the point of no return must not read as if the promote were off.
fn explain_pending(project: &Project, kind: MoveKind, error: Error) -> Error {
    let Ok(Some(pending)) = project.store.pending_move(kind) else { return error };
    Error::MovePending { branch: pending.branch.clone(), to: pending.to, source: Box::new(error) }
}

impl Promotion<'_> {
    /// Gates and moves. It fails if the runner has to take main into staging first.
    #[tracing::instrument(name = "promote", skip_all)]
    pub fn run(&self) -> Result<(PromotePlan, Promoted)> {
        let project = self.project;
        let lock =
            PromoteLock::take(project, self.agent, self.lease, || !(self.should_stop)())?.ok_or(Error::Interrupted)?;
        let fence = self.lease.map_or(Fence::Promote(&lock), Fence::Runner);
        let mover = Mover { project, fence, agent: Some(self.agent), should_stop: self.should_stop };
        finish_pending(&mover)?;
        let plan = self.plan()?;
        rewrite::refuse_if_found(project, &plan.loaded)?;
        let proposer = self.proposer(&plan.loaded.policy);
        let is_left_alone =
            self.lease.is_some() && plan.draft.is_some() && !project.store.open_pull_requests()?.is_empty();
        if is_left_alone || plan.commits.is_empty() && !self.is_due_on_remote(&plan)? {
            pull_request::open_if_due(&proposer, &lock)?;
            return Ok((plan, Promoted::AlreadyThere));
        }
        self.check_way_is_clear(&plan)?;
        let run = match self.gate(&plan)? {
            Some(attempt) if !attempt.is_green => {
                return Ok((plan, Promoted::Red { cause: how_it_failed(&attempt.run), run: attempt.run }));
            }
            attempt => attempt.map(|attempt| attempt.run),
        };
        let green = Green::for_main(project, &plan.loaded.policy, plan.new_tip())?;
        let green = green.ok_or_else(|| changed_meanwhile(Changed::Greens))?;
        if lock.is_revoked() {
            return Err(Error::Interrupted);
        }
        self.move_to(&mover, &plan, &green)?;
        if plan.draft.is_some() {
            pull_request::open_if_due(&proposer, &lock)?;
        }
        pull_request::follow_if_reachable(&proposer)?;
        pull_request::note_shipped(project, &plan.loaded.policy)?;
        Ok((plan, Promoted::Moved(run)))
    }

    fn proposer<'a>(&'a self, policy: &'a Policy) -> Proposer<'a> {
        Proposer { project: self.project, policy, lease: self.lease, should_stop: self.should_stop }
    }

    /// The branch of the pull request, unless main itself is to move.
    fn branch_for_review(&self, policy: &Policy) -> Option<BranchName> {
        self.branch.map(BranchName::from).or_else(|| policy.promote.branch.clone())
    }

    /// Works out what would move. It fetches, and changes no branch.
    pub fn plan(&self) -> Result<PromotePlan> {
        let Project { repo, store } = self.project;
        let mut loaded = self.project.policy()?.with_gate()?;
        let policy = &loaded.policy;
        let for_review = self.branch_for_review(policy);
        let (mut remote_main, mut remote_tip) = (None, None);
        if let Some(remote) = staging::remote(repo, policy, self.should_stop) {
            let branch = for_review.as_ref().unwrap_or(&policy.target.main);
            rewrite::fetch_watching_main(self.project, policy, || {
                if policy.push_staging {
                    let marker = Remote::marker_of(&policy.target.main);
                    [remote_main, remote_tip, _, _] =
                        remote.fetch([&policy.target.main, branch, &policy.target.staging, &marker])?;
                } else {
                    [remote_main, remote_tip] = remote.fetch([&policy.target.main, branch])?;
                }
                Ok(true)
            })?;
            pull_request::follow(&self.proposer(policy))?;
            loaded = self.project.policy()?.with_gate()?;
            if self.branch_for_review(&loaded.policy) != for_review {
                return self.plan();
            }
        }
        let staging = staging::latest(self.project, &loaded)?;
        let commit = self.to.clone().unwrap_or(staging.clone());
        if !repo.is_ancestor(&commit, &staging)? {
            return Err(
                MoveError::NotOnStaging { commit: commit.clone(), staging: loaded.policy.target.staging }.into()
            );
        }
        // The commits are those that are new to whichever main is furthest behind.
        let mut commits = Vec::new();
        let outcome = pull_request::outcome_to_take_in(repo, &loaded.policy)?;
        let mut main_is_ahead =
            outcome.map_or(Ok(false), |outcome| repo.is_ancestor(&outcome, &commit).map(|is| !is))?;
        for main in remote_main.iter().chain([&loaded.main_tip]) {
            main_is_ahead |= !repo.is_ancestor(main, &commit)?;
            commits = std::cmp::max_by_key(commits, repo.graph(&[&commit], &[main])?.reachable_from(&commit), Vec::len);
        }
        if let Some(branch) = for_review {
            let base = remote_main.as_ref().unwrap_or(&loaded.main_tip);
            let draft = Draft::new(&self.proposer(&loaded.policy), branch, [base, &commit], main_is_ahead)?;
            let (commits, entries) = (draft.commits.clone(), draft.entries.clone());
            return Ok(PromotePlan { loaded, commit, commits, entries, main_is_ahead, draft: Some(draft), remote_tip });
        }
        let entries =
            commits.iter().filter_map(|commit| store.entry_landed_as(commit).transpose()).collect::<Result<_>>()?;
        Ok(PromotePlan { loaded, commit, commits, entries, main_is_ahead, draft: None, remote_tip })
    }

    /// Whether staging has all that main had, here and on the remote, when that was last fetched.
    pub fn staging_has_main(&self) -> Result<bool> {
        let loaded = self.project.policy()?;
        Ok(upstream::missing_from(&self.project.repo, &loaded, &staging::latest(self.project, &loaded)?)?.is_empty())
    }

    /// Though staging has nothing new, the remote may lack main, or one side a hotfix of the other's.
    fn is_due_on_remote(
        &self,
        PromotePlan { loaded, remote_tip, draft, main_is_ahead, .. }: &PromotePlan,
    ) -> Result<bool> {
        if draft.is_some() {
            return Ok(*main_is_ahead && self.to.is_none());
        }
        let lacks_main = loaded.policy.remote.is_some() && remote_tip.is_none();
        Ok(lacks_main || (self.to.is_none() && upstream::remote_main_differs(&self.project.repo, &loaded.policy)?))
    }

    /// Fails with whatever would stop the promote even after a green gate.
    pub fn check_way_is_clear(&self, plan: &PromotePlan) -> Result<()> {
        let PromotePlan { loaded, commit, .. } = plan;
        let (repo, main) = (&self.project.repo, &loaded.policy.target.main);
        if let Some(rewrite) = rewrite::find(self.project, loaded)?.filter(rewrite::Rewrite::would_come_back) {
            return Err(rewrite.refusal());
        }
        if self.project.store.pending_move(MoveKind::Rebuild)?.is_some() {
            return Err(MoveError::RebuildPending { staging: loaded.policy.target.staging.clone() }.into());
        }
        if plan.main_is_ahead {
            return Err(MoveError::MainAhead { main: main.as_str().into(), commit: commit.clone() }.into());
        }
        // The policy is read from main, so a broken one there would stop the very queue that could mend it.
        if let Err(fault) = config::load_incoming(repo, loaded, commit) {
            return Err(MoveError::PolicyBroken { main: main.as_str().into(), fault: Box::new(fault) }.into());
        }
        match &plan.draft {
            Some(draft) => draft.check(&self.proposer(&loaded.policy), plan.remote_tip.as_ref()),
            None => BranchMove { repo, branch: main, from: &loaded.main_tip, to: commit }.check(),
        }
    }

    /// Runs the checks in a clean checkout. It gives `None` if none had to run.
    fn gate(&self, PromotePlan { loaded, commit, entries, .. }: &PromotePlan) -> Result<Option<gate::Attempt>> {
        let (project, policy) = (self.project, &loaded.policy);
        let mut job = Job::new(policy, commit.clone(), project.repo.tree_of(commit)?, loaded.main_tip.clone());
        job.checks = gate::checks_for_main(policy);
        job.branches = entries.iter().map(|entry| entry.branch.clone()).collect();
        job.caches = Caches::Wiped;
        // A tree that is green in a warm slot may have been red in a clean checkout since.
        if self.reuse && !project.store.has_failed_its_last_promote(&job.tree)? {
            let cached = project.store.green_checks(&job.tree, &job.digest)?;
            job.checks.retain(|check| !cached.contains(check.name.as_str()));
        }
        if job.checks.is_empty() {
            return Ok(None);
        }
        flakes::run_past_flakes(
            project,
            policy,
            (Purpose::Promote, self.lease.map(Lease::epoch)),
            &job,
            self.should_stop,
        )
        .map(Some)
    }

    fn move_to(&self, mover: &Mover<'_>, plan: &PromotePlan, green: &Green<ForMain>) -> Result<()> {
        let project = self.project;
        let PromotePlan { loaded, draft, .. } = plan;
        let policy = &loaded.policy;
        let now = project.policy()?;
        // A pull request does not depend on the local main, which anybody may pull meanwhile.
        if now.main_tip != loaded.main_tip && plan.draft.is_none() {
            return Err(changed_meanwhile(Changed::Branch(policy.target.main.clone())));
        }
        if now.fingerprint != loaded.fingerprint {
            return Err(changed_meanwhile(Changed::Policy));
        }
        if !project.repo.is_ancestor(&plan.commit, &staging::latest(project, &now)?)? {
            return Err(changed_meanwhile(Changed::Branch(policy.target.staging.clone())));
        }
        self.check_way_is_clear(plan)?;

        let remote_tip = match draft {
            Some(draft) => draft.confirm(&self.proposer(policy), green)?,
            None => plan.remote_tip.clone(),
        };
        let remote = policy.remote.as_deref();
        let to = Destination {
            kind: if draft.is_some() { MoveKind::Proposal } else { MoveKind::Promotion },
            remote,
            branch: draft.as_ref().map_or(&policy.target.main, |draft| &draft.branch),
            from: if remote.is_some() { remote_tip.as_ref() } else { Some(&loaded.main_tip) },
        };
        if mover.move_main(&to, green).map_err(|error| explain_pending(project, to.kind, error))? != Published::Done {
            return Err(changed_meanwhile(Changed::Branch(to.branch.into())));
        }
        if to.kind == MoveKind::Promotion {
            rewrite::advance_shared_note(project, policy, green.commit(), self.should_stop);
        }
        Ok(())
    }
}

fn changed_meanwhile(what: Changed) -> Error {
    MoveError::ChangedMeanwhile { what }.into()
}
