//! Which target a piece of work is meant for.

use std::cell::OnceCell;
use std::path::Path;

pub use land_core::target::hint_for_target;

use super::Project;
use crate::config::Policy;
use crate::error::{ConfigError, IoContext, Result};
use crate::git::{Remote, Worktree};
use crate::model::{CommitId, State, Target};

/// In a worktree's git folder: the main branch of the target that the worktree was made for.
const WORKTREE_MARK: &str = "land-target";
/// Beside it: a branch that was moved to a target there, a space, and that target's main branch.
const BRANCH_MARK: &str = "land-target-of-branch";

/// Every target of a project, with where its branches are.
pub struct Targets<'a> {
    project: &'a Project,
    policy: Policy,
    /// The default one is first.
    all: Vec<Target>,
    merely_protected: OnceCell<Result<Vec<(String, CommitId)>>>,
}

/// What is known of a piece of work, be it a branch or a worktree.
#[derive(Debug, Clone, Copy, Default)]
pub struct Work<'a> {
    pub branch: Option<&'a str>,
    pub head: Option<&'a CommitId>,
    /// The git folder of its worktree.
    pub git_dir: Option<&'a Path>,
}

/// The commits of other targets that some work would bring to its own.
#[derive(Debug)]
pub struct Carried {
    /// The target that has the most of them.
    pub from: Target,
    pub commits: usize,
    /// The branches of all targets. What none of them has is the work's own.
    pub every_tip: Vec<CommitId>,
}

/// Notes which target the worktree with this git folder was made for.
pub fn mark_worktree(git_dir: &Path, target: &Target) -> Result<()> {
    let path = git_dir.join(WORKTREE_MARK);
    std::fs::write(&path, target.main.as_str()).doing("write", &path)
}

/// Notes the target of the branch that this worktree is on. Its next branch is not bound by that.
pub fn mark_branch(git_dir: &Path, branch: &str, target: &Target) -> Result<()> {
    let path = git_dir.join(BRANCH_MARK);
    std::fs::write(&path, format!("{branch} {}", target.main)).doing("write", &path)
}

fn read_mark(git_dir: &Path, branch: Option<&str>) -> Option<String> {
    let read = |name| std::fs::read_to_string(git_dir.join(name)).ok();
    let of_branch = || Some(read(BRANCH_MARK)?.strip_prefix(branch?)?.strip_prefix(' ')?.to_owned());
    of_branch().or_else(|| read(WORKTREE_MARK))
}

impl Project {
    /// The same project, as the target of the caller's worktree sees it.
    pub fn for_own_worktree(&self) -> Result<Self> {
        Ok(self.for_target(Targets::of(self).of_own_worktree()?.id))
    }
}

impl<'a> Targets<'a> {
    /// While the policy is broken, the last one that could be read names the targets.
    pub fn of(project: &'a Project) -> Self {
        let policy = project.policy_of_default_target();
        Self { project, all: policy.targets(), policy, merely_protected: OnceCell::new() }
    }

    /// The default one is first.
    pub fn all(&self) -> &[Target] {
        &self.all
    }

    /// Like `all`, and then those that the policy has dropped while they had open entries.
    pub fn with_unlisted(&self) -> Result<Vec<Target>> {
        let is_unlisted = |project: &Project| self.all.iter().all(|target| target.id != project.store.target());
        let unlisted = self.project.every_target()?.into_iter().filter(is_unlisted);
        Ok(self.all.iter().cloned().chain(unlisted.map(|project| project.stand_in_policy().target)).collect())
    }

    /// Whether there is any beside the default one.
    pub fn are_several(&self) -> bool {
        self.all.len() > 1
    }

    /// The target whose main branch has this name.
    pub fn named(&self, name: &str) -> Result<&Target> {
        let main = name.strip_prefix("refs/heads/").unwrap_or(name);
        self.all.iter().find(|target| target.main == main).ok_or_else(|| {
            let known = self.all.iter().map(|target| target.main.clone()).collect();
            ConfigError::UnknownTarget { name: name.into(), known }.into()
        })
    }

    /// The target whose main or staging this is.
    pub fn with_branch(&self, branch: &str) -> Option<&Target> {
        self.all.iter().find(|target| target.has_branch(branch))
    }

    /// The target of the work in the caller's worktree.
    pub fn of_own_worktree(&self) -> Result<&Target> {
        let repo = &self.project.repo;
        if !self.are_several() {
            return Ok(&self.all[0]);
        }
        let (branch, head) = (repo.current_branch()?, repo.resolve("HEAD")?);
        self.of_work(Work { branch: branch.as_deref(), head: head.as_ref(), git_dir: Some(repo.git_dir()) })
    }

    /// The target of the work in any worktree.
    pub fn of_worktree(&self, worktree: &Worktree) -> Result<&Target> {
        let branch = worktree.branch.clone().or_else(|| worktree.branch_in_progress());
        self.of_work(Work { branch: branch.as_deref(), head: worktree.head.as_ref(), git_dir: Some(&worktree.git_dir) })
    }

    /// The target of a branch, which may be checked out in any worktree or in none.
    pub fn of_branch(&self, branch: &str) -> Result<&Target> {
        Ok(self.candidates_for_branch(branch)?[0])
    }

    /// The target that the work is most likely meant for.
    pub fn of_work(&self, work: Work<'_>) -> Result<&Target> {
        Ok(self.candidates(work)?[0])
    }

