//! Git in a checkout that is land's own: a slot, or a submodule in one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::command::Git;
use super::files::{IndexEntry, index_entries};
use super::merge::Versions;
use super::repo::Repo;
use super::trees::TreeEntry;
use crate::error::{Error, GitError, Result};
use crate::model::{CommitId, TreeId};
use crate::os;
use crate::process::Limit;

/// A folder of files with its git folder. It always holds the whole tree, whatever the user's settings say.
pub(crate) struct Checkout {
    pub git_dir: PathBuf,
    pub work_tree: PathBuf,
}

/// What git may download while it writes a commit's files.
#[derive(Default)]
pub(crate) struct Downloads {
    /// Whether it fetches the contents of LFS files. Otherwise it writes their pointers.
    pub lfs_contents: bool,
    /// The object folder for the blobs that a partial clone lacks, if not the checkout's own.
    pub objects_into: Option<PathBuf>,
}

/// A path in a checkout.
pub(crate) enum ListedPath {
    /// `version` has the entry's mode and object.
    Tracked { path: String, version: String, is_submodule: bool },
    /// It may be ignored. A folder that holds nothing tracked stands for all that is in it.
    Untracked(PathBuf),
}

/// How a tracked path differs from a commit.
pub(crate) enum Modification {
    /// It is still a regular file of the same mode.
    Contents,
    /// It is still a submodule, for which the commit records this commit.
    Submodule(CommitId),
    /// It is added, deleted, a changed link, or of another kind or mode.
    Other,
}

/// Overrules the settings with which a user checks out only part of a tree.
pub(super) fn whole_tree(git: Git) -> Git {
    git.config("core.sparseCheckout=false")
        .config("core.ignoreStat=false")
        .config("core.untrackedCache=false")
        .config("core.splitIndex=false")
        .env("GIT_LFS_SKIP_SMUDGE", "0")
}

impl Checkout {
    /// Finds the checkout that the folder's `.git` is, names or links to.
    pub(crate) fn at(work_tree: PathBuf) -> Option<Self> {
        let mut git_dir = work_tree.join(".git");
        if !git_dir.is_dir() {
            git_dir = gix::discover::path::from_gitdir_file(&git_dir).ok()?;
        }
        Some(Self { git_dir: git_dir.canonicalize().ok()?, work_tree })
    }

    pub(super) fn git(&self) -> Git {
        whole_tree(Git::at(&self.git_dir, Some(&self.work_tree)))
    }

    /// Lists the index.
    pub(crate) fn index_entries(&self) -> Result<Vec<IndexEntry>> {
        index_entries(self.git())
    }

    /// Lists every path, tracked or not, without looking into submodules.
    pub(crate) fn all_paths(&self) -> Result<Vec<ListedPath>> {
        let output = self.git().args(["ls-files", "-t", "--stage", "--others", "--directory", "-z"]).run()?;
        let mut paths = Vec::new();
        // Read as bytes: an untracked file's name need not be text.
        for record in output.stdout.split(|&byte| byte == 0) {
            if let Some(name) = record.strip_prefix(b"? ") {
                paths.push(ListedPath::Untracked(os::os_str(name.strip_suffix(b"/").unwrap_or(name)).into()));
            } else if let Some((version, path)) = String::from_utf8_lossy(record).split_once('\t') {
                let is_submodule = version.contains(" 160000 ");
                paths.push(ListedPath::Tracked { path: path.into(), version: version.into(), is_submodule });
            }
        }
        Ok(paths)
    }

    /// Lists the files that are modified, deleted or new, but for those that are ignored.
    pub(crate) fn unstaged_files(&self) -> Result<Vec<String>> {
        Ok(self.git().args(["ls-files", "--modified", "--others", "--exclude-standard", "-z"]).run()?.records())
    }

    /// Lists the new files in the folders that are tracked though they are ignored, as after `git add --force dist`.
    /// A folder that has lost such a file counts too, since a bundle's name may change with its contents.
    pub(crate) fn new_files_in_forced_folders(&self) -> Result<Vec<String>> {
        const ANY_FILE: &str = "/any-file";
        let ignored = |which: &str| self.git().args(["ls-files", which, "--ignored", "--exclude-standard", "-z", "--"]);
        let forced = ignored("--cached").run()?.records();
        let folders = BTreeSet::from_iter(forced.iter().filter_map(|path| Some(path.rsplit_once('/')?.0)));
        let samples = String::from_iter(folders.iter().map(|folder| format!("./{folder}{ANY_FILE}\0")));
        let check = self.git().args(["check-ignore", "--no-index", "-z", "--stdin"]).input(samples);
        let samples = check.ask()?.map(|output| output.records()).unwrap_or_default();
        let mut folders = BTreeSet::from_iter(samples.iter().filter_map(|sample| sample.strip_suffix(ANY_FILE)));
        let deleted = self.git().args(["ls-files", "--deleted", "-z"]).run()?.records();
        let lost = deleted.iter().filter(|path| forced.contains(path));
        folders.extend(lost.map(|path| path.rsplit_once('/').map_or(".", |(folder, _)| folder)));
        if folders.is_empty() {
            return Ok(Vec::new());
        }
        Ok(ignored("--others").env("GIT_LITERAL_PATHSPECS", "1").args(folders).run()?.records())
    }

    /// Stages these paths as they are on disk.
    pub(crate) fn stage(&self, paths: &[String]) -> Result<()> {
        self.git().args(["update-index", "--add", "--remove", "-z", "--stdin"]).input(paths.join("\0")).run().map(drop)
    }

    /// Stages every file that is not ignored as it is on disk, which also settles any that is unmerged.
    pub(crate) fn stage_all(&self) -> Result<()> {
        self.git().args(["add", "--all"]).run().map(drop)
    }

