//! The problems of the operations and their adapters.

use std::path::Path;

use land_runner::model::{EntryId, Reason, State, Target, TargetId};
use land_runner::text::quote;

use super::{Problem, SET_A_LAUNCHER, internal, pending, refused, usage};
use crate::error::{
    BuildLockError, CoordinationError, Error, GuardedPush, HookError, HttpError, InstallError, Loss, McpError,
    PromoteError, QueueError, ScopeError, SyncError, Timeout, UsageError, WorktreeError,
};
use crate::holder::{Blocked, INTENT_SHOWN, as_arguments};

const SEE_DESCRIPTION: &str = "GET /openapi.json describes every request";

impl From<&Error> for Problem {
    fn from(error: &Error) -> Self {
        match error {
            Error::Runner(error) => Self::from(error),
            Error::Usage(error) => of_usage(error),
            Error::Queue(error) => of_queue(error),
            Error::Promote(error) => of_promote(error),
            Error::Target(error) => super::targets::of_target(error),
            Error::Timeout(error) => of_timeout(error),
            Error::Scope(error) => of_scope(error),
            Error::Coordination(error) => of_coordination(error),
            Error::Unjudgeable(_) => internal(error, "unjudgeable"),
            Error::Worktree(error) => of_worktree(error),
            Error::Sync(error) => of_sync(error),
            Error::Install(error) => of_install(error),
            Error::BuildLock(error) => of_build_lock(error),
            Error::Hook(error) => of_hook(error),
            Error::Mcp(error) => of_mcp(error),
            Error::Http(error) => of_http(error),
            Error::BadRequest(_) => usage(error, "bad_request", SEE_DESCRIPTION),
            Error::Json { .. } => internal(error, "io"),
        }
    }
}

fn of_usage(error: &UsageError) -> Problem {
    match error {
        UsageError::CommandLine { subcommand, .. } => usage(
            error,
            "usage",
            match subcommand {
                Some(name) => format!("land {name} --help"),
                None => "land --help".to_owned(),
            },
        ),
        UsageError::WorkerOnTerminal => usage(error, "usage", SET_A_LAUNCHER),
        UsageError::InsideFixer => usage(error, "inside_fixer", "leave the repair in the checkout's files, and exit 0"),
        UsageError::BadAgent => usage(error, "bad_agent", "land --agent NAME …"),
        UsageError::TextTooLong { what } => usage(error, "too_long", format!("shorten the {what}")),
        UsageError::EmptyText { flag, .. } => usage(error, "empty_text", format!("add {flag} 'A FEW WORDS'")),
        UsageError::DetachedHead => {
            usage(error, "detached_head", "git switch -c NAME, or finish the rebase that is under way")
        }
        UsageError::NotATopicBranch { .. } => {
            usage(error, "not_a_topic_branch", "git switch -c NAME, commit there, then land enqueue")
        }
        UsageError::UnknownBranch { .. } => usage(error, "unknown_branch", "git branch --list").with_http_status(404),
        UsageError::AmbiguousName { name, entry } => usage(
            error,
            "ambiguous_name",
            format!("write refs/heads/{name} for the branch, or '#{}' for the entry", entry.id),
        ),
        UsageError::NeverEnqueued { branch } => {
            usage(error, "unknown_entry", format!("land enqueue {}", quote(branch))).with_http_status(404)
        }
        UsageError::UnknownEntry { .. } => usage(error, "unknown_entry", "land status --all").with_http_status(404),
        UsageError::UnknownRun { .. } => usage(error, "unknown_run", "land show ID").with_http_status(404),
        UsageError::LogCleared { .. } => {
            usage(error, "unknown_log", "land try BRANCH runs the gate again").with_http_status(404)
        }
    }
}

fn of_build_lock(error: &BuildLockError) -> Problem {
    match error {
        BuildLockError::BadName { .. } => usage(error, "bad_lock_name", "land build-lock --name build -- COMMAND"),
        BuildLockError::FilesDeleted => internal(error, "io").with_hint("run it again"),
        BuildLockError::Lost => internal(error, "io").with_hint("run it again"),
        BuildLockError::CommandNotFound { .. } => usage(error, "command_not_found", "land build-lock -- COMMAND"),
        BuildLockError::CommandNotExecutable { .. } => {
            usage(error, "command_not_executable", "land build-lock -- COMMAND")
        }
    }
}

