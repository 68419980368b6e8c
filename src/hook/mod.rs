//! What the installed hooks call.