    /// Puts these files' versions in the index, as a merge that stops at a conflict does.
    pub(crate) fn mark_unmerged(&self, files: &BTreeMap<String, Versions>) -> Result<()> {
        let mut records = String::new();
        for (path, Versions { base, ours, theirs }) in files {
            for (stage, version) in (1..).zip([base, ours, theirs]) {
                let Some(TreeEntry { mode, id }) = version else { continue };
                // The mode 0 removes the merged entry, which cannot stand beside the others.
                if !records.ends_with(&format!("\t{path}\0")) {
                    records += &format!("0 {id}\t{path}\0");
                }
                records += &format!("{:o} {id} {stage}\t{path}\0", mode.value());
            }
        }
        self.git().args(["update-index", "-z", "--index-info"]).input(records).run().map(drop)
    }

    /// Makes git take its hooks from this checkout's git folder, wherever a hook installer has pointed it.
    pub(crate) fn use_own_hooks(&self) -> Result<()> {
        self.git().args(["config", "--replace-all", "core.hooksPath"]).arg(self.git_dir.join("hooks")).run().map(drop)
    }

    /// The messages of the commits on the way from `start` to `HEAD`, oldest first.
    pub(crate) fn messages_since(&self, start: &CommitId) -> Result<String> {
        let list = ["rev-list", "--reverse", "--ancestry-path", "--no-commit-header", "--format=%B"];
        Ok(self.git().args(list).arg(format!("{start}..HEAD")).run()?.text().trim().to_owned())
    }

    /// Writes the index as a tree, and gives `repo` all the objects that the tree needs.
    pub(crate) fn write_tree_into(&self, repo: &Repo) -> Result<TreeId> {
        let written = self.git().arg("write-tree").run()?.text();
        let unreadable = || Error::from(GitError::UnreadableTreeId { written: written.clone() });
        let tree = TreeId::parse(&written).ok_or_else(unreadable)?;
        let pack = self.git().args(["pack-objects", "--quiet", "--stdout", "--revs", "--local"]);
        let pack = pack.input(format!("{written}\n")).run()?.stdout;
        repo.git().args(["unpack-objects", "-q"]).input(pack).run()?;
        Ok(tree)
    }

    /// Says whether any `.gitattributes` differs between `HEAD` and `commit`.
    pub(crate) fn attributes_differ_in(&self, commit: &CommitId) -> Result<bool> {
        let compare = ["diff-tree", "-r", "--quiet", "HEAD", commit.as_str(), "--", ":(glob)**/.gitattributes"];
        Ok(self.git().args(compare).ask()?.is_none())
    }

    /// Makes the next checkout write every file, and not only those whose blobs differ.
    pub(crate) fn forget_written_files(&self) -> Result<()> {
        self.git().args(["read-tree", "HEAD"]).run().map(drop)
    }

    /// Checks out `commit` over any edits, and removes the untracked files that it does not ignore.
    pub(crate) fn force_to(&self, commit: &CommitId, downloads: &Downloads, limit: Limit<'_>) -> Result<()> {
        let mut git = self.git().env("GIT_LFS_SKIP_SMUDGE", if downloads.lfs_contents { "0" } else { "1" });
        if let Some(objects) = &downloads.objects_into {
            git = git.env("GIT_OBJECT_DIRECTORY", objects);
        }
        git.args(["checkout", "--quiet", "--force", "--detach", commit.as_str(), "--"]).run_within(limit)?;
        self.git().args(["clean", "-ffdq"]).run().map(drop)
    }

    /// Looks at this checkout through another index file than its own.
    pub(crate) fn with_index<'a>(&'a self, file: &'a Path) -> TemporaryIndex<'a> {
        TemporaryIndex { checkout: self, file }
    }
}

/// An index file that stands in for a checkout's own.
pub(crate) struct TemporaryIndex<'a> {
    checkout: &'a Checkout,
    file: &'a Path,
}

impl TemporaryIndex<'_> {
    pub(super) fn git(&self) -> Git {
        self.checkout.git().env("GIT_INDEX_FILE", self.file)
    }

    /// Fills the index with the tree of `commit`.
    pub(crate) fn read_tree(&self, commit: &CommitId) -> Result<()> {
        self.git().args(["read-tree", commit.as_str()]).run().map(drop)
    }

    /// Lists the tracked paths that differ on disk from `commit`.
    pub(crate) fn modified_since(&self, commit: &CommitId, limit: Limit<'_>) -> Result<Vec<(String, Modification)>> {
        let form = ["diff", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=untracked", "-z"];
        let diff = self.git().config("diff.autoRefreshIndex=true").args(form).args([commit.as_str(), "--"]);
        let mut modified = Vec::new();
        for [summary, path] in diff.run_within(limit)?.records().as_chunks().0 {
            let modification = match Vec::from_iter(summary.split(' '))[..] {
                [":100644", "100644", ..] | [":100755", "100755", ..] => Modification::Contents,
                [":160000", "160000", recorded, ..] => {
                    CommitId::parse(recorded).map_or(Modification::Other, Modification::Submodule)
                }
                _ => Modification::Other,
            };
            modified.push((path.clone(), modification));
        }
        Ok(modified)
    }

    /// Writes these files of the index below `folder`, as a checkout would. One that git cannot write is left out.
    pub(crate) fn write_files(&self, paths: &[String], folder: &Path, limit: Limit<'_>) -> Result<()> {
        let git = self.git().args(["checkout-index", "-z", "--stdin", "--prefix"]).arg(folder.join(""));
        git.input(paths.join("\0")).output_within(limit).map(drop)
    }
}
