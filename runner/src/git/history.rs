//! Questions about ancestry.

use std::collections::{HashMap, HashSet};

use super::command::unreadable;
use super::objects::object_id;
use super::repo::Repo;
use crate::error::Result;
use crate::model::CommitId;

/// Some commits, each with its parents.
#[derive(Debug, Default)]
pub struct Graph {
    parents: HashMap<CommitId, Vec<CommitId>>,
}

impl Graph {
    pub fn parents(&self, commit: &CommitId) -> Option<&[CommitId]> {
        self.parents.get(commit).map(Vec::as_slice)
    }

    pub fn contains(&self, commit: &CommitId) -> bool {
        self.parents.contains_key(commit)
    }

    pub fn is_merge(&self, commit: &CommitId) -> bool {
        self.parents(commit).is_some_and(|parents| parents.len() > 1)
    }

    pub fn extend(&mut self, other: Self) {
        self.parents.extend(other.parents);
    }

    /// The commits of the graph that `head` reaches, parents before children.
    pub fn reachable_from(&self, head: &CommitId) -> Vec<CommitId> {
        let mut ordered = Vec::new();
        let mut seen = HashSet::new();
        let mut pending = vec![(head, false)];
        while let Some((commit, parents_done)) = pending.pop() {
            if parents_done {
                ordered.push(commit.clone());
            } else if let Some(parents) = self.parents(commit).filter(|_| seen.insert(commit)) {
                pending.push((commit, true));
                pending.extend(parents.iter().rev().map(|parent| (parent, false)));
            }
        }
        ordered
    }

    /// Like `reachable_from`, with the commit outside the graph that they grow from. Commits that
    /// grow from none are unrelated history, and are left out.
    pub fn commits_and_fork(&self, head: &CommitId) -> (Vec<CommitId>, Option<CommitId>) {
        let commits = self.reachable_from(head);
        let mut parents = commits.iter().rev().flat_map(|commit| self.parents(commit).unwrap_or_default());
        let fork = parents.find(|parent| !self.contains(parent)).cloned();
        (if fork.is_some() { commits } else { Vec::new() }, fork)
    }
}

fn commit_ids(text: &str) -> Result<Vec<CommitId>> {
    text.split_whitespace().map(|hex| CommitId::parse(hex).ok_or_else(|| unreadable("rev-list", hex))).collect()
}

impl Repo {
    /// The commits that `heads` reach and `bases` do not.
    pub fn graph(&self, heads: &[&CommitId], bases: &[&CommitId]) -> Result<Graph> {
        self.graph_in_process(heads, bases).map_or_else(|| self.graph_by_git(heads, bases), Ok)
    }

    /// `None` where history is cut short or anything is missing, which is for git to explain.
    fn graph_in_process(&self, heads: &[&CommitId], bases: &[&CommitId]) -> Option<Graph> {
        let is_whole = !self.is_shallow() && !self.common_dir().join("info/grafts").exists();
        let repository = self.in_process().filter(|_| is_whole)?;
        let present = |commits: &[&CommitId]| -> Option<Vec<_>> {
            commits
                .iter()
                .map(|commit| object_id(commit.as_str()).ok().filter(|id| repository.has_object(id)))
                .collect()
        };
        let mut graph = Graph::default();
        for found in repository.rev_walk(present(heads)?).with_hidden(present(bases)?).all().ok()? {
            let commit = CommitId::from_bytes(found.ok()?.id.as_bytes());
            // The walk leaves hidden parents out.
            let parents = self.commit(&commit).ok()?.parents;
            graph.parents.insert(commit, parents);
        }
        Some(graph)
    }

    fn graph_by_git(&self, heads: &[&CommitId], bases: &[&CommitId]) -> Result<Graph> {
        let wanted = heads.iter().map(|head| format!("{head}\n"));
        let input: String = wanted.chain(bases.iter().map(|base| format!("^{base}\n"))).collect();
        let mut graph = Graph::default();
        for line in self.git().args(["rev-list", "--parents", "--stdin"]).input(input).run()?.text().lines() {
            if let Some((commit, parents)) = commit_ids(line)?.split_first() {
                graph.parents.insert(commit.clone(), parents.to_vec());
            }
        }
        Ok(graph)
    }

    /// The first-parent line from `old` (left out) to `new`, oldest first.
    pub fn first_parents(&self, old: &CommitId, new: &CommitId) -> Result<Vec<CommitId>> {
        if old == new {
            return Ok(Vec::new());
        }
        let range = format!("{old}..{new}");
        commit_ids(&self.git().args(["rev-list", "--first-parent", "--reverse", &range, "--"]).run()?.text())
    }

    /// The last commits on the first-parent line of `tip` that changed `path`, newest first.
    pub(crate) fn versions_of(&self, path: &str, tip: &CommitId, most: usize) -> Result<Vec<CommitId>> {
        let list = ["rev-list", "--first-parent", &format!("--max-count={most}"), tip.as_str(), "--", path];
        Ok(self.git().args(list).run()?.commits())
    }

    /// The commits of `head` that no branch, tag, remote-tracking branch or pin reaches.
    pub fn unreferenced_commits(&self, head: &CommitId) -> Result<Vec<CommitId>> {
        let list = ["rev-list", head.as_str(), "--not", "--branches", "--tags", "--remotes", "--glob=refs/land/pins"];
        Ok(self.git().args(list).run()?.commits())
    }

    /// Whether a commit that `new` has and `old` lacks says in its message that it reverts another.
    pub fn has_revert_between(&self, old: &CommitId, new: &CommitId) -> Result<bool> {
        let search = ["rev-list", "-1", "--grep=This reverts", &format!("{old}..{new}"), "--"];
        Ok(!self.git().args(search).run()?.stdout.is_empty())
    }

