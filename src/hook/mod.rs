//! `land hook`: speaks each caller's protocol, exit status included.

pub mod git;
