//! The timed work that every runner does beside the queue.

use land_runner::train::Duty;

pub const DUTIES: &[Duty] = &[super::notify::DUTY];
