//! The changelogs of a project, which every branch edits and so nobody should hold.

use std::collections::BTreeMap;

use land_runner::config::Globs;

use super::folder::Folder;
use crate::coordination::pattern::escape;

/// With more changelogs of one name than this, one glob stands for them all.
const MOST_CHANGELOGS_LISTED: usize = 3;

/// The project's changelogs, as globs.
pub(super) fn changelogs(root: &Folder<'_>) -> Vec<String> {
    let mut by_name: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for path in root.files() {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        if is_changelog(folder, name) {
            by_name.entry(name.to_owned()).or_default().push(escape(path));
        }
    }
    let mut globs = Vec::new();
    for (name, paths) in by_name {
        if paths.len() > MOST_CHANGELOGS_LISTED {
            globs.push(format!("**/{name}"));
        } else {
            globs.extend(paths);
        }
    }
    globs.retain(|glob| Globs::new(vec![glob.clone()]).is_ok());
    globs.sort();
    globs
}

fn is_changelog(folder: &str, name: &str) -> bool {
    let name = name.to_lowercase();
    let (stem, extension) = name.split_once('.').unwrap_or((&name, ""));
    if !matches!(extension, "" | "md" | "markdown" | "rst" | "txt" | "adoc") {
        return false;
    }
    match stem {
        "changelog" => true,
        // Deeper in a project, these words often name something else.
        "changes" | "history" | "news" | "releases" | "release-notes" | "release_notes" => {
            matches!(folder, "" | "doc" | "docs")
        }
        _ => false,
    }
}
