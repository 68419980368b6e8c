//! File modes, links, locks, and names that are not text.

use std::ffi::OsStr;
use std::fs::{DirBuilder, File, Metadata, Permissions, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
pub use std::os::unix::fs::symlink;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

/// Takes bytes, such as a path that git has printed, as a file name or an argument.
pub fn os_str(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

/// Returns a file's mode bits, such as `0o100644`.
pub fn mode_of(file: &Metadata) -> u32 {
    file.mode()
}

/// Returns the permissions that these mode bits stand for.
pub fn permissions(mode: u32) -> Permissions {
    Permissions::from_mode(mode)
}

/// Returns the number that tells a file from all others on its file system.
pub(crate) fn inode_of(file: &Metadata) -> u64 {
    file.ino()
}

/// Returns the number of the file system that a file is on.
pub(crate) fn device_of(file: &Metadata) -> u64 {
    file.dev()
}

/// The bytes that a file takes on its disk. Its hard links share them evenly.
pub(crate) fn space_taken_by(file: &Metadata) -> u64 {
    file.blocks() * 512 / file.nlink().max(1)
}

/// Creates a file that only its owner can read. It fails if the file exists.
pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

/// Creates a folder, and any that are missing above it, which only their owner can enter.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Says whether permissions or a read-only mount keep this process from writing to `path`.
pub(crate) fn is_write_denied(path: &Path) -> bool {
    matches!(access(path, AccessFlags::W_OK), Err(Errno::EACCES | Errno::EROFS | Errno::EPERM))
}

/// Says whether some process holds the exclusive kernel lock on the file.
pub fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
