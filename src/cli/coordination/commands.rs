//! Their flags, and the operations that they call.

use std::process::ExitCode;
use std::time::Duration;

use clap::{ArgGroup, Subcommand};
use land_runner::clock::parse_duration;

use crate::cli::Screen;
use crate::cli::invocation::Invocation;
use crate::cli::progress::{Progress, while_gating};
use crate::cli::waiting::Waiting;
use crate::ops::coordination::{self as ops, ClaimRequest, Verdict};
use crate::ops::wait::Patience;

const CLAIM_HELP: &str = "A path, folder or glob is exclusive: all are granted, or none. Quote globs.
KIND:NAME=OP tells others of a plan, and is always granted.
  kinds:       symbol api schema config infra test migration env file component contract domain
  operations:  read extend modify rename replace remove

Examples:
  land claim src/auth.rs tests/auth -i 'rotate the tokens'
  land claim 'web/**/*.css' -i 'dark theme' --ttl 2h --wait
  land claim symbol:Session=rename -i 'Session becomes Login'
  land claim Cargo.lock -i 'update openssl' --steal --reason 'security fix'";

const REVIEW_HELP: &str = "Examples:
  land review 7 --checkout
  land review 7 --approve
  land review fix-auth --reject -m 'the old tokens stay valid'";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Say what you are about to work on, so that others keep off it
    #[command(after_help = CLAIM_HELP)]
    Claim {
        /// Files, folders, globs, or KIND:NAME=OP
        #[arg(value_name = "SCOPE", required = true)]
        scopes: Vec<String>,
        /// What you are going to do, for whoever finds it held
        #[arg(short, long)]
        intent: String,
        /// How long it lasts [default: claims.ttl of the policy, 30m]
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        ttl: Option<Duration>,
        #[command(flatten)]
        waiting: Waiting,
        /// Take it from its holder, who is told why
        #[arg(long, requires = "reason", conflicts_with_all = ["wait", "timeout"])]
        steal: bool,
        /// Why it is stolen
        #[arg(long, requires = "steal")]
        reason: Option<String>,
    },
    /// See whether another agent holds a path: 0 free, 3 held
    #[command(after_help = "Examples:\n  land check src/auth.rs\n  land check 'migrations/**' symbol:Session")]
    Check {
        #[arg(value_name = "SCOPE", required = true)]
        scopes: Vec<String>,
    },
    /// List everyone's claims, and the unresolved findings
    #[command(after_help = "Examples:\n  land claims\n  land claims --json")]
    Claims,
    /// End your claims, and wake whoever waits for them
    #[command(after_help = "Examples:\n  land release\n  land release src/auth.rs symbol:Session")]
    Release {
        /// Your claims on or within these [default: all of yours]
        #[arg(value_name = "SCOPE")]
        scopes: Vec<String>,
    },
    /// Keep your claims for longer
    #[command(after_help = "Examples:\n  land extend\n  land extend src/auth.rs --ttl 2h")]
    Extend {
        /// Your claims on or within these [default: all of yours]
        #[arg(value_name = "SCOPE")]
        scopes: Vec<String>,
        /// How long from now [default: as long as each was claimed for]
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        ttl: Option<Duration>,
    },
    /// Record how a finding was settled, so that both sides can enqueue
    #[command(after_help = "Examples:\n  land resolve 3 --reason 'the rename lands first; billing uses the new name'")]
    Resolve {
        /// Its number, from land claims
        finding: String,
        /// What was decided; the other side is told
        #[arg(long)]
        reason: String,
    },
    /// Find conflicts between worktrees, uncommitted work included: 0 clear, 3 conflicts
    #[command(after_help = "Examples:\n  land radar\n  land radar --json")]
    Radar,
    /// Read the messages that are waiting for you
    #[command(after_help = "Examples:\n  land notices\n  land notices --wait --timeout 5m")]
    Notices {
        /// Leave them waiting
        #[arg(long)]
        peek: bool,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Approve or reject another agent's entry, or check it out to read it
    #[command(after_help = REVIEW_HELP, group = ArgGroup::new("action").required(true))]
    Review {
        #[arg(value_name = "ID|BRANCH")]
        entry: String,
        /// Let this head land
        #[arg(long, group = "action")]
        approve: bool,
        /// Take this head out of the queue
        #[arg(long, group = "action")]
        reject: bool,
        /// Make a detached worktree of exactly this head
        #[arg(long, group = "action")]
        checkout: bool,
        /// A note for the author
        #[arg(short = 'm', long = "message", value_name = "NOTE", conflicts_with = "checkout")]
        note: Option<String>,
        /// The commit that you read; refused if the head is another by now
        #[arg(long, value_name = "COMMIT", conflicts_with = "checkout")]
        head: Option<String>,
        /// Start no runner after an approval
        #[arg(long)]
        no_run: bool,
    },
}

fn with_patience<T>(waiting: &Waiting, invocation: &Invocation, work: impl FnOnce(Option<Patience<'_>>) -> T) -> T {
    let (progress, has_spoken) = (Progress::new(), std::cell::Cell::new(invocation.json));
    let on_progress = |line: &str| {
        // An agent's shell is no terminal, and would show nothing for the whole wait.
        if !has_spoken.replace(true) {
            Screen::err().line(line);
        }
        progress.show(line);
    };
    let patience = Patience { timeout: waiting.timeout, run: false, on_progress: &on_progress, should_stop: &|| false };
    work(waiting.is_wanted().then_some(patience))
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        match self {
            Self::Claim { scopes, intent, ttl, waiting, steal: _, reason } => invocation.perform(|caller| {
                let request = ClaimRequest { scopes, intent, ttl, steal: reason };
                with_patience(&waiting, invocation, |patience| ops::claim(caller, &request, patience))
            }),
            Self::Check { scopes } => invocation.perform(|caller| ops::check(caller, &scopes)),
            Self::Claims => invocation.perform(|caller| ops::list(&caller.project, None)),
            Self::Release { scopes } => invocation.perform(|caller| ops::release(caller, &scopes)),
            Self::Extend { scopes, ttl } => invocation.perform(|caller| ops::extend(caller, &scopes, ttl)),
            Self::Resolve { finding, reason } => invocation.perform(|caller| ops::resolve(caller, &finding, &reason)),
            Self::Radar => invocation.perform(ops::radar),
            // It has just shown the notices, so it need not mention them.
            Self::Notices { peek, waiting } => match invocation.open() {
                Ok(caller) => invocation.finish(
                    None,
                    with_patience(&waiting, invocation, |patience| ops::notices(&caller, peek, patience)),
                ),
                Err(error) => invocation.fail(error),
            },
            Self::Review { entry, checkout: true, .. } => invocation.perform(|caller| {
                while_gating("checking out", |should_stop| ops::check_out_for_review(caller, &entry, should_stop))
            }),
            Self::Review { entry, approve, note, head, no_run, .. } => invocation
                .perform(|caller| ops::review(caller, &entry, &Verdict { approved: approve, note, head, no_run })),
        }
    }
}
