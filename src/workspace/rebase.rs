//! An ordinary `git rebase` that carries uncommitted work along.

use land_runner::Project;
use land_runner::config::Policy;
use land_runner::conflicts::settle_by_rule;
use land_runner::error::IoContext;
use land_runner::git::{
    Merged, Merger, RebaseRequest, RebaseSteps, Rebaser, RefEdit, ReflogEntry, Repo, Worktree, is_branch_name,
};
use land_runner::model::{CommitId, TreeId};
use land_runner::process::Output;
use land_runner::text::sha256_hex;

use super::{Replay, Settled};
use crate::error::{Result, SyncError};

/// One rebase of a worktree's branch.
pub struct Rebase<'a> {
    pub project: &'a Project,
    pub policy: &'a Policy,
    pub worktree: &'a Worktree,
    pub head: &'a CommitId,
    pub onto: &'a CommitId,
    pub onto_name: &'a str,
    pub replay: &'a Replay,
}

/// What a rebase has left.
#[derive(Default)]
pub struct Rebased {
    /// The files that had uncommitted changes.
    pub carried: Vec<String>,
    /// With any, the rebase is still under way.
    pub conflicts: Vec<String>,
    /// A stash-like ref with the uncommitted work as it was, unless all of it is back in place.
    pub backup: Option<String>,
    pub settled: Settled,
}

