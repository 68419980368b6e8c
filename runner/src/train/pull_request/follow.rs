//! Looking at the open requests, and recording what has become of them.

use land_core::pull_request::{Fate, ForgeRef, MergedRequest, Proposal, PullRequest, Sighting};

use super::Proposer;
use super::merges::{Judgement, Merge};
use crate::error::{MoveError, Result};
use crate::failpoint;
use crate::git::{Remote, RequestListing};
use crate::model::{CommitId, Doubt};
use crate::project::Project;
use crate::queue;
use crate::train::staging;

/// How many of the requests that were opened after ours are fetched, to find the one that has our commits.
const NEWER_REQUESTS_FETCHED: usize = 50;

/// Asks the remote about each open request. If one was merged, staging is then due to take in its outcome.
pub(in crate::train) fn follow(proposer: &Proposer<'_>) -> Result<()> {
    let Some(remote) = proposer.remote() else { return Ok(()) };
    proposer.offer_outcome()?;
    let requests = proposer.project.store.open_pull_requests()?;
    if requests.is_empty() {
        return Ok(());
    }
    let (listing, main) = proposer.list(&remote, &requests)?;
    for request in &requests {
        let head = proposer.find_head(&remote, request, &listing)?;
        proposer.conclude(request, head, main.as_ref())?;
    }
    proposer.offer_outcome()
}

/// Like `follow`, for the queue, which goes on without the remote.
pub(in crate::train) fn follow_if_reachable(proposer: &Proposer<'_>) -> Result<()> {
    if proposer.remote().is_some_and(|remote| remote.has_just_been_silent()) {
        return proposer.offer_outcome();
    }
    match follow(proposer) {
        Err(error) if error.is_remote_unreachable() => {
            tracing::warn!(%error, "cannot look at the pull request");
            proposer.offer_outcome()
        }
        followed => followed,
    }
}

/// Whether `main` was seen to have nothing of the request.
pub(in crate::train) fn is_plainly_open(project: &Project, request: &PullRequest, main: &CommitId) -> Result<bool> {
    let Sighting { main: Some(searched), doubt: None, forge_ref: Some(_), .. } = &request.seen else {
        return Ok(false);
    };
    project.repo.holds(searched, main)
}

/// Takes a person's word that the request will not be merged. It gives `false` if main shows that it has been.
pub fn say_closed(proposer: &Proposer<'_>, request: &PullRequest, agent: &str) -> Result<bool> {
    follow_if_reachable(proposer)?;
    proposer.write(|tx| queue::close_pull_request(tx, request, agent))
}

/// Takes a person's word that main has the request since `commit`.
pub fn say_merged(proposer: &Proposer<'_>, request: &PullRequest, commit: &CommitId, agent: &str) -> Result<()> {
    let repo = &proposer.project.repo;
    let main_name = proposer.policy.target.main.clone();
    let not_the_merge = |cause| MoveError::NotTheMerge { commit: commit.clone(), main: main_name.clone(), cause };
    let Some(remote) = proposer.remote() else { return Err(not_the_merge("is not on").into()) };
    let (listing, main) = proposer.list(&remote, std::slice::from_ref(request))?;
    let main = match main {
        Some(main) if repo.holds(&main, commit)? => main,
        _ => return Err(not_the_merge("is not on").into()),
    };
    if request.first.base.as_ref().map_or(Ok(false), |base| repo.holds(base, commit))? {
        return Err(not_the_merge("is older than the pull request on").into());
    }
    let head = proposer.find_head(&remote, request, &listing)?.commit;
    let merge = proposer.examine(request, &head, commit.clone(), &main)?;
    let mut with_changes = merge.reviewed.iter().filter(|one| !one.files.is_empty()).peekable();
    if with_changes.peek().is_some() && with_changes.all(|one| one.fate == Fate::TakenOut) {
        return Err(not_the_merge("brings nothing of the pull request to").into());
    }
    // The next proposal may replace the merged head, so that must not be one with commits that main lacks.
    let is_on_main = repo.has_object(head.as_str())? && proposer.has_whole_change(commit, &head)?;
    let head = if is_on_main { &head } else { &merge.proposal.head };
    proposer.record_merge(request, &merge, [head, &main], Some(agent))?;
    proposer.offer_outcome()
}

/// The newest head of a request that the remote shows, or else the last that was seen.
struct Head {
    commit: CommitId,
    forge_ref: Option<String>,
    /// It differs while the forge has yet to update its ref, and after a push to a request that is over.
    branch_tip: Option<CommitId>,
}

