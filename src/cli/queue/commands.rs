//! Their flags, and the operation behind each.

use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, Subcommand};
use land_runner::clock::parse_timeout;
use land_runner::model::TargetId;

use super::journal::Journal;
use crate::cli::Screen;
use crate::cli::invocation::Invocation;
use crate::cli::progress::{Progress, while_gating};
use crate::cli::target::{TargetOfBranch, WholeTarget};
use crate::cli::waiting::Waiting;
use crate::error::Result;
use crate::ops::wait::{Entries, Patience};
use crate::ops::{Caller, Outcome, build_lock, control, demo, dismiss, enqueue, init, run, runner, trial, wait};
use crate::problem::{Kind, Problem};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Set this repository up: policy, staging and git hooks
    #[command(after_help = "Examples:\n  land init\n  land init --gate 'make test' --staging next")]
    Init {
        /// The command that must pass before anything lands [default: found from the project]
        #[arg(long, value_name = "CMD")]
        gate: Option<String>,
        /// The branch that promotes move [default: found from the repository]
        #[arg(long, value_name = "BRANCH")]
        main: Option<String>,
        /// The branch that trains land on [default: staging]
        #[arg(long, value_name = "BRANCH")]
        staging: Option<String>,
        /// Install no git hooks
        #[arg(long)]
        no_hooks: bool,
    },
    /// Ask for branches to be gated and landed on staging
    #[command(
        after_help = "Examples:\n  land enqueue --wait\n  land enqueue fix-auth --priority 10 -m 'Refresh expired tokens'"
    )]
    Enqueue {
        /// [default: the current branch]
        #[arg(value_name = "BRANCH")]
        branches: Vec<String>,
        #[command(flatten)]
        afterwards: AfterEnqueue,
        /// Enqueue the commits even though tracked files have uncommitted changes
        #[arg(long)]
        allow_dirty: bool,
        /// Higher goes first [default: 0]
        #[arg(long, value_name = "N", allow_negative_numbers = true)]
        priority: Option<i64>,
        /// Ride behind this entry, and share its rejection
        #[arg(long, value_name = "ID")]
        after: Vec<String>,
        /// What the branch does
        #[arg(short = 'm', long, value_name = "SUMMARY", allow_hyphen_values = true)]
        summary: Option<String>,
        /// Keep a fact with the entry, such as model=… or task=…
        #[arg(long, value_name = "K=V", value_parser = key_and_value)]
        meta: Vec<(String, String)>,
        #[command(flatten)]
        target: TargetOfBranch,
    },
    /// Wait until entries have landed or been turned away
    #[command(after_help = "Examples:\n  land wait\n  land wait fix-auth 12 --timeout 10m")]
    Wait {
        /// [default: all open entries]
        #[arg(value_name = "ID|BRANCH")]
        entries: Vec<String>,
        /// Give up waiting after this long, with exit status 4
        #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
        timeout: Option<Duration>,
    },
    /// Be the runner, in the foreground, until nothing more can be done
    #[command(after_help = "Examples:\n  land run\n  land run --watch")]
    Run {
        /// Stay, and work on whatever arrives
        #[arg(long)]
        watch: bool,
        /// Replace a runner that is alive but stuck
        #[arg(long)]
        takeover: bool,
        #[arg(long, hide = true)]
        detached: bool,
        #[arg(long, hide = true, requires = "detached")]
        asleep: bool,
        #[arg(long, hide = true, requires = "detached")]
        target_id: Option<i64>,
    },
    /// Take entries out of the queue
    #[command(after_help = "Examples:\n  land cancel 7\n  land cancel fix-auth\n  land cancel --dismiss 5")]
    Cancel {
        #[arg(value_name = "ID|BRANCH", required = true)]
        entries: Vec<String>,
        /// For rejected entries: nobody will take them up, so they need no more attention
        #[arg(long)]
        dismiss: bool,
    },
    /// Stop landing until `land resume`
    #[command(after_help = "Examples:\n  land pause --reason 'cutting a release'")]
    Pause {
        /// What waiters are told
        #[arg(long, allow_hyphen_values = true)]
        reason: Option<String>,
        #[command(flatten)]
        target: WholeTarget,
    },
    /// End a pause of any kind, and try again
    #[command(after_help = "Examples:\n  land resume\n  land resume --rebuild")]
    Resume {
        /// After main was rewritten: start staging again from it, with the entries that were not promoted
        #[arg(long, conflicts_with = "keep")]
        rebuild: bool,
        /// After main was rewritten: keep on staging what main dropped, so that it returns to main
        #[arg(long)]
        keep: bool,
        /// Start no runner
        #[arg(long)]
        no_run: bool,
        #[command(flatten)]
        target: WholeTarget,
    },
    /// Gate a branch on top of staging without landing it
    #[command(after_help = "Examples:\n  land try\n  land try fix-auth")]
    Try {
        /// [default: the current branch]
        branch: Option<String>,
        #[command(flatten)]
        target: TargetOfBranch,
    },
    /// Watch the train work on a throwaway repository
    #[command(after_help = "Examples:\n  land demo\n  land demo --keep")]
    Demo {
        /// Keep the repository, to look around in it
        #[arg(long)]
        keep: bool,
    },
}