impl Rebase<'_> {
    fn repo(&self) -> &Repo {
        &self.project.repo
    }

    fn git(&self) -> Rebaser<'_> {
        Rebaser(self.worktree)
    }

    pub fn run(&self) -> Result<Rebased> {
        let status = self.worktree.status(false)?;
        self.check_nothing_is_in_the_way(&status)?;
        let staged = self.git().staged_tree()?;
        // Git cannot stash a file that is only announced with `add -N`.
        let announced: Vec<&str> = status.iter().filter(|(code, _)| code == " A").map(|(_, path)| &**path).collect();
        self.git().stage(&announced)?;

        let backup = self.backup_ref();
        let stash_before = self.repo().stash()?;
        let mut rebased = self.start(&backup)?;
        self.undo_false_start()?;
        let carried: Vec<String> = status.iter().map(|(_, path)| path.clone()).collect();
        let mut settled = Settled::default();
        while self.worktree.operation().is_some() {
            let conflicts = self.git().conflicted_files()?;
            if conflicts.is_empty() {
                return Err(SyncError::RebaseStopped { complaint: rebased.complaint() }.into());
            }
            match self.settle(&conflicts, &mut settled) {
                Ok(true) => {
                    rebased = self.git().resume(&self.overruled_drivers())?;
                    continue;
                }
                Ok(false) => {}
                Err(error) => settled.failure = Some(error.to_string()),
            }
            let conflicts = self.git().conflicted_files()?;
            if conflicts.is_empty() {
                return Err(SyncError::RebaseStopped { complaint: settled.failure.unwrap_or_default() }.into());
            }
            let backup = if carried.is_empty() { None } else { Some(backup) };
            return Ok(Rebased { backup, carried, conflicts, settled });
        }
        let was_in_stash = self.take_back_from_stash(&stash_before)?;
        let is_restored = carried.is_empty() || self.restore_index(staged, &announced)?;
        if !rebased.status.success() && was_in_stash {
            return Err(SyncError::AlwaysChanged { paths: carried }.into());
        }
        if !rebased.status.success() {
            return Err(SyncError::RebaseRefused { complaint: rebased.complaint() }.into());
        }
        if is_restored && !carried.is_empty() {
            self.repo().transaction(&[RefEdit::delete(&backup)]).commit()?;
        }
        Ok(Rebased { carried, conflicts: Vec::new(), backup: if is_restored { None } else { Some(backup) }, settled })
    }

    fn overruled_drivers(&self) -> Vec<&str> {
        self.replay.rehearsal.overruled_drivers.iter().map(String::as_str).collect()
    }

    fn start(&self, backup: &str) -> Result<Output> {
        let steps = if self.replay.has_merges {
            RebaseSteps::Merge(self.onto_name)
        } else {
            RebaseSteps::Pick(self.replay.picks().collect())
        };
        Ok(self.git().start(&RebaseRequest {
            head: self.head,
            onto: self.onto,
            steps,
            backup_ref: backup,
            overruled_drivers: self.overruled_drivers(),
        })?)
    }

    /// When a hook forbids the rebase, git 2.39 keeps the autostash in a rebase that cannot even be aborted.
    fn undo_false_start(&self) -> Result<()> {
        let state = self.worktree.git_dir.join("rebase-merge");
        if let Ok(saved) = std::fs::read_to_string(state.join("autostash"))
            && !state.join("head-name").exists()
        {
            self.git().restore_autostash(saved.trim())?;
            std::fs::remove_dir_all(&state).doing("remove", &state)?;
        }
        Ok(())
    }

    /// Git leaves its autostash in the shared stash when a file is in its way. `true` if it has.
    fn take_back_from_stash(&self, before: &[ReflogEntry]) -> Result<bool> {
        for entry in self.repo().stash()?.iter().filter(|entry| !before.contains(entry)) {
            let saved = &entry.commit;
            if entry.action != "autostash"
                || self.repo().commit(saved)?.parents.first() != self.repo().resolve("HEAD")?.as_ref()
            {
                continue;
            }
            self.git().restore_autostash(saved.as_str())?;
            // Others may have stashed meanwhile.
            if let Some(position) = self.repo().stash()?.iter().position(|other| other == entry) {
                self.git().drop_stash(position)?;
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn backup_ref(&self) -> String {
        let name = self.repo().worktree_name();
        format!("refs/land/uncommitted/{}", if is_branch_name(&name) { name } else { sha256_hex(name) })
    }

    /// Git overwrites an ignored file without a word, and stops halfway at an untracked one.
    fn check_nothing_is_in_the_way(&self, status: &[(String, String)]) -> Result<()> {
        let unmerged = status.iter().filter(|(code, _)| code.contains('U') || code == "AA" || code == "DD");
        let unmerged: Vec<&String> = unmerged.map(|(_, path)| path).collect();
        if !unmerged.is_empty() {
            return Err(SyncError::OpenConflict { paths: unmerged.into_iter().cloned().collect() }.into());
        }
        // A deleted file comes back for a moment, when the changes are put aside.
        let deleted = status.iter().filter(|(code, _)| code.contains('D')).map(|(_, path)| path.clone());
        let mut written = self.repo().changed_paths(self.head, self.onto)?;
        for commit in self.replay.kept.iter().filter(|_| !self.replay.has_merges) {
            for parent in self.repo().commit(commit)?.parents {
                written.extend(self.repo().changed_paths(&parent, commit)?);
            }
        }
        written.extend(deleted);
        let hidden = Vec::from_iter(self.worktree.hidden_edits()?.into_iter().filter(|path| written.contains(path)));
        if !hidden.is_empty() {
            return Err(SyncError::HiddenEdits { paths: hidden }.into());
        }
        let in_the_way = self.worktree.untracked_at(&written)?;
        if in_the_way.is_empty() {
            return Ok(());
        }
        Err(SyncError::UntrackedInTheWay { paths: in_the_way }.into())
    }

    /// Stages again what was staged, which an autostash forgets. `false` if that no longer applies.
    fn restore_index(&self, staged: Option<TreeId>, announced: &[&str]) -> Result<bool> {
        let (Some(staged), Some(new_head)) = (staged, self.repo().resolve("HEAD")?) else { return Ok(false) };
        let staged = self.repo().scaffold_commit(&staged, &[])?;
        let merged = Merger::new(self.repo()).apply(self.head, &new_head, &staged)?;
        let Merged::Clean(tree) = settle_by_rule(self.repo(), self.policy, merged)?.merged else {
            return Ok(false);
        };
        self.git().set_index(&tree)?;
        self.git().intend_to_add(announced)?;
        Ok(true)
    }
}
