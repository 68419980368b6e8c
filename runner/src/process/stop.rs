//! Asking work to end early.

use crate::os;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A request to stop, shared between threads. A child also stops when its parent does.
#[derive(Debug, Clone, Default)]
pub struct Stop {
    own: Arc<AtomicBool>,
    inherited: Vec<Arc<AtomicBool>>,
}

impl Stop {
    /// Requested by Ctrl-C, TERM or a closed terminal. A second signal ends the process at once.
    pub fn on_signals() -> Self {
        let stop = Self::default();
        os::set_on_termination(&stop.own);
        stop
    }

    /// Makes a request that is set by this one, and can also be set alone.
    #[must_use]
    pub fn child(&self) -> Self {
        Self { own: Arc::default(), inherited: self.flags().cloned().collect() }
    }

    /// Asks the work to stop.
    pub fn request(&self) {
        self.own.store(true, Ordering::SeqCst);
    }

    /// Whether this request or one of its parents is set.
    pub fn is_requested(&self) -> bool {
        self.flags().any(|flag| flag.load(Ordering::SeqCst))
    }

    fn flags(&self) -> impl Iterator<Item = &Arc<AtomicBool>> {
        self.inherited.iter().chain([&self.own])
    }
}