    /// The targets that a branch may be meant for. There is always one, and more only if nothing tells them apart.
    pub fn candidates_for_branch(&self, branch: &str) -> Result<Vec<&Target>> {
        let repo = &self.project.repo;
        if !self.are_several() {
            return Ok(vec![&self.all[0]]);
        }
        let (head, worktree) = (repo.branch_tip(branch)?, repo.worktrees_on(&[branch])?.pop());
        let git_dir = worktree.as_ref().map(|worktree| worktree.git_dir.as_path());
        self.candidates(Work { branch: Some(branch), head: head.as_ref(), git_dir })
    }

    fn candidates(&self, Work { branch, head, git_dir }: Work<'_>) -> Result<Vec<&Target>> {
        let default = &self.all[0];
        if !self.are_several() {
            return Ok(vec![default]);
        }
        let marked = git_dir.and_then(|git_dir| read_mark(git_dir, branch)).and_then(|main| self.named(&main).ok());
        if let Some(target) = branch.and_then(|branch| self.with_branch(branch)).or(marked) {
            return Ok(vec![target]);
        }
        let Some(head) = head else { return Ok(vec![default]) };

        // The usual case takes no long walk: the branch has nothing but its own commits beyond its target.
        let own = self.commits_beyond(head, &self.every_tip()?)?;
        let earlier = branch.map(|branch| self.project.store.latest_entry_of_any_target(branch)).transpose()?.flatten();
        let earlier = earlier.filter(|entry| entry.state.is_open() || entry.state == State::Rejected);
        let earlier = earlier.and_then(|entry| self.all.iter().find(|target| target.id == entry.target));
        for likely in earlier.into_iter().chain([default]) {
            if self.commits_beyond(head, &self.tips_of(likely)?)? == own {
                return Ok(vec![likely]);
            }
        }
        let mut distances = Vec::new();
        for target in &self.all {
            let tips = self.tips_of(target)?;
            if !tips.is_empty() {
                distances.push((target, self.commits_beyond(head, &tips)?));
            }
        }
        let least = distances.iter().map(|(_, distance)| *distance).min();
        let nearest = Vec::from_iter(
            distances.into_iter().filter(|(_, distance)| Some(*distance) == least).map(|(target, _)| target),
        );
        Ok(if nearest.is_empty() || nearest.contains(&default) { vec![default] } else { nearest })
    }

    /// The commits up to `head` that `target` lacks and another target has.
    pub fn carried_to(&self, target: &Target, head: &CommitId) -> Result<Option<Carried>> {
        if !self.are_several() {
            return Ok(None);
        }
        let (tips, every_tip) = (self.tips_of(target)?, self.every_tip()?);
        let commits = self.commits_beyond(head, &tips)?.saturating_sub(self.commits_beyond(head, &every_tip)?);
        if commits == 0 {
            return Ok(None);
        }
        let mut others = Vec::new();
        for other in self.all.iter().filter(|other| other.id != target.id) {
            others.push((other, self.commits_beyond(head, &[tips.clone(), self.tips_of(other)?].concat())?));
        }
        let nearest = others.into_iter().min_by_key(|(_, left)| *left);
        Ok(nearest.map(|(from, _)| Carried { from: from.clone(), commits, every_tip }))
    }

    /// A branch that is protected and no target, with how many commits up to `head` come from it and not from `target`.
    pub fn protected_carried_to(&self, target: &Target, head: &CommitId) -> Result<Option<(&str, usize)>> {
        let protected =
            self.merely_protected.get_or_init(|| self.find_merely_protected()).as_ref().map_err(Clone::clone)?;
        if protected.is_empty() {
            return Ok(None);
        }
        let tips = self.tips_of(target)?;
        let beyond = self.commits_beyond(head, &tips)?;
        let mut most = None;
        for (branch, tip) in protected {
            let carried =
                beyond.saturating_sub(self.commits_beyond(head, &[tips.clone(), vec![tip.clone()]].concat())?);
            if carried > most.map_or(0, |(_, most)| most) {
                most = Some((branch.as_str(), carried));
            }
        }
        Ok(most)
    }

    fn find_merely_protected(&self) -> Result<Vec<(String, CommitId)>> {
        let mut found = Vec::new();
        if self.policy.protected.is_empty() {
            return Ok(found);
        }
        for prefix in ["refs/heads/".to_owned(), format!("refs/remotes/{}/", self.remote())] {
            for (name, tip) in self.project.repo.refs_under(&prefix)? {
                let branch = name.strip_prefix(&prefix).unwrap_or(&name);
                if self.policy.protected.matches(branch) && self.with_branch(branch).is_none() {
                    found.extend(CommitId::parse(&tip).map(|tip| (branch.to_owned(), tip)));
                }
            }
        }
        Ok(found)
    }

    fn every_tip(&self) -> Result<Vec<CommitId>> {
        Ok(self.all.iter().map(|target| self.tips_of(target)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn remote(&self) -> &str {
        self.policy.remote.as_deref().unwrap_or("origin")
    }

    /// Where a target's main and staging are, in this clone and on the remote as last seen.
    fn tips_of(&self, target: &Target) -> Result<Vec<CommitId>> {
        let (repo, name) = (&self.project.repo, self.remote());
        let mut tips = Vec::new();
        for branch in [&target.main, &target.staging] {
            tips.extend(repo.branch_tip(branch)?);
            tips.extend(Remote { repo, name, should_stop: &|| false }.last_seen(branch)?);
        }
        let tracking = repo.ref_target(&format!("refs/remotes/{name}/{}", target.main))?;
        tips.extend(tracking.as_deref().and_then(CommitId::parse));
        Ok(tips)
    }

    /// How many commits up to `head` none of the tips has.
    fn commits_beyond(&self, head: &CommitId, tips: &[CommitId]) -> Result<usize> {
        Ok(self.project.repo.graph(&[head], &Vec::from_iter(tips))?.reachable_from(head).len())
    }
}
