//! How few gate runs the queue spends.
