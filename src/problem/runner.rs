//! The problems of the landing path.

use std::path::Path;

use land_runner::error::{
    CheckoutObstacle, Cleanup, ConfigError, EntryError, Error, GateError, GitError, LeaseError, MoveError, PolicyFlaw,
    PolicyPlace, RemoteError, SetupError, StarterError, StoreError,
};
use land_runner::model::TargetId;
use land_runner::text::quote;
use land_runner::train::WAYS_OUT_OF_REWRITE;

use super::{NextStep, Problem, SAY_WHAT_BECAME_OF_IT, SET_A_LAUNCHER, internal, pending, refused, usage};

const FREE_SPACE: &str = "free some disk space, then run: land run";

impl From<&Error> for Problem {
    fn from(error: &Error) -> Self {
        match error {
            Error::Config(error) => of_config(error),
            Error::Git(error) => of_git(error),
            Error::Setup(error) => of_setup(error),
            Error::Remote(error) => of_remote(error),
            Error::Store(error) => of_store(error),
            Error::Gate(error) => of_gate(error),
            Error::Launcher(_) => internal(error, "launcher_failed"),
            Error::Starter(error) => of_starter(error),
            Error::Lease(error) => of_lease(error),
            Error::Entry(error) => of_entry(error),
            Error::Bug(_) => internal(error, "io"),
            Error::Move(error) => of_move(error),
            Error::Io { .. } if error.is_disk_full() => {
                internal(error, "disk_full").with_hint(FREE_SPACE).starts_the_runner()
            }
            Error::Io { .. } if error.is_access_denied() => internal(error, "not_writable"),
            Error::Io { .. } => internal(error, "io"),
            Error::Interrupted => pending(error, "interrupted", "land run").starts_the_runner(),
            Error::NoRunnerSpoke => usage(error, "no_runner", SET_A_LAUNCHER),
            Error::StateNotWritable { git_dir, .. } => internal(error, "state_not_writable").with_hint(format!(
                "use land's MCP tools (enqueue_land, land_status, claim), which run outside the sandbox, \
                 or make {0} a writable root (codex --add-dir {0})",
                git_dir.display()
            )),
            Error::OpeningState { source, .. }
            | Error::Replaying { source, .. }
            | Error::PauseNotRecorded { source, .. } => Self { message: error.to_string(), ..Self::from(&**source) },
            Error::MovePending { source, .. } => {
                let problem = Self { message: error.to_string(), ..Self::from(&**source) };
                if source.is_interrupted() {
                    return problem.with_hint("land promote completes it");
                }
                let next = if problem.next == NextStep::Runner { NextStep::Runner } else { NextStep::Other };
                Self { hint: format!("{}; then land promote completes it", problem.hint), next, ..problem }
            }
        }
    }
}

fn of_config(error: &ConfigError) -> Problem {
    match error {
        ConfigError::NotSetUp { .. } => usage(error, "no_gate", "land init"),
        ConfigError::NoGate => {
            usage(error, "no_gate", "set `command` under [gate] in .land.toml, and get that onto main")
        }
        ConfigError::NoCommits => usage(error, "no_commits", "git commit, then land init"),
        ConfigError::MainUnknown => usage(error, "no_main", "land init --main BRANCH"),
        ConfigError::MainMissing { .. } => usage(
            error,
            "no_main",
            "make a first commit on it, or name another: `main` in .land.toml, or land init --main BRANCH",
        ),
        ConfigError::NamedMainMissing { named_on, override_file, .. } => usage(
            error,
            "no_main",
            format!("create it; or set `main` right, on {named_on} or in {}", override_file.display()),
        ),
        ConfigError::UnknownTarget { name, .. } => usage(
            error,
            "unknown_target",
            format!("name one of those; or add [[targets]] with main = {name:?} to main's .land.toml"),
        ),
        ConfigError::TargetMissing { main, remote } => {
            let start = remote.as_ref().map_or("COMMIT".into(), |remote| quote(&format!("{remote}/{main}")));
            let hint = format!("git branch {} {start}; or correct [[targets]] in main's .land.toml", quote(main));
            usage(error, "no_main", hint)
        }
        ConfigError::TargetRemoved { .. } => {
            usage(error, "unknown_target", "land cancel its entries, or put it back in main's .land.toml")
        }
        ConfigError::Invalid { flaw, place } => usage(error, "bad_config", how_to_correct(flaw, place)),
    }
}

