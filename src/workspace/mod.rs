//! Agents' worktrees: making them, removing them without loss, and catching up.

mod create;
mod landed;
mod losses;
mod port;
mod post_checkout;
mod rebase;
mod removal;
mod replay;
mod settle;
mod submodules;

pub use create::{Blueprint, create, default_folder, default_path};
pub use landed::Trunk;
pub use losses::{losses, users};
pub use port::port_of;
pub use rebase::{Rebase, Rebased};
pub use removal::{made_at, remove};
pub use replay::Replay;
pub use settle::Settled;
