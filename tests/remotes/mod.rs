//! Fetching, pushing, and many clones with one queue.
