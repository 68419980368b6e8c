//! What the hooks decide. They stop mistakes, and are no security boundary.

mod overrides;
pub mod push;
