//! An ordinary `git rebase` that carries uncommitted work along.
//!
//! Git's own autostash keeps the work safe, and brings it back on `--abort`. But where it conflicts
//! in the end, git would push it on the stash that all worktrees share. So the work is also picked
//! as a last commit, where a conflict is like any other, and that commit then becomes the autostash.

use std::io::Write;

use land_runner::error::IoContext;
use land_runner::git::{Git, Merged, Merger, RefEdit, Repo, Worktree, is_branch_name};
use land_runner::model::{CommitId, TreeId};
use land_runner::text::{sha256_hex, some_of};
use land_runner::{Error, Result};

use super::Replay;

/// Git's sequence editor. It is given the to-do list's path, once the autostash has been made.
const EDITOR: &str = r#"write_steps() {
    cat "$LAND_STEPS" >"$1" || return
    saved=$(cat "${1%/*}/autostash" 2>/dev/null) || return 0
    git update-ref "$LAND_BACKUP" "$saved" || return
    work=$(git commit-tree --no-gpg-sign -p HEAD -m 'Uncommitted changes (land sync)' "$saved^{tree}") || return
    printf 'label land-sync\npick %s\nexec %s\n' "$work" "$LAND_UNWRAP" >>"$1"
}; write_steps"#;
const UNWRAP: &str = "git reset -q --soft refs/rewritten/land-sync && saved=$(git stash create) && \
                      echo $saved >\"$(git rev-parse --git-path rebase-merge/autostash)\" && \
                      git reset -q --hard --no-recurse-submodules";

pub struct Rebase<'a> {
    pub repo: &'a Repo,
    pub worktree: &'a Worktree,
    pub head: &'a CommitId,
    pub onto: &'a CommitId,
    pub onto_name: &'a str,
    pub replay: &'a Replay,
}

pub struct Rebased {
    /// The files that had uncommitted changes.
    pub carried: Vec<String>,
    /// With any, the rebase is still under way.
    pub conflicts: Vec<String>,
    /// A stash-like ref with the uncommitted work as it was, unless all of it is back in place.
    pub backup: Option<String>,
}

