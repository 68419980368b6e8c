//! The repository's worktrees.

mod manage;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::manage::fill_worktree;
use super::command::Git;
use super::discover::git_dir_of;
use super::repo::Repo;
use crate::error::Result;
use crate::folder::entries_of;
use crate::model::CommitId;
use crate::os;

/// Folders of scratch worktrees, and so git's names for them, begin with this.
pub(crate) const SCRATCH_PREFIX: &str = "land-scratch-";

const MAIN_WORKTREE_LINK: &str = "main-worktree";

/// One worktree of a repository, as git has it on record.
#[derive(Debug, Clone)]
pub struct Worktree {
    pub path: PathBuf,
    pub git_dir: PathBuf,
    /// `None` before the first commit.
    pub head: Option<CommitId>,
    /// `None` on a detached HEAD.
    pub branch: Option<String>,
    pub is_main: bool,
    pub locked: bool,
}

impl Worktree {
    /// Whether a worktree with this folder name would be taken for a scratch one, and left out of every list.
    pub fn is_reserved_name(name: &str) -> bool {
        name.starts_with(SCRATCH_PREFIX)
    }

    pub(super) fn git(&self) -> Git {
        // Filters inherit a git folder that is named, and the user's own git names none here.
        if self.is_main && self.git_dir == self.path.join(".git") {
            return Git::without_hooks(&self.path);
        }
        Git::at(&self.git_dir, Some(&self.path))
    }

    /// `false` while its folder is deleted, its disk unmounted, or another repository's checkout in its place.
    pub fn is_present(&self) -> bool {
        match git_dir_of(&self.path) {
            Some(git_dir) => self.git_dir.canonicalize().is_ok_and(|own| own == git_dir),
            // The folder that `core.worktree` names needs no `.git`.
            None => self.is_main && self.path != self.git_dir && self.path.is_dir(),
        }
    }

    /// The branch that an unfinished rebase or bisection here will go back to.
    pub fn branch_in_progress(&self) -> Option<String> {
        ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"].iter().find_map(|file| {
            let name = std::fs::read_to_string(self.git_dir.join(file)).ok()?;
            Some(name.trim().trim_start_matches("refs/heads/").to_owned())
        })
    }

    /// The git operation that is under way here, if any.
    pub fn operation(&self) -> Option<&'static str> {
        operation_in(&self.git_dir)
    }

    /// The edited files that `assume-unchanged` or `skip-worktree` hides from `status`.
    pub fn hidden_edits(&self) -> Result<Vec<String>> {
        let mut edited = Vec::new();
        for record in self.git().args(["ls-files", "-v", "--stage", "-z"]).run()?.records() {
            if let Some((fields, path)) = record.split_once('\t').filter(|_| !record.starts_with("H "))
                && let [_, "100644" | "100755", id, "0"] = fields.split(' ').collect::<Vec<_>>()[..]
                && self.path.join(path).is_file()
                && self.git().args(["hash-object", "--", path]).run()?.text() != id
            {
                edited.push(path.to_owned());
            }
        }
        Ok(edited)
    }

    /// Changed paths with git's two-letter status, read without touching the index.
    pub fn status(&self, untracked: bool) -> Result<Vec<(String, String)>> {
        let untracked = if untracked { "--untracked-files=normal" } else { "--untracked-files=no" };
        let status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=untracked", untracked];
        let records = self.git().args(status).run()?.records();
        Ok(records.iter().filter_map(|record| Some((record.get(..2)?.into(), record.get(3..)?.into()))).collect())
    }
}

impl Repo {
    /// Git's unique name for the caller's worktree. The main one has none, so its folder's name
    /// stands in. If the two are alike, the linked one gets a mark: the main one may hold claims already.
    pub fn worktree_name(&self) -> String {
        self.name_of_worktree(self.git_dir(), self.work_tree().unwrap_or(self.common_dir()))
    }