fn of_git(error: &GitError) -> Problem {
    match error {
        GitError::Failed { .. } => internal(error, "git_failed"),
        GitError::TimedOut { .. } => internal(error, "git_killed")
            .with_hint("raise gate.timeout, or mend what this shows: git config --get-regexp '^(filter|merge)[.]'"),
        GitError::Killed { .. } => internal(error, "git_killed"),
        GitError::DiskFull { .. } => internal(error, "disk_full").with_hint(FREE_SPACE).starts_the_runner(),
        GitError::RefLocked { .. } => internal(error, "ref_locked")
            .with_hint("if no git is running, delete the lock file that git names, then run: land run")
            .starts_the_runner(),
        GitError::IndexLocked { .. } => internal(error, "ref_locked"),
        GitError::BadInput { .. } => internal(error, "git_failed"),
        GitError::UnreadableAnswer { .. } => internal(error, "git_failed"),
        GitError::UnreadableTreeId { .. } => internal(error, "git_failed"),
        GitError::CannotWriteObject { .. } => internal(error, "git_failed"),
        GitError::MissingObject { .. } => internal(error, "missing_object"),
        GitError::MissingSubmoduleCommit { .. } => internal(error, "git_failed"),
        GitError::UnsafeSubmoduleName { .. } => internal(error, "git_failed"),
        GitError::NoLfsFilter => internal(error, "git_failed"),
        GitError::MissingLfsFiles { .. } => internal(error, "git_failed"),
        GitError::SigningFailed { .. } => internal(error, "signing_failed")
            .with_hint("make `git commit -S` work without a prompt, then run: land run")
            .starts_the_runner(),
        GitError::MergeDriverFailed { name, .. } => internal(error, "merge_driver_failed")
            .with_hint(format!("mend what this shows: git config {}", quote(&format!("merge.{name}.driver")))),
    }
}

fn of_setup(error: &SetupError) -> Problem {
    match error {
        SetupError::GitMissing { .. } => usage(error, "git_missing", "install git 2.38 or later"),
        SetupError::GitTooOld { .. } => usage(error, "git_too_old", "install git 2.38 or later"),
        SetupError::CannotEnter { .. } => usage(error, "no_repository", "land -C REPOSITORY"),
        SetupError::NotARepository { .. } => usage(error, "no_repository", "cd into a repository, or run: git init"),
        SetupError::BrokenWorktreeLink { .. } => usage(
            error,
            "no_repository",
            "if this worktree or its repository has moved, run in the repository: git worktree repair FOLDER",
        ),
        SetupError::PathNotUtf8 { .. } => usage(error, "bad_path", "rename that folder, then: git worktree repair"),
        SetupError::NameTooLong { .. } => usage(error, "too_long", "give a shorter name"),
        SetupError::BadArgument => usage(error, "bad_text", "check the names that you gave"),
    }
}

fn of_remote(error: &RemoteError) -> Problem {
    match error {
        RemoteError::Unreachable { remote, .. } => {
            refused(error, "remote_unreachable", format!("make `git fetch {}` work without a prompt", quote(remote)))
        }
        RemoteError::PushRefused { is_promotion: true, target, branch, .. } if *target != TargetId::DEFAULT => refused(
            error,
            "push_refused",
            format!(
                "if {branch} takes only pull requests: give its [[targets]] entry a `branch` in main's .land.toml, \
                 and get that onto main; until then: land promote --reuse --branch NAME"
            ),
        ),
        RemoteError::PushRefused { is_promotion, .. } => refused(
            error,
            "push_refused",
            if *is_promotion {
                "if main takes only pull requests: set `branch` and `open` under [promote] in .land.toml, land enqueue \
                 that, and propose it with: land promote --reuse --branch NAME"
            } else {
                "make the remote accept that push"
            },
        ),
    }
}

