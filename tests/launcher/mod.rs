//! Gates that run elsewhere.