impl Proposer<'_> {
    /// Main and the requests at one moment, with main's commits fetched.
    fn list(&self, remote: &Remote<'_>, requests: &[PullRequest]) -> Result<(RequestListing, Option<CommitId>)> {
        let main = &self.policy.target.main;
        let branches = requests.iter().map(|request| &request.branch).chain([main]);
        let mut listing = remote.list_requests(&Vec::from_iter(branches.map(|branch| branch.as_str())))?;
        // A request into another target may have the very same head.
        let others = self.project.store.urls_of_other_targets()?;
        listing.requests.retain(|found| !others.iter().any(|url| found.is_at(url)));
        let tip = listing.branches.get(main.as_str()).cloned();
        let known = remote.last_seen(main)?;
        if tip != known {
            staging::fetch(self.project, self.policy, self.should_stop)?;
            if remote.last_seen(main)? != known {
                self.write(|tx| tx.announce_work())?;
            }
        }
        let is_fetched = match (&tip, remote.last_seen(main)?) {
            (Some(tip), Some(fetched)) => self.project.repo.holds(&fetched, tip)?,
            _ => false,
        };
        Ok((listing, tip.filter(|_| is_fetched)))
    }

    fn find_head(&self, remote: &Remote<'_>, request: &PullRequest, listing: &RequestListing) -> Result<Head> {
        let branch_tip = listing.branches.get(request.branch.as_str());
        let mut forge_ref = request.find_among(&listing.requests, branch_tip);
        if forge_ref.is_none() && branch_tip.is_none() {
            forge_ref = self.only_request_built_on_ours(remote, request, &listing.requests)?;
        }
        let branch_ref = format!("refs/heads/{}", request.branch);
        let of_forge = forge_ref.map(|found| (found.name.as_str(), &found.tip));
        let of_branch = branch_tip.map(|tip| (branch_ref.as_str(), tip));
        remote.download(of_forge.into_iter().chain(of_branch))?;
        Ok(Head {
            commit: of_forge.or(of_branch).map_or(&request.seen.head, |(_, tip)| tip).clone(),
            forge_ref: forge_ref.map(|found| found.name.clone()),
            branch_tip: branch_tip.cloned(),
        })
    }

    /// For a request that was opened, changed and deleted between two looks, and whose address is unknown.
    fn only_request_built_on_ours<'a>(
        &self,
        remote: &Remote<'_>,
        request: &PullRequest,
        refs: &'a [ForgeRef],
    ) -> Result<Option<&'a ForgeRef>> {
        let repo = &self.project.repo;
        let mut newer = Vec::from_iter(refs.iter().filter(|found| request.first.earlier.is_newer(found)));
        newer.sort_by_key(|found| found.number);
        newer.truncate(NEWER_REQUESTS_FETCHED);
        remote.download(newer.iter().map(|found| (found.name.as_str(), &found.tip)))?;
        let (mut built_on_ours, mut copies) = (Vec::new(), Vec::new());
        for found in newer {
            if !repo.has_object(found.tip.as_str())? {
                continue;
            }
            if repo.holds(&found.tip, &request.first.head)? {
                built_on_ours.push(found);
            } else if self.has_copies_of(&request.first, &found.tip)? {
                copies.push(found);
            }
        }
        let mut candidates = if built_on_ours.is_empty() { copies } else { built_on_ours };
        Ok(candidates.pop().filter(|_| candidates.is_empty()))
    }

    /// Whether `head` has each of the proposal's commits, perhaps amended or rebased. A backport has another base.
    fn has_copies_of(&self, proposal: &Proposal, head: &CommitId) -> Result<bool> {
        let base = match &proposal.base {
            Some(base) if self.project.repo.holds(head, base)? => base,
            _ => return Ok(false),
        };
        let ours = self.origins(&proposal.head, base)?;
        Ok(!ours.is_empty() && ours.is_subset(&self.origins(head, base)?))
    }

    fn conclude(&self, request: &PullRequest, head: Head, main: Option<&CommitId>) -> Result<()> {
        let repo = &self.project.repo;
        let Head { commit: head, forge_ref, branch_tip } = head;
        let was_seen = head == request.seen.head && main == request.seen.main.as_ref();
        // A head is missing if it was replaced while we fetched, or if git has pruned it.
        let has_head = repo.has_object(head.as_str())?;
        let main = main.filter(|_| has_head);
        let mut doubt = None;
        if let Some(main) = main {
            doubt = match request.seen.doubt {
                known if was_seen && known != Some(Doubt::BranchGone) => known,
                _ => match self.judge(request, &head, main)? {
                    Judgement::Merged(merge) => return self.record_merge(request, &merge, [&head, main], None),
                    Judgement::NotMerged(doubt) => doubt,
                },
            };
            if let Some(tip) = branch_tip.as_ref().filter(|tip| **tip != head)
                && repo.has_object(tip.as_str())?
                && let Judgement::Merged(merge) = self.judge(request, tip, main)?
            {
                return self.record_merge(request, &merge, [tip, main], None);
            }
        }
        for (position, update) in request.updates.iter().enumerate().filter(|_| forge_ref.is_some() && has_head) {
            if !update.was_received && repo.holds(&head, &update.head)? {
                self.write(|tx| tx.mark_received(request.id, position))?;
            }
        }
        let doubt = if branch_tip.is_some() { doubt } else { Some(Doubt::BranchGone) };
        let seen = Sighting { head, forge_ref, main: main.cloned(), doubt };
        self.write(|tx| queue::note_sighting(tx, request, &seen))
    }

    fn record_merge(
        &self,
        request: &PullRequest,
        merge: &Merge<'_>,
        [head, main]: [&CommitId; 2],
        agent: Option<&str>,
    ) -> Result<()> {
        let Project { repo, store } = self.project;
        let staging = &merge.proposal.staging;
        let mut included = Vec::new();
        for other in store.open_pull_requests()? {
            if other.id < request.id && repo.holds(staging, &other.latest().staging)? {
                included.push(other);
            }
        }
        let merged = MergedRequest {
            id: request.id,
            staging: staging.clone(),
            merged_as: merge.commit.clone(),
            main: main.clone(),
            outcome: self.write_outcome(request, staging, main)?,
        };
        self.write(|tx| queue::note_merged(tx, request, (&merged, head), &merge.reviewed, &included, agent))?;
        failpoint::reach("merge-recorded");
        tracing::info!(branch = %request.branch, merged_as = %merged.merged_as, "a pull request was merged");
        Ok(())
    }
}
