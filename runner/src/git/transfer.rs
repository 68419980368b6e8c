//! Moving commits between two repositories as a pack, where no `git fetch` can connect them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use super::command::Git;
use super::git_dir::{GitDir, one_per_line};
use super::refs::RefEdit;
use crate::error::{IoContext, LauncherError, Result};
use crate::folder::entries_of;
use crate::model::CommitId;
use crate::process::{self, Output, wait_until};

/// What a pack is to hold.
pub(crate) struct PackRequest<'a> {
    /// The ids of the commits and tags to send, with all that they reach.
    pub wanted: &'a [&'a str],
    /// The commits that the receiver has already.
    pub known: &'a [CommitId],
    /// The commits whose parents are not sent.
    pub shallow: &'a BTreeSet<CommitId>,
}

/// Returns the ids of the objects that a list from [`GitDir::tags_reached_by`] points at.
pub(crate) fn tag_targets(tags: &str) -> impl Iterator<Item = &str> {
    tags.lines().filter_map(|line| line.rsplit(' ').next())
}

/// Creates an empty repository at `path` that can hold `commit`, running git in `from`.
pub(crate) fn init_for(commit: &CommitId, from: &Path, path: &Path, is_bare: bool) -> Result<()> {
    let format = if commit.as_str().len() == 64 { "sha256" } else { "sha1" };
    let mut git = Git::as_user(from).args(["init", "--quiet", "--template=", "--object-format", format]);
    if is_bare {
        git = git.arg("--bare");
    }
    git.arg(path).run().map(drop)
}

/// The sender's side.
impl GitDir<'_> {
    /// Lists the commits beyond which the repository has no history.
    pub(crate) fn shallow_commits(self) -> Vec<CommitId> {
        fs::read_to_string(self.0.join("shallow")).unwrap_or_default().lines().filter_map(CommitId::parse).collect()
    }

    /// Says whether it has packs from a remote that has promised to send what they lack.
    pub(crate) fn is_partial_clone(self) -> bool {
        self.count_pack_files("promisor") > 0
    }

    fn count_pack_files(self, extension: &str) -> usize {
        let files = entries_of(&self.0.join("objects/pack"));
        files.iter().filter(|file| file.extension().is_some_and(|found| found == extension)).count()
    }

    /// Lists the commits of `base` on which the commits from there to `tip` are built.
    pub(crate) fn boundary(self, base: &CommitId, tip: &CommitId) -> Result<Vec<CommitId>> {
        let listing = self.git().args(["rev-list", "--boundary", &format!("{base}..{tip}"), "--"]).run()?.text();
        Ok(listing.lines().filter_map(|line| CommitId::parse(line.strip_prefix('-')?)).collect())
    }

    /// Lists the tags in the history of `commit`, in the form that [`Self::set_tags`] takes.
    pub(crate) fn tags_reached_by(self, commit: &CommitId) -> Result<String> {
        let list = ["for-each-ref", "--format=update %(refname) %(objectname)", "--merged", commit.as_str()];
        let listing = self.git().args(list).arg("refs/tags").run()?;
        Ok(String::from_utf8_lossy(&listing.stdout).into_owned())
    }

    /// Writes a thin pack to a nameless file in `folder`. The inner error says how git failed.
    pub(crate) fn make_pack(
        self,
        request: &PackRequest<'_>,
        folder: &Path,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Result<File, LauncherError>> {
        let wanted = String::from_iter(request.wanted.iter().map(|id| format!("{id}\n")));
        let revisions = one_per_line("--shallow ", request.shallow) + &wanted + &one_per_line("^", request.known);
        // `--shallow` leaves out whatever any of the known commits holds, and not only the wanted ones' ancestors.
        let options = ["pack-objects", "--quiet", "--stdout", "--revs", "--thin", "--shallow", "--delta-base-offset"];
        let mut command = self.git().args(options).into_command();
        let mut run = || -> std::io::Result<Result<File, LauncherError>> {
            let mut input = tempfile::tempfile_in(folder)?;
            let mut pack = tempfile::tempfile_in(folder)?;
            let mut errors = tempfile::tempfile_in(folder)?;
            input.write_all(revisions.as_bytes())?;
            input.rewind()?;
            command.stdin(input).stdout(pack.try_clone()?).stderr(errors.try_clone()?);
            let mut child = process::spawn(&mut command)?;
            wait_until(Duration::MAX, || !matches!(child.try_wait(), Ok(None)) || should_stop());
            let _ = child.kill();
            let status = child.wait()?;
            if status.success() {
                pack.rewind()?;
                return Ok(Ok(pack));
            }
            let mut words = String::new();
            errors.rewind()?;
            errors.read_to_string(&mut words)?;
            Ok(Err(LauncherError::CannotPack { ending: process::describe(status), complaint: words.trim().to_owned() }))
        };
        run().doing("make a pack in", folder)
    }
}

