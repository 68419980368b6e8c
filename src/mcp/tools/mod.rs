//! The tools. None of them changes policy, promotes or gets past the gate.

mod queue;

use super::call::Registered;

pub fn all() -> Vec<Registered> {
    vec![
        Registered::of::<queue::Status>(),
        Registered::of::<queue::Sync>(),
        Registered::of::<queue::EnqueueLand>(),
        Registered::of::<queue::LandStatus>(),
    ]
}
