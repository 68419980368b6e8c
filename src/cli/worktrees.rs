//! `land worktree` and `land sync`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Subcommand;
use land_runner::text::{count, quote, some_of};

use super::invocation::{Invocation, Render};
use super::progress::while_gating;
use super::target::WholeTarget;
use super::{Screen, Tone};
use crate::ops::worktrees::{self, AddWorktree, Added, Listing, Pruned, Removed, Synced};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Rebase your branch on staging or a peer's branch, dropping what has landed
    #[command(
        after_help = "Uncommitted changes come along. On a conflict an ordinary git rebase is left under way.\n\n\
                            Examples:\n  land sync\n  land sync --onto rate-limit"
    )]
    Sync {
        /// A peer's branch to build on [default: staging]
        #[arg(long, value_name = "BRANCH")]
        onto: Option<String>,
        /// Move the branch to this target, with only its own commits [default: the one that it is for]
        #[arg(long, value_name = "BRANCH")]
        target: Option<String>,
    },
    /// Make, list and safely remove agents' worktrees
    #[command(subcommand, after_help = "Examples:\n  land worktree add fix-auth\n  land worktree prune")]
    Worktree(WorktreeCommand),
}

#[derive(Subcommand)]
pub enum WorktreeCommand {
    /// Make a worktree on a new branch from staging, set it up, and print its path
    #[command(
        after_help = "Examples:\n  cd \"$(land worktree add fix-auth)\"\n  land worktree add docs --path ../docs"
    )]
    Add {
        name: String,
        /// Where to put it [default: REPOSITORY.worktrees/NAME]
        #[arg(long, value_name = "DIR")]
        path: Option<PathBuf>,
        /// The branch to make or check out [default: NAME]
        #[arg(long)]
        branch: Option<String>,
        /// Where the branch starts [default: staging]
        #[arg(long, value_name = "COMMIT")]
        from: Option<String>,
        /// Make no branch
        #[arg(long, conflicts_with = "branch")]
        detach: bool,
        #[command(flatten)]
        target: WholeTarget,
    },
    /// Remove a worktree, unless anything would be lost
    #[command(after_help = "Examples:\n  land worktree remove fix-auth\n  land worktree remove --force ../experiment")]
    Remove {
        /// Its name, its branch or its path
        name: String,
        /// Give up its uncommitted work and its submodules. Its commits are kept
        #[arg(long)]
        force: bool,
    },
    /// Remove the worktrees whose work has landed and that nothing is using
    #[command(after_help = "Examples:\n  land worktree prune --dry-run\n  land worktree prune")]
    Prune {
        /// List what would go, and remove nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// List the worktrees, with their ports and how their work stands
    #[command(after_help = "Examples:\n  land worktree list\n  land worktree list --json")]
    List,
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        match self {
            Self::Sync { onto, target } => {
                invocation.perform_at(target.as_deref(), |caller| worktrees::sync(caller, onto.as_deref()))
            }
            Self::Worktree(WorktreeCommand::Add { name, path, branch, from, detach, target }) => {
                invocation.perform_at(target.target.as_deref(), |caller| {
                    let request = AddWorktree { name, path, branch, from, detach };
                    while_gating("making the worktree", |should_stop| worktrees::add(caller, &request, should_stop))
                })
            }
            Self::Worktree(WorktreeCommand::Remove { name, force }) => {
                invocation.perform(|caller| worktrees::remove(caller, &name, force))
            }
            Self::Worktree(WorktreeCommand::Prune { dry_run }) => {
                invocation.perform(|caller| worktrees::prune(caller, dry_run))
            }
            Self::Worktree(WorktreeCommand::List) => invocation.perform(worktrees::list),
        }
    }
}

