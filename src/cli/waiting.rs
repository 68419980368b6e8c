//! The flags of the commands that can wait.

use std::time::Duration;

use clap::Args;
use land_runner::clock::parse_timeout;

#[derive(Args)]
pub struct Waiting {
    /// Wait for the outcome
    #[arg(long)]
    wait: bool,
    /// Wait, but give up after this long, with exit status 4
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    pub timeout: Option<Duration>,
}

impl Waiting {
    pub fn is_wanted(&self) -> bool {
        self.wait || self.timeout.is_some()
    }
}
