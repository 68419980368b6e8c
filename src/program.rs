//! Where the running program is.

use std::path::PathBuf;

use land_runner::Result;
use land_runner::error::IoContext;

/// The path of `land` itself. After an upgrade that is the new one.
pub fn own_program() -> Result<PathBuf> {
    let path = std::env::current_exe().doing("find", "land")?;
    Ok(path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or(path.clone(), PathBuf::from))
}
