//! Reading refs, and changing them in all-or-nothing transactions.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::command::failure;
use super::lock_record::LockRecord;
use super::repo::Repo;
use crate::error::{Error, GitError, IoContext, Result, SetupError};
use crate::model::{CommitId, TargetId};
use crate::{failpoint, process};

/// How long another git may keep a ref locked before we give up.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

/// No path is longer, and git crashes on a name that is much longer.
const LONGEST_NAME: usize = 4096;

/// Refuses a branch name, or any other name of a commit, that is too long for git.
pub fn check_name_length(name: &str) -> Result<()> {
    if name.len() <= LONGEST_NAME {
        return Ok(());
    }
    Err(SetupError::NameTooLong { length: name.len(), limit: LONGEST_NAME }.into())
}

/// Whether git allows a branch of this name.
pub fn is_branch_name(name: &str) -> bool {
    name.len() <= LONGEST_NAME
        && !name.starts_with('-')
        && name != "HEAD"
        && gix::validate::reference::name(format!("refs/heads/{name}").as_str().into()).is_ok()
}

/// One instruction of a ref transaction.
#[derive(Debug, Clone)]
pub struct RefEdit {
    name: String,
    new: Option<String>,
    instruction: String,
}

impl RefEdit {
    /// Compare and swap. With `old` absent, the ref must not exist.
    pub fn swap(name: &str, old: Option<&str>, new: &str) -> Self {
        let instruction = match old {
            Some(old) => format!("update {name} {new} {old}"),
            None => format!("create {name} {new}"),
        };
        Self { name: name.into(), new: Some(new.into()), instruction }
    }

    /// Sets the ref, whatever its value is.
    pub fn set(name: &str, new: &str) -> Self {
        Self { name: name.into(), new: Some(new.into()), instruction: format!("update {name} {new}") }
    }

    /// Changes nothing, and fails unless the ref has this value.
    pub fn verify(name: &str, value: &str) -> Self {
        Self { name: name.into(), new: None, instruction: format!("verify {name} {value}") }
    }

    /// Deletes the ref, if it exists.
    pub fn delete(name: &str) -> Self {
        Self { name: name.into(), new: None, instruction: format!("delete {name}") }
    }

    /// Deletes the ref, and fails unless it has this value.
    pub fn delete_if_at(name: &str, old: &str) -> Self {
        Self { name: name.into(), new: None, instruction: format!("delete {name} {old}") }
    }

    /// The input of `git update-ref --stdin` for these edits.
    pub(super) fn script(edits: &[Self]) -> String {
        edits.iter().map(|edit| format!("{}\n", edit.instruction)).collect()
    }
}

/// What a runner adds to its ref transactions, so that they fail once another runner has taken over.
pub(crate) struct RefGuard {
    /// The target and the epoch of that runner.
    pub runner: (TargetId, i64),
    /// An edit that changes nothing, and that only succeeds during that epoch.
    pub check: Option<RefEdit>,
}

/// A ref and its value, in bytes, since a name need not be text.
pub(crate) struct ListedRef {
    pub name: Vec<u8>,
    /// The object's id in hexadecimal.
    pub id: Vec<u8>,
    pub symbolic_target: Option<Vec<u8>>,
}

impl Repo {
    /// The object that a full ref name points at.
    pub fn ref_target(&self, name: &str) -> Result<Option<String>> {
        if let Some(repository) = self.refs_in_process() {
            match repository.refs.try_find(name) {
                Ok(None) => return Ok(None),
                Ok(Some(found)) if found.name.as_bstr() == name && found.target.try_id().is_some() => {
                    return Ok(Some(found.target.id().to_string()));
                }
                _ => {}
            }
        }
        Ok(self.refs_under(name)?.into_iter().find(|(found, _)| found == name).map(|(_, target)| target))
    }

    /// The commit of a local branch, if there is such a branch.
    pub fn branch_tip(&self, branch: &str) -> Result<Option<CommitId>> {
        check_name_length(branch)?;
        if !is_branch_name(branch) {
            return Ok(None);
        }
        Ok(self.ref_target(&format!("refs/heads/{branch}"))?.and_then(|hex| CommitId::parse(&hex)))
    }

    /// Names and targets of the refs at or below `prefix`.
    pub fn refs_under(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let listing = self.git().args(["for-each-ref", "--format=%(refname) %(objectname)", prefix]).run()?.text();
        Ok(listing.lines().filter_map(|line| line.split_once(' ')).map(|(name, id)| (name.into(), id.into())).collect())
    }

    /// The branch of the caller's worktree; `None` on a detached HEAD.
    pub fn current_branch(&self) -> Result<Option<String>> {
        if let Some((branch, _)) = self.head_in_process(self.git_dir()) {
            return Ok(branch);
        }
        let head = self.git_here().args(["symbolic-ref", "-q", "HEAD"]).ask()?;
        Ok(head.and_then(|head| head.text().strip_prefix("refs/heads/").map(str::to_owned)))
    }

