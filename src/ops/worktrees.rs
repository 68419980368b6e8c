//! Agents' worktrees, and catching up.
