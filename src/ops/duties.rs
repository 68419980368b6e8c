//! The timed work that every runner does beside the queue.

use land_runner::train::{Duty, FIXER};

pub const DUTIES: &[Duty] = &[FIXER, super::notify::DUTY];