fn of_store(error: &StoreError) -> Problem {
    match error {
        StoreError::Busy { .. } => {
            internal(error, "store_busy").with_hint("if the runner is stopped: land run --takeover").starts_the_runner()
        }
        StoreError::DiskFull { .. } => internal(error, "disk_full").with_hint(FREE_SPACE).starts_the_runner(),
        StoreError::NotWritable { .. } => internal(error, "not_writable"),
        StoreError::Damaged { .. } => internal(error, "store_damaged").with_hint(
            "move land/state.sqlite3* out of the git folder and enqueue again; \
             `git for-each-ref refs/land/pins` lists every enqueued commit",
        ),
        StoreError::Failed { .. } => internal(error, "store_failed"),
        StoreError::TooNew { .. } => usage(error, "store_too_new", "upgrade land; the state is untouched"),
    }
}

fn of_starter(error: &StarterError) -> Problem {
    let hint = match error {
        StarterError::LacksVariables { .. } => {
            "run land wait in a shell that sets it, or put it in gate.env_file; a path into a worktree counts only in \
             gate.env. To forward it to MCP servers: land install, then restart the client"
        }
        StarterError::CacheUnusable { .. } => {
            "go on outside the sandbox: call the MCP tool land_status, or run land wait as a command of its own, \
             which land install exempts. If there is no sandbox, mend that folder or set LAND_CACHE_DIR"
        }
        StarterError::EnvFile { .. } => "mend that file, which is read afresh for each run; then land wait",
    };
    pending(error, "gate_unavailable", hint).starts_the_runner()
}

fn of_gate(error: &GateError) -> Problem {
    match error {
        GateError::SlotLostGit { .. } => internal(error, "slot_damaged"),
        GateError::SlotLeadsElsewhere => internal(error, "slot_damaged"),
        GateError::SupervisorLost => internal(error, "io"),
        GateError::DiskNearlyFull { .. } => internal(error, "disk_full").with_hint(FREE_SPACE).starts_the_runner(),
        GateError::Unavailable { .. } | GateError::KeepsSleeping { .. } => {
            pending(error, "gate_unavailable", "land doctor").leads_to_doctor()
        }
        GateError::CannotRegenerate { .. } => pending(
            error,
            "regenerate_unavailable",
            "make that command work, or settle the conflict by hand: land sync",
        ),
    }
}

fn of_lease(error: &LeaseError) -> Problem {
    match error {
        LeaseError::Busy { .. } => {
            pending(error, "runner_busy", "land wait; if it is stuck: land run --takeover").starts_the_runner()
        }
        LeaseError::Stuck { .. } => pending(error, "runner_stuck", "land run --takeover").starts_the_runner(),
        LeaseError::KnowsNoTargets { .. } => {
            pending(error, "runner_busy", "land run --takeover, then run this again").starts_the_runner()
        }
        LeaseError::Lost => pending(error, "lease_lost", "land wait"),
    }
}

fn of_entry(error: &EntryError) -> Problem {
    match error {
        EntryError::Unknown { .. } => usage(error, "unknown_entry", "land status").with_http_status(404),
        EntryError::QueueFull => {
            usage(error, "queue_full", "land run, or land cancel some entries").starts_the_runner()
        }
        EntryError::BeingPublished { entry } => {
            refused(error, "too_late", format!("land wait {0}, then land revert {0}", entry.id))
        }
        EntryError::NoLongerOnStaging { .. } => refused(error, "nothing_to_revert", "land status"),
        EntryError::ChangedNothing { entry } => refused(error, "nothing_to_revert", format!("land show {}", entry.id)),
        EntryError::NotLanded { entry, .. } => refused(error, "not_landed", format!("land show {}", entry.id)),
    }
}