fn of_queue(error: &QueueError) -> Problem {
    match error {
        QueueError::DirtyWorktree { branch, has_submodule, .. } => refused(
            error,
            "dirty_worktree",
            format!(
                "{}, then land enqueue; or land enqueue --allow-dirty {}",
                how_to_commit(*has_submodule),
                quote(branch)
            ),
        ),
        QueueError::WasTakenOut { way_back, .. } => {
            refused(error, "taken_out", format!("to bring it back: {way_back}"))
        }
        QueueError::WasReverted { revert, .. } => {
            refused(error, "was_reverted", format!("to bring it back: land revert {revert}"))
        }
        QueueError::AlreadySettled { entry, state: State::Rejected } => refused(
            error,
            "too_late",
            format!("land show {0}; if nobody will take it up: land cancel --dismiss {0}", entry.id),
        ),
        QueueError::NotRejected { entry, state } => refused(
            error,
            "not_rejected",
            format!("land {} {}", if state.is_open() { "cancel" } else { "show" }, entry.id),
        ),
        QueueError::AlreadySettled { entry, state } => refused(
            error,
            "too_late",
            format!("land {} {}", if *state == State::Landed { "revert" } else { "show" }, entry.id),
        ),
        QueueError::NotRewritten { .. } => refused(error, "not_rewritten", "land resume"),
        QueueError::NotLanded { outcome } => {
            refused(error, outcome.entry.state.as_str(), outcome.hint.clone().unwrap_or_default())
        }
        QueueError::WouldNotLand { branch, reason, .. } => would_not_land(error, branch, *reason),
        QueueError::Paused { pause, .. } if pause.reason.needs_a_person() => pending(error, "paused", &pause.hint),
        QueueError::Paused { pause, .. } => pending(
            error,
            "paused",
            format!("{}. It is also tried again by itself: land wait --timeout 10m", pause.hint),
        ),
        QueueError::RunnerKeepsFailing { .. } => internal(error, "runner_failed").with_hint("land run"),
        QueueError::ChainBroken { id, .. } => {
            refused(error, "chain_broken", format!("land events --after {} --limit 5", (id - 3).max(0)))
        }
    }
}

fn of_promote(error: &PromoteError) -> Problem {
    match error {
        PromoteError::UnknownCommit { .. } => {
            usage(error, "unknown_commit", "land promote --dry-run").with_http_status(404)
        }
        PromoteError::NoRemote => usage(error, "no_remote", "set `remote` in .land.toml"),
        PromoteError::BadProposalName { .. } => usage(error, "bad_branch", "land promote --branch ANOTHER-NAME"),
        PromoteError::NoneOpen => refused(error, "no_pull_request", "land status"),
        PromoteError::WasMerged { .. } => refused(error, "no_pull_request", "land run").starts_the_runner(),
        PromoteError::Red { .. } => {
            refused(error, "gate_red", "land enqueue a fix, or land revert ID; then land promote")
        }
        PromoteError::CutShort { cause } => Problem::from(&**cause).with_hint("land promote"),
    }
}

fn of_timeout(error: &Timeout) -> Problem {
    match error {
        // Waiting again would not help.
        Timeout::Entries { first, .. } if !first.entry.held_for.is_empty() => {
            pending(error, "timeout", first.hint.clone().unwrap_or_default())
        }
        Timeout::Entries { open, .. } => pending(
            error,
            "timeout",
            format!("land wait {}", Vec::from_iter(open.iter().map(EntryId::to_string)).join(" ")),
        ),
        Timeout::Claim { .. } => pending(
            error,
            "timeout",
            "run the same command again, or work on other files until land notices says that it is free",
        ),
        Timeout::Notice => pending(error, "timeout", "land notices --wait"),
    }
}

fn of_scope(error: &ScopeError) -> Problem {
    match error {
        ScopeError::NoneGiven => usage(error, "bad_scope", "land claim --help"),
        ScopeError::TooMany { .. } => usage(error, "too_many_scopes", "name their folder, or a glob"),
        ScopeError::OutsideRepository { .. } => usage(error, "outside_repository", "land claim --help"),
        ScopeError::BadPath { .. } => usage(error, "bad_scope", "land claim --help"),
        ScopeError::BadName { .. } => usage(
            error,
            "bad_scope",
            "land claim symbol:NAME=modify -i INTENT (for a path with a colon, start with ./)",
        ),
    }
}

