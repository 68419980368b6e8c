//! Puts a slot's submodules at the commits that the candidate records.

use std::path::{Path, PathBuf};

use super::slot::whole_tree;
use crate::error::Result;
use crate::git::{Git, Repo};

/// Takes each commit from a copy on this machine if there is one, since its author may not have
/// pushed it yet. Nothing is written to the repository's shared configuration.
pub(super) fn check_out(repo: &Repo, work_tree: &Path) -> Result<()> {
    let linked = repo.linked_git_dirs().into_iter().map(|(git_dir, _)| git_dir);
    check_out_level(work_tree, &Vec::from_iter(std::iter::once(repo.common_dir().to_owned()).chain(linked)))
}

/// `supers` are the git folders of this level's other checkouts.
fn check_out_level(work_tree: &Path, supers: &[PathBuf]) -> Result<()> {
    let git = |folder: &Path| whole_tree(Git::as_user(folder).config("core.hooksPath=/dev/null"));
    let listing =
        git(work_tree).args(["config", "--file", ".gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$"]);
    for record in listing.output()?.records() {
        let Some((key, path)) = record.split_once('\n') else { continue };
        let Some(name) = key.strip_prefix("submodule.").and_then(|rest| rest.strip_suffix(".path")) else { continue };
        let recorded = git(work_tree).args(["ls-tree", "HEAD", "--", path]).output()?.text();
        let Some(wanted) = recorded.strip_prefix("160000 commit ").and_then(|rest| rest.split('\t').next()) else {
            continue;
        };

        let copies = supers.iter().filter(|_| !name.contains("..")).map(|git_dir| git_dir.join("modules").join(name));
        let copies: Vec<PathBuf> = copies.filter(|copy| copy.is_dir()).collect();
        let has_commit = |copy: &&PathBuf| Git::at(copy, Some(copy)).args(["cat-file", "-e", wanted]).run().is_ok();
        let folder = work_tree.join(path);
        let update = match copies.iter().find(has_commit) {
            Some(copy) => {
                if folder.join(".git").exists() {
                    git(&folder)
                        .args(["fetch", "--quiet", "--no-recurse-submodules"])
                        .arg(copy)
                        .arg(wanted)
                        .output()?;
                }
                let url = format!("submodule.{name}.url={}", copy.display());
                git(work_tree).config("protocol.file.allow=always").config(&url)
            }
            None => git(work_tree),
        };
        let update = update.config(&format!("submodule.{name}.active=true"));
        update.args(["submodule", "update", "--force", "--checkout", "--", path]).run()?;
        if folder.join(".git").exists() {
            git(&folder).args(["clean", "-ffdq"]).run()?;
            check_out_level(&folder, &copies)?;
        }
    }
    Ok(())
}
