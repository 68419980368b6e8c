//! `land promote`, `land revert` and `land backport`.

use std::process::ExitCode;

use clap::Subcommand;
use land_runner::text::count;

use super::invocation::{Invocation, Render};
use super::progress::while_gating;
use super::queue::AfterEnqueue;
use super::target::WholeTarget;
use super::{Screen, Tone};
use crate::ops::promote::{Promote, PromoteReply, promote};
use crate::ops::pull_request::{self, EndRequest, EndedRequest};
use crate::ops::wait::Patience;
use crate::ops::{Reply, enqueue};
use crate::problem::Problem;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Gate staging in a clean checkout, then move main to it, or propose it in a pull request
    #[command(after_help = "Examples:\n  land promote --dry-run\n  land promote\n  land promote --branch release-42")]
    Promote {
        /// A commit of staging [default: its tip]
        #[arg(long, value_name = "COMMIT")]
        to: Option<String>,
        /// Accept an earlier green for the same tree and gate
        #[arg(long)]
        reuse: bool,
        /// List what would go, and move nothing
        #[arg(long)]
        dry_run: bool,
        /// Push the gated commit to this branch of the remote, for a pull request, and leave main alone
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
        /// Say that the open pull request was merged, as this commit of main
        #[arg(long, value_name = "COMMIT", conflicts_with_all = ["to", "reuse", "dry_run", "closed"])]
        merged: Option<String>,
        /// Say that the open pull request was closed. Its entries stay on staging
        #[arg(long, conflicts_with_all = ["to", "reuse", "dry_run"])]
        closed: bool,
        #[command(flatten)]
        target: WholeTarget,
    },
    /// Enqueue the reverse of a landed entry
    #[command(after_help = "Examples:\n  land revert 7 --wait")]
    Revert {
        #[arg(value_name = "ID|BRANCH")]
        entry: String,
        #[command(flatten)]
        afterwards: AfterEnqueue,
    },
    /// Enqueue a landed entry's change for another target
    #[command(after_help = "Examples:\n  land backport 7 --target stable --wait")]
    Backport {
        #[arg(value_name = "ID|BRANCH")]
        entry: String,
        /// The main branch that is to get the change
        #[arg(long, value_name = "BRANCH")]
        target: String,
        #[command(flatten)]
        afterwards: AfterEnqueue,
    },
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        match self {
            Self::Promote { merged, closed, branch, target, .. } if closed || merged.is_some() => invocation
                .perform_at(target.target.as_deref(), |caller| {
                    while_gating("asking the remote", |should_stop| {
                        let patience = Patience { timeout: None, run: true, on_progress: &|_| (), should_stop };
                        pull_request::end(caller, &EndRequest { merged, branch }, patience)
                    })
                }),
            Self::Promote { to, reuse, dry_run, branch, target, .. } => {
                invocation.perform_at(target.target.as_deref(), |caller| {
                    while_gating("promoting", |should_stop| {
                        let patience = Patience { timeout: None, run: true, on_progress: &|_| (), should_stop };
                        promote(caller, &Promote { to, reuse, dry_run, branch }, patience)
                    })
                })
            }
            Self::Backport { entry, target, afterwards } => invocation.perform_at(Some(&target), |caller| {
                afterwards.follow(invocation, caller, enqueue::backport(caller, &entry, afterwards.no_run)?)
            }),
            Self::Revert { entry, afterwards } => invocation.perform(|caller| {
                afterwards.follow(invocation, caller, enqueue::revert(caller, &entry, afterwards.no_run)?)
            }),
        }
    }
}

impl Render for EndedRequest {
    fn render(&self, out: &mut Screen) {
        let fate = if self.merged { "merged" } else { "closed" };
        out.toned(Tone::Good, "✓ ")
            .line(format!("the pull request from {} counts as {fate}", self.pull_request.branch));
        for entry in &self.entries {
            out.indented(format!("{}: {}", entry.label(), entry.beyond_staging().unwrap_or("stays on staging")));
        }
        self.hint.iter().for_each(|hint| out.next_step(hint));
    }
}

impl Render for PromoteReply {
    fn render(&self, out: &mut Screen) {
        let (branch, to, problem) = (&self.branch, self.to.short(), self.problem().as_ref().map(Problem::from));
        let load = match (self.entries.len(), count(self.commits.len(), "commit")) {
            (0, commits) => commits,
            (entries, commits) => format!("{} in {commits}", count(entries, "entry")),
        };
        match &problem {
            Some(problem) => {
                out.toned(Tone::Bad, "✗ ").line(&problem.message);
                out.indented(self.excerpt.as_deref().unwrap_or_default());
                self.log.iter().for_each(|log| out.line(format!("  log:  {}", log.display())));
                out.line(format!("  not promoted: {load}"));
            }
            None if self.promoted => {
                let pushed = self.remote.as_ref().map(|remote| format!(", pushed to {remote}")).unwrap_or_default();
                out.toned(Tone::Good, "✓ ").line(format!("{branch} is now {to}{pushed}: {load}"));
            }
            None if self.commits.is_empty() && self.pull_request.is_some() => {
                out.line(format!("nothing to add to the open pull request from {branch}"));
            }
            None if self.commits.is_empty() => out.line(format!("nothing to promote: {to} has been promoted already")),
            None => out.line(format!("{branch} would move to {to}: {load}")),
        }
        for entry in &self.entries {
            out.indented(format!("{}, by {}{}", entry.label(), entry.agent, entry.mention_of_lost_tests()));
        }
        self.pull_request.iter().flat_map(|open| &open.url).for_each(|url| out.line(format!("  pull request: {url}")));
        for commit in self.commits.iter().filter(|_| self.dry_run) {
            out.toned(Tone::Quiet, format!("    {} ", commit.commit.short())).line(&commit.subject);
        }
        problem.map(|problem| problem.hint).or(self.hint.clone()).into_iter().for_each(|hint| out.next_step(hint));
    }

    fn tells_its_problem(&self) -> bool {
        true
    }
}