    /// `HASH SUBJECT (AUTHOR)` for each commit on the first-parent line of `tip` that `known` do not reach.
    /// If there are `paths`, only the commits that change one of them are listed.
    pub fn summaries_beyond(&self, tip: &CommitId, known: &[&CommitId], paths: &[&str]) -> Result<Vec<String>> {
        let log = ["rev-list", "--ignore-missing", "--first-parent", "--no-commit-header", "--format=%h %s (%an)"];
        let git = self.git().args(log).arg(tip.as_str()).args(known.iter().map(|commit| format!("^{commit}")));
        Ok(git.arg("--").args(paths).run()?.text().lines().map(str::to_owned).collect())
    }

    /// Whether `descendant` has `ancestor` in its history. A commit counts as its own ancestor.
    pub fn is_ancestor(&self, ancestor: &CommitId, descendant: &CommitId) -> Result<bool> {
        let question = ["merge-base", "--is-ancestor", ancestor.as_str(), descendant.as_str()];
        Ok(ancestor == descendant || self.git().args(question).ask()?.is_some())
    }

    /// Like `is_ancestor`, for a recorded commit that git may have pruned since.
    pub fn holds(&self, tip: &CommitId, recorded: &CommitId) -> Result<bool> {
        Ok(self.has_object(recorded.as_str())? && self.is_ancestor(recorded, tip)?)
    }

    pub fn merge_base(&self, one: &CommitId, other: &CommitId) -> Result<Option<CommitId>> {
        let answer = self.git().args(["merge-base", one.as_str(), other.as_str()]).ask()?;
        Ok(answer.and_then(|output| CommitId::parse(&output.text())))
    }

    /// The newest commit of the local `branch` that the ref `upstream` has ever pointed at, by its reflog.
    pub fn fork_point(&self, upstream: &str, branch: &str) -> Result<Option<CommitId>> {
        if self.ref_target(upstream).is_ok_and(|target| target.is_some()) {
            let question = ["merge-base", "--fork-point", upstream, &format!("refs/heads/{branch}")];
            return Ok(self.git().args(question).ask()?.and_then(|answer| CommitId::parse(&answer.text())));
        }
        Ok(None)
    }

    /// The patch from one commit to another, in these files only.
    pub fn patch_of_files(&self, old: &CommitId, new: &CommitId, files: &[String]) -> Result<String> {
        let question = ["--literal-pathspecs", "diff-tree", "--patch", "--unified=6", old.as_str(), new.as_str(), "--"];
        Ok(self.git().args(question).args(files).run()?.text())
    }

    /// Any expression for a commit, as the caller's worktree reads it.
    pub fn resolve(&self, revision: &str) -> Result<Option<CommitId>> {
        super::check_name_length(revision)?;
        let question = ["rev-parse", "--verify", "-q", "--end-of-options", &format!("{revision}^{{commit}}")];
        Ok(CommitId::parse(&self.git_here().args(question).output()?.text()))
    }

    /// Git's words on an object that `head` needs beyond `base` and that is missing or damaged.
    pub fn missing_object(&self, head: &CommitId, base: &CommitId) -> Result<Option<String>> {
        // The walk below takes a missing head for an empty history.
        if !self.has_object(head.as_str())? && self.has_object(base.as_str())? {
            return Ok(Some(format!("git no longer has its head, {}", head.short())));
        }
        let walk = |range: &[&str]| {
            self.git().args(["rev-list", "--objects", "--quiet", "--missing=allow-promisor"]).args(range).output()
        };
        let output = walk(&[head.as_str(), "--not", base.as_str()])?;
        // A git that fails on the base as well tells nothing about the head.
        let at_fault = output.status.code() == Some(128) && walk(&["--no-walk", base.as_str()])?.status.success();
        Ok(if at_fault { Some(output.complaint()) } else { None })
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir().join("shallow").exists()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        /// Each commit is as old as the one before, as in a train, or a second younger.
        #[test]
        fn the_walk_in_process_finds_what_git_finds(
            shape in prop::collection::vec((prop::collection::vec(1..6_usize, 1..3), prop::bool::weighted(0.2)), 1..60),
            heads in prop::collection::vec(any::<Index>(), 1..4),
            bases in prop::collection::vec(any::<Index>(), 1..3),
        ) {
            let folder = tempfile::tempdir().unwrap();
            gix::init_bare(folder.path()).unwrap();
            let repo = Repo::at_common_dir(folder.path()).unwrap();
            let mut commits = Vec::new();
            let mut time = 1_000_000;
            let tree = repo.write_object(gix::objs::Kind::Tree, b"").unwrap();
            for (number, (steps_back, is_later)) in shape.into_iter().enumerate() {
                let parents = steps_back.iter().filter_map(|step| commits.get(number.checked_sub(*step)?));
                let parents = String::from_iter(parents.map(|parent| format!("parent {parent}\n")));
                time += u32::from(is_later);
                let who = format!("a <a@example.invalid> {time} +0000");
                let text = format!("tree {tree}\n{parents}author {who}\ncommitter {who}\n\n{number}\n");
                commits.push(CommitId::from_bytes(repo.write_object(gix::objs::Kind::Commit, text.as_bytes()).unwrap().as_bytes()));
            }
            let [heads, bases] = [heads, bases].map(|chosen| Vec::from_iter(chosen.iter().map(|one| one.get(&commits))));
            let ours = repo.graph_in_process(&heads, &bases).unwrap();
            prop_assert_eq!(ours.parents, repo.graph_by_git(&heads, &bases).unwrap().parents);
        }
    }
}
