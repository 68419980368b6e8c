//! The runner's side of the transfer: what a candidate's tree is made of, and a pack of what a worker lacks.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use super::link::{Link, broken, out_of_turn};
use super::messages::{Part, Shipment, Stock, is_id};
use crate::error::{Error, IoContext, Result};
use crate::gate::job::Job;
use crate::gate::lfs::{self, Storage};
use crate::gate::submodules::{self, Copies};
use crate::gate::tree::git_in;
use crate::git::Repo;
use crate::model::CommitId;
use crate::process::{self, wait_until};
use crate::text::sha256_hex;

/// A part of the tree, and where it is on this machine.
pub(super) struct Source {
    pub part: Part,
    git_dir: PathBuf,
    /// The contents of each of the part's LFS files.
    contents: Vec<PathBuf>,
}

/// What to do about a submodule whose commit is not on this machine.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfAbsent {
    Fail,
    /// A checkout here has found that it may stay empty.
    LeaveOut,
}

/// Fails with `git_failed`, and the name, if a submodule's commit or an LFS file is not on this machine.
pub(super) fn gather(repo: &Repo, job: &Job, if_absent: IfAbsent) -> Result<Vec<Source>> {
    let part = Part { names: Vec::new(), commit: job.commit.clone(), base: job.base.clone(), lfs: Vec::new() };
    let own = Source::new(part, repo.common_dir(), &[repo.common_dir().to_owned()])?;
    let mut sources = Vec::new();
    match repo.file_at(&job.commit, ".gitmodules")? {
        Some(_) => own.add_with_submodules(&Copies::of(repo), if_absent, &mut sources)?,
        None => sources.push(own),
    }
    Ok(sources)
}

/// The commits beyond which a repository has no history.
pub(super) fn shallow_commits(git_dir: &Path) -> Vec<CommitId> {
    std::fs::read_to_string(git_dir.join("shallow")).unwrap_or_default().lines().filter_map(CommitId::parse).collect()
}

pub(super) fn lines_of<'a>(prefix: &str, commits: impl IntoIterator<Item = &'a CommitId>) -> String {
    commits.into_iter().map(|commit| format!("{prefix}{commit}\n")).collect()
}

/// Those of `commits` that the repository has.
pub(super) fn present(git_dir: &Path, commits: &[CommitId]) -> Result<Vec<CommitId>> {
    if commits.is_empty() {
        return Ok(Vec::new());
    }
    let check = git_in(git_dir).env("GIT_NO_LAZY_FETCH", "1").args(["cat-file", "--batch-check=%(objectname)"]);
    Ok(check.input(lines_of("", commits)).run()?.text().lines().filter_map(CommitId::parse).collect())
}

pub(super) fn count_packs(git_dir: &Path, extension: &str) -> usize {
    let files = std::fs::read_dir(git_dir.join("objects/pack")).into_iter().flatten().flatten();
    files.filter(|file| file.path().extension().is_some_and(|found| found == extension)).count()
}

