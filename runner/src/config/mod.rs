//! `.land.toml`: found, parsed and checked.

mod gate;
mod incoming;
mod load;
mod parse;
mod policy;
mod stand_in;
mod targets;
#[cfg(test)]
mod tests;
mod values;

pub use gate::{Check, Framework, Gate};
pub use incoming::load_incoming;
pub use load::{
    Loaded, POLICY_FILE, Source, first_policy_file, guess_main, load, load_from, override_file, remember_main,
};
pub use parse::parse;
pub use policy::{Claims, Conflicts, Fix, Notify, Policy, Promote, Regenerate, Review, Train, Worktree};
pub use stand_in::stand_in;
pub use targets::{id_of_target, load_target, usual_staging_of};
pub use values::{CommandLine, Globs, Span};
