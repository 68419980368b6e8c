//! What the hooks decide.