impl Render for Added {
    /// Only the path goes to stdout, for `cd "$(land worktree add NAME)"`.
    fn render(&self, out: &mut Screen) {
        let (path, mut advice) = (self.path.to_string_lossy(), Screen::err());
        let head = self.branch.as_ref().map_or("detached".into(), |branch| format!("on the branch {branch}"));
        let summary = format!("{} is ready, {head} at {}, with port {}", self.name, self.commit.short(), self.port);
        advice.toned(Tone::Good, "✓ ").line(summary);
        advice.next_step(format!("cd {}", quote(&path)));
        out.line(path);
    }
}

impl Render for Removed {
    fn render(&self, out: &mut Screen) {
        if !self.removed {
            return;
        }
        let branch =
            self.branch.as_ref().filter(|_| self.branch_deleted).map(|branch| format!(" and the branch {branch}"));
        out.toned(Tone::Good, "✓ ").line(format!("removed {}{}", self.path.display(), branch.unwrap_or_default()));
        self.causes.iter().for_each(|cause| out.indented(format!("in spite of: {}", cause.message)));
        self.kept_at.iter().for_each(|name| out.indented(format!("its commits are kept at {name}")));
    }
}

impl Render for Pruned {
    fn render(&self, out: &mut Screen) {
        for worktree in &self.removed {
            match self.dry_run {
                true => out.line(format!("would remove {}", worktree.path.display())),
                false => worktree.render(out),
            }
        }
        for worktree in &self.kept {
            out.line(format!("kept {}", worktree.name));
            worktree.causes.iter().for_each(|cause| out.indented(&cause.message));
        }
        if self.removed.is_empty() {
            out.line("nothing to prune");
        }
    }
}

impl Render for Listing {
    fn render(&self, out: &mut Screen) {
        let mut rows = vec![["NAME", "BRANCH", "PORT", "WORK", "PATH"].map(String::from)];
        for worktree in &self.worktrees {
            let some = |number: Option<usize>, noun| number.filter(|&n| n > 0).map(|n| count(n, noun));
            let work = [
                (!worktree.present).then(|| "folder away".into()),
                worktree.locked.then(|| "locked".into()),
                some(worktree.uncommitted, "changed file"),
                some(worktree.unlanded, "unlanded commit"),
                worktree.entry.zip(worktree.state).map(|(id, state)| format!("#{id} {state}")),
            ];
            let work = work.into_iter().flatten().reduce(|all, next| format!("{all}, {next}"));
            rows.push([
                worktree.name.clone(),
                worktree.branch.clone().unwrap_or("(detached)".into()),
                worktree.port.map_or("-".into(), |port| port.to_string()),
                work.unwrap_or("-".into()),
                worktree.path.display().to_string(),
            ]);
        }
        let widths = [0, 1, 2, 3].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        for (position, row) in rows.iter().enumerate() {
            let padded: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            out.toned(if position == 0 { Tone::Quiet } else { Tone::Plain }, padded + &row[4]).end();
        }
    }
}

fn render_settled(out: &mut Screen, synced: &Synced) {
    if !synced.resolved.is_empty() {
        out.indented(format!("settled a conflict in {} by rule, keeping both sides", some_of(&synced.resolved)));
    }
    if !synced.regenerated.is_empty() {
        out.indented(format!("settled a conflict in {} by regenerating", some_of(&synced.regenerated)));
    }
}

impl Render for Synced {
    fn render(&self, out: &mut Screen) {
        let Self { branch, onto, .. } = self;
        if !self.files.is_empty() {
            return render_settled(out, self);
        }
        out.toned(Tone::Good, "✓ ").line(match self.merged {
            _ if self.head == self.from => format!("{branch} has all of {onto} already"),
            true => format!("{onto} is merged into {branch}, whose merge commits a rebase would lose"),
            false => format!("{branch} has caught up with {onto} ({}); this lands nothing", self.base.short()),
        });
        render_settled(out, self);
        if self.dropped > 0 {
            out.indented(format!("dropped {}, landed or replaced", count(self.dropped, "commit")));
        }
        if !self.carried.is_empty() {
            out.indented(format!("carried along the uncommitted changes in {}", count(self.carried.len(), "file")));
        }
    }
}