    /// The full name of the ref that a symbolic ref of the common git folder points at.
    pub(crate) fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        if let Some(repository) = self.refs_in_process()
            && let Ok(found) = repository.refs.try_find(name)
        {
            return Ok(found.and_then(|found| Some(found.target.try_name()?.to_string())));
        }
        let target = self.git().args(["symbolic-ref", "-q", name]).output()?.text();
        Ok(if target.is_empty() { None } else { Some(target) })
    }

    /// Lists every ref.
    pub(crate) fn all_refs(&self) -> Result<Vec<ListedRef>> {
        let listing = self.git().args(["for-each-ref", "--format=%(refname) %(objectname) %(symref)"]).run()?.stdout;
        let mut refs = Vec::new();
        for line in listing.split(|&byte| byte == b'\n') {
            if let [name, id, target] = Vec::from_iter(line.split(|&byte| byte == b' '))[..] {
                let symbolic_target = if target.is_empty() { None } else { Some(target.to_vec()) };
                refs.push(ListedRef { name: name.to_vec(), id: id.to_vec(), symbolic_target });
            }
        }
        Ok(refs)
    }

    /// Sets a ref that nobody else writes, with no sync and no record of its lock.
    pub(crate) fn set_own_ref(&self, name: &str, commit: &CommitId) -> Result<()> {
        self.git().args(["update-ref", name, commit.as_str()]).run().map(drop)
    }

    /// Begins a transaction of these edits. Nothing changes until it is committed.
    pub fn transaction(&self, edits: &[RefEdit]) -> Transaction<'_> {
        Transaction { repo: self, edits: edits.to_vec(), runner: None, reason: "land".into() }
    }
}

/// Ref edits that are made together or not at all.
#[must_use]
pub struct Transaction<'a> {
    repo: &'a Repo,
    edits: Vec<RefEdit>,
    runner: Option<(TargetId, i64)>,
    reason: String,
}

impl Transaction<'_> {
    /// Marks it as the runner's, so that a successor may end it if it gets stuck.
    pub(crate) fn by_runner(mut self, target_and_epoch: (TargetId, i64)) -> Self {
        self.runner = Some(target_and_epoch);
        self
    }

    /// Makes the whole transaction fail once another runner has taken over.
    pub(crate) fn guarded(mut self, guard: RefGuard) -> Self {
        if let Some(check) = guard.check {
            self.edits.push(check);
        }
        self.by_runner(guard.runner)
    }

    /// The words for the reflog.
    pub fn because(mut self, reason: &str) -> Self {
        self.reason = format!("land: {reason}");
        self
    }

    /// Makes the edits.
    pub fn commit(self) -> Result<()> {
        self.commit_after(|| Ok(()))
    }

    /// Locks and checks every ref, runs `while_locked`, and commits only if that succeeds.
    pub fn commit_after(self, mut while_locked: impl FnMut() -> Result<()>) -> Result<()> {
        let started = Instant::now();
        loop {
            match self.attempt(&mut while_locked) {
                Err(error) if error.is_git_locked() && started.elapsed() < LOCK_PATIENCE => {
                    self.repo.clear_dead_locks();
                    std::thread::sleep(Duration::from_millis(fastrand::u64(5..40)));
                }
                done => return done,
            }
        }
    }

    fn attempt(&self, while_locked: &mut impl FnMut() -> Result<()>) -> Result<()> {
        // The reflog then shows, without the store, that runners wrote one after another.
        let reason = self.runner.map_or(self.reason.clone(), |(_, epoch)| format!("{}, epoch {epoch}", self.reason));
        // Git's default method on macOS stops at the drive's cache.
        let git = self.repo.git().config("core.fsync=reference").config("core.fsyncMethod=fsync");
        let mut command = git.args(["update-ref", "-m", &reason, "--stdin"]).into_command();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = process::spawn(&mut command).doing("start", "git")?;
        let record = LockRecord::write(self.repo, child.id(), self.runner, self.lock_files());
        let mut input = child.stdin.take();
        let mut answers = child.stdout.take().map(|out| BufReader::new(out).lines());
        // The exit status alone does not prove a step: git also exits 0 when its input is cut short.
        let mut step = |request: &str, answer: &str| {
            input.as_mut().is_some_and(|input| input.write_all(request.as_bytes()).is_ok())
                && answers.iter_mut().flatten().map_while(Result::ok).any(|line| line == answer)
        };
        let instructions = RefEdit::script(&self.edits);
        let committed = record.as_ref().map_err(Error::clone).and_then(|_| {
            if !step(&format!("start\n{instructions}prepare\n"), "prepare: ok") {
                return Ok(false);
            }
            failpoint::reach("refs-locked");
            while_locked()?;
            Ok(step("commit\n", "commit: ok"))
        });
        drop(input);
        let ended = child.wait_with_output().doing("wait for", "git")?;
        record?.close(ended.status);
        if committed? {
            return Ok(());
        }
        let stderr = String::from_utf8_lossy(&ended.stderr).into_owned();
        let locked =
            ["File exists", "cannot lock references", "data is locked"].iter().any(|words| stderr.contains(words));
        let output = process::Output { status: ended.status, stdout: Vec::new(), stderr };
        if locked {
            return Err(GitError::RefLocked { complaint: output.complaint() }.into());
        }
        Err(failure("update-ref", &output))
    }

    /// Every lock file that git may take for these edits, and what it writes there.
    fn lock_files(&self) -> Vec<(PathBuf, Option<String>)> {
        let file = |name: &str| self.repo.refs_dir().join(format!("{name}.lock"));
        if self.repo.uses_reftable() {
            return vec![(file("reftable/tables.list"), None)];
        }
        let mut files: Vec<_> = self.edits.iter().map(|edit| (file(&edit.name), edit.new.clone())).collect();
        if self.edits.iter().any(|edit| edit.name.starts_with("refs/heads/")) {
            files.push((file("HEAD"), None));
        }
        if self.edits.iter().any(|edit| edit.instruction.starts_with("delete")) {
            files.push((file("packed-refs"), None));
        }
        files
    }
}