    /// The git operation that is under way in the caller's worktree, if any.
    pub fn operation(&self) -> Option<&'static str> {
        operation_in(self.git_dir())
    }

    pub fn name_of_worktree(&self, git_dir: &Path, root: &Path) -> String {
        let last = |path: &Path| path.file_name().unwrap_or("main".as_ref()).to_string_lossy().into_owned();
        let is_main = git_dir == self.common_dir();
        let name = last(if is_main { root } else { git_dir });
        let is_taken = match self.folder_around_git_dir() {
            Some(main) => !is_main && last(main) == name,
            None => is_main && git_dir.join("worktrees").join(&name).exists(),
        };
        if is_taken { format!("{name}@2") } else { name }
    }

    /// Every worktree but our scratch ones.
    pub fn worktrees(&self) -> Result<Vec<Worktree>> {
        self.worktrees_in_process(self.linked_git_dirs()).map_or_else(|| self.worktrees_by_git(), Ok)
    }

    /// The worktrees that are present and have one of these branches checked out.
    pub fn worktrees_on(&self, branches: &[&str]) -> Result<Vec<Worktree>> {
        if let Some(own) =
            self.own_worktree().filter(|own| own.branch.as_deref().is_some_and(|name| branches == [name]))
        {
            return Ok(vec![own]);
        }
        let may_be_on = |git_dir: &PathBuf| {
            let head = std::fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default();
            head.trim_end_matches('\n').strip_prefix("ref: refs/heads/").is_none_or(|name| branches.contains(&name))
        };
        let likely = self.worktree_git_dirs().filter(may_be_on).map(with_root).collect();
        let mut found = self.worktrees_in_process(likely).map_or_else(|| self.worktrees_by_git(), Ok)?;
        found.retain(|one| one.branch.as_deref().is_some_and(|name| branches.contains(&name)) && one.is_present());
        Ok(found)
    }

    /// `None` where only git can tell.
    fn own_worktree(&self) -> Option<Worktree> {
        self.worktree_in_process(self.git_dir().to_owned(), self.work_tree()?.to_owned())
    }

    fn worktree_in_process(&self, git_dir: PathBuf, path: PathBuf) -> Option<Worktree> {
        let (branch, head) = self.head_in_process(&git_dir).filter(|_| path != git_dir)?;
        let is_main = git_dir == self.common_dir();
        Some(Worktree { path, head: Some(head), branch, is_main, locked: git_dir.join("locked").exists(), git_dir })
    }

    /// `None` for anything but the usual layout. Git's own list is a third of an enqueue's time with 64 worktrees.
    fn worktrees_in_process(&self, mut linked: Vec<(PathBuf, PathBuf)>) -> Option<Vec<Worktree>> {
        linked.retain(|(git_dir, _)| !is_scratch(git_dir));
        linked.sort_by(|(_, one), (_, other)| one.as_os_str().cmp(other.as_os_str()));
        [(self.common_dir().to_owned(), self.usual_main_worktree()?.to_owned())]
            .into_iter()
            .chain(linked)
            .map(|(git_dir, path)| self.worktree_in_process(git_dir, path))
            .collect()
    }

    /// A worktree's branch and commit. `None` where only git can tell, or there is no commit.
    pub(super) fn head_in_process(&self, git_dir: &Path) -> Option<(Option<String>, CommitId)> {
        let repository = self.refs_in_process()?;
        let file = git_dir.join("HEAD");
        let text = std::fs::read_to_string(&file).ok()?;
        let Some(name) = text.trim_end_matches('\n').strip_prefix("ref: ") else {
            // As a link, which `core.preferSymlinkRefs` makes it, it reads like a detached one.
            return CommitId::parse(&text).filter(|_| !file.is_symlink()).map(|commit| (None, commit));
        };
        let found = repository.refs.try_find(name).ok()?.filter(|found| found.name.as_bstr() == name)?;
        Some((
            Some(name.strip_prefix("refs/heads/")?.to_owned()),
            CommitId::from_bytes(found.target.try_id()?.as_bytes()),
        ))
    }

    fn worktrees_by_git(&self) -> Result<Vec<Worktree>> {
        let list = || self.git().args(["worktree", "list", "--porcelain", "-z"]).run();
        // Git trips over a worktree that another git is halfway through making.
        let listing = list().or_else(|_| {
            std::thread::sleep(Duration::from_millis(100));
            list()
        })?;
        let linked = self.linked_git_dirs();
        let mut worktrees = Vec::new();
        for (position, block) in String::from_utf8_lossy(&listing.stdout).split_terminator("\0\0").enumerate() {
            let field = |name: &str| block.split('\0').find_map(|line| line.strip_prefix(name));
            let Some(mut path) = field("worktree ").map(PathBuf::from).filter(|_| field("bare").is_none()) else {
                continue;
            };
            let git_dir = match linked.iter().find(|(_, root)| *root == path) {
                _ if position == 0 => self.common_dir().to_owned(),
                Some((git_dir, _)) if !is_scratch(git_dir) => git_dir.clone(),
                _ => continue,
            };
            if position == 0 {
                // Git's list only guesses, from where the git folder is.
                path = self.separate_work_tree()?.unwrap_or(path);
            }
            worktrees.push(Worktree {
                path,
                git_dir,
                head: field("HEAD ").filter(|hex| hex.bytes().any(|digit| digit != b'0')).and_then(CommitId::parse),
                branch: field("branch refs/heads/").map(str::to_owned),
                is_main: position == 0,
                locked: field("locked").is_some(),
            });
        }
        Ok(worktrees)
    }

    fn separate_work_tree(&self) -> Result<Option<PathBuf>> {
        if self.git_dir() == self.common_dir() && self.work_tree().is_some() {
            self.note_separate_work_tree();
            return Ok(self.work_tree().map(Path::to_owned));
        }
        match self.config_value("core.worktree")?.map(|path| self.common_dir().join(path)) {
            Some(root) => Ok(Some(root.canonicalize().unwrap_or(root))),
            None => Ok(self.noted_work_tree()),
        }
    }

    fn noted_work_tree(&self) -> Option<PathBuf> {
        let root = self.state_dir().join(MAIN_WORKTREE_LINK).canonicalize().ok();
        root.filter(|root| git_dir_of(root).as_deref() == Some(self.common_dir()))
    }

    /// Where `.git` is a file or a link, git has no record of the main worktree, so commands that run there leave one.
    pub(crate) fn note_separate_work_tree(&self) {
        let Some(root) = self.work_tree().filter(|_| self.git_dir() == self.common_dir()) else { return };
        let link = self.state_dir().join(MAIN_WORKTREE_LINK);
        let wanted = Some(root).filter(|root| self.folder_around_git_dir() != Some(root));
        if link.read_link().ok().as_deref() != wanted {
            // Without the link the worktree counts as away, and its branch does not move.
            let _ = std::fs::remove_file(&link);
            if let Some(root) = wanted {
                let _ = os::symlink(root, &link);
            }
        }
    }

    /// The git folder of each linked worktree, with the root that it points at.
    pub(crate) fn linked_git_dirs(&self) -> Vec<(PathBuf, PathBuf)> {
        self.worktree_git_dirs().map(with_root).collect()
    }

    fn worktree_git_dirs(&self) -> impl Iterator<Item = PathBuf> {
        entries_of(&self.common_dir().join("worktrees")).into_iter()
    }

    /// The roots of all worktrees but our scratch ones, found without a spawn.
    pub fn worktree_roots(&self) -> Vec<PathBuf> {
        let linked = self.linked_git_dirs().into_iter().filter(|(git_dir, _)| !is_scratch(git_dir));
        let here = self.work_tree().filter(|_| !is_scratch(self.git_dir()));
        let main = self.usual_main_worktree().map(Path::to_owned).or_else(|| self.noted_work_tree());
        linked.map(|(_, root)| root).chain(main).chain(here.map(Path::to_owned)).collect()
    }

    fn folder_around_git_dir(&self) -> Option<&Path> {
        self.common_dir().parent().filter(|_| self.common_dir().ends_with(".git"))
    }

    /// The folder around `.git`, unless anything says that the files are elsewhere, or that there are none.
    fn usual_main_worktree(&self) -> Option<&Path> {
        let root = self.folder_around_git_dir()?;
        let is_elsewhere = match self.work_tree() {
            Some(here) if self.git_dir() == self.common_dir() => here != root,
            _ => self.noted_work_tree().is_some(),
        };
        if !is_elsewhere && self.settings().leave_work_tree_in_place(self.common_dir(), true) {
            Some(root)
        } else {
            None
        }
    }

    /// The main worktree; in a bare repository, the one that has `main` checked out, or else the first.
    pub fn policy_worktree(&self, main: &str) -> Result<Option<PathBuf>> {
        if let Some(root) = self.usual_main_worktree() {
            return Ok(Some(root.to_owned()));
        }
        let worktrees: Vec<Worktree> = self.worktrees()?.into_iter().filter(Worktree::is_present).collect();
        let chosen = worktrees.iter().find(|worktree| worktree.is_main || worktree.branch.as_deref() == Some(main));
        Ok(chosen.or(worktrees.first()).map(|worktree| worktree.path.clone()))
    }
}