fn of_move(error: &MoveError) -> Problem {
    match error {
        MoveError::CheckoutBlocked { worktree, obstacle, .. } => {
            refused(error, "checkout_blocked", how_to_clear(obstacle, worktree))
        }
        MoveError::NotOnStaging { .. } => usage(error, "not_on_staging", "land promote --dry-run"),
        MoveError::RebuildPending { .. } => {
            refused(error, "changed_meanwhile", "land run, then land promote").starts_the_runner()
        }
        MoveError::MainAhead { .. } => refused(error, "main_ahead", "land run, then land promote").starts_the_runner(),
        MoveError::PolicyBroken { .. } => {
            refused(error, "policy_broken", "land enqueue a fix, then land promote").starts_the_runner()
        }
        MoveError::ProposalDiverged { .. } => refused(error, "branch_diverged", "land promote --branch ANOTHER-NAME"),
        MoveError::ReviewersCommits { .. } => {
            refused(error, "branch_diverged", "have it merged, and land promote then proposes what has landed since")
        }
        MoveError::BranchTaken { branch, remote } => refused(
            error,
            "branch_diverged",
            format!(
                "keep what is worth keeping of it, then: git push {} --delete {} && land promote",
                quote(remote),
                quote(branch)
            ),
        ),
        MoveError::RequestUnclear { .. } => refused(error, "pull_request_unclear", SAY_WHAT_BECAME_OF_IT),
        MoveError::NotOpened { .. } => {
            refused(error, "open_failed", "mend promote.open or its login, then land promote; or open it by hand")
        }
        MoveError::NotTheMerge { .. } => refused(
            error,
            "not_the_merge",
            "git fetch, then land promote --merged COMMIT, with the commit that the forge made; \
             if it made none: land promote --closed",
        ),
        MoveError::ChangedMeanwhile { .. } => refused(error, "changed_meanwhile", "land promote"),
        MoveError::StagingIsMoving { .. } => {
            refused(error, "changed_meanwhile", "land run, then land resume --rebuild").starts_the_runner()
        }
        MoveError::MainRewritten { .. } => refused(error, "main_rewritten", WAYS_OUT_OF_REWRITE),
        MoveError::DroppedCommitsRemain { cleanup, .. } => {
            refused(error, "main_rewritten", format!("{}; then land resume --rebuild", how_to_clean_up(cleanup)))
        }
    }
}

fn how_to_correct(flaw: &PolicyFlaw, place: &PolicyPlace) -> String {
    match place {
        PolicyPlace::Elsewhere => "correct the file".into(),
        PolicyPlace::Uncommitted => format!("correct {}", quote(flaw.origin())),
        PolicyPlace::OverrideFile => format!("correct or delete {}", quote(flaw.origin())),
        PolicyPlace::Committed { main, override_file } => format!(
            "commit a correct .land.toml, and get it onto {main} directly or by a pull request; or override it on this machine with a [gate] in {}",
            override_file.display()
        ),
        PolicyPlace::Overridden { main } => format!("correct that override, or get a correct .land.toml onto {main}"),
    }
}

fn how_to_clear(obstacle: &CheckoutObstacle, worktree: &Path) -> String {
    let place = quote(&worktree.to_string_lossy());
    match obstacle {
        CheckoutObstacle::UnknownFolder => "run this in the main worktree: land worktree list".into(),
        CheckoutObstacle::FolderMissing => format!(
            "if it was moved, run git worktree repair in its new place; if it is gone for good: git worktree remove {place}"
        ),
        CheckoutObstacle::FolderNotLinked => {
            format!("if it is to belong to this repository and to no other copy: git worktree repair {place}")
        }
        CheckoutObstacle::OperationUnderWay { operation } => format!("finish or abort the {operation} in {place}"),
        CheckoutObstacle::FilesInTheWay { .. } => format!("move those files or edits away in {place}"),
        CheckoutObstacle::GitRefused { .. } => "git status".into(),
    }
}

fn how_to_clean_up(cleanup: &Cleanup) -> String {
    const FORCE_PUSH: &str = "LAND_OVERRIDE='main was rewritten' git push --force";
    match cleanup {
        Cleanup::PushMain { remote, main } => format!("{FORCE_PUSH} {} {}", quote(remote), quote(main)),
        Cleanup::PushStaging { remote, staging, new_main } => format!(
            "in one clone: {FORCE_PUSH} {} {new_main}:refs/heads/{}; go on in every clone",
            quote(remote),
            quote(staging)
        ),
        Cleanup::EditMain { main } => format!("take them out of {}", quote(main)),
        Cleanup::RebaseMain { main, old, new } => {
            format!("move its own commits over: git rebase --onto {new} {old} {}", quote(main))
        }
    }
}