impl Rebase<'_> {
    /// The user's hooks run, as in a rebase of their own.
    fn git(&self) -> Git {
        let settings = ["submodule.recurse=false", "rebase.updateRefs=false", "rebase.missingCommitsCheck=ignore"];
        settings.into_iter().fold(Git::as_user(&self.worktree.path), Git::config).env("GIT_EDITOR", "true")
    }

    pub fn run(&self) -> Result<Rebased> {
        let status = self.worktree.status(false)?;
        self.check_nothing_is_in_the_way(&status)?;
        let staged = TreeId::parse(&self.git().arg("write-tree").run()?.text());
        // Git cannot stash a file that is only announced with `add -N`.
        let announced: Vec<&str> = status.iter().filter(|(code, _)| code == " A").map(|(_, path)| &**path).collect();
        self.add(&announced, None)?;

        let backup = self.backup_ref();
        let stash_before = self.stash()?;
        let rebased = self.start(&backup)?;
        self.undo_false_start()?;
        let carried: Vec<String> = status.iter().map(|(_, path)| path.clone()).collect();
        if self.worktree.operation().is_some() {
            let conflicts = self.git().args(["diff-files", "--name-only", "--diff-filter=U", "-z"]).run()?.records();
            if conflicts.is_empty() {
                let message = format!("the rebase has stopped: {}", rebased.complaint());
                let hint = "mend that, then git rebase --continue; or go back with git rebase --abort";
                return Err(Error::refused("rebase_stopped", message, hint));
            }
            return Ok(Rebased { backup: (!carried.is_empty()).then_some(backup), carried, conflicts });
        }
        let was_in_stash = self.take_back_from_stash(&stash_before)?;
        let is_restored = carried.is_empty() || self.restore_index(staged, &announced)?;
        if !rebased.status.success() && was_in_stash {
            let changed = some_of(&carried);
            let message = format!(
                "git cannot rebase here, because it calls one of these changed even when it is freshly checked out: {changed}"
            );
            let hint = "git add --renormalize FILE, commit that, then land sync";
            return Err(Error::refused("rebase_refused", message, hint));
        }
        if !rebased.status.success() {
            let message = format!("git did not rebase the branch: {}", rebased.complaint());
            return Err(Error::refused("rebase_refused", message, "mend that, then land sync"));
        }
        if is_restored && !carried.is_empty() {
            self.repo.transaction(&[RefEdit::delete(&backup)]).commit()?;
        }
        Ok(Rebased { carried, conflicts: Vec::new(), backup: (!is_restored).then_some(backup) })
    }

    fn start(&self, backup: &str) -> Result<land_runner::process::Output> {
        let (base, steps) = match self.replay.has_merges {
            true => (self.head, format!("merge {} # Merge {}\n", self.onto, self.onto_name)),
            false if self.replay.picks().next().is_none() => (self.onto, "noop\n".into()),
            false => (self.onto, self.replay.picks().map(|commit| format!("pick {commit}\n")).collect()),
        };
        let git_dir = &self.worktree.git_dir;
        let mut file = tempfile::NamedTempFile::new_in(git_dir).doing("write in", git_dir)?;
        file.write_all(steps.as_bytes()).doing("write", file.path())?;
        let mut git = self.git();
        for driver in &self.replay.rehearsal.overruled_drivers {
            git = git.config(&format!("merge.{driver}.driver=git merge-file -L HEAD -L base -L mine %A %O %B"));
        }
        git.env("GIT_SEQUENCE_EDITOR", EDITOR)
            .env("LAND_STEPS", file.path())
            .env("LAND_BACKUP", backup)
            .env("LAND_UNWRAP", UNWRAP)
            .args(["rebase", "--interactive", "--autostash", "--empty=drop", "--no-rerere-autoupdate"])
            .args(["--onto", base.as_str(), self.head.as_str()])
            .output()
    }

    /// When a hook forbids the rebase, git 2.39 keeps the autostash in a rebase that cannot even be aborted.
    fn undo_false_start(&self) -> Result<()> {
        let state = self.worktree.git_dir.join("rebase-merge");
        if let Ok(saved) = std::fs::read_to_string(state.join("autostash"))
            && !state.join("head-name").exists()
        {
            self.put_back(saved.trim())?;
            std::fs::remove_dir_all(&state).doing("remove", &state)?;
        }
        Ok(())
    }

    /// The stash's entries, newest first, each as `COMMIT SUBJECT`.
    fn stash(&self) -> Result<Vec<String>> {
        if self.repo.ref_target("refs/stash")?.is_none() {
            return Ok(Vec::new());
        }
        let log = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "refs/stash", "--"];
        Ok(self.repo.git().args(log).run()?.text().lines().map(str::to_owned).collect())
    }

    /// Git leaves its autostash in the shared stash when a file is in its way. `true` if it has.
    fn take_back_from_stash(&self, before: &[String]) -> Result<bool> {
        for entry in self.stash()?.iter().filter(|entry| !before.contains(entry)) {
            let Some(saved) = entry.strip_suffix(" autostash").and_then(CommitId::parse) else { continue };
            if self.repo.commit(&saved)?.parents.first() != self.repo.resolve("HEAD")?.as_ref() {
                continue;
            }
            self.put_back(saved.as_str())?;
            // Others may have stashed meanwhile.
            if let Some(position) = self.stash()?.iter().position(|other| other == entry) {
                self.git().args(["stash", "drop", "--quiet", &format!("stash@{{{position}}}")]).run()?;
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// Makes the files those of an autostash that was made on this very `HEAD`.
    fn put_back(&self, saved: &str) -> Result<()> {
        self.git().args(["read-tree", "--reset", "-u", saved]).run().map(drop)
    }

    fn backup_ref(&self) -> String {
        let name = self.repo.worktree_name();
        format!("refs/land/uncommitted/{}", if is_branch_name(&name) { name } else { sha256_hex(name) })
    }

    /// Git overwrites an ignored file without a word, and stops halfway at an untracked one.
    fn check_nothing_is_in_the_way(&self, status: &[(String, String)]) -> Result<()> {
        let unmerged = status.iter().filter(|(code, _)| code.contains('U') || code == "AA" || code == "DD");
        let unmerged: Vec<&String> = unmerged.map(|(_, path)| path).collect();
        if !unmerged.is_empty() {
            let message = format!("a conflict is still open in {}", some_of(&unmerged));
            return Err(Error::refused("operation_under_way", message, "settle it, git add the files, then land sync"));
        }
        // A deleted file comes back for a moment, when the changes are put aside.
        let deleted = status.iter().filter(|(code, _)| code.contains('D')).map(|(_, path)| path.clone());
        let mut written = self.repo.changed_paths(self.head, self.onto)?;
        for commit in self.replay.kept.iter().filter(|_| !self.replay.has_merges) {
            for parent in self.repo.commit(commit)?.parents {
                written.extend(self.repo.changed_paths(&parent, commit)?);
            }
        }
        written.extend(deleted);
        let hidden = Vec::from_iter(self.worktree.hidden_edits()?.into_iter().filter(|path| written.contains(path)));
        if !hidden.is_empty() {
            let message = format!("the sync would overwrite edits that git was told to ignore: {}", some_of(&hidden));
            let hint =
                "git update-index --no-skip-worktree FILE; git update-index --no-assume-unchanged FILE; land sync";
            return Err(Error::refused("hidden_edits", message, hint));
        }
        let in_the_way = self.worktree.untracked_at(&written)?;
        if in_the_way.is_empty() {
            return Ok(());
        }
        let message = format!("the sync would overwrite files that git does not track: {}", some_of(&in_the_way));
        Err(Error::refused(
            "untracked_in_the_way",
            message,
            "move them away, or git add those that should be tracked, then land sync",
        ))
    }

    /// Stages again what was staged, which an autostash forgets. `false` if that no longer applies.
    fn restore_index(&self, staged: Option<TreeId>, announced: &[&str]) -> Result<bool> {
        let (Some(staged), Some(new_head)) = (staged, self.repo.resolve("HEAD")?) else { return Ok(false) };
        let staged = self.repo.scaffold_commit(&staged, &[])?;
        let Merged::Clean(tree) = Merger::new(self.repo).apply(self.head, &new_head, &staged)? else {
            return Ok(false);
        };
        self.git().args(["read-tree", "--reset", tree.as_str()]).run()?;
        self.add(announced, Some("--intent-to-add"))?;
        Ok(true)
    }

    fn add(&self, paths: &[&str], option: Option<&str>) -> Result<()> {
        let present: Vec<&&str> = paths.iter().filter(|path| self.worktree.path.join(path).exists()).collect();
        if !present.is_empty() {
            self.git()
                .env("GIT_LITERAL_PATHSPECS", "1")
                .args(["add", "--force"])
                .args(option)
                .arg("--")
                .args(present)
                .run()?;
        }
        Ok(())
    }
}