impl Source {
    fn new(mut part: Part, git_dir: &Path, copies: &[PathBuf]) -> Result<Self> {
        let storages: Vec<Storage> = copies.iter().filter_map(|copy| Storage::of(copy).ok().flatten()).collect();
        let pointers = if storages.is_empty() { Vec::new() } else { lfs::pointers_of(git_dir, &part.commit)? };
        let (mut contents, mut missing, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
        for pointer in pointers.into_iter().filter(|pointer| seen.insert(pointer.oid.clone())) {
            match storages.iter().find_map(|storage| storage.find(&pointer)) {
                Some(file) => {
                    contents.push(file);
                    part.lfs.push(pointer);
                }
                None => missing.push(pointer),
            }
        }
        if !missing.is_empty() {
            return Err(lfs::missing(&missing, ""));
        }
        Ok(Self { part, git_dir: git_dir.to_owned(), contents })
    }

    fn add_with_submodules(self, copies: &Copies, if_absent: IfAbsent, sources: &mut Vec<Self>) -> Result<()> {
        let (declared, names) = (submodules::declared(&self.git_dir, &self.part.commit)?, self.part.names.clone());
        sources.push(self);
        for submodule in declared {
            let (copies, commit) = (copies.inside(&submodule), submodule.commit);
            match copies.holding(&commit) {
                Some(git_dir) => {
                    let names = [names.as_slice(), &[submodule.name]].concat();
                    let part = Part { names, base: commit.clone(), commit, lfs: Vec::new() };
                    Self::new(part, git_dir, &copies.git_dirs)?.add_with_submodules(&copies, if_absent, sources)?;
                }
                None if submodule.is_optional || if_absent == IfAbsent::LeaveOut => {}
                None => {
                    let message = format!("commit {commit} of the submodule {} is missing", submodule.path);
                    return Err(Error::internal("git_failed", message));
                }
            }
        }
        Ok(())
    }

    /// Sends what the worker lacks, and gives the number of bytes. A pack waits in `folder` meanwhile.
    pub(super) fn ship(&self, stock: &Stock, link: &Link<'_>, folder: &Path) -> Result<u64> {
        if !stock.commits.iter().chain(&stock.shallow).all(is_id) {
            return Err(out_of_turn());
        }
        let mut shallow = BTreeSet::from_iter(shallow_commits(&self.git_dir).into_iter().chain(stock.shallow.clone()));
        let mut tags = None;
        if count_packs(&self.git_dir, "promisor") > 0 {
            // A partial clone would have to download all of its history first.
            shallow.extend(self.boundary()?);
        } else {
            tags = Some(self.tags()?).filter(|tags| sha256_hex(tags) != stock.tags_digest);
        }

        let tips = [&self.part.commit, &self.part.base].into_iter().filter(|tip| !stock.commits.contains(tip));
        let tagged = tags.iter().flat_map(|tags| tags.lines()).filter_map(|line| line.rsplit(' ').next());
        let wanted = lines_of("", tips) + &String::from_iter(tagged.map(|id| format!("{id}\n")));
        let pack = if wanted.is_empty() {
            None
        } else {
            let known = lines_of("^", &present(&self.git_dir, &stock.commits)?);
            Some(self.pack(&(lines_of("--shallow ", &shallow) + &wanted + &known), link, folder)?)
        };

        link.tell(&Shipment { has_pack: pack.is_some(), shallow: Vec::from_iter(shallow), tags })?;
        let mut sent = pack.map_or(Ok(0), |pack| link.send_file(pack))?;
        for &position in &stock.lacking_lfs {
            let path = self.contents.get(position).ok_or_else(out_of_turn)?;
            sent += link.send_file(File::open(path).doing("read", path)?)?;
        }
        Ok(sent)
    }

    /// The base, and wherever else the candidate's own commits begin.
    fn boundary(&self) -> Result<Vec<CommitId>> {
        let range = format!("{}..{}", self.part.base, self.part.commit);
        let listing = git_in(&self.git_dir).args(["rev-list", "--boundary", &range, "--"]).run()?.text();
        let edges = listing.lines().filter_map(|line| CommitId::parse(line.strip_prefix('-')?));
        Ok(edges.chain([self.part.base.clone()]).collect())
    }

    /// Builds that take their version from `git describe` need these.
    fn tags(&self) -> Result<String> {
        let list = ["for-each-ref", "--format=update %(refname) %(objectname)", "--merged", self.part.commit.as_str()];
        let listing = git_in(&self.git_dir).args(list).arg("refs/tags").run()?;
        Ok(String::from_utf8_lossy(&listing.stdout).into_owned())
    }

    fn pack(&self, revisions: &str, link: &Link<'_>, folder: &Path) -> Result<File> {
        // `--shallow` leaves out whatever any of the worker's commits holds, and not only the candidate's ancestors.
        let options = ["pack-objects", "--quiet", "--stdout", "--revs", "--thin", "--shallow", "--delta-base-offset"];
        let mut command = git_in(&self.git_dir).args(options).into_command();
        let mut run = || -> std::io::Result<Result<File>> {
            let scratch = || tempfile::tempfile_in(folder);
            let (mut input, mut pack, mut errors) = (scratch()?, scratch()?, scratch()?);
            input.write_all(revisions.as_bytes()).and_then(|()| input.rewind())?;
            command.stdin(Stdio::from(input)).stdout(pack.try_clone()?).stderr(errors.try_clone()?);
            let mut child = process::spawn(&mut command)?;
            wait_until(Duration::MAX, || !matches!(child.try_wait(), Ok(None)) || link.is_over());
            let _ = child.kill();
            let status = child.wait()?;
            if status.success() {
                return pack.rewind().map(|()| Ok(pack));
            }
            let mut words = String::new();
            errors.rewind().and_then(|()| errors.read_to_string(&mut words))?;
            Ok(Err(broken(format!("git pack-objects {}: {}", process::describe(status), words.trim()))))
        };
        run().doing("make a pack in", folder)?
    }
}
