//! The train, from `enqueue` to staging.

mod assembly;
mod dependencies;
mod enqueue;
mod gate;
mod git_setups;
mod init;
mod landing;
mod policy;
mod proposals;
mod reverted;
mod usage;
