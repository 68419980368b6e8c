//! What runner and worker say to each other.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::Check;
use crate::folder::stays_inside;
use crate::gate::job::{Job, Report, Verdict};
use crate::gate::slot::Pool;
use crate::git::LfsPointer;
use crate::model::{CommitId, GateDigest, TreeId};

/// Both ends have to run the same gate code. Raise the last number when a message changes between releases.
pub(super) const VERSION: &str = concat!("land ", env!("CARGO_PKG_VERSION"), " (protocol 3)");

#[derive(Serialize, Deserialize)]
pub(super) struct GateRequest {
    /// Stands for the runner's repository, so that its runs meet their caches again.
    pub project: String,
    pub pool: Pool,
    pub job: Job,
    /// The repository itself, then its submodules, parents first.
    pub parts: Vec<Part>,
    /// The files of `worktree.copy` that travel.
    pub copies: Vec<CopiedFile>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Part {
    /// The names of the submodules that lead to it.
    pub names: Vec<String>,
    pub commit: CommitId,
    /// A second commit that the gate may look at.
    pub base: CommitId,
    pub lfs: Vec<LfsPointer>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct CopiedFile {
    pub path: String,
    pub mode: u32,
    /// Where it points, if it is a link. Then no contents travel.
    pub link: Option<PathBuf>,
}

/// What a worker has of one part.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Stock {
    /// Each with its history, down to `shallow`.
    pub commits: Vec<CommitId>,
    pub shallow: Vec<CommitId>,
    /// Stands for the tags that it was last sent.
    pub tags_digest: String,
    /// Positions in the part's `lfs`.
    pub lacking_lfs: Vec<usize>,
}

/// Announces what follows for one part: a pack, then the LFS contents that it lacks.
#[derive(Serialize, Deserialize)]
pub(super) struct TransferHeader {
    pub has_pack: bool,
    pub shallow: Vec<CommitId>,
    /// Lines of `git update-ref --stdin`, if the tags have changed.
    pub tags: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    Stock {
        host: String,
        parts: Vec<Stock>,
    },
    /// A file follows, with the report's `checks` as JSON.
    Verdict {
        tree: TreeId,
        digest: GateDigest,
        report: Report,
    },
    /// The worker gives up, through no fault of the candidate's.
    Trouble(String),
}

pub(super) fn is_id(commit: &CommitId) -> bool {
    CommitId::parse(commit.as_str()).as_ref() == Some(commit)
}

impl GateRequest {
    /// Whether every name in it can go into a path or a git command.
    pub(super) fn is_well_formed(&self) -> bool {
        let is_sound = |part: &Part| {
            is_id(&part.commit)
                && is_id(&part.base)
                && part.names.iter().all(|name| stays_inside(name))
                && part.lfs.iter().all(LfsPointer::is_valid)
        };
        !self.project.is_empty()
            && self.project.bytes().all(|digit| digit.is_ascii_hexdigit())
            && self.parts.first().is_some_and(|own| own.names.is_empty() && own.commit == self.job.commit)
            && self.parts.iter().all(is_sound)
            && self.copies.iter().all(|copy| stays_inside(&copy.path))
    }
}

impl Report {
    /// Whether it is a verdict on the steps of this job, and a green one on all of them. A probe passes no check.
    pub(super) fn answers(&self, job: &Job) -> bool {
        let is_step = |name: &String| {
            [Check::CHECKOUT, Check::SETUP].contains(&name.as_str()) || job.checks.iter().any(|due| due.name == *name)
        };
        let has_passed = |check: &Check| self.passed.contains(&check.name);
        self.passed.iter().all(is_step)
            && self.checks.iter().all(|ran| is_step(&ran.name))
            && !(job.probe.is_some() && job.checks.iter().any(has_passed))
            && match &self.verdict {
                Verdict::Green => job.probe.is_some() || job.checks.iter().all(has_passed),
                Verdict::Red { check, .. } => is_step(check) && !self.passed.contains(check),
                Verdict::Stopped | Verdict::Unavailable(_) => false,
            }
    }
}
