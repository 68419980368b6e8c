//! The tables behind claims, findings and notices. The train reads none of them.

mod claims;
mod cursors;
mod findings;
mod notices;
mod waiters;

pub use claims::{Claim, NewClaim};
pub use findings::{Finding, NewFinding, Severity};
pub use notices::{Notice, Recipient};
pub use waiters::Waiter;
