//! The timed work that every runner does beside the queue.

use land_runner::train::{Duty, FIXER, FOLLOW_PULL_REQUESTS};

pub const DUTIES: &[Duty] = &[FIXER, super::notify::DUTY, FOLLOW_PULL_REQUESTS];
