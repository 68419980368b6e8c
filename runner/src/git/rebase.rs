//! The git commands of a rebase in a user's own worktree. Their hooks run, as in a rebase of their own.
//!
//! Git's own autostash keeps uncommitted work safe, and brings it back on `--abort`. But where it conflicts
//! in the end, git would push it on the stash that all worktrees share. So the work is also picked
//! as a last commit, where a conflict is like any other, and that commit then becomes the autostash.

use std::collections::BTreeSet;
use std::io::Write;

use super::command::Git;
use super::worktrees::Worktree;
use crate::error::{IoContext, Result};
use crate::model::{CommitId, TreeId};
use crate::process::Output;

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

/// How a branch is brought onto a commit.
pub enum RebaseSteps<'a> {
    /// Pick these commits, in their order.
    Pick(Vec<&'a CommitId>),
    /// Merge the commit into the branch, under this name.
    Merge(&'a str),
}

/// The step at which a rebase has stopped.
pub enum Stop {
    Picking(CommitId),
    Merging(CommitId),
}

/// One rebase to start.
pub struct RebaseRequest<'a> {
    pub head: &'a CommitId,
    pub onto: &'a CommitId,
    pub steps: RebaseSteps<'a>,
    /// The ref that is set to the uncommitted work, before any of it is touched.
    pub backup_ref: &'a str,
    /// The merge drivers that git's plain merge of text replaces.
    pub overruled_drivers: Vec<&'a str>,
}

/// Runs the commands of a rebase in one worktree.
pub struct Rebaser<'a>(pub &'a Worktree);

impl Rebaser<'_> {
    fn git(&self) -> Git {
        Git::as_user(&self.0.path)
            .config("submodule.recurse=false")
            .config("rebase.updateRefs=false")
            .config("rebase.missingCommitsCheck=ignore")
            .env("GIT_EDITOR", "true")
    }

    fn git_overruling(&self, drivers: &[&str]) -> Git {
        let mut git = self.git();
        for driver in drivers {
            git = git.config(&format!("merge.{driver}.driver=git merge-file -L HEAD -L base -L mine %A %O %B"));
        }
        git
    }

    /// Starts the rebase, and returns how git ended. After a conflict it is still under way.
    pub fn start(&self, request: &RebaseRequest<'_>) -> Result<Output> {
        let RebaseRequest { head, onto, .. } = *request;
        let (base, steps) = match &request.steps {
            RebaseSteps::Merge(name) => (head, format!("merge {onto} # Merge {name}\n")),
            RebaseSteps::Pick(commits) if commits.is_empty() => (onto, "noop\n".into()),
            RebaseSteps::Pick(commits) => (onto, commits.iter().map(|commit| format!("pick {commit}\n")).collect()),
        };
        let git_dir = &self.0.git_dir;
        let mut file = tempfile::NamedTempFile::new_in(git_dir).doing("write in", git_dir)?;
        file.write_all(steps.as_bytes()).doing("write", file.path())?;
        self.git_overruling(&request.overruled_drivers)
            .env("GIT_SEQUENCE_EDITOR", EDITOR)
            .env("LAND_STEPS", file.path())
            .env("LAND_BACKUP", request.backup_ref)
            .env("LAND_UNWRAP", UNWRAP)
            .args(["rebase", "--interactive", "--autostash", "--empty=drop", "--no-rerere-autoupdate"])
            .args(["--onto", base.as_str(), head.as_str()])
            .output()
    }

    /// Goes on once a conflict is settled, and returns how git ended.
    pub fn resume(&self, overruled_drivers: &[&str]) -> Result<Output> {
        self.git_overruling(overruled_drivers).args(["rebase", "--continue"]).output()
    }

    /// Commits the index with the author and the very message of `picked`. Left to itself, git would drop the
    /// message's lines that begin with `#`.
    pub fn commit_as(&self, picked: &CommitId) -> Result<()> {
        let commit = ["commit", "--quiet", "--no-verify", "--allow-empty-message", "--cleanup=verbatim"];
        self.git().args(commit).args(["--reuse-message", picked.as_str()]).run().map(drop)
    }

    /// Makes these paths what they are in `tree`, on disk and in the index.
    pub fn take_from(&self, tree: &TreeId, paths: &BTreeSet<String>) -> Result<()> {
        let git = self.git().env("GIT_LITERAL_PATHSPECS", "1");
        git.args(["restore", "--staged", "--worktree", "--source", tree.as_str(), "--"]).args(paths).run().map(drop)
    }

    /// Returns the step at which the rebase has stopped.
    pub fn stopped_at(&self) -> Result<Option<Stop>> {
        let find = |name: &str| -> Result<Option<CommitId>> {
            let found = self.git().args(["rev-parse", "--quiet", "--verify", name]).ask()?;
            Ok(found.and_then(|output| output.commits().pop()))
        };
        if let Some(commit) = find("MERGE_HEAD")? {
            return Ok(Some(Stop::Merging(commit)));
        }
        Ok(find("REBASE_HEAD")?.map(Stop::Picking))
    }

    /// Writes the index as a tree.
    pub fn staged_tree(&self) -> Result<Option<TreeId>> {
        Ok(TreeId::parse(&self.git().arg("write-tree").run()?.text()))
    }

    /// Lists the files whose conflicts are not settled.
    pub fn conflicted_files(&self) -> Result<Vec<String>> {
        Ok(self.git().args(["diff-files", "--name-only", "--diff-filter=U", "-z"]).run()?.records())
    }

    /// Drops the stash's entry at this position.
    pub fn drop_stash(&self, position: usize) -> Result<()> {
        self.git().args(["stash", "drop", "--quiet", &format!("stash@{{{position}}}")]).run().map(drop)
    }

    /// Makes the index and the files those of an autostash that was made on this very `HEAD`.
    pub fn restore_autostash(&self, saved: &str) -> Result<()> {
        self.git().args(["read-tree", "--reset", "-u", saved]).run().map(drop)
    }

    /// Makes the index hold `tree`, and touches no file.
    pub fn set_index(&self, tree: &TreeId) -> Result<()> {
        self.git().args(["read-tree", "--reset", tree.as_str()]).run().map(drop)
    }

    /// Stages those of these files that exist, even if they are ignored.
    pub fn stage(&self, paths: &[&str]) -> Result<()> {
        self.add(paths, &[])
    }

    /// Marks those of these files that exist as `git add --intent-to-add` does.
    pub fn intend_to_add(&self, paths: &[&str]) -> Result<()> {
        self.add(paths, &["--intent-to-add"])
    }

    fn add(&self, paths: &[&str], options: &[&str]) -> Result<()> {
        let present = Vec::from_iter(paths.iter().filter(|path| self.0.path.join(path).exists()));
        if !present.is_empty() {
            let git = self.git().env("GIT_LITERAL_PATHSPECS", "1");
            git.args(["add", "--force"]).args(options).arg("--").args(present).run()?;
        }
        Ok(())
    }
}
