//! Gates on another machine. `gate.launcher` starts `land gate-worker` there, and the two talk over
//! that child's stdin and stdout:
//!
//! | from | what |
//! | --- | --- |
//! | runner, then worker | its version |
//! | runner | `GateRequest`: the job, and the repositories that its tree is made of |
//! | worker | `Answer::Stock`: what it has of each |
//! | runner | `TransferHeader`, then the packs, LFS contents and copies that it lacks |
//! | worker | the log, then `Answer::Verdict` |

mod cache;
mod dispatch;
mod frames;
mod launcher;
mod link;
mod messages;
mod sources;
mod worker;

pub(super) use dispatch::Dispatch;
pub use worker::work;
