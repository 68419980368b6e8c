//! Reading commits, and writing them with authors and messages kept byte for byte.

mod flaws;

use gix::bstr::ByteSlice;
use gix::objs::Kind;

use super::command::unreadable;
use super::fault::Fault;
use super::objects::object_id;
use super::repo::Repo;
use crate::clock::{Timestamp, WallClock};
use crate::error::{Error, GitError, Result};
use crate::model::{CommitId, TreeId};
use crate::os;

#[derive(Debug, Clone)]
pub struct Commit {
    pub tree: TreeId,
    pub parents: Vec<CommitId>,
    /// `Name <email> seconds zone`, as stored.
    pub author: Vec<u8>,
    pub encoding: Option<Vec<u8>>,
    pub message: Vec<u8>,
}

impl Commit {
    pub fn subject(&self) -> String {
        self.message.lines().next().unwrap_or_default().to_str_lossy().into_owned()
    }
}

impl Repo {
    pub fn commit(&self, id: &CommitId) -> Result<Commit> {
        let bytes = self.read_object(object_id(id.as_str())?, Kind::Commit)?;
        let (headers, message) = bytes.split_once_str("\n\n").unwrap_or((&bytes, b""));
        let values =
            |name: &'static str| headers.split_str("\n").filter_map(move |line| line.strip_prefix(name.as_bytes()));
        let tree = values("tree ").next().and_then(|hex| TreeId::parse(&hex.to_str_lossy()));
        Ok(Commit {
            tree: tree.ok_or_else(|| unreadable("cat-file", id.as_str()))?,
            parents: values("parent ").filter_map(|hex| CommitId::parse(&hex.to_str_lossy())).collect(),
            author: values("author ").next().unwrap_or_default().to_vec(),
            encoding: values("encoding ").next().map(<[u8]>::to_vec),
            message: message.to_vec(),
        })
    }

    pub fn tree_of(&self, id: &CommitId) -> Result<TreeId> {
        Ok(self.commit(id)?.tree)
    }

    /// A commit that only steers a merge or carries a tree, and never lands.
    pub fn scaffold_commit(&self, tree: &TreeId, parents: &[CommitId]) -> Result<CommitId> {
        // Dated now, since git's search for merge bases takes commits newest first.
        let who = format!("land <land@localhost> {} +0000", Timestamp::now().0 / 1000).into_bytes();
        let message = b"scaffold\n".to_vec();
        let commit =
            Commit { tree: tree.clone(), parents: parents.to_vec(), author: who.clone(), encoding: None, message };
        self.write_unsigned(&commit, &who)
    }

    /// The same tree, author and message on another parent. It never lands.
    pub fn copy_of_commit(&self, original: &CommitId, parent: &CommitId) -> Result<CommitId> {
        let copy = Commit { parents: vec![parent.clone()], ..self.commit(original)? };
        self.write_unsigned(&copy, &copy.author)
    }

    fn write_unsigned(&self, commit: &Commit, committer: &[u8]) -> Result<CommitId> {
        let mut bytes = Vec::new();
        let mut header = |name: &str, value: &[u8]| bytes.extend([name.as_bytes(), b" ", value, b"\n"].concat());
        header("tree", commit.tree.as_str().as_bytes());
        commit.parents.iter().for_each(|parent| header("parent", parent.as_str().as_bytes()));
        header("author", &commit.author);
        header("committer", committer);
        commit.encoding.iter().for_each(|encoding| header("encoding", encoding));
        bytes.push(b'\n');
        bytes.extend(&commit.message);
        Ok(CommitId::from_bytes(self.write_object(Kind::Commit, &bytes)?.as_bytes()))
    }
}

/// Writes commits in the user's name, signed when the user's git signs.
pub struct Committer<'a> {
    repo: &'a Repo,
    name_and_email: String,
    zone: String,
    signs: bool,
}

