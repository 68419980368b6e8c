//! Which of a client's agents works in which worktree. An agent need not work where its client started.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The agent that a hook was called for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Speaker {
    /// The client's id for the conversation, which its subagents share.
    pub session: String,
    /// `None` for the main agent.
    pub subagent: Option<String>,
}

fn note_in(git_dir: &Path) -> PathBuf {
    git_dir.join("land-session")
}

fn noted_in(git_dir: &Path) -> Option<Speaker> {
    serde_json::from_slice(&std::fs::read(note_in(git_dir)).ok()?).ok()
}

impl Speaker {
    /// Notes that it works in this worktree, unless it only helps its main agent there.
    pub(super) fn settle_in(&self, git_dir: &Path) {
        if noted_in(git_dir).is_none_or(|noted| noted != *self && !self.helps(&noted)) {
            // Without the note an agent misses a reminder, which is no reason to stop it.
            let _ = serde_json::to_vec(self).map(|note| std::fs::write(note_in(git_dir), note));
        }
    }

    pub(super) fn has_settled_in(&self, git_dir: &Path) -> bool {
        noted_in(git_dir).is_some_and(|noted| noted == *self)
    }

    /// Whether this worktree is its main agent's, who must get the notices there.
    pub(super) fn is_guest_in(&self, git_dir: &Path) -> bool {
        noted_in(git_dir).is_some_and(|noted| self.helps(&noted))
    }

    fn helps(&self, other: &Self) -> bool {
        self.subagent.is_some() && other.subagent.is_none() && self.session == other.session
    }
}
