//! This machine's name, cache folder and file systems.

use std::path::{Path, PathBuf};

use nix::sys::statfs::{Statfs, statfs};

use super::IS_MACOS;

/// The machine's name, or an empty text if it has none.
pub fn host_name() -> String {
    nix::unistd::gethostname().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}

/// Where scratch worktrees and machine-wide locks live.
pub fn cache_dir() -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(chosen) = variable("LAND_CACHE_DIR") {
        return std::path::absolute(&chosen).unwrap_or(chosen);
    }
    variable("XDG_CACHE_HOME")
        .filter(|path| path.is_absolute())
        .or_else(|| std::env::home_dir().map(|home| home.join(if IS_MACOS { "Library/Caches" } else { ".cache" })))
        .unwrap_or_else(std::env::temp_dir)
        .join("land")
}

/// The kind of network file system that `path` is on, where kernel locks cannot be trusted.
pub fn network_file_system(path: &Path) -> Option<&'static str> {
    network_kind(&statfs(path).ok()?)
}

#[cfg(target_os = "linux")]
fn network_kind(found: &Statfs) -> Option<&'static str> {
    const KINDS: [(i128, &str); 6] = [
        (0x6969, "NFS"),
        (0x517b, "SMB"),
        (0xff53_4d42, "CIFS"),
        (0xfe53_4d42, "SMB2"),
        (0x0102_1997, "9p"),
        (0x0bd0_0bd0, "Lustre"),
    ];
    KINDS.iter().find(|(magic, _)| *magic == i128::from(found.filesystem_type().0)).map(|(_, name)| *name)
}

#[cfg(not(target_os = "linux"))]
fn network_kind(found: &Statfs) -> Option<&'static str> {
    ["nfs", "smbfs", "afpfs", "webdav"].into_iter().find(|kind| *kind == found.filesystem_type_name())
}