impl<'a> Committer<'a> {
    pub fn new(repo: &'a Repo) -> Result<Self> {
        let identity = repo.git().args(["var", "GIT_COMMITTER_IDENT"]).ask_identity()?;
        let mut fields = identity.rsplitn(3, ' ');
        let zone = fields.next().unwrap_or_default().to_owned();
        let name_and_email = fields.nth(1).ok_or_else(|| unreadable("var", &identity))?.to_owned();
        Ok(Self { repo, name_and_email, zone, signs: repo.config_is_true("commit.gpgSign")? })
    }

    fn signature(&self) -> Vec<u8> {
        format!("{} {} {}", self.name_and_email, Timestamp::now().0 / 1000, self.zone).into_bytes()
    }

    /// A commit that the user authors now.
    pub fn authored_now(&self, tree: TreeId, parents: Vec<CommitId>, message: &str) -> Commit {
        Commit { tree, parents, author: self.signature(), encoding: None, message: message.into() }
    }

    pub fn write_new(&self, tree: TreeId, parents: Vec<CommitId>, message: &str) -> Result<CommitId> {
        self.write_once(&self.authored_now(tree, parents, message))
    }

    /// A failure is the commit's own if it comes again after a plain commit has been signed.
    pub fn write(&self, commit: &Commit) -> Result<CommitId, Fault> {
        match self.write_once(commit) {
            Err(_) if self.signs => {
                self.write_new(commit.tree.clone(), commit.parents.clone(), "A trial of signing\n")?;
                self.write_once(commit).map_err(|error| {
                    Fault::Input(format!("git signs other commits, but not {:?}: {error}", commit.subject()))
                })
            }
            written => Ok(written?),
        }
    }

    fn write_once(&self, commit: &Commit) -> Result<CommitId> {
        if !self.signs {
            return self.repo.write_unsigned(commit, &self.signature());
        }
        let (name, rest) = commit.author.split_once_str("<").unwrap_or_default();
        let (email, date) = rest.split_once_str("> ").unwrap_or_default();
        let (committer, committer_email) = self.name_and_email.split_once(" <").unwrap_or_default();
        let encoding = commit.encoding.as_deref().unwrap_or(b"UTF-8").to_str_lossy();
        let output = self
            .repo
            .git()
            .config(&format!("i18n.commitEncoding={encoding}"))
            .args(["commit-tree", "-S", commit.tree.as_str()])
            .args(commit.parents.iter().flat_map(|parent| ["-p", parent.as_str()]))
            .env("GIT_AUTHOR_NAME", os::os_str(name))
            .env("GIT_AUTHOR_EMAIL", os::os_str(email))
            .env("GIT_AUTHOR_DATE", format!("@{}", date.to_str_lossy()))
            .env("GIT_COMMITTER_NAME", committer)
            .env("GIT_COMMITTER_EMAIL", committer_email.trim_end_matches('>'))
            .input(commit.message.clone())
            .output()?;
        CommitId::parse(&output.text())
            .filter(|_| output.status.success())
            .ok_or_else(|| Error::from(GitError::SigningFailed { complaint: output.complaint() }))
    }
}

impl Repo {
    /// Copies the notes of each old commit to its new one, if the user's settings would after a rebase.
    pub(crate) fn copy_notes(&self, old_and_new: &[(&CommitId, &CommitId)]) -> Result<()> {
        if old_and_new.is_empty() {
            return Ok(());
        }
        let input = String::from_iter(old_and_new.iter().map(|(old, new)| format!("{old} {new}\n")));
        self.git().args(["notes", "copy", "--for-rewrite=rebase"]).input(input).run().map(drop)
    }
}

impl super::command::Git {
    /// A machine with no `user.email` can still land what others wrote.
    fn ask_identity(self) -> Result<String> {
        let output = self.output()?;
        match output.status.code() {
            Some(0) => Ok(output.text()),
            Some(_) => Ok("land <land@localhost> 0 +0000".into()),
            None => Err(super::command::failure("var", &output)),
        }
    }
}