fn with_root(git_dir: PathBuf) -> (PathBuf, PathBuf) {
    let pointer = std::fs::read_to_string(git_dir.join("gitdir")).unwrap_or_default();
    let root = git_dir.join(pointer.trim_end_matches('\n').trim_end_matches("/.git"));
    (git_dir, root.canonicalize().unwrap_or(root))
}

fn is_scratch(git_dir: &Path) -> bool {
    git_dir.file_name().is_some_and(|name| Worktree::is_reserved_name(&name.to_string_lossy()))
}

fn operation_in(git_dir: &Path) -> Option<&'static str> {
    const MARKS: [(&str, &str); 6] = [
        ("rebase-merge", "rebase"),
        ("rebase-apply", "rebase"),
        ("MERGE_HEAD", "merge"),
        ("CHERRY_PICK_HEAD", "cherry-pick"),
        ("REVERT_HEAD", "revert"),
        ("BISECT_START", "bisect"),
    ];
    // Where refs are not files here, git keeps a stand-in for `HEAD`, and two of the marks are refs.
    let refs_are_elsewhere =
        std::fs::read(git_dir.join("HEAD")).is_ok_and(|head| head == b"ref: refs/heads/.invalid\n");
    let is_set = |mark: &str| {
        if refs_are_elsewhere && matches!(mark, "CHERRY_PICK_HEAD" | "REVERT_HEAD") {
            return Git::at(git_dir, None).args(["rev-parse", "--quiet", "--verify", mark]).run().is_ok();
        }
        git_dir.join(mark).exists()
    };
    MARKS.iter().find(|(mark, _)| is_set(mark)).map(|(_, name)| *name)
}
