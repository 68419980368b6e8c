//! A slot's verdict is a clean checkout's verdict.
