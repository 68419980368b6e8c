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

use land_runner::{Error, Result};

/// An intent or a reason: `what` names it, and `flag` gives it.
fn required_text<'a>(what: &str, flag: &str, text: &'a str) -> Result<&'a str> {
    super::check_length(what, text)?;
    match text.trim() {
        "" => {
            let message = format!("the {what} is empty; give a few words that another agent can act on");
            Err(Error::usage("empty_text", message, format!("add {flag} 'A FEW WORDS'")))
        }
        text => Ok(text),
    }
}

fn check_ttl(ttl: Option<std::time::Duration>) -> Result<()> {
    match ttl {
        Some(ttl) if ttl.as_millis() == 0 => Err(Error::usage(
            "bad_duration",
            "the time to live must be above zero, like 90s, 10m or 1h30m",
            "add --ttl 30m",
        )),
        _ => Ok(()),
    }
}
