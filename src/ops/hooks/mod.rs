//! What the hooks decide. They stop mistakes, and are no security boundary.

pub mod checkout;
mod overrides;
pub mod push;
pub mod session;
mod speaker;
pub mod stop;
pub mod tools;
pub mod writes;

use std::time::Duration;

use land_runner::Project;
use land_runner::git::Repo;
use land_runner::store::Store;

pub use self::overrides::HookEvent;
pub use self::speaker::Speaker;
use super::Caller;
use crate::error::Result;

/// An agent is waiting, and would rather go on unchecked than wait for the store.
const PATIENCE: Duration = Duration::from_millis(50);

/// `None` where `land` is not set up. A hook leaves no state there.
fn open(repo: Repo, agent: Option<&str>) -> Result<Option<Caller>> {
    let (state, Some(root)) = (repo.state_file(), repo.work_tree().map(ToOwned::to_owned)) else { return Ok(None) };
    if !state.exists() {
        return Ok(None);
    }
    Caller::of(Project { store: Store::open_within(&state, PATIENCE)?, repo }, &root, agent).map(Some)
}

/// The nearest worktree under `land` that holds `path`, which may lie in a submodule or not exist yet.
fn open_around(path: &std::path::Path, agent: Option<&str>) -> Result<Option<Caller>> {
    let roots = path.ancestors().filter(|above| above.join(".git").exists());
    roots.map(|root| open(Repo::discover(root)?, agent)).find_map(Result::transpose).transpose()
}
