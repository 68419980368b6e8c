//! Asking work to end early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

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
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // Without a handler the default action ends us, which every effect here survives.
            let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(&stop.own));
            let _ = signal_hook::flag::register(signal, Arc::clone(&stop.own));
        }
        stop
    }

    #[must_use]
    pub fn child(&self) -> Self {
        Self { own: Arc::default(), inherited: self.flags().cloned().collect() }
    }

    pub fn request(&self) {
        self.own.store(true, Ordering::SeqCst);
    }

    pub fn is_requested(&self) -> bool {
        self.flags().any(|flag| flag.load(Ordering::SeqCst))
    }

    fn flags(&self) -> impl Iterator<Item = &Arc<AtomicBool>> {
        self.inherited.iter().chain([&self.own])
    }
}
