//! Making many commits at once with `fast-import`, from trees or from uncommitted edits.

use super::{Overlay, quoted};
use crate::clock::{Timestamp, WallClock};
use crate::error::{IoContext, Result};
use crate::git::command::unreadable;
use crate::git::transfer::init_for;
use crate::git::{Edit, Repo, Worktree};
use crate::model::{CommitId, TreeId};
use crate::os;

/// `fast-import` needs a name to commit under. It is reset before git would write it.
const UNWRITTEN_REF: &str = "refs/land/radar";

/// A commit to be made: its parent's tree, changed by `fast-import` commands.
pub struct Draft {
    parent: CommitId,
    commands: Vec<u8>,
}

impl Draft {
    /// A commit on `parent` that has exactly this tree.
    pub fn of_tree(parent: &CommitId, tree: &TreeId) -> Self {
        Self { parent: parent.clone(), commands: format!("M 040000 {tree} \"\"\n").into_bytes() }
    }
}

impl Overlay {
    /// Returns a repository that has these objects and no refs, and writes here. `commit` tells the kind of hash.
    pub fn as_repo(&self, commit: &CommitId) -> Result<Repo> {
        let folder = self.folder.path();
        init_for(commit, folder, folder, true)?;
        Repo::at_common_dir(folder)
    }

    /// Drafts a commit on `parent` with these edits of a worktree. The files are stored as `git add` would store them.
    pub fn draft_edits(&self, parent: &CommitId, worktree: &Worktree, edits: &[(&Vec<u8>, &Edit)]) -> Result<Draft> {
        let files = edits.iter().filter(|(_, edit)| matches!(edit, Edit::File { .. }));
        let listing = String::from_iter(files.map(|(path, _)| quoted(path) + "\n"));
        let mut answer = String::new();
        if !listing.is_empty() {
            let git = self.writing_here(worktree.git()).config("core.safecrlf=false");
            answer = git.args(["hash-object", "-w", "--stdin-paths"]).input(listing).run()?.text();
        }
        let mut ids = answer.lines();
        let mut deletions = Vec::new();
        let mut writes = Vec::new();
        for (path, edit) in edits {
            let name = quoted(path);
            match edit {
                Edit::Deleted => deletions.extend(format!("D {name}\n").bytes()),
                Edit::File { executable } => {
                    let id = ids.next().ok_or_else(|| unreadable("hash-object", &answer))?;
                    writes.extend(format!("M {} {id} {name}\n", if *executable { 755 } else { 644 }).bytes());
                }
                Edit::Submodule { commit } => writes.extend(format!("M 160000 {commit} {name}\n").bytes()),
                Edit::Link => {
                    let link = worktree.path.join(os::os_str(path));
                    let target = link.read_link().doing("read", &link)?.into_os_string();
                    writes.extend(format!("M 120000 inline {name}\ndata {}\n", target.len()).bytes());
                    writes.extend(target.as_encoded_bytes().iter().chain(b"\n"));
                }
            }
        }
        // A file may take the place of a folder, or the other way round.
        Ok(Draft { parent: parent.clone(), commands: [deletions, writes].concat() })
    }

    /// Makes a commit of each draft, all in one spawn.
    pub fn commit(&self, drafts: &[Draft]) -> Result<Vec<CommitId>> {
        if drafts.is_empty() {
            return Ok(Vec::new());
        }
        let committer = format!("committer land <land@localhost> {} +0000", Timestamp::now().0 / 1000);
        let mut script = Vec::new();
        for Draft { parent, commands } in drafts {
            script.extend(format!("commit {UNWRITTEN_REF}\nmark :1\n{committer}\ndata 0\nfrom {parent}\n").bytes());
            script.extend(commands);
            script.extend(format!("\nget-mark :1\nreset {UNWRITTEN_REF}\n\n").bytes());
        }
        script.extend(b"done\n");
        let git = self.git().config("fastimport.unpackLimit=0").args(["fast-import", "--quiet", "--done"]);
        let output = git.input(script).run()?;
        let commits = output.commits();
        if commits.len() == drafts.len() { Ok(commits) } else { Err(unreadable("fast-import", &output.text())) }
    }
}
