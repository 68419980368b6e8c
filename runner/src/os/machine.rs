//! This machine's name, cache folder and file systems.

use std::path::{Path, PathBuf};

use super::system;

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
        .or_else(|| std::env::home_dir().map(|home| home.join(system::CACHE_FOLDER)))
        .unwrap_or_else(std::env::temp_dir)
        .join("land")
}

/// The kind of network file system that `path` is on, where kernel locks cannot be trusted.
pub fn network_file_system(path: &Path) -> Option<&'static str> {
    system::network_file_system(&nix::sys::statfs::statfs(path).ok()?)
}