/// The receiver's side. Nobody else writes to its repository, so its refs need no record of their locks.
impl GitDir<'_> {
    /// Stores a thin pack, and returns how git ended.
    pub(crate) fn index_pack(self, pack: File) -> Result<Output> {
        let mut command = self.git().args(["index-pack", "--stdin", "--fix-thin"]).into_command();
        command.stdin(pack).stdout(Stdio::null()).stderr(Stdio::piped());
        let ended = process::spawn(&mut command).and_then(|child| child.wait_with_output()).doing("run", "git")?;
        Ok(Output::from(ended))
    }

    /// Records that the repository has no history beyond these commits.
    pub(crate) fn set_shallow_commits(self, commits: &[CommitId]) -> Result<()> {
        let draft = self.0.join("shallow.new");
        fs::write(&draft, one_per_line("", commits))
            .and_then(|()| fs::rename(&draft, self.0.join("shallow")))
            .doing("write", &draft)
    }

    /// Sets the tags of a list from [`Self::tags_reached_by`].
    pub(crate) fn set_tags(self, tags: &str) -> Result<()> {
        self.git().args(["update-ref", "--stdin"]).input(tags).run().map(drop)
    }

    /// Makes all of these edits, or none.
    pub(crate) fn edit_refs(self, edits: &[RefEdit]) -> Result<()> {
        self.git().args(["update-ref", "--stdin"]).input(RefEdit::script(edits)).run().map(drop)
    }

    /// Lists the refs below `prefix` that point at commits, in falling order of their names.
    pub(crate) fn commit_refs_under(self, prefix: &str) -> Result<Vec<(String, CommitId)>> {
        let list = ["for-each-ref", "--sort=-refname", "--format=%(refname) %(objectname) %(objecttype)", prefix];
        let parse = |line: &str| {
            let (name, commit) = line.strip_suffix(" commit")?.split_once(' ')?;
            Some((name.to_owned(), CommitId::parse(commit)?))
        };
        Ok(self.git().args(list).run()?.text().lines().filter_map(parse).collect())
    }

    /// Fails if an object that these commits need is missing.
    pub(crate) fn check_connected(self, tips: &[&CommitId]) -> Result<()> {
        let walk = ["rev-list", "--objects", "--quiet", "--stdin", "--not", "--branches"];
        self.git().args(walk).input(one_per_line("", tips.iter().copied())).run().map(drop)
    }

    /// Says whether every object in the commit's tree can be read.
    pub(crate) fn can_read_tree_of(self, commit: &CommitId) -> bool {
        // Not `fsck`, which also objects to oddities that the sender's repository has as well.
        let read_all = ["rev-list", "--verify-objects", "--quiet", "--no-walk", commit.as_str()];
        // Git names an unreadable blob, and exits 0 all the same.
        self.git().args(read_all).run().is_ok_and(|output| !output.stderr.contains("error:"))
    }

    /// Joins the smaller packs if there are more than `most`. It drops no object.
    pub(crate) fn limit_packs_to(self, most: usize) -> Result<()> {
        if self.count_pack_files("pack") > most {
            self.git().args(["repack", "-d", "-q", "-n", "--geometric=2", "--no-write-bitmap-index"]).run()?;
        }
        Ok(())
    }
}
