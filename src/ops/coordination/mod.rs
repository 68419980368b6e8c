//! Claims, findings, notices, radar and reviews.

mod claim;
mod findings;
mod holdings;
mod notices;
mod radar;
mod review;
mod writer;

pub use claim::{ClaimReply, ClaimRequest, claim};
pub use findings::{Resolved, resolve};
pub use holdings::{Checked, ClaimList, Extended, Released, check, extend, list, release};
pub use notices::{Notices, notices, oldest_notices};
pub use radar::{Radar, radar};
pub use review::{ReviewCheckout, Reviewed, Verdict, check_out_for_review, review};
pub use writer::Writer;

pub use crate::coordination::holders::Holder;
pub use crate::coordination::tables::{Claim, Finding, Notice, Severity};

use crate::error::{CoordinationError, Result, UsageError};

/// An intent or a reason: `what` names it, and `flag` gives it.
fn required_text<'a>(what: &str, flag: &str, text: &'a str) -> Result<&'a str> {
    super::check_length(what, text)?;
    match text.trim() {
        "" => Err(UsageError::EmptyText { what: what.to_string(), flag: flag.to_string() }.into()),
        text => Ok(text),
    }
}

fn check_ttl(ttl: Option<std::time::Duration>) -> Result<()> {
    match ttl {
        Some(ttl) if ttl.as_millis() == 0 => Err(CoordinationError::ZeroTtl.into()),
        _ => Ok(()),
    }
}