fn of_coordination(error: &CoordinationError) -> Problem {
    match error {
        CoordinationError::Held { blocked } => refused(error, "held", how_to_get_a_turn(blocked)),
        CoordinationError::NotClaimed { blocked } => refused(error, "held", how_to_get_a_turn(blocked)),
        CoordinationError::CommitHeld { blocked, settling } => refused(
            error,
            "held",
            format!("{}, or: {}", how_to_commit_anyway(settling.as_deref()), how_to_get_a_turn(blocked)),
        ),
        CoordinationError::Deadlock { .. } => refused(
            error,
            "deadlock",
            "commit what you have, land release, then claim all that you need in one call with --wait",
        ),
        CoordinationError::ZeroTtl => usage(error, "bad_duration", "add --ttl 30m"),
        CoordinationError::UnknownFinding { .. } => {
            usage(error, "unknown_finding", "land claims").with_http_status(404)
        }
        CoordinationError::UnresolvedFindings { first_step, .. } => refused(error, "unresolved_finding", first_step),
        CoordinationError::Conflicts { next_step, .. } => refused(error, "conflict", next_step),
        CoordinationError::OwnEntry { entry } => refused(
            error,
            "own_entry",
            format!(
                "have another agent run: land review {} --checkout; a person who reviews adds --agent THEIR-NAME",
                entry.id
            ),
        ),
        CoordinationError::ReviewTooLate { entry } => {
            refused(error, "too_late", format!("to undo it: land revert {}", entry.id))
        }
        CoordinationError::ReviewOfReplaced { entry } => {
            refused(error, "stale_review", format!("land review {} --checkout", quote(&entry.branch)))
        }
        CoordinationError::ReviewOfOtherHead { branch, .. } => {
            refused(error, "stale_review", format!("land review {} --checkout", quote(branch)))
        }
    }
}

fn of_worktree(error: &WorktreeError) -> Problem {
    match error {
        WorktreeError::BadName { .. } => usage(error, "bad_name", "land worktree add fix-auth"),
        WorktreeError::BranchExists => usage(error, "branch_exists", "leave --from out, or choose another name"),
        WorktreeError::UnknownStart { .. } => usage(error, "unknown_commit", "git branch --list").with_http_status(404),
        WorktreeError::CannotCreateBranch { .. } => usage(error, "bad_branch", "land worktree add ANOTHER-NAME"),
        WorktreeError::PathTaken { path, is_present } => {
            refused(error, "worktree_exists", how_to_go_past(path, *is_present))
        }
        WorktreeError::BranchTaken { path, is_present, .. } => {
            refused(error, "worktree_exists", how_to_go_past(path, *is_present))
        }
        WorktreeError::FolderNotEmpty { .. } => {
            refused(error, "worktree_exists", "land worktree add NAME --path ANOTHER-FOLDER")
        }
        WorktreeError::NoFreePort { .. } => refused(error, "no_free_port", "land worktree prune"),
        WorktreeError::HookFailed { .. } => refused(error, "hook_failed", "mend the hook"),
        WorktreeError::SetupFailed { setup, .. } => refused(
            error,
            "setup_failed",
            format!("make `{setup}` work in a new checkout, then add the worktree again"),
        ),
        WorktreeError::Interrupted => pending(error, "interrupted", "land worktree add NAME"),
        WorktreeError::IsMain { .. } => usage(error, "main_worktree", "land worktree list"),
        WorktreeError::Unknown { .. } => usage(error, "unknown_worktree", "land worktree list").with_http_status(404),
        WorktreeError::WouldLoseWork { name, losses } => refused(error, "would_lose_work", how_to_remove(name, losses)),
        WorktreeError::RemoveFailed { path, .. } => refused(
            error,
            "remove_failed",
            format!("mend that, then: land worktree remove {}", quote(&path.to_string_lossy())),
        ),
    }
}

