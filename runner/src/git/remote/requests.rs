//! The remote's branches together with the refs that a forge keeps for pull requests.

use std::collections::HashMap;

use land_core::pull_request::ForgeRef;

use super::{Remote, full_name};
use crate::error::Result;
use crate::model::CommitId;

/// What the remote had at one moment.
#[derive(Debug, Default)]
pub(crate) struct RequestListing {
    pub branches: HashMap<String, CommitId>,
    pub requests: Vec<ForgeRef>,
}

impl Remote<'_> {
    /// Lists these branches and every pull request. It fetches nothing.
    pub(crate) fn list_requests(&self, branches: &[&str]) -> Result<RequestListing> {
        let git = self.git_for_fetching()?.args(["ls-remote", self.name]).args(ForgeRef::PATTERNS);
        let mut listing = RequestListing::default();
        for line in self.read(git.args(branches.iter().map(|branch| full_name(branch))))?.lines() {
            let Some((Some(tip), name)) = line.split_once('\t').map(|(hex, name)| (CommitId::parse(hex), name)) else {
                continue;
            };
            listing.requests.extend(ForgeRef::parse(name, &tip));
            listing.branches.extend(name.strip_prefix("refs/heads/").map(|branch| (branch.to_owned(), tip)));
        }
        Ok(listing)
    }

    /// Fetches those of the listed refs whose tips this clone lacks. No local ref changes.
    pub(crate) fn download<'a>(&self, refs: impl IntoIterator<Item = (&'a str, &'a CommitId)>) -> Result<()> {
        let mut wanted = Vec::new();
        for (name, tip) in refs {
            if !self.repo.has_object(tip.as_str())? {
                wanted.push(name);
            }
        }
        if wanted.is_empty() { Ok(()) } else { self.fetch_objects(&wanted) }
    }
}
