//! The tools. None of them changes policy, promotes or gets past the gate.

mod claims;
mod overview;
mod queue;

use super::call::Registered;

pub fn all() -> Vec<Registered> {
    vec![
        Registered::of::<claims::Claim>(),
        Registered::of::<claims::Release>(),
        Registered::of::<claims::Check>(),
        Registered::of::<claims::Extend>(),
        Registered::of::<claims::ReportIntent>(),
        Registered::of::<overview::Status>(),
        Registered::of::<overview::Radar>(),
        Registered::of::<queue::Sync>(),
        Registered::of::<queue::EnqueueLand>(),
        Registered::of::<queue::LandStatus>(),
    ]
}