fn of_sync(error: &SyncError) -> Problem {
    match error {
        SyncError::NoWorktree => usage(error, "no_worktree", "land -C WORKTREE sync"),
        SyncError::OntoItself { .. } => usage(error, "bad_branch", "land sync"),
        SyncError::UnrelatedHistory { .. } => {
            refused(error, "unrelated_history", "land worktree add NAME, and redo the work there")
        }
        SyncError::Bisecting => refused(error, "operation_under_way", "git bisect reset, then land sync"),
        SyncError::OperationUnderWay { operation } => refused(
            error,
            "operation_under_way",
            format!("finish it with git {operation} --continue, or go back with git {operation} --abort"),
        ),
        SyncError::OpenConflict { .. } => {
            refused(error, "operation_under_way", "settle it, git add the files, then land sync")
        }
        SyncError::HiddenEdits { .. } => refused(
            error,
            "hidden_edits",
            "git update-index --no-skip-worktree FILE; git update-index --no-assume-unchanged FILE; land sync",
        ),
        SyncError::UntrackedInTheWay { .. } => refused(
            error,
            "untracked_in_the_way",
            "move them away, or git add those that should be tracked, then land sync",
        ),
        SyncError::AlwaysChanged { .. } => {
            refused(error, "rebase_refused", "git add --renormalize FILE, commit that, then land sync")
        }
        SyncError::RebaseRefused { .. } => refused(error, "rebase_refused", "mend that, then land sync"),
        SyncError::RebaseStopped { .. } => refused(
            error,
            "rebase_stopped",
            "mend that, then git rebase --continue; or go back with git rebase --abort",
        ),
        SyncError::Conflict { .. } => refused(
            error,
            "conflict",
            "settle the conflicts, git add the files, then GIT_EDITOR=true git rebase --continue; \
                    or go back with git rebase --abort",
        ),
    }
}

fn of_install(error: &InstallError) -> Problem {
    match error {
        InstallError::NoWorktreeForPolicy { main } => {
            usage(error, "no_worktree", format!("git worktree add FOLDER {}, then land init", quote(main)))
        }
        InstallError::BadStagingName { .. } => usage(error, "bad_branch", "land init --staging ANOTHER-NAME"),
        InstallError::StagingExists { staging, .. } => usage(
            error,
            "staging_exists",
            format!("land init --staging {} to land on it, or land init --staging ANOTHER-NAME", quote(staging)),
        ),
        InstallError::NoTestsFound => usage(error, "no_gate", "land init --gate 'YOUR TEST COMMAND'"),
        InstallError::NoWorktreeForClients => usage(error, "no_worktree", "land -C WORKTREE install"),
        InstallError::WorktreesNeedClaude => usage(error, "usage", "land install claude --worktrees"),
        InstallError::LeftAlone { command, targets, .. } => refused(
            error,
            "left_alone",
            format!(
                "mend it and run this again, or overwrite it (a copy is kept): land {command} {} --force",
                targets.join(" ")
            ),
        ),
        InstallError::ChecksFailed { first_fix, .. } => refused(error, "check_failed", first_fix),
        InstallError::DemoFailed { .. } => internal(error, "demo_failed"),
    }
}

fn of_hook(error: &HookError) -> Problem {
    match error {
        HookError::PushRefused { guarded, has_remote, .. } => {
            refused(error, "push_refused", how_to_push(guarded, *has_remote))
        }
    }
}

fn of_mcp(error: &McpError) -> Problem {
    match error {
        McpError::Handshake { .. } => usage(error, "bad_handshake", "let an MCP client start it: land install"),
        McpError::SessionFailed { .. } => internal(error, "io"),
        McpError::BadArguments { tool, .. } => {
            usage(error, "bad_arguments", format!("call {tool} again with the arguments of its schema"))
        }
        McpError::SeveralWorktrees { .. } => {
            usage(error, "bad_arguments", "call again with `worktree` set to the absolute path of your worktree")
        }
        McpError::NoScopes => usage(error, "bad_arguments", "call again with at least one scope"),
        McpError::BadTtl { .. } => usage(error, "bad_duration", "call again with a ttl such as \"30m\""),
        McpError::NoRepository { .. } => {
            usage(error, "no_repository", "call again with `worktree` set to the absolute path of your worktree")
        }
    }
}

fn of_http(error: &HttpError) -> Problem {
    match error {
        HttpError::PortInUse { .. } => usage(error, "port_in_use", "land serve --port 0"),
        HttpError::PortRefused { .. } => usage(error, "port_refused", "land serve --port 0"),
        HttpError::CannotServe { .. } => internal(error, "io"),
        HttpError::NoRandomBytes { .. } => internal(error, "io"),
        HttpError::Unfinished { .. } => internal(error, "internal"),
        HttpError::ForeignHost => {
            usage(error, "foreign_host", "use the URL that land serve printed").with_http_status(403)
        }
        HttpError::ForeignOrigin => {
            usage(error, "foreign_origin", "use the URL that land serve printed").with_http_status(403)
        }
        HttpError::BadToken => usage(
            error,
            "unauthorized",
            "send `Authorization: Bearer TOKEN`, with the token from the file that land serve named",
        )
        .with_http_status(401),
        HttpError::UsedLink => usage(error, "unauthorized", "land serve --open").with_http_status(401),
        HttpError::NoSuchPath => usage(error, "not_found", SEE_DESCRIPTION).with_http_status(404),
        HttpError::WrongMethod => usage(error, "method_not_allowed", SEE_DESCRIPTION).with_http_status(405),
        HttpError::TooLarge => usage(error, "too_large", "send a smaller request").with_http_status(413),
        HttpError::NotReady { .. } => pending(error, "not_ready", "land status"),
    }
}

