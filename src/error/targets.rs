//! Work that does not fit the target that it was sent to.

use land_runner::model::{BranchName, EntryRef, State, Target};
use land_runner::project::targets::Carried;
use land_runner::text::{count, some_of};

/// A branch or an entry cannot go to this target.
#[derive(Debug, Clone, thiserror::Error)]
pub enum TargetError {
    #[error("{branch} is for {to}, but would carry along {} that only {from} has", count(*.commits, "commit"))]
    CarriesAnother { branch: BranchName, to: BranchName, from: BranchName, commits: usize },
    #[error("nothing tells whether {branch} is meant for {}", some_of(.candidates).replace(", ", " or "))]
    Ambiguous { branch: BranchName, candidates: Vec<BranchName> },
    #[error("{peer} is work for {theirs}, and this branch is for {own}")]
    PeerOfAnother { peer: BranchName, theirs: BranchName, own: BranchName },
    #[error("{entry} is in the queue of {theirs}, so nothing can ride behind it to {own}")]
    AfterAnother { entry: EntryRef, theirs: BranchName, own: BranchName },
    #[error("{branch} is the branch of pull requests into {theirs}")]
    ProposalOfAnother { branch: BranchName, theirs: BranchName },
    #[error("{entry} is an entry of {main} already")]
    BackportToOwn { entry: EntryRef, main: BranchName },
    #[error("{entry} is {state}, and only a landed entry can be backported")]
    BackportOfUnlanded { entry: EntryRef, state: State },
    #[error("{entry} added no commit, so there is nothing to backport")]
    BackportOfNothing { entry: EntryRef },
    #[error("{entry} merged {main} into its staging, so a backport would bring others' work along")]
    BackportOfMerge { entry: EntryRef, main: BranchName, to: BranchName },
}

impl TargetError {
    /// For a branch that has not been told to carry these commits.
    pub fn carries(branch: &str, carried: &Carried, to: &Target) -> Self {
        let (from, commits) = (carried.from.main.clone(), carried.commits);
        Self::CarriesAnother { branch: branch.into(), to: to.main.clone(), from, commits }
    }
}
