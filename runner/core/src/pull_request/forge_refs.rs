//! The refs in which a forge keeps the head of each request, also after the branch is deleted.

use serde::{Deserialize, Serialize};

use super::PullRequest;
use crate::id::CommitId;

/// One such ref.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ForgeRef {
    pub name: String,
    pub number: u64,
    pub tip: CommitId,
}

/// The requests that the forge had before a push of ours.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EarlierRequests {
    highest_number: u64,
    /// Those that had the pushed commit as their head already.
    with_same_head: Vec<u64>,
}

impl ForgeRef {
    /// The names that GitHub and Gitea, GitLab, and Bitbucket Server use. The star is the request's number.
    pub const PATTERNS: [&str; 3] = ["refs/pull/*/head", "refs/merge-requests/*/head", "refs/pull-requests/*/from"];

    /// It is `None` for any other ref.
    pub fn parse(name: &str, tip: &CommitId) -> Option<Self> {
        let number = Self::PATTERNS.iter().find_map(|pattern| {
            let (start, end) = pattern.split_once('*')?;
            name.strip_prefix(start)?.strip_suffix(end)?.parse().ok()
        })?;
        Some(Self { name: name.into(), number, tip: tip.clone() })
    }

    /// Whether it belongs to the request with this address.
    pub fn is_at(&self, url: &str) -> bool {
        number_in(url) == Some(self.number)
    }
}

impl EarlierRequests {
    pub fn before_pushing(head: &CommitId, refs: &[ForgeRef]) -> Self {
        Self {
            highest_number: refs.iter().map(|found| found.number).max().unwrap_or(0),
            with_same_head: refs.iter().filter(|found| found.tip == *head).map(|found| found.number).collect(),
        }
    }

    /// Whether the request was opened after the push.
    pub fn is_newer(&self, found: &ForgeRef) -> bool {
        found.number > self.highest_number
    }
}

impl PullRequest {
    /// The request's own ref, if its head or its address shows which that is. `branch_tip` is the remote's.
    pub fn find_among<'a>(&self, refs: &'a [ForgeRef], branch_tip: Option<&CommitId>) -> Option<&'a ForgeRef> {
        let earlier = &self.first.earlier;
        let newest_at = |is_our_head: &dyn Fn(&CommitId) -> bool| {
            let is_ours =
                |found: &&ForgeRef| is_our_head(&found.tip) && !earlier.with_same_head.contains(&found.number);
            refs.iter().filter(is_ours).max_by_key(|found| found.number)
        };
        let number = self.url.as_deref().and_then(number_in);
        // The branch comes first, since a person may have closed the request and opened another from it.
        newest_at(&|tip| Some(tip) == branch_tip)
            .or_else(|| refs.iter().find(|found| Some(&found.name) == self.seen.forge_ref.as_ref()))
            .or_else(|| refs.iter().find(|found| Some(found.number) == number && earlier.is_newer(found)))
            .or_else(|| newest_at(&|tip| *tip == self.seen.head || self.proposals().any(|sent| sent.head == *tip)))
    }
}

/// The number at the end of an address such as `https://forge.example/team/app/pull/12`.
fn number_in(url: &str) -> Option<u64> {
    url.split(['?', '#']).next()?.trim_end_matches('/').rsplit('/').next()?.parse().ok()
}

/// The last web address in a command's output, without the punctuation or the terminal's codes around it.
pub fn last_url(output: &str) -> Option<&str> {
    let is_boundary = |letter: char| letter.is_whitespace() || letter.is_control() || "\"'<>()`\\".contains(letter);
    let url = output.rsplit(is_boundary).find_map(|word| {
        let start = word.rfind("https://").max(word.rfind("http://"))?;
        Some(&word[start..])
    })?;
    Some(url.trim_end_matches(['.', ',', ';', ':', ']']))
}