fn would_not_land(error: &QueueError, branch: &str, reason: Reason) -> Problem {
    match reason {
        Reason::Gate => refused(error, "gate_red", format!("fix it, commit, then land try {}", quote(branch))),
        Reason::Conflict => refused(error, "conflict", "land sync, settle the conflict, then land try"),
        other => refused(error, other.as_str(), "put the work on a branch that starts at staging"),
    }
}

/// After a sync a submodule's checkout lags behind, and committing that would undo a peer's update.
fn how_to_commit(has_submodule: bool) -> &'static str {
    if has_submodule {
        "git submodule update --init --recursive (unless you moved the submodule yourself), commit the rest"
    } else {
        "git commit -a"
    }
}

/// An agent that is only told no tends to drop its task, so the hint gives the ways forward.
fn how_to_get_a_turn(Blocked { holders, free, intent, land }: &Blocked) -> String {
    let intent = intent.as_deref().filter(|intent| intent.len() <= INTENT_SHOWN).map_or("INTENT".into(), quote);
    let held = as_arguments(holders.iter().flat_map(|holder| &holder.blocks));
    let wait = format!("{land} claim {held} -i {intent} --wait");
    if free.is_empty() {
        format!("{wait} (keep your task: wait for your turn, or work on its other files first)")
    } else {
        format!("{land} claim {} -i {intent}, work on that first, then {wait}", as_arguments(free))
    }
}

/// Leaving a file out of a merge would silently drop the other side's change to it.
fn how_to_commit_anyway(settling: Option<&str>) -> String {
    match settling {
        None => "commit the rest without them (git restore --staged FILE)".into(),
        Some(operation) => {
            format!("if you only settled its conflicts: LAND_OVERRIDE='settling a {operation}' git commit")
        }
    }
}

fn how_to_go_past(worktree: &Path, is_present: bool) -> String {
    let place = quote(&worktree.to_string_lossy());
    if is_present {
        format!("cd {place}, or land worktree add ANOTHER-NAME")
    } else {
        format!("its folder is away; if that is for good: land worktree remove --force {place}")
    }
}

fn how_to_remove(name: &str, losses: &[Loss]) -> String {
    let first = losses.first().map(|loss| loss.hint.clone()).unwrap_or_default();
    if losses.iter().all(|loss| loss.can_be_forced) {
        format!("{first}; or give it up: land worktree remove --force {}", quote(name))
    } else {
        first
    }
}

fn how_to_push(guarded: &GuardedPush, has_remote: bool) -> String {
    const OVERRIDE: &str = "LAND_OVERRIDE=\"reason\" git push …";
    // `land enqueue --target` alone would bring along whatever the branch was cut from.
    let sync_and_enqueue = |main: &str| format!("land sync --target {}, then land enqueue --wait", quote(main));
    let enqueue_for = |target: &Option<Target>| {
        target.as_ref().map_or("land enqueue --wait".into(), |target| sync_and_enqueue(&target.main))
    };
    let through_land = match guarded {
        GuardedPush::Deletes(branch) => return format!("leave {branch} in place; if it must go: {OVERRIDE}"),
        GuardedPush::MovesStaging(target) => enqueue_for(target),
        GuardedPush::MovesMain(Some(Target { id, main, .. })) if *id != TargetId::DEFAULT => {
            format!("{}, then land promote --target {}", sync_and_enqueue(main), quote(main))
        }
        GuardedPush::MovesMain(target) => format!("{}, then land promote", enqueue_for(target)),
        GuardedPush::MovesProtected(branch) => {
            return format!(
                "push to another name, and open a pull request into {branch}; or, for land to gate it, add [[targets]] \
                 with main = {:?} to .land.toml (a person may go past this, on the record: {OVERRIDE})",
                branch.as_str()
            );
        }
    };
    let remote = if has_remote { "" } else { ", which pushes once .land.toml names a `remote`" };
    format!("on your branch: {through_land}{remote} (a person may go past this, on the record: {OVERRIDE})")
}
