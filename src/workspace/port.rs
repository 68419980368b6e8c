//! A port for each worktree, so that their servers do not collide. It is kept in the worktree's git
//! folder, and so goes when the worktree goes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::path::Path;

use land_runner::error::IoContext;
use land_runner::git::Repo;

use crate::error::{Error, Result, WorktreeError};

const FILE: &str = "land-port";
/// Below the ports that Linux and macOS hand to outgoing connections.
const PORTS: Range<u16> = 20_000..30_000;

pub fn port_of(git_dir: &Path) -> Option<u16> {
    std::fs::read_to_string(git_dir.join(FILE)).ok()?.trim().parse().ok()
}

/// The same name gets the same port again, unless that is taken. Call it under the worktrees lock.
pub(super) fn assign(repo: &Repo, git_dir: &Path) -> Result<u16> {
    let others = std::fs::read_dir(repo.common_dir().join("worktrees")).into_iter().flatten().flatten();
    let taken: Vec<u16> = others.filter_map(|other| port_of(&other.path())).collect();
    let mut hasher = DefaultHasher::new();
    git_dir.hash(&mut hasher);
    // A sandbox may forbid listening at all, which says nothing about the port.
    let is_in_use = |port| {
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_err_and(|cause| cause.kind() == std::io::ErrorKind::AddrInUse)
    };
    let mut candidates = PORTS.cycle().skip(hasher.finish() as usize % PORTS.len()).take(PORTS.len());
    let port = candidates
        .find(|&port| !taken.contains(&port) && !is_in_use(port))
        .ok_or_else(|| Error::from(WorktreeError::NoFreePort { ports: PORTS }))?;
    std::fs::write(git_dir.join(FILE), format!("{port}\n")).doing("write", git_dir.join(FILE))?;
    Ok(port)
}