// What to do once an entry is in the queue. Clap would take a doc comment for the command's own.
#[derive(Args)]
pub struct AfterEnqueue {
    #[command(flatten)]
    waiting: Waiting,
    /// Start no runner
    #[arg(long)]
    pub no_run: bool,
}

impl AfterEnqueue {
    pub fn follow(&self, invocation: &Invocation, caller: &Caller, accepted: Entries) -> Result<Entries> {
        if !self.waiting.is_wanted() {
            return Ok(accepted);
        }
        invocation.show_warnings(caller);
        for open in accepted.entries.iter().filter(|outcome| outcome.entry.state.is_open() && !invocation.json) {
            Screen::err()
                .line(format!("{}; waiting (if this is cut short: land wait {})", open.message, open.entry.id));
        }
        patiently(self.waiting.timeout, !self.no_run, |patience| wait::wait_for(caller, &accepted.ids(), patience))
    }
}

fn patiently<T>(timeout: Option<Duration>, run: bool, work: impl FnOnce(Patience<'_>) -> T) -> T {
    let (progress, _loans) = (Progress::new(), build_lock::lend_to_gates());
    work(Patience { timeout, run, on_progress: &|line| progress.show(line), should_stop: &|| false })
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().into(), value.into()))
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        match self {
            Self::Init { gate, main, staging, no_hooks } => {
                let request = init::Init { gate, main, staging, no_hooks };
                match init::init(&invocation.folder, invocation.agent.as_deref(), &request) {
                    Ok((caller, reply)) => invocation.finish(Some(&caller), Ok(reply)),
                    Err(error) => invocation.fail(error),
                }
            }
            Self::Enqueue { branches, afterwards, allow_dirty, priority, after, summary, meta, target } => {
                let (no_run, meta) = (afterwards.no_run, meta.into_iter().collect());
                let request = enqueue::Enqueue { branches, allow_dirty, no_run, priority, after, summary, meta };
                invocation.perform_at(target.target.as_deref(), |caller| {
                    afterwards.follow(invocation, caller, enqueue::enqueue(caller, &request)?)
                })
            }
            Self::Wait { entries, timeout } => {
                invocation.perform(|caller| patiently(timeout, true, |patience| wait::wait(caller, &entries, patience)))
            }
            Self::Run { detached: true, asleep, target_id, .. } => {
                let target = target_id.map(TargetId).unwrap_or_default();
                match runner::run_detached(&invocation.folder, invocation.agent.as_deref(), target, asleep) {
                    Err(error) if Problem::from(&error).kind != Kind::Pending => {
                        tracing::error!("{error}; next: {}", Problem::from(&error).hint);
                        ExitCode::FAILURE
                    }
                    _ => ExitCode::SUCCESS,
                }
            }
            Self::Run { watch, takeover, .. } => invocation.perform(|caller| {
                let (journal, _loans) = (Journal::new(caller, !invocation.json, watch)?, build_lock::lend_to_gates());
                let ran = run::run(caller, run::Run { watch, takeover }, &|| journal.tick());
                journal.catch_up();
                // The journal has told each outcome as it came.
                let is_news = |outcome: &Outcome| !watch || invocation.json || outcome.entry.state.is_open();
                ran.map(|ran| run::Ran { entries: ran.entries.into_iter().filter(is_news).collect(), ..ran })
            }),
            Self::Cancel { entries, dismiss: true } => invocation.perform(|caller| dismiss::dismiss(caller, &entries)),
            Self::Cancel { entries, .. } => invocation.perform(|caller| control::cancel(caller, &entries)),
            Self::Pause { reason, target } => {
                invocation.perform_at(target.target.as_deref(), |caller| control::pause(caller, reason.as_deref()))
            }
            Self::Resume { rebuild, keep, no_run, target } => {
                let way_out = match (rebuild, keep) {
                    (true, _) => Some(control::AfterRewrite::Rebuild),
                    (_, true) => Some(control::AfterRewrite::Keep),
                    _ => None,
                };
                invocation.perform_at(target.target.as_deref(), |caller| control::resume(caller, way_out, no_run))
            }
            Self::Try { branch, target } => invocation.perform_at(target.target.as_deref(), |caller| {
                while_gating("trying it on staging", |should_stop| {
                    trial::try_branch(caller, branch.as_deref(), should_stop)
                })
            }),
            Self::Demo { keep } => {
                let narrate: &dyn Fn(&str) = &|line| Screen::out().toned(crate::cli::Tone::Strong, line).end();
                invocation.finish(None, demo::demo(keep, (!invocation.json).then_some(narrate)))
            }
        }
    }
}
