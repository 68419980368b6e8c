//! Figures on the queue.
