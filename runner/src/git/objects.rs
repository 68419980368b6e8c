//! Reading and writing objects.

use gix::ObjectId;
use gix::objs::{Kind, Write as _};

use super::command::unreadable;
use super::repo::Repo;
use super::trees::TreeEntry;
use crate::error::{Error, GitError, Result};

pub(super) fn object_id(hex: &str) -> Result<ObjectId> {
    ObjectId::from_hex(hex.as_bytes()).map_err(|_| unreadable("rev-parse", hex))
}

impl Repo {
    pub(super) fn read_object(&self, id: ObjectId, kind: Kind) -> Result<Vec<u8>> {
        if let Some(object) = self.in_process().and_then(|repository| repository.try_find_object(id).ok().flatten())
            && object.kind == kind
        {
            return Ok(object.detach().data);
        }
        // Git can fetch what a partial clone lacks.
        Ok(self.git().args(["cat-file", &kind.to_string(), &id.to_string()]).run()?.stdout)
    }

    pub(super) fn write_object(&self, kind: Kind, bytes: &[u8]) -> Result<ObjectId> {
        if let Some(repository) = self.in_process() {
            return repository.objects.write_buf(kind, bytes).map_err(|cause| {
                Error::from(GitError::CannotWriteObject {
                    git_dir: self.common_dir().to_path_buf(),
                    complaint: cause.to_string(),
                })
            });
        }
        let git = self.git().args(["hash-object", "-w", "--literally", "--stdin", "-t", &kind.to_string()]);
        object_id(&git.input(bytes).run()?.text())
    }

    pub fn write_blob(&self, bytes: &[u8]) -> Result<String> {
        Ok(self.write_object(Kind::Blob, bytes)?.to_string())
    }

    /// Stores a file's content, and gives an entry for it with the mode of `like`.
    pub(crate) fn write_file_like(&self, like: TreeEntry, bytes: &[u8]) -> Result<TreeEntry> {
        Ok(TreeEntry { id: self.write_object(Kind::Blob, bytes)?, ..like })
    }

    pub fn read_blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.read_object(id, Kind::Blob)
    }

    /// Whether the object is here, or promised by a partial clone's remote.
    pub fn has_object(&self, hex: &str) -> Result<bool> {
        let id = object_id(hex)?;
        if self.in_process().is_some_and(|repository| repository.has_object(id)) {
            return Ok(true);
        }
        Ok(self.git().args(["cat-file", "-e", hex]).ask()?.is_some())
    }
}
