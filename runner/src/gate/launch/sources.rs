//! The runner's side of the transfer: what a candidate's tree is made of, and a pack of what a worker lacks.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::link::{Link, out_of_turn};
use super::messages::{Part, Stock, TransferHeader, is_id};
use crate::error::{GitError, IoContext, Result};
use crate::gate::job::Job;
use crate::gate::lfs::{self, Storage};
use crate::gate::submodules::Copies;
use crate::git::{GitDir, PackRequest, Repo, tag_targets};
use crate::text::sha256_hex;

/// A part of the tree, and where it is on this machine.
pub(super) struct LocalPart {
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
pub(super) fn gather(repo: &Repo, job: &Job, if_absent: IfAbsent) -> Result<Vec<LocalPart>> {
    let part = Part { names: Vec::new(), commit: job.commit.clone(), base: job.base.clone(), lfs: Vec::new() };
    let own = LocalPart::new(part, repo.common_dir(), &[repo.common_dir().to_owned()])?;
    let mut sources = Vec::new();
    match repo.file_at(&job.commit, ".gitmodules")? {
        Some(_) => own.add_with_submodules(&Copies::of(repo), if_absent, &mut sources)?,
        None => sources.push(own),
    }
    Ok(sources)
}

impl LocalPart {
    fn new(mut part: Part, git_dir: &Path, copies: &[PathBuf]) -> Result<Self> {
        let storages: Vec<Storage> = copies.iter().filter_map(|copy| Storage::of(copy).ok().flatten()).collect();
        let pointers = if storages.is_empty() { Vec::new() } else { GitDir(git_dir).lfs_pointers_of(&part.commit)? };
        let mut contents = Vec::new();
        let mut missing = Vec::new();
        let mut seen = BTreeSet::new();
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
            return Err(lfs::missing(&missing, None));
        }
        Ok(Self { part, git_dir: git_dir.to_owned(), contents })
    }

    fn add_with_submodules(self, copies: &Copies, if_absent: IfAbsent, sources: &mut Vec<Self>) -> Result<()> {
        let declared = GitDir(&self.git_dir).submodules(self.part.commit.as_str())?;
        let names = self.part.names.clone();
        sources.push(self);
        for submodule in declared {
            let copies = copies.inside(&submodule);
            let commit = submodule.commit;
            match copies.holding(&commit) {
                Some(git_dir) => {
                    let names = [names.as_slice(), &[submodule.name]].concat();
                    let part = Part { names, base: commit.clone(), commit, lfs: Vec::new() };
                    Self::new(part, git_dir, &copies.git_dirs)?.add_with_submodules(&copies, if_absent, sources)?;
                }
                None if submodule.is_optional || if_absent == IfAbsent::LeaveOut => {}
                None => {
                    return Err(GitError::MissingSubmoduleCommit {
                        commit: commit.clone(),
                        path: submodule.path.to_string(),
                    }
                    .into());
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
        let repository = GitDir(&self.git_dir);
        let Part { commit, base, .. } = &self.part;
        let mut shallow = BTreeSet::from_iter(repository.shallow_commits().into_iter().chain(stock.shallow.clone()));
        let mut tags = None;
        if repository.is_partial_clone() {
            // A partial clone would have to download all of its history first.
            shallow.extend(repository.boundary(base, commit)?);
            shallow.insert(base.clone());
        } else {
            // Builds that take their version from `git describe` need the tags.
            tags = Some(repository.tags_reached_by(commit)?).filter(|tags| sha256_hex(tags) != stock.tags_digest);
        }

        let tips = [commit, base].into_iter().filter(|tip| !stock.commits.contains(tip)).map(|tip| tip.as_str());
        let wanted = Vec::from_iter(tips.chain(tag_targets(tags.as_deref().unwrap_or_default())));
        let mut pack = None;
        if !wanted.is_empty() {
            let known = repository.present_among(&stock.commits)?;
            let request = PackRequest { wanted: &wanted, known: &known, shallow: &shallow };
            pack = Some(repository.make_pack(&request, folder, &|| link.is_over())??);
        }

        link.tell(&TransferHeader { has_pack: pack.is_some(), shallow: Vec::from_iter(shallow), tags })?;
        let mut sent = pack.map_or(Ok(0), |pack| link.send_file(pack))?;
        for &position in &stock.lacking_lfs {
            let path = self.contents.get(position).ok_or_else(out_of_turn)?;
            sent += link.send_file(File::open(path).doing("read", path)?)?;
        }
        Ok(sent)
    }
}
