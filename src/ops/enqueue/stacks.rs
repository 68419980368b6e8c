//! The commits of many branches from one walk, so that a stack costs no more than as many lone branches.

use std::collections::{HashMap, HashSet};

use land_runner::Project;
use land_runner::git::Graph;
use land_runner::model::{BranchName, CommitId};

use crate::error::Result;

pub(super) struct Stacks {
    graph: Graph,
    /// The heads that will be open entries' once these branches are in.
    open_heads: HashSet<CommitId>,
    /// Each branch's open entry's head, before that.
    earlier_heads: HashMap<BranchName, CommitId>,
    forks: HashMap<CommitId, Option<CommitId>>,
}

/// A branch's commits, parents first, and where its history leaves the trunk.
pub(super) struct Span {
    pub commits: Vec<CommitId>,
    pub fork: Option<CommitId>,
    /// The first of the commits is another entry's head, which stands for all before it.
    pub is_stacked: bool,
}

impl Stacks {
    pub(super) fn read(project: &Project, branches: &[(BranchName, CommitId)], trunk: [&CommitId; 2]) -> Result<Self> {
        let Project { repo, store } = project;
        let heads = Vec::from_iter(branches.iter().map(|(_, head)| head));
        let graph = repo.graph(&heads, &trunk).or_else(|_| {
            let mut graph = Graph::default();
            for head in &heads {
                match repo.graph(&[head], &trunk) {
                    Ok(part) => graph.extend(part),
                    // A branch with a damaged history is for the runner to reject, with the cause.
                    Err(_) if repo.missing_object(head, trunk[0])?.is_some() => {}
                    Err(error) => return Err(error),
                }
            }
            Ok(graph)
        })?;
        let mut open_heads = HashSet::from_iter(heads.into_iter().cloned());
        let mut earlier_heads = HashMap::new();
        for (branch, _) in branches {
            if let Some(entry) = store.latest_entry_of(branch)?.filter(|entry| entry.state.is_open()) {
                earlier_heads.insert(branch.clone(), entry.head);
            }
        }
        let mut seen = HashSet::new();
        for (_, head) in branches {
            let mut commit = head;
            while let Some([parent]) = graph.parents(commit).filter(|_| seen.insert(commit)) {
                let mut entries = store.entries_with_head(parent)?.into_iter();
                if entries.any(|entry| entry.state.is_open() && !earlier_heads.contains_key(&entry.branch)) {
                    open_heads.insert(parent.clone());
                    break;
                }
                commit = parent;
            }
        }
        Ok(Self { graph, open_heads, earlier_heads, forks: HashMap::new() })
    }

    pub(super) fn span_of(&mut self, branch: &str, head: &CommitId) -> Span {
        if let Some(commits) = self.down_to_an_open_head(head) {
            // The store has to see whether a new head contains the one that it replaces.
            let earlier = self.earlier_heads.get(branch);
            if earlier.is_none_or(|earlier| !self.graph.contains(earlier) || commits.contains(earlier))
                && let Some(fork) = self.fork_of(head)
            {
                return Span { commits, fork: Some(fork), is_stacked: true };
            }
        }
        let (commits, fork) = self.graph.commits_and_fork(head);
        Span { commits, fork, is_stacked: false }
    }

    /// `None` if the trunk or a merge comes first.
    fn down_to_an_open_head(&self, head: &CommitId) -> Option<Vec<CommitId>> {
        let mut commits = vec![head.clone()];
        let mut commit = head;
        while let [parent] = self.graph.parents(commit)? {
            commits.push(parent.clone());
            if self.open_heads.contains(parent) && self.graph.contains(parent) {
                commits.reverse();
                return Some(commits);
            }
            commit = parent;
        }
        None
    }

    fn fork_of(&mut self, head: &CommitId) -> Option<CommitId> {
        let mut passed = Vec::new();
        let mut commit = head;
        let fork = loop {
            if let Some(known) = self.forks.get(commit) {
                break known.clone();
            }
            passed.push(commit.clone());
            match self.graph.parents(commit) {
                Some([parent]) if self.graph.contains(parent) => commit = parent,
                _ => break self.graph.commits_and_fork(commit).1,
            }
        };
        self.forks.extend(passed.into_iter().map(|commit| (commit, fork.clone())));
        fork
    }
}
